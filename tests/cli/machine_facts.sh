#!/bin/bash
# Thousands of facts with constructors become a table; they must answer as rules would, in every direction.
source "$(dirname "$0")/../support/helpers.sh"

{
    echo '(2:1) P; (1:1) S;'
    for ((n = 0; n < 3000; n++)); do echo "Fact = {P($((n / 3)),[$((n % 3))]) : S($((n % 1000)))};"; done
} >"$scratch/facts.flg"

check() {
    expect_output "$(tr ' ' '\n' <<<"$2")" "$amno" "$scratch/facts.flg" --all --sort -q "$1"
}

check '{: Fact(P(700,[2]))}' '{:S(102)}'
check '{: ~Fact(S(5))}' '{:P(1,[2])} {:P(335,[0])} {:P(668,[1])}'
check '{: x ? _=Fact(P(4,[x]))}' '{:0} {:1} {:2}'
check '{: x ? Fact(P(x,[_]))=S(x)}' '{:0} {:499} {:500} {:999}'
check '{: ? Not[Fact](P(1000,[0])) & Not[Not[Fact]](P(999,[2]))}' '{:}'
