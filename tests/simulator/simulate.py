"""Runs the engine on a simulated cluster, at rates measured on the real one. scripts/simulate starts it."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

RANKS_PER_HOST = 32
# These two are assumed, not measured.
MESSAGE_SECONDS = 1e-6  # at each end
WAKING_SECONDS = 20e-6  # by which an idle rank oversleeps
SAMPLE_SECONDS = 2
LEAST_SAMPLE_BYTES = 1 << 20
SPLIT_EVERY = 2048  # the engine's slice of fuel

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
    packed_byte: float
    poll: float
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


def measure(amno: str, arguments: Sequence[str], folder: Path) -> Rates:
    sample = [amno, *arguments, "-j", "1", "--time-limit", str(SAMPLE_SECONDS)]
    plain = run(sample, folder, {})
    substitution = searching_seconds(plain) / max(plain["substitutions"], 1)
    split = run(sample, folder, {"AMNO_TEST_SPLIT_EVERY": str(SPLIT_EVERY)})
    if split["splits"] < plain["substitutions"] / SPLIT_EVERY / 10:  # it has few alternatives, so forks will travel
        split = run(sample, folder, {"AMNO_TEST_FORK_EVERY": str(SPLIT_EVERY)})
    extra = searching_seconds(split) - substitution * split["substitutions"]
    # Noise can hide the cost, so a byte is never cheaper than a substitution; with few bytes, noise is all there is.
    moved = split["bytes_packed"] + split["look_bytes"] / 2  # a look has only one end
    packed_byte = max(extra / max(moved, LEAST_SAMPLE_BYTES), substitution)
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    # The cost of a poll matters where polls are frequent, so that is where it is measured.
    launcher = ["mpirun", "-q", "--oversubscribe", "-n", "2"]
    pair = run([*launcher, *sample], folder, {**as_root, "AMNO_TEST_POLL": "1"})
    poll = pair["polling_seconds"] / pair["polls"]
    return Rates(substitution, packed_byte, poll, plain["substitutions"] if plain["status"] == "finished" else 0)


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
        "AMNO_PACKED_BYTE_SECONDS": repr(rates.packed_byte),
        "AMNO_POLL_SECONDS": repr(rates.poll),
        "AMNO_MESSAGE_SECONDS": repr(MESSAGE_SECONDS),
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
        f"rates {rates.substitution * 1e9:.2f} ns a substitution, {rates.packed_byte * 1e9:.1f} ns a packed byte, "
        f"{rates.poll * 1e6:.1f} us a poll, {MESSAGE_SECONDS * 1e6:.1f} us at each end of a message"
    )
    print(f"seconds {result['search_seconds']:.6f} simulated, {alone:.3f} on one worker")
    print(f"traffic {result['nets_sent']} nets, {result['control_messages']} control messages, {result['polls']} polls")
    print(f"peers {max(rank['control_peers'] for rank in result['ranks'])} at most")
    print(f"efficiency {alone / (ranks * result['search_seconds']):.2f}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
