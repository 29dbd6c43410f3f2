"""The groups for maps, text and capture."""

import itertools
import random
import string
import subprocess
import sys
from pathlib import Path

from measure import Command, Cost, measure, print_row, ratio
from suite import FEATURES, SWIPL, Suite, stated

MILLION = 1_000_000


def print_growth(peer_name: str, own: Cost, peer: Cost, big: Cost) -> None:
    print_row("", "processor s", "peak MB", "amno / this")
    print_row("amno", f"{own.processor:.3f}", f"{own.megabytes:.1f}")
    print_row(peer_name, f"{peer.processor:.3f}", f"{peer.megabytes:.1f}", ratio(own.processor, peer.processor))
    print_row("amno at ten times", f"{big.processor:.3f}", f"{big.megabytes:.1f}")
    print_row("grows", ratio(big.processor, own.processor), ratio(big.megabytes, own.megabytes))


def maps(suite: Suite) -> None:
    """A million Put and Get, beside library(assoc) in SWI-Prolog"""
    program, more = FEATURES / "maps.flg", 10 * MILLION
    peer = Command([*SWIPL, str(FEATURES / "maps.pl")], stated(program, "expect").strip("{:}"))
    big = suite.run(program, f"{{:{more * (more + 1) // 2}}}", "-D", f"N={more}")
    print_growth("swipl", *suite.measure(suite.as_stated(program), peer, big))


def prose(path: Path, size: int) -> Path:
    """Lines of made-up words, whose frequencies follow Zipf's law."""
    if not path.exists():
        draw = random.Random(3)
        vocabulary = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(50_000)]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
        with path.with_suffix(".partial").open("w") as file:
            while size > 0:
                size -= file.write(" ".join(draw.choices(vocabulary, cum_weights=weights, k=12)).capitalize() + "\n")
        path.with_suffix(".partial").rename(path)
    return path


def words(suite: Suite) -> None:
    """Counting the words of 10 MB, beside a plain Python script"""
    def run(name: str, megabytes: int) -> tuple[Command, Command]:
        text, program = prose(suite.folder / f"prose-{megabytes}.txt", megabytes * MILLION), FEATURES / name
        script = [sys.executable, str(FEATURES / "count_words.py"), str(text)]
        expected = subprocess.run(script, check=True, capture_output=True, text=True).stdout.strip()
        return (suite.run(program, expected, "--data", f"Line={text}", *stated(program, "args").split()),
                Command(script, expected))

    own, peer, big, by_map = suite.measure(*run("words.flg", 10), run("words.flg", 100)[0], run("words_map.flg", 10)[0])
    print_growth("python", own, peer, big)
    print_row("in a map, / python", f"{by_map.processor:.3f}", f"{by_map.megabytes:.1f}",
              ratio(by_map.processor, peer.processor))


def capture(suite: Suite) -> None:
    """Instructions with captured variables, and with the same ones passed by hand"""
    commands = [suite.run(FEATURES / "capture.flg", "{:1000}", "-q", query) for query in ("Captured", "ByHand")]
    captured, by_hand = measure(commands, suite.folder, 1, counts_instructions=True)
    print_row("", "instructions", "/ by hand")
    print_row("by hand", f"{by_hand.instructions:.0f}")
    print_row("captured", f"{captured.instructions:.0f}", f"{captured.instructions / by_hand.instructions:.3f}")
