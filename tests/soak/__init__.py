"""Sends many events through the whole system while breaking it, then checks what the shops hold."""
