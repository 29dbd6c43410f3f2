"""Programs that are long in one way each, and do almost nothing once they are loaded."""

import random
from decimal import Decimal
from typing import Callable, Mapping

from measure import Command, print_row, ratio
from suite import Suite

PRICE_ROWS = 1000000


def each(text: str, count: int) -> str:
    """`$` stands for the number of the repeat, from 0, and `^` for the next."""
    return "".join(text.replace("$", str(number)).replace("^", str(number + 1)) for number in range(count))


def modules(count: int, body: str, last: str, query: str) -> Mapping[str, str]:
    files = {f"M{number}.flg": body.replace("$", str(number)).replace("^", str(number + 1)) for number in range(count)}
    return {**files, f"M{count}.flg": last, "main.flg": query}


def alone(text: str) -> Mapping[str, str]:
    return {"main.flg": text}


# The usual size, and the files for a size N. Each program has the one answer N.
SHAPES: Mapping[str, tuple[int, Callable[[int], Mapping[str, str]]]] = {
    "relations": (5000, lambda n: alone(each("R$ = {x : R^(x+1)};\n", n) + f"R{n} = {{x : x}}; QUERY = {{: R0(0)}};")),
    "rules": (5000, lambda n: alone(each("R = {^,x : x+^};\n", n) + f"QUERY = {{: R({n},0)}};")),
    "guarded rules": (5000, lambda n: alone(each("R = {x : x ? x>$ & x<=^};\n", n) + f"QUERY = {{: R({n})}};")),
    "rules with callees": (2000, lambda n: alone(each("G$ = {0 : _} | {1 : ^}; R = {^,x : G$(x)};\n", n)
                                                 + f"QUERY = {{: R({n},1)}};")),
    "two-way cycle": (2000, lambda n: alone(each("(1:1) F^ = {x : F$(x) ? x<0} | {x : G^(x)}; G$ = {x : F^(x)};\n", n)
                                            + f"F0 = {{x : F1(x)}}; G{n} = {{0 : {n}}}; QUERY = {{: F0(0)}};")),
    "facts": (50000, lambda n: alone(each('R = {"k^" : ^};\n', n) + f'QUERY = {{: R("k{n}")}};')),
    "table rows": (100000, lambda n: {"t.csv": each("k^,^\n", n),
                                      "main.flg": f'R = CSV "t.csv" {{1:2}}; QUERY = {{: R("k{n}")}};'}),
    "one rule": (5000, lambda n: alone("Inc = {x : x+1}; R = {x0 : " + f"x{n} ? " + each("x^=Inc(x$) &\n", n)
                                       + "0=0}; QUERY = {: R(0)};")),
    "one rule, reversed": (5000, lambda n: alone(f"R = {{x{n} : x0 ? " + each("x$=x^+1 &\n", n)
                                                 + "0=0}; QUERY = {: R(0)};")),
    "list literal": (50000, lambda n: alone("USE Lists; QUERY = {: Length([" + each("$,", n - 1) + "0])};")),
    "nesting": (99, lambda n: alone(each("R$ = {x : " + "Abs(1+" * n + "x" + ")" * n + "};\n", 50)
                                    + "QUERY = {: (" + each("R$(0)+", 50) + "0)/50};")),
    "nested IFs": (99, lambda n: alone("R = {x : " + each("IF x=^ THEN ^ ELSE ", n) + "0" + " END" * n
                                       + f"}}; QUERY = {{: R({n})}};")),
    "modules": (500, lambda n: modules(n, "USE M^; R$ = {x : R^(x+1)};", f"R{n} = {{x : x}};",
                                       "USE M0; QUERY = {: R0(0)};")),
    "modules side by side": (500, lambda n: modules(n, "R$ = {x : x+1};", "", each("USE M$;", n) + "QUERY = 0"
                                                    + each(" >> R$", n) + ";")),
    "instances": (5000, lambda n: alone(f"S[0] = {{: 0}}; S[I] = S[I-1] >> {{x : x+1}}; QUERY = S[{n}];")),
}


def ledger(suite: Suite, name: str, spell: Callable[[int], str]) -> Command:
    """Adds up a table of amounts, each spelt from its cents."""
    folder = suite.folder / "loading"
    cents = random.Random(3).choices(range(1, 100000), k=PRICE_ROWS)
    rows = "".join(f"{number},{spell(amount)}\n" for number, amount in enumerate(cents))
    (folder / f"{name}.csv").write_text("sale,price\n" + rows, encoding="utf-8")
    program = folder / f"{name}.flg"
    program.write_text(f'USE Lists; Sale = CSV "{name}.csv" {{sale : price}}; QUERY = {{: Sum(Bag[{{: Sale(_)}}])}};',
                       encoding="utf-8")
    return suite.run(program, f"{{:{Decimal(spell(sum(cents))).normalize():f}}}")


def prices(suite: Suite) -> None:
    whole = ledger(suite, "cents", str)
    commands = {"integers": whole, "prices": ledger(suite, "prices", lambda cents: f"{cents // 100}.{cents % 100:02}")}
    if suite.baseline:
        commands["integers, baseline"] = Command([suite.baseline, *whole.arguments[1:]], whole.expected)
    costs = suite.measure(*commands.values())
    print_row("load and add up", "rows", "processor s", "to integers", "peak MB")
    for name, cost in zip(commands, costs):
        print_row(name, str(PRICE_ROWS), f"{cost.processor:.3f}", ratio(cost.processor, costs[0].processor),
                  f"{cost.megabytes:.0f}")


def loading(suite: Suite) -> None:
    """Loading and compiling long programs, at a size N and at 10 N"""
    print_row("", "N", "processor s", "at 10 N", "times", "peak MB", "at 10 N")
    for name, (usual, files_of) in SHAPES.items():
        commands = []
        for size in (usual, 10 * usual):
            folder = suite.folder / "loading" / f"{name}-{size}"
            folder.mkdir(parents=True, exist_ok=True)
            for file, text in files_of(size).items():
                (folder / file).write_text(text, encoding="utf-8")
            commands.append(suite.run(folder / "main.flg", f"{{:{size}}}"))
        small, large = suite.measure(*commands)
        print_row(name, str(usual), f"{small.processor:.3f}", f"{large.processor:.3f}",
                  ratio(large.processor, small.processor), f"{small.megabytes:.0f}", f"{large.megabytes:.0f}")
    prices(suite)
