"""The errors that a user can cause. Each carries the exit status of the command that meets it."""


class FieldgenError(Exception):
    """Shown as a plain message, without a traceback."""

    exit_status: int


class CheckFailed(FieldgenError):
    """Code or files were examined and found wrong."""

    exit_status = 1


class BadInput(FieldgenError):
    """A file, name or option cannot be used. The message gives the place, the cause and the way out."""

    exit_status = 2


class BadChoice(BadInput):
    """It is about one option, so that the line of fieldgen.yaml that gave it can be named."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key

    def __reduce__(self) -> tuple[type["BadChoice"], tuple[str, str]]:
        """Lets the error be pickled, so that it can come back from another process."""
        return type(self), (self.key, str(self))


class MissingProgram(FieldgenError):
    """An outside program is needed. The message says how to get it."""

    exit_status = 3


class WorkerLost(FieldgenError):
    """A worker process died. That says nothing about the code under test, so it is no failed check."""

    exit_status = 2


class MachineFault(CheckFailed):
    """Running code did something that a real chip would not forgive."""
