#!/bin/bash
# A small run of the discrete-event simulation, whose figures are in docs/performance.md. Its clock is its own.
set -euo pipefail
for shape in queens uts; do
    report=$("$1" $shape 1500 0.3)
    awk '$1 == "peers" && $2 <= 150 { few = 1 } $1 == "efficiency" && $2 >= 0.8 && $2 < 1 { fast = 1 }
        END { exit !(few && fast) }' <<<"$report" || { echo "FAILED: $shape: $report" >&2 && exit 1; }
done
