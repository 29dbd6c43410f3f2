"""Checks `amno analyze --format json` on seeded rules, whose arcs are known as they are written, and on the grids."""
import json
import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

AMNO, ROOT, SCRATCH = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
Sources = dict[str, set[str]]  # for each variable, the operators that put it out
Place = dict[str, int]  # for each choice around an operator, the alternative


def analyze(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([AMNO, "analyze", "--format", "json", *arguments]))["rules"]


@dataclass
class Rule:
    """An operator goes by the name of the variable that it puts out."""
    chance: random.Random
    arcs: set[tuple[str, str]] = field(default_factory=set)
    places: dict[str, Place] = field(default_factory=dict)

    def write(self, outer: Sources, place: Place, result: str) -> tuple[str, set[str], set[str]]:
        """Gives a formula, the operators that put out its result, and the outer variables that it uses."""
        visible, tests, used = dict(outer), [], set()
        for _ in range(self.chance.randint(1, 3 if place else 7)):
            name = f"_v{len(self.places)}"
            self.places[name] = place
            if len(place) < 2 and self.chance.random() < 0.25:
                parts = [self.write(visible, {**place, name: number}, name) for number in range(2)]
                tests.append(f"{name}=({' | '.join(text for text, _, _ in parts)})")
                needed, sources = parts[0][2] | parts[1][2], parts[0][1] | parts[1][1]
            else:
                left, right = self.chance.choices(sorted(visible), k=2)
                tests.append(f'{name}=F("{name}",{left},{right})')
                needed, sources = {left, right}, {name}
            self.arcs |= {(source, name) for variable in needed for source in visible[variable]}
            if place and needed <= outer.keys():
                self.arcs.add((result, name))
            used |= needed & outer.keys()
            visible[name] = sources
        self.chance.shuffle(tests)
        return " & ".join([*tests, name]), sources, used

    def leads(self, first: str, last: str) -> bool:
        return any(to == last or self.leads(to, last) for source, to in self.arcs if source == first)

    def exclude(self, one: str, other: str) -> bool:
        return any(self.places[other].get(choice, number) != number for choice, number in self.places[one].items())


def check_generated_rules() -> None:
    rules = [Rule(random.Random(seed)) for seed in range(60)]
    path = SCRATCH / "generated.flg"
    bodies = [rule.write({"x": set()}, {}, "")[0] for rule in rules]
    path.write_text("F = {_,a,b : a*b};\n" + "".join(f"R = {{x : ({body})}};\n" for body in bodies))
    for rule, found in zip(rules, analyze(str(path), "R"), strict=True):
        names: list[str] = []
        for operator in reversed(found["operators"]):
            # A choice is the innermost one around the operator that follows it.
            names.insert(0, operator["text"].split('"')[1] if operator["name"] == "F" else [*rule.places[names[0]]][-1])
        assert sorted(names) == sorted(rule.places), found
        arcs = {(names[a - 1], names[b - 1]) for a, b in found["information_arcs"] + found["logical_arcs"]}
        assert arcs == rule.arcs, (found, arcs ^ rule.arcs)
        assert all(names[a - 1] in rule.places[names[b - 1]] for a, b in found["logical_arcs"])
        assert not any(names[a - 1] in rule.places[names[b - 1]] for a, b in found["information_arcs"])
        for i, one in enumerate(names):
            for j, other in enumerate(names):
                follows, excluded = rule.leads(other, one), rule.exclude(one, other)
                expected = follows, excluded, follows or excluded or rule.leads(one, other)
                assert tuple(found[matrix][i][j] == "1" for matrix in "SLM") == expected, (found, one, other)
                for side, is_in in ("preimage", follows), ("image", rule.leads(one, other)):
                    assert any(j + 1 in tier for tier in found["operators"][i][side]) == is_in


def check_wavefronts() -> None:
    for job in "edit_distance", "gauss_seidel":
        # The last is too big to compile.
        for side in 1, 2, 5, 16:
            (grid,) = analyze(str(ROOT / "jobs" / f"{job}.flg"), "Grid", "-D", f"Tiles={side}")
            tiles = {operator["number"]: operator for operator in grid["operators"] if operator["name"] == "Tile"}
            for form in "earliest", "latest":
                counts = [len(tiles.keys() & tier) for tier in grid[form]["tiers"] if tiles.keys() & tier]
                assert counts == [*range(1, side), *range(side, 0, -1)], (job, side, form, counts)
            assert sum(tile["forks"] for tile in tiles.values()) >= side * (side - 1), (job, side)


check_generated_rules()
check_wavefronts()
