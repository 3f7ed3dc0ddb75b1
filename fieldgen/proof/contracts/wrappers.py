"""A function that has a bare form is proved as that. Its own routine only has to call it, and keep the convention."""

from fieldgen.interface.functions import Function, bare
from fieldgen.machine.terms import Pool, Value, split
from fieldgen.proof.arguments import Arguments, field_extents
from fieldgen.proof.execution import Summary
from fieldgen.proof.refutation import two_ways
from fieldgen.proof.subject import Call, Subject
from fieldgen.proof.verdicts import Leak, NotProved

_LONGEST_NUMBER = 4  # in bytes


def forwarding(subject: Subject, function: Function) -> None:
    code, wrapper, inner = subject.code, subject.symbol(function), subject.symbol(bare(function))
    if inner not in code.routines or (wrapper not in code.routines and function.is_private):
        return
    if wrapper not in code.routines:
        raise NotProved("no assembly file defines it")

    def arguments_of(call: Call) -> Arguments:
        arguments = Arguments(code, call.world, subject.storage)
        arguments.pass_all(function, field_extents(code, subject.storage, function))
        return arguments

    def enter(call: Call, form: Function, arguments: Arguments) -> None:
        try:
            code.call(call.world, wrapper, form, arguments.values)
        except Leak as leak:
            raise two_ways(leak, arguments.secrets) from None

    def comparable(*values: Value) -> list[object]:
        """A number may have been cut into registers and put together again."""
        pairs = zip(function.parameters.values(), values, strict=True)
        return [value if kind.is_pointer else split(value, _LONGEST_NUMBER, 8) for kind, value in pairs]

    def passes_on_its_arguments(call: Call) -> None:
        """The pointers lead to nothing, so any access through one is a fault."""
        arguments, passed = arguments_of(call), list[list[object]]()
        for region in arguments.regions.values():
            region.extent = range(0)
        call.world.summaries = {inner: Summary(bare(function), lambda *found: passed.append(comparable(*found)))}.get
        enter(call, bare(function), arguments)
        if passed != [comparable(*arguments.values)] or function.returns != "void":
            raise NotProved(f"it is not shown to do just what {inner} does")

    def keeps_the_convention(call: Call) -> None:
        arguments = arguments_of(call)
        for region in arguments.regions.values():
            region.secret_index = call.world.tables  # the bare routine's own proof is stricter
        enter(call, function, arguments)

    for drive in (passes_on_its_arguments, keeps_the_convention):
        subject.run(function, Pool(), drive, None)
