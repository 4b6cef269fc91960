"""What holds for the manual as a whole."""

import re

from support import ROOT
from support.servers import run as output

# Each page's number of code blocks, and where they run.
SNIPPETS = {
    "README.md": 2,  # tests/installs; `make test` runs the demo
    "docs/command.md": 4,  # tests/manual
    "docs/console.md": 2,  # tests/manual
    "docs/dedup-and-inbox.md": 4,  # tests/manual
    "docs/edge.md": 1,  # tests/edge
    "docs/events.md": 1,  # tests/manual
    "docs/http-api.md": 2,  # tests/manual
    "docs/install.md": 5,  # tests/installs
    "docs/node-databases.md": 6,  # bindings/node/test
    "docs/node-frameworks.md": 4,  # tests/deployments
    "docs/node.md": 4,  # bindings/node/test, tests/installs
    "docs/operations.md": 4,  # tests/manual, tests/receiving
    "docs/php-frameworks.md": 10,  # bindings/php/tests, tests/deployments
    "docs/php.md": 7,  # bindings/php/tests, tests/installs
    "docs/providers.md": 1,  # tests/receiving
    "docs/python-frameworks.md": 7,  # tests/deployments
    "docs/python.md": 8,  # bindings/python/tests, tests/installs
    "docs/receiving.md": 2,  # tests/manual
    "docs/recovery.md": 1,  # tests/manual
    "docs/relay.md": 2,  # tests/manual, tests/relay
    "docs/rust.md": 1,  # tests/installs
    "docs/stores.md": 1,  # tests/manual
    "docs/testing.md": 2,  # tests/manual
    "docs/transactions.md": 2,  # tests/manual
    "docs/worker.md": 3,  # tests/manual
}
# tests/installs/test_guide.py finds their code by itself.
GUIDES = ("guide.md", "guia.md")


def test_no_snippet_is_added_without_a_test():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    counts = {
        page.relative_to(ROOT).as_posix(): count
        for page in pages
        if page.name not in GUIDES
        and (count := len(re.findall(r"^```(?!text)\w", page.read_text(), re.M)))
    }
    assert counts == SNIPPETS, "have a test run the new snippet, and then count it here"


def test_every_link_within_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}

    broken = []
    for name in output("git", "ls-files", "*.md", cwd=ROOT).splitlines():
        page = ROOT / name
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            document = target / "README.md" if target.is_dir() else target
            if not target.exists() or (anchor and anchor not in anchors(document)):
                broken.append(f"{name}: {path}#{anchor}")
    assert broken == []
