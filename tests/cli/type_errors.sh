#!/bin/bash
# A type error is raised, or not, in the same way across splits, forks, ranks and checkpoints; and in linear time.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"

# Row 1500, on line 1501, has no price.
awk 'BEGIN { print "sale,price"; for (i = 1; i <= 2000; i++) print i "," (i == 1500 ? "n/a" : "0.25") }' >sales.csv
cat >sales.flg <<'END'
USE Lists;
Price = CSV "sales.csv" {sale : price};
Burn = {n : IF n=0 THEN 0 ELSE @(n-1) END};
Double = {x : 2*x};
Rows = {: s ? Double(Price(s))<1};
Summed = {: Sum(Bag[{: Price(_)}])};
Doubled = {: Length(Bag[{: Double(Price(_))}])};
Negated = {: 1 ? Not[{: ? Double(Price(_))>1}]};
Late = {n,x : IF n=0 THEN Double(x) ELSE @(n-1,x) END};
Calls = {: Burn(3000)+Late(3000,Price(1500))+Burn(3001)};
RowsRejected = {: 1 ? p=Price(_) & Double(p)<1 & Burn(20)=0 & Member([1,2,0.25])=p};
CallsRejected = {: 1} | {: Burn(3000)+Late(3000,Price(1500)) ? Burn(3001)=1};
CallsRejectedLater = {: 1} | {: x ? x=Late(3000,Price(1500)) & Burn(3001)=1};
END

# in_legs ARGUMENTS...: stops every so often. Standard error has the messages of all legs.
in_legs() {
    local status=0
    AMNO_TEST_STOP_AFTER=700 "$amno" "$@" -j 1 -o legs.dump --force --checkpoint saved || status=$?
    [[ -e saved ]] || fail "$*: no checkpoint"
    for fuel in $(seq 700 100 3000) 0; do
        [[ -e saved ]] || break
        status=0
        AMNO_TEST_STOP_AFTER=$fuel "$amno" --resume saved -j 1 || status=$?
    done
    "$amno" show legs.dump 2>/dev/null || true
    return "$status"
}
alone() { "$amno" "$@" -j 1; }
with_splits() { AMNO_TEST_SPLIT_EVERY=13 "$amno" "$@" -j 3; }
with_forks() { AMNO_TEST_FORK_EVERY=13 "$amno" "$@" -j 3; }
with_ranks() { OMPI_MCA_odls_base_sigkill_timeout=0 AMNO_TEST_SPLIT_EVERY=97 AMNO_TEST_FORK_EVERY=97 on_ranks 3 "$@" -j 1; }

# raised WAY QUERY ANSWERS LINE
raised() {
    expect_status 3 "$1" sales.flg -q "$2"
    expect_equal "answers of $2, $1" "$3" "$(wc -l <stdout)"
    grep -q "^sales.flg:$4:.*type error.*\"n/a\".*sales.csv:1501, in the column 'price'" stderr ||
        fail "$2, $1: $(cat stderr)"
}

for way in alone with_splits with_forks in_legs; do
    raised $way Rows 1999 4
    raised $way Summed 0 6
    raised $way Doubled 0 4
    raised $way Negated 0 4
    raised $way Calls 0 4
    for query in RowsRejected CallsRejected CallsRejectedLater; do
        expect_output '{:1}' $way sales.flg -q $query
        ! grep -q 'type error' stderr || fail "$query, $way: $(cat stderr)"
    done
done
raised with_ranks Rows 1999 4
raised with_ranks Calls 0 4

# Each row meets the error, and only a later recursion rejects it. A probe must not copy the rest of the list.
cat >many.flg <<'END'
USE Lists;
Word = CSV "words.csv" {n : word};
Never = {n,x : ? n>0 & @(n-1,x)};
QUERY = {: 1} | {: w ? w=Word(_) & w>0 & Never(2,w)};
InList = {: Length(Bag[{l : w ? w=Member(l) & w>0 & Never(2,w)}](Bag[{: Word(_)}]))+1};
Raised = {: w ? w=Word(_) & w>0 & Member([1,w])=w};
END
ulimit -t "$([[ -z ${AMNO_SANITIZE-} ]] && echo 10 || echo 200)"
awk 'BEGIN { print "n,word"; for (i = 1; i <= 100000; i++) print i ",w" i }' >words.csv
expect_output '{:1}' alone many.flg
expect_output '{:1}' alone many.flg -q InList
expect_status 3 alone many.flg -q Raised
expect_equal "messages for one place" 1 "$(grep -c 'type error' stderr)"
