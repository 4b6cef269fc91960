"""Certificates as people make them. fiscalhook takes one exactly when psql or redis-py does."""

import shutil

import pytest
import redis
from support.processes import free_port
from support.servers import AS_USER, PASSWORD, Postgres, Redis, run, sql
from support.stores import attempt

pytestmark = pytest.mark.usefixtures("home")

AUTHORITY = "basicConstraints=critical,CA:TRUE"
HOST = "subjectAltName=DNS:localhost"

# name: (common name, issuer, extensions). With no extensions, a certificate is X.509 version 1.
CERTIFICATES = {
    "root": ("root", None, AUTHORITY),
    "same-name": ("root", None, AUTHORITY),
    "expired-root": ("old root", None, AUTHORITY),
    "intermediate": ("intermediate", "root", f"{AUTHORITY},pathlen:0"),
    "too-deep": ("too deep", "intermediate", AUTHORITY),
    "limited": ("limited", "root", f"{AUTHORITY}\nnameConstraints=permitted;DNS:example.test"),
    "no-signing": ("no signing", "root", f"{AUTHORITY}\nkeyUsage=digitalSignature"),
    "self-signed": ("localhost", None, AUTHORITY),
    "expired-self-signed": ("localhost", None, AUTHORITY),
    "v1": ("localhost", "root", ""),
    "v1-by-intermediate": ("localhost", "intermediate", ""),
    "v1-elsewhere": ("db.example.test", "root", ""),
    "expired-v1": ("localhost", "root", ""),
    "common-name": ("localhost", "root", "basicConstraints=CA:FALSE"),
    "marked-authority": ("server", "root", f"{AUTHORITY}\n{HOST}"),
    "modern": ("server", "root", f"basicConstraints=CA:FALSE\n{HOST}"),
    "listed-elsewhere": ("localhost", "root", "subjectAltName=DNS:db.example.test"),
    "for-clients": ("localhost", "root", "extendedKeyUsage=clientAuth"),
    "by-same-name": ("localhost", "same-name", ""),
    "by-v1": ("localhost", "v1-elsewhere", ""),
    "by-server": ("localhost", "modern", ""),
    "by-too-deep": ("localhost", "too-deep", ""),
    "by-no-signing": ("localhost", "no-signing", ""),
    "by-expired-root": ("server", "expired-root", HOST),
    "by-limited": ("server", "limited", f"{AUTHORITY}\n{HOST}"),
    "client": ("postgres", "root", ""),
}


def make(directory, name, common_name, issuer, extensions):
    """Leaves NAME.key, and NAME.crt with the issuers after it, but for the root."""

    def openssl(words, *more):
        run("openssl", *words.split(), *more, cwd=directory, **AS_USER)

    key = "rsa:2048" if name in ("root", "v1") else "ec -pkeyopt ec_paramgen_curve:P-256"
    request = f"req -new -nodes -newkey {key} -keyout {name}.key -out request -subj"
    openssl(request, f"/CN={common_name}")
    (directory / "extensions").write_text(extensions)
    openssl(
        f"x509 -req -in request -out {name}.crt -days {-1 if name.startswith('expired') else 1}"
        + (f" -CA {issuer}.crt -CAkey {issuer}.key" if issuer else f" -signkey {name}.key")
        + (" -extfile extensions" if extensions else "")
    )
    if issuer and CERTIFICATES[issuer][1]:
        with open(directory / f"{name}.crt", "a") as chain:
            chain.write((directory / f"{issuer}.crt").read_text())


@pytest.fixture(scope="module")
def postgres():
    with Postgres("--ssl=on") as server:
        for name, recipe in CERTIFICATES.items():
            make(server.directory, name, *recipe)
        yield server


def serve(postgres, name, rule="hostssl all all samehost scram-sha-256"):
    """Restarts the server with a certificate and one access rule, and gives its URL."""
    postgres.stop()
    (postgres.directory / "data/pg_hba.conf").write_text(rule)
    files = {"cert": f"{name}.crt", "key": f"{name}.key", "ca": "root.crt"}
    paths = [f"--ssl_{kind}_file={postgres.directory / file}" for kind, file in files.items()]
    postgres.options = ["--ssl=on", *paths]
    postgres.start()
    return postgres.url.replace("127.0.0.1", "localhost")


