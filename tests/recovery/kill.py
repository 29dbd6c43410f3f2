#!/usr/bin/env python3
"""Usage: kill.py AMNO [--kills N] [--size N] [--signal KILL|STOP] [--seed N] [-- LAUNCH_OPTIONS...]

Kills or freezes ranks of `amno launch` at random moments, until it has done so N times. Every job must end by itself
with status 0, give exactly the answers of an undisturbed run, and leave no file behind.
"""
import argparse
import collections
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(__file__).resolve().with_name("jobs.flg")
JOBS = [
    ["-q", "Search"],
    ["-q", "Optimisation", "--maximize", "2"],
    ["-q", "Fixpoint"],
    ["-q", "Search", "--all", "-o", "out.csv"],
    ["-q", "Search", "--order-by", "1:desc"],
    ["-q", "Search", "--count", "-o", "out.dump"],
]
MOST_KILLS_IN_A_JOB = 4  # one more, with no save between, and it would rightly give up


def descendants(pid):
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listing.read_text().split():
            yield int(child)
            yield from descendants(child)


def ranks_of(job):
    """The process of each rank, among those that the job has started."""
    found = {}
    try:
        for pid in descendants(job.pid):
            entries = Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
            variables = dict(entry.partition(b"=")[::2] for entry in entries)
            rank = variables.get(b"OMPI_COMM_WORLD_RANK", variables.get(b"PMI_RANK"))
            if rank is not None:
                found[int(rank)] = pid
    except OSError:  # one has just ended
        return {}
    return found


def wait_until(job, condition, seconds=60.0):
    deadline = time.monotonic() + seconds
    while job.poll() is None and time.monotonic() < deadline:
        if result := condition():
            return result
        time.sleep(0.001)
    return None


def strike(job, folder, chance, number, tally):
    """Returns the ranks of the leg that it has struck."""
    ranks = ranks_of(job)
    time.sleep(chance.uniform(0, 0.9))
    leftovers = set(folder.glob("*.saving"))
    in_save = chance.random() < 0.4 and wait_until(job, lambda: set(folder.glob("*.saving")) - leftovers, 1)
    ranks = ranks if in_save and ranks else ranks_of(job)
    if not ranks:
        return {}
    rank = 0 if 0 in ranks and chance.random() < 0.3 else chance.choice(list(ranks))
    try:
        os.kill(ranks[rank], number)
    except ProcessLookupError:
        return {}
    tally.update(["kills", *["of rank 0"] * (rank == 0), *["in a save"] * bool(in_save)])
    return ranks


def result_of(amno, arguments, printed, folder):
    lines = printed.splitlines()
    if "out.csv" in arguments:
        lines += (folder / "out.csv").read_text().splitlines()
    if "out.dump" in arguments:
        lines += subprocess.check_output([amno, "show", "out.dump"], cwd=folder, text=True).splitlines()
    left = {path.name for path in folder.iterdir()} - {"out.csv", "out.dump", "stdout", "stderr"}
    return (lines if "--order-by" in arguments else sorted(lines)), left


def disturbed_result(options, arguments, folder, chance, tally):
    command = [options.amno, "launch", *arguments, "--ranks", str(chance.randint(2, 4)), "-j", "1", *options.passed]
    if chance.random() < 0.7:
        command[2:2] = ["--checkpoint-every", "0.1"]
    with open(folder / "stdout", "w") as out, open(folder / "stderr", "w") as errors:
        job = subprocess.Popen(command, cwd=folder, stdout=out, stderr=errors,
                               env={**os.environ, "TMPDIR": str(folder)})
    struck = {}
    for _ in range(min(MOST_KILLS_IN_A_JOB, options.kills - tally["kills"])):
        if wait_until(job, lambda: set(ranks_of(job).values()) - set(struck.values())):
            struck = strike(job, folder, chance, signal.Signals["SIG" + options.signal], tally)
    try:
        status = job.wait(300)
    finally:
        job.kill()
    messages = (folder / "stderr").read_text()
    tally["recoveries"] += messages.count("amno: resuming on")
    if status != 0:
        sys.exit(f"{command}: status {status}\n{messages}")
    lines, left = result_of(options.amno, arguments, (folder / "stdout").read_text(), folder)
    return lines, {name for name in left if name.startswith(("amno", "out"))}  # the rest are the launcher's


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("amno", type=os.path.abspath)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--size", type=int, default=2)
    parser.add_argument("--signal", default="KILL")
    parser.add_argument("--seed", type=int, default=1)
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:own])
    options.passed = sys.argv[own + 1:]
    chance, tally, expected = random.Random(options.seed), collections.Counter(), {}
    for place, job in itertools.cycle(enumerate(JOBS)):
        if tally["kills"] >= options.kills:
            break
        arguments = [str(PROGRAM), "-D", f"Size={options.size}", *job]
        if place not in expected:
            with tempfile.TemporaryDirectory() as name:
                printed = subprocess.check_output([options.amno, *arguments], cwd=name, text=True)
                expected[place] = result_of(options.amno, arguments, printed, Path(name))
        with tempfile.TemporaryDirectory() as name:
            found = disturbed_result(options, arguments, Path(name), chance, tally)
        if found != expected[place]:
            sys.exit(f"{job}: {len(found[0])} lines, not those {len(expected[place][0])}; files left: {found[1]}")
        tally["jobs"] += 1
    print(", ".join(f"{count} {what}" for what, count in tally.items()))
    if tally["recoveries"] < options.kills / 2:
        sys.exit("most kills came too late to test anything")


if __name__ == "__main__":
    main()
