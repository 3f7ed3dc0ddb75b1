"""Gives each routine of a field its verdict."""

import gc
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from fieldgen.interface.functions import COPY, MUL_PREPARED, PREPARE, Function, forms, wrapped
from fieldgen.interface.storage import Storage
from fieldgen.proof.contracts import Contract, contracts
from fieldgen.proof.contracts.wrappers import forwarding
from fieldgen.proof.elements import Callee
from fieldgen.proof.execution import Code, reachable, with_room
from fieldgen.proof.refutation import refutation
from fieldgen.proof.subject import Subject
from fieldgen.proof.verdicts import NotProved, Outcome, Refuted, Unsupported, Verdict

_PARTS_IN_FORMULAS = (COPY, PREPARE, MUL_PREPARED)
_MOST_LEFT_BLOCKS = 1_000_000  # of memory, which one proof may leave to the next


class Attempt(NamedTuple):
    """A function's proof on the assumption that its callees are proved, so that all can be proved at once."""

    verdict: Verdict
    reached: set[str]  # the routines that ran
    assumed: list[str]  # the names of those callees


@dataclass
class FieldProver:
    """Proves one field's functions, each when it is first asked for, by the user or by a proof that calls it."""

    code: Code
    prefix: str
    storage: Storage
    verdicts: dict[Function, Verdict] = field(default_factory=dict)
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by the function's name
    _reached: dict[Function, set[str]] = field(default_factory=dict)  # the routines that ran in each proof

    def verdict(self, function: Function) -> Verdict:
        if function not in self.verdicts:
            self.verdicts[function] = Verdict(Outcome.NOT_PROVED, "it calls itself")
            attempt, named = self.attempts.get(function.name), {each.name: each for each in self._contracts}
            if not attempt or any(self.verdict(named[name]).fails for name in attempt.assumed):
                attempt = self._attempt(function, self.verdict)
            self.verdicts[function], self._reached[function] = attempt.verdict, attempt.reached
        return self.verdicts[function]

    def attempt(self, function: Function) -> Attempt:
        """`verdict` takes it from `attempts` only once its assumptions are proved, so a cycle of calls fails."""
        return self._attempt(function, lambda callee: Verdict(Outcome.PROVED))

    def with_parts(self, functions: Iterable[Function], callers: Iterable[str]) -> list[Function]:
        """The functions, and those with contracts that they or these other routines may call."""
        symbols = [*(symbol for function in functions for symbol in self._symbols(function)), *callers]
        called = {callee for symbol in symbols for callee in reachable(self.code, symbol)}
        return [*dict.fromkeys([*functions, *(each for each in self._contracts if called & {*self._symbols(each)})])]

    def by_symbol(self) -> dict[str, Verdict]:
        """The verdicts on the functions asked for so far, and on the routines that were proved as parts of them."""
        own = {symbol: verdict for function, verdict in self.verdicts.items() for symbol in self._symbols(function)}
        callers: dict[str, list[Function]] = defaultdict(list)
        for function, verdict in self.verdicts.items():
            suspects = [part for symbol in self._symbols(function) for part in reachable(self.code, symbol, own)]
            for part in suspects if verdict.fails else self._reached[function]:
                callers[part].append(function)
        return {part: self._as_part_of(functions) for part, functions in callers.items()} | own

    def proved_callee(self, symbol: str) -> Callee | None:
        """The function that a formula calls by this symbol. None if it has no contract of its own."""
        if symbol not in self._callees:
            return None
        if (verdict := self.verdict(self._callees[symbol].function)).fails:
            raise NotProved(f"it calls {symbol}, which is {verdict.outcome.value}")
        return self._callees[symbol]

    @cached_property
    def _contracts(self) -> dict[Function, Contract]:
        return contracts(self.storage)

    @cached_property
    def _callees(self) -> dict[str, Callee]:
        """What formulas may call: by each symbol, the function and its form. The manifest has no say in this."""
        functions = (each for each in (*self.storage.entry_points, *_PARTS_IN_FORMULAS) if each in self._contracts)
        return {form.symbol(self.prefix): Callee(each, form) for each in functions for form in forms(each)}

    def _symbols(self, function: Function) -> list[str]:
        """The symbols of its forms that the files define, or else its usual symbol."""
        symbols = [form.symbol(self.prefix) for form in forms(function)]
        return [symbol for symbol in symbols if symbol in self.code.routines] or symbols[:1]

    def _has_wrapped_form(self, function: Function) -> bool:
        return wrapped(function).symbol(self.prefix) in self.code.routines

    def _as_part_of(self, functions: list[Function]) -> Verdict:
        if failed := [function.symbol(self.prefix) for function in functions if self.verdicts[function].fails]:
            return Verdict(Outcome.NOT_PROVED, f"it is a part of {failed[0]}, whose proof failed")
        return Verdict(Outcome.PROVED, "as the fields of this directory call it")

    def _attempt(self, function: Function, verdict: Callable[[Function], Verdict]) -> Attempt:
        reached, assumed = set[str](), dict[str, None]()

        def of_callee(callee: Function) -> Verdict:
            assumed[callee.name] = None
            return verdict(callee)

        subject = partial(Subject, self.code, self.prefix, self.storage, of_callee, reached)
        blocks = sys.getallocatedblocks()
        decided = self._decide(subject, function)
        if sys.getallocatedblocks() - blocks > _MOST_LEFT_BLOCKS:  # Terms and their pool refer to each other.
            gc.collect()
        return Attempt(decided, reached, [*assumed])

    def _decide(self, subject: Callable[..., Subject], function: Function) -> Verdict:
        contract = self._contracts[function]
        try:
            with_room(lambda room: forwarding(subject(room), function))
            if self._has_wrapped_form(function):  # The usual form is then a routine of its own.
                with_room(lambda room: contract(subject(room, function), function))
            return Verdict(Outcome.PROVED, with_room(lambda room: contract(subject(room), function)) or "")
        except Refuted as fault:
            return Verdict.of(fault)
        except NotProved as failure:
            is_shown_elsewhere = isinstance(failure, Unsupported) and failure.callee in self.storage.functions
            is_worth_a_search = function in self.storage.entry_points and not is_shown_elsewhere
            for form in (None, function) if self._has_wrapped_form(function) else (None,):
                in_form = partial(subject, form=form)
                if is_worth_a_search and (shown := refutation(in_form, function, failure.suspects)):
                    return Verdict(Outcome.REFUTED, shown)
            return Verdict.of(failure)
