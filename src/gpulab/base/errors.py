"""Failures that are the user's to fix. Each names its cause and its fix, and is shown without a traceback."""

from gpulab.base.secrets import hidden


class GpulabError(Exception):
    """Something is incompatible, or failed. Its text holds no password or token, whoever wrote it."""

    exit_status = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        self.cause, self.fix = hidden(cause), hidden(fix)
        super().__init__(f"{self.cause} {self.fix}".strip())


class InputError(GpulabError):
    """A file or an option cannot be read as it was meant."""

    exit_status = 2

    def __init__(self, cause: str, fix: str = "", line: int | None = None) -> None:
        super().__init__(cause, fix)
        self.line = line


class NotOfferedError(GpulabError):
    """A package source answered, and has no files that satisfy the request."""
