"""Groups for inner searches, fixpoints and tables on several workers and ranks."""

import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator, Sequence

import results
from joins import write_rows
from measure import BenchmarkError, Command, print_row, ratio
from parallel import on_ranks, on_workers
from recursion import Draw
from suite import HERE, JOBS, Suite
from two_copies import AS_ROOT, launcher

MILLION = 1_000_000


def statistics_of(suite: Suite, command: Command) -> dict[str, Any]:
    suite.measure(replace(command, reads_statistics=True))
    found: dict[str, Any] = json.loads((suite.folder / "statistics.json").read_text())
    return found


def inner(suite: Suite) -> None:
    """Inner searches over 14 queens: the share of the time for which two cores are busy, and their substitutions"""
    boards = "{: Place(Upto(1,N),[])}"
    count = f"{{:{results.QUEENS[14]}}}"
    queries = [("Count", f"{{: Count[{boards}]}}", count),
               ("Set", f"{{: Fold[{{n,_ : n+1}}](0,Set[{boards}])}}", count),
               ("failing Not", "{: 1 ? Not[{: ? Place(Upto(1,N),[])=[0|_]}]}", "{:1}")]
    program = suite.folder / "inner.flg"
    program.write_text("USE Lists;\n" + (JOBS / "queens.flg").read_text())
    print_row("", "2 workers", "work / 1's", "2 ranks", "work / 1's")
    for name, query, expected in queries:
        alone = suite.run(program, expected, "-D", "N=14", "-q", query)
        one = statistics_of(suite, alone)
        cells = []
        for command in (on_workers(alone, 2), on_ranks(alone, 2)):
            two = statistics_of(suite, command)
            cells += [f"{two['busy_seconds'] / two['search_seconds'] / 2:.0%}",
                      ratio(two["substitutions"], one["substitutions"])]
        print_row(name, *cells)


def large_fixpoints(folder: Path) -> Iterator[tuple[str, Path]]:
    """The programs of the memo group, at sizes that take one worker some 10 s; and tc with four very heavy nodes."""
    def prepare(name: str, program: str, table: str, rows: Sequence[Sequence[int]]) -> tuple[str, Path]:
        (folder / name).mkdir(exist_ok=True)
        write_rows(folder / name / f"{program}-{table}.csv", rows)
        return name, Path(shutil.copy(HERE / f"memo/{program}.flg", folder / name))

    yield prepare("tc", "tc", "edge", Draw(1).pairs(17600, 4400, 4400))
    draw = Draw(2)
    yield prepare("sg", "sg", "parent", sorted({(node, node - node % 1000 - 1000 + draw.below(1000))
                                                for node in range(1000, 20000) for _ in range(2)}))
    draw = Draw(4)
    yield prepare("paths", "paths", "road", [(*ends, 1 + draw.below(100)) for ends in draw.pairs(9000, 1800, 1800)])
    hubs = {edge for hub in range(4) for node in range(3000) for edge in ((hub, node), (node, hub))}
    yield prepare("tc-heavy", "tc", "edge", sorted(hubs | set(Draw(7).pairs(3000, 3000, 3000))))


def output_of(command: Command) -> str:
    return subprocess.run(command.arguments, capture_output=True, check=True, text=True).stdout.strip()


def fixpoints(suite: Suite) -> None:
    """Large fixpoints: how many times as fast two workers and two ranks are. They must agree with one worker"""
    print_row("", "1 worker s", "2 workers", "2 ranks")
    for name, program in large_fixpoints(suite.folder):
        alone = suite.run(program, output_of(on_workers(suite.run(program, ""), 2)))
        one, workers, ranks = suite.measure(alone, on_workers(alone, 2), on_ranks(alone, 2))
        print_row(name, f"{one.wall:.1f}", ratio(one.wall, workers.wall), ratio(one.wall, ranks.wall))


def fixpoint_memory(suite: Suite) -> None:
    """A Closure and a Memo on four ranks, each limited to half of the memory that one rank needs"""
    size = 12 * MILLION
    step = f"{{x : ((2*x+1)%{size} | 3*x%{size} | (x+7)%{size})}}"
    print_row("", "1 rank MB", "limit MB", "largest of 4")
    for name, relation in (("Closure", f"Closure[{step}](0)"), ("Memo", "Seen")):
        program = suite.folder / "reach.flg"
        program.write_text(f"Step = {step};\nSeen = Memo[{{: 0}} | {{: Step(@)}}];\n"
                           f"QUERY = {{: Count[{{: {relation}}}]}};\n")
        alone = suite.run(program, f"{{:{size}}}")
        whole = statistics_of(suite, alone)["peak_memory_bytes"] >> 20
        limited = replace(alone, arguments=[*alone.arguments, "--memory-limit", f"{whole // 2}M"])
        ranks = statistics_of(suite, on_ranks(limited, 4))["ranks"]
        print_row(name, str(whole), str(whole // 2), str(max(rank["peak_memory_bytes"] for rank in ranks) >> 20))


def proportional_megabytes(arguments: Sequence[str], marker: Path) -> float:
    """Of the amno processes that name the marker, once the first answer has come."""
    with subprocess.Popen(arguments, env={**os.environ, **AS_ROOT}, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as run:
        assert run.stdout
        if not run.stdout.readline():
            raise BenchmarkError(f"{arguments} gave no answer")
        time.sleep(2)
        kilobytes = 0
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "comm").read_text() == "amno\n" and str(marker) in (process / "cmdline").read_text():
                    kilobytes += int(re.findall(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.M)[0])
            except OSError:
                continue
        run.terminate()
    return kilobytes / 1024


def host_tables(suite: Suite) -> None:
    """The proportional set size that a table of a million rows adds, while every rank looks rows up in it"""
    print_row("", "1 rank MB", "8 ranks MB", "8 / 1")
    for name, row in (("numbers", "{0},{1},{2}"), ("text", "{0},name {1},town {2}")):
        sizes = []
        for rows in (100, MILLION):
            table, program = suite.folder / "people.csv", suite.folder / "people.flg"
            table.write_text("".join(row.format(i, i * 7919 % rows, i % 1000) + "\n" for i in range(rows)))
            program.write_text('Row = CSV "people.csv" {1:2,3};\n'
                               f"QUERY = {{: n ? n=0..Pow(10,15) & Row(n%{rows})=a,b & n%MILLION=0}};\n"
                               f"MILLION = {MILLION};\n")
            alone = [suite.amno, str(program), "-j", "1", "--all"]
            sizes.append([proportional_megabytes(command, program) for command in (alone, [*launcher(8), *alone])])
        one, eight = (large - small for small, large in zip(*sizes))
        print_row(name, f"{one:.0f}", f"{eight:.0f}", ratio(eight, one))
