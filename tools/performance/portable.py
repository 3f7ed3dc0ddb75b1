"""What a field product of the target `c` costs on cores that have no back end."""

from tools.performance.builds import Build
from tools.performance.figures import Figures, Table
from tools.performance.layout import table

# The kind of product that the C uses on each core.
PRODUCTS = {
    "cortex-m4": "Long",
    "rv32imc_zkt": "Long",
    "cortex-m3": "Short",
    "cortex-m0plus": "Short",
    "rv32imc": "None",
    "rv32ec": "None",
    "arm7tdmi": "None",
}
SETS = ("secp256r1", "brainpoolp256r1", "curve25519", "k233")


def product_costs(core: str, figures: Figures) -> dict[str, int]:
    return {name: figures.cost(Build("c", name, ("field",), core=core), "fe_mul") for name in SETS}


def products(figures: Figures) -> str:
    rows = [[f"`{core}`", kind, *product_costs(core, figures).values()] for core, kind in PRODUCTS.items()]
    return table(["`-mcpu` or `-march`", "Products", *(f"`{name}`" for name in SETS)], 2, rows)


TABLES: dict[str, Table] = {"portable-products": products}