def connects(url):
    """Whether psql does, after checking that fiscalhook agrees."""
    result = attempt(url)
    try:
        sql(url, "SELECT")
    except RuntimeError:
        assert result.startswith("store_unavailable"), url
        return False
    assert result == "ok", url
    return True


@pytest.mark.parametrize(
    ("name", "root", "has_authority", "has_name"),
    [
        ("v1", "root", True, True),
        ("v1-by-intermediate", "root", True, True),
        ("self-signed", "self-signed", True, True),
        ("common-name", "root", True, True),
        ("marked-authority", "root", True, True),
        ("modern", "root", True, True),
        ("v1-elsewhere", "root", True, False),
        ("listed-elsewhere", "root", True, False),
        ("self-signed", "root", False, False),
        ("expired-self-signed", "expired-self-signed", False, False),
        ("expired-v1", "root", False, False),
        ("for-clients", "root", False, False),
        ("by-same-name", "root", False, False),
        ("by-v1", "root", False, False),
        ("by-server", "root", False, False),
        ("by-too-deep", "root", False, False),
        ("by-no-signing", "root", False, False),
        ("by-expired-root", "expired-root", False, False),
        ("by-limited", "root", False, False),
    ],
)
def test_a_servers_certificate(postgres, name, root, has_authority, has_name):
    url = serve(postgres, name)
    trusting = f"{url}?sslrootcert={postgres.directory}/{root}.crt"
    assert connects(f"{url}?sslmode=require&channel_binding=require")
    assert connects(f"{trusting}&sslmode=verify-ca") == has_authority
    assert connects(f"{trusting}&sslmode=verify-full") == has_name


def test_version_1_over_tls_1_2(postgres):
    url = f"{serve(postgres, 'v1')}?sslmode=verify-full&sslrootcert={postgres.directory}/root.crt"
    assert connects(f"{url}&ssl_max_protocol_version=TLSv1.2")


def test_the_environment_asks_for_the_check(postgres, monkeypatch):
    url = serve(postgres, "v1")
    monkeypatch.setenv("PGSSLMODE", "verify-full")
    for root, expected in [("same-name", False), ("root", True)]:
        monkeypatch.setenv("PGSSLROOTCERT", f"{postgres.directory}/{root}.crt")
        assert connects(url) == expected


def test_the_default_files_are_used(postgres, home):
    def install(source, name):
        (home / ".postgresql").mkdir(exist_ok=True)
        shutil.copy(postgres.directory / source, home / ".postgresql" / name)

    url = serve(postgres, "v1", "hostssl all all samehost cert")
    assert not connects(url)
    install("client.crt", "postgresql.crt")
    install("client.key", "postgresql.key")
    assert connects(f"{url}?sslmode=require")
    install("same-name.crt", "root.crt")
    assert not connects(f"{url}?sslmode=require")
    assert attempt(f"{url}?sslmode=no-verify") == "ok"
    install("root.crt", "root.crt")
    assert connects(f"{url}?sslmode=verify-full")


def test_only_prefer_goes_on_without_tls_where_the_server_wants_that(postgres):
    url = serve(postgres, "v1", "hostnossl all all samehost scram-sha-256")
    assert connects(url)
    assert not connects(f"{url}?sslmode=require")


@pytest.mark.parametrize("name", ["self-signed", "v1", "v1-elsewhere", "modern"])
def test_redis(postgres, name):
    files, port = postgres.directory, free_port()
    root = f"ssl_ca_certs={files}/{name if name == 'self-signed' else 'root'}.crt"
    client = f"ssl_certfile={files}/client.crt&ssl_keyfile={files}/client.key"
    with Redis(
        "--tls-port", port, "--tls-ca-cert-file", files / "root.crt",
        "--tls-cert-file", files / f"{name}.crt", "--tls-key-file", files / f"{name}.key",
    ):  # fmt: skip
        for options, expected in [
            (client, False),
            ("ssl_cert_reqs=none", False),
            (f"{client}&ssl_cert_reqs=none", True),
            (f"{client}&ssl_cert_reqs=optional", False),
            (f"{client}&{root}", name != "v1-elsewhere"),
            (f"{client}&{root}&ssl_check_hostname=false&ssl_min_version=772", True),
        ]:
            url = f"rediss://:{PASSWORD}@localhost:{port}?{options}"
            assert (attempt(url) == "ok") == redis_py_connects(url) == expected, options


def redis_py_connects(url):
    try:
        with redis.from_url(url) as judge:
            return judge.ping()
    except redis.ConnectionError:
        return False
