#!/bin/bash
# amno test finds each kind of difference, and reads cases as editors save them.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
mkdir -p good/deeper good/.hidden bad empty
printf '1,2\n' >'good/deeper/my rows.csv'
printf 'QUERY = {: 1..2};\n// expect: {:2}\n// expect: {:1}\n' >good/plain.flg
printf '\xEF\xBB\xBF// expect: {:"e\xCC\x81"} \r\nQUERY = {: ("é"|"b")};\r\n\t//expect:{:"b"}' >good/windows.flg
printf 'QUERY = {: ? 1>2};\n// expect:\n' >good/-none.flg
printf 'QUERY = {: 1+"a"};\n// status: 3\n// stderr: undecided\n' >good/status.flg
printf 'T = CSV "x" {1:2}; QUERY = T;\n// args: --data "T=my rows.csv"\n// expect: {1:2}\n' >good/deeper/data.flg
printf 'A = 1;\n' >good/Module.flg
printf 'QUERY = 1;\n// expect: {:2}\n' >good/.hidden/wrong.flg
expect_output '5 passed, 0 failed, 1 without an expected result' "$amno" test good
ASAN_OPTIONS=detect_leaks=0 expect_output '2 passed, 0 failed' \
    "$amno" test good/deeper good/plain.flg --with "$(test_launcher) -n 2 ${amno@Q}" -- -j 1

# fails TEXT MESSAGE [OPTIONS...]
fails() {
    printf '%b' "$1" >bad/case.flg
    expect_status 1 "$amno" test good/plain.flg bad "${@:3}"
    expect_contains stdout 'FAILED bad/case.flg'
    expect_contains stdout "$2"
    expect_contains stdout '1 passed, 1 failed'
}
fails 'QUERY = {: (1|3)};\n// expect: {:1}\n// expect: {:2}\n' 'missing:    {:2}'
expect_contains stdout 'unexpected: {:3}'
fails 'QUERY = {: (1|1)};\n// args: --all\n// expect: {:1}\n' 'unexpected: {:1}'
fails 'QUERY = {: (1|2)};\n// args: --sort\n// expect: {:2}\n// expect: {:1}\n' 'out of order: {:1}'
fails 'QUERY = {: (1|2)};\n// args: --order=1:desc\n// expect: {:1}\n// expect: {:2}\n' 'out of order'
fails 'QUERY = {: Nothing};\n// expect:\n' 'status 1, where 0 is expected'
expect_contains stdout "unknown name 'Nothing'"
fails 'QUERY = 1;\n// expect: {:1}\n// stderr: warning\n' 'no message has: warning'
fails 'QUERY = 1;\n// status: three\n' "not 'three'"
fails 'QUERY = 1;\n// args: -q "A\n// expect: {:1}\n' 'a quote is not closed'
fails 'QUERY = 1;\n// args: --all\n// expected: {:1}\n' 'it has no'
fails '\xFF\xFE/\0/\0 \0e\0' 'not UTF-8'
fails 'S = {n : ? @(n+1)}; QUERY = {: ? S(0)};\n// expect:\n' 'did not end' --time-limit "${AMNO_SANITIZE:+1}1"
fails 'QUERY = {: 1..10000000000};\n// expect: {:1}\n' 'far more than is expected'

expect_status 1 "$amno" test empty
expect_status 1 "$amno" test good/Module.flg
expect_status 1 "$amno" test good missing
expect_contains stdout 'FAILED missing'
expect_status 2 "$amno" test
