"""A cipher's header and source, and the primitives that the ciphers of a directory share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from fieldgen.backends.base import EmittedField, Primitive, Target
from fieldgen.backends.units import Files
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.runtime.calls import Call, Calls
from fieldgen.emitter.runtime.constants import struct
from fieldgen.emitter.runtime.macros import Macro, switches
from fieldgen.emitter.runtime.names import unused_name
from fieldgen.emitter.runtime.outline import Unit, preprocess
from fieldgen.emitter.runtime.stack import StackBounds, target_switches
from fieldgen.interface import ciphers as functions
from fieldgen.interface import functions as fn
from fieldgen.interface.ciphers import BLOCK_BYTES, MODES
from fieldgen.interface.manifest import CipherEntry, Goal
from fieldgen.sets import CipherSet
from fieldgen.support.rendering import Template, runtime_files

_SCHEDULE_BLOCKS, _OCB_BLOCKS = 11, 10
_WITH_A_TABLE = (fn.PREPARE, fn.MUL_PREPARED)
_AES_PLANES = 84  # the state and the variables of the S-box, which are all on the stack without optimisation


# Each mode's file in runtime-c/ciphers/, where that has another name.
_FILES = {"aes-ctr": "ctr", "aes-ccm": "ccm", "aes-gcm": "gcm", "aes-sgcm": "gcm", "aes-ocb3": "ocb"}


@dataclass(frozen=True)
class EmittedCipher:
    entry: CipherEntry
    field: EmittedField | None
    files: Files
    primitive: Primitive


def emit_cipher(
    cipher: CipherSet,
    target: Target,
    goal: Goal,
    names: Collection[str] = (),
    notes: Sequence[str] = (),
    *,
    has_selftest: bool = False,
) -> EmittedCipher:
    """`names` are those of all sets, in lower case."""
    kind, mode, field = cipher.mode.partition("-")[0], MODES[cipher.mode], None
    if cipher.field:
        needs = Needs(goal, kept_tables=target.runtime_plan.copies_multiples)
        field = target.emit_field(unused_name(f"{cipher.name}_hash", names), cipher.field, needs)
    primitive = _primitive(kind, target, goal)
    source = _Source(cipher.mode, primitive, field, target, goal)
    entry = CipherEntry(
        name=cipher.name,
        mode=cipher.mode,
        key_bytes=_key_bytes(cipher.mode, primitive, field, target.word_bits // 8),
        methods={"cipher": primitive.method} | ({"hash": field.entry.reduction} if field else {}),
        stack=source.function_stacks(),
        field=field.entry if field else None,
        is_accelerated=bool(primitive.accelerator),
        has_selftest=has_selftest,
    )
    files = {**source.files(entry), **primitive.files}
    lengths = {"nonces": functions.listed(mode.nonce_lengths), "tags": functions.listed(mode.tag_lengths)}
    files[f"fg_{cipher.name}.h"] = Template(
        "cipher.h", **lengths, entry=entry, mode=mode, target=target, notes=notes, remark=primitive.remark
    )
    if kind == "aes":
        files["fg_aes_target.inc"] = Template("aes_target.inc", primitive=primitive, has_hook=bool(target.yield_hook))
    return EmittedCipher(entry, field, files, primitive)


@dataclass(frozen=True)
class _Source:
    mode: str
    primitive: Primitive
    field: EmittedField | None  # of its hash
    target: Target
    goal: Goal

    def files(self, entry: CipherEntry) -> Files:
        layout = self.field.representation if self.field else None
        source = Template(
            "cipher.c",
            entry=entry,
            mode=MODES[self.mode],
            marked=self._marked,
            is_in_c=self.primitive.is_in_c,
            macros={name: macro for name, macro in self._macros.items() if name in self._unit.needs},
            field_calls=self._field_calls,
            radix=struct(layout, layout.stored(1 << layout.radix_bits)) if layout and layout.radix_bits else None,
            include=self._include,
        )
        return {
            **self._unit.texts(),
            **runtime_files("fg_blocks.c"),
            f"{entry.prefix}cipher.c": source,
            "fg_cipher_target.inc": Template("cipher_target.inc", goal=self.goal, plan=self.target.runtime_plan),
        }

    def function_stacks(self) -> dict[str, int]:
        unit, primitive = self._unit, self.primitive
        # A primitive's kernels are called by way of FG_PRIMITIVE, which takes their names.
        routines = {name: primitive.stack for function in unit.functions.values() for name in function.addresses}
        routines |= {"fg_accelerator_run": primitive.stack} | {call.name: call.stack for call in self._field_calls}
        sizes = {"HASH_NAME(fe)": self.field.entry.element_bytes} if self.field else {}
        public = [function.name for function in MODES[self.mode].functions]
        return StackBounds(self.target, unit, {}, routines, {}, sizes, self._marked, public).bounds()

    @property
    def _include(self) -> str:
        return f"fg_{_FILES.get(self.mode, self.mode)}.inc"

    @cached_property
    def _unit(self) -> Unit:
        of_target = target_switches(self.target) | {
            "FG_FOR_SIZE": self.goal == "size",
            "FG_INDEXES_CONSTANTS": self.target.runtime_plan.indexes_constants,
            "FG_AES_ACCELERATOR": self.primitive.accelerator or 0,
            "FG_MASKS_INTERRUPTS": self.primitive.longest_masked > 0,
        }
        return preprocess([self._include], of_target | switches(self._macros))

    @cached_property
    def _macros(self) -> dict[str, Macro]:
        field, tag_lengths = self.field, sum(1 << n - 1 for n in MODES[self.mode].tag_lengths if n)
        macros = {
            "TAG_LENGTHS": Macro(tag_lengths, "bit n - 1 is set if a tag may have n bytes", "{:#x}u"),
            "PRIME_HASH": Macro(bool(field and field.entry.kind == "prime"), "whether it hashes modulo a prime"),
        }
        if field:
            macros["HASH_TABLE_WORDS"] = Macro(field.multiples_words, "the words of the hash key's table, or 0")
            macros["HAS_RADIX"] = Macro(field.representation.radix_bits > 0, "whether the hash is in Montgomery's form")
        return macros

    @cached_property
    def _field_calls(self) -> list[Call]:
        if not (field := self.field):
            return []
        more = _WITH_A_TABLE if field.multiples_words else ()
        return Calls(self._marked, yields=False).of_field(field, more=more)

    @cached_property
    def _marked(self) -> int:
        """What a mark covers: a leaf, and the assembly that is called for each block."""
        field, depths = self.field, [self.target.stack_costs.leaf]
        if not self.primitive.is_in_c:
            depths.append(self.primitive.stack)
        if field and field.entry.routines:
            depths.append(field.stacks[(fn.MUL_PREPARED if field.multiples_words else fn.MUL).name])
        return max(depths)


def _primitive(name: str, target: Target, goal: Goal) -> Primitive:
    if own := target.primitive(name, goal):
        return own
    files = runtime_files(f"fg_{name}_portable.c")
    stack = 2 * target.stack_costs.frame + target.stack_costs.leaf
    if name == "aes":
        return Primitive("bitsliced C, with no table", files, stack + _AES_PLANES * target.word_bits // 8, is_in_c=True)
    return Primitive("C with no table", files, stack, is_in_c=True)


def _key_bytes(mode: str, primitive: Primitive, field: EmittedField | None, word_bytes: int) -> int:
    """As the modes lay a key out. Their build fails if this is too little."""
    schedule = BLOCK_BYTES * (1 if primitive.accelerator else _SCHEDULE_BLOCKS)
    if mode == "hummingbird2":
        return word_bytes + max(4, 2 * word_bytes) + 2 * BLOCK_BYTES  # with a size_t
    if mode == "aes-ocb3":
        return word_bytes + schedule * (1 if primitive.accelerator else 2) + BLOCK_BYTES * _OCB_BLOCKS
    return word_bytes + schedule + (word_bytes * field.multiples_words or field.entry.element_bytes if field else 0)
