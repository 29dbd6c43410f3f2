"""Works out each job's result without amno, and compares it with the job's `// expect:` lines."""

import ast
import csv
import itertools
import json
import re
import sys
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Callable, Hashable, Iterable, Iterator, Optional, Sequence, TypeVar, Union

JOBS = Path(__file__).resolve().parent.parent.parent / "jobs"
Node = TypeVar("Node", bound=Hashable)
Lines = Iterable[str]


class Term(str):
    """Text that is a value already, and takes no quotes."""


def show(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(show, value)) + "]"
    return f'"{value}"' if isinstance(value, str) and not isinstance(value, Term) else str(value)


def answer(*outputs: object) -> str:
    return "{:" + ",".join(map(show, outputs)) + "}"


def source(job: str) -> str:
    return (JOBS / f"{job}.flg").read_text(encoding="utf-8")


def table(name: str) -> list[dict[str, str]]:
    with (JOBS / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def distances(start: Node, step: Callable[[Node], Iterable[Node]], goal: Optional[Node] = None) -> dict[Node, int]:
    found, queue = {start: 0}, [start]
    for node in queue:
        if node == goal:
            break
        for near in step(node):
            if near not in found:
                found[near] = found[node] + 1
                queue.append(near)
    return found


def assignments(values: Sequence[int], pairs: Sequence[tuple[int, int]], given: dict[int, int]) -> Iterator[list[int]]:
    """Every way to give the numbered points values, so that the two of each pair differ."""
    neighbours: dict[int, list[int]] = {}
    for a, b in pairs:
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)

    def extend(chosen: dict[int, int]) -> Iterator[list[int]]:
        free = {point: set(values) - {chosen.get(other) for other in others}
                for point, others in neighbours.items() if point not in chosen}
        if not free:
            yield [chosen[point] for point in sorted(chosen)]
            return
        point = min(free, key=lambda each: len(free[each]))
        for value in free[point]:
            yield from extend({**chosen, point: value})

    return extend(given)


def queens() -> Lines:
    return (answer(rows) for rows in itertools.permutations(range(1, 7))
            if all(abs(rows[a] - rows[b]) != b - a for a, b in itertools.combinations(range(6), 2)))


def zebra() -> Lines:
    orders = list(itertools.permutations(range(5)))
    nations = ["Englishman", "Spaniard", "Ukrainian", "Norwegian", "Japanese"]
    return (answer(nations[homes.index(striped)], nations[homes.index(water)])
            for red, green, ivory, yellow, blue in orders if green == ivory + 1
            for homes in orders if homes[0] == red and homes[3] == 0 and blue == 1
            for coffee, tea, milk, juice, water in orders if (coffee, tea, milk) == (green, homes[2], 2)
            for gold, kools, chesterfield, lucky, parliament in orders
            if (kools, lucky, parliament) == (yellow, juice, homes[4])
            for dog, snails, fox, horse, striped in orders
            if (dog, snails) == (homes[1], gold) and abs(chesterfield - fox) == 1 and abs(kools - horse) == 1)


def money() -> Lines:
    # A carry out of the last column is 1, so that is m.
    for s, e, n, d, o, r, y in itertools.permutations([0, 2, 3, 4, 5, 6, 7, 8, 9], 7):
        send, more = 1000 * s + 100 * e + 10 * n + d, 1000 + 100 * o + 10 * r + e
        if s and send + more == 10000 + 1000 * o + 100 * n + 10 * e + y:
            yield answer(send, more, send + more)


