"""Groups that each measure one feature. A group's docstring is its heading."""

from dataclasses import replace
from typing import Callable

import data
import results
from constraints import domains
from everyday import capture, maps, words
from joins import cliffs, join_orders, sql
from loading import loading
from measure import Command, Cost, measure, print_row, ratio
from parallel import forks, on_ranks, second_worker, two_workers
from recursion import memo, memo_growth
from sharing import fixpoint_memory, fixpoints, host_tables, inner
from suite import FEATURES, HERE, JOBS, SWIPL, Suite, stated
from tools import profile, why

MILLION = 1_000_000
# The lengths of the shortest Golomb rulers, by their number of marks.
SHORTEST_RULERS = {7: 25, 8: 34, 9: 44, 10: 55, 11: 72}


def sum_up_to(count: int) -> int:
    return count * (count + 1) // 2


def growth(suite: Suite) -> None:
    """Processor time and memory at a size, and at ten times that size"""
    programs: list[tuple[str, int, Callable[[int], int]]] = [
        ("core/qsort", 200_000, results.sorted_hash),
        ("features/deep", MILLION, sum_up_to),
        ("features/open_list", MILLION, sum_up_to),
        ("features/edges", MILLION, sum_up_to),
    ]
    print_row("", "size", "s", "s at 10x", "time grows", "peak MB", "MB at 10x")
    for name, size, result in programs:
        program = HERE / f"{name}.flg"
        commands = [suite.run(program, f"{{:{result(n)}}}", "-D", f"N={n}") for n in (size, 10 * size)]
        small, big = suite.measure(*commands)
        print_row(program.stem, str(size), f"{small.processor:.3f}", f"{big.processor:.3f}",
                  ratio(big.processor, small.processor), f"{small.megabytes:.1f}", f"{big.megabytes:.1f}")


def split(suite: Suite) -> None:
    """With a split forced every 1,000 substitutions: the share of them that run in specialised directions"""
    print_row("", "substitutions", "specialised", "user s", "s unsplit")
    for name in ("queens", "knight", "uts"):
        whole = suite.as_stated(HERE / "core" / f"{name}.flg", reads_statistics=True)
        forced, unsplit = suite.measure(replace(whole, environment={"AMNO_TEST_SPLIT_EVERY": "1000"}), whole)
        print_row(name, f"{forced.substitutions:.0f}", f"{1 - forced.general_substitutions / forced.substitutions:.2%}",
                  f"{forced.user:.3f}", f"{unsplit.user:.3f}")


def startup(suite: Suite) -> None:
    """Wall time of a trivial program with no options, and of `swipl -g halt`"""
    commands = [Command([suite.amno, str(FEATURES / "nothing.flg")], "{:1}"), Command(["swipl", "-g", "halt"], "")]
    own, peer = measure(commands, suite.folder, 10 * suite.rounds)
    print_row("", "amno ms", "swipl ms", "amno / swipl")
    print_row("start and end", f"{own.wall * 1000:.1f}", f"{peer.wall * 1000:.1f}", ratio(own.wall, peer.wall))


def tables(suite: Suite) -> None:
    """A table of a million rows: processor time to load it and look one up, and to walk 3 million steps in it"""
    order, steps = data.cycle(MILLION), 3 * MILLION + 7
    rows = data.cycle_rows(order)
    csv, prolog, source = (data.table(suite.folder / f"cycle{suffix}", rows) for suffix in (".csv", ".pl", ".flg"))

    def walk(relation: str, count: int, end: int) -> Command:
        return suite.run(FEATURES / "walk.flg", f"{{:{end}}}", "--data", f"Next={csv}", "-q",
                         f"{{:{relation}({count},0)}}")

    load, facts, consult, forward, backward = suite.measure(
        walk("Forward", 1, order[1]),
        suite.run(source, f"{{:{order[1]}}}", "-q", "{:Next(0)}"),
        Command(["swipl", "-g", "edge(0,X), print(X), nl", "-t", "halt", str(prolog)], str(order[1])),
        walk("Forward", steps, order[steps % MILLION]),
        walk("Backward", steps, order[-steps % MILLION]),
    )
    print_row("", "s", "peak MB", "/ swipl")
    for name, cost in (("load from CSV", load), ("load from source", facts), ("swipl consults", consult)):
        print_row(name, f"{cost.processor:.3f}", f"{cost.megabytes:.1f}", ratio(cost.processor, consult.processor))
    first, second = forward.processor - load.processor, backward.processor - load.processor
    print_row("", "s less loading", "", "/ first")
    print_row("walk by first column", f"{first:.3f}")
    print_row("walk by second column", f"{second:.3f}", "", ratio(second, first))


