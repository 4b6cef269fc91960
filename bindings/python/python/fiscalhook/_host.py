"""Does the steps that the core asks for: it calls the user's code or the store, or it sleeps."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar, cast

from fiscalhook._calls import NotAwaitedError, async_refused, call, call_async, off_hub, off_loop
from fiscalhook._frameworks import NO_FRAMEWORK, Framework
from fiscalhook._native import Event, Task
from fiscalhook._reports import Observation, pass_on
from fiscalhook._retry_later import RetryLater

_Result = TypeVar("_Result")

# One of the user's functions, and its argument.
Call: TypeAlias = tuple[Callable[[Any], object], Any]


@dataclass(repr=False)
class Functions:
    """What the user has given a receiver to call."""

    # The functions of the account, by the name of the step that calls each.
    lookups: Mapping[str, Any]
    handlers: list[Callable[[Event], object]] = field(default_factory=list)
    observers: list[Callable[[Observation], object]] = field(default_factory=list)
    # Set by the adapter that serves the receiver, for its workers.
    framework: Framework | None = None


@dataclass(repr=False)
class Host(Generic[_Result]):
    """Drives one delivery or one attempt to its end, and returns its reply, if it has one.

    An exception that is no handler's failure, such as `SystemExit` or a cancellation, gives back
    the event in hand and is then raised.
    """

    task: Task
    functions: Functions
    find_account: Call | None = None
    # A request is inside its framework already, so only a worker gives one.
    framework: Framework = NO_FRAMEWORK

    def run(self) -> _Result:
        try:
            return self._steps()
        except BaseException as error:
            self.task.abandon(error)
            self._steps()
            raise

    async def run_async(self) -> _Result:
        try:
            return await self._steps_async()
        except BaseException as error:
            self.task.abandon(error)
            await self._steps_async()
            raise

    def _steps(self) -> _Result:
        while True:
            match self.task.next():
                case "done", reply:
                    return cast("_Result", reply)
                case "store", _:
                    off_hub(self.task.call_store)
                case "sleep", seconds:
                    time.sleep(seconds)
                case "report", report:
                    pass_on(report, self.functions.observers)
                case step, argument:
                    self._call_user(step, argument)

    async def _steps_async(self) -> _Result:
        while True:
            match self.task.next():
                case "done", reply:
                    return cast("_Result", reply)
                case "store", _:
                    await off_loop(self.task.call_store)
                case "sleep", seconds:
                    await asyncio.sleep(seconds)
                case "report", report:
                    pass_on(report, self.functions.observers)
                case step, argument:
                    await self._call_user_async(step, argument)

    def _call_user(self, step: str, argument: object) -> None:
        result = None
        try:
            with self.framework.around():
                for function, value in self._calls(step, argument):
                    result = call(function, value)
        except RetryLater as later:
            self.task.put_off(later.seconds)
        except Exception as error:
            # An adapter has no caller to tell, so there the mistake is logged as a failed lookup.
            if isinstance(error, NotAwaitedError) and step != "account":
                raise async_refused() from None
            self.task.failed(error)
        else:
            self.task.returned(step, result)

    async def _call_user_async(self, step: str, argument: object) -> None:
        result = None
        try:
            for function, value in self._calls(step, argument):
                result = await call_async(function, value, self.framework)
        except RetryLater as later:
            self.task.put_off(later.seconds)
        except Exception as error:
            self.task.failed(error)
        else:
            self.task.returned(step, result)

    def _calls(self, step: str, argument: object) -> list[Call]:
        if step == "handlers":
            event, routes = cast("tuple[object, list[int]]", argument)
            return [(self.functions.handlers[route], event) for route in routes]
        if step in self.functions.lookups:
            return [(self.functions.lookups[step], argument)]
        return [self.find_account] if self.find_account else []
