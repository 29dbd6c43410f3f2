"""The share of two independent copies' throughput that one run reaches on two cores.

Two copies at once meet the same contention for caches, memory and clock speed as two workers do.
"""

import os
import shlex
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Optional, Sequence

from measure import BenchmarkError

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@dataclass(frozen=True)
class Shares:
    """Medians over the rounds. A share is taken within its round, so a drift in the host's speed cancels."""
    copies_seconds: float  # the mean of the two
    workers_seconds: float
    ranks_seconds: float
    of_workers: float
    of_ranks: float


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "-q", "--oversubscribe", "--stdin", "none", "-n", str(ranks)]


def measure_shares(alone: Sequence[str], rounds: int, expected: Optional[str] = None) -> Shares:
    """`alone` runs one worker. Every run must print `expected`, or else what the first one prints."""
    outputs = set() if expected is None else {expected}

    def seconds_for(arguments: Sequence[str]) -> float:
        start = time.perf_counter()
        done = subprocess.run(arguments, env={**os.environ, **AS_ROOT}, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, check=False)
        seconds = time.perf_counter() - start
        outputs.add(done.stdout.removesuffix("\n"))
        if done.returncode != 0 or len(outputs) > 1:
            raise BenchmarkError(f"{shlex.join(arguments)}\nended with status {done.returncode}, and the results are "
                                 f"{[output[:200] for output in sorted(outputs)]}\n{done.stderr[:2000]}")
        return seconds

    samples = []
    for _ in range(rounds):
        with ThreadPoolExecutor(2) as threads:
            copies = statistics.mean(threads.map(seconds_for, [alone, alone]))
        workers, ranks = seconds_for([*alone, "-j", "2"]), seconds_for([*launcher(2), *alone])
        samples.append((copies, workers, ranks, copies / 2 / workers, copies / 2 / ranks))
    return Shares(*(statistics.median(column) for column in zip(*samples)))
