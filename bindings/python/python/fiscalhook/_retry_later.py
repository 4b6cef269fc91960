"""`RetryLater`."""

from fiscalhook._native import retry_delay


class RetryLater(Exception):
    """Raise it in a handler to get the event again after this many seconds.

    It is no failure, and spends no attempt. An event that is put off for a day is dead. Inside a
    request the reply is 503, and the platform decides when to try again.
    """

    __module__ = "fiscalhook"

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self._seconds = retry_delay(seconds)

    @property
    def seconds(self) -> float:
        return self._seconds
