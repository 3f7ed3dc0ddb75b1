"""SP 800-38D's limits that no buffer here can reach. `fieldgen test` tries the others."""

import subprocess

import pytest

from fieldgen.support.host import host_compiler
from tests.runtime.ciphers.builds import emit_for

# The lengths of the tag, the nonce, the associated data and the text, and which one of them is at its limit.
LONGEST = [
    ((16, 12, 0, 2**36 - 32), 3),
    ((12, 12, 2**61 - 1, 2**36 - 32), 2),
    ((16, 2**61 - 1, 0, 0), 1),
    ((4, 2**61 - 1, 0, 0), 1),
    ((8, 12, 5, 2**25 - 5), 2),
    ((8, 12, 5, 2**25 - 5), 3),
]
MAIN = """
#include "fg_{name}_cipher.c"
#include <stdio.h>
int main(void)
{{
    request r;
    while (scanf("%zu %zu %zu %zu", &r.tag_length, &r.nonce_length, &r.ad_length, &r.length) == 4)
        putchar('0' + takes_lengths(&r));
}}
"""


@pytest.mark.parametrize("name", ["aes_gcm", "aes_sgcm"])
def test_each_limit_is_taken_and_one_byte_more_is_not(tmp_path, name):
    out = emit_for(tmp_path / "out", "c", name)
    (main := tmp_path / "main.c").write_text(MAIN.format(name=name))
    others = [source for source in out.glob("*.c") if source.name != f"fg_{name}_cipher.c"]
    subprocess.run([*host_compiler(), f"-I{out}", main, *others, "-o", tmp_path / "main"], check=True)
    given = [n + excess * (i == at) for lengths, at in LONGEST for excess in (0, 1) for i, n in enumerate(lengths)]
    result = subprocess.run([tmp_path / "main"], input=" ".join(map(str, given)), capture_output=True, text=True)
    assert result.stdout == "10" * len(LONGEST)
