#!/bin/bash
# Usage: tests/protocol/check.sh [--all]
# Spin searches every state of the models in this folder, and must find each fault that is planted in them. The ranks
# form a chain; --all adds a star, which has far more states.
set -euo pipefail
models=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$models"/*.pml .

# check WORK PARENT_OF_2 FAULT EXPECTED: rank 2 is a member of rank 0, or of rank 1.
check() {
    spin -a "-DWORK=\\\"$1.pml\\\"" "-DPARENT_OF_2=$2" "-DFAULT=$3" termination.pml
    cc "-O$(($3 ? 0 : 1))" -w -DSAFETY -DNOREDUCE -o pan pan.c
    ./pan -m100000 -w22 -n >report || true
    if ! grep -qE "$4" report || grep -qE 'depth too small|out of memory' report; then
        cat report
        echo "FAILED: $1, with parent $2 and fault $3: expected '$4'" >&2
        exit 1
    fi
    echo "$1, parent $2, fault $3:$(grep -hE 'states, stored|assertion violated' report | tr -s ' \n' ' ' | cut -c -120)"
}

for work in scope rounds; do
    [[ ${1-} != --all ]] || check $work 0 0 'errors: 0$'
    check $work 1 0 'errors: 0$'
    for fault in 1 2 3; do check $work 0 $fault 'assertion violated'; done
done
check rounds 0 4 'assertion violated'
