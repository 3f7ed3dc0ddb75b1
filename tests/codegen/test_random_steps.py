"""Random steps, with loops, crossing carries and more live values than registers, against the same on integers."""

from random import Random

import pytest

from fieldgen.codegen.processor import Op
from fieldgen.codegen.search import Variant, best
from fieldgen.codegen.values import shifted, sign
from fieldgen.interface import functions as fn
from fieldgen.machine.load_store import ONES
from tests.codegen.processors import PROCESSORS, Runner
from tests.support import swept

WORDS = 6
MEANINGS = {
    Op.ADD: lambda x, y: x + y,
    Op.SUB: lambda x, y: x - y,
    Op.MUL: lambda x, y: x * y,
    Op.AND: lambda x, y: x & y,
    Op.AND_NOT: lambda x, y: x & ~y,
    Op.OR: lambda x, y: x | y,
    Op.XOR: lambda x, y: x ^ y,
}


class OnIntegers:
    """Has as much of a builder as `write` needs. A variable is a list of one word."""

    def compute(self, op, x, y):
        return MEANINGS[op](x, y) & ONES

    def add(self, x, y, carry=None):
        total = x + y + (carry or 0)
        return total & ONES, total >> 32

    def subtract(self, x, y, carry=None):
        return self.add(x, ONES - y, 1 if carry is None else carry)

    def variable(self, first):
        return [first]

    def current(self, variable):
        return variable[0]

    def assign(self, variable, value):
        variable[0] = value

    def repeat(self, times, body):
        for _ in range(times):
            body()


class OnValues:
    def __init__(self, b):
        self._b = b

    def __getattr__(self, name):
        return getattr(self._b, name)

    def current(self, variable):
        return self._b.variable(variable)

    def repeat(self, times, body):
        with self._b.loop(times):
            body()


def write(b, seed, words, depth=0):
    """Each new word depends on earlier ones, and all go into the result."""
    random, words, carries = Random(seed), list(words), [None]

    def operand():
        word = random.choice(words)
        others = shifted(word, random.randrange(-31, 32)), sign(word), random.getrandbits(random.choice((3, 32)))
        return random.choice((word, word, *others))

    for _ in range(random.randrange(8, 20)):
        if (kind := random.randrange(10)) < 4:
            words.append(b.compute(random.choice(list(Op)), operand(), operand()))
        elif kind < 9 or depth == 2:
            word, carry = random.choice((b.add, b.subtract))(random.choice(words), operand(), random.choice(carries))
            words.append(word)
            carries.append(carry)
        else:
            variables = [b.variable(word) for word in random.sample(words, random.randrange(1, WORDS))]

            def body(variables=variables, seed=random.random(), outer=random.sample(words, 3)):  # noqa: B008
                results = write(b, seed, [*outer, *outer, *map(b.current, variables)], depth + 1)
                for variable, result in zip(variables, results, strict=False):
                    b.assign(variable, result)

            b.repeat(3, body)
            words += map(b.current, variables)
    results = [0] * WORDS
    for index, word in enumerate(words):
        results[index % WORDS] = b.compute(Op.ADD, word, results[index % WORDS])
    return results


def as_bytes(words):
    return bytearray(b"".join(word.to_bytes(4, "little") for word in words))


@pytest.mark.parametrize("processor", PROCESSORS.values(), ids=PROCESSORS)
@pytest.mark.parametrize("first_seed", [135, *map(swept, range(0, 135, 15))])
def test_the_compiled_steps_agree_with_integers(processor, first_seed):
    for seed in range(first_seed, first_seed + 15):

        def body(b, seed=seed):
            b.store("r", write(OnValues(b), seed, [*b.operand("a", WORDS), *b.operand("b", WORDS)]))

        random = Random(seed)
        variant = Variant("", body, chunk=random.choice((1, 2)), saved_registers=[random.choice((2, 4, 32))])
        run = Runner(processor, best(processor, fn.ADD, [variant]))
        words = [random.choice((0, ONES, random.getrandbits(32))) for _ in range(2 * WORDS)]
        first, second = as_bytes(words[:WORDS]), as_bytes(words[WORDS:])
        assert run(first, first, second)[0] == as_bytes(write(OnIntegers(), seed, words)), seed
