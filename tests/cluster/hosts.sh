#!/bin/bash
# Four hosts made of network namespaces, joined by TCP: the answers are right, and every host works.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
((EUID == 0)) || skip 'network namespaces need root'
unset OMPI_MCA_btl OMPI_MCA_oob_tcp_if_include # the test bed sets its own

queens=("$root/jobs/queens.flg" -D N=12 --sort)
"$root/tests/cluster/mpi-hosts" -q -n 8 --map-by node "$amno" "${queens[@]}" --radius 1 \
    --stats-json "$scratch/stats.json" >"$scratch/answers" </dev/null
"$amno" "${queens[@]}" | cmp - "$scratch/answers"
expect_equal 'the hosts that worked' "['h1', 'h2', 'h3', 'h4']" \
    "$(statistic 'sorted({rank["host"] for rank in s["ranks"] if rank["substitutions"] > s["substitutions"] / 100})')"
expect_equal 'neighbourhoods within hosts' True \
    "$(statistic 'all(rank["host"] == s["ranks"][rank["root"]]["host"] for rank in s["ranks"])')"
