"""The groups for finite domains."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Iterable, Iterator

from joins import write_rows
from measure import Command, print_row
from recursion import Draw
from suite import HERE, Suite, stated

Matrix = list[list[int]]


def shuffled(draw: Draw, items: Iterable[int]) -> list[int]:
    rest = list(items)
    return [rest.pop(draw.below(len(rest))) for _ in range(len(rest))]


def next_row(draw: Draw, square: Matrix, order: int) -> list[int]:
    """A random matching of the columns with the values that they lack."""
    lacking = [shuffled(draw, sorted(set(range(1, order + 1)) - {row[column] for row in square}))
               for column in range(order)]
    owners: dict[int, int] = {}

    def augment(column: int, tried: set[int]) -> bool:
        for value in (value for value in lacking[column] if value not in tried):
            tried.add(value)
            if value not in owners or augment(owners[value], tried):
                owners[value] = column
                return True
        return False

    for column in shuffled(draw, range(order)):
        augment(column, set())
    return sorted(owners, key=owners.__getitem__)


def instances() -> Iterator[tuple[str, dict[str, Matrix]]]:
    for name in ("queens", "magic", "golomb"):
        yield name, {}
    draw = Draw(1)
    square: Matrix = []
    for _ in range(20):
        square.append(next_row(draw, square, 20))
    for hole in shuffled(draw, range(400))[:156]:
        square[hole // 20][hole % 20] = 0
    yield "latin", {"given": square}
    draw = Draw(1)
    yield "jobshop", {"machine": [shuffled(draw, range(1, 8)) for _ in range(7)],
                      "duration": [[1 + draw.below(20) for _ in range(7)] for _ in range(7)]}
    draw = Draw(1)
    digits = [draw.below(10) for _ in range(11)]
    factors = [[1 + draw.below(99) for _ in digits] for _ in range(6)]
    yield "linear", {"equation": [[*row, sum(a * x for a, x in zip(row, digits))] for row in factors]}


def twins(program: Path, tables: dict[str, Matrix]) -> Iterator[tuple[str, Command]]:
    """Compiling and flattening are not timed."""
    name, folder, expected = program.stem, program.parent, stated(program, "expect").strip("{:}")
    (folder / f"{name}.facts").write_text("".join(f"{table}({rows}).\n" for table, rows in tables.items()))
    subprocess.run(["gplc", "--no-top-level", "-o", name, f"{name}.pl"], cwd=folder, check=True)
    yield "gplc", Command([str(folder / name)], expected)
    (folder / f"{name}.json").write_text(json.dumps(tables))
    model = program.with_suffix(".mzn").read_text()
    result = ("""fzn-gecode "$0" | grep -E '^(end|mark) =' | grep -oE '[0-9]+' | tail -n 1""" if "minimize" in model
              else """fzn-gecode -a "$0" | grep -c '^-----'""")
    for strength in ("val", "domain") if name == "latin" else ("val",):
        flat = folder / f"{name}-{strength}.fzn"
        subprocess.run(["minizinc", "-c", "--solver", "gecode", "--no-output-ozn", f"{name}.mzn", "-o", flat,
                        *([f"{name}.json"] if tables else []),
                        *(["-D", f"STRENGTH={strength}"] if "STRENGTH" in model else [])],
                       cwd=folder, check=True, capture_output=True)
        yield f"gecode {strength}", Command(["sh", "-c", result, str(flat)], expected)


def domains(suite: Suite) -> None:
    """Six models with finite domains, beside GNU Prolog and Gecode"""
    folder = shutil.copytree(HERE / "domains", suite.folder / "domains", dirs_exist_ok=True)
    print_row("", "processor s", "peak MB", "amno / this")
    ratios = []
    for name, tables in instances():
        for table, rows in tables.items():
            write_rows(folder / f"{name}-{table}.csv",
                       ((i, j, cell) for i, row in enumerate(rows, 1) for j, cell in enumerate(row, 1)))
        peers = dict(twins(folder / f"{name}.flg", tables))
        own, *others = suite.measure(suite.as_stated(folder / f"{name}.flg"), *peers.values())
        print_row(f"{name:<10}amno", f"{own.processor:.3f}", f"{own.megabytes:.1f}")
        for peer, cost in zip(peers, others):
            print_row(f"{'':<10}{peer}", f"{cost.processor:.3f}", f"{cost.megabytes:.1f}",
                      f"{own.processor / cost.processor:.3f}")
        ratios.append(own.processor / min(cost.processor for cost in others))
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean of amno / the faster peer: {mean:.3f}; worst: {max(ratios):.2f}")
