"""Does the steps that the core asks for: it calls the user's code or the store, or it sleeps."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar, cast

from fiscalhook._calls import NotAwaitedError, async_refused, call, call_async, off_loop
from fiscalhook._native import Task
from fiscalhook._signals import Stop
from fiscalhook._trace import trace

_Result = TypeVar("_Result")

# One of the user's functions, and its argument.
Call: TypeAlias = tuple[Callable[[Any], object], Any]


@dataclass
class Host(Generic[_Result]):
    """Drives one delivery or one worker to its end, and returns its reply, if it has one.

    An exception that is no handler's failure, such as `SystemExit` or a cancellation, gives back
    the event in hand and is then raised.
    """

    task: Task
    handlers: Sequence[Callable[[Any], object]]
    # The functions of the account, by the name of the step that calls each.
    lookups: Mapping[str, Any]
    find_account: Call | None = None
    stop: Stop = field(default_factory=Stop)

    def run(self) -> _Result:
        try:
            return self._steps()
        except BaseException as error:
            self.task.abandon(error, trace(error))
            self._steps()
            raise

    async def run_async(self) -> _Result:
        try:
            return await self._steps_async()
        except BaseException as error:
            self.task.abandon(error, trace(error))
            await self._steps_async()
            raise

    def _steps(self) -> _Result:
        while True:
            match self.task.next(self.stop.requested):
                case "done", reply:
                    return cast("_Result", reply)
                case "store", _:
                    self.task.call_store()
                case "sleep", seconds:
                    time.sleep(seconds)
                case step, argument:
                    self._call_user(step, argument)

    async def _steps_async(self) -> _Result:
        while True:
            match self.task.next(self.stop.requested):
                case "done", reply:
                    return cast("_Result", reply)
                case "store", _:
                    await off_loop(self.task.call_store)
                case "sleep", seconds:
                    await asyncio.sleep(seconds)
                case step, argument:
                    await self._call_user_async(step, argument)

    def _call_user(self, step: str, argument: object) -> None:
        result = None
        try:
            for function, value in self._calls(step, argument):
                result = call(function, value)
        except Exception as error:
            # An adapter has no caller to tell, so there the mistake is logged as a failed lookup.
            if isinstance(error, NotAwaitedError) and step != "account":
                raise async_refused() from None
            self.task.failed(error, trace(error))
        else:
            self.task.returned(step, result)

    async def _call_user_async(self, step: str, argument: object) -> None:
        result = None
        try:
            for function, value in self._calls(step, argument):
                result = await call_async(function, value)
        except Exception as error:
            self.task.failed(error, trace(error))
        else:
            self.task.returned(step, result)

    def _calls(self, step: str, argument: object) -> list[Call]:
        if step == "handlers":
            event, routes = cast("tuple[object, list[int]]", argument)
            return [(self.handlers[route], event) for route in routes]
        if step in self.lookups:
            return [(self.lookups[step], argument)]
        return [self.find_account] if self.find_account else []
