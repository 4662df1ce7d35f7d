"""What gpulab-env tells the user when it stops."""


class EnvError(Exception):
    """Its text is the cause, and then the fix."""

    status = 1


class UsageError(EnvError):
    status = 2
