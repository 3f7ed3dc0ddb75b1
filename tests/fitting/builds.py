"""Searches and builds that share their fields, which take most of the time."""

from dataclasses import dataclass, replace
from functools import cache

from fieldgen.backends.registry import find_target
from fieldgen.bench.footprints import linked_flash
from fieldgen.commands.emitted import built
from fieldgen.emitter.fields import remembering
from fieldgen.emitter.fitting.fit import search_for
from fieldgen.emitter.fitting.search import Search, fastest
from fieldgen.emitter.generation import Request, generate_configured
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import FILE_NAME, Defaults
from fieldgen.interface.protocols import ALL
from fieldgen.sets import CipherSet, load_any


@dataclass(frozen=True)
class Problem:
    request: Request
    search: Search

    def fastest(self, flash=None, stack=None, goal="speed"):
        return fastest(self.search, goal, flash, stack, self.request.target.capacity)

    def write(self, config, directory):
        manifest, files = generate_configured(self.request, config)
        directory.mkdir()
        for name, content in (files | {FILE_NAME: manifest.text().encode()}).items():
            (directory / name).write_bytes(content)
        return directory

    def linked(self, config, directory):
        with built(self.write(config, directory)) as (manifest, harness):
            return linked_flash(harness, manifest)


@cache
def _target(name, hook, choices):
    target = find_target(name, Choices(**dict(choices)))
    target = target.with_yield_hook(hook) if hook else target
    return remembering(target)


@cache
def problem(target_name, sets, only="", hook=None, **choices):
    """`sets` and `only` are names with spaces between."""
    target, loaded = _target(target_name, hook, tuple(choices.items())), [load_any(name) for name in sets.split()]
    ciphers = [each for each in loaded if isinstance(each, CipherSet)]
    request = Request([], target, "speed", only.split() or ALL, [], [], Defaults(sets=None, operations=None), ciphers)
    request = replace(request, sets=[each for each in loaded if each not in ciphers])
    return Problem(request, search_for(target, request.names, request.sets, request.wanted, ciphers))
