#!/usr/bin/env python3
"""Runs the queries of exploding.flg under limits, and prints each run's peak memory and how late it stopped.

Peak memory is the largest resident set of any rank, as the kernel reports it, over --memory-limit. A stop is late by
the time from --time-limit to the end of the process. The status is 1 if a run passes either bound.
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


def measure(options: argparse.Namespace, query: str, strategy: str, layout: str, output: str) -> Run:
    ranks, workers = LAYOUTS[layout]
    launcher = shlex.split(os.environ.get("AMNO_TEST_LAUNCHER", "mpirun -q --oversubscribe --stdin none"))
    command = [*launcher, "-n", str(ranks)] if ranks > 1 else []
    command += [sys.executable, "-S", str(PROGRAM.with_name("observe.py")), str(options.seconds + options.patience)]
    command += [str(options.amno.resolve()), str(PROGRAM), "-q", query, "-j", str(workers), *STRATEGIES[strategy]]
    command += ["--memory-limit", f"{options.megabytes}M", "--time-limit", str(options.seconds), *OUTPUTS[output]]
    with tempfile.TemporaryDirectory() as folder:
        ended = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seen = [path.read_text().split() for path in Path(folder).glob("*.observed")]
    if len(seen) < ranks:
        return Run(-1, 0, 0, "-")
    statuses, kilobytes, seconds = ([float(row[column]) for row in seen] for column in range(3))
    cause = re.search(r"stopped at the (\w+) limit", ended.stderr)
    return Run(int(min(statuses)), max(kilobytes) / 1024 / options.megabytes, max(0, max(seconds) - options.seconds),
               cause[1] if cause else "-")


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
        is_fault = run.status not in (0, 3) or run.memory > MOST_MEMORY or run.late > options.late
        runs.append(run)
        faults += is_fault
        print("{:13} {:10} {:3} {:10}".format(*case), f"status {run.status:2} {run.cause:6} memory {run.memory:5.2f}",
              f"late {run.late:5.2f} s" + ("  FAULT" if is_fault else ""), flush=True)
    print(f"{len(runs)} runs, {faults} faults; the most memory is {max(run.memory for run in runs):.2f} of the limit,",
          f"and the latest stop takes {max(run.late for run in runs):.2f} s")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
