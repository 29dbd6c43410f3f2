#!/bin/bash
# --sort -n N gives the first N of all the sorted answers, and keeps about N. Others go to disk if they must.
source "$(dirname "$0")/../support/helpers.sh"
source "$root/tests/support/stopping.sh"
cd "$scratch"
cat >numbers.flg <<'EOF'
Mixed = {: (x*7919)%20011 ? x=1..60000};
Falling = {: 2000000-(1..1000000)};
Alike = {: "[1,2]"} | {: [1,2]} | {: [1,2]} | {: "z"};
EOF
awk 'BEGIN { for (x = 1; x <= 60000; x++) print "{:" x * 7919 % 20011 "}" }' | LC_ALL=C sort >all
uniq all >distinct

one_worker() { timeout -k 5 200 "$amno" -j 1 "$@"; }
four_workers() { timeout -k 5 200 "$amno" -j 4 "$@"; }
three_ranks() { on_ranks 3 -j 2 "$@"; }
for run in one_worker four_workers three_ranks; do
    # 19,000 is more than a worker keeps, and 30,000 more than there are.
    for limit in 1 7 19000 30000; do
        expect_output "$(head -n $limit distinct)" $run numbers.flg -q Mixed --sort -n $limit --stats-json stats.json
        expect_equal "$run: the summary of $limit" "('finished', $(wc -l <stdout))" \
            "$(statistic 's["status"], s["answers"]')"
    done
    expect_output "$(head -n 8 all)" $run numbers.flg -q Mixed --sort -n 8 --all
done

expect_output $'"[1,2]"\n"[1,2]"\n"z"' "$amno" numbers.flg -q Alike --sort -n 3 --format csv
expect_output '' "$amno" numbers.flg -q '{: 1 ? 1=2}' --sort -n 3
expect_output '{:20010}' "$amno" numbers.flg -q Mixed --sort -n 3 --maximize 1
# A count needs no order, so it still stops at the limit.
expect_output 5 one_worker numbers.flg -q '{: 1..1000000000000}' --sort -n 5 --count
expect_status 3 one_worker numbers.flg -q '{: 1..1000000000000}' --sort -n 1 --time-limit 0.3
expect_contains stderr 'there may be more answers'

# Each answer here comes before all earlier ones. A sanitizer's own memory would count towards the limit.
if [[ -z ${AMNO_SANITIZE-} ]]; then
    TMPDIR=missing expect_status 3 one_worker numbers.flg -q Falling --sort --memory-limit 30M
    TMPDIR=missing expect_status 1 one_worker numbers.flg -q Falling --all --sort --memory-limit 30M -o late.txt --checkpoint late
    expect_contains stderr 'the answers are in late.txt.dump'
    TMPDIR=missing expect_output $'{:1000000}\n{:1000001}' one_worker numbers.flg -q Falling --sort -n 2 --memory-limit 30M

    # Each answer comes twice, too far apart to be remembered.
    seq -f '{:%.0f}' 1000000 1999999 >rising
    for run in one_worker three_ranks; do
        for order in --sort --order-by=1; do
            $run numbers.flg -q 'Falling | Falling' $order --memory-limit 40M --stats-json stats.json | cmp - rising
            expect_equal "$run: the summary of $order" '(1000000, True)' \
                "$(statistic 's["answers"], max(r["peak_memory_bytes"] for r in s["ranks"]) < 44 << 20')"
        done
    done
    one_worker numbers.flg -q Falling --all -o falling.dump
    "$amno" show falling.dump --sort --memory-limit 10M | cmp - rising
    TMPDIR=missing expect_status 1 "$amno" show falling.dump --sort --memory-limit 10M
fi

# A dump that took two legs.
AMNO_TEST_STOP_AFTER=5000 expect_status 3 one_worker numbers.flg -q Mixed --all -o out.dump --checkpoint saved
expect_status 0 three_ranks --resume saved
for limit in 1 8 70000; do
    expect_output "$(head -n $limit all)" "$amno" show out.dump --sort -n $limit
done
expect_status 0 "$amno" show out.dump --sort -n 1 --format module
expect_contains stdout "QUERY = $(head -n 1 all);"
