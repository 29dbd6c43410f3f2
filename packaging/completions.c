// Usage: write_completions bash|zsh
// Writes a shell's completions from the tables of commands and options.
#include "engine/base/options.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *word, *help;
    uint32_t bits;
} command;

typedef struct {
    const char *name, *kind, *argument, *help;
    uint32_t commands;
    char letter;
} option;

static const command commands[] = {
#define X(bit, word, usage, help) {word, help, bit},
    ENGINE_COMMANDS(X)
#undef X
};

static const option options[] = {
#define X(field, letter, name, kind, argument, least, most, commands, help) \
    {name, #kind, argument, help, commands, letter},
    ENGINE_OPTIONS(X)
#undef X
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands, OPTION_COUNT = sizeof options / sizeof *options };

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

static void put_choices(const option *row) {
    for (const char *at = row->argument; *at; at++) putchar(*at == '|' ? ' ' : *at);
}

static void put_command_words(const char *separator) {
    for (size_t i = 0, count = 0; i < COMMAND_COUNT; i++)
        if (commands[i].word) printf("%s%s", count++ ? separator : "", commands[i].word);
}

static void put_bash_options(const char *pattern, uint32_t bits) {
    printf("    %s) options='", pattern);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (options[i].commands & bits) printf(" --%s", options[i].name);
    printf("' ;;\n");
}

static void put_bash_value(const option *row) {
    if (is(row->kind, "FLAG") || is(row->argument, "FILE")) return;
    printf("    --%s", row->name);
    if (row->letter) printf(" | -%c", row->letter);
    if (is(row->kind, "CHOICE")) {
        printf(") words='");
        put_choices(row);
        printf("' ;;\n");
    } else {
        printf(strstr(row->argument, "FILE") || is(row->argument, "DIR") ? ") return ;;\n"
                                                                         : ") compopt +o default 2>/dev/null ;;\n");
    }
}

// With no word to offer, bash completes a file's name.
static void put_bash(void) {
    printf("_amno() {\n"
           "    local current=$2 previous=$3 word command='' options words=''\n"
           "    [[ $current != = ]] || current=''\n"
           "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
           "        case $word in ");
    put_command_words(" | ");
    printf(") command=${command:-$word} ;; esac\n    done\n    case $command in\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (commands[i].word) put_bash_options(commands[i].word, commands[i].bits);
    put_bash_options("*", ENGINE_RUN | ENGINE_RESUME);
    printf("    esac\n    COMPREPLY=()\n    case $previous in\n");
    for (size_t i = 0; i < OPTION_COUNT; i++) put_bash_value(&options[i]);
    printf("    *)\n"
           "        [[ $current != -* ]] || words=$options\n"
           "        if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then\n"
           "            words='");
    put_command_words(" ");
    printf("'\n"
           "            compopt -o filenames 2>/dev/null\n"
           "            mapfile -t COMPREPLY < <(compgen -f -- \"$current\")\n"
           "        fi\n"
           "        ;;\n"
           "    esac\n"
           "    mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
           "}\n"
           "complete -o default -F _amno amno\n");
}

static void put_zsh_text(const char *text) {
    for (; *text; text++) {
        if (*text == '\'') printf("'\\'"); // ends the quotes, and the quote itself then opens them again
        if (strchr("[]:\\", *text)) putchar('\\');
        putchar(*text);
    }
}

static void put_zsh_option(const option *row, bool is_short) {
    const bool has_value = !is(row->kind, "FLAG");
    printf(" \\\n        '%s", is(row->kind, "TEXTS") || is(row->kind, "BINDINGS") ? "*" : "");
    if (is_short)
        printf("-%c%s[", row->letter, has_value ? "+" : "");
    else
        printf("--%s%s[", row->name, has_value ? "=" : "");
    put_zsh_text(row->help);
    printf("]%s", has_value ? ":" : "");
    put_zsh_text(row->argument);
    if (is(row->kind, "CHOICE")) {
        printf(":(");
        put_choices(row);
        printf(")");
    } else if (has_value) {
        printf(is(row->argument, "FILE") ? ":_files" : is(row->argument, "DIR") ? ":_files -/" : ": ");
    }
    printf("'");
}

static void put_zsh_arguments(const char *pattern, uint32_t bits, const char *operands) {
    printf("%s)\n    _arguments -s", pattern);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (options[i].commands & bits) put_zsh_option(&options[i], false);
        if (options[i].commands & bits && options[i].letter) put_zsh_option(&options[i], true);
    }
    printf(" \\\n        '%s'\n    ;;\n", operands);
}

static void put_zsh(void) {
    printf("#compdef amno\nlocal -a subcommands=(\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (!commands[i].word) continue;
        printf("    '%s:", commands[i].word);
        put_zsh_text(commands[i].help);
        printf("'\n");
    }
    printf(")\ncase ${words[2,CURRENT-1][(r)(");
    put_command_words("|");
    printf(")]} in\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (commands[i].word) put_zsh_arguments(commands[i].word, commands[i].bits, "*:file:_files");
    put_zsh_arguments("*", ENGINE_RUN | ENGINE_RESUME, "1:command or program:{_describe command subcommands; _files}");
    printf("esac\n");
}

int main(int count, char **arguments) {
    if (count != 2) return EXIT_FAILURE;
    (is(arguments[1], "zsh") ? put_zsh : put_bash)();
    return fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
