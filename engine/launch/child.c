#include "engine/launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16, NOT_RUN = 127, SIGNALLED = 128, OPEN_FOLDERS = 8 };

void engine_add_word(engine_words *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    netfmt_put_vformat(words, format, arguments);
    va_end(arguments);
    NETFMT_PUSH(*words, 0);
}

void engine_add_words(engine_words *words, const char *const *list) {
    for (; *list; list++) netfmt_put(words, *list, strlen(*list) + 1);
}

static _Noreturn void become(const engine_child *child, char *const *arguments, int output, bool is_quiet) {
    setsid();
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM, 0UL, 0UL, 0UL);
    signal(SIGPIPE, SIG_DFL);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    if (is_quiet) dup2(nothing, STDERR_FILENO);
    if (child->errors > 0) dup2(child->errors, STDERR_FILENO);
    if (child->is_scratch_temporary) setenv("TMPDIR", child->scratch, 1);
    if (!child->folder || chdir(child->folder) == 0) execvp(arguments[0], arguments);
    dprintf(STDERR_FILENO, "amno: error: cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(NOT_RUN);
}

bool engine_child_start(engine_child *child, const engine_words *command, bool is_quiet, netfmt_buffer *error) {
    NETFMT_VECTOR(char *) arguments = {0};
    for (size_t at = 0; at < command->count; at += strlen((char *)command->items + at) + 1)
        NETFMT_PUSH(arguments, (char *)command->items + at);
    NETFMT_PUSH(arguments, NULL);
    int ends[2] = {-1, -1};
    const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) become(child, arguments.items, ends[1], is_quiet);
    if (pid < 0) netfmt_put_format(error, "cannot run %s: %s", (const char *)command->items, strerror(errno));
    free((void *)arguments.items);
    close(ends[1]);
    child->pid = pid;
    child->output = ends[0];
    if (pid < 0) engine_child_reap(child);
    return pid > 0;
}

bool engine_child_read(const engine_child *child, double seconds, netfmt_buffer *text) {
    if (poll(&(struct pollfd){child->output, POLLIN, 0}, 1, (int)(1e3 * seconds)) <= 0) return true;
    NETFMT_RESERVE(*text, READ_BYTES);
    const ssize_t length = read(child->output, text->items + text->count, READ_BYTES);
    if (length > 0) text->count += (size_t)length;
    return length > 0;
}

// It is not yet reaped, so that its number cannot pass to another process.
bool engine_child_has_ended(const engine_child *child) {
    siginfo_t found = {0};
    return waitid(P_PID, (id_t)child->pid, &found, WEXITED | WNOHANG | WNOWAIT) != 0 || found.si_pid != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

int engine_child_reap(engine_child *child) {
    int status = 0;
    if (child->pid > 0) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL); // it may not yet have its session
        waitpid(child->pid, &status, 0);
    }
    if (child->output > 0) close(child->output);
    if (child->scratch) nftw(child->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(child->scratch);
    *child = (engine_child){0};
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
