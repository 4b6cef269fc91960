"""MySQL's addresses and TLS, servers with unusual settings, and upgrades."""

import os
import re
import subprocess

import pytest
from support.command import BINARY, TOKEN
from support.deliveries import delivery
from support.probes import Site
from support.processes import wait_until
from support.servers import PASSWORD, MariaDb, make_certificate, new_database, sql
from support.stores import attempt, mysql_session, sessions

pytestmark = pytest.mark.usefixtures("home")

USERS = f"""
    CREATE USER odd@'127.0.0.1' IDENTIFIED BY '12/a@b:c';
    CREATE USER local@localhost IDENTIFIED BY '{PASSWORD}';
    CREATE USER tls@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' REQUIRE SSL;
    CREATE USER known@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' REQUIRE X509;
    GRANT ALL ON test.* TO odd@'127.0.0.1', local@localhost, tls@'127.0.0.1', known@'127.0.0.1'
"""


def tls_options(directory, name="server"):
    files = {"ca": "ca.crt", "cert": f"{name}.crt", "key": "server.key"}
    return [f"--ssl-{option}={directory}/{file}" for option, file in files.items()]


@pytest.fixture(scope="module")
def server():
    """Its certificate is for `localhost`, from a private authority."""
    with MariaDb() as server:
        sql(server.url, USERS)
        server.stop()
        server.options = tls_options(server.directory)
        server.start()
        yield server


@pytest.fixture
def fill(server, home):
    make_certificate(home)
    return lambda text: text.format(
        password=PASSWORD,
        port=server.port,
        test=f"test:{PASSWORD}@127.0.0.1:{server.port}/test",
        tls=f"tls:{PASSWORD}@127.0.0.1:{server.port}/test",
        named=f"tls:{PASSWORD}@localhost:{server.port}/test",
        known=f"known:{PASSWORD}@localhost:{server.port}/test",
        files=server.directory,
        ca=server.directory / "ca.crt",
        other_ca=home / "ca.crt",
    )


@pytest.mark.parametrize(
    "address",
    [
        "mariadb://{test}",
        "mysql+pymysql://{test}?charset=utf8mb4",
        "pdo-mysql://{test}?serverVersion=10.11.2-MariaDB&charset=utf8mb4",
        "mysql://{test}?collation=utf8mb4_unicode_ci&strict=true&prefix=",
        "mysql://{test}?connection_limit=5&pool_timeout=10&sslaccept=accept_invalid_certs",
        "mysql://{test}?ssl-mode=disabled",
        "mysql://odd:12/a@b:c@127.0.0.1:{port}/test",
        "mysql://odd:12%2Fa%40b%3Ac@127.0.0.1:{port}/test",
        "mysql://local:{password}@localhost/test?socket={files}/socket",
        "mysql://local:{password}@/test?unix_socket={files}/socket&ssl-mode=REQUIRED",
        "mysql://{tls}",
        "mysql://{tls}?ssl-mode=REQUIRED",
        "mysql://{tls}?ssl-mode=VERIFY_CA&ssl-ca={ca}",
        "mysql://{named}?sslMode=VERIFY_IDENTITY&ssl_ca={ca}",
        "mysql://{known}?ssl-cert={files}/server.crt&ssl-key={files}/server.key",
    ],
)
def test_an_address_that_works(fill, address):
    assert attempt(fill(address)) == "ok"


@pytest.mark.parametrize(
    ("address", "refusal"),
    [
        ("{tls}?ssl-mode=DISABLED", "store_unavailable: .*Access denied"),
        ("{known}", "store_unavailable: .*Access denied"),
        ("{test}?ssl-ca={other_ca}", "store_unavailable: .*certificate"),
        ("{test}?ssl-mode=VERIFY_CA&ssl-ca={other_ca}", "store_unavailable: .*certificate"),
        ("{test}?ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}", "store_unavailable: .*not valid for name"),
        ("{test}?ssl_verify_identity=true&ssl-ca={ca}", "store_unavailable: .*not valid for name"),
        ("{named}?ssl-mode=VERIFY_IDENTITY", "store_unavailable: .*certificate"),
        ("{named}?sslaccept=strict", "store_unavailable: .*certificate"),
        ("{named}?ssl-ca=missing", "invalid_config: .*ssl-ca"),
        ("{named}?ssl-ca=/dev/null", "invalid_config: .*ssl-ca"),
        ("{named}?sslcert={ca}", "invalid_config: .*use ssl-ca"),
        ("{test}?ssl-crl={ca}", "invalid_config: .*ssl-crl is not supported"),
        ("{test}?ssl-mode=verify-full", "invalid_config: .*must be one of"),
        ("{test}s", "invalid_config: .*does not exist"),
        ("test:{password}@a,b/test", "invalid_config: .*one server"),
    ],
)
def test_an_address_that_is_refused(fill, address, refusal, capfd):
    result = attempt(fill(f"mysql://{address}"))
    assert re.match(refusal, result), result
    assert PASSWORD not in result
    assert capfd.readouterr().err == ""


