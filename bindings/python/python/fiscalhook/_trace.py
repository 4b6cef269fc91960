"""Stack traces that are safe to log.

`logging` would print an exception's message as it is. That often quotes the event, so a line break
in a `ref` could forge a log line.
"""

import traceback


def trace(error: BaseException | None) -> str:
    """The frames of an error, its causes and its group's members, to append to a log line."""
    text = ""
    seen: set[int] = set()
    pending = [error]
    while pending:
        current = pending.pop()
        if not isinstance(current, BaseException) or id(current) in seen:
            continue
        if seen:
            summary = "".join(traceback.format_exception_only(current)).strip()
            text += f"\n  Caused by {summary[:500]!r}"
        seen.add(id(current))
        for frame in traceback.format_tb(current.__traceback__):
            text += f"\n{frame.rstrip()}"
        pending.append(current.__cause__ if current.__suppress_context__ else current.__context__)
        if isinstance(members := getattr(current, "exceptions", None), tuple):
            pending.extend(reversed(members))
    return text
