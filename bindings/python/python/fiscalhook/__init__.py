"""Receives the NF-e, NFC-e and NFS-e webhooks of Brazilian invoicing platforms."""

import importlib
from typing import TYPE_CHECKING

from fiscalhook import testing
from fiscalhook._errors import ConfigError, FiscalhookError, StoreError, VerificationError
from fiscalhook._first_time import first_time, first_time_async
from fiscalhook._native import (
    AccessKey,
    Claim,
    Cnpj,
    Dedup,
    Entry,
    Event,
    HistoryEntry,
    Inbox,
    Note,
    Reply,
    RetrySchedule,
    Verifier,
    first_time_prune_statement,
    first_time_schema,
    first_time_statement,
    sign,
)
from fiscalhook._receiver import Receiver, work, work_async
from fiscalhook._reports import Observation
from fiscalhook._retry_later import RetryLater
from fiscalhook._worker import Summary

__all__ = [
    "AccessKey",
    "Claim",
    "Cnpj",
    "ConfigError",
    "Dedup",
    "Entry",
    "Event",
    "FiscalhookError",
    "HistoryEntry",
    "Inbox",
    "Note",
    "Observation",
    "Receiver",
    "Reply",
    "RetryLater",
    "RetrySchedule",
    "StoreError",
    "Summary",
    "VerificationError",
    "Verifier",
    "first_time",
    "first_time_async",
    "first_time_prune_statement",
    "first_time_schema",
    "first_time_statement",
    "sign",
    "testing",
    "work",
    "work_async",
]

if TYPE_CHECKING:
    from fiscalhook import asgi as asgi
    from fiscalhook import django as django
    from fiscalhook import flask as flask
else:

    def __getattr__(name: str) -> object:
        """Imports an adapter on first use, since its framework is optional."""
        if name in ("asgi", "django", "flask"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
