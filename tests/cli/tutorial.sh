#!/bin/bash
# Every command in the tutorial prints what the tutorial says, in some order.
source "$(dirname "$0")/../helpers.sh"
cd "$scratch"

# A program is named by its first line and a table by its fence. Each `$` line is a command, and its output follows.
awk '
    /^```/ { kind = substr($1, 4); file = $2; next }
    kind == "flogol" && file == "" { file = $2 }
    kind == "console" && /^\$ / {
        name = sprintf("%03d", ++commands)
        print substr($0, 3) > (name ".command")
        file = name ".expected"
        printf "" > file
        next
    }
    kind != "" { print > file }
' "$root/docs/tutorial.md"

PATH=$(dirname "$amno"):$PATH
count=0
for command in *.command; do
    expect_status 0 timeout 60 bash "$command"
    expect_equal "$(<"$command")" "$(sort "${command%.*}.expected")" "$(sort "$scratch/stdout")"
    ((++count))
done
expect_equal "commands run" "$(grep -c '^\$ ' "$root/docs/tutorial.md")" "$count"
