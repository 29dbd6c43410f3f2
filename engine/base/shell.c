#include "engine/base/shell.h"

#include "netfmt/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_visible(int32_t character) {
    return character >= ' ' && (character < 0x7F || character >= 0xA0);
}

static void put_escaped_word(netfmt_buffer *out, netfmt_bytes text) {
    netfmt_put_text(out, "$'");
    while (text.length) {
        netfmt_bytes rest = text;
        const int32_t character = netfmt_take_character(&rest);
        if (is_visible(character)) {
            if (character == '\'' || character == '\\') NETFMT_PUSH(*out, '\\');
            netfmt_put(out, text.data, text.length - rest.length);
            text = rest;
        } else {
            netfmt_put_format(out, character == '\n' ? "\\n" : "\\%03o", *text.data);
            text = (netfmt_bytes){text.data + 1, text.length - 1};
        }
    }
    NETFMT_PUSH(*out, '\'');
}

void engine_put_shell_word(netfmt_buffer *out, const char *text) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@";
    const netfmt_bytes bytes = {(const uint8_t *)text, strlen(text)};
    bool fits_in_quotes = true;
    for (netfmt_bytes rest = bytes; rest.length && fits_in_quotes;) {
        const int32_t character = netfmt_take_character(&rest);
        fits_in_quotes = is_visible(character) && character != '\'';
    }
    if (*text && strspn(text, plain) == bytes.length)
        netfmt_put_text(out, text);
    else if (fits_in_quotes)
        netfmt_put_format(out, "'%s'", text);
    else
        put_escaped_word(out, bytes);
}

// Returns an errno.
static int spawn(const char *const *arguments, int input, pid_t *child) {
    // posix_spawnp does not change the arguments; its type is older than `const`.
    char *const *words = (char *const *)(uintptr_t)arguments;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    if (posix_spawnattr_init(&attributes) != 0 || posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) != 0)
        netfmt_out_of_memory();
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    const int failure = posix_spawnp(child, arguments[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// A program that stops reading says why itself, and its status tells the rest.
static void feed(int descriptor, netfmt_bytes input) {
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) netfmt_out_of_memory();
    if (input.length) fwrite(input.data, 1, input.length, stream);
    fclose(stream);
}

bool engine_run_with_input(const char *const *arguments, netfmt_bytes input, netfmt_buffer *error) {
    int ends[2];
    pid_t child = 0;
    int failure = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (!failure) {
        failure = spawn(arguments, ends[0], &child);
        close(ends[0]);
        feed(ends[1], input);
    }
    int status = 0;
    while (!failure && waitpid(child, &status, 0) < 0) failure = errno == EINTR ? 0 : errno;
    if (failure)
        netfmt_put_format(error, "cannot run %s: %s", arguments[0], strerror(failure));
    else if (WIFSIGNALED(status))
        netfmt_put_format(error, "%s was ended by a signal: %s", arguments[0], strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        netfmt_put_format(error, "%s failed with status %d", arguments[0], WEXITSTATUS(status));
    return !failure && status == 0;
}
