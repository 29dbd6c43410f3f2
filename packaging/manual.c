// Writes the man page: standard input, with the commands and the options in place of the lines that ask for them.
#include "engine/base/options.h"

#include <stdio.h>
#include <stdlib.h>

// A bare hyphen may be typeset as a character that a shell does not take.
static void put_escaped(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\')
            printf("\\e");
        else
            printf(text[i] == '-' ? "\\%c" : "%c", text[i]);
    }
}

// The first paragraph of --help, without its heading.
static void put_commands(void) {
    netfmt_buffer help = {0};
    engine_put_help(&(engine_options){.command = ENGINE_RUN}, &help);
    NETFMT_PUSH(help, 0);
    for (const char *line = strchr((const char *)help.items, '\n') + 1; *line != '\n'; line = strchr(line, '\n') + 1) {
        const char *usage = line + strspn(line, " "), *gap = strstr(usage, "  "), *meaning = gap + strspn(gap, " ");
        printf(".TP\n.B ");
        put_escaped(usage, (size_t)(gap - usage));
        printf("\n");
        put_escaped(meaning, strcspn(meaning, "\n") + 1);
    }
    free(help.items);
}

static void put_option(char letter, const char *name, const char *argument, const char *help) {
    printf(".TP\n");
    if (letter) printf("\\fB\\-%c\\fR, ", letter);
    printf("\\fB\\-\\-");
    put_escaped(name, strlen(name));
    printf("\\fR \\fI");
    put_escaped(argument, strlen(argument));
    printf("\\fR\n");
    put_escaped(help, strlen(help));
    printf("\n");
}

static void put_options(void) {
#define X(field, letter, name, kind, argument, least, most, commands, help) put_option(letter, name, argument, help);
    ENGINE_OPTIONS(X)
#undef X
}

int main(void) {
    for (char line[BUFSIZ]; fgets(line, sizeof line, stdin);) {
        if (strcmp(line, ".\\\" commands\n") == 0)
            put_commands();
        else if (strcmp(line, ".\\\" options\n") == 0)
            put_options();
        else
            printf("%s", line);
    }
    return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}
