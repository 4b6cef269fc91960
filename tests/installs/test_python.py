import sys

import pytest
from support import ROOT
from support.manual import assert_receives, code
from support.processes import free_port
from support.servers import run


def install(site, package):
    run(sys.executable, "-m", "venv", site / ".venv")
    run(site / ".venv/bin/pip", "install", "--no-cache-dir", "flask", package, cwd=site)


def assert_page_works(site, page):
    port = free_port()
    (site / "app.py").write_text(code(page, "python"))
    assert_receives([site / ".venv/bin/flask", "run", "--port", port], port, site)


def test_the_wheel_runs_every_quick_start(site):
    (wheel,) = ROOT.glob("dist/fiscalhook-*.whl")
    install(site, wheel)
    for page in ("README.md", "docs/python.md"):
        assert_page_works(site, page)
    sample = code("bindings/python/README.md", "python")
    output = run(site / ".venv/bin/python", "-c", sample, cwd=site)
    assert output.splitlines() == ["authorized 115.00", "handled", "duplicate"]


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_it_builds_from_source(site, repository, source):
    (sdist,) = ROOT.glob("dist/fiscalhook-*.tar.gz")
    git = f"git+file://{repository}#subdirectory=bindings/python"
    install(site, sdist if source == "sdist" else git)
    assert_page_works(site, "README.md")
