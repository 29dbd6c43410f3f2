"""The programs to compare, and the commands that run them."""

import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

from measure import Command, Cost, measure

HERE = Path(__file__).resolve().parent
JOBS = HERE.parent.parent / "jobs"
FEATURES = HERE / "features"
SWIPL = ["swipl", "-O", "--stack-limit=8g", "-g", "main", "-t", "halt"]
# In kilobytes. GNU Prolog has no collector.
GPROLOG_STACKS = {"GLOBALSZ": "1500000", "LOCALSZ": "400000", "TRAILSZ": "100000"}


def stated(program: Path, name: str) -> str:
    """What a program's `// name:` comments say."""
    return "\n".join(re.findall(rf"^// {name}: (.*)$", program.read_text(encoding="utf-8"), re.MULTILINE))


@dataclass(frozen=True)
class Suite:
    amno: str
    baseline: Optional[str]
    folder: Path  # for compiled peers and generated data, which are kept from run to run
    peers: Sequence[str]
    rounds: int
    counts_instructions: bool

    def measure(self, *commands: Command) -> list[Cost]:
        return measure(commands, self.folder, self.rounds)

    def run(self, program: Path, expected: str, *options: str, reads_statistics: bool = False) -> Command:
        return Command([self.amno, "-j", "1", str(program), *options], expected, reads_statistics=reads_statistics)

    def as_stated(self, program: Path, *options: str, reads_statistics: bool = False) -> Command:
        return self.run(program, stated(program, "expect"), *shlex.split(stated(program, "args")), *options,
                        reads_statistics=reads_statistics)

    def from_conda(self, program: str, package: str) -> str:
        """A peer that Debian lacks. Unless it is on the path, micromamba fetches it from conda-forge."""
        own = self.folder / package / "bin" / program
        if not shutil.which(program) and not own.exists():
            subprocess.run(["micromamba", "create", "-qy", "-c", "conda-forge", "-p", own.parent.parent, package],
                           check=True)
        return shutil.which(program) or str(own)

    def twin(self, program: Path, peer: str) -> Optional[Command]:
        """The same work on a peer; None if it has no such program."""
        if peer == "baseline":
            own = self.as_stated(program)
            return Command([str(self.baseline), *own.arguments[1:]], own.expected)
        source = program.with_suffix(".c" if peer == "c" else ".pl")
        if not source.exists():
            return None
        expected = stated(program, "expect").strip("{:}")
        if peer == "swipl":
            return Command([*SWIPL, str(source), str(HERE / "driver-swi.pl")], expected)
        binary = str(self.folder / f"{program.stem}-{peer}")
        if peer == "c":
            subprocess.run(["cc", "-O2", "-o", binary, source], check=True)
            return Command([binary], expected)
        subprocess.run(["gplc", "--no-top-level", "-o", binary, source, HERE / "driver-gprolog.pl"], check=True)
        return Command([binary], expected, GPROLOG_STACKS)
