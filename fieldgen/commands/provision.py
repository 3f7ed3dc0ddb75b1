"""`fieldgen keys master` and `fieldgen keys provision`."""

import signal
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fieldgen.commands.console import progress, say
from fieldgen.commands.keys import save_keys
from fieldgen.commands.options import weigh_security
from fieldgen.keys.identities import read_identities
from fieldgen.keys.master import Master, NodeFormat, node_file_name
from fieldgen.sets import ParameterSet, load_set
from fieldgen.support.errors import BadInput
from fieldgen.support.saving import SAVING, File, blamed_on, create

_worker_master: Master


def master(reference: str, out: Path, allow_insecure: bool, force: bool) -> None:
    key = Master.new(parameters := load_set(reference))
    weigh_security(parameters, None if allow_insecure else "Give --allow-insecure to use it all the same.")
    save_keys({out: File(key.text().encode(), is_secret=True)}, force)
    say(f"{out}: the master secret of deployment {key.deployment}. It decrypts all traffic, so keep it off the nodes.")


def provision(
    master_file: Path,
    names: Path,
    out: Path,
    format: NodeFormat,
    reference: str | None,
    column: str | None = None,
    verbatim: bool = False,
) -> None:
    """The directory appears whole, or not at all."""
    key = Master.read(master_file, load_set(reference) if reference else None)
    identities = read_identities(names, column, verbatim=verbatim)
    files = {identity: node_file_name(identity, format) for identity in identities}
    if not out.parent.is_dir() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise BadInput(f"{out} must be a new or empty directory, in one that exists; nothing was written")
    out = out.resolve()
    if out == Path.cwd():
        raise BadInput("the keys' directory replaces an empty one, so it cannot be the current one; give a name")
    with blamed_on(out), tempfile.TemporaryDirectory(prefix=SAVING, dir=out.parent) as scratch:
        (staged := Path(scratch, "keys")).mkdir(0o700)
        pool = ProcessPoolExecutor(initializer=_start_worker, initargs=(key.parameters, key.secret))
        try:
            contents = pool.map(_node_file, files, [format] * len(files), chunksize=4)
            for name, content in zip(progress(files.values(), "Provisioning"), contents, strict=True):
                create(staged / name, File(content, is_secret=True))
        finally:
            pool.shutdown(cancel_futures=True)
        create(staged / "index.json", File(key.index(files).encode()))
        staged.replace(out)
    say(f"{out}: {len(files):,} node keys of deployment {key.deployment}, listed in index.json")


def _start_worker(parameters: ParameterSet, secret: int) -> None:
    global _worker_master
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the work
    _worker_master = Master(parameters, secret)


def _node_file(identity: str, format: NodeFormat) -> bytes:
    return _worker_master.node_file(identity, format)
