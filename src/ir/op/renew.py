#!/usr/bin/env python3
"""Adds the release of a Mesa checkout to alu.tsv and intrinsics.tsv, or renews its rows.

It runs the checkout's nir_opcodes.py and nir_intrinsics.py, and prints what is left to do by hand.
"""

import argparse
import csv
import itertools
import re
import runpy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Release = tuple[int, ...]
Cells = dict[str, str]
# A name's cells in each release that has it.
History = dict[Release, Cells]

TABLES = Path(__file__).parent


def release_of(version: str) -> Release:
    return tuple(int(number) for number in version.split(".")[:2])


def spelled(release: Release) -> str:
    return ".".join(map(str, release))


def words(items: Iterable[object]) -> str:
    return " ".join(map(str, items))


def alu_cells(opcode: Any) -> Cells:
    def operand(base: str, count: int) -> str:
        return f"{base}x{count}" if count else base

    properties = opcode.algebraic_properties
    return {
        "result": operand(opcode.output_type, opcode.output_size),
        "sources": words(map(operand, opcode.input_types, opcode.input_sizes)),
        "properties": words(p for p in ("commutative", "associative", "selection", "derivative") if p in properties),
    }


def intrinsic_cells(intrinsic: Any) -> Cells:
    flags = words(intrinsic.flags).lower()
    return {
        "result_components": str(intrinsic.dest_components) if intrinsic.has_dest else "-",
        "result_bit_sizes": words(intrinsic.bit_sizes) if intrinsic.has_dest else "",
        "source_components": words(intrinsic.src_components),
        "indices": words(index.name for index in intrinsic.indices),
        "flags": words(flag for flag in ("can_eliminate", "can_reorder") if flag in flags),
    }


def switch(source: Path, function: str) -> dict[str, str]:
    """What a C function that is one switch returns for each case."""
    body = re.search(rf"^{function}\(.*?^}}", source.read_text(), re.MULTILINE | re.DOTALL)
    if not body:
        raise SystemExit(f"{source} no longer has {function}")
    families = ("image", "image_deref", "bindless_image", "image_heap")
    text = re.sub(r"IMG_CASE\((\w+)\):", words(rf"case nir_intrinsic_{own}_\1:" for own in families), body[0])
    returned: dict[str, str] = {}
    cases: list[str] = []
    for case, value in re.findall(r"case (\w+):|return (\w+);", text.replace("nir_intrinsic_", "")):
        if case:
            cases.append(case)
        else:
            returned |= dict.fromkeys(cases, value)
            cases = []
    return returned


class Table:
    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open(newline="") as file:
            reader = csv.DictReader(file, delimiter="\t")
            self.columns, rows = list(reader.fieldnames or ()), list(reader)
        spans = [[release_of(end) for end in row["releases"].split("-")] for row in rows]
        self.surveyed = set(itertools.chain(*spans))
        self.names: dict[str, History] = {}
        for row, span in zip(rows, spans, strict=True):
            history = self.names.setdefault(row["name"], {})
            cells = {column: row[column] for column in self.columns[2:]}
            history |= {own: dict(cells) for own in self.surveyed if span[0] <= own <= span[-1]}

    def renew(self, release: Release, signatures: dict[str, Cells]) -> list[str]:
        """Gives the new names. The cells that Mesa's tables lack come from the nearest release."""
        new = sorted(signatures.keys() - self.names.keys())
        self.surveyed.add(release)
        for name, cells in signatures.items():
            history = self.names.setdefault(name, {})
            nearest = max((own for own in history if own <= release), default=min(history, default=None))
            blank = dict.fromkeys(self.columns[2:], "") | ({"divergence": "unknown"} if "divergence" in self.columns else {})
            history[release] = (history[nearest] if nearest else blank) | cells
        for name, history in self.names.items():
            # A name that came and went between two surveys is still read.
            if name not in signatures and len(history) > 1:
                history.pop(release, None)
        return new

    def fill(self, name: str, column: str, value: str) -> None:
        """Sets a cell that holds for every release, unless it is set."""
        for cells in self.names.get(name, {}).values():
            cells[column] = cells[column] or value

    def write(self) -> None:
        lines = ["\t".join(self.columns)]
        for name, history in sorted(self.names.items()):
            for cells, run in itertools.groupby(sorted(self.surveyed), history.get):
                first, *rest = map(spelled, run)
                if cells:
                    lines.append("\t".join([name, "-".join([first, *rest[-1:]]), *cells.values()]))
        self.path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    checkout: Path = parser.parse_args().checkout
    nir = checkout / "src/compiler/nir"
    if not (nir / "nir_opcodes.py").is_file():
        parser.error(f"{checkout} is no Mesa checkout: it lacks src/compiler/nir/nir_opcodes.py")
    release = release_of((checkout / "VERSION").read_text())

    alu, intrinsics = Table(TABLES / "alu.tsv"), Table(TABLES / "intrinsics.tsv")
    opcodes = runpy.run_path(str(nir / "nir_opcodes.py"))["opcodes"]
    new_alu = alu.renew(release, {name: alu_cells(own) for name, own in opcodes.items()})
    defined = runpy.run_path(str(nir / "nir_intrinsics.py"))["INTR_OPCODES"]
    new_intrinsics = intrinsics.renew(release, {name: intrinsic_cells(own) for name, own in defined.items()})

    for name, src in switch(nir / "nir_lower_io.c", "nir_get_io_offset_src_number").items():
        intrinsics.fill(name, "offset_src", f"{src} {spelled(release)}")
    for value, name in switch(nir / "nir.c", "nir_intrinsic_from_system_value").items():
        intrinsics.fill(name, "system_value", value.removeprefix("SYSTEM_VALUE_"))

    alu.write()
    intrinsics.write()
    print(f"Mesa {spelled(release)}: {len(opcodes)} ALU opcodes, {len(defined)} intrinsics")
    print(f"New, without a meaning in src/ir/eval: {words(new_alu) or 'none'}")
    print(f"New, without a divergence rule: {words(new_intrinsics) or 'none'}")


if __name__ == "__main__":
    main()
