"""The tables and constants of the C are proved as they are emitted, and no change to one goes unnoticed."""

import copy
import json
import re
import shutil
from functools import cache
from random import Random
from types import SimpleNamespace

import pytest

from fieldgen.backends.registry import target_of
from fieldgen.commands.prove import prove
from fieldgen.interface.manifest import read_manifest
from fieldgen.interface.protocols import OPERATIONS
from fieldgen.proof.c_source import read_source
from fieldgen.proof.constants import constant_verdicts
from fieldgen.proof.verdicts import Outcome
from fieldgen.sets.catalogue import BUNDLED
from fieldgen.support.errors import CheckFailed
from tests.runtime.library import AVR, MPY32, emit_protocols
from tests.support import ROOT, swept, usual_if
from tests.test_released import unpacked

GENERATED, TOYS, M4 = ROOT / "generated" / MPY32, ROOT / "tools/mutation/sets", "cortex-m4"
DEFAULTS = ("secp256r1", "secp256k1", "curve25519", "k283", "bn254")
# With the default sets, these have every object, and every form of a comb and of its entries.
EMITTED = {
    "koblitz": (AVR, {}),
    "even_degree": (M4, {}),
    "montgomery": (M4, {}),
    "supersingular": (M4, {"optimize": "size"}),
    "ss271": (M4, {"optimize": "size", "only": ("bls-sign",)}),
    "bls_negative": (M4, {"optimize": "size", "only": ("pairing",)}),
    "bls12_381": (M4, {"optimize": "size", "only": ("pairing",)}),
}
# A fault in one of these leaves the objects that depend on it not proved, so each is changed alone.
PREMISES = ("BETA", "LATTICE", "TAU_DIGITS", "TAU_GENERATOR_DIGITS")
UNORDERED = ("LATTICE", "SECOND_TRACE")  # Their entries are terms of a sum.


def reference(name):
    return name if name in BUNDLED else TOYS / f"{name}.yaml"


