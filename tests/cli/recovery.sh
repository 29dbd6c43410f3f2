#!/bin/bash
# A few of the kills and freezes that tests/recovery/kill.py does by the hundred.
source "$(dirname "$0")/../support/helpers.sh"
export ASAN_OPTIONS=detect_leaks=0

python3 "$root/tests/recovery/kill.py" "$amno" --kills 10 --size 1
python3 "$root/tests/recovery/kill.py" "$amno" --kills 2 --size 1 --signal STOP -- --hang-timeout 1.5
