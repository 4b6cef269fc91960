"""Signed deliveries for your own tests, so that they need no account and no network."""

from fiscalhook._native import delivery

__all__ = ["delivery"]
