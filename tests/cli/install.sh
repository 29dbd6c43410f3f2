#!/bin/bash
# An installed amno works away from the source, and its man page has every command and option of --help.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
prefix="$scratch/a prefix"
expect_status 0 cmake --install "$(dirname "$amno")/.." --prefix "$prefix"
amno=$prefix/bin/amno

echo 'USE Lists; QUERY = {: Length([7,8,9])};' >prog.flg
expect_output '{:3}' on_ranks 4 prog.flg
expect_output 724 "$amno" "$prefix/share/amno/jobs/queens.flg" -D N=10 --count
expect_status 0 "$amno" "$prefix/share/amno/jobs/trains.flg"
expect_contains "$prefix/share/doc/amno/docs/tutorial.md" QUERY

expect_status 0 groff -man -ww -Tascii -P-cbou -rLL=200n "$prefix/share/man/man1/amno.1"
expect_equal "groff's warnings" "" "$(cat stderr)"
mv stdout page
expect_status 0 "$amno" --help
count=0
while read -r words; do
    expect_contains page "$words"
    ((++count))
done < <(sed -n 's/^  \+//p' stdout | sed 's/  \+/\n/')
((count > 80)) || fail "only $count phrases in --help"
