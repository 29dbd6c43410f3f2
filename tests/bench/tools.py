"""The groups for why and the profiler."""

import shutil
import statistics
import subprocess

from joins import write_rows
from measure import Command, measure, print_row, ratio
from recursion import Draw
from suite import HERE, Suite

POINTERS, OBJECTS = 26_000, 110


def why(suite: Suite) -> None:
    """A points-to analysis with a million answers: the run, and `why` for three of its answers and for no answer"""
    folder = suite.folder / "why"
    folder.mkdir(exist_ok=True)
    program = str(shutil.copy(HERE / "memo" / "andersen.flg", folder))
    draw = Draw(3)
    for name, rows, rights in (("addr", POINTERS // 5, OBJECTS), ("assign", POINTERS, POINTERS),
                               ("load", POINTERS // 5, POINTERS), ("store", POINTERS // 10, POINTERS)):
        write_rows(folder / f"andersen-{name}.csv", draw.pairs(rows, POINTERS, rights))
    run = [suite.amno, "-j", "1", program, "-q", "Points"]
    answers = subprocess.run(run, check=True, capture_output=True, text=True).stdout.split()
    pairs = {answers[0]: "true", answers[len(answers) // 2]: "true", answers[-1]: "true", f"{{1:{OBJECTS}}}": "false"}
    explain = '"$0" why "$1" -q Points "$2" --depth 0 --format json | sed -n "1s/,.*//p"'
    questions = [Command(["sh", "-c", explain, suite.amno, program, pair], f'{{"holds":{holds}')
                 for pair, holds in pairs.items()]
    whole, *costs = suite.measure(Command([*run, "--count"], str(len(answers))), *questions)
    print_row("", "seconds", "/ run")
    print_row(f"{len(answers)} answers", f"{whole.processor:.2f}")
    for pair, cost in zip(pairs, costs):
        print_row(f"why {pair}", f"{cost.processor:.2f}", ratio(cost.processor, whole.processor))


def profile(suite: Suite) -> None:
    """Instructions of the nine benchmarks with --profile, over those without"""
    shares = []
    for program in sorted((HERE / "core").glob("*.flg")):
        plain, profiled = measure([suite.as_stated(program), suite.as_stated(program, "--profile")], suite.folder, 1,
                                  counts_instructions=True)
        shares.append(profiled.instructions / plain.instructions)
        print_row(program.stem, f"{shares[-1]:.3f}")
    print_row("geometric mean", f"{statistics.geometric_mean(shares):.3f}")
