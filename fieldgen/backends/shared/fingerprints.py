"""Tells whether the machine code that a toolchain made is what the manifest describes."""

import hashlib
import struct
from collections.abc import Callable, Mapping, Sequence

from fieldgen.backends.shared.image import Image
from fieldgen.interface.functions import symbol_name
from fieldgen.interface.manifest import SetEntry

Links = dict[str, list[int]]  # for each thing that the linker fills in, the 16-bit words where it does
Addresses = Mapping[str, int]  # of routines and constants, by name


def halfwords(machine_code: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(machine_code) // 2}H", machine_code))


def fingerprint(words: Sequence[int], links: Links) -> str:
    """The same wherever the routine is linked."""
    content = struct.pack(f"<{len(words)}H", *words) + repr(sorted(links.items())).encode()
    return hashlib.sha256(content).hexdigest()[:32]


def altered(
    entry: SetEntry,
    image: Image,
    linked_fingerprint: Callable[[bytes, Links, int, Addresses], str],
    name_in: Callable[[str], str],
) -> list[str]:
    """The image's routines that differ. `linked_fingerprint` takes one's code, links and address, and all addresses."""
    names = {*entry.routines, *(name_in(link) for routine in entry.routines.values() for link in routine.links)}
    linked = {name: symbol for name in names if (symbol := symbol_name(entry.prefix, name)) in image.symbols}
    addresses = {name: image.symbols[symbol].start for name, symbol in linked.items()}

    def is_intact(name: str) -> bool:
        routine, code = entry.routines[name], image.contents(linked[name])
        return linked_fingerprint(code, routine.links, addresses[name], addresses) == routine.fingerprint

    return [name for name in entry.routines if name in linked and not is_intact(name)]
