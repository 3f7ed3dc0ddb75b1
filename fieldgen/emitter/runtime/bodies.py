"""Which of the files in runtime-c/curves/ a set's source includes."""

from collections.abc import Collection, Sequence

from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.sets import BinaryField

# Each follows those that it uses.
_ORDER = (
    *(
        "scalars",
        "points",
        "split",
        "signed_bits",
        "tau_steps",
        "comb",
        "binary_digits",
        "tau_digits",
        "table",
        "co_z_table",
        "window",
        "ladder",
    ),
    *("interleave", "weierstrass", "binary_curve", "encoding", "public_keys", "generator", "keygen", "ecdh", "mqv"),
    *("signing", "verifying", "ecdsa", "ecss", "clamp", "xdh", "eddsa"),
)


def bodies(plan: Multiplication, operations: Collection[str]) -> list[str]:
    model = plan.model
    table = "co_z_table" if model.is_jacobian else "table"
    signs = "tau_steps" if model.tau else "signed_bits"
    of_g2 = ["signed_bits"] if model.is_jacobian else ["comb"]  # which is G1 where the pairing is symmetric
    uses: dict[str, Sequence[str]] = {
        "keygen": ["generator", "encoding"],
        "ecdh": ["public_keys", "ladder" if plan.uses_ladder else "window"],
        "mqv": ["public_keys", "ladder" if plan.uses_ladder else "window", *["interleave"] * (not model.is_jacobian)],
        "ecdsa-sign": ["ecdsa", "signing"],
        "ecdsa-verify": ["ecdsa", "verifying"],
        "ecss-sign": ["ecss", "signing", "encoding"],
        "ecss-verify": ["ecss", "verifying"],
        "xdh": ["clamp", "comb", "ladder"],
        "eddsa-sign": ["eddsa", "comb"],
        "eddsa-verify": ["eddsa", "interleave"],
        "zss-sign": ["scalars", "generator"],
        "zss-verify": ["scalars", *of_g2],
        "bls-sign": ["scalars", "window", *of_g2],
        "eddsa": ["clamp", "scalars"],
        "signing": ["generator", "scalars"],
        "verifying": ["public_keys", "interleave"],
        "public_keys": ["encoding"],
        "encoding": ["binary_curve" if isinstance(model.parameters.field, BinaryField) else "weierstrass", "scalars"],
        "generator": ["comb"],
        "comb": [signs],
        "window": [table, signs],
        "interleave": [table],
        table: ["tau_digits" if model.tau else "binary_digits", *["split"] * model.has_glv],
        "tau_digits": ["tau_steps"],
        "tau_steps": ["split"],
        "signed_bits": ["split"] * model.has_glv,
        "split": ["scalars"],
    }
    wanted = ["points", *operations]
    for name in wanted:  # grows as it goes
        wanted += set(uses.get(name, ())).difference(wanted)
    return [name for name in _ORDER if name in wanted]
