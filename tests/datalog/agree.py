#!/usr/bin/env python3
"""Runs random Datalog programs with negation and aggregates on amno, and compares with naive bottom-up evaluation."""

import argparse
import itertools
import operator
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

VALUES = range(5)
TESTS = {"<": operator.lt, "<=": operator.le, "<>": operator.ne}
FOLDS = {"Count": len, "Total": sum, "Least": min, "Greatest": max}
FORCINGS = [{}, {}, {}, {"AMNO_TEST_COLLECT": "1"}, {"AMNO_TEST_SPLIT_EVERY": "7"}, {"AMNO_TEST_HOT_AFTER": "1"}]


@dataclass
class Rule:
    head: tuple  # a term is a variable's name, a number, or None for a blank
    atoms: list
    negations: list
    tests: list


@dataclass
class Relation:
    name: str
    inputs: int
    width: int
    kind: str = "rules"  # or facts, paths, or a key of FOLDS
    rules: list = field(default_factory=list)
    source: "Relation" = None
    computes: bool = False  # some value is in no fact, so a cycle over it needs its mark
    is_marked: bool = False
    rows: set = field(default_factory=set)


def random_relation(draw, name, kind):
    width = draw.choice((1, 2, 2, 2, 3))
    return Relation(name, draw.randint(0, width), width, kind)


def random_rule(draw, relation, callees, lower):
    def term(names):
        return draw.choice(names) if names and draw.random() < 0.9 else draw.choice(VALUES)

    atoms = [(callee, tuple(term("abcd") for _ in range(callee.width)))
             for callee in draw.choices(callees, k=draw.choice((1, 2, 2, 3)))]
    bound = sorted({name for _, terms in atoms for name in terms if isinstance(name, str)})
    negations = [(callee, tuple(term(bound) if draw.random() < 0.85 else None for _ in range(callee.width)))
                 for callee in draw.choices(lower, k=int(draw.random() < 0.3))]
    tests = [(term(bound), draw.choice(list(TESTS)), term(bound)) for _ in range(draw.random() < 0.3)]
    return Rule(tuple(term(bound) for _ in range(relation.width)), atoms, negations, tests)


def random_aggregate(draw, name, lower):
    source = draw.choice(lower)
    if source.width == 3 and draw.random() < 0.7:
        return Relation(name, 2, 3, "paths", source=source, computes=True)
    return Relation(name, source.width - 1, source.width, draw.choice(list(FOLDS)), source=source, computes=True)


def random_strata(draw):
    facts = [random_relation(draw, f"F{i}", "facts") for i in range(3)]
    for relation in facts:
        count = draw.randint(1, 7 * relation.width)
        relation.rows = {tuple(draw.choices(VALUES, k=relation.width)) for _ in range(count)}
    strata = [facts]
    for level in range(draw.randint(1, 4)):
        lower = [relation for stratum in strata for relation in stratum]
        if draw.random() < 0.3:
            strata.append([random_aggregate(draw, f"A{level}", lower)])
            continue
        own = [random_relation(draw, f"R{level}{i}", "rules") for i in range(draw.randint(1, 3))]
        for relation in own:
            relation.rules = [random_rule(draw, relation, lower + own * (2 * min(i, 1)), lower)
                              for i in range(draw.randint(1, 4))]
            draw.shuffle(relation.rules)
        computes = any(callee.computes for relation in own for rule in relation.rules
                       for callee, _ in rule.atoms + rule.negations)
        for relation in own:
            relation.computes, relation.is_marked = computes, computes or draw.random() < 0.4
        strata.append(own)
    return strata


def matches(relation, terms, binding):
    for row in relation.rows:
        found = dict(binding)
        if all(term is None or value == (found.setdefault(term, value) if isinstance(term, str) else term)
               for term, value in zip(terms, row)):
            yield found


