"""What a web framework does around each request, which a worker must do around each event."""

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, nullcontext


class Framework:
    def __init__(self, around: Callable[[], AbstractContextManager[object]]) -> None:
        # It is entered on the thread that calls the user's code.
        self.around = around

    @asynccontextmanager
    async def around_async(self) -> AsyncIterator[None]:
        with self.around():
            yield


class _Django(Framework):
    @asynccontextmanager
    async def around_async(self) -> AsyncIterator[None]:
        """Async code reaches the database from asgiref's thread, so its connections are there."""
        from asgiref.sync import sync_to_async

        await sync_to_async(_recycle_connections)()
        try:
            yield
        finally:
            await sync_to_async(_recycle_connections)()


@contextmanager
def _recycling_connections() -> Iterator[None]:
    _recycle_connections()
    try:
        yield
    finally:
        _recycle_connections()


def _recycle_connections() -> None:
    """Django's `close_old_connections`, but it spares the transaction that wraps a `TestCase`."""
    from django.db import connections

    for connection in connections.all():
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()


NO_FRAMEWORK = Framework(nullcontext)
_DJANGO = _Django(_recycling_connections)


def of_process() -> Framework:
    """Django is set up for a whole process, whose worker may never import the receiver's view."""
    django = sys.modules.get("django.apps")
    return _DJANGO if django and django.apps.ready else NO_FRAMEWORK
