#!/usr/bin/env python3
"""Fails if sibling modules of a crate import each other in a circle. Cargo does that for crates."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Name = tuple[str, ...]

USE = re.compile(r"^\s*(pub(?:\([\w :]+\))? )?use ([^;]+);", re.MULTILINE)
INLINE = re.compile(r"\b(?:crate|super)(?:::\w+)+")
GROUP = re.compile(r"([\w:]*)\{([^{}]*)\}")


def modules(root: Path) -> Iterator[tuple[Name, str]]:
    """Each module's code, without comments and tests."""
    for file in root.rglob("*.rs"):
        parts = file.relative_to(root).with_suffix("").parts
        code = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", file.read_text())[0]
        if "tests" not in parts:
            yield parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts, re.sub("//.*", "", code)


def flattened(tree: str) -> list[str]:
    """`a::{b, c}` gives `a::b` and `a::c`."""
    tree = re.sub(r"\s+as\s+\w+|\s", "", tree)
    while GROUP.search(tree):
        tree = GROUP.sub(lambda group: ",".join(group[1] + it for it in group[2].split(",") if it), tree)
    return tree.split(",")


class Crate:
    def __init__(self, root: Path) -> None:
        self.code = dict(modules(root))
        self.exports: dict[Name, Name] = {}
        for module, code in self.code.items():
            for path in (path for public, tree in USE.findall(code) if public for path in flattened(tree)):
                if target := self.absolute(module, path):
                    self.exports[(*module, target[-1])] = target

    def absolute(self, module: Name, path: str) -> Name:
        """Empty for a path into another crate."""
        first, *rest = path.split("::")
        if first == "super" and rest[:1] == ["super"]:
            return self.absolute(module[:-1], "::".join(rest))
        child = (*module, first)
        base = {"crate": (), "self": module, "super": module[:-1]}.get(first, child)
        return () if base == child and child not in self.code else (*base, *rest)

    def owner(self, item: Name) -> Name:
        """The module that defines an item, behind any re-exports."""
        depth = max(depth for depth in range(len(item) + 1) if item[:depth] in self.code)
        target = self.exports.get(item[: depth + 1]) if depth < len(item) else None
        return self.owner(target) if target else item[:depth]

    def sibling_imports(self) -> Iterator[tuple[Name, Name]]:
        for module, code in self.code.items():
            paths = [path for _, tree in USE.findall(code) for path in flattened(tree)]
            for path in paths + INLINE.findall(USE.sub("", code)):
                other = self.owner(self.absolute(module, path))
                depth = next((depth for depth, (a, b) in enumerate(zip(module, other), 1) if a != b), None)
                if depth:
                    yield module[:depth], other[:depth]


def main() -> None:
    for root in [*sorted(Path("src").iterdir()), Path("server/src")]:
        graph: TopologicalSorter[str] = TopologicalSorter()
        for module, other in Crate(root).sibling_imports():
            graph.add("::".join(other), "::".join(module))
        try:
            graph.prepare()
        except CycleError as error:
            sys.exit(f"{root} has an import cycle: {' -> '.join(error.args[1])}")


if __name__ == "__main__":
    main()
