"""What `first_time` promises, through every driver and ORM on a real database."""

import asyncio
import inspect
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

import pytest
from layers import LAYERS, execute, open_connection
from samples import event, raising

from fiscalhook import ConfigError, first_time, first_time_async, first_time_schema

# Django passes PyMySQL an argument by its old name.
pytestmark = pytest.mark.filterwarnings("ignore:'db' is deprecated")


async def result(value):
    return await value if inspect.isawaitable(value) else value


@dataclass
class Shop:
    transaction: object
    first_time: object
    url: str
    observer: object

    def invoice(self, sample, *, start=id, before=id, after=id, autocommit=False, **options):
        """A handler. It calls `before` and `after` around its write, and says if it wrote."""

        async def handler():
            async with self.transaction(self.url, autocommit) as (handle, run):
                start(sample)
                arguments = {"scope": "invoice", **options}
                is_first = await result(self.first_time(handle, sample, **arguments))
                before(sample)
                # After a repeat too, the transaction must be able to go on.
                await result(run(f"INSERT INTO effects VALUES ('{sample.ref}', {int(is_first)})"))
                after(sample)
            return is_first

        return asyncio.run(handler())

    def invoices(self, sample):
        query = f"SELECT count(*) FROM effects WHERE ref = '{sample.ref}' AND is_first = 1"
        return execute(self.observer, query)[0][0]


@pytest.fixture(params=LAYERS)
def shop(request, database_urls, django_site, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    dialect, is_async, transaction = LAYERS[request.param]
    driver = {"sqlite": "sqlite3", "postgres": "psycopg", "mysql": "pymysql"}[dialect]
    url = database_urls[dialect]
    with closing(open_connection(driver, url, autocommit=True)) as observer:
        execute(observer, first_time_schema(dialect))
        execute(observer, "CREATE TABLE IF NOT EXISTS effects (ref TEXT, is_first INTEGER)")
        yield Shop(transaction, first_time_async if is_async else first_time, url, observer)


@pytest.fixture
def sample():
    return event(data={"ref": uuid.uuid4().hex})


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_failure_around_the_write_leaves_the_work_to_the_retry(shop, sample, when):
    with pytest.raises(InterruptedError):
        shop.invoice(sample, **{when: raising(InterruptedError())})
    assert shop.invoices(sample) == 0
    assert shop.invoice(sample) is True
    assert shop.invoice(sample) is False
    assert shop.invoices(sample) == 1


@pytest.mark.parametrize("first_commits", [True, False])
def test_a_racing_transaction_waits_for_the_first(shop, sample, first_commits):
    rivals, has_started = [], threading.Event()

    def race(_):
        rivals.append(pool.submit(shop.invoice, sample, start=lambda _: has_started.set()))
        assert has_started.wait(20)
        assert not wait(rivals, timeout=0.05).done
        if not first_commits:
            raise InterruptedError

    with ThreadPoolExecutor() as pool:
        error = pool.submit(shop.invoice, sample, after=race).exception()
    assert error is None if first_commits else isinstance(error, InterruptedError)
    assert rivals[0].result() is not first_commits
    assert shop.invoices(sample) == 1


def test_per_state_goes_by_the_note_and_each_scope_is_apart(shop, sample):
    again = event(data={"ref": sample.ref})
    assert [shop.invoice(it, per="state") for it in (sample, again)] == [True, False]
    assert shop.invoice(again, per="state", scope="Invoice")
    assert shop.invoice(again)


def test_autocommit_and_the_wrong_function_are_refused_and_mark_nothing(shop, sample):
    with pytest.raises(ConfigError, match="inside the transaction"):
        shop.invoice(sample, autocommit=True)
    right = shop.first_time
    shop.first_time = first_time if right is first_time_async else first_time_async
    with pytest.raises(ConfigError, match=f"{right.__name__} (instead|with)"):
        shop.invoice(sample)
    shop.first_time = right
    assert shop.invoice(sample)
