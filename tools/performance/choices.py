"""What --search long gains, and what --max-flash and --max-stack cost."""

from fieldgen.interface.choices import Choices
from tools.performance.builds import field_build
from tools.performance.layout import table
from tools.performance.measuring import Answers, Build, Table

SEARCHED = [
    *(("msp430x-mpy32", name) for name in ("secp256r1", "curve25519")),
    *(("avr", name) for name in ("secp160r1", "secp192r1")),
    *(("cortex-m4", name) for name in ("secp256r1", "k163")),
]
LIMITS = [
    *(Choices(max_flash=kilobytes * 1024) for kilobytes in (14, 16, 18, 20, 22, 24, 28, 32, 40)),
    Choices(max_stack=1536),
    Choices(max_stack=1344),
]


def search(answers: Answers) -> str:
    rows, functions = [], ("mul", "sqr", "mul_wide")
    for target, name in SEARCHED:
        quick = field_build(target, name)
        builds = quick, quick._replace(choices=Choices(search="long"))
        cycles = (" / ".join(f"{answers.cost(build, f'fe_{f}'):,}" for build in builds) for f in functions)
        rows.append([target, name, *cycles])
    return table(["Target", "Set", *(f"`{function}`" for function in functions)], 2, rows)


def limits(answers: Answers) -> str:
    rows, functions = [], ("ecdh", "ecdsa_sign", "ecdsa_verify")
    for limit in LIMITS:
        build = Build(None, "secp256r1", ("all",), choices=limit.but(mcu="MSP430F5529"))
        memory = answers.bounded_flash(build), answers.flash(build), answers.deepest(build, (*functions, "mqv_agree"))
        rows.append([f"`{' '.join(limit.flags)}`", *memory, *(answers.cost(build, f) for f in functions)])
    return table(["Limit", "Flash, as bounded", "Flash", "Stack", "Agree", "Sign", "Verify"], 1, rows)


TABLES: dict[str, Table] = {"search": search, "limits": limits}
