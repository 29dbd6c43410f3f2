// What counts as agreement.
#define _GNU_SOURCE
#include "netfmt/flogol/flogol.h"
#include "tests/compare/compare.h"

#include <gmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REFERENCE_WORK = 1000000, MOST_LINES_SHOWN = 6 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { PROCESSOR_SECONDS = 200 };
#else
enum { PROCESSOR_SECONDS = 20 };
#endif

__attribute__((format(printf, 3, 4))) static void report(verdict *out, finding found, const char *frame_template, ...) {
    out->found = found;
    const size_t used = strlen(out->detail);
    va_list arguments;
    va_start(arguments, frame_template);
    vsnprintf(out->detail + used, sizeof out->detail - used, frame_template, arguments);
    va_end(arguments);
}

static netfmt_grammar *load(const char *path, const char *text, verdict *out) {
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&(netfmt_flogol_request){.path = path, .text = text}, &diagnostics);
    NETFMT_PUSH(diagnostics, 0);
    const char *error = strstr((char *)diagnostics.items, "error:");
    if (!grammar) report(out, REJECTED, "%s", error ? error : "");
    free(diagnostics.items);
    return grammar;
}

// Both are sorted, and repeats count.
static void compare_lines(const reference_lines *expected, const reference_lines *found, finding kind, verdict *out) {
    for (size_t e = 0, f = 0, shown = 0; (e < expected->count || f < found->count) && shown < MOST_LINES_SHOWN;) {
        const int order = e == expected->count ? 1
                          : f == found->count  ? -1
                                               : strcmp(expected->items[e], found->items[f]);
        if (order < 0) report(out, kind, "missing: %.300s\n", expected->items[e]);
        if (order > 0) report(out, kind, "extra:   %.300s\n", found->items[f]);
        shown += order != 0;
        e += order <= 0;
        f += order >= 0;
    }
    if (out->found == kind) report(out, kind, "%zu lines expected, %zu found\n", expected->count, found->count);
}

// False unless the query has no inputs and the line's first output is an integer.
static bool read_first_output(const char *line, mpz_t value) {
    return gmp_sscanf(line, "{:%Zd", value) == 1;
}

static bool has_optimum(const netfmt_grammar *grammar, const reference_result *expected) {
    mpz_t value;
    mpz_init(value);
    bool has = grammar->relations.items[grammar->query].outputs > 0;
    for (size_t i = 0; i < expected->lines.count; i++) has &= read_first_output(expected->lines.items[i], value);
    mpz_clear(value);
    return has;
}

static void compare_optimum(const reference_lines *expected, const product_result *found, verdict *out) {
    if (found->lines.count == 0) {
        if (expected->count) report(out, WRONG_ANSWERS, "no best answer\n");
        return;
    }
    mpz_t best, other;
    mpz_inits(best, other, NULL);
    read_first_output(found->lines.items[0], best);
    bool is_answer = false, is_best = true;
    for (size_t i = 0; i < expected->count; i++) {
        is_answer |= strcmp(expected->items[i], found->lines.items[0]) == 0;
        read_first_output(expected->items[i], other);
        is_best &= found->maximizes ? mpz_cmp(other, best) <= 0 : mpz_cmp(other, best) >= 0;
    }
    mpz_clears(best, other, NULL);
    if (!is_answer || !is_best)
        report(out, WRONG_ANSWERS, "not the %s: %.300s\n", found->maximizes ? "greatest" : "least",
               found->lines.items[0]);
}

// A machine may find that an undecided net is empty, so it must say "undecided" only if one is shown not to be. And it
// may give up on a net as soon as an inner search is undecided, though the rest of the net would empty it.
static void compare_status(const reference_result *expected, const product_result *found, mode chosen, verdict *out) {
    if (found->undecided && !expected->undecided && !expected->inner_undecided)
        report(out, WRONG_STATUS, "undecided, where the reference machine decides\n");
    if (!found->undecided && expected->surely_undecided && chosen != MODE_OPTIMUM)
        report(out, WRONG_STATUS, "decided, where a net that waits has values that satisfy it\n");
}

