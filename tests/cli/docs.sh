#!/bin/bash
# The commands in README.md and docs/ work. Each page runs from top to bottom, in a folder of its own that has jobs/.
#
#   ```flogol, ```csv NAME   a file. A program is named in its first line, or else is only an illustration
#   ```console               each `$` line is a command, and prints the lines below it in some order.
#                            A line of `...` stands for more. `$ cat FILE` makes the file from them
#   ```sh                    commands that must succeed
#
# To keep this quick, a run in an sh block is stopped after a second, mpirun starts three ranks, and sbatch is a
# stand-in. Commands that install, build or take minutes are not run: the script that they name must be there and know
# their options. tests/long/fresh_debian.sh runs those that install and build.
source "$(dirname "$0")/../support/helpers.sh"
PATH=$(dirname "$amno"):$PATH

# Gives NNN.sh for a block, NNN.command with NNN.expected for a `$` line, and the page's files.
split_page() {
    awk '
        /^```/ {
            is_open = !is_open; kind = is_open ? substr($1, 4) : ""; file = $2; is_first = 1
            if (kind == "sh") file = sprintf("%03d.sh", ++steps)
            next
        }
        kind == "flogol" && is_first && $1 == "//" && $2 ~ /\.flg$/ { file = $2 }
        kind == "console" && /^\$ cat [^ ]+$/ { file = $3; next }
        kind == "console" && /^\$ / {
            name = sprintf("%03d", ++steps)
            print substr($0, 3) > (name ".command")
            file = name ".expected"
            printf "" > file
            next
        }
        is_open && kind == "" && /^(\$ |amno |mpirun |scripts\/)/ && !/\[options\]|\[[A-Za-z.]+\] |PATH|--nodes N/ {
            print FILENAME ":" FNR ": this command needs a fence that says sh or console" > "/dev/stderr"
            exit 1
        }
        file != "" { print > file }
        { is_first = 0 }
    ' "$1"
}

# expect_lines WHAT FILE
expect_lines() {
    local more='^ *\.\.\.$'
    if grep -q "$more" "$2"; then
        expect_equal "$1: lines not printed" "" "$(grep -v "$more" "$2" | grep -vxFf "$scratch/stdout")"
    else
        expect_equal "$1" "$(sort "$2")" "$(sort "$scratch/stdout")"
    fi
}

briefly() {
    local status=0
    "$@" 2>brief.messages || status=$?
    ((status == 0)) || { ((status == 3)) && grep -qE "stopped.*time|status 'time'" brief.messages; } ||
        fail "$*: $(<brief.messages)"
}

# launch COMMAND ARGUMENTS...
launch() {
    case $2 in
    check | analyze | plan | --version | --help) "$@" ;;
    launch)
        echo localhost >hosts
        briefly "${@/#64/3}" --time-limit 1
        ;;
    show) briefly "$@" ;; # on a slow host, the run that wrote the dump was stopped
    submit)
        "$@"
        # In place of what the job would write.
        [[ ! $* =~ \ -o\ ([^ ]+) ]] || cp "$root/tests/fixtures/format1.dump" "${BASH_REMATCH[1]}"
        ;;
    *) briefly "$@" --time-limit 1 ;;
    esac
}

on_three_ranks() {
    on_ranks 3 "$@"
}

# What follows `amno`, whatever the launcher's own options.
launch_on_ranks() {
    while [[ $1 != amno && $1 != */amno ]]; do shift; done
    launch on_three_ranks "${@:2}"
}

check_script() {
    local word
    [[ -x $root/$1 ]] || fail "there is no $1"
    for word in "${@:2}"; do
        [[ $word != --?* ]] || grep -qF -- "${word%%=*}" "$root/$1" "$root"/tests/{bench,simulator}/*.py ||
            fail "$1 has no option $word"
    done
}

# shellcheck disable=SC2317
run_block() (
    amno() { launch "$amno" "$@"; }
    build/bin/amno() { amno "$@"; }
    mpirun() { launch_on_ranks "$@"; }
    srun() { launch_on_ranks "$@"; }
    scripts/run() { if [[ $1 == --ranks ]]; then launch on_three_ranks "${@:3}"; else amno "$@"; fi; }
    local script
    while read -r script; do
        eval "$script() { check_script $script \"\$@\"; }"
    done < <(grep -oE '^(scripts|tests|\.ci)/[a-z_./-]+' "$1" | grep -vx scripts/run)
    # shellcheck disable=SC1090
    source "$1"
)

mkdir "$scratch/bin"
printf '#!/bin/bash\nexec bash -n\n' >"$scratch/bin/sbatch"
chmod +x "$scratch/bin/sbatch"
PATH=$scratch/bin:$PATH

count=0
for page in "$root"/*.md "$root"/docs/*.md; do
    [[ -f $page && $page != */install.md ]] || continue
    mkdir "$scratch/${page##*/}"
    cd "$scratch/${page##*/}"
    ln -s "$root/jobs" jobs
    # For pages that speak of any program, or of a dump that is there already.
    echo 'Spin = {n : ? @(n+1)}; QUERY = {: 1} | {: 2 ? Spin(0)};' >prog.flg
    grep -qF -- '-o out.dump' "$page" || cp "$root/tests/fixtures/format1.dump" out.dump
    split_page "$page"
    for step in [0-9][0-9][0-9].*; do
        case $step in
        *.sh) run_block "./$step" >"$scratch/stdout" ;;
        *.command)
            expect_status 0 timeout 60 bash "$step"
            expect_lines "$page: $(<"$step")" "${step%.*}.expected"
            ;;
        *) continue ;;
        esac
        ((++count))
    done
done
expect_equal "blocks and commands run" \
    "$(find "$root" "$root/docs" -maxdepth 1 -name '*.md' ! -name install.md -exec cat {} + | grep -v '^\$ cat ' |
        grep -cE '^(\$ |```sh)')" "$count"
