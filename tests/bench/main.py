"""Times amno on one worker, checks each result, and prints the medians of interleaved rounds."""

import argparse
import sys
import time
from pathlib import Path

from features import GROUPS
from measure import BenchmarkError
from peers import compare_with_peers
from suite import HERE, Suite

PEERS = ("gplc", "swipl", "c")
FOLDERS = {"core": "The nine benchmarks", "more": "More programs with twins in Prolog"}
PROGRAMS = {folder: sorted((HERE / folder).glob("*.flg")) for folder in FOLDERS}
BUILD = HERE.parent.parent / "build"


def read_options() -> argparse.Namespace:
    catalogue = [f"  {folder:<16}{title}: {' '.join(program.stem for program in PROGRAMS[folder])}"
                 for folder, title in FOLDERS.items()]
    catalogue += [f"  {name:<16}{group.__doc__}" for name, group in GROUPS.items()]
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__, epilog="groups:\n" + "\n".join(catalogue),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", default=["core"],
                        help="groups, programs of core or more, or `all` (default: core)")
    parser.add_argument("--rounds", type=int, help="how often each command runs (default: 3)")
    parser.add_argument("--peers", help="for core and more: some of gplc,swipl,c, or none (default: all)")
    parser.add_argument("--instructions", action="store_true",
                        help="for core and more: count instructions with callgrind, by default once and with no peer")
    parser.add_argument("--amno", default=str(BUILD / "bin" / "amno"), help="the binary to measure")
    parser.add_argument("--baseline", metavar="AMNO", help="another binary, as one more peer")
    options = parser.parse_intermixed_args()

    if options.rounds is None:
        options.rounds = 1 if options.instructions else 3
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    peers = options.peers or ("none" if options.instructions else ",".join(PEERS))
    options.peers = [] if peers == "none" else peers.split(",")
    known = {"all", *FOLDERS, *GROUPS, *(program.stem for programs in PROGRAMS.values() for program in programs)}
    if unknown := (set(options.names) - known) | (set(options.peers) - set(PEERS)):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = read_options()
    peers = [*options.peers, "baseline"] if options.baseline else options.peers
    suite = Suite(options.amno, options.baseline, BUILD / "bench", peers, options.rounds, options.instructions)
    suite.folder.mkdir(parents=True, exist_ok=True)
    wanted = {*FOLDERS, *GROUPS} if "all" in options.names else set(options.names)
    status = 0
    for name in [*FOLDERS, *GROUPS]:
        programs: list[Path] = [each for each in PROGRAMS.get(name, []) if name in wanted or each.stem in wanted]
        if not programs and name not in wanted:
            continue
        start = time.perf_counter()
        try:
            if programs:
                print(f"\n{name}: {FOLDERS[name]}")
                compare_with_peers(suite, programs)
            else:
                print(f"\n{name}: {GROUPS[name].__doc__}", flush=True)
                GROUPS[name](suite)
        except BenchmarkError as error:
            print(f"FAILED: {error}", file=sys.stderr)
            status = 1
        print(f"{name} took {time.perf_counter() - start:.0f} s", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