def derive(rule):
    bindings = [{}]
    for callee, terms in rule.atoms:
        bindings = [found for binding in bindings for found in matches(callee, terms, binding)]
    return {tuple(binding.get(term, term) for term in rule.head) for binding in bindings
            if all(TESTS[test](binding.get(a, a), binding.get(b, b)) for a, test, b in rule.tests)
            and not any(True for callee, terms in rule.negations for _ in matches(callee, terms, binding))}


def fold(kind, rows):
    groups = itertools.groupby(sorted(rows), lambda row: row[:-1])
    return {(*group, FOLDS[kind]([row[-1] for row in members])) for group, members in groups}


def step(relation):
    if relation.kind == "rules":
        return set().union(*map(derive, relation.rules))
    if relation.kind == "paths":
        edges = relation.source.rows
        return fold("Least", edges | {(a, d, c + w) for a, b, c in relation.rows for e, d, w in edges if b == e})
    return relation.rows if relation.kind == "facts" else fold(relation.kind, relation.source.rows)


def evaluate(strata):
    for stratum in strata:
        while (found := [step(relation) for relation in stratum]) != [relation.rows for relation in stratum]:
            for relation, rows in zip(stratum, found):
                relation.rows = rows


def listed(terms):
    return ",".join("_" if term is None else str(term) for term in terms)


def call(relation, terms):
    inputs, outputs = listed(terms[:relation.inputs]), listed(terms[relation.inputs:])
    return relation.name + (f"({inputs})" if inputs else "") + (f"={outputs}" if outputs else "")


def graph(relation, head, conditions=()):
    formula = f" ? {' & '.join(conditions)}" if conditions else ""
    return f"{{{listed(head[:relation.inputs])} : {listed(head[relation.inputs:])}{formula}}}"


def rule_text(draw, relation, rule):
    conditions = [call(*atom) for atom in rule.atoms] + [f"{a}{test}{b}" for a, test, b in rule.tests]
    conditions += [f"Not[{{{listed('xyz'[:callee.width])} : ? {call(callee, 'xyz'[:callee.width])}}}]({listed(terms)})"
                   for callee, terms in rule.negations]
    draw.shuffle(conditions)
    return graph(relation, rule.head, conditions)


def definition(draw, relation):
    if relation.kind == "facts":
        return " | ".join(graph(relation, row) for row in sorted(relation.rows))
    if relation.kind == "rules":
        rules = " | ".join(rule_text(draw, relation, rule) for rule in relation.rules)
        return f"Memo[{rules}]" if relation.is_marked else rules
    names = "xyz"[:relation.width]
    source = call(relation.source, names)
    if relation.kind == "paths":
        more = draw.choice([f"{{w,y : c+z ? @(w,x)=c & {source}}}", f"{{x,w : c+z ? {source} & @(y,w)=c}}",
                            "{x,z : @(x,y)+@(y,z)}"])
        return f"Least[{{x,y : z ? {source}}} | {more}]"
    folded = f"{relation.kind}[Memo[{graph(relation, names, [source])}]]"
    inputs = f"({listed(names[:-1])})" if names[:-1] else ""
    if relation.kind in ("Least", "Greatest"):
        return folded
    # Known inputs with no rows would give 0.
    return graph(relation, (*names[:-1], folded + inputs), [call(relation.source, (*names[:-1], None))])


def random_queries(draw, relations):
    return [(relation, tuple(draw.choice(("a", "b", "c", "c", draw.choice(VALUES))) if draw.random() < 0.5 else name
                             for name in "abc"[:relation.width]))
            for relation in draw.choices(relations, k=6)]


def program_text(draw, relations, queries):
    lines = [f"({r.inputs}:{r.width - r.inputs}) {r.name} = {definition(draw, r)};" for r in relations]
    lines += [f"QUERY = {{: {number},[{listed(terms)}] ? {call(relation, terms)}}};"
              for number, (relation, terms) in enumerate(queries)]
    return "\n".join(lines) + "\n"


