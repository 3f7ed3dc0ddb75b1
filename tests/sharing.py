"""Work that the tests of one run do only once: generating a directory or a field, and compiling a C file.

Nothing outlives the run, so no change to fieldgen can hide behind an earlier result. Every test still gets files of
its own, which it may edit.
"""

import hashlib
import pickle
import shutil
import subprocess
import sys
from collections import OrderedDict
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import NamedTemporaryFile
from unittest.mock import patch

from fieldgen.backends.shared.toolchain import run_compiler
from fieldgen.commands import emit
from fieldgen.emitter.generation import generate
from fieldgen.interface.manifest import Manifest

_MOST_REMEMBERED = 150


class Store:
    """Bytes by key, in a directory that all of xdist's workers use."""

    def __init__(self, directory):
        self._directory = directory

    def get(self, key, make):
        path = self._directory / hashlib.sha256(repr(key).encode()).hexdigest()
        if path.exists():
            return path.read_bytes()
        content = make()
        # The rename is atomic, so another worker never reads half a file.
        with NamedTemporaryFile(dir=self._directory, delete=False) as file:
            file.write(content)
        Path(file.name).rename(path)
        return content


class Sharing:
    def __init__(self):
        self.store = None
        self.is_generator_patched = False  # then the same request may give other code
        self._code = OrderedDict()

    @contextmanager
    def within(self, directory):
        """From here on, objects are shared by all that compiles with fieldgen's `run_compiler`."""
        directory.mkdir(exist_ok=True)
        self.store = Store(directory)
        users = [
            module
            for name, module in sys.modules.items()
            if name.startswith("fieldgen.") and vars(module).get("run_compiler") is run_compiler
        ]
        for module in users:
            module.run_compiler = self.run_compiler
        yield
        for module in users:
            module.run_compiler = run_compiler

    @contextmanager
    def emitting(self):
        """In here, `emit` reads, checks, writes and reports as always, but generates nothing twice."""
        if self.store is None or self.is_generator_patched:
            yield
            return
        with patch.object(emit, "generate", self._generate):
            yield

    def run_compiler(self, program, *arguments):
        words = [*map(str, (*program, *arguments))]
        if (key := _object_key(words)) is None:
            return run_compiler(program, *arguments)
        output = Path(words[words.index("-o") + 1])

        def compiled():
            run_compiler(program, *arguments)
            return output.read_bytes()

        content = self.store.get(key, compiled)
        with output.open("wb") as file:  # the tests of full disks make write_bytes fail
            file.write(content)
        return None

    def _generate(self, request, progress):
        def generated():
            with self._remembering(type(request.target)):
                manifest, files = generate(request, progress)
            return pickle.dumps((manifest.model_dump_json(exclude_defaults=True), files))

        key = _target_key(request.target), replace(request, target=None, operations=sorted(request.operations))
        manifest, files = pickle.loads(self.store.get(key, generated))
        return Manifest.model_validate_json(manifest), files

    def _remembering(self, target_type):
        """Directories that differ can still have the same fields and kernels. These stay in their worker."""
        emit_field, kernel_files = target_type.emit_field, target_type.kernel_files

        def remembered_field(target, *arguments):
            field = self._recall((_target_key(target), arguments), lambda: emit_field(target, *arguments))
            return replace(field, entry=field.entry.model_copy())  # the caller goes on to fill the entry in

        def remembered_kernels(target, kernels, goal):
            return dict(
                self._recall((_target_key(target), goal, *kernels), lambda: kernel_files(target, kernels, goal))
            )

        return patch.multiple(target_type, emit_field=remembered_field, kernel_files=remembered_kernels)

    def _recall(self, key, make):
        self._code[key] = code = self._code.pop(key) if key in self._code else make()
        if len(self._code) > _MOST_REMEMBERED:
            self._code.popitem(last=False)  # the one that was used longest ago
        return code


def _target_key(target):
    return target.name, target.choices, target.yield_hook


def _object_key(words):
    """All that decides the object that a command compiles from C, or None if it does anything else."""
    sources = [word for word in words if word.endswith(".c")]
    compiler = shutil.which(words[0])
    if not (compiler and "-c" in words and "-o" in words and len(sources) == 1):
        return None
    output_at = words.index("-o")
    command = [word for word in (*words[:output_at], *words[output_at + 2 :]) if word != "-c"]
    # Some warnings depend on comments.
    comments = ["-C"] if any(word.startswith("-W") for word in words) else []
    preprocessed = subprocess.run([*command, "-E", "-P", *comments], capture_output=True)
    if preprocessed.returncode != 0 or not preprocessed.stdout:
        return None
    # Where the source and its headers lie plays no part, since their text does.
    flags = [
        word
        for before, word in pairwise(command)
        if word not in sources and before != "-include" and not word.startswith("-I")
    ]
    return compiler, Path(compiler).stat().st_mtime_ns, flags, Path(sources[0]).name, preprocessed.stdout


SHARING = Sharing()
