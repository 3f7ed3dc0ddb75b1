"""A cipher's header and source, and the primitives that the ciphers of a directory share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fieldgen.backends.base import EmittedField, Primitive, Target
from fieldgen.backends.units import Files
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.runtime.calls import Calls
from fieldgen.emitter.runtime.constants import struct
from fieldgen.emitter.runtime.names import unused_name
from fieldgen.interface import ciphers as functions
from fieldgen.interface import functions as fn
from fieldgen.interface.ciphers import BLOCK_BYTES, MODES
from fieldgen.interface.manifest import CipherEntry, Goal
from fieldgen.sets import CipherSet
from fieldgen.support.rendering import Template, runtime_files

_SCHEDULE_BLOCKS, _OCB_BLOCKS = 11, 10
_WITH_A_TABLE = (fn.PREPARE, fn.MUL_PREPARED)
_FRAMES_AROUND_THE_WORK = 4  # the request, its two callers, and what the clearing goes past its mark
_FRAMES_OF_A_HASH = 3  # more than lead to a primitive; without optimisation none is inlined
_AES_PLANES = 84  # the state and the variables of the S-box, which are all on the stack without optimisation


@dataclass(frozen=True)
class _Recipe:
    primitive: str
    bodies: tuple[str, ...]
    blocks: int  # that its work has on the stack
    frames: int  # of C, from there down to a primitive


_RECIPES = {
    "aes-ctr": _Recipe("aes", ("aes", "ctr"), 2, 2),
    "aes-ccm": _Recipe("aes", ("aes", "aead", "ccm"), 3, 3),
    "aes-gcm": _Recipe("aes", ("aes", "aead", "ghash", "gcm"), 4, 4),
    "aes-sgcm": _Recipe("aes", ("aes", "aead", "prime_hash", "gcm"), 4, 4),
    "aes-ocb3": _Recipe("aes", ("aes", "aead", "ocb"), 3, 4),
    "hummingbird2": _Recipe("hummingbird2", ("hummingbird2_kernels", "aead", "hummingbird2"), 3, 3),
}


@dataclass(frozen=True)
class EmittedCipher:
    entry: CipherEntry
    field: EmittedField | None
    files: Files
    primitive: Primitive


def hash_field(cipher: CipherSet, target: Target, goal: Goal, names: Collection[str]) -> EmittedField | None:
    """`names` are those of all sets, in lower case."""
    if not cipher.field:
        return None
    name = unused_name(f"{cipher.name}_hash", names)
    return target.emit_field(name, cipher.field, Needs(goal, kept_tables=target.runtime_plan.copies_multiples))


def emit_cipher(
    cipher: CipherSet,
    target: Target,
    goal: Goal,
    names: Collection[str] = (),
    notes: Sequence[str] = (),
    *,
    has_selftest: bool = False,
) -> EmittedCipher:
    recipe, mode = _RECIPES[cipher.mode], MODES[cipher.mode]
    field, primitive = hash_field(cipher, target, goal, names), _primitive(recipe.primitive, target, goal)
    word_bytes, per_frame = target.word_bits // 8, target.hash_stack.frame
    marked = _marked_stack(primitive, field, target)
    hashing = max(marked, _hash_stack(field)) + per_frame * _FRAMES_OF_A_HASH * bool(field)
    deepest = max(primitive.stack, hashing)
    stack = BLOCK_BYTES * recipe.blocks + per_frame * (recipe.frames + _FRAMES_AROUND_THE_WORK) + deepest
    entry = CipherEntry(
        name=cipher.name,
        mode=cipher.mode,
        key_bytes=_key_bytes(cipher.mode, primitive, field, word_bytes),
        methods={"cipher": primitive.method} | ({"hash": field.entry.reduction} if field else {}),
        stack=dict.fromkeys((function.name for function in mode.functions), stack),
        field=field.entry if field else None,
        is_accelerated=bool(primitive.accelerator),
        has_selftest=has_selftest,
    )
    files = {**_sources(entry, primitive, field, marked, target, goal), **primitive.files}
    files[f"fg_{cipher.name}.h"] = _header(entry, primitive, notes, target)
    if recipe.primitive == "aes":
        files["fg_aes_target.inc"] = Template("aes_target.inc", primitive=primitive, has_hook=bool(target.yield_hook))
    return EmittedCipher(entry, field, files, primitive)


def _header(
    entry: CipherEntry,
    primitive: Primitive,
    notes: Sequence[str],
    target: Target,
) -> Template:
    mode, remark = MODES[entry.mode], primitive.remark
    lengths = {"nonces": functions.listed(mode.nonce_lengths), "tags": functions.listed(mode.tag_lengths)}
    return Template("cipher.h", **lengths, entry=entry, mode=mode, target=target, notes=notes, remark=remark)


def _sources(
    entry: CipherEntry,
    primitive: Primitive,
    field: EmittedField | None,
    marked: int,
    target: Target,
    goal: Goal,
) -> Files:
    mode, plan = MODES[entry.mode], target.runtime_plan
    bodies, tag_lengths = ("scrub", *_RECIPES[entry.mode].bodies), sum(1 << n - 1 for n in mode.tag_lengths if n)
    files = runtime_files("ciphers", ["fg_blocks.c", *(f"fg_{body}.inc" for body in ("blocks", *bodies))])
    macros: dict[str, object] = {
        "TAG_LENGTHS": f"{tag_lengths:#x}u /* bit n - 1 for n bytes */",
        "USES_MULTIPLIER": int(bool(field and field.entry.kind == "prime")),
    }
    radix, field_calls = None, []
    if field:
        layout = field.representation
        field_calls = Calls(marked, yields=False).of_field(
            field.entry, more=_WITH_A_TABLE if field.multiples_words else ()
        )
        macros |= {"HASH_TABLE_WORDS": field.multiples_words, "HAS_RADIX": int(layout.radix_bits > 0)}
        radix = struct(layout, layout.stored(1 << layout.radix_bits)) if layout.radix_bits else None
    calling = {"marked": marked, "field_calls": field_calls, "is_in_c": primitive.is_in_c}
    source = Template("cipher.c", **calling, entry=entry, mode=mode, macros=macros, radix=radix, bodies=bodies)
    config = Template("cipher_target.inc", goal=goal, plan=plan)
    return {**files, f"{entry.prefix}cipher.c": source, "fg_cipher_target.inc": config}


def _primitive(name: str, target: Target, goal: Goal) -> Primitive:
    if own := target.primitive(name, goal):
        return own
    files = runtime_files("ciphers", [f"fg_{name}_portable.c"])
    stack = 2 * target.hash_stack.frame + target.hash_stack.leaf
    if name == "aes":
        return Primitive("bitsliced C, with no table", files, stack + _AES_PLANES * target.word_bits // 8, is_in_c=True)
    return Primitive("C with no table", files, stack, is_in_c=True)


def _marked_stack(primitive: Primitive, field: EmittedField | None, target: Target) -> int:
    """What a mark covers: a leaf, and the assembly that is called for each block."""
    routines = field.entry.routines if field else {}
    product = routines.get((fn.MUL_PREPARED if field and field.multiples_words else fn.MUL).name)
    return max(target.hash_stack.leaf, 0 if primitive.is_in_c else primitive.stack, product.stack if product else 0)


def _hash_stack(field: EmittedField | None) -> int:
    """With an element of the C's own. A kept table is not on the stack."""
    if not field:
        return 0
    routines, size = field.entry.routines, field.entry.element_bytes
    if not field.multiples_words:
        return field.stack.product + 2 * size
    return max(routines[function.name].stack for function in _WITH_A_TABLE) + size


def _key_bytes(mode: str, primitive: Primitive, field: EmittedField | None, word_bytes: int) -> int:
    """As the bodies lay a key out. Their build fails if this is too little."""
    schedule = BLOCK_BYTES * (1 if primitive.accelerator else _SCHEDULE_BLOCKS)
    if mode == "hummingbird2":
        return word_bytes + max(4, 2 * word_bytes) + 2 * BLOCK_BYTES  # with a size_t
    if mode == "aes-ocb3":
        return word_bytes + schedule * (1 if primitive.accelerator else 2) + BLOCK_BYTES * _OCB_BLOCKS
    return word_bytes + schedule + (word_bytes * field.multiples_words or field.entry.element_bytes if field else 0)