class Directory:
    """A copy of the C that has constants, judged for one set. The assembly is not needed."""

    def __init__(self, original, name, out):
        whole = read_manifest(original)
        self.manifest = whole.model_copy(update={"sets": [each for each in whole.sets if each.name == name]})
        self.code = SimpleNamespace(word_bytes=target_of(whole).word_bits // 8, hides_addresses=True)
        self.prefix, self.path = f"fg_{name}_", out / f"fg_{name}_curve.c"
        for path in (original / whole.source_directory).glob("*.c"):
            shutil.copy(path, out)
        self.text, self.objects = self.path.read_text(), read_source(self.path).objects

    @property
    def curve(self):
        return self.manifest.sets[0].curve

    def verdicts(self):
        return constant_verdicts(self.manifest, self.path.parent, self.code)

    def failures(self, text=None):
        """By the object's name in lower case."""
        self.path.write_bytes((text or self.text).encode())
        return {key.removeprefix(self.prefix): verdict for key, verdict in self.verdicts().items() if verdict.fails}

    def edited(self, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.text, count=1)
        assert count and text != self.text
        return self.failures(text)

    def with_values(self, values):
        """None removes the object."""
        text = self.text
        for name, value in values.items():
            spelled = str(value).replace("[", "{").replace("]", "}")
            pattern = rf"(.* {name}(\[\])? FG_TABLE\(\w+\) =)[^;]*;"
            text, count = re.subn(f"(?m)^{pattern}", "" if value is None else rf"\1 {spelled};", text)
            assert count == 1
        return self.failures(text)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    @cache
    def emitted(name):
        if name in DEFAULTS:
            return GENERATED
        target, options = EMITTED.get(name, (MPY32, {}))
        return emit_protocols(tmp_path_factory.mktemp(name), target, reference(name), **options)

    return emitted


@pytest.fixture
def directory(original, tmp_path):
    return lambda name: Directory(original(name), name, tmp_path)


def assert_all_proved(emitted):
    manifest = read_manifest(emitted)
    sources, code = (
        emitted / manifest.source_directory,
        SimpleNamespace(word_bytes=target_of(manifest).word_bits // 8, hides_addresses=True),
    )
    verdicts = constant_verdicts(manifest, sources, code)
    assert {key: verdict for key, verdict in verdicts.items() if verdict.outcome is not Outcome.PROVED} == {}
    texts = (path.read_text() for pattern in ("*_curve.c", "fg_sha*.c", "*_cipher.c") for path in sources.glob(pattern))
    named = {f"fg_{name}" for text in texts for name in re.findall(r"FG_TABLE\((\w+)\)", text)}
    assert named and named <= verdicts.keys()


def lists_in(value):
    """The outermost comes first."""
    return [value, *(each for member in value for each in lists_in(member))] if isinstance(value, list) else []


def change_a_word(name, value, random):
    places = [(each, i) for each in lists_in(value) for i, member in enumerate(each) if isinstance(member, int)]
    if name == "TRACE_ONE":  # Half of all elements would do, but not 0.
        places = [(words, index) for words, index in places if words[index]]
    words, index = random.choice(places)
    words[index] = 0 if name == "TRACE_ONE" else words[index] ^ 1
    return value


def swap_two_entries(name, value, random):
    """It swaps words where there are no entries, and gives up where all are equal."""
    varied = [each for each in lists_in(value)[name in UNORDERED :] if any(member != each[0] for member in each)]
    if not varied or name == "TRACE_ONE":
        return change_a_word(name, value, random)
    members = varied[0] if name != "LATTICE" else value[0][1]
    first = random.randrange(len(members))
    second = random.choice([index for index, member in enumerate(members) if member != members[first]])
    members[first], members[second] = members[second], members[first]
    return value


def drop_an_entry(_name, value, random):
    members = next((each for each in lists_in(value) if len(each) > 1), value)
    del members[random.randrange(len(members))]
    return value


def batches(names):
    return [[name for name in names if name not in PREMISES], *([name] for name in names if name in PREMISES)]


@pytest.mark.parametrize("name", ["secp256r1", *EMITTED])
def test_each_kind_of_curve_is_proved(original, name):
    assert_all_proved(original(name))


@pytest.mark.parametrize("mutate", [change_a_word, swap_two_entries, drop_an_entry])
@pytest.mark.parametrize(("name", "seed"), [usual_if(not s, n, s) for n in (*DEFAULTS, *EMITTED) for s in range(8)])
def test_a_fault_in_any_object_is_refuted(directory, name, seed, mutate):
    copied, random = directory(name), Random(seed)
    for batch in batches(copied.objects):
        values = {each: mutate(each, copy.deepcopy(copied.objects[each].value), random) for each in batch}
        failures = copied.with_values(values)
        refuted = {key for key, verdict in failures.items() if verdict.outcome is Outcome.REFUTED}
        assert refuted == {each.lower() for each in batch}
        assert all(failures[each.lower()].detail.startswith(each) for each in batch)
        assert all("it depends on" in failures[key].detail for key in failures.keys() - refuted)


@pytest.mark.parametrize("name", [*DEFAULTS, *EMITTED])
def test_a_missing_object_is_not_proved(directory, name):
    copied = directory(name)
    names = [each for each in copied.objects if not each.startswith("FACTOR_")]  # Only assembly may name those.
    failures = copied.with_values(dict.fromkeys(names))
    assert {each: failures[each.lower()].detail for each in names} == {
        each: f"{each} is missing, and the C needs it" for each in names
    }


@pytest.mark.parametrize(
    ("name", "table"), [(n, t) for n in ("secp256r1", "koblitz") for t in ("COMB", "GENERATOR_TABLE")]
)
def test_swapped_coordinates_are_refuted_by_their_entry(directory, name, table):
    copied = directory(name)
    value = copy.deepcopy(copied.objects[table].value)
    value[3].reverse()
    assert copied.with_values({table: value})[table.lower()].detail.startswith(f"{table}[3] is not the")


def test_an_element_must_lie_within_the_bound(directory):
    copied = directory("bn254")
    storage, (words,) = copied.manifest.sets[0].storage, copied.objects["CURVE_B"].value
    content = sum(word << 16 * index for index, word in enumerate(words)) + 2 * storage.modulus
    assert storage.bound <= content < 256**storage.element_bytes
    failures = copied.with_values({"CURVE_B": [[content >> 16 * index & 0xFFFF for index in range(len(words))]]})
    assert failures["curve_b"].detail == "CURVE_B is not below the bound of the field's elements"


def test_the_other_cube_root_does_not_suit_the_lattice(directory):
    copied = directory("secp256k1")
    storage, (words,) = copied.manifest.sets[0].storage, copied.objects["BETA"].value
    other = (storage.stored(storage.modulus - 1) - sum(w << 16 * i for i, w in enumerate(words))) % storage.modulus
    failures = copied.with_values({"BETA": [[other >> 16 * index & 0xFFFF for index in range(len(words))]]})
    assert "beta" not in failures and failures["lattice"].outcome is Outcome.REFUTED


@pytest.mark.parametrize("name", ["secp256k1", "k283"])
@pytest.mark.parametrize("place", [(0, 0, 0), (1, 0, 0, 0), (1, 1, 0, 3), (2, 0), (3,), (4,)])
def test_each_member_of_a_lattice_vector_is_checked(directory, name, place):
    copied = directory(name)
    for vector in range(2):
        members = value = copy.deepcopy(copied.objects["LATTICE"].value)
        for index in (vector, *place[:-1]):
            members = members[index]
        members[place[-1]] ^= 0xFFFF if place[0] == 2 else 1
        assert copied.with_values({"LATTICE": value})["lattice"].outcome is Outcome.REFUTED


@pytest.mark.parametrize("bits", [[0], [5], [0, 271]])
def test_a_linear_term_in_the_second_trace_is_refuted(directory, bits):
    """The last is the trace itself, which is the same for x and its square."""
    copied = directory("k283")
    runs = [*copied.objects["SECOND_TRACE"].value, *([bit, bit, 1] for bit in bits)]
    assert "linear terms" in copied.with_values({"SECOND_TRACE": runs})["second_trace"].detail


@pytest.mark.parametrize(
    ("name", "macro", "change", "key", "reason"),
    [
        ("secp256r1", "COMB_COLUMNS", -1, "comb", "too few digits"),
        ("secp256r1", "COMB_COLUMNS", 9, "comb", "more digits than SCALAR_WORDS"),
        ("secp256r1", "COMB_TEETH", -1, "comb", "length"),
        ("secp256r1", "COMB_TABLES", 1, "comb", "length"),
        ("secp256r1", "GENERATOR_WIDTH", -1, "generator_table", "length"),
        ("secp256r1", "SCALAR_WORDS", -1, "order", "length"),
        ("secp256r1", "WINDOWS", -1, "macros", "too few digits"),
        ("secp256r1", "SPARSE_POSITIONS", -1, "macros", "too few for some"),
        ("secp256k1", "SPARSE_POSITIONS", -1, "macros", "too few for some"),
        ("k283", "SPARSE_POSITIONS", -9, "macros", "too few for some"),
        ("secp256r1", "SPARSE_POSITIONS", 32, "macros", "more digits than SCALAR_WORDS"),
        ("secp256k1", "SPARSE_POSITIONS", 32, "macros", "more digits than HALF_WORDS"),
        ("secp256r1", "SCALAR_WORDS", -2, "macros", "too few for a secret"),
        ("k283", "HALF_WORDS", -2, "comb", "HALF_WORDS is"),
        ("ss271", "SHORT_ENTRIES", -1, "macros", "must be 8"),
        ("k283", "POSITION_UNIT", -2, "macros", "exceed each digit"),
        ("secp256r1", "POSITION_UNIT", 1024, "macros", "within 16 bits"),
        ("secp256r1", "INDEXES_TABLES", 1, "comb", "as the scan reads it"),
        ("secp256r1", "GLV", 1, "macros", "PARTS"),
        ("secp256r1", "TAU_RESIDUE", 90, "macros", "not a Koblitz curve"),
        ("secp256k1", "COMB_COLUMNS", -1, "comb", "too few digits"),
        ("secp256k1", "WINDOWS", -1, "macros", "too few digits"),
        ("secp256k1", "GLV", -1, "comb", "too few digits"),
        ("k283", "COMB_COLUMNS", -2, "comb", "too few digits"),
        ("k283", "WINDOWS", -1, "macros", "too few"),
        ("k283", "TAU_RESIDUE", 256, "macros", "not tau"),
        ("curve25519", "A24", 1, "a24", "A24 is"),
        ("bn254", "TWIST_COLUMNS", -1, "twist_comb", "too few digits"),
        ("bn254", "DRAWN_CHUNK_BYTES", 16, "macros", "too short to reach p"),
        ("even_degree", "BY_SECOND_TRACE", 1, "macros", "does not hold"),
    ],
)
def test_a_wrong_shape_is_refuted(directory, name, macro, change, key, reason):
    failure = directory(name).edited(
        rf"(#define {macro} (?:UINT32_C\()?)(\d+)", lambda m: f"{m[1]}{int(m[2]) + change}"
    )[key]
    assert failure.outcome is Outcome.REFUTED and reason in failure.detail


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "key"),
    [
        ("ss271", "plain, image;", "image, plain;", "curve_constants"),
        ("bn254", "wide c0, c1;", "wide c1, c0;", "curve_constants"),
        ("bn254", r"wide2 c\[3\];", "wide2 c[2];", "curve_constants"),
        ("bn254", r"typedef NAME\(wide\)", "typedef NAME(fe)", "curve_constants"),
        ("bn254", r"typedef .* wide6;", "#define wide6 wide2", "calls"),
    ],
)
def test_a_changed_type_is_not_proved(directory, name, pattern, replacement, key):
    assert directory(name).edited(pattern, replacement)[key].outcome is Outcome.NOT_PROVED


