"""Runs a file of algebraic rules, and prints each rule that it gives to a pass, after its line and the pass's name.

Usage: python3 rules.py NIR_FOLDER FILE. A stand-in for nir_algebraic collects the rules, so Mako is not needed.
"""

import argparse
import ast
import contextlib
import enum
import os
import sys
import types
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# The line at which each tuple was made, by its id. The tuple is kept, so that the id stays its own.
made: dict[int, tuple[int, object]] = {}
written_out: set[int] = set()
rules: list[tuple[str, Any]] = []


def made_at(value: object, line: int, is_display: bool) -> object:
    """A tuple that is not written out belongs to the outermost call that returns it."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, tuple) and id(item) not in written_out:
            made[id(item)] = (line, item)
    if is_display:
        written_out.add(id(value))
    return value


class NoteLines(ast.NodeTransformer):
    def noted(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        arguments = [node, ast.Constant(node.lineno), ast.Constant(isinstance(node, ast.Tuple))]
        call = ast.Call(ast.Name("__made_at__", ast.Load()), arguments, [])
        return ast.copy_location(call, node)

    def visit_Tuple(self, node: ast.Tuple) -> ast.expr:
        return self.noted(node) if isinstance(node.ctx, ast.Load) else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return self.noted(node)


class TestStatus(enum.Enum):
    PASS = enum.auto()
    XFAIL = enum.auto()
    UNSUPPORTED = enum.auto()

    def __repr__(self) -> str:
        return f"TestStatus.{self.name}"


class AlgebraicPass:
    def __init__(self, name: str, transforms: Iterable[Any], *_: object, **__: object) -> None:
        rules.extend((name, rule) for rule in transforms)

    def render(self) -> str:
        return ""

    render_tests = render


class Arguments:
    """Whatever path the file asks its command line for leads nowhere."""

    def __getattr__(self, name: str) -> str:
        return os.devnull


def main() -> None:
    nir, path = sys.argv[1:]
    sys.path[:0] = [str(Path(path).parent), nir]
    stand_in = types.ModuleType("nir_algebraic")
    vars(stand_in).update(TestStatus=TestStatus, AlgebraicPass=AlgebraicPass)
    sys.modules["nir_algebraic"] = stand_in
    argparse.ArgumentParser.parse_args = lambda *_: Arguments()  # type: ignore[assignment,method-assign]

    tree = ast.fix_missing_locations(NoteLines().visit(ast.parse(Path(path).read_bytes(), path)))
    with contextlib.redirect_stdout(sys.stderr):
        code = compile(tree, path, "exec")
        exec(code, {"__name__": "__main__", "__file__": path, "__made_at__": made_at})  # noqa: S102
    for name, rule in rules:
        print(made.get(id(rule), (1,))[0], name, ascii(tuple(rule)))


if __name__ == "__main__":
    main()
