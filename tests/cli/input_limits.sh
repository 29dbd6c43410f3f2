#!/bin/bash
# Input far past each limit of docs/limits.md is refused by name, in bounded time and memory.
source "$(dirname "$0")/../support/helpers.sh"
[[ -z ${AMNO_SANITIZE-} ]] || skip "a sanitizer needs more address space than the test allows"
cd "$scratch"
ulimit -v 1500000 -t 20

# refused STATUS MESSAGE ARGUMENTS...
refused() {
    expect_status "$1" timeout 100 "$amno" "${@:3}"
    expect_contains stderr "$2"
}

# program MESSAGE PYTHON_EXPRESSION
program() {
    python3 -c "print($2)" >prog.flg
    refused 1 "$1" -j 1 prog.flg
}

program 'nested more than 1000 deep' '"QUERY = " + "(" * 10**6'
program 'nested more than 1000 deep' '"QUERY = {: " + "[" * 10**6 + "]" * 10**6 + "};"'
program 'more than 10000 inputs or outputs' '"QUERY = {" + "0," * 10**5 + "0 :};"'
program 'more than 10000 inputs or outputs' '"W[0] = 1; W[I] = W[I-1] # W[I-1]; QUERY = W[64];"'
program 'at most 100 parameters' '"F[" + "".join(f"P{i}," for i in range(10**5)) + "P] = P; QUERY = 1;"'
program 'more than 100000 instances' '"S[I] = S[I+1]; QUERY = S[0];"'
program 'more than 100000 instances' '"S[F] = S[F >> F] | S[F # F]; QUERY = S[{:}];"'
program 'more than 1000000 members' '"QUERY = (| I=1..1000000000000000000000) I;"'
program 'more than 10000000 terms' '"QUERY = (| I=1..1000000) (| J=1..1000000) 1;"'
program 'add up to more than 50000000' '"W = (# I=1..9999) Abs; QUERY = (>> I=1..999999) W;"'
program 'more than 16777216 bits' '"S[0] = 2; S[I] = S[I-1]*S[I-1]; QUERY = S[100];"'
for number in 1e999999999 1e-999999999 1.5e99999999999999999999999; do
    program 'exponent' "'QUERY = {: $number};'"
    printf '1\n%s\n' $number >numbers.csv
    program 'numbers.csv:2' "'QUERY = CSV \"numbers.csv\" {:1};'"
done

truncate -s 1T huge
refused 1 'limit of 2 GB' huge
program 'limit of 2 GB' "'QUERY = CSV \"huge\" {:1};'"
refused 1 'limit of 2 GB' plan huge --nodes 1
refused 1 'has a zero byte' /dev/zero
refused 1 'not an amno dump' show huge
refused 1 'not an amno checkpoint' --resume huge

for term in 'Pow(3,Pow(10,15))' 'Pow(0.3,1e15)' 'Round(Ratio(1,3),1e15)' 'Sqrt(2,1e15)'; do
    echo "QUERY = {: $term};" >prog.flg
    refused 3 'memory' -j 1 prog.flg
done
