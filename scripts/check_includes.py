#!/usr/bin/env python3
"""Usage: scripts/check_includes.py [ROOT]

Checks that a source file includes only its own layer and earlier ones, and that no circle of includes has more than
three modules. A module is a header and the C file of the same name.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the lowest up. A name with a final slash is the files directly in that folder; any other is one module.
LAYERS = """
    netfmt/ netfmt/datalog/ netfmt/csv/ netfmt/input/ netfmt/answer/ netfmt/dump/
    netfmt/flogol/ netfmt/flogol/parse/ netfmt/flogol/check/ netfmt/flogol/rewrite/ netfmt/flogol/lower/
    netfmt/flogol/flogol

    amno/amno amno/core/ amno/term/ amno/codec/ amno/builtin/ amno/compile/ amno/domain/ amno/operations/ amno/errors/
    amno/run/ amno/native/ amno/search/ amno/memo/ amno/share/ amno/partition/ amno/explain/
    amno/observe/ amno/why/ amno/

    scheduler/

    engine/base/ engine/cluster/ engine/job/ engine/output/ engine/worker/ library/ engine/rank/ engine/launch/
    engine/prompt/ engine/commands/ engine/
""".split()
LARGEST_CIRCLE = 3

TOP_FOLDERS = {layer.partition("/")[0] for layer in LAYERS}
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)

Graph = dict[str, set[str]]


def module_of(path: str) -> str:
    return path.rpartition(".")[0]


def layer_of(path: str) -> str:
    return module_of(path) if module_of(path) in LAYERS else path[:path.rfind("/") + 1]


def fault_of(path: str, included: str) -> str | None:
    own, other = layer_of(path), layer_of(included)
    if other not in LAYERS:
        return f"{included} is in no layer; give its path from the top folder"
    if LAYERS.index(other) > LAYERS.index(own):
        return f"upward include of {included}: {other} comes after {own}"
    return None


def reached_from(graph: Graph, start: str) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        new = graph.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached


def circles_of(graph: Graph) -> list[list[str]]:
    """The strongly connected components."""
    reach = {module: reached_from(graph, module) for module in graph}
    circles = {frozenset(other for other in reach[module] if module in reach.get(other, ())) for module in graph}
    return sorted(sorted(circle) for circle in circles)


def faults_in(root: Path) -> Iterator[str]:
    graph: Graph = {}
    for file in sorted(file for top in TOP_FOLDERS for file in (root / top).rglob("*.[ch]")):
        path = file.relative_to(root).as_posix()
        if layer_of(path) not in LAYERS:
            yield f"{path}: its folder is not among the LAYERS of scripts/check_includes.py"
            continue
        text = file.read_text(encoding="utf-8")
        for match in INCLUDE.finditer(text):
            graph.setdefault(module_of(path), set()).add(module_of(match[1]))
            if fault := fault_of(path, match[1]):
                line = text.count("\n", 0, match.start()) + 1
                yield f"{path}:{line}: {fault}"
    if not graph:
        yield f"{root}: no sources"
    for circle in circles_of(graph):
        if len(circle) > LARGEST_CIRCLE:
            yield f"a circle of {len(circle)} modules: {', '.join(circle)}"


def main(arguments: list[str]) -> int:
    if len(arguments) > 1 or any(argument.startswith("-") for argument in arguments):
        print(__doc__, end="")
        return 0 if arguments in (["-h"], ["--help"]) else 2
    faults = list(faults_in(Path(arguments[0]) if arguments else Path(__file__).resolve().parent.parent))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