def first_fail(suite: Suite) -> None:
    """The graph colouring job under each --select"""
    program = JOBS / "colouring.flg"
    flow, fewest = suite.measure(*(suite.run(program, stated(program, "expect"), "--select", select,
                                             reads_statistics=True) for select in ("flow", "first-fail")))
    print_row("", "substitutions", "user s", "flow / this")
    for name, cost in (("flow", flow), ("first-fail", fewest)):
        print_row(name, f"{cost.substitutions:.0f}", f"{cost.user:.3f}", ratio(flow.substitutions, cost.substitutions))


def search(suite: Suite) -> None:
    """Queens under each --search"""
    names = ("depth", "breadth", "best")
    costs = suite.measure(*(suite.as_stated(HERE / "core" / "queens.flg", "--search", name) for name in names))
    print_row("", "processor s", "peak MB", "/ depth")
    for name, cost in zip(names, costs):
        print_row(name, f"{cost.processor:.3f}", f"{cost.megabytes:.1f}", ratio(cost.processor, costs[0].processor))


def composed(suite: Suite) -> None:
    """Instructions for 10 queens in plain graphs, and with the standard modules and compositions"""
    commands = [suite.run(program, "724", "-D", "N=10", "--count", "--all")
                for program in (HERE / "core" / "queens.flg", FEATURES / "composed_queens.flg")]
    plain, point_free = measure(commands, suite.folder, 1, counts_instructions=True)
    print_row("", "instructions", "/ plain")
    print_row("plain", f"{plain.instructions:.0f}")
    print_row("composed", f"{point_free.instructions:.0f}", f"{point_free.instructions / plain.instructions:.3f}")


def closure(suite: Suite) -> None:
    """Closure from one point of a random graph, less the time to load it, beside tabling in SWI-Prolog"""
    def load_and_reach(edges: int) -> list[Command]:
        csv = data.table(suite.folder / f"graph-{edges}.csv", data.graph_rows(edges))
        degree, size = data.image_size(suite.folder, edges)
        options = ["--data", f"Edge={csv}", "--count", "--all"]
        return [suite.run(FEATURES / "closure.flg", str(degree), *options, "-q", "{:Edge(0)}"),
                suite.run(FEATURES / "closure.flg", str(size), *options)]

    facts = data.table(suite.folder / f"graph-{MILLION}.pl", data.graph_rows(MILLION))
    tabled = Command([*SWIPL, str(FEATURES / "closure.pl"), "--", str(facts)],
                     str(data.image_size(suite.folder, MILLION)[1]))
    load, small, big_load, big, peer = suite.measure(*load_and_reach(MILLION), *load_and_reach(10 * MILLION), tabled)
    seconds, big_seconds = small.processor - load.processor, big.processor - big_load.processor
    print_row("", "s", "s with loading", "peak MB")
    print_row("a million edges", f"{seconds:.3f}", f"{small.processor:.3f}", f"{small.megabytes:.1f}")
    print_row("swipl", f"{peer.own_seconds:.3f}", f"{peer.processor:.3f}", f"{peer.megabytes:.1f}")
    print_row("amno / swipl", ratio(seconds, peer.own_seconds))
    print_row("ten million edges", f"{big_seconds:.3f}", f"{big.processor:.3f}", f"{big.megabytes:.1f}")
    print_row("grows", ratio(big_seconds, seconds), ratio(big.processor, small.processor),
              ratio(big.megabytes, small.megabytes))


def sets(suite: Suite) -> None:
    """Set over a million answers, beside setof/3 in SWI-Prolog"""
    program = FEATURES / "set.flg"
    twin = suite.twin(program, "swipl")
    assert twin
    own, peer = suite.measure(suite.as_stated(program), twin)
    print_row("", "processor s", "peak MB", "amno / this")
    print_row("amno", f"{own.processor:.3f}", f"{own.megabytes:.1f}")
    print_row("swipl", f"{peer.processor:.3f}", f"{peer.megabytes:.1f}", ratio(own.processor, peer.processor))


