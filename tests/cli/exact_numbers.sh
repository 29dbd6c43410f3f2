#!/bin/bash
# Arithmetic, order, printing and dates agree with Python's on random values; see exact_numbers.py.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
python3 "$root/tests/cli/exact_numbers.py" "$amno"