def test_the_systems_authorities_and_the_password_variable_are_used(fill, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", fill("{ca}"))
    monkeypatch.setenv("MYSQL_PWD", PASSWORD)
    assert attempt(fill("mysql://tls@localhost:{port}/test?ssl-mode=VERIFY_IDENTITY")) == "ok"
    # Anyone can get a certificate from such an authority, so its name counts in this mode too.
    assert "not valid for name" in attempt(fill("mysql://{tls}?ssl-mode=VERIFY_CA"))


def test_tls_that_was_asked_for_is_never_left_out(fill):
    with MariaDb("--skip-ssl") as plain:
        for option in ["ssl-mode=REQUIRED", "ssl=true", "ssl-ca={ca}"]:
            assert "offers no TLS" in attempt(f"{plain.url}?{fill(option)}")
        assert attempt(plain.url) == "ok"


def test_certificates_of_older_kinds():
    def serve_with(*signing):
        server.stop()
        server.run(*sign.split(), *signing)
        server.options = tls_options(server.directory, "old")
        server.start()

    request = "openssl req -new -key server.key -subj /CN=localhost -out request"
    sign = "openssl x509 -req -in request -CA ca.crt -CAkey ca.key -out old.crt"
    with MariaDb() as server:
        server.run(*request.split())
        # Like the one that MySQL makes for itself, it has no alternative name.
        (server.directory / "v3").write_text("basicConstraints = CA:FALSE")
        serve_with("-extfile", "v3")
        assert attempt(f"{server.url}?ssl-ca={server.directory}/ca.crt") == "ok"
        serve_with()
        assert re.match("invalid_config: .*X.509 version 1", attempt(server.url))


def test_a_server_with_lax_or_odd_defaults(tmp_path):
    odd = [
        "--innodb-flush-log-at-trx-commit=2", "--max-allowed-packet=1M", "--sql-mode=ORACLE",
        "--default-storage-engine=MyISAM", "--transaction-isolation=SERIALIZABLE",
        "--completion-type=RELEASE", "--sql-safe-updates", "--character-set-server=latin1",
        "--default-time-zone=-03:00", "--log-bin=binlog",
    ]  # fmt: skip
    with MariaDb(*odd) as server, Site(tmp_path, server.url) as site:
        endpoint, sent = site.serve("python", deferred=True), [delivery() for _ in range(3)]
        assert [endpoint.send(each) for each in sent] == [(200, "queued")] * 3
        assert endpoint.log.count("innodb_flush_log_at_trx_commit") == 1
        assert endpoint.send(delivery(ref="x" * 300_000)) == (500, "invalid_config")
        assert "max_allowed_packet" in endpoint.log
        site.work("php")
        site.wait_for("end", [each.id for each in sent])
        engines = (
            "SELECT DISTINCT engine FROM information_schema.tables WHERE table_schema = 'test'"
        )
        assert sql(server.url, engines) == "InnoDB"


def test_a_login_that_is_not_supported_is_refused_by_name(server):
    sql(
        server.url,
        f"""INSTALL SONAME 'auth_ed25519';
        GRANT ALL ON test.* TO ed@'127.0.0.1'
        IDENTIFIED VIA ed25519 USING PASSWORD('{PASSWORD}')""",
    )
    assert "authentication plugin" in attempt(server.url.replace("//test:", "//ed:"))


def test_callers_are_told_to_wait_while_another_session_upgrades():
    database = new_database(os.environ["FISCALHOOK_TEST_MYSQL"])
    with mysql_session(database) as other:
        other.query(
            "DO GET_LOCK(CONCAT_WS(' ', 'fiscalhook', CRC32(DATABASE()), HEX('schema')), 0)"
        )
        assert re.match("store_unavailable: .*being upgraded", attempt(database))
        wait_until(lambda: sessions(database) == 1, "the caller's connection to close", 2)
    assert attempt(database) == "ok"


def test_the_sender_says_that_it_cannot_use_mysql():
    serve = ["serve", "--provider=emitza", "--listen=0", "--store"]
    done = subprocess.run(
        [BINARY, *serve, os.environ["FISCALHOOK_TEST_MYSQL"]],
        env={**os.environ, "FISCALHOOK_TOKEN": TOKEN},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "MySQL cannot hold an outbox" in done.stderr
