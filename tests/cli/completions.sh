#!/bin/bash
# The installed completions offer each command's own options, and their values, in real shells.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
expect_status 0 cmake --install "$(dirname "$amno")/.." --prefix prefix
touch program.flg

# shellcheck disable=SC1091
source prefix/share/bash-completion/completions/amno
in_bash() {
    COMP_WORDS=(amno "$@") COMP_CWORD=$#
    _amno amno "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}" || true
    printf '%s\n' "${COMPREPLY[@]}" | sort | xargs
}
expect_equal "commands and files" "prefix program.flg prompt" "$(in_bash pr)"
expect_equal "choices" "best breadth" "$(in_bash program.flg --search b)"
expect_equal "choices after =" "best breadth" "$(in_bash --search = b)"
for command in why show submit prompt test; do
    expect_equal "the options of $command" "$("$amno" "$command" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' | sort | xargs)" \
        "$(in_bash "$command" --)"
done

# in_zsh KEYS: the line after a tab.
in_zsh() {
    # shellcheck disable=SC2016
    timeout 60 zsh -fc '
        zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell "fpath=($PWD/prefix/share/zsh/site-functions \$fpath); autoload compinit; compinit -uD"
        zpty -w shell "amno() { print -r -- \"\$*\" >line; exit }; print ready\$((1+1))"
        zpty -r shell seen "*ready2*"
        zpty -w shell "amno $1"$'\''\t'\''
        while zpty -r shell seen; do :; done' zsh "$1" || true
    cat line
}
expect_equal "a command in zsh" "analyze" "$(in_zsh ana)"
expect_equal "an option in zsh" "why program.flg --depth" "$(in_zsh 'why program.flg --dep')"
expect_equal "a choice in zsh" "program.flg --search=breadth" "$(in_zsh 'program.flg --search=br')"
expect_equal "a file in zsh" "show program.flg" "$(in_zsh 'show prog')"
