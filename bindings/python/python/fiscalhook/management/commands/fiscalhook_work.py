"""`manage.py fiscalhook_work`."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.module_loading import import_string

import fiscalhook


class Command(BaseCommand):
    help = "Runs the handlers on deferred events, until SIGTERM or SIGINT."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("receivers", nargs="+", help="Each receiver's dotted path, such as shop.hooks.hooks.")
        add("--concurrency", type=int, default=1, help="How many events are handled at once.")
        add("--max-seconds", type=float, help="Take no new event after this long.")
        add("--until-idle", action="store_true", help="Stop as soon as no event is due.")

    def handle(self, *_: object, **options: Any) -> str:  # noqa: ANN401 (argparse's values)
        try:
            summary = fiscalhook.work(
                [import_string(path) for path in options["receivers"]],
                concurrency=options["concurrency"],
                max_seconds=options["max_seconds"],
                until_idle=options["until_idle"],
            )
        except (ImportError, fiscalhook.FiscalhookError) as error:
            raise CommandError(error) from error
        return f"{summary.handled} handled, {summary.failed} failed, {summary.dead} dead"
