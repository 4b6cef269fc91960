"""Receives the signed NF-e and NFS-e webhooks of EmissorNFe and emitza."""

from fiscalhook import testing
from fiscalhook._errors import ConfigError, FiscalhookError, StoreError, VerificationError
from fiscalhook._native import AccessKey, Cnpj, Event, Note, RetrySchedule, Verifier, sign

__all__ = [
    "AccessKey",
    "Cnpj",
    "ConfigError",
    "Event",
    "FiscalhookError",
    "Note",
    "RetrySchedule",
    "StoreError",
    "VerificationError",
    "Verifier",
    "sign",
    "testing",
]
