"""Groups that need two cores to themselves."""

import subprocess
from dataclasses import replace
from math import comb
from pathlib import Path
from typing import Callable

import results
from measure import Command, print_row, ratio
from suite import HERE, JOBS, Suite, stated
from two_copies import AS_ROOT, launcher, measure_shares


def on_workers(command: Command, count: int) -> Command:
    return replace(command, arguments=[*command.arguments, "-j", str(count)])


def on_ranks(command: Command, count: int) -> Command:
    return replace(command, arguments=[*launcher(count), *command.arguments], environment=AS_ROOT)


def uts_leaves(suite: Suite, size: int) -> int:
    twin = suite.twin(HERE / "core/uts.flg", "c")
    assert twin
    return int(subprocess.run([*twin.arguments, str(size)], capture_output=True, check=True).stdout)


def long_runs(suite: Suite) -> dict[str, Callable[[], Command]]:
    """Each takes one worker about 10 s or more on a fast core. Results are worked out on demand, as some are slow."""
    def path(name: str) -> Path:
        return next(file for folder in (HERE / "core", HERE / "more", JOBS) for file in folder.glob(f"{name}.flg"))

    def value(name: str, size: int, result: Callable[[int], int], *options: str) -> tuple[str, Callable[[], Command]]:
        return name, lambda: suite.run(path(name), f"{{:{result(size)}}}", "-D", f"N={size}", *options)

    # A search is repeated only where its next size would take too long.
    def count(name: str, size: int, result: Callable[[int], int], times: int = 1) -> tuple[str, Callable[[], Command]]:
        repeat = ["-q", f"{{: QUERY ? _=1..{times}}}"] if times > 1 else []
        return name, lambda: suite.run(path(name), str(times * result(size)), "-D", f"N={size}", "--count", "--all",
                                       *repeat)

    # One cube would need 6 GB. Each of these needs the sum before it, so there is still nothing to share.
    cubes = "0 >> (>> I=1..14) {sum : Count(Mult(x,Mult(x,x)),sum) ? x=Unary(Min(N,N+sum))}"
    return dict([
        count("derange", 11, results.derangements, times=4),
        count("knight", 24, lambda _: int(stated(path("knight"), "expect")), times=28),
        count("langford", 12, results.LANGFORD_PAIRINGS.__getitem__, times=3),
        value("nrev", 80_000, lambda n: n),
        value("peano", 400, lambda n: 14 * n ** 3, "-q", cubes),
        value("qsort", 20_000_000, results.sorted_hash),
        count("queens", 14, results.QUEENS.__getitem__, times=2),
        value("tak", 12, lambda n: results.tak(3 * n, 2 * n, n)),
        count("uts", 160_000, lambda n: uts_leaves(suite, n)),
        value("collatz", 7_500_000, results.most_collatz_steps),
        value("derivative", 4_800, results.sum_of_derivatives),
        count("money", 330, lambda n: n),
        count("parses", 14, results.catalan, times=5),
        count("splits", 38_000, lambda n: comb(n + 2, 2)),
        value("tree", 6_000_000, results.sum_of_depths),
        count("types", 10, results.TYPED_TERMS.__getitem__, times=6),
        count("zebra", 10_000, lambda n: n),
        value("fibonacci", 44, results.fibonacci),
        ("edit_distance", lambda: suite.run(path("edit_distance"), f"{{:{results.edit_distance(32 * 1000)}}}",
                                            "-D", "Tiles=32", "-D", "Side=1000")),
    ])


def forks(suite: Suite) -> None:
    """Programs with no alternatives: the share of two independent copies' throughput that two cores reach"""
    print_row("", "two copies s", "2 workers s", "share", "2 ranks s", "share")
    for name in ("tak", "fibonacci", "edit_distance", "qsort"):
        alone = long_runs(suite)[name]()
        shares = measure_shares(alone.arguments, suite.rounds, alone.expected)
        print_row(name, *(f"{figure:.2f}" for figure in (shares.copies_seconds, shares.workers_seconds,
                                                         shares.of_workers, shares.ranks_seconds, shares.of_ranks)))


def two_workers(suite: Suite) -> None:
    """Wall time of each program of core and more, sized to 10 s or more, on one worker and on two"""
    print_row("", "1 worker s", "2 workers s", "2 / 1", "peak MB", "on 2")
    for program in sorted(HERE.glob("core/*.flg")) + sorted(HERE.glob("more/*.flg")):
        alone = long_runs(suite)[program.stem]()
        one, two = suite.measure(alone, on_workers(alone, 2))
        print_row(program.stem, f"{one.wall:.2f}", f"{two.wall:.2f}", ratio(two.wall, one.wall),
                  f"{one.megabytes:.0f}", f"{two.megabytes:.0f}")


def second_worker(suite: Suite) -> None:
    """Processor time of every benchmark and job on two workers, over that on one"""
    print_row("", "1 worker s", "2 workers s", "2 / 1")
    for program in sorted([*HERE.glob("core/*.flg"), *HERE.glob("more/*.flg"), *JOBS.glob("[a-z]*.flg")]):
        command = replace(suite.as_stated(program), in_any_order=True)
        one, two = suite.measure(command, on_workers(command, 2))
        print_row(program.stem, f"{one.processor:.3f}", f"{two.processor:.3f}", ratio(two.processor, one.processor))
