"""The runtime's C calls routines by short names. Each must reach the routine that was proved under that name."""

from fieldgen.interface.functions import WRAPPED, Role
from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.digits import SHORT_ENTRIES
from fieldgen.proof.verdicts import NotProved, Refuted
from fieldgen.reference.curves import Edwards

_WINDOW_BITS = range(1, 9)
_CHECKED_WITH_TABLES = ("scan_comb", "scan_twist_comb", "tau_step")


def checked_bindings(file: CurveFile, *, hides_addresses: bool) -> str:
    if file.is_set("INDEXES_TABLES") and not hides_addresses:
        raise Refuted("INDEXES_TABLES is set, but on this part an address can give a secret away")
    for name, macro in file.source.macros.items():
        if macro.parameters == "( . . . )" and name not in _CHECKED_WITH_TABLES:
            callee = file.source.callee(name)
            if callee not in _right_callees(file, name):
                raise Refuted(f"the macro {name} calls {callee}")
        elif macro.parameters and name not in (*_CHECKED_WITH_TABLES, "NAME", "ORDER_NAME"):
            _check_special(file, name, macro.body)
        elif not macro.parameters and macro.number is None:
            raise NotProved(f"the macro {name} is neither a number nor a call, so it could hide a name")
    return "each short name calls the routine that has it"


def _right_callees(file: CurveFile, name: str) -> list[str]:
    kind, _, stem = name.partition("_")
    field = {"fe": file.entry, "scalar": file.stated.order}.get(kind)
    if field:
        return [f"{field.prefix}{form}{role.value}{stem}" for form in ("", WRAPPED) for role in (Role.FIELD, Role.PART)]
    if kind in ("scan", "prepare"):
        return [f"fg_kernel_{kernel}" for kernel in _right_kernels(file, name)]
    return [name, f"{file.entry.prefix}{Role.FORMULA.value}{name}"]


def _right_kernels(file: CurveFile, name: str) -> list[str]:
    if name == "scan_multiples":
        return [f"scan_{SHORT_ENTRIES}x{4 * file.field.words}"]
    entries = 1 << file.number("WINDOW_BITS", _WINDOW_BITS) - 1
    shape = f"{entries}x{(3 if isinstance(file.curve, Edwards) else 2) * file.field.words}"
    return {
        "scan_table": [f"{'evaluate' if file.is_set('PREPARES_TABLES') else 'scan'}_{shape}"],
        "prepare_table": [f"prepare_{shape}"],
        "scan_digits": [f"{verb}_{entries}x2" for verb in ("scan", "fetch")],
    }.get(name, [])


def _check_special(file: CurveFile, name: str, body: str) -> None:
    """Without GLV no entry is mapped, and a wide value is copied as words."""
    known = {"wide_copy": "fg_copy_words ( t , a , sizeof ( wide ) )"}
    known |= {} if file.is_set("GLV") else {"endomorphism": "( ( void ) 0 )"}
    if known.get(name) != body:
        raise NotProved(f"nothing specifies the macro {name}")
