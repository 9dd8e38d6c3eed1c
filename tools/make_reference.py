#!/usr/bin/env python3
"""Writes docs/commands.md and docs/api/ from the request schema, the headers and the package.

Run it after a build. With --check, it only fails if a page is out of date.
"""

import ast
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Option = dict[str, Any]


def heading(title: str, source: str) -> str:
    return f"# {title}\n\n`tools/make_reference.py` writes this page from {source}."


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    head = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    return "\n".join(head + lines) if lines else ""


def option_table(options: Iterable[Option], prefix: str = "--") -> str:
    def row(option: Option) -> list[str]:
        facts = [option["type"], option["range"], "required" if option["required"] else ""]
        facts.append(option["default"] and f"{option['default']} by default")
        return [f"`{prefix}{option['name']}`", ", ".join(filter(None, facts)), option["help"]]

    return table(["Option" if prefix else "Answer", "Value", "Meaning"], map(row, options))


def commands_page() -> Iterator[str]:
    usage = subprocess.check_output([ROOT / "build/bin/paddle_trainer", "--help", "--json"])
    commands = json.loads(usage)["commands"]
    # Options that are declared once for many commands are also shown once.
    [load] = [command for command in commands if command["name"] == "load"]
    optional = {"required": False, "local": False}
    shared = [option | optional for option in load["options"]]
    yield heading("Commands", "`proto/requests/`")
    yield "[Requests](requests.md) says how to run them from a shell, a program or over HTTP."
    yield from ["## Shared options", option_table(shared)]
    for command in commands:
        yield from [f"## `{command['name']}`", command["help"]]
        own = [each for each in command["options"] if each | optional not in shared]
        others = [f"`--{each['name']}`" for each in command["options"] if each not in own]
        yield from [option_table(own), f"Shared options: {', '.join(others)}."]
        if command["served"]:
            local = ", ".join(f"`{each['name']}`" for each in own if each["local"])
            route = f"POST /{command['name']}"
            yield f"The server offers it as `{route}`{local and f', without {local}'}."
        yield option_table(command["answer"], prefix="")


def declarations(header: Path) -> Iterator[str]:
    """Each top-level declaration with its comment, and without the private part of a class."""
    framing = r"#.*|namespace .*\{|\}(  // namespace.*)?|extern .*|(class|struct) \w+;"
    framing += r"| *// NOLINT.*"
    text = re.sub(rf"(?m)^({framing})\n", "", header.read_text())
    text = re.sub(r"(?s)\n+ private:.*?\n\};", "\n};", text)
    for block in re.split(r"\n\n+(?=\S)", text.strip()):
        comment, code = re.fullmatch(r"(?s)((?://[^\n]*\n?)*)(.*)", block).groups()  # type: ignore[union-attr]
        if name := re.match(r"(?:typedef )?(?:class|struct|enum class) (\w+)[^;]*\{", code):
            yield f"### `{name[1]}`"
        yield re.sub(r"(?m)^// ?", "", comment).strip()
        yield code and f"```cpp\n{code}\n```"


def cpp_page() -> Iterator[str]:
    yield heading("C++ API", "the headers that `<paddle_lite/paddle_lite.h>` includes")
    included = (ROOT / "paddle_lite/paddle_lite.h").read_text()
    for header in sorted([*ROOT.glob("paddle_lite/api/*.h"), *ROOT.glob("paddle_lite/types/*.h")]):
        name = str(header.relative_to(ROOT))
        if header.parent.name == "types" or name in included:
            yield from [f"## `{name}`", *declarations(header)]


def c_page() -> Iterator[str]:
    yield heading("C API", "`<paddle_lite/c_api.h>`")
    yield from declarations(ROOT / "paddle_lite/c_api.h")


def python_entries(node: ast.stmt, prefix: str = "") -> Iterator[str]:
    if not isinstance(node, ast.ClassDef | ast.FunctionDef) or node.name.startswith("_"):
        return
    if isinstance(node, ast.ClassDef):
        yield from [f"## `{node.name}`", ast.get_docstring(node) or ""]
        for member in node.body:
            yield from python_entries(member, f"{node.name}.")
    elif docstring := ast.get_docstring(node):
        returns = ast.unparse(node.returns or ast.Constant(None))
        signature = f"def {node.name}({ast.unparse(node.args)}) -> {returns}"
        yield f"{'###' if prefix else '##'} `{prefix}{node.name}`"
        yield from [f"```python\n{signature}\n```", docstring]


def python_page() -> Iterator[str]:
    yield heading("Python API", "the package's docstrings")
    yield "Where a function takes `**options`, they are those of [its command](../commands.md)."
    package = ROOT / "python/paddle_lite"
    exported = (package / "__init__.py").read_text()
    for module in sorted(package.glob("*.py")):
        for node in ast.parse(module.read_text()).body:
            if f'"{getattr(node, "name", "")}"' in exported:
                yield from python_entries(node)


def main() -> None:
    pages = {
        "commands": commands_page,
        "api/cpp": cpp_page,
        "api/c": c_page,
        "api/python": python_page,
    }
    for name, parts in pages.items():
        path = ROOT / f"docs/{name}.md"
        text = "\n\n".join(filter(None, parts())) + "\n"
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"docs/{name}.md is out of date; run tools/make_reference.py")


if __name__ == "__main__":
    main()
