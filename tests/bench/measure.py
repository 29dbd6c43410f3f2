"""Running commands in turn, checking what they print, and taking the median of what they cost."""

import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import time
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Mapping, Sequence


class BenchmarkError(Exception):
    """A command failed or gave a wrong result, so its figures mean nothing."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    expected: str  # standard output, less the last line feed
    environment: Mapping[str, str] = field(default_factory=dict)
    reads_statistics: bool = False  # amno alone
    in_any_order: bool = False  # of its lines


@dataclass
class Cost:
    user: float = 0
    system: float = 0
    wall: float = 0
    megabytes: float = 0
    instructions: float = 0
    own_seconds: float = 0  # what the command reports for the part that counts, as `seconds: X` on standard error
    substitutions: float = 0
    general_substitutions: float = 0

    @property
    def processor(self) -> float:
        return self.user + self.system


def run_once(command: Command, folder: Path, counts_instructions: bool) -> Cost:
    peak, profile, report = folder / "peak", folder / "callgrind.out", folder / "statistics.json"
    # A child of this process would begin with this process's peak memory; a child of GNU time begins with little.
    arguments = ["time", "-f", "%M", "-o", str(peak)]
    if counts_instructions:
        arguments += ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={profile}"]
    arguments += command.arguments
    if command.reads_statistics:
        report.unlink(missing_ok=True)
        arguments += ["--stats-json", str(report)]

    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(arguments, env={**os.environ, **command.environment}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, check=False)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    output = done.stdout.removesuffix("\n")
    is_right = output == command.expected or (
        command.in_any_order and sorted(output.split("\n")) == sorted(command.expected.split("\n")))
    if done.returncode != 0 or not is_right:
        raise BenchmarkError(f"{shlex.join(command.arguments)}\nended with status {done.returncode} and printed "
                             f"{output[:200]!r}, where {command.expected!r} is right\n{done.stderr[:2000]}")

    cost = Cost(after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime, wall,
                int(peak.read_text()) / 1024)
    if own := re.search(r"^seconds: (\S+)$", done.stderr, re.MULTILINE):
        cost.own_seconds = float(own[1])
    if counts_instructions:
        cost.instructions = int(re.findall(rb"^(?:summary|totals): (\d+)", profile.read_bytes(), re.MULTILINE)[0])
    if command.reads_statistics:
        counters = json.loads(report.read_text())
        cost.substitutions = counters["substitutions"]
        cost.general_substitutions = counters["general_substitutions"]
    return cost


def median(costs: Sequence[Cost]) -> Cost:
    figures: list[float] = [statistics.median(column) for column in zip(*map(astuple, costs))]
    return Cost(*figures)


def measure(commands: Sequence[Command], folder: Path, rounds: int, counts_instructions: bool = False) -> list[Cost]:
    """Each round runs every command once, so a drift in the host's speed falls on all alike."""
    runs = [[run_once(command, folder, counts_instructions) for command in commands] for _ in range(rounds)]
    return [median(costs) for costs in zip(*runs)]


def ratio(part: float, whole: float) -> str:
    return f"{part / whole:.2f}" if whole > 0 else "-"


def print_row(name: str, *cells: str) -> None:
    print(f"{name:<24}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