def test_a_macro_that_is_no_number_is_not_proved(directory):
    failures = directory("secp256r1").edited(r"(#define COMB_TEETH )(\d+)", r"\1\2 + 1")
    assert {key: verdict.outcome for key, verdict in failures.items()} == dict.fromkeys(
        ("comb", "calls"), Outcome.NOT_PROVED
    )
    assert "COMB_TEETH is not defined as a number" in failures["comb"].detail
    assert "COMB_TEETH is neither a number nor a call" in failures["calls"].detail


@pytest.mark.parametrize("name", ["secp256r1", "secp256k1", "k283"])
@pytest.mark.parametrize(("macro", "key"), [("COMB_RISKY_COLUMNS", "comb"), ("RISKY_WINDOWS", "macros")])
def test_too_few_complete_additions_are_not_proved(directory, name, macro, key):
    failures = directory(name).edited(rf"(#define {macro} )(\d+)", lambda found: f"{found[1]}{int(found[2]) - 1}")
    assert [*failures] == [key] and "meet no exception" in failures[key].detail


@pytest.mark.parametrize(
    ("name", "macros"),
    [
        ("k283", "FE_BITS FE_BYTES BINARY_FIELD SCALAR_BITS SCALAR_BYTES PRIME_ORDER SMALL_COFACTOR HALVINGS"),
        ("secp256r1", "JACOBIAN A_IS_ZERO LAMBDA_COORDINATES COMPLETE_ADDITION LOW_S HAS_SCALARS SCALAR_EXCESS"),
        ("montgomery", "CLAMPS_SCALARS MULTIPLIER_BYTES LADDER_BITS COFACTOR_TWOS"),
        ("bn254", "SYMMETRIC BN ZCASH SWU BLS_SECRET_BYTES LINE_PLACE_0 LINE_PLACE_1 LINE_PLACE_2"),
    ],
)
def test_a_wrong_fact_of_the_curve_is_refuted(directory, name, macros):
    copied = directory(name)
    for macro in macros.split():
        failures = copied.edited(rf"(#define {macro} )(\d+)", lambda found: f"{found[1]}{int(found[2]) ^ 1}")
        assert failures["macros"].outcome is Outcome.REFUTED and failures["macros"].detail.startswith(macro)


