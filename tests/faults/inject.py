"""Usage: inject.py AMNO SHIM [STRIDE]

Fails the Nth write, and the Nth allocation, of some small runs: for each N up to 20, and then for every STRIDE-th.
Each run must still give its right result, or say why not and end with status 1 or 3. What it leaves on the disk must be
fit to go on from.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Mapping, Optional

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
AMNO, SHIM = (os.path.abspath(path) for path in sys.argv[1:3])
STRIDE = int(sys.argv[3]) if len(sys.argv) > 3 else 1

FILES = {
    "roads.csv": "from,to,km\nBern,Zürich,125\nZürich,Chur,120\n",
    "Maps.flg": 'Road = CSV "roads.csv" {from : to};\n',
    "towns.flg": 'USE Maps, Lists;\nQUERY = {: Closure[Road]("Bern"),Pow(10,18+Length([1,2]))};\n',
    "slow.flg": "QUERY = {: n ? n=1..600000 & n%100000=0};\n",
    "tasks.csv": "name,seconds\na,3\nb,2\nc,1\n",
}
TOWNS = [f'{{:"{town}",{10 ** 20}}}' for town in ("Chur", "Zürich")]
SLOW = [f"{{:{n}00000}}" for n in range(1, 7)]


class Wrong(Exception):
    pass


def amno(folder: Path, command: str, environment: Optional[Mapping[str, str]] = None) -> tuple[int, list[str], str]:
    try:
        done = subprocess.run([AMNO, *command.split()], cwd=folder, env={**os.environ, **(environment or {})},
                              capture_output=True, timeout=60, check=False)
    except subprocess.TimeoutExpired as error:
        raise Wrong("it hangs") from error
    return done.returncode, sorted(done.stdout.decode().splitlines()), done.stderr.decode()


def expect(folder: Path, command: str, lines: list[str]) -> None:
    status, found, messages = amno(folder, command)
    if (status, found) != (0, lines):
        raise Wrong(f"afterwards, `{command}` gives status {status} and {found}\n{messages}")


def check_dump(folder: Path, succeeded: bool) -> None:
    dump = folder / "out.dump"
    if (folder / "saved").exists() and not succeeded:
        expect(folder, "--resume saved", [])
    elif not succeeded:
        # No search was saved: it had not begun, or it was over.
        _, found, messages = amno(folder, "show out.dump")
        if dump.exists() and ("damaged" in messages or found not in ([], SLOW)):
            raise Wrong(f"there is no checkpoint, and the dump has {found}\n{messages}")
        return
    expect(folder, "show out.dump", SLOW)


def check_resumed(folder: Path, succeeded: bool) -> None:
    if not succeeded and (folder / "search.checkpoint").exists():
        expect(folder, "--resume search.checkpoint", ["62"])


@dataclass(frozen=True)
class Run:
    command: str
    lines: list[str]
    check_files: Callable[[Path, bool], None] = lambda folder, succeeded: None


RUNS = [
    Run("-j 2 towns.flg --encoding utf-8", TOWNS),
    Run("-j 1 towns.flg --sort --search best", TOWNS),
    Run("-j 1 slow.flg -o out.dump --checkpoint saved --checkpoint-every 0.005 --stats-json s.json", [], check_dump),
    Run("-j 1 --resume search.checkpoint", ["62"], check_resumed),
    Run("show format1.dump --sort", sorted((FIXTURES / "values.txt").read_text(encoding="utf-8").splitlines())),
    Run("plan tasks.csv --nodes 1 --format json", sorted([
        '{"largest_load":6,"lower_bound":6,"optimal":true,"nodes":[',
        '{"node":1,"load":6,"tasks":[' + ",".join(f'{{"name":"{name}","seconds":{seconds},"nodes":1,"priority":0}}'
                                                  for name, seconds in zip("abc", (3, 2, 1))) + "]}",
        "]}"])),
]


def try_fault(run: Run, fault: str, folder: Path) -> None:
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name in ("search.checkpoint", "format1.dump"):
        shutil.copy(FIXTURES / name, folder)
    status, lines, messages = amno(folder, run.command,
                                   {"LD_PRELOAD": SHIM, "AMNO_FAULT": fault, "AMNO_FAULT_MARK": str(folder / "mark")})
    cause = "No space left" if fault.startswith("write") else "(memory|cannot start a worker)"
    statuses = (1,) if fault.startswith("write") else (1, 3)
    if status == 0 and lines != run.lines:
        raise Wrong(f"status 0, but it printed {lines}")
    if status != 0 and not (status in statuses and re.search(f"error: .*{cause}", messages)):
        raise Wrong(f"status {status}\n{messages}")
    run.check_files(folder, status == 0)


def main() -> int:
    failures = 0
    for run, kind in itertools.product(RUNS, ("write", "allocation")):
        for tried, number in enumerate(itertools.chain(range(1, 20), itertools.count(20, STRIDE))):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    try_fault(run, f"{kind} {number}", Path(folder))
                except Wrong as wrong:
                    print(f"FAILED: amno {run.command}, with {kind} {number} refused: {wrong}", flush=True)
                    failures += 1
                if not (Path(folder) / "mark").exists():
                    break
        print(f"{tried:5} {kind}s refused in: amno {run.command}", flush=True)
        failures += tried == 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
