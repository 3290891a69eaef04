#!/usr/bin/env python3
"""Compares `nir-lsp tgsi` with Mesa's own TGSI, on folders that hold trivial.nir and mesa.tgsi.

Mesa's TGSI has four letters in every swizzle, but its NIR prints only those that the instruction
reads. This counts the shaders that agree line for line, and those that agree in all but the
unread letters. It fails if the second count is below 98%.
"""

import argparse
import re
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

NEEDED = 0.98
INSTRUCTION = re.compile(r"(\s*\d+: +(\w+?)(?:_SAT)?(?:_PRECISE)? )(.*)")
SOURCE = re.compile(r"(.*[\])])(?:\.([xyzw]{4}))?(\|?)")
WRITE_MASK = re.compile(r"[\])]\.(\w+)$")
WIDENING = re.compile(r"[FIU]2(D|[IU]64)")

# Other opcodes read the channels that they write.
READS = {
    r"DP2|PK2H": "xy",
    r"DP3": "xyz",
    r"UP2H": "x",
    r"DP4|TEX.*|TX.*|TG4|LODQ|LOAD|STORE|ATOM.*|INTERP_.*|D2[FIU]|[IU]642F": "xyzw",
    r"(D|[IU]64)S(EQ|NE|LT|GE)": "xyzw",
}


def without_unread_letters(line: str) -> str:
    instruction = INSTRUCTION.fullmatch(line)
    if not instruction:
        return line
    first, *sources = instruction[3].split(", ")
    written = mask[1] if (mask := WRITE_MASK.search(first)) else "xyzw"
    fixed = (read for opcodes, read in READS.items() if re.fullmatch(opcodes, instruction[2]))
    read = next(fixed, written)
    if WIDENING.fullmatch(instruction[2]):
        read = "x" * ("x" in written) + "y" * ("z" in written)

    def blanked(operand: str) -> str:
        source = SOURCE.fullmatch(operand)
        if not source:
            return operand
        letters = zip("xyzw", source[2] or "xyzw", strict=True)
        swizzle = "".join(letter if at in read else "_" for at, letter in letters)
        return f"{source[1]}.{swizzle}{source[3]}"

    return instruction[1] + ", ".join([first, *map(blanked, sources)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpus", type=Path, help="the folder of the shaders' folders")
    options = parser.parse_args()
    shaders = sorted(options.corpus.glob("*/trivial.nir"))
    if not shaders:
        parser.error(f"no */trivial.nir in {options.corpus}")
    identical = agreeing = 0
    for shader in shaders:
        command = [options.binary.resolve(), "tgsi", shader]
        own = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        mesa = shader.with_name("mesa.tgsi").read_text()
        identical += own == mesa
        lines = (map(without_unread_letters, text.splitlines()) for text in (mesa, own))
        miss = next((pair for pair in zip_longest(*lines) if pair[0] != pair[1]), None)
        agreeing += miss is None
        if miss:
            print(f"  {shader.parent.name}: expected {miss[0]!r}, got {miss[1]!r}")
    print(f"line for line: {identical}/{len(shaders)}")
    print(f"in all but unread swizzle letters: {agreeing}/{len(shaders)} (needs {NEEDED:.0%})")
    return 0 if agreeing >= NEEDED * len(shaders) else 1


if __name__ == "__main__":
    sys.exit(main())