def negation(suite: Suite) -> None:
    """Not inside Not"""
    depths = (10_000, 100_000)
    costs = suite.measure(*(suite.run(FEATURES / "nested_not.flg", f"{{:{n}}}", "-D", f"N={n}") for n in depths))
    print_row("", "processor s", "peak MB")
    for depth, cost in zip(depths, costs):
        print_row(f"{depth} deep", f"{cost.processor:.3f}", f"{cost.megabytes:.1f}")


def ruler(suite: Suite, marks: int, *options: str) -> Command:
    # Several rulers may be shortest, so only the length is asked for.
    return suite.run(JOBS / "golomb.flg", f"{{:{SHORTEST_RULERS[marks]}}}", "--minimize", "1", "-D", f"N={marks}", "-q",
                     "QUERY >> {length,_ : length}", *options, reads_statistics=True)


def print_work(name: str, cost: Cost, other: Cost) -> None:
    print_row(name, f"{cost.substitutions:.0f}", f"{cost.wall:.3f}", ratio(cost.substitutions, other.substitutions))


def beats(suite: Suite) -> None:
    """The shortest Golomb ruler of 8 marks, with Beats and without"""
    pruned, whole = suite.measure(ruler(suite, 8), ruler(suite, 8, "-D", "Promising={_:}"))
    print_row("", "substitutions", "wall s", "/ with Beats")
    print_work("with Beats", pruned, pruned)
    print_work("without", whole, pruned)


def beats_on_ranks(suite: Suite) -> None:
    """The shortest Golomb ruler of 11 marks on one worker, and in the median of five runs on 8 ranks"""
    alone = ruler(suite, 11)
    (one,), (eight,) = measure([alone], suite.folder, 1), measure([on_ranks(alone, 8)], suite.folder, 5)
    print_row("", "substitutions", "wall s", "/ one worker")
    print_work("one worker", one, one)
    print_work("8 ranks", eight, one)


def dumps(suite: Suite) -> None:
    """Five million answers of three integers, printed to a file and written to a dump, and then counted there"""
    count, file = 5 * MILLION, suite.folder / "answers"
    query = f"{{: n,[n%7,n/7] ? n=1..{count}}}"
    run = [suite.amno, "-j", "1", "--all", str(FEATURES / "nothing.flg"), "-q", query]
    scripts = {
        "print": '"$@" >"$0.txt" && wc -l <"$0.txt"',
        "dump": '"$@" --force -o "$0.dump" && "$1" show --count "$0.dump"',
        "show the dump": '"$1" show "$0.dump" >"$0.txt" && wc -l <"$0.txt"',
    }
    costs = suite.measure(*(Command(["sh", "-c", script, str(file), *run], str(count)) for script in scripts.values()))
    for suffix in (".txt", ".dump"):
        file.with_suffix(suffix).unlink()
    print_row("", "wall s", "processor s", "peak MB", "wall / print")
    for name, cost in zip(scripts, costs):
        print_row(name, f"{cost.wall:.3f}", f"{cost.processor:.3f}", f"{cost.megabytes:.1f}",
                  ratio(cost.wall, costs[0].wall))


GROUPS: dict[str, Callable[[Suite], None]] = {
    "growth": growth,
    "split": split,
    "startup": startup,
    "tables": tables,
    "first-fail": first_fail,
    "search": search,
    "composed": composed,
    "capture": capture,
    "maps": maps,
    "words": words,
    "cliffs": cliffs,
    "join-orders": join_orders,
    "sql": sql,
    "memo": memo,
    "memo-growth": memo_growth,
    "domains": domains,
    "closure": closure,
    "set": sets,
    "not": negation,
    "beats": beats,
    "beats-on-ranks": beats_on_ranks,
    "dumps": dumps,
    "loading": loading,
    "why": why,
    "profile": profile,
    "forks": forks,
    "inner": inner,
    "fixpoints": fixpoints,
    "fixpoint-memory": fixpoint_memory,
    "host-tables": host_tables,
    "second-worker": second_worker,
    "two-workers": two_workers,
}
