"""Random word-level computations, as functions that take terms and ints alike."""

from itertools import product
from random import Random

from fieldgen.machine.terms import Pool, field

BITS = 4
ONES = (1 << BITS) - 1

LOGIC = (
    lambda x, y, z, k: x ^ y,
    lambda x, y, z, k: x & y,
    lambda x, y, z, k: x | y,
    lambda x, y, z, k: x ^ k,
    lambda x, y, z, k: x & k,
    lambda x, y, z, k: x | k,
    lambda x, y, z, k: x ^ ONES,
    lambda x, y, z, k: x >> 1 | (y & 1) << BITS - 1,
    lambda x, y, z, k: x >> 1 | x & 1 << BITS - 1,
    lambda x, y, z, k: (x & 3) << 2 | x >> 2,
    lambda x, y, z, k: field(x + x + field(y, BITS - 1), 0, BITS),
    lambda x, y, z, k: field(x, k % BITS, 1) * ONES,
)
SUMS = (
    lambda x, y, z, k: field(x + y + (z & 1), 0, BITS),
    lambda x, y, z, k: field(x + y + (z & 1), BITS),
    lambda x, y, z, k: field(x + k, 0, BITS),
    lambda x, y, z, k: field(x + k, BITS),
    lambda x, y, z, k: field(x - y, 0, BITS),
    lambda x, y, z, k: field(x - y, BITS, BITS),
    lambda x, y, z, k: field(x + (y ^ ONES) + 1, BITS),
    lambda x, y, z, k: field(x * k + y, k % 6, BITS),
    lambda x, y, z, k: field(x * k - y * 4 + 8 * z, k % 6, BITS),
)
PRODUCTS = (
    lambda x, y, z, k: field(x * y + z, 0, BITS),
    lambda x, y, z, k: field(x * y + z, BITS),
)


class Program:
    """Two words and a bit go in. Every intermediate word comes out."""

    def __init__(self, seed, operations, length=12):
        random = Random(seed)
        self._steps = [
            (random.choice(operations), *(random.randrange(max(at - 5, 0), at) for _ in "xyz"), random.randint(0, ONES))
            for at in range(3, 3 + length)
        ]
        ranges = [(0, ONES), random.choice(((0, ONES), (0, 9), (5, 12))), (0, 1)]
        self.pool = Pool()
        self.inputs = [self.pool.input(name, *ends) for name, ends in zip("abc", ranges, strict=True)]
        self.terms = self(*self.inputs)
        every_case = list(product(*(range(low, high + 1) for low, high in ranges)))
        self.rows = [dict(zip(self.inputs, case, strict=True)) for case in every_case]
        self.columns = [list(column) for column in zip(*(self(*case) for case in every_case), strict=True)]

    def __call__(self, *inputs):
        values = list(inputs)
        for operation, x, y, z, k in self._steps:
            values.append(operation(values[x], values[y], values[z], k))
        return values
