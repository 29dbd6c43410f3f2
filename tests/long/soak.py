#!/usr/bin/env python3
"""Runs random programs on the whole engine, each in a random way, and compares it with the reference machine."""

import argparse
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Iterator, Mapping, Optional, Sequence

ROOT = Path(__file__).resolve().parent.parent.parent
TOO_BIG, INCOMPLETE = 4, 3
MOST_LEGS = 4
# A search in an order of its own may rightly never end.
PATIENCE = 3000
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_PLUGINS_BLACKLIST": "hwloc_gl",
}

Outcome = subprocess.CompletedProcess[str]


def execute(command: Sequence[str], variables: Optional[Mapping[str, str]] = None) -> Outcome:
    return subprocess.run(["timeout", "-k", "5", "120", *command], capture_output=True, text=True, check=False,
                          stdin=subprocess.DEVNULL, env={**os.environ, **LOCAL_MPI, **(variables or {})})


def programs(binaries: Path, first: int, count: int) -> Iterator[tuple[int, str]]:
    for start in range(first, first + count, 100):
        seeds = min(100, first + count - start)
        text = execute([str(binaries / "compare"), "--generate", "--from", str(start), "--seeds", str(seeds)]).stdout
        yield from enumerate(re.split(r"^// seed \d+\n", text, flags=re.MULTILINE)[1:], start)


class Trial:
    """One program, and the choices for its runs."""

    def __init__(self, binaries: Path, seed: int, ranks_percent: int) -> None:
        self.binaries, self.ranks_percent = binaries, ranks_percent
        self.random = random.Random(seed)
        self.search = self.random.choice(["depth", "depth", "depth", "breadth", "best"])
        self.select = self.random.choice(["flow"] * 5 + ["first-fail"])
        self.keeps_repeats = self.random.random() < 0.7
        self.traits: set[str] = {self.search, self.select}
        self.commands: list[str] = []

    def must_end(self) -> bool:
        return self.search != "best" and self.select == "flow"

    def leg(self, arguments: Sequence[str], stop_after: int) -> Outcome:
        variables = {"AMNO_TEST_STOP_AFTER": str(stop_after)}
        for name, trait in (("SPLIT_EVERY", "forced splits"), ("FORK_EVERY", "forced forks"), ("COLLECT", "collects")):
            if self.random.random() < 0.5:
                variables[f"AMNO_TEST_{name}"] = str(self.random.choice([1, 2, 5, 17]))
                self.traits.add(trait)
        workers = self.random.randint(1, 4)
        command = [str(self.binaries / "amno"), *arguments, "-j", str(workers), "--memory-limit", "200M"]
        if not self.must_end():
            command += ["--time-limit", "1"]
        if workers > 1:
            self.traits.add("several workers")
        if self.random.randrange(100) < self.ranks_percent:
            command = ["mpirun", "-q", "--oversubscribe", "-n", str(self.random.randint(2, 4)), *command]
            self.traits.add("several ranks")
        self.commands.append(shlex.join([*(f"{name}={value}" for name, value in variables.items()), *command]))
        return execute(command, variables)

    def run(self) -> tuple[Outcome, str]:
        """The last leg, and the answers of all."""
        arguments = ["program.flg", "--search", self.search, "--select", self.select, *["--all"] * self.keeps_repeats]
        patience = 0 if self.must_end() else PATIENCE
        if self.random.random() < 0.6:
            last = self.leg(arguments, patience)
            return last, last.stdout
        Path("saved").unlink(missing_ok=True)
        last = self.leg([*arguments, "-o", "dump", "--force", "--checkpoint", "saved"], self.random.randint(1, 60))
        for number in range(2, MOST_LEGS + 1):
            if last.returncode != INCOMPLETE or not Path("saved").exists():
                break
            self.traits.add("resumed")
            last = self.leg(["--resume", "saved"], self.random.randint(1, 200) if number < MOST_LEGS else patience)
        return last, execute([str(self.binaries / "amno"), "show", "dump"]).stdout

    def fault(self, text: str) -> Optional[str]:
        Path("program.flg").write_text(text)
        expected = execute([str(self.binaries / "reference"), "program.flg", *["--all"] * self.keeps_repeats,
                            "--orders"])
        if expected.returncode == TOO_BIG:
            self.traits = {"too big for the reference machine"}
            return None
        last, answers = self.run()
        if "amno: stopped" in last.stderr:
            self.traits.add("did not end, in an order of its own")
            return "no end" if self.must_end() else None
        # A machine may give up on a net as soon as an inner search is undecided, and an image may get any way by then.
        is_partial = any(f"reference: {doubt}" in expected.stderr
                         for doubt in ("an image was partial", "type errors depend on the order"))
        may_give_up = is_partial or "reference: an inner search was undecided" in expected.stderr
        if last.returncode not in (0, INCOMPLETE if may_give_up else expected.returncode):
            return f"status {last.returncode}, not {expected.returncode}\n{last.stderr[-300:]}"
        if is_partial:
            return None
        return None if sorted(answers.splitlines()) == sorted(expected.stdout.splitlines()) else "wrong answers"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20_000, help="how many programs")
    parser.add_argument("--from", dest="first", type=int, default=1, help="the first seed")
    parser.add_argument("--ranks", type=int, default=2, help="the percentage of runs under mpirun, which starts slowly")
    parser.add_argument("--binaries", type=Path, default=ROOT / "build/bin", help="as scripts/test builds them")
    options = parser.parse_args()
    binaries = options.binaries.resolve()
    counts: Counter[str] = Counter(programs=0, failures=0)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for seed, text in programs(binaries, options.first, options.seeds):
            trial = Trial(binaries, seed, options.ranks)
            if fault := trial.fault(text):
                print(f"FAILED: seed {seed}: {fault}", *trial.commands, sep="\n  ", flush=True)
            counts.update(trial.traits, programs=1, failures=bool(fault))
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")
    return counts["failures"] > 0 or counts["programs"] != options.seeds


if __name__ == "__main__":
    sys.exit(main())
