import importlib
import sys

import pytest
from sqlalchemy import select, text

from fiscalhook.testing import delivery


class House:
    """The app on empty databases, with a bakery and a garage as its first shops."""

    def __init__(self):
        sys.modules.pop("software_house", None)
        self.module = importlib.import_module("software_house")
        self.flask("create-tables")
        self.add_shop("bakery")
        self.add_shop("garage")

    def flask(self, *arguments, input=None):
        runner = self.module.app.test_cli_runner()
        result = runner.invoke(args=arguments, input=input, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output.splitlines()

    def add_shop(self, name, provider="emissornfe", environment="homologation"):
        self.flask("add-shop", name, provider, environment, input=f"whsec_{name}\n")

    def send(self, shop, event_type="nfe.autorizada", *, provider="emissornfe", signer=None):
        secret = f"whsec_{signer or shop}"
        body, headers = delivery(provider, event_type, secret, data={"ref": "P-1"})
        client = self.module.app.test_client()
        return client.post(f"/hooks/{provider}/{shop}", data=body, headers=headers).json["outcome"]

    def work(self, seconds_later=0):
        for hooks in self.module.receivers.values():
            hooks.advance_clock(seconds_later)
        self.flask("work", "--until-idle")
        return self.flask("orders")

    def shipments(self):
        with self.module.app.app_context():
            return sorted(self.module.db.session.scalars(select(self.module.Shipment.shop)))

    def sql(self, statement):
        with self.module.app.app_context(), self.module.db.engine.begin() as connection:
            connection.execute(text(statement))


@pytest.fixture
def house(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/house.db")
    monkeypatch.setenv("HOOKS_STORE", ":memory:")
    return House()


def test_each_of_many_shops_has_its_own_order_though_their_refs_are_alike(house):
    shops = [f"shop-{number:02}" for number in range(40)]
    for shop, provider in zip(shops, ["emissornfe", "focusnfe"] * 20, strict=True):
        house.add_shop(shop, provider)
        house.flask("add-order", shop, "P-1")
        event_type = "nfe.autorizada" if provider == "emissornfe" else "autorizado"
        assert house.send(shop, event_type, provider=provider) == "queued"
    assert house.work() == [f"{shop} P-1 authorized" for shop in shops]
    assert house.shipments() == shops


def test_a_secret_opens_only_its_own_shop_at_its_own_provider(house):
    assert house.send("bakery", signer="garage") == "signature_mismatch"
    assert house.send("bakery", "autorizado", provider="focusnfe") == "unknown_account"
    assert house.send("florist") == "unknown_account"


def test_a_shop_that_has_gone_live_ignores_test_notes(house):
    house.add_shop("bakery", environment="production")
    assert (house.send("bakery"), house.send("garage")) == ("ignored", "queued")


def test_an_event_waits_for_its_order(house):
    house.send("bakery")
    assert house.work() == []
    house.flask("add-order", "bakery", "P-1")
    assert house.work(seconds_later=5) == ["bakery P-1 authorized"]


def test_an_order_ships_once_though_it_is_authorized_under_two_ids(house):
    house.flask("add-order", "bakery", "P-1")
    for event_type in ("nfe.autorizada", "nfe.autorizada", "nfe.cancelada"):
        assert house.send("bakery", event_type) == "queued"
    assert house.work() == ["bakery P-1 cancelled"]
    assert house.shipments() == ["bakery"]


def test_a_failed_attempt_leaves_nothing_behind_and_its_retry_ships(house):
    house.flask("add-order", "bakery", "P-1")
    house.send("bakery")
    house.sql("ALTER TABLE shipments RENAME TO away")
    assert house.work() == ["bakery P-1 placed"]
    house.sql("ALTER TABLE away RENAME TO shipments")
    assert house.work(seconds_later=60) == ["bakery P-1 authorized"]
    assert house.shipments() == ["bakery"]
