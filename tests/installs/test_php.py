import shutil
import subprocess

import pytest
from support import ROOT
from support.deliveries import SECRET
from support.examples import PHP
from support.manual import assert_receives, code, production_delivery
from support.probes import Endpoint, fpm_command
from support.processes import Process, free_port
from support.servers import run


def write_page(site):
    (site / "public").mkdir(exist_ok=True)
    (site / "public/index.php").write_text(code("docs/php.md", "php"))


def assert_page_works(site, php):
    port = free_port()
    write_page(site)
    assert_receives([*php, "-S", f"127.0.0.1:{port}", "-t", "public"], port, site)


def test_one_command_installs_it_for_the_cli_and_fpm(site, clone, tmp_path, monkeypatch):
    monkeypatch.setenv("PHP_EXTENSION_DIR", str(tmp_path))
    monkeypatch.setenv("PHP_INI_SCAN_DIR", f":{tmp_path}")
    run("make", "install-php", cwd=clone)
    shutil.copytree(clone / "dist/php", site / "vendor")
    shutil.rmtree(clone)
    assert_page_works(site, ["php"])

    port, sent = free_port(), production_delivery()
    with Process(fpm_command(tmp_path, port, workers=2), {"WEBHOOK_SECRET": SECRET}) as fpm:
        fpm.wait_for_port(port)
        endpoint = Endpoint(fpm, port, script=site / "public/index.php")
        assert [endpoint.send(sent), endpoint.send(sent)] == [(200, "handled"), (200, "duplicate")]


def test_phpize_builds_and_installs_it(site, clone, tmp_path):
    source = clone / "bindings/php"
    for command in ("phpize", "./configure", "make"):
        run(command, cwd=source)
    run("make", "install", f"INSTALL_ROOT={tmp_path}/root", cwd=source)
    assert run("git", "status", "--porcelain", cwd=clone) == ""

    (extension,) = tmp_path.glob("root/**/fiscalhook.so")
    shutil.copytree(source / "lib", site / "vendor")
    assert_page_works(site, ["php", "-d", f"extension={extension}"])


@pytest.fixture
def composer_site(site, repository, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSER_HOME", str(tmp_path / "composer"))
    monkeypatch.setenv("COMPOSER_ALLOW_SUPERUSER", "1")
    (site / "composer.json").write_text('{"repositories": {"packagist.org": false}}')
    run("composer", "config", "repositories.fiscalhook", "git", repository, cwd=site)
    run("composer", "require", "--no-audit", "-n", "fiscalhook/fiscalhook:dev-main", cwd=site)
    return site


def test_composer_installs_the_library_from_git(composer_site):
    assert_page_works(composer_site, PHP)


def test_a_missing_extension_says_how_to_install_it(site):
    shutil.copytree(ROOT / "dist/php", site / "vendor")
    write_page(site)
    done = subprocess.run(["php", "-n", site / "public/index.php"], capture_output=True, text=True)
    assert done.returncode != 0
    assert "the fiscalhook extension is not loaded: run `make install-php`" in done.stdout
