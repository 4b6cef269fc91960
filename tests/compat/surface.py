"""Lists each language's public API, a line for each name. `make api` adds new lines to `api/`.

Rust is not here: `make check-semver` compares the crate with the last release.
"""

import ast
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
    "command": command,
    "http": http,
}


def promised(name):
    return set((HERE / f"api/{name}.txt").read_text().splitlines())


if __name__ == "__main__":
    for name, surface in SURFACES.items():
        lines = sorted(promised(name) | set(surface()))
        (HERE / f"api/{name}.txt").write_text("".join(f"{line}\n" for line in lines))
