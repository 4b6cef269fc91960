"""Passes on what the core reports: a line to the log, and an observation to the observers."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fiscalhook._native import Event, Report, failed_observer_line
from fiscalhook._trace import trace

_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}


@dataclass(frozen=True, kw_only=True)
class Observation:
    """How one delivery, or one attempt of a worker, ended."""

    __module__ = "fiscalhook"

    outcome: str
    """The same as in a delivery's reply."""
    provider: str
    account: str | None
    """That of a refused request is only what the request claimed."""
    event: Event | None
    """None for a request that was not verified."""
    attempt: int | None
    """Which attempt of a worker this is, from 1. A delivery has none."""
    seconds: float
    """The time of the whole delivery, or of an attempt's handlers."""
    error: BaseException | None
    """The handler's own exception, or else the `FiscalhookError` that decided the outcome."""
    dead: bool
    """Whether the event is now dead."""


def pass_on(report: Report, observers: Sequence[Callable[[Observation], object]]) -> None:
    raised = report.take_raised()
    # Before the log: Sentry keeps an exception's first report, and only an observer's has tags.
    if observers and (fields := report.observation(raised)):
        seen = Observation(**fields)
        for observer in observers:
            try:
                observer(seen)
            except Exception as error:
                log(*failed_observer_line(error), error)
    if line := report.line():
        log(*line, raised)


def log(level: str, message: str, error: BaseException | None = None) -> None:
    logger = logging.getLogger("fiscalhook")
    if error is None:
        logger.log(_LEVELS[level], message)
    elif logger.isEnabledFor(_LEVELS[level]):
        # Error trackers read the exception. Formatters print `exc_text` in its place, if it is set.
        raised = type(error), error, error.__traceback__
        record = logger.makeRecord(logger.name, _LEVELS[level], __file__, 0, message, (), raised)
        record.exc_text = trace(error).lstrip("\n") or type(error).__name__
        logger.handle(record)
