#include "engine/commands/test.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/commands/test_case.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARE_OUTPUT = 1 << 22, MOST_MESSAGES = 1 << 26 };
static const double USUAL_SECONDS = 60, WAIT_SECONDS = 0.05, SECONDS_TO_END = 2, NAP_SECONDS = 0.0002;

typedef struct {
    const engine_options *options;
    engine_words command;
    size_t passed, failed, skipped;
} tester;

typedef struct {
    netfmt_buffer output, messages;
    int32_t status;
    const char *excess; // or NULL: why it was stopped
} outcome;

// A case runs in its own folder, where a relative path would mean another file.
static bool choose_command(tester *self, netfmt_buffer *error) {
    const char *given = self->options->with ? self->options->with : "/proc/self/exe";
    engine_words words = {0};
    bool is_sound = engine_split_words((netfmt_bytes){(const uint8_t *)given, strlen(given)}, &words, error);
    for (size_t at = 0; at < words.count; at += strlen((const char *)words.items + at) + 1) {
        const char *word = (const char *)words.items + at;
        const bool is_relative = *word != '/' && strchr(word, '/') && access(word, F_OK) == 0;
        char *absolute = is_relative || !self->options->with ? realpath(word, NULL) : NULL;
        engine_add_word(&self->command, "%s", absolute ? absolute : word);
        free(absolute);
    }
    if (is_sound && words.count == 0) netfmt_put_text(error, "--with names no command");
    is_sound = is_sound && words.count > 0;
    free(words.items);
    return is_sound;
}

static size_t size_of(int file) {
    struct stat found;
    return fstat(file, &found) == 0 ? (size_t)found.st_size : 0;
}

// A launcher needs a moment to end its ranks.
static void await_end(const engine_child *child, double deadline) {
    while (!engine_child_has_ended(child) && engine_now() < deadline) engine_nap(NAP_SECONDS);
}

static void watch(const tester *self, engine_child *child, size_t most_output, outcome *result) {
    const double deadline = engine_now() + (self->options->time_limit > 0 ? self->options->time_limit : USUAL_SECONDS);
    while (!result->excess && engine_child_read(child, WAIT_SECONDS, &result->output)) {
        if (engine_now() >= deadline) result->excess = "it did not end within the --time-limit";
        if (result->output.count > most_output || size_of(child->errors) > MOST_MESSAGES)
            result->excess = "it printed far more than is expected";
    }
    if (result->excess) kill(child->pid, SIGTERM);
    await_end(child, result->excess ? engine_now() + SECONDS_TO_END : deadline);
}

static bool run_case(const tester *self, const char *path, const engine_test_case *test, outcome *result,
                     netfmt_buffer *error) {
    char *folder = netfmt_duplicate(path, strlen(path) + 1, 1);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    engine_words command = {0};
    netfmt_put(&command, self->command.items, self->command.count);
    engine_add_word(&command, "%s%s", *name == '-' || !strchr(name, '.') ? "./" : "", name);
    for (size_t i = 0; i < self->options->passed.count; i++)
        engine_add_word(&command, "%s", self->options->passed.items[i]);
    netfmt_put(&command, test->arguments.items, test->arguments.count);
    const int errors = memfd_create("messages", MFD_CLOEXEC);
    engine_child child = {.folder = dirname(folder), .errors = errors};
    if (errors < 0) netfmt_put_format(error, "cannot keep its messages: %s", strerror(errno));
    const bool is_started = errors >= 0 && engine_child_start(&child, &command, false, error);
    if (is_started) {
        watch(self, &child, test->text.count + SPARE_OUTPUT, result);
        result->status = engine_child_reap(&child);
        const size_t size = size_of(errors);
        NETFMT_RESERVE(result->messages, size);
        const ssize_t length = pread(errors, result->messages.items, size, 0);
        result->messages.count = length > 0 ? (size_t)length : 0;
    }
    if (errors >= 0) close(errors);
    free(command.items);
    free(folder);
    return is_started;
}

static void judge(tester *self, const char *path, netfmt_buffer *differences) {
    const bool has_failed = differences->count > 0;
    *(has_failed ? &self->failed : &self->passed) += 1;
    if (has_failed) printf("FAILED %s\n%.*s", path, (int)differences->count, (const char *)differences->items);
    fflush(stdout);
    free(differences->items);
}

static void try_file(tester *self, const char *path, bool is_named) {
    engine_test_case test = {0};
    outcome result = {0};
    netfmt_buffer error = {0}, differences = {0};
    const bool is_read = engine_read_test_case(path, &test, &error);
    if (is_read && !test.is_stated && (is_named || test.arguments.count))
        netfmt_put_text(&differences, "  it has no `// expect:`, `// stderr:` or `// status:` comment\n");
    else if (!is_read || (test.is_stated && !run_case(self, path, &test, &result, &error)))
        netfmt_put_format(&differences, "  %.*s\n", (int)error.count, (const char *)error.items);
    else if (result.excess)
        netfmt_put_format(&differences, "  %s\n", result.excess);
    else if (test.is_stated)
        engine_put_differences(&test, result.status, netfmt_bytes_of(&result.output), netfmt_bytes_of(&result.messages),
                               &differences);
    if (test.is_stated || differences.count)
        judge(self, path, &differences);
    else
        self->skipped++;
    engine_test_case_free(&test);
    free(result.output.items);
    free(result.messages.items);
    free(error.items);
}

static int compare_names(const FTSENT **one, const FTSENT **other) {
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

static void visit(tester *self, FTS *walk, FTSENT *entry) {
    const bool is_named = entry->fts_level == FTS_ROOTLEVEL;
    const char *ending = strrchr(entry->fts_name, '.');
    if (!is_named && *entry->fts_name == '.') {
        fts_set(walk, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        netfmt_buffer differences = {0};
        netfmt_put_format(&differences, "  cannot read it: %s\n", strerror(entry->fts_errno));
        judge(self, entry->fts_path, &differences);
    } else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
               (is_named || (ending && strcmp(ending, ".flg") == 0))) {
        try_file(self, entry->fts_path, is_named);
    }
}

static void try_path(tester *self, const char *path) {
    char *roots[] = {netfmt_duplicate(path, strlen(path) + 1, 1), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk) try_file(self, path, true);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) visit(self, walk, entry);
    if (walk) fts_close(walk);
    free(roots[0]);
}

engine_status engine_test(const engine_options *options) {
    tester self = {.options = options};
    netfmt_buffer text = {0};
    const bool has_command = choose_command(&self, &text);
    for (size_t i = 0; has_command && i < options->paths.count; i++) try_path(&self, options->paths.items[i]);
    free(self.command.items);
    if (!has_command) return engine_fail_with(ENGINE_USAGE, &text);
    if (self.passed + self.failed == 0)
        return engine_fail(ENGINE_FAILURE, "no .flg file there has an `// expect:` comment");
    netfmt_put_format(&text, "%zu passed, %zu failed", self.passed, self.failed);
    if (self.skipped) netfmt_put_format(&text, ", %zu without an expected result", self.skipped);
    netfmt_put_text(&text, "\n");
    const engine_status status = engine_output(&text);
    return self.failed ? ENGINE_FAILURE : status;
}