static void compare_mode(const netfmt_grammar *grammar, const reference_result *expected, mode chosen,
                         const settings *options, verdict *out) {
    if (chosen == MODE_OPTIMUM && !has_optimum(grammar, expected)) return;
    out->failed_mode = chosen;
    product_result found = run_product(grammar, chosen, options, expected->substitutions);
    out->has_forked |= found.forks > 0;
    if (*found.complaint) {
        report(out, COMPLAINS, "%s\n", found.complaint);
    } else if (!found.finished && found.keeps_flow_order) {
        report(out, ENDLESS, "the reference machine ends after %llu substitutions\n",
               (unsigned long long)expected->substitutions);
    } else if (!found.finished) {
        out->endless_modes |= 1U << chosen;
    } else if (!expected->image_was_partial) {
        if (chosen == MODE_OPTIMUM)
            compare_optimum(&expected->lines, &found, out);
        else if (chosen != MODE_COUNT)
            compare_lines(&expected->lines, &found.lines, WRONG_ANSWERS, out);
        if (out->found == AGREES && chosen != MODE_OPTIMUM && found.answers != expected->lines.count)
            report(out, WRONG_ANSWERS, "%llu answers in the statistics, not %zu\n", (unsigned long long)found.answers,
                   expected->lines.count);
        if (out->found == AGREES) compare_status(expected, &found, chosen, out);
    }
    reference_free_lines(&found.lines);
}

typedef struct {
    const char *path, *text;
    const char *plain_twin; // or NULL
    const settings *options;
} task;

static void compare_with_twin(const task *work, const reference_result *composed, verdict *out) {
    netfmt_grammar *grammar = load(work->path, work->plain_twin, out);
    if (!grammar) return;
    reference_result plain = reference_run(grammar, REFERENCE_WORK, REFERENCE_IN_ORDER);
    if (plain.finished && !plain.image_was_partial && !composed->image_was_partial) {
        compare_lines(&plain.lines, &composed->lines, TWINS_DIFFER, out);
        if (plain.undecided != composed->undecided) report(out, TWINS_DIFFER, "only one is undecided\n");
    }
    reference_free_lines(&plain.lines);
    netfmt_grammar_free(grammar);
}

static void compare_machines(const task *work, verdict *out) {
    netfmt_grammar *grammar = load(work->path, work->text, out);
    if (!grammar) return;
    reference_result expected = reference_run(grammar, REFERENCE_WORK, REFERENCE_IN_ORDER);
    if (!expected.finished) out->found = TOO_BIG;
    out->answers = expected.lines.count;
    out->substitutions = expected.substitutions;
    out->undecided = expected.undecided;
    for (size_t i = 0; i < expected.lines.count; i++) {
        out->has_open_answer |= strstr(expected.lines.items[i], "x1") != NULL;
        out->has_edge |= strstr(expected.lines.items[i], "<>") != NULL;
    }
    if (work->plain_twin && out->found == AGREES) compare_with_twin(work, &expected, out);
    for (mode chosen = 0; chosen < MODE_TOTAL && out->found == AGREES; chosen++)
        if (work->options->modes >> chosen & 1) compare_mode(grammar, &expected, chosen, work->options, out);
    reference_free_lines(&expected.lines);
    netfmt_grammar_free(grammar);
}

static _Noreturn void give_up(const char *call) {
    perror(call);
    exit(EXIT_FAILURE);
}

static verdict in_child(const task *work, bool quiet) {
    verdict *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) give_up("mmap");
    fflush(NULL);
    const pid_t child = fork();
    if (child < 0) give_up("fork");
    if (child == 0) {
        if (quiet && !freopen("/dev/null", "w", stderr)) give_up("/dev/null");
        // Processor time, so that a busy host makes no hang.
        const rlim_t seconds = quiet ? PROCESSOR_SECONDS / 20 : PROCESSOR_SECONDS;
        setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        compare_machines(work, shared);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (waitpid(child, &status, 0) != child) give_up("waitpid");
    verdict result = *shared;
    munmap(shared, sizeof *shared);
    if (WIFSIGNALED(status))
        report(&result, WTERMSIG(status) == SIGXCPU ? HANGS : CRASHES, "%s\n", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        report(&result, CRASHES, "status %d\n", WEXITSTATUS(status));
    return result;
}

verdict judge(const char *path, const char *text, const settings *options, bool quiet) {
    return in_child(&(task){path, text, NULL, options}, quiet);
}

verdict judge_twins(const char *path, const generated_program *program, const settings *options) {
    settings plainly = *options;
    plainly.modes &= 1U << MODE_PLAIN;
    return in_child(&(task){path, program->composed, program->plain, &plainly}, false);
}
