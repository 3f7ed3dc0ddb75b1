"""An emitted directory, built and callable from Python."""

from contextlib import ExitStack
from functools import cache, cached_property
from random import Random

from fieldgen.backends.base import Build
from fieldgen.checks import hashes
from fieldgen.checks.buffers import call_with_buffers
from fieldgen.checks.protocol_trial import Protocols
from fieldgen.commands.emit import emit
from fieldgen.commands.emitted import built
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import Status
from fieldgen.interface.project import Options
from fieldgen.reference.protocols import scheme_of
from tests.sharing import SHARING

MPY32, AVR = "msp430x-mpy32", "avr"
PAIRINGS = ("pairing", "sok", "zss", "bls")
# Unrolled for the 16-bit multiplier, it is past the small model's address space. These are the manual's ways out.
OPTIONS_TO_LINK = {
    ("bls12_381", "msp430", "speed"): {"max_flash": "48K"},
    ("bls12_381", "msp430x", "speed"): {"memory_model": "large"},
}
SANITIZERS = ("-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


def emit_protocols(out, target, *references, optimize="speed", only=(), hook=None, extras=("none",), **choices):
    options = {"allow_insecure": True, "yield_hook": hook, "extras": extras, "choices": Choices(**choices)}
    with SHARING.emitting():
        emit(Options([*map(str, references)], target, out, optimize, only, **options))
    return out


class Library:
    """One set. `library.ecdh(secret, peer)` gives the outputs, and `library.status("ecdh", ...)` the status."""

    def __init__(self, directory, flags=()):
        self.cleanup, self._noise = ExitStack(), Random(0)
        self.manifest, self.harness = self.cleanup.enter_context(built(directory, Build(flags=flags)))
        (self.entry,) = self.manifest.sets
        self.sizes = self.entry.protocol_sizes
        self.functions = {function.name: function for function in self.entry.curve.functions}
        self._loaded = cache(lambda entry, name: self.harness.load(entry and self.entry, name).machine)

    @cached_property
    def scheme(self):
        return scheme_of(self.entry)

    def call(self, name, *inputs):
        functions = Protocols(self._loaded(True, name), self.sizes, storage=self.entry.storage)
        return functions.call(self.functions[name], inputs, self._noise)[0]

    def status(self, name, *inputs):
        return Status(self.call(name, *inputs).status)

    def shared(self, function, **arguments):
        """One of `hashes.FUNCTIONS`, with `data` for its parameter `in`."""
        assert function in hashes.FUNCTIONS
        arguments["in"] = arguments.pop("data", None)
        return call_with_buffers(self._loaded(None, function.name), function, arguments, self._noise)

    def __getattr__(self, name):
        def succeed(*inputs):
            result = self.call(name, *inputs)
            assert result.status == Status.OK
            return result.outputs[0] if len(result.outputs) == 1 else result.outputs

        return succeed