@pytest.mark.parametrize(
    ("name", "macro", "old", "new", "key"),
    [
        ("secp256r1", "scan_comb", "sum", "scan", "comb"),
        ("secp256r1", "scan_comb", r"sum_\d+", "sum_2", "comb"),
        ("koblitz", "scan_comb", "fetch", "sum", "comb"),
        ("montgomery", "scan_comb", "evaluate_by_words", "evaluate", "comb"),
        ("montgomery", "scan_comb", "evaluate_by_words", "scan", "comb"),
        ("bn254", "scan_twist_comb", "scan", "sum", "twist_comb"),
        ("k283", "tau_step", "tau_minus", "tau_plus", "macros"),
    ],
)
def test_a_changed_kernel_fails(directory, name, macro, old, new, key):
    assert [*directory(name).edited(rf"(#define {macro}\(.*fg_kernel_){old}", rf"\1{new}")] == [key]


_B = r"FG_CONSTANT fe CURVE_B [^;]*;"


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (_B, r"#if 1\n\g<0>\n#endif", "is not an include"),
        (_B, r"\g<0>\n\g<0>", "defines `CURVE_B` twice"),
        (_B, r"\g<0>\n#define CURVE_B CURVE_A", "macro of `CURVE_B`"),
        (_B, r"#define const\n\g<0>", "macro of `const`"),
        (_B, r"#define FG_TABLE(name)\n\g<0>", "macro of `FG_TABLE`"),
        (_B, r"#undef GLV\n\g<0>", "is not an include"),
        (_B, r"#define GLV 1\n\g<0>", "defines `GLV` twice"),
        (_B, r'#include "other.h"\n\g<0>', "includes other.h"),
        (_B, r"// ??/\n\g<0>", "trigraph"),
        (_B, r"static const fe CURVE_B;", "with no value"),
        (_B, r"static const fe ONE = {{1}}, TWO = {{2}};\g<0>", "just one name"),
        (_B, r"garbage {\g<0>", "not plain C"),
        (r"    fe_one\(", r"#define CURVE_B CURVE_A\n\g<0>", "directive inside"),
        (r"fe x, y; \} affine", "fe y, x; } affine", "typedef struct { fe x, y; } affine"),
    ],
)
def test_an_ambiguous_file_is_not_proved(directory, pattern, replacement, reason):
    ((key, verdict),) = directory("secp256r1").edited(pattern, replacement).items()
    assert (key, verdict.outcome) == ("curve_constants", Outcome.NOT_PROVED) and reason in verdict.detail


