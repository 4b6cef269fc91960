"""The exceptions. The core chooses each one's class, code, status and message."""


class FiscalhookError(Exception):
    """Any failure of fiscalhook. Its message names the cause and holds no secret."""

    # Tracebacks and pickles then use the public name.
    __module__ = "fiscalhook"

    code: str
    """What went wrong, for programs to match on, such as `signature_mismatch`."""

    http_status: int
    """The status with which a receiver should answer."""

    def __init__(self, message: str, code: str, http_status: int) -> None:
        # Celery rebuilds an exception from its class and its `args` alone.
        super().__init__(message, code, http_status)
        self.code = code
        self.http_status = http_status

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.code, self.http_status), self.__dict__


class VerificationError(FiscalhookError):
    """The request is not a delivery that should be accepted."""

    __module__ = "fiscalhook"


class ConfigError(FiscalhookError):
    """The calling program or its configuration is wrong."""

    __module__ = "fiscalhook"


class StoreError(FiscalhookError):
    """The store could not do its part. Trying again later may work."""

    __module__ = "fiscalhook"