def clingo_text(relations):
    def atom(relation, terms):
        return f"{relation.name.lower()}({listed(terms).upper()})"

    lines = []
    for relation in relations:
        names = "xyz"[:relation.width]
        for rule in relation.rules:
            body = [atom(*each) for each in rule.atoms] + [f"not {atom(*each)}" for each in rule.negations]
            body += [f"{a}{test.replace('<>', '!=')}{b}".upper() for a, test, b in rule.tests]
            lines.append(f"{atom(relation, rule.head)} :- {', '.join(body)}.")
        if relation.kind == "facts":
            lines += [f"{atom(relation, row)}." for row in relation.rows]
        elif relation.kind == "paths":
            walk, edge = f"w{relation.name}", atom(relation.source, "yzw")
            bound = sum(row[2] for row in relation.source.rows)
            lines += [f"{walk}(Y,Z,W) :- {edge}.", f"{walk}(X,Z,C+W) :- {walk}(X,Y,C), {edge}, C+W<={bound}.",
                      f"{atom(relation, 'xyn')} :- {walk}(X,Y,_), N = #min{{C : {walk}(X,Y,C)}}."]
        elif relation.kind in FOLDS:
            word = {"Count": "count", "Total": "sum", "Least": "min", "Greatest": "max"}[relation.kind]
            lines.append(f"{atom(relation, (*names[:-1], 'n'))} :- {atom(relation.source, (*names[:-1], None))}, "
                         f"N = #{word}{{{names[-1].upper()} : {atom(relation.source, names)}}}.")
    return "\n".join(lines + [f"#show {relation.name.lower()}/{relation.width}." for relation in relations])


def check(seed, options, folder):
    """The number of answers, and a report if they are wrong."""
    draw = random.Random(seed)
    strata = random_strata(draw)
    evaluate(strata)
    relations = [relation for stratum in strata for relation in stratum]
    queries = random_queries(draw, relations[3:])
    expected = {f"{{:{number},[{listed(binding.get(term, term) for term in terms)}]}}"
                for number, (relation, terms) in enumerate(queries) for binding in matches(relation, terms, {})}
    (path := folder / f"{seed}.flg").write_text(program_text(draw, relations, queries))
    forcing, workers = draw.choice(FORCINGS), draw.choice("1113")
    done = subprocess.run([options.amno, path, "-j", workers, "--time-limit", "20", "--memory-limit", "1G"],
                          env={**os.environ, **forcing}, capture_output=True, text=True, check=False)
    found = done.stdout.split()
    if done.returncode != 0 or sorted(found) != sorted(expected):
        return 0, (f"// seed {seed}, -j {workers}, {forcing}: status {done.returncode}\n{path.read_text()}"
                   f"// missing: {sorted(expected - set(found))}\n// wrong: {sorted(set(found) - expected)}\n"
                   f"{done.stderr[-600:]}")
    if options.clingo:
        model = subprocess.run([options.clingo, "-V0"], input=clingo_text(relations), capture_output=True, text=True,
                               check=False).stdout.split("\n")[0].split()
        if set(model) != {f"{relation.name.lower()}({listed(row)})" for relation in relations for row in relation.rows}:
            return 0, f"% seed {seed}: clingo differs\n{clingo_text(relations)}"
    return len(expected), None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("amno")
    parser.add_argument("--from", dest="first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10_000)
    parser.add_argument("--clingo", metavar="PROGRAM", help="compare with this clingo too")
    options = parser.parse_args()
    answers = 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        for count, report in pool.map(lambda seed: check(seed, options, Path(folder)),
                                      range(options.first, options.first + options.seeds)):
            answers += count
            if report:
                pool.shutdown(cancel_futures=True)
                sys.exit(report)
    print(f"{options.seeds} programs agree, with {answers} answers")
    sys.exit(answers < options.seeds)


if __name__ == "__main__":
    main()