@pytest.mark.parametrize(
    ("pattern", "replacement", "key", "reason"),
    [
        (_B, r"\g<0> FG_CONSTANT fe MINE FG_TABLE(mine) = {{1}};", "mine", "nothing specifies"),
        (_B, r"\g<0> FG_CONSTANT fe Comb FG_TABLE(mine) = {{1}};", "comb", "nothing specifies"),
        (r"FG_CONSTANT fe CURVE_B", r"// \\\n\g<0>", "curve_constants", "cannot be read"),
        (r"fe CURVE_B", "scalar CURVE_B", "curve_b", "not declared as a const fe"),
        (r"FG_TABLE\(secp256r1_comb\)", "", "comb", "with FG_TABLE"),
        (r"COMB\[\]", "COMB[999]", "comb", "not declared as a const affine[]"),
        (r"(curve_b\) =\s*\{\{)", r"\1[1] = ", "curve_b", "not a plain integer"),
        (r"(?s)(#define COMB_TEETH \d+)(.*)", r"\2\1", "comb", "ahead of the declarations"),
    ],
)
def test_an_object_that_cannot_be_judged_is_not_proved(directory, pattern, replacement, key, reason):
    ((found, verdict),) = directory("secp256r1").edited(pattern, replacement).items()
    assert (found, verdict.outcome) == (key, Outcome.NOT_PROVED) and reason in verdict.detail


@pytest.mark.parametrize("name", ["curve25519", "koblitz"])
def test_formatting_does_not_matter(directory, name):
    copied = directory(name)
    text = re.sub(r"(?m)^#define (\w+(\(.*?\))?) ", r"  #  define \1 \\\n    ", copied.text).replace("_##", "_ ## ")
    text = re.sub(r"(?m)/\*(.*)\*/$", r"//\1", text).replace("{{", "{ /* 1, */\n{").replace("}}", ",},\n}")
    text = re.sub(r"0x[0-9a-f]+", lambda found: f"0{int(found[0], 16):o}U", text).replace("FG_TABLE(", "FG_TABLE (\n")
    assert copied.failures("\ufeff// Whose licence?? It's \"ours /*\n" + text.replace("\n", "\r\n")) == {}


@pytest.mark.parametrize(
    ("name", "edit", "reason"),
    [
        ("secp256r1", lambda curve: setattr(curve, "coordinates", None), "coordinates"),
        ("secp256r1", lambda curve: setattr(curve, "coordinates", "lambda"), "coordinates"),
        ("secp256r1", lambda curve: curve.numbers.update(cofactor="0x2"), "Hasse"),
        ("secp256r1", lambda curve: curve.numbers.update(b="0x1"), "is not the order of the generator"),
        ("curve25519", lambda curve: setattr(curve, "x_scale", "0x2"), "x_scale"),
        ("montgomery", lambda curve: setattr(curve, "x_scale", "0x0"), "x_scale"),
        ("curve25519", lambda curve: curve.numbers.update(montgomery_a="0x6"), "not equivalent"),
        ("curve25519", lambda curve: curve.numbers.update(u="0x8"), "u is not"),
        ("bn254", lambda curve: curve.pairing.update(bn=["0x5"]), "parameter x"),
        ("bn254", lambda curve: curve.pairing.update(m_twist=["0x1"]), "twist is not"),
        ("bn254", lambda curve: curve.pairing["g2"].reverse(), "generator of G2"),
        ("bn254", lambda curve: curve.pairing.update(xi=[]), "do not describe a pairing"),
        ("bls12_381", lambda curve: curve.pairing.pop("g2_map"), "maps for hashing"),
    ],
)
def test_a_manifest_that_contradicts_itself_is_not_proved(directory, name, edit, reason):
    copied = directory(name)
    edit(copied.curve)
    ((key, verdict),) = copied.failures().items()
    assert (key, verdict.outcome) == ("curve_constants", Outcome.NOT_PROVED) and reason in verdict.detail


