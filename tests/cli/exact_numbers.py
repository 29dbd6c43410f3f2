#!/usr/bin/env python3
"""Usage: exact_numbers.py AMNO [SEED]

Checks numbers against Python's `fractions`, and Days against `datetime`. It writes to the current folder.
"""

import datetime
import decimal
import json
import math
import os
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import Callable, Iterable, Sequence, Union

AMNO = sys.argv[1]
RANDOM = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
INCOMPLETE = 3
Number = Union[int, Fraction]


def random_number() -> Fraction:
    """Often at the edge of a form: 53 bits and 18 places in a short decimal, and 61 bits in a small integer."""
    edge = RANDOM.choice([2**31, 2**52, 2**52, 2**53, 2**60, 2**63, 2**64, 10**15, 10**18]) + RANDOM.randint(-3, 3)
    numerator = RANDOM.choice([edge, edge // 2, RANDOM.randrange(20), RANDOM.randrange(10**5),
                               10 * RANDOM.randrange(1000) + 5, RANDOM.getrandbits(RANDOM.randint(1, 200))])
    denominator = RANDOM.choice([1, 100, 10 ** RANDOM.randint(1, 4), 10 ** RANDOM.randint(1, 21), 10**18,
                                 2 ** RANDOM.randint(1, 70), RANDOM.randint(1, 12), RANDOM.getrandbits(90) + 1])
    return Fraction(RANDOM.choice([numerator, -numerator]), denominator)


def random_partner(a: Fraction) -> Fraction:
    """Often so that a result is whole or zero, or the two are hard to tell apart."""
    near = a + Fraction(RANDOM.choice([-1, 1]), 10 ** RANDOM.choice([1, 18, 19, 40]))
    return RANDOM.choice([a, near, RANDOM.randint(-2, 2) - a, 1 / (a or Fraction(1)),
                          *(random_number() for _ in range(6))])


def text(number: Number) -> str:
    places = number.denominator.bit_length()
    if 10**places % number.denominator:
        return f"Ratio({number.numerator},{number.denominator})"
    whole, part = divmod(int(abs(number) * 10**places), 10**places)
    return f"{'-' * (number < 0)}{whole}.{part:0{places}}".rstrip("0").rstrip(".")


def spelling(number: Fraction) -> str:
    """One of the ways to write it."""
    plain = text(number)
    if plain.startswith("Ratio"):
        return plain
    whole, _, part = plain.partition(".")
    return RANDOM.choice([plain, plain, f"{whole}.{part}00", f"{int(whole + part)}e-{len(part)}",
                          f"{text(number / 1000)}e3"])


def listed(numbers: Iterable[Number]) -> str:
    return f"[{','.join(map(text, numbers))}]"


def rounded(number: Fraction, places: int) -> Fraction:
    unit = Fraction(10) ** -places
    return (-1 if number < 0 else 1) * math.floor(abs(number) / unit + Fraction(1, 2)) * unit


def root(number: Fraction, places: int) -> Fraction:
    unit = Fraction(10) ** -places
    return (math.isqrt(math.floor(4 * number / unit**2)) + 1) // 2 * unit


def exported(number: Fraction) -> Fraction:
    if not text(number).startswith("Ratio"):
        return number
    return Fraction(decimal.Context(prec=17).divide(number.numerator, number.denominator))


