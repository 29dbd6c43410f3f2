#!/bin/bash
# Runs every endless and exploding query under every strategy, on one worker, on four, and on two ranks, with and
# without a checkpoint. It prints each run's peak memory over the limit, and how late it stopped.
#
#     tests/long/limits.sh build/bin/amno [options of tests/limits/measure.py]
source "$(dirname "$0")/../support/helpers.sh"
python3 "$root/tests/limits/measure.py" "$amno" "${@:2}"
