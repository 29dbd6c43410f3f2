"""Runs the engine on a simulated cluster, at rates measured on the real one. scripts/simulate starts it."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any, Mapping, Sequence

QUEENS = Path(__file__).resolve().parents[2] / "jobs/queens.flg"
LONG_QUEENS = [str(QUEENS), "-D", "N=13", "--count", "--all", "-j1"]
RANKS_PER_HOST = 32
WAKING_SECONDS = 20e-6  # by which an idle rank oversleeps; assumed, not measured
SAMPLE_SECONDS, SAMPLES_IN_THE_FIRST = 2, 10
LEAST_SAMPLE_BYTES = 1 << 18
WORK_SAMPLES, SAMPLE_FUEL = 21, 10_000_000
MESSAGE_SAMPLES = 7
SPLIT_EVERY = 1024  # about the least work for which a rank gives some away
PAUSE_EVERY = 32  # so often that the cost stands out from noise

# A route between two hosts crosses two links.
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="0-{last_host}" speed="1Gf" core="{cores}"
           bw="10GBps" lat="1us" loopback_bw="20GBps" loopback_lat="300ns"/>
</platform>
"""

SIMGRID_SETTINGS = [
    "smpi/simulate-computation:no",  # the driver charges counted work
    "smpi/iprobe:0",
    "smpi/test:0",
    "smpi/wtime:0",
    "smpi/async-small-thresh:65536",  # short messages leave at once, as in a real MPI
    "smpi/privatization:no",  # ranks share no variables
    "network/model:CM02",
    "contexts/stack-size:1024",
]


@dataclass
class Rates:
    substitution: float
    slice: float
    packed_byte: float
    poll: float
    message: float  # at each end
    whole_search: int  # one worker's substitutions, or 0 if the sample did not reach the end


def run(command: Sequence[str], folder: Path, variables: Mapping[str, str], quiet: bool = True) -> dict[str, Any]:
    """The run's --stats-json, with its CPU time added."""
    report = folder / "stats.json"
    report.unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [*command, "--stats-json", str(report)],
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else None,
        stderr=subprocess.PIPE if quiet else None,
        text=True,
        check=False,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in (0, 3) or not report.exists():
        sys.exit(f"{done.stderr or ''}simulate: {command[0]} ended with status {done.returncode}")
    statistics: dict[str, Any] = json.loads(report.read_text())
    statistics["cpu_seconds"] = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return statistics


def searching_seconds(statistics: Mapping[str, Any]) -> float:
    """CPU time, unless loading makes that the longer: a host that is busy with other jobs stretches only wall time."""
    return float(min(statistics["cpu_seconds"], statistics["busy_seconds"]))


def measure_work(command: Sequence[str], forcing: str, size: int, folder: Path) -> tuple[float, float, float]:
    """The seconds for a substitution; and in substitutions, the cost of a slice and of a byte, or 0 if few move."""
    short = {"AMNO_TEST_STOP_AFTER": str(size)}
    paused = run(command, folder, {**short, "AMNO_TEST_PAUSE_EVERY": str(PAUSE_EVERY)})
    plain = run(command, folder, short)
    split = run(command, folder, {**short, forcing: str(SPLIT_EVERY)})
    substitution = max(searching_seconds(plain), 1e-6) / max(plain["substitutions"], 1)

    def extra(statistics: Mapping[str, Any]) -> float:
        return float(searching_seconds(statistics) / substitution - statistics["substitutions"])

    moved = split["bytes_packed"] + split["look_bytes"] / 2  # a look has only one end
    # In a very short search, noise is all there is.
    slice_cost = extra(paused) * PAUSE_EVERY / paused["fuel"] if paused["fuel"] >= size / 10 else 1
    return substitution, slice_cost, max(extra(split) / moved, 0.5) if moved >= LEAST_SAMPLE_BYTES else 0


def measure_messages(amno: str, folder: Path) -> tuple[float, float]:
    """The seconds for a poll and for one end of a message, between two busy ranks that poll as they do in a burst."""
    command = ["mpirun", "-q", "--oversubscribe", "-n", "2", amno, *LONG_QUEENS]
    variables = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "AMNO_TEST_POLL": "1",
    }
    quiet, talkative = run(command, folder, variables), run(command, folder, {**variables, "AMNO_TEST_REPORT": "1"})
    poll = quiet["polling_seconds"] / quiet["polls"]
    return poll, (talkative["polling_seconds"] - poll * talkative["polls"]) / (2 * talkative["control_messages"])


