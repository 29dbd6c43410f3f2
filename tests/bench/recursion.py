"""The groups for remembered relations."""

import shutil
import statistics
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from joins import write_rows
from measure import Command, print_row, ratio
from suite import FEATURES, HERE, SWIPL, Suite, stated

Tables = Mapping[str, Sequence[Sequence[int]]]
MILLION = 1_000_000


class Draw:
    """A linear congruence, which gives the same numbers in every version of Python."""

    def __init__(self, seed: int) -> None:
        self.state = seed

    def below(self, bound: int) -> int:
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 33) % bound

    def pairs(self, count: int, lefts: int, rights: int) -> list[tuple[int, int]]:
        found: set[tuple[int, int]] = set()
        while len(found) < count:
            found.add((self.below(lefts), self.below(rights)))
        return sorted(found)


def workloads() -> Iterator[tuple[str, Tables]]:
    yield "tc", {"edge": Draw(1).pairs(4800, 1200, 1200)}
    draw = Draw(2)
    yield "sg", {"parent": sorted({(node, node - node % 250 - 250 + draw.below(250))
                                   for node in range(250, 5000) for _ in range(2)})}
    draw = Draw(3)
    yield "andersen", {"addr": draw.pairs(320, 1600, 120), "assign": draw.pairs(1600, 1600, 1600),
                       "load": draw.pairs(320, 1600, 1600), "store": draw.pairs(160, 1600, 1600)}
    draw = Draw(4)
    yield "paths", {"road": [(*ends, 1 + draw.below(100)) for ends in draw.pairs(2500, 500, 500)]}
    draw = Draw(5)
    yield "knapsack", {"item": [(item, 1 + draw.below(100), 1 + draw.below(1000)) for item in range(1, 201)]}
    draw = Draw(6)
    yield "cyk", {"production": [(head, *divmod(body, 4)) for head in range(4) for _, body in draw.pairs(3, 1, 16)],
                  "word": [(head, token) for head in range(4) for token in range(3) if token != head % 3],
                  "token": [(place, draw.below(3)) for place in range(90)]}


# SQLite cannot group inside a recursion. For the two that it can do, the index that it is best with.
SQLITE_INDEXES = {"tc": "edge(a,b)", "sg": "parent(b,a)"}


def twins(suite: Suite, program: Path, tables: Tables) -> Iterator[tuple[str, Command]]:
    expected = stated(program, "expect").strip("{:}")
    facts, sql = program.with_suffix(".facts"), program.with_suffix(".sql")
    yield "swipl", Command([*SWIPL, "--table-space=3g", str(program.with_suffix(".pl"))], expected)
    if program.with_suffix(".lp").exists():
        # Its status tells what it found, and is never 0.
        yield "clingo", Command(["sh", "-c", '"$0" -V0 "$@" | head -n 1', suite.from_conda("clingo", "clingo"),
                                 str(facts), str(program.with_suffix(".lp"))], expected)
    if not sql.exists():
        return
    (name, rows), = tables.items()
    data = program.with_name(f"{program.stem}-{name}.csv")
    create = f"CREATE TABLE {name}({','.join(f'{column} INT' for column in 'abc'[:len(rows[0])])})"
    yield "duckdb", Command([suite.from_conda("duckdb", "duckdb-cli"), "-csv", "-noheader", "-c", "SET threads=1",
                             "-c", create, "-c", f"COPY {name} FROM '{data}' (HEADER false)", "-c", sql.read_text()],
                            expected)
    if program.stem in SQLITE_INDEXES:
        yield "sqlite", Command(["sqlite3", ":memory:", "PRAGMA temp_store=MEMORY", create,
                                 f".import --csv '{data}' {name}", f"CREATE INDEX i ON {SQLITE_INDEXES[program.stem]}",
                                 f".read '{sql}'"], expected)


def memo(suite: Suite) -> None:
    """Six recursive programs beside SWI-Prolog's tabling, clingo, DuckDB on one thread, and SQLite"""
    folder = shutil.copytree(HERE / "memo", suite.folder / "memo", dirs_exist_ok=True)
    print_row("", "processor s", "peak MB", "amno / this")
    to_fastest, to_prolog = [], []
    for name, tables in workloads():
        program = folder / f"{name}.flg"
        for table, rows in tables.items():
            write_rows(folder / f"{name}-{table}.csv", rows)
        program.with_suffix(".facts").write_text(
            "".join(f"{table}({','.join(map(str, row))}).\n" for table, rows in tables.items() for row in rows))
        peers = dict(twins(suite, program, tables))
        own, *others = suite.measure(suite.as_stated(program), *peers.values())
        print_row(f"{name:<12}amno", f"{own.processor:.3f}", f"{own.megabytes:.1f}")
        for peer, cost in zip(peers, others):
            print_row(f"{'':<12}{peer}", f"{cost.processor:.3f}", f"{cost.megabytes:.1f}",
                      f"{own.processor / cost.processor:.3f}")
        to_fastest.append(own.processor / min(cost.processor for cost in others))
        to_prolog.append(own.processor / others[0].processor)
    print(f"geometric mean of amno / the fastest peer: {statistics.geometric_mean(to_fastest):.3f}")
    print(f"geometric mean of amno / swipl: {statistics.geometric_mean(to_prolog):.3f}")


def memo_growth(suite: Suite) -> None:
    """Remembered pairs, a chain of rows and a Closure, each at two sizes"""
    program = FEATURES / "remembered.flg"

    def chain(rows: int) -> Command:
        table = write_rows(suite.folder / f"chain-{rows}.csv", ((n, n + 1) for n in range(1, rows + 1)))
        return suite.run(program, str(rows), "-q", "{: After(1)}", "--count", "--data", f"Next={table}")

    def pairs(count: int) -> Command:
        return suite.run(program, f"{{:{count}}}", "-q", "Pairs", "-D", f"N={count}")

    def closure(count: int) -> Command:
        return suite.run(program, f"{{:{count}}}", "-q", "Points", "-D", f"N={count}")

    print_row("", "processor s", "peak MB", "time grows", "memory grows", "bytes each")
    for make, size in (chain, MILLION // 10), (pairs, MILLION), (closure, MILLION):
        small, big = suite.measure(make(size), make(10 * size))
        print_row(f"{make.__name__}, {size}", f"{small.processor:.3f}", f"{small.megabytes:.1f}",
                  ratio(big.processor, small.processor), ratio(big.megabytes, small.megabytes),
                  f"{(big.megabytes - small.megabytes) * 2**20 / (9 * size):.1f}")
