#!/bin/bash
# Every position gets its run-time warning, but only the first hundred quote the source.
source "$(dirname "$0")/../support/helpers.sh"

seq 150 | sed 's|.*|QUERY = {: &/x ? x=0..0};|' >"$scratch/zero.flg"
expect_status 0 "$amno" -j 1 "$scratch/zero.flg"
expect_equal "warnings" 150 "$(grep -c 'zero.flg:[0-9]*:[0-9]*: warning' "$scratch/stderr")"
expect_equal "quoted lines" 100 "$(grep -c '^QUERY' "$scratch/stderr")"