OPERATIONS: dict[str, Callable[[Fraction, Fraction, int], Number]] = {
    "a": lambda a, b, p: a,
    "a+b": lambda a, b, p: a + b,
    "a-b": lambda a, b, p: a - b,
    "a*b": lambda a, b, p: a * b,
    "-a": lambda a, b, p: -a,
    "a+1": lambda a, b, p: a + 1,
    "a*0.01": lambda a, b, p: a / 100,
    "~Add(a)": lambda a, b, p: a - Fraction(1, 4),
    "Less(a,b)": lambda a, b, p: a - b,
    "IF b=0 THEN 0 ELSE Ratio(a,b) END": lambda a, b, p: a / b if b else 0,
    "Abs(a)": lambda a, b, p: abs(a),
    "Min(a,b)": lambda a, b, p: min(a, b),
    "Max(a,b)": lambda a, b, p: max(a, b),
    "Pow(a,p%4)": lambda a, b, p: a ** (p % 4),
    "Floor(a)": lambda a, b, p: math.floor(a),
    "Ceiling(a)": lambda a, b, p: math.ceil(a),
    "Round(a,p)": lambda a, b, p: rounded(a, p),
    "Sqrt(Abs(a),p)": lambda a, b, p: root(abs(a), p),
    "Sqrt(a*a,p)": lambda a, b, p: rounded(abs(a), p),
    "Compare(a,b)": lambda a, b, p: (a > b) - (a < b),
    "IF a<b THEN 1 ELSE 0 END": lambda a, b, p: int(a < b),
    "IF a<=0 THEN 1 ELSE 0 END": lambda a, b, p: int(a <= 0),
    "IF a>=1 THEN 1 ELSE 0 END": lambda a, b, p: int(a >= 1),
    "IF a+b-b=a THEN 1 ELSE 0 END": lambda a, b, p: 1,
    "(IsInteger(a) & 1 | Not[IsInteger](a) & 0)": lambda a, b, p: int(a.denominator == 1),
}


def amno(*arguments: str, statuses: Sequence[int] = (0,), **variables: str) -> list[str]:
    done = subprocess.run([AMNO, *arguments], capture_output=True, text=True, check=False,
                          env={**os.environ, **variables})
    if done.returncode not in statuses:
        sys.exit(f"FAILED: {arguments}: status {done.returncode}\n{done.stderr[:2000]}")
    return done.stdout.splitlines()


def expect(what: str, expected: Iterable[object], found: Iterable[object]) -> None:
    wanted, given = sorted(map(str, expected)), sorted(map(str, found))
    if wanted != given:
        missing, extra = sorted(set(wanted) - set(given)), sorted(set(given) - set(wanted))
        sys.exit(f"FAILED: {what}: {len(given)} of {len(wanted)} lines\nmissing: {missing[:1]}\nextra: {extra[:1]}")


def in_legs(fuel: int, *arguments: str) -> list[str]:
    """The answers of a run that is saved and resumed several times."""
    stops = ("-o", "legs.dump", "--force", "--checkpoint", "saved")
    amno(*arguments, "-j", "1", *stops, statuses=[INCOMPLETE], AMNO_TEST_STOP_AFTER=str(fuel))
    for last in (False, False, True):
        if Path("saved").exists():
            amno("--resume", "saved", "-j", "2", statuses=[0] if last else [0, INCOMPLETE],
                 AMNO_TEST_STOP_AFTER=str(0 if last else fuel))
    return amno("show", "legs.dump")


def check_arithmetic() -> None:
    samples = [(a, random_partner(a), RANDOM.choice([0, 0, 1, 2, 3, -1, -2, RANDOM.randint(-25, 25)]))
               for a in (random_number() for _ in range(800))]
    Path("arithmetic.flg").write_text(
        "".join(f"Sample = {{{i} : {spelling(a)},{spelling(b)},{p}}};\n" for i, (a, b, p) in enumerate(samples))
        + "Add = {x : x+0.25};\nLess = {a,b : x ? b+x=a};\n"
        + f"QUERY = {{: i,{','.join(OPERATIONS)} ? Sample(i)=a,b,p}};\n", encoding="utf-8")
    rows = [[i, *(operation(*sample) for operation in OPERATIONS.values())] for i, sample in enumerate(samples)]
    lines = [f"{{:{','.join(map(text, row))}}}" for row in rows]
    expect("arithmetic", lines, amno("arithmetic.flg", "-j", "1"))
    expect("with splits and collections", lines,
           amno("arithmetic.flg", "-j", "3", AMNO_TEST_SPLIT_EVERY="7", AMNO_TEST_COLLECT="1"))
    expect("through checkpoints and a dump", lines, in_legs(500, "arithmetic.flg"))

    Path("Answers.flg").write_text("\n".join(amno("show", "legs.dump", "--format", "module")), encoding="utf-8")
    expect("read back", lines, amno("Answers.flg", "-j", "1"))
    cells = [[exported(Fraction(number)) for number in row] for row in rows]
    expect("csv", cells, ([*map(Fraction, line.split(","))] for line in amno("show", "legs.dump", "--format", "csv")))
    expect("jsonl", cells, (json.loads(line, parse_float=Fraction, parse_int=Fraction)["out"]
                            for line in amno("show", "legs.dump", "--format", "jsonl")))


