"""The groups for the planner."""

import random
import statistics
import subprocess
from pathlib import Path
from typing import Iterable, Iterator

from measure import Command, print_row, ratio
from suite import HERE, Suite

# Each pair's count of answers.
CLIFFS = {"backwards": 56309, "constant": 1000, "exists": 100000, "join": 199996, "member": 100000, "range": 48,
          "tests_first": 1}


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> Path:
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def cliff_pair(suite: Suite, name: str) -> list[Command]:
    program = HERE / "cliffs" / f"{name}.flg"
    parents = write_rows(suite.folder / "parent.csv", ((n, n // 2) for n in range(1, 100_001)))
    table = ["--data", f"Parent={parents}"] if "CSV" in program.read_text() else []
    return [suite.run(program, str(CLIFFS[name]), "-q", query, "--count", *table, reads_statistics=True)
            for query in ("Slow", "Fast")]


def cliffs(suite: Suite) -> None:
    """Pairs of queries that differ only in how they are written"""
    print_row("", "as it reads s", "tuned s", "ratio")
    for name in CLIFFS:
        slow, fast = suite.measure(*cliff_pair(suite, name))
        print_row(name, f"{slow.processor:.3f}", f"{fast.processor:.3f}", ratio(slow.processor, fast.processor))


def count_in_tree(tables: list[list[tuple[int, int]]], parents: list[int], keys: int) -> int:
    """Table t pairs the variable parents[t] with the variable t+1."""
    ways = [[1] * keys for _ in range(len(tables) + 1)]
    for t in reversed(range(len(tables))):
        below = [0] * keys
        for left, right in tables[t]:
            below[left] += ways[t + 1][right]
        ways[parents[t]] = [a * b for a, b in zip(ways[parents[t]], below)]
    return sum(ways[0])


def orders_of_a_join(suite: Suite, seed: int, rows: int, orders: int) -> Iterator[Command]:
    """Three to six tables of very different sizes, with skewed keys, joined as a tree."""
    draw = random.Random(seed)
    count, keys = 3 + seed % 4, rows
    parents = [draw.randint(0, t) for t in range(count)]

    def skewed() -> int:
        return int(keys * draw.random() ** 1.5)

    tables = [sorted({(skewed(), skewed()) for _ in range(rows // draw.choice((1, 1, 3, 30)))}) for _ in range(count)]
    program = suite.folder / f"join-{seed}.flg"
    program.write_text("".join(
        f'T{t} = CSV "{write_rows(suite.folder / f"join-{seed}-{t}.csv", table).name}" {{1:2}};\n'
        for t, table in enumerate(tables)))
    calls = [f"T{t}(x{parents[t]})=x{t + 1}" for t in range(count)]
    outputs = ",".join(f"x{t}" for t in range(count + 1))
    for _ in range(orders):
        draw.shuffle(calls)
        yield suite.run(program, str(count_in_tree(tables, parents, keys)), "--count", "--all", "-q",
                        f"{{: {outputs} ? {' & '.join(calls)}}}", reads_statistics=True)


def join_orders(suite: Suite) -> None:
    """Generated joins of three to six tables, each written in 20 random orders"""
    print_row("", "best s", "worst s", "ratio", "substitutions")
    for seed in range(4):
        costs = suite.measure(*orders_of_a_join(suite, seed, 100_000, 20))
        times, steps = [cost.processor for cost in costs], [cost.substitutions for cost in costs]
        print_row(f"{3 + seed} tables", f"{min(times):.3f}", f"{max(times):.3f}", ratio(max(times), min(times)),
                  ratio(max(steps), min(steps)))


SHOP = """Order = CSV "shop-order.csv" {1:2,3,4,5};
Customer = CSV "shop-customer.csv" {1:2};
Product = CSV "shop-product.csv" {1:2};
"""
SCHEMA = {"order": "id INTEGER PRIMARY KEY,customer INT,product INT,day INT,amount INT",
          "customer": "id INTEGER PRIMARY KEY,city INT", "product": "id INTEGER PRIMARY KEY,kind INT"}
# The query in each language, and the index that SQLite is best with, its making included.
QUERIES = {
    "filter": ("{: Count[{: ? Order(_)=_,_,day,amount & 100<=day<130 & amount>500}]}",
               "SELECT count(*) FROM 'order' WHERE day>=100 AND day<130 AND amount>500", ""),
    "join": ("{: Total[{: amount ? Order(_)=c,p,_,amount & Customer(c)=7 & Product(p)=3}]}",
             "SELECT sum(amount) FROM 'order' o,customer c,product p "
             "WHERE o.customer=c.id AND o.product=p.id AND city=7 AND kind=3", ""),
    "group": ("{: Greatest[{: Total[{city : amount ? Order(_)=c,_,_,amount & Customer(c)=city}](_)}]}",
              "SELECT max(s) FROM (SELECT sum(amount) s FROM 'order' o,customer c WHERE o.customer=c.id GROUP BY city)",
              ""),
    "absent": ("{: Count[{: ? Customer(c)=_ & Not[{c : ? Order(_)=c,_,_,amount & amount>900}](c)}]}",
               "SELECT count(*) FROM customer WHERE id NOT IN (SELECT customer FROM 'order' WHERE amount>900)", ""),
    "self-join": ("{: Count[{: ? Order(a)=c,p,_,_ & Order(b)=c,p,_,_ & a<b}]}",
                  "SELECT count(*) FROM 'order' a,'order' b "
                  "WHERE a.customer=b.customer AND a.product=b.product AND a.id<b.id",
                  "CREATE INDEX pairs ON 'order'(customer,product)"),
}


def sql(suite: Suite) -> None:
    """Five queries over a million rows beside SQLite, loading included"""
    draw = random.Random(4).randrange
    write_rows(suite.folder / "shop-order.csv",
               ((n, draw(100_000), draw(2_000), draw(1_000), draw(1_000)) for n in range(1_000_000)))
    write_rows(suite.folder / "shop-customer.csv", ((n, draw(50)) for n in range(100_000)))
    write_rows(suite.folder / "shop-product.csv", ((n, draw(20)) for n in range(2_000)))
    (program := suite.folder / "shop.flg").write_text(SHOP)
    print_row("", "amno s", "sqlite s", "ratio")
    ratios = []
    for name, (query, statement, index) in QUERIES.items():
        peer = ["sqlite3", ":memory:", "PRAGMA temp_store=MEMORY"]
        for table in (table for table in SCHEMA if f"{table.capitalize()}(" in query):
            peer += [f"CREATE TABLE '{table}'({SCHEMA[table]})",
                     f".import --csv '{suite.folder}/shop-{table}.csv' {table}"]
        peer += [index, statement]
        expected = subprocess.run(peer, check=True, capture_output=True, text=True).stdout.strip()
        own, other = suite.measure(suite.run(program, f"{{:{expected}}}", "-q", query), Command(peer, expected))
        ratios.append(own.processor / other.processor)
        print_row(name, f"{own.processor:.3f}", f"{other.processor:.3f}", f"{ratios[-1]:.2f}")
    print(f"geometric mean of amno / sqlite: {statistics.geometric_mean(ratios):.2f}")
