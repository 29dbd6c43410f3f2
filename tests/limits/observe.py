#!/usr/bin/env python3
"""Runs a command, and leaves its status, peak resident kilobytes and seconds in a file named for its process.

It stands between a launcher and each rank, because a launcher neither waits for all ranks nor ends when they do. The
first argument is the number of seconds after which the command is killed.
"""
import os
import signal
import sys
import time
from pathlib import Path


def main() -> None:
    start = time.monotonic()
    child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.setitimer(signal.ITIMER_REAL, float(sys.argv[1]))
    _, status, usage = os.wait4(child, 0)
    Path(f"{child}.observed").write_text(
        f"{os.waitstatus_to_exitcode(status)} {usage.ru_maxrss} {time.monotonic() - start}")


if __name__ == "__main__":
    main()