def check_order(numbers: Sequence[Fraction]) -> None:
    Path("order.flg").write_text(
        "USE Lists;\n" + "".join(f"Value = {{: {spelling(number)}}};\n" for number in numbers)
        + "QUERY = {: Bag[Value],Set[Value],Sort(Reverse(Bag[Value])),Sum(Bag[Value])};\n"
        + "Best = {: x ? x=Value & Beats(x)};\n", encoding="utf-8")
    rising = listed(sorted(numbers))
    line = f"{{:{rising},{listed(sorted(set(numbers)))},{rising},{text(sum(numbers))}}}"
    expect("order", [line], amno("order.flg", "-j", "1"))
    expect("order through checkpoints", [line], in_legs(len(numbers), "order.flg"))
    for option, best in (("--minimize", min(numbers)), ("--maximize", max(numbers))):
        line = f"{{:{text(best)}}}"
        expect(option, [line], amno("order.flg", "-q", "Best", option, "1", "-j", "3", AMNO_TEST_SPLIT_EVERY="5"))
        expect(f"{option} through checkpoints", [line],
               in_legs(len(numbers) // 4, "order.flg", "-q", "Best", option, "1"))


def check_table(numbers: Sequence[Fraction]) -> None:
    Path("table.csv").write_text("n,x\n" + "".join(f"{i},{spelling(x)}\n" for i, x in enumerate(numbers)), "utf-8")
    Path("table.flg").write_text('QUERY = CSV "table.csv" {n : x};', encoding="utf-8")
    expect("a table", (f"{{{i}:{text(x)}}}" for i, x in enumerate(numbers)), amno("table.flg", "-j", "1"))


def check_days() -> None:
    last, epoch = datetime.date.max.toordinal(), datetime.date(1970, 1, 1).toordinal()
    turns = [datetime.date(year, month, 1).toordinal() for year in (4, 100, 400, 1900, 1970, 2000, 2023, 2024, 9999)
             for month in range(1, 13)]
    days = {1, last, *turns, *(day - 1 for day in turns), *RANDOM.sample(range(1, last), 2000)}
    pairs = [f'{day - epoch},"{datetime.date.fromordinal(day).isoformat()}"' for day in sorted(days)]
    Path("days.flg").write_text("".join(f"Day = {{: {pair}}};\n" for pair in pairs)
                                + "QUERY = {: Days(date),~Days(n) ? Day=n,date};", encoding="utf-8")
    expect("Days", (f"{{:{pair}}}" for pair in pairs), amno("days.flg", "-j", "1"))
    expect("days outside the calendar", [], amno("days.flg", "-q", f"{{: ~Days(({-epoch}|{last - epoch + 1}))}}"))


def main() -> None:
    check_arithmetic()
    numbers = [number for a in (random_number() for _ in range(200)) for number in (a, random_partner(a))]
    check_order(numbers)
    # Short decimals alone are sorted in a way of their own. The last set differs only where a double could not tell.
    check_order([Fraction(RANDOM.randint(-10**4, 10**4), 10 ** RANDOM.randint(0, 3)) for _ in range(400)])
    check_order([Fraction(RANDOM.randint(-2**51, 2**51), 10 ** RANDOM.randint(0, 18)) for _ in range(400)])
    check_order([Fraction(1, 3) + Fraction(RANDOM.randint(-99, 99), 10**30) for _ in range(400)])
    check_table([number for number in numbers if not text(number).startswith("Ratio")])
    check_days()


if __name__ == "__main__":
    main()
