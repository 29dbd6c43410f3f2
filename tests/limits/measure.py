#!/usr/bin/env python3
"""Runs the queries of exploding.flg under limits, and prints each run's peak memory and how late it stopped.

Peak memory is the largest resident set of any rank, as the kernel reports it, over --memory-limit. A stop is late by
the time from --time-limit to the end of the process. The status is 1 if a run passes either bound, or if
an endless one ends.
"""
import argparse
import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(__file__).resolve().with_name("exploding.flg")
MOST_MEMORY = 1.1
MAY_END = ("LongNames", "Guesses")  # any other query that ends has lost a net
STRATEGIES: dict[str, list[str]] = {
    "depth": [],
    "breadth": ["--search", "breadth"],
    "best": ["--search", "best"],
    "first-fail": ["--select", "first-fail"],
}
LAYOUTS = {"1": (1, 1), "4": (1, 4), "2x2": (2, 2)}  # ranks, and workers in each
OUTPUTS: dict[str, list[str]] = {"text": [], "checkpoint": ["-o", "dump", "--checkpoint", "checkpoint"]}


@dataclass
class Run:
    status: int
    memory: float
    late: float
    cause: str


def queries() -> list[str]:
    return re.findall(r"^(\w+) =", PROGRAM.read_text().split("// The queries.")[1], re.MULTILINE)


def run_leg(options: argparse.Namespace, arguments: list[str], layout: str, folder: Path) -> Run:
    ranks, workers = LAYOUTS[layout]
    launcher = shlex.split(os.environ.get("AMNO_TEST_LAUNCHER", "mpirun -q --oversubscribe --stdin none"))
    command = [*launcher, "-n", str(ranks)] if ranks > 1 else []
    command += [sys.executable, "-S", str(PROGRAM.with_name("observe.py")), str(options.seconds + options.patience)]
    command += [str(options.amno.resolve()), *arguments, "-j", str(workers)]
    command += ["--memory-limit", f"{options.megabytes}M", "--time-limit", str(options.seconds)]
    ended = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seen = []
    for path in list(folder.glob("*.observed")):
        seen.append(path.read_text().split())
        path.unlink()
    if len(seen) < ranks:
        return Run(-1, 0, 0, "-")
    statuses, kilobytes, seconds = ([float(row[column]) for row in seen] for column in range(3))
    cause = re.search(r"stopped at the (\w+) limit", ended.stderr)
    return Run(int(min(statuses)), max(kilobytes) / 1024 / options.megabytes, max(0, max(seconds) - options.seconds),
               cause[1] if cause else "-")


def measure(options: argparse.Namespace, query: str, strategy: str, layout: str, output: str) -> Run:
    """A run that has saved is resumed once under the same limits, and the worse of the two legs counts."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first = run_leg(options, [str(PROGRAM), "-q", query, *STRATEGIES[strategy], *OUTPUTS[output]], layout, folder)
        if output != "checkpoint" or first.status != 3 or first.cause == "-":
            return first
        second = run_leg(options, ["--resume", "checkpoint"], layout, folder)
    return Run(second.status, max(first.memory, second.memory), max(first.late, second.late), first.cause)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("amno", type=Path)
    parser.add_argument("--queries", nargs="+", default=queries(), choices=queries(), metavar="QUERY")
    parser.add_argument("--strategies", nargs="+", default=list(STRATEGIES), choices=STRATEGIES)
    parser.add_argument("--layouts", nargs="+", default=list(LAYOUTS), choices=LAYOUTS)
    parser.add_argument("--outputs", nargs="+", default=list(OUTPUTS), choices=OUTPUTS)
    parser.add_argument("--megabytes", type=int, default=128, help="the memory limit")
    parser.add_argument("--seconds", type=float, default=2, help="the time limit")
    parser.add_argument("--late", type=float, default=1, help="how many seconds a stop may take")
    parser.add_argument("--patience", type=float, default=20, help="a run that is this late is killed")
    options = parser.parse_args()
    runs, faults = [], 0
    for case in itertools.product(options.queries, options.strategies, options.layouts, options.outputs):
        run = measure(options, *case)
        ends_rightly = run.status == 3 or (run.status == 0 and case[0] in MAY_END)
        is_fault = not ends_rightly or run.memory > MOST_MEMORY or run.late > options.late
        runs.append(run)
        faults += is_fault
        print("{:13} {:10} {:3} {:10}".format(*case), f"status {run.status:2} {run.cause:6} memory {run.memory:5.2f}",
              f"late {run.late:5.2f} s" + ("  FAULT" if is_fault else ""), flush=True)
    print(f"{len(runs)} runs, {faults} faults; the most memory is {max(run.memory for run in runs):.2f} of the limit,",
          f"and the latest stop takes {max(run.late for run in runs):.2f} s")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