def measure_program(alone: Sequence[str], size: int, folder: Path) -> tuple[float, float, float]:
    """The seconds for a substitution, a slice and a byte."""
    split = run(alone, folder, {"AMNO_TEST_SPLIT_EVERY": str(SPLIT_EVERY), "AMNO_TEST_STOP_AFTER": str(size)})
    has_alternatives = split["splits"] >= split["substitutions"] / SPLIT_EVERY / 10  # or else forks will travel
    forcing = "AMNO_TEST_SPLIT_EVERY" if has_alternatives else "AMNO_TEST_FORK_EVERY"
    # A shared host changes speed from one second to the next, by more than packing costs.
    samples = [measure_work(alone, forcing, size, folder) for _ in range(WORK_SAMPLES)]
    substitution, slice_cost, byte_cost = (median(column) for column in zip(*samples))
    return substitution, max(slice_cost, 1) * substitution, byte_cost * substitution


def measure(amno: str, arguments: Sequence[str], folder: Path) -> Rates:
    alone = [amno, *arguments, "-j", "1"]
    plain = run([*alone, "--time-limit", str(SAMPLE_SECONDS)], folder, {})
    size = min(SAMPLE_FUEL, max(plain["substitutions"] // SAMPLES_IN_THE_FIRST, 1))
    substitution, slice_cost, byte_cost = measure_program(alone, size, folder)
    if not byte_cost:  # as in a fixpoint, which sends letters but packs nothing on one worker
        byte_cost = measure_program([amno, *LONG_QUEENS], SAMPLE_FUEL, folder)[2]
    polls, messages = zip(*(measure_messages(amno, folder) for _ in range(MESSAGE_SAMPLES)))
    whole_search = plain["substitutions"] if plain["status"] == "finished" else 0
    poll = median(polls)
    # Less than this can only be noise.
    return Rates(substitution, slice_cost, byte_cost, poll, max(median(messages), poll / 2), whole_search)


def rates_for(amno: str, arguments: Sequence[str], folder: Path) -> Rates:
    kept = os.environ.get("AMNO_RATES")
    if kept and Path(kept).exists():
        return Rates(**json.loads(Path(kept).read_text()))
    rates = measure(amno, arguments, folder)
    if kept:
        Path(kept).write_text(json.dumps(asdict(rates)))
    return rates


def simulate(module: str, ranks: int, arguments: Sequence[str], rates: Rates, folder: Path) -> dict[str, Any]:
    platform, hosts = folder / "platform.xml", folder / "hosts"
    platform.write_text(PLATFORM.format(last_host=(ranks - 1) // RANKS_PER_HOST, cores=RANKS_PER_HOST))
    hosts.write_text("".join(f"host{rank // RANKS_PER_HOST}\n" for rank in range(ranks)))
    variables = {
        "AMNO_SUBSTITUTION_SECONDS": repr(rates.substitution),
        "AMNO_SLICE_SECONDS": repr(rates.slice),
        "AMNO_PACKED_BYTE_SECONDS": repr(rates.packed_byte),
        "AMNO_POLL_SECONDS": repr(rates.poll),
        "AMNO_MESSAGE_SECONDS": repr(rates.message),
        "AMNO_WAKING_SECONDS": repr(WAKING_SECONDS),
        "PMI_RANK": "0",  # tells the engine that there is a launcher
        "HWLOC_SYNTHETIC": f"core:{RANKS_PER_HOST} pu:1",
        "HWLOC_PLUGINS_PATH": str(folder),  # none are needed, and each rank would load them
        "TMPDIR": str(folder),
    }
    command = ["smpirun", "-quiet", "-np", str(ranks), "-platform", str(platform), "-hostfile", str(hosts)]
    command += ["--log=root.thres:warning", *(f"--cfg={setting}" for setting in SIMGRID_SETTINGS)]
    # All ranks share one process, whose size says nothing of theirs.
    return run([*command, module, "-j", "1", "--memory-limit", "1T", *arguments], folder, variables, quiet=False)


def main(amno: str, module: str, ranks: int, arguments: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        rates = rates_for(amno, arguments, Path(name))
        result = simulate(module, ranks, arguments, rates, Path(name))
    alone = rates.substitution * (rates.whole_search or result["substitutions"])
    print(f"cluster {ranks} ranks, {RANKS_PER_HOST} a host, 2 us and 10 GB/s between hosts")
    print(
        f"rates {rates.substitution * 1e9:.2f} ns a substitution, {rates.slice * 1e9:.0f} ns a slice, "
        f"{rates.packed_byte * 1e9:.1f} ns a packed byte, "
        f"{rates.poll * 1e6:.2f} us a poll, {rates.message * 1e6:.2f} us at each end of a message"
    )
    print(f"seconds {result['search_seconds']:.6f} simulated, {alone:.3f} on one worker")
    print(f"traffic {result['nets_sent']} nets, {result['control_messages']} control messages, {result['polls']} polls")
    print(f"fixpoints {result['rounds']} rounds, {result['letters']} letters of {result['letter_bytes']} bytes")
    print(f"peers {max(rank['control_peers'] for rank in result['ranks'])} at most")
    print(f"efficiency {alone / (ranks * result['search_seconds']):.2f}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
