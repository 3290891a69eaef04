"""Runs a checkout's tables, and prints each opcode and intrinsic as JSON, with the line that defines it.

Usage: python3 tables.py NIR_FOLDER
"""

import itertools
import json
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any


def defined(path: Path, table: str) -> Iterator[tuple[str, Any, int]]:
    """Each entry of a table, with the line at the file's top level that was running when it was added."""
    names: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    lines: list[int] = []

    def trace(frame: FrameType, _event: str, _argument: object) -> Callable[..., Any] | None:
        if frame.f_locals is not names:
            return None
        lines.extend([running[0]] * (len(names.get(table, ())) - len(lines)))
        running[0] = frame.f_lineno
        return trace

    running = [1]
    code = compile(path.read_bytes(), path, "exec")
    sys.settrace(trace)
    exec(code, names)  # noqa: S102
    sys.settrace(None)
    for (name, entry), line in zip(names[table].items(), lines, strict=True):
        yield name, entry, line


def comment_above(source: list[str], line: int) -> str:
    above = itertools.takewhile(lambda text: text.startswith("#"), reversed(source[: line - 1]))
    return "\n".join(text[1:].strip() for text in reversed(list(above)))


def alu_signature(name: str, opcode: Any) -> str:
    def operand(base: str, count: int) -> str:
        return f"{base}x{count}" if count else base

    sources = ", ".join(map(operand, opcode.input_types, opcode.input_sizes))
    return f"{operand(opcode.output_type, opcode.output_size)} = {name}({sources})"


def intrinsic_signature(name: str, intrinsic: Any) -> str:
    def width(count: int) -> str:
        return {-1: "any", 0: "vecN", 1: "scalar"}.get(count, f"vec{count}")

    result = f"{width(intrinsic.dest_components)} = " if intrinsic.has_dest else ""
    indices = ", ".join(index.name for index in intrinsic.indices)
    call = f"{result}@{name} ({', '.join(map(width, intrinsic.src_components))})"
    return f"{call} ({indices})" if indices else call


def main() -> None:
    nir = Path(sys.argv[1])
    sys.path.insert(0, str(nir))
    found = {}
    tables = [("", "nir_opcodes.py", "opcodes", alu_signature), ("@", "nir_intrinsics.py", "INTR_OPCODES", intrinsic_signature)]
    for mark, file, table, signature in tables:
        source = (nir / file).read_text(encoding="utf-8").splitlines()
        for name, entry, line in defined(nir / file, table):
            description = textwrap.dedent(getattr(entry, "description", "") or "").strip()
            found[mark + name] = {
                "file": str(nir / file),
                "line": line,
                "signature": signature(name, entry),
                "documentation": description or comment_above(source, line),
            }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
