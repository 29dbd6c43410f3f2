"""Groups that need two cores to themselves."""

import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import data
from measure import Command, measure, print_row, ratio
from suite import FEATURES, HERE, JOBS, Suite

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def on_workers(command: Command, count: int) -> Command:
    return replace(command, arguments=[*command.arguments, "-j", str(count)])


def on_ranks(command: Command, count: int) -> Command:
    return replace(command, arguments=["mpirun", "--oversubscribe", "-n", str(count), *command.arguments],
                   environment=AS_ROOT)


def twice_at_once(command: Command) -> Command:
    return Command(["sh", "-c", '"$@" & "$@" && wait $!', "-", *command.arguments],
                   f"{command.expected}\n{command.expected}")


@cache
def tak(x: int, y: int, z: int) -> int:
    return z if x <= y else tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))


@cache
def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def forks(suite: Suite) -> None:
    """Programs with no alternatives: the share of two independent copies' throughput that two cores reach"""
    grid = (JOBS / "edit_distance.flg", "-D", "Tiles=32", "-D", "Side=1100")
    # Too large for Python. The tests check one worker's result against plain loops at a smaller size.
    distance = subprocess.run([suite.amno, "-j", "1", *grid], capture_output=True, text=True, check=True).stdout
    programs: list[tuple[Path, str, list[str]]] = [
        (HERE / "core/tak.flg", f"{{:{tak(36, 24, 12)}}}", ["-D", "N=12"]),
        (JOBS / "fibonacci.flg", f"{{:{fibonacci(44)}}}", ["-D", "N=44"]),
        (grid[0], distance.strip(), list(grid[1:])),
        (HERE / "core/qsort.flg", f"{{:{data.sorted_hash(4_000_000)}}}", ["-D", "N=4000000"]),
    ]
    print_row("", "two copies s", "2 workers s", "share", "2 ranks s", "share")
    for program, expected, options in programs:
        alone = suite.run(program, expected, *options)
        copies, workers, ranks = suite.measure(twice_at_once(alone), on_workers(alone, 2), on_ranks(alone, 2))
        print_row(program.stem, f"{copies.wall:.2f}", f"{workers.wall:.2f}", ratio(copies.wall / 2, workers.wall),
                  f"{ranks.wall:.2f}", ratio(copies.wall / 2, ranks.wall))


def two_workers(suite: Suite) -> None:
    """Wall time of each program of core and more, on one worker and on two"""
    print_row("", "1 worker s", "2 workers s", "2 / 1", "less the start")
    # Only several workers need hwloc, whose loading is a large part of so short a run.
    nothing = suite.run(FEATURES / "nothing.flg", "{:1}")
    start_one, start_two = measure([nothing, on_workers(nothing, 2)], suite.folder, 10 * suite.rounds)
    print_row("start and end", f"{start_one.wall:.3f}", f"{start_two.wall:.3f}")
    for program in sorted(HERE.glob("core/*.flg")) + sorted(HERE.glob("more/*.flg")):
        alone = suite.as_stated(program)
        one, two = suite.measure(alone, on_workers(alone, 2))
        print_row(program.stem, f"{one.wall:.3f}", f"{two.wall:.3f}", ratio(two.wall, one.wall),
                  ratio(two.wall - start_two.wall, one.wall - start_one.wall))
