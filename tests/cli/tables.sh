#!/bin/bash
# A file is read once, however many definitions name it and by whatever path, and in linear time.
source "$(dirname "$0")/../support/helpers.sh"

cd "$scratch"
both_ways=$'{1:2}\n{2:1}\n{2:3}\n{3:2}'
echo 'Edge = CSV "edges.csv" {1:2}; Edge = CSV "edges.csv" {2:1}; QUERY = Edge;' >graph.flg
expect_status 0 "$amno" graph.flg --sort --data Edge=<(printf '1,2\n2,3\n')
expect_equal "a pipe under two definitions" "$both_ways" "$(cat stdout)"

# Opened a second time, a named pipe would wait for a writer.
mkfifo edges.fifo
ln -s edges.fifo link
printf '1,2\n2,3\n' >edges.fifo &
echo 'A = CSV "edges.fifo" {1:2}; B = CSV "link" {2:1}; QUERY = A | B;' >paths.flg
expect_status 0 timeout 60 "$amno" paths.flg --sort
expect_equal "a pipe under two paths" "$both_ways" "$(cat stdout)"

# Each comment leaves a quote open to the end of the file, which must not be read again for each.
awk 'BEGIN { print "a,1"; for (i = 0; i < 100000; i++) print "# a\",\"b"; print "b,2" }' >comments.csv
echo 'QUERY = CSV "comments.csv" {1:2};' >comments.flg
expect_output $'{"a":1}\n{"b":2}' "$amno" comments.flg --sort