@pytest.mark.parametrize(
    ("file", "old", "new", "key"),
    [
        ("fg_sha256.c", "0xcd, 0x19", "0xcd, 0x18", "fg_sha2_256"),
        ("fg_sha256.c", "fg_kernel_sha256", "fg_kernel_sha512", "fg_sha2_256"),
        ("fg_sha512.c", "0xcb, 0xbb", "0xbb, 0xcb", "fg_sha2_384"),
        ("fg_sha512.c", "0x21, 0x79,", "0x21,", "fg_sha2_512"),
    ],
)
def test_a_wrong_initial_value_is_refuted(directory, tmp_path, file, old, new, key):
    copied, path = directory("secp256r1"), tmp_path / file
    path.write_text(path.read_text().replace(old, new))
    assert {key: verdict.outcome for key, verdict in copied.failures().items()} == {key: Outcome.REFUTED}


def test_the_radix_of_a_hash_modulo_a_prime(tmp_path):
    emitted = emit_protocols(tmp_path, M4, "aes_sgcm", optimize="size")
    assert_all_proved(emitted)
    path, code = emitted / "fg_aes_sgcm_cipher.c", SimpleNamespace(word_bytes=4, hides_addresses=True)
    path.write_text(re.sub(r"\{\{0x\w+", "{{0x5", path.read_text()))
    assert constant_verdicts(read_manifest(emitted), emitted, code)["fg_aes_sgcm_radix"].outcome is Outcome.REFUTED


def test_a_released_directory_gets_no_verdict(tmp_path):
    released = unpacked("curves.tar.xz", tmp_path) / "mote159-avr"
    assert (
        constant_verdicts(read_manifest(released), released, SimpleNamespace(word_bytes=1, hides_addresses=True)) == {}
    )


def test_the_command_reports_them_and_fails_on_a_changed_entry(original, tmp_path, capsys):
    emitted = shutil.copytree(original("montgomery"), tmp_path / "copy")
    prove(emitted)
    assert re.search(r"Tables and constants\n(  proved .*\n)*  proved +fg_montgomery_comb ", capsys.readouterr().out)
    path = emitted / "fg_montgomery_curve.c"
    path.write_text(re.sub(r"(_comb\) =\s*\{+)0x\w+", r"\g<1>0x5", path.read_text()))
    with pytest.raises(CheckFailed, match="1 refuted"):
        prove(emitted, as_json=True)
    routines = json.loads(capsys.readouterr().out)["routines"]
    assert [each["symbol"] for each in routines if each["verdict"] == "refuted"] == ["fg_montgomery_comb"]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        (AVR, {"layout": "arduino", "only": ("ecdsa-verify",)}),
        swept(MPY32, {"max_flash": "16K"}),
        swept(M4, {"max_flash": "12K"}),
        swept(M4, {"allow_cache_leaks": True}),
    ],
)
def test_other_choices(tmp_path, target, options):
    assert_all_proved(emit_protocols(tmp_path, target, reference("long_order"), optimize="size", **options))


def test_the_widest_digits_of_base_two_need_no_table_that_a_byte_cannot_hold(tmp_path):
    emitted = emit_protocols(tmp_path, AVR, reference("cofactor_four"))
    assert read_source(emitted / "fg_cofactor_four_curve.c").numbers["GENERATOR_WIDTH"] == 9
    assert_all_proved(emitted)


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize(
    ("name", "families"),
    [
        *((name, ("sec1",)) for name in ("long_order", "cofactor_four", "koblitz", "binary")),
        ("curve25519", ("xdh", "eddsa")),
        *((name, ("pairing",)) for name in ("bn_positive", "supersingular")),
    ],
    ids=str,
)
def test_each_operation_alone(tmp_path, name, families, optimize):
    for operation in (each for each in OPERATIONS if OPERATIONS[each].family in families):
        assert_all_proved(
            emit_protocols(tmp_path / operation, M4, reference(name), optimize=optimize, only=[operation])
        )


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("target", [MPY32, AVR, M4, "armv5te"])
@pytest.mark.parametrize("name", [*BUNDLED, *sorted(path.stem for path in TOYS.glob("*.yaml"))])
def test_every_set(tmp_path, name, target, optimize):
    assert_all_proved(emit_protocols(tmp_path, target, reference(name), optimize=optimize))
