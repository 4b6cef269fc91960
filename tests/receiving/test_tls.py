"""Encrypted connections, with the URLs that managed databases give out."""

import pytest
from support.deliveries import delivery
from support.probes import Site
from support.processes import free_port
from support.servers import PASSWORD, Postgres, Redis, sql

HANDLED, UNAVAILABLE = (200, "handled"), (503, "store_unavailable")


@pytest.fixture(scope="module")
def postgres():
    """A server that takes only TLS, with a certificate for `localhost` from a private authority."""
    with Postgres("--ssl=on") as server:
        (server.directory / "data/pg_hba.conf").write_text("hostssl all all samehost scram-sha-256")
        sql(server.url, "SELECT pg_reload_conf()")
        yield server


def reply(directory, store, system_roots):
    with Site(directory, store) as site:
        trust = {"SSL_CERT_FILE": system_roots} if system_roots else {}
        return site.serve("node", **trust).send(delivery())


@pytest.mark.parametrize(
    ("host", "options", "system_trusts", "expected"),
    [
        ("127.0.0.1", "", False, HANDLED),
        ("127.0.0.1", "sslmode=require&channel_binding=require", False, HANDLED),
        ("127.0.0.1", "sslmode=require&pgbouncer=true&supa=base-pooler.x", False, HANDLED),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={ca}", False, HANDLED),
        ("localhost", "sslmode=verify-full&sslrootcert={ca}", False, HANDLED),
        ("localhost", "sslmode=verify-full", True, HANDLED),
        ("localhost", "sslrootcert=system", True, HANDLED),
        ("127.0.0.1", "sslmode=disable", False, UNAVAILABLE),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={ca}", False, UNAVAILABLE),
        ("localhost", "sslmode=verify-full", False, UNAVAILABLE),
        ("localhost", "sslmode=require&sslrootcert=/dev/null", True, UNAVAILABLE),
        ("localhost", "sslmode=verify-full&sslrootcert=missing", True, (500, "invalid_config")),
    ],
)
def test_postgres(postgres, tmp_path, host, options, system_trusts, expected):
    ca = postgres.directory / "ca.crt"
    url = f"{postgres.url.replace('127.0.0.1', host)}?{options.format(ca=ca)}"
    assert reply(tmp_path, url, system_trusts and ca) == expected


def test_redis(tmp_path):
    port = free_port()
    tls = ["--tls-port", port, "--tls-auth-clients", "no"]
    with Redis(*tls, "--tls-cert-file", "server.crt", "--tls-key-file", "server.key") as server:
        ca = server.directory / "ca.crt"
        named, unnamed = (
            f"rediss://:{PASSWORD}@{host}:{port}" for host in ("localhost", "127.0.0.1")
        )
        assert reply(tmp_path, named, ca) == HANDLED
        assert reply(tmp_path, named, None) == UNAVAILABLE
        assert reply(tmp_path, unnamed, ca) == UNAVAILABLE