def solutions_of_sudoku(given: dict[int, int]) -> Lines:
    unequal = [(a, b) for a, b in itertools.combinations(range(81), 2)
               if a // 9 == b // 9 or a % 9 == b % 9 or (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3)]
    for grid in assignments(range(1, 10), unequal, given):
        yield answer([grid[row:row + 9] for row in range(0, 81, 9)])


def sudoku() -> Lines:
    cells = re.findall(r"[1-9_]", source("sudoku").split("\nPuzzle =")[1].split(";")[0])
    return solutions_of_sudoku({i: int(cell) for i, cell in enumerate(cells) if cell != "_"})


def colouring() -> Lines:
    edges = [(int(a), int(b)) for a, b in re.findall(r"Apart\(m(\d+),m(\d+)\)", source("colouring"))]
    for masts in assignments([1, 2, 3], edges, {edges[0][0]: 1, edges[0][1]: 2}):
        yield answer([masts[row:row + 8] for row in range(0, 64, 8)])


Type = Union[int, tuple["Type", "Type"]]


def principal_type(term: str) -> Optional[Term]:
    """`term` is in prefix form: \\xBODY, .FUNCTION ARGUMENT, or a letter."""
    letters, fresh = iter(term), itertools.count()
    bound: dict[int, Type] = {}
    names: dict[int, int] = {}

    def solved(t: Type) -> Type:
        return (solved(t[0]), solved(t[1])) if isinstance(t, tuple) else solved(bound[t]) if t in bound else t

    def holds(t: Type, variable: int) -> bool:
        return any(holds(part, variable) for part in t) if isinstance(t, tuple) else t == variable

    def unify(a: Type, b: Type) -> None:
        a, b = solved(a), solved(b)
        if isinstance(a, tuple) and isinstance(b, tuple):
            unify(a[0], b[0])
            unify(a[1], b[1])
        elif isinstance(a, tuple):
            unify(b, a)
        elif a != b:
            if holds(b, a):
                raise TypeError
            bound[a] = b

    def infer(context: dict[str, Type]) -> Type:
        letter, unknown = next(letters), next(fresh)
        if letter == "\\":
            return unknown, infer({**context, next(letters): unknown})
        if letter == ".":
            unify(infer(context), (infer(context), unknown))
            return unknown
        return context[letter]

    def text(t: Type) -> str:
        if isinstance(t, tuple):
            return f"Arrow({text(t[0])},{text(t[1])})"
        return f"x{names.setdefault(t, len(names) + 1)}"

    try:
        return Term(text(solved(infer({}))))
    except TypeError:
        return None


def types() -> Lines:
    terms = {"identity": r"\xx", "constant": r"\x\yx", "hidden": r"\x\xx", "compose": r"\f\g\x.f.gx",
             "twice": r"\f\x.f.fx", "omega": r"\x.xx"}
    return (answer(name, found) for name, term in terms.items() if (found := principal_type(term)))


def parser() -> Lines:
    def tree(node: ast.expr) -> Term:
        if isinstance(node, ast.BinOp):
            return Term(f"{'Plus' if isinstance(node.op, ast.Add) else 'Times'}({tree(node.left)},{tree(node.right)})")
        return Term(f'Letter("{ast.unparse(node)}")')

    yield answer("parsed", tree(ast.parse("a*(b+c)+d", mode="eval").body))
    x, y, z = map(ast.Name, "xyz")
    yield answer("printed", ast.unparse(ast.BinOp(ast.BinOp(x, ast.Add(), y), ast.Mult(), z)).replace(" ", ""))


def synthesis() -> Lines:
    # Within five nodes, a program that gives integers is a leaf, or one test of four leaves.
    examples = {4: 4, 7: 7, 0: 9}
    leaves = {"Input": list(examples), **{f"Constant({k})": [k] * len(examples) for k in range(11)}}
    programs = dict(leaves)
    for parts in itertools.product(leaves, repeat=4):
        cases = zip(*(leaves[part] for part in parts))
        programs[f"IfSame({','.join(parts)})"] = [c if a == b else d for a, b, c, d in cases]
    return (answer(Term(program)) for program, values in programs.items() if values == list(examples.values()))


def trains() -> Lines:
    journeys = [[train] for train in table("trains.csv") if train["From"] == "Lisbon"]
    for legs in journeys:
        place, hour = legs[-1]["To"], int(legs[-1]["Arrives"])
        if place == "Madrid":
            yield answer(sum(int(leg["Fare"]) for leg in legs), hour, [leg["To"] for leg in legs[:-1]])
        else:
            journeys += [legs + [t] for t in table("trains.csv") if t["From"] == place and int(t["Departs"]) > hour]


def adder() -> Lines:
    return (answer(a, b) for a in range(8) for b in range(8) if a + b == 12)


def check_protocol(name: str, raises_at: int) -> str:
    def step(state: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        for me in (0, 1):
            after, place = list(state), state[me]
            after[me] = (place + 1) % 4
            if place == 1 - raises_at:
                after[2] = 1 - me
            if place != 2 or state[1 - me] <= raises_at or state[2] == me:
                yield tuple(after)

    start: tuple[int, ...] = (0, 0, 0)  # two places and the turn; a flag is up once its place is past `raises_at`
    reached = distances(start, step)
    return answer(name, len(reached), sorted({steps for state, steps in reached.items() if state[:2] == (3, 3)}))


def mutex() -> Lines:
    return [check_protocol("Peterson", 0), check_protocol("swapped", 1)]


def sliding() -> Lines:
    def step(board: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        gap = board.index(0)
        for place, tile in enumerate(board):
            if abs(place // 3 - gap // 3) + abs(place % 3 - gap % 3) == 1:
                yield tuple(tile if old == 0 else 0 if old == tile else old for old in board)

    def solutions(board: tuple[int, ...]) -> list[list[int]]:
        return [[near[board.index(0)], *rest] for near in step(board) if left.get(near) == left[board] - 1
                for rest in solutions(near)] or [[]]

    boards = re.findall(r"= {: \[(.*)\]}", source("sliding"))
    start, goal = (tuple(map(int, re.findall(r"\d", board))) for board in boards)
    left = distances(goal, step, start)
    return (answer(len(tiles), tiles) for tiles in solutions(start))


def sales() -> Lines:
    for region, group in itertools.groupby(sorted(table("sales.csv"), key=lambda row: row["Region"]),
                                           lambda row: row["Region"]):
        rows = list(group)
        yield answer(region, len(rows), sum(int(row["Units"]) * int(row["Price"]) for row in rows),
                     sorted({row["Product"] for row in rows}))


def game() -> Lines:
    lost: list[int] = []
    for heap in range(26):
        if all(heap - k * k not in lost for k in range(1, heap + 1)):
            lost.append(heap)
    yield answer(lost)


def golomb() -> Lines:
    rulers: list[tuple[list[int], frozenset[int]]] = [([0], frozenset())]
    for _ in range(6):
        rulers = [(marks + [new], used | gaps) for marks, used in rulers for new in range(marks[-1] + 1, 26)
                  if used.isdisjoint(gaps := {new - old for old in marks})]
    # The job prints any one of the shortest, so its test asks for the length alone.
    yield answer(min(marks[-1] for marks, _ in rulers))


def constant(job: str, name: str) -> int:
    return int(re.findall(rf"^{name} = (\d+);", source(job), re.MULTILINE)[0])


def fibonacci() -> Lines:
    current, following = 0, 1
    for _ in range(constant("fibonacci", "N")):
        current, following = following, current + following
    yield answer(current)


def edit_distance() -> Lines:
    length = constant("edit_distance", "Tiles") * constant("edit_distance", "Side")
    first, second = ([(k * k * 7919 + k * word * 104729) % 1000003 % 4 for k in range(1, length + 1)]
                     for word in (1, 2))
    cost = [[i + j for j in range(length + 1)] for i in range(length + 1)]
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            cost[i + 1][j + 1] = min(cost[i][j + 1] + 1, cost[i + 1][j] + 1, cost[i][j] + (a != b))
    yield answer(cost[length][length])


def gauss_seidel() -> Lines:
    size, one = constant("gauss_seidel", "Tiles") * constant("gauss_seidel", "Side"), constant("gauss_seidel", "One")
    u = [[(i * 7919 + j * j * 31) % one for j in range(size + 2)] for i in range(size + 2)]
    for i in range(1, size + 1):
        for j in range(1, size + 1):
            u[i][j] = (u[i][j - 1] + u[i - 1][j] + u[i][j + 1] + u[i + 1][j]) // 4
    yield answer(sum(sum(row[1:-1]) for row in u[1:-1]))


def words() -> Lines:
    counts = Counter(re.findall(r"\w+", (JOBS / "words.txt").read_text(encoding="utf-8").lower()))
    return (answer(word, counts[word]) for word in sorted(counts, key=lambda word: (-counts[word], word))[:5])


def log() -> Lines:
    rows = [json.loads(line, parse_float=Decimal) for line in (JOBS / "log.jsonl").read_text().splitlines()]
    parts = [re.split("[/?]", row["request"]["path"])[1] for row in rows]
    for part in set(parts):
        lines = [line for line in range(len(rows)) if parts[line] == part]
        failed = [line + 1 for line in lines if rows[line]["status"] >= 500]
        mean = (Decimal(sum(rows[line]["ms"] for line in lines)) / len(lines)).quantize(Decimal("0.1"), ROUND_HALF_UP)
        yield answer(part, len(lines), len(failed), mean.normalize(), failed[0] if failed else "none")


def least_fares(start: str) -> dict[str, int]:
    """By Bellman and Ford's method."""
    rows, fares = [list(row.values()) for row in table("trains.csv")], {start: 0}
    for _, (here, there, _, _, fare) in itertools.product(rows, rows):
        if here in fares:
            fares[there] = min(fares[here] + int(fare), fares.get(there, sys.maxsize))
    return fares


def dijkstra() -> Lines:
    return (answer(place, fare) for place, fare in least_fares("Lisbon").items())


def routes() -> Lines:
    rows, best = [list(row.values()) for row in table("trains.csv")], {"Lisbon": (0, 1, ["Lisbon"])}
    for _, (here, there, _, _, fare) in itertools.product(rows, rows):
        if here in best:
            found = (best[here][0] + int(fare), best[here][1] + 1, [there, *best[here][2]])
            best[there] = min(found, best.get(there, found))
    return (answer(place, fare, route[::-1]) for place, (fare, _, route) in best.items())


def points_to() -> Lines:
    address, copy, load, store = (re.findall(r'{"(\w+)" : "(\w+)"}', line)
                                  for line in source("points_to").splitlines() if '" : "' in line)
    points, count = set(address), 0
    while count != (count := len(points)):
        flows = copy + [(p, b) for p, q in load for a, b in points if a == q]
        flows += [(b, q) for p, q in store for a, b in points if a == p]
        points |= {(to, b) for to, origin in flows for a, b in points if a == origin}
    return (answer(p, sorted(b for a, b in points if a == p)) for p in dict(points))


def materials() -> Lines:
    def basic_parts(whole: str) -> list[str]:
        return [part for row in table("materials.csv") if row["Assembly"] == whole
                for part in basic_parts(row["Part"]) * int(row["Quantity"])] or [whole]

    return itertools.starmap(answer, Counter(basic_parts("bicycle")).items())


def knapsack() -> Lines:
    best: list[tuple[int, int, list[int]]] = [(0, 0, [])] * (constant("knapsack", "Room") + 1)
    for i in range(1, constant("knapsack", "N") + 1):
        weight, worth = i * i * 7 % 41 + 3, i**3 % 97 + 10
        for room in range(len(best) - 1, weight - 1, -1):
            loss, count, taken = best[room - weight]
            best[room] = min(best[room], (loss - worth, count + 1, [i, *taken]))
    yield answer(-best[-1][0], best[-1][2])


def hard_sudoku() -> Lines:
    return solutions_of_sudoku({9 * int(row["Row"]) + int(row["Column"]) - 10: int(row["Digit"])
                                for row in table("hard_sudoku.csv")})


def fewest_colours(pairs: Sequence[tuple[int, int]], most_of_one: int) -> Lines:
    return (answer(next(count for count in itertools.count(2)
                        for colours in assignments(range(count), pairs, dict(zip(pairs[0], (0, 1))))
                        if max(Counter(colours).values()) <= most_of_one)),)


def conflicts() -> Lines:
    return fewest_colours([(int(row["From"]), int(row["To"])) for row in table("conflicts.csv")], sys.maxsize)


def timetable() -> Lines:
    rows = table("timetable.csv")
    exams = sorted({row["Exam"] for row in rows})
    return fewest_colours([(exams.index(a["Exam"]), exams.index(b["Exam"])) for a, b in itertools.combinations(rows, 2)
                           if a["Student"] == b["Student"]], constant("timetable", "Rooms"))


def jobshop() -> Lines:
    """Branch and bound over the active schedules of Giffler and Thompson."""
    jobs = [[(row["machine"], int(row["duration"])) for row in rows]
            for _, rows in itertools.groupby(table("jobshop.csv"), lambda row: row["job"])]

    def soonest(rest: list[tuple[int, list[tuple[str, int]]]], free: dict[str, int], best: int) -> int:
        ready = [(max(time, free[steps[0][0]]), *steps[0], job) for job, (time, steps) in enumerate(rest) if steps]
        loads = Counter(free)
        for machine, length in (step for _, steps in rest for step in steps):
            loads[machine] += length
        bound = max(*loads.values(), *(start + sum(n for _, n in rest[job][1]) for start, _, _, job in ready))
        if not ready or bound >= best:
            return min(best, bound)
        end, first = min((start + length, machine) for start, machine, length, _ in ready)
        for start, machine, length, job in sorted(ready):
            if machine == first and start < end:
                later = [*rest[:job], (start + length, rest[job][1][1:]), *rest[job + 1:]]
                best = soonest(later, {**free, machine: start + length}, best)
        return best

    yield answer(soonest([(0, steps) for steps in jobs], {machine: 0 for machine, _ in jobs[0]}, sys.maxsize))


def main() -> int:
    failures = 0
    for job in sorted(path.stem for path in JOBS.glob("*.flg")):
        stated, found = sorted(re.findall(r"^// expect: (.*)$", source(job), re.MULTILINE)), sorted(globals()[job]())
        if stated != found:
            print(f"FAILED: {job} states", *stated, "but the result is", *found, sep="\n")
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
