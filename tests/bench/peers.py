"""Programs that have twins in Prolog or C, timed beside them."""

import statistics
from pathlib import Path
from typing import Sequence

from measure import Cost, measure, print_row, ratio
from suite import Suite


def compare_with_peers(suite: Suite, programs: Sequence[Path]) -> None:
    counts = suite.counts_instructions

    def effort(cost: Cost) -> float:
        return cost.instructions if counts else cost.user

    def cells(cost: Cost) -> list[str]:
        if counts:
            return [f"{cost.instructions:.0f}"]
        return [f"{cost.user:.3f}", f"{cost.system:.3f}", f"{cost.megabytes:.1f}"]

    print_row("", *(["instructions"] if counts else ["user s", "system s", "peak MB"]), "amno / this")
    ratios: dict[str, list[float]] = {peer: [] for peer in suite.peers}
    for program in programs:
        twins = {peer: twin for peer in suite.peers if (twin := suite.twin(program, peer))}
        own, *others = measure([suite.as_stated(program), *twins.values()], suite.folder, suite.rounds, counts)
        print_row(f"{program.stem:<12}amno", *cells(own))
        for peer, cost in zip(twins, others):
            print_row(f"{'':<12}{peer}", *cells(cost), ratio(effort(own), effort(cost)))
            if effort(own) > 0 and effort(cost) > 0:
                ratios[peer].append(effort(own) / effort(cost))
    for peer, found in ratios.items():
        if found:
            print(f"geometric mean of amno / {peer}, over {len(found)}: {statistics.geometric_mean(found):.3f}")
