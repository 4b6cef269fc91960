"""Lists each language's public API, a line for each name. `make api` adds new lines to `api/`."""

import ast
import html
import importlib
import re
import tempfile
from pathlib import Path

from support import ROOT
from support.command import Platform, fiscalhook
from support.deliveries import PROVIDERS
from support.examples import PHP
from support.servers import run

HERE = Path(__file__).parent


def python():
    package = ROOT / "bindings/python/python/fiscalhook"
    files = [*package.glob("*.py"), package / "_native.pyi"]
    defined = {
        node.name: node
        for file in files
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    }
    for module in ("", ".testing", ".asgi", ".django", ".flask"):
        for name in set(importlib.import_module(f"fiscalhook{module}").__all__) - {"testing"}:
            yield from python_lines(f"fiscalhook{module}", defined[name])


def python_lines(owner, node):
    if isinstance(node, ast.AnnAssign):
        yield f"{owner}.{ast.unparse(node)}"
    elif isinstance(node, ast.ClassDef):
        yield f"{owner}.{node.name}({', '.join(map(ast.unparse, node.bases))})"
        for member in node.body:
            yield from python_lines(f"{owner}.{node.name}", member)
    elif hasattr(node, "returns") and not re.match("_[a-z]", node.name):
        marks = [*map(ast.unparse, node.decorator_list)]
        marks += ["async"] * isinstance(node, ast.AsyncFunctionDef)
        signature = f"({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
        yield " ".join([f"{owner}.{node.name}{signature}", *marks])


def rust():
    run("cargo", "doc", "--locked", "--no-deps", "--package=fiscalhook", "--all-features", cwd=ROOT)
    target = re.search(
        '"target_directory":"(.*?)"', run("cargo", "metadata", "--no-deps", cwd=ROOT)
    )
    pages = Path(target[1], "doc/fiscalhook")
    for link in re.findall(r'<li><a href="([\w/]+\.\w+\.html)', (pages / "all.html").read_text()):
        name = re.sub(r"\w+\.(\w+)\.html", r"\1", link).replace("/", "::")
        yield name
        # That one is jiff's.
        if name != "Timestamp":
            for item in rust_items(link, (pages / link).read_text()):
                text = " ".join(html.unescape(re.sub("<.*?>|ⓘ", "", item)).split())
                yield f"{name}: {text.replace('( ', '(').replace(', )', ')')}"
    features = (ROOT / "core/Cargo.toml").read_text().split("[features]")[1].split("\n[")[0]
    yield from (f"feature {name}" for name in re.findall(r"^([a-z][\w-]*) =", features, re.M))


def rust_items(link, page):
    """Reads a page of rustdoc's HTML, since its JSON needs a nightly compiler."""
    if re.search(r"\b(fn|type)\.", link):
        return re.findall(r'item-decl"><code>(.*?)</code>', page, re.S)[:1]
    page, _, automatic = page.partition('id="synthetic-implementations"')
    own, traits = re.split('id="(?:trait-implementations|foreign-impls)"|$', page, maxsplit=1)
    return [
        *re.findall(r'<h[34] class="code-header">(?!impl)(.*?)</h[34]>', own, re.S),
        *re.findall(r'id="structfield\..*?<code>(.*?)</code>', own, re.S),
        *re.findall(r'<h3 class="code-header">(?!(?:(?!</h3>).)*Structural)(.*?)</h3>', traits),
        *re.findall(r'id="impl-(Send|Sync)-for-', automatic),
    ]


def command(*words):
    text = fiscalhook(*words, "--help").stdout
    for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+(?: <\S+>)?)", text, re.M):
        yield " ".join(["fiscalhook", *words, flag])
    listed = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in set(re.findall(r"^  (\w+)", listed, re.M)) - {"help"}:
        yield from command(*words, name)


def http():
    for provider in PROVIDERS:
        with (
            tempfile.TemporaryDirectory() as directory,
            Platform(f"{directory}/outbox.db", provider=provider) as platform,
        ):
            _, document = platform.call("GET", "/openapi.json")
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                yield f"{provider} {method.upper()} {path} {min(operation['responses'])}"
        for name, schema in document["components"]["schemas"].items():
            for field, rules in schema.get("properties", {}).items():
                yield f"{provider} {name}.{field}: {rules.get('type', 'any')}"


SURFACES = {
    "python": python,
    "node": lambda: run("node", HERE / "surface.js").splitlines(),
    "php": lambda: run(*PHP, HERE / "surface.php").splitlines(),
    "rust": rust,
    "command": command,
    "http": http,
}


def promised(name):
    return set((HERE / f"api/{name}.txt").read_text().splitlines())


if __name__ == "__main__":
    for name, surface in SURFACES.items():
        lines = sorted(promised(name) | set(surface()))
        (HERE / f"api/{name}.txt").write_text("".join(f"{line}\n" for line in lines))
