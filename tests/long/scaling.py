#!/usr/bin/env python3
"""Measures what workers, ranks, dumps and checkpoints cost on this host. It needs two cores that nothing else uses."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Sequence

sys.path.append(str(Path(__file__).resolve().parent.parent / "bench"))
from two_copies import AS_ROOT, launcher, measure_shares  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent.parent
AMNO = str(ROOT / "build/bin/amno")
CORE = ROOT / "tests/bench/core"
SIZES = {"queens": "N=15", "langford": "N=13", "uts": "N=500000"}  # so long that the launcher's start counts for little

Command = Sequence[str]


def on_ranks(count: int) -> list[str]:
    return [*launcher(count), AMNO]


def counting(name: str) -> list[str]:
    return [str(CORE / f"{name}.flg"), "-D", SIZES[name], "--count", "--all"]


def seconds_for(command: Command, output: str = os.devnull) -> float:
    start = time.monotonic()
    with open(output, "wb") as file:
        subprocess.run(command, stdout=file, check=True)
    return time.monotonic() - start


def summary_of(command: Command) -> dict[str, Any]:
    Path("stats.json").unlink(missing_ok=True)
    subprocess.run([*command, "--stats-json", "stats.json"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    summary: dict[str, Any] = json.loads(Path("stats.json").read_text())
    return summary


def throughput(name: str, rounds: int) -> None:
    shares = measure_shares([AMNO, *counting(name), "-j", "1"], rounds)
    print(f"{name} {SIZES[name]}: two copies take {shares.copies_seconds:.1f} s;", end=" ")
    print(f"of their throughput, 2 workers reach {shares.of_workers:.1%} and 2 ranks {shares.of_ranks:.1%}")


def idle(_: int) -> None:
    """The run must end well: after a failure the launcher does not wait for its ranks, whose time is then lost."""
    Path("spin.flg").write_text("Spin = {n : IF n=0 THEN 0 ELSE @(n-1) END}; QUERY = {: Spin(4000000000)};")
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    seconds_for([*on_ranks(4), "spin.flg", "-j", "2"])
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - start
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"one thread of work on 4 ranks of 2 workers: {used / wall:.2f} cores")


def slow_pipe(_: int) -> None:
    """The ranks write to the pipe themselves, since a launcher would take their output as fast as it comes."""
    Path("many.flg").write_text("QUERY = {: x,x*x,[x,x] ? x=1..10000000};")
    os.mkfifo("pipe")
    command = [*launcher(4), "sh", "-c", 'exec "$@" >pipe', "-", AMNO, "many.flg", "--all",
               "--stats-json", "stats.json"]
    lines = 0
    with subprocess.Popen(command), open("pipe", "rb", buffering=0) as pipe:
        while chunk := pipe.read(1 << 16):
            lines += chunk.count(b"\n")
            time.sleep(0.003)
    summary = json.loads(Path("stats.json").read_text())
    peak = max(rank["peak_memory_bytes"] for rank in summary["ranks"])
    print(f"{lines} answers from 4 ranks into a slow pipe: {peak / 2**20:.0f} MB at most in a rank;", end=" ")
    print(f"limited by {summary['limited_by']}")


def spread(_: int) -> None:
    summary = summary_of([*on_ranks(64), str(ROOT / "jobs/queens.flg"), "-D", "N=14", "--count"])
    shares = [rank["substitutions"] * 64 / summary["substitutions"] for rank in summary["ranks"]]
    print(f"14 queens on 64 ranks: {summary['answers']} answers;", end=" ")
    print(f"each rank made {min(shares):.2f} to {max(shares):.2f} of the mean substitutions")


def dump(rounds: int) -> None:
    command = [AMNO, str(CORE / "uts.flg"), "--all", "-j", "1"]
    dumping = [*command, "-o", "out", "--force"]
    ratios = [seconds_for(dumping) / seconds_for(command, output="text") for _ in range(rounds)]
    print(f"writing a dump takes {statistics.median(ratios):.2f} of the time of printing to a file")


def checkpoints(_: int) -> None:
    """Workers are busy all the time in this search, so the time for which they are not is the cost of the saves."""
    queens = [str(CORE / "queens.flg"), "-D", "N=16", "-o", "out", "--force", "--time-limit", "60"]
    summary = summary_of([*on_ranks(2), *queens, "--checkpoint", "saved", "--checkpoint-every", "10"])
    lost = 1 - summary["busy_seconds"] / (summary["workers"] * summary["search_seconds"])
    print(f"a minute of queens on 2 ranks with a checkpoint every 10 s: workers wait {lost:.2%} of the time")


MEASURES: dict[str, Callable[[int], None]] = {
    "queens": lambda rounds: throughput("queens", rounds),
    "langford": lambda rounds: throughput("langford", rounds),
    "uts": lambda rounds: throughput("uts", rounds),
    "idle": idle,
    "pipe": slow_pipe,
    "spread": spread,
    "dump": dump,
    "checkpoints": checkpoints,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of interleaved runs, of which the median counts")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(MEASURES)}; all by default")
    arguments = parser.parse_args()
    if not set(arguments.names) <= set(MEASURES):
        parser.error("unknown name")
    os.environ.update(AS_ROOT)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in arguments.names or MEASURES:
            MEASURES[name](arguments.rounds)


if __name__ == "__main__":
    main()
