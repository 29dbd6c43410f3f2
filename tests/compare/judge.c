// What counts as agreement.
#define _GNU_SOURCE
#include "netfmt/datalog/remember.h"
#include "netfmt/flogol/flogol.h"
#include "tests/compare/compare.h"
#include "tests/compare/why.h"

#include <gmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REFERENCE_WORK = 1000000, MOST_LINES_SHOWN = 3 };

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
    if (grammar) netfmt_remember_cycles(grammar, true);
    free(diagnostics.items);
    return grammar;
}

// The first line of `part` that `whole` lacks, from a place in each. Both are sorted, and repeats count.
static const char *next_lacking(const reference_lines *part, const reference_lines *whole, size_t *p, size_t *w) {
    for (; *p < part->count; ++*p, ++*w) {
        while (*w < whole->count && strcmp(whole->items[*w], part->items[*p]) < 0) ++*w;
        if (*w == whole->count || strcmp(whole->items[*w], part->items[*p]) > 0) return part->items[(*p)++];
    }
    return NULL;
}

static void require_lines(const reference_lines *part, const reference_lines *whole, const char *label, verdict *out) {
    const char *line;
    for (size_t p = 0, w = 0, shown = 0; shown < MOST_LINES_SHOWN && (line = next_lacking(part, whole, &p, &w));
         shown++)
        report(out, WRONG_ANSWERS, "%s: %.300s\n", label, line);
}

// False unless the query has no inputs and the line's first output is a number.
static bool read_first_output(const char *line, mpq_t value) {
    if (gmp_sscanf(line, "{:Ratio(%Zd,%Zd)", mpq_numref(value), mpq_denref(value)) == 2) return true;
    if (strncmp(line, "{:", 2) != 0) return false;
    char *digits = strndup(line + 2, strspn(line + 2, "-.0123456789")), *point = strchr(digits, '.');
    mpz_ui_pow_ui(mpq_denref(value), 10, point ? strlen(point + 1) : 0);
    if (point) memmove(point, point + 1, strlen(point));
    const bool is_number = mpz_set_str(mpq_numref(value), digits, 10) == 0;
    mpq_canonicalize(value);
    free(digits);
    return is_number;
}

static bool has_optimum(const netfmt_grammar *grammar, const reference_result *expected) {
    mpq_t value;
    mpq_init(value);
    bool has = grammar->relations.items[grammar->query].outputs > 0;
    for (size_t i = 0; i < expected->lines.count; i++) has &= read_first_output(expected->lines.items[i], value);
    mpq_clear(value);
    return has;
}

static void compare_optimum(const reference_lines *certain, const reference_lines *possible,
                            const product_result *found, verdict *out) {
    if (found->lines.count == 0) {
        if (certain->count) report(out, WRONG_ANSWERS, "no best answer\n");
        return;
    }
    require_lines(&found->lines, possible, "extra", out);
    mpq_t best, other;
    mpq_inits(best, other, NULL);
    bool is_best = read_first_output(found->lines.items[0], best);
    for (size_t i = 0; is_best && i < certain->count; i++)
        is_best = read_first_output(certain->items[i], other) &&
                  (found->maximizes ? mpq_cmp(other, best) <= 0 : mpq_cmp(other, best) >= 0);
    mpq_clears(best, other, NULL);
    if (!is_best)
        report(out, WRONG_ANSWERS, "not the %s: %.300s\n", found->maximizes ? "greatest" : "least",
               found->lines.items[0]);
}

static void require_each(const reference_lines *part, const reference_lines *whole, const char *label, verdict *out) {
    reference_lines distinct = {0};
    for (size_t i = 0; i < part->count; i++)
        if (i == 0 || strcmp(part->items[i - 1], part->items[i]) != 0) NETFMT_PUSH(distinct, part->items[i]);
    require_lines(&distinct, whole, label, out);
    free((void *)distinct.items);
}

// The run must lie between one that raises the most type errors and one that raises the fewest, which may be the same.
static void compare_between(const reference_result *strict, const reference_result *lenient,
                            const product_result *found, mode chosen, verdict *out) {
    if (strict->image_was_partial || lenient->image_was_partial) return;
    if (chosen == MODE_OPTIMUM) {
        compare_optimum(&strict->lines, &lenient->lines, found, out);
    } else if (chosen == MODE_DISTINCT) {
        require_each(&strict->lines, &found->lines, "missing", out);
        require_each(&found->lines, &lenient->lines, "extra", out);
    } else if (chosen != MODE_COUNT) {
        require_lines(&strict->lines, &found->lines, "missing", out);
        require_lines(&found->lines, &lenient->lines, "extra", out);
    }
    const bool may_skip = chosen == MODE_OPTIMUM || chosen == MODE_DISTINCT;
    if (!may_skip && (found->answers < strict->lines.count || found->answers > lenient->lines.count))
        report(out, WRONG_ANSWERS, "%llu answers in the statistics, not %zu\n", (unsigned long long)found->answers,
               strict->lines.count);
    if (out->found != AGREES) return;

    // A machine may find that an undecided net is empty, so it must say "undecided" only if one is shown not to be. And
    // it may give up on a net as soon as an inner search is undecided, though the rest of the net would empty it.
    if (found->undecided && !strict->undecided && !strict->inner_undecided && !lenient->undecided &&
        !lenient->inner_undecided)
        report(out, WRONG_STATUS, "undecided, where the reference machine decides\n");
    if (found->raised_type_error && !strict->met_wrong_kind && !lenient->met_wrong_kind)
        report(out, WRONG_STATUS, "a type error, where the reference machine meets no value of a wrong kind\n");
    if (found->undecided || may_skip) return;
    if (lenient->surely_undecided)
        report(out, WRONG_STATUS, "decided, where a net that waits or is mistyped has values that satisfy it\n");
    else if (found->answers < lenient->lines.count)
        report(out, WRONG_STATUS, "decided, though a type error took an answer away\n");
}

typedef struct {
    const netfmt_grammar *grammar;
    reference_result in_order;
    bool has_bounds; // the two below are worked out only for a run that differs from the one above
    reference_result strict, lenient;
} expectation;

static expectation expect(const netfmt_grammar *grammar) {
    return (expectation){.grammar = grammar, .in_order = reference_run(grammar, REFERENCE_WORK, REFERENCE_IN_ORDER)};
}

static void free_expectation(expectation *expected) {
    reference_free_lines(&expected->in_order.lines);
    reference_free_lines(&expected->strict.lines);
    reference_free_lines(&expected->lenient.lines);
}

static void compare_run(expectation *expected, const product_result *found, mode chosen, verdict *out) {
    compare_between(&expected->in_order, &expected->in_order, found, chosen, out);
    if (out->found == AGREES) return;
    if (!expected->has_bounds) {
        expected->has_bounds = true;
        expected->strict = reference_run(expected->grammar, REFERENCE_WORK, REFERENCE_MOST_ERRORS);
        expected->lenient = reference_run(expected->grammar, REFERENCE_WORK, REFERENCE_FEWEST_ERRORS);
    }
    if (!expected->in_order.met_wrong_kind && !expected->strict.met_wrong_kind) return;
    *out->detail = 0;
    out->found = expected->strict.finished && expected->lenient.finished ? AGREES : TOO_BIG;
    if (out->found == AGREES) compare_between(&expected->strict, &expected->lenient, found, chosen, out);
}

static void compare_with_interpreter(const expectation *expected, const product_result *native, const settings *options,
                                     verdict *out) {
    product_result plain = run_product(expected->grammar, MODE_PLAIN, options, expected->in_order.substitutions);
    // What a solver spends depends on where its slices end.
    if (plain.finished && !plain.nodes && !native->nodes && plain.substitutions != native->substitutions)
        report(out, COMPLAINS, "%llu substitutions, but %llu in the interpreter\n",
               (unsigned long long)native->substitutions, (unsigned long long)plain.substitutions);
    reference_free_lines(&plain.lines);
}

static void compare_mode(expectation *expected, mode chosen, const settings *options, verdict *out) {
    if (chosen == MODE_OPTIMUM && !has_optimum(expected->grammar, &expected->in_order)) return;
    out->failed_mode = chosen;
    product_result found = run_product(expected->grammar, chosen, options, expected->in_order.substitutions);
    out->has_forked |= found.forks > 0;
    out->has_shared |= found.shares > 0;
    out->has_partitioned |= found.partitions > 0;
    if (*found.complaint)
        report(out, COMPLAINS, "%s\n", found.complaint);
    else if (found.finished)
        compare_run(expected, &found, chosen, out);
    else if (found.keeps_flow_order)
        report(out, ENDLESS, "the reference machine ends after %llu substitutions\n",
               (unsigned long long)expected->in_order.substitutions);
    else
        out->endless_modes |= 1U << chosen;
    if (chosen == MODE_NATIVE && out->found == AGREES) compare_with_interpreter(expected, &found, options, out);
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
    expectation plain = expect(grammar);
    if (plain.in_order.finished && !plain.in_order.image_was_partial && !composed->image_was_partial) {
        const product_result found = {
            .lines = composed->lines, .answers = composed->lines.count, .undecided = composed->undecided};
        compare_run(&plain, &found, MODE_PLAIN, out);
        if (!plain.in_order.met_wrong_kind && !composed->met_wrong_kind &&
            plain.in_order.undecided != composed->undecided)
            report(out, TWINS_DIFFER, "only one is undecided\n");
        if (out->found > TOO_BIG) out->found = TWINS_DIFFER;
    }
    free_expectation(&plain);
    netfmt_grammar_free(grammar);
}

static void describe(const reference_result *result, verdict *out) {
    out->answers = result->lines.count;
    out->substitutions = result->substitutions;
    out->undecided = result->undecided;
    out->has_type_error = result->raised_type_error;
    out->has_rejected_type_error = result->met_wrong_kind && !result->raised_type_error;
    for (size_t i = 0; i < result->lines.count; i++) {
        const char *line = result->lines.items[i];
        out->has_open_answer |= strstr(line, "x1") != NULL;
        out->has_edge |= strstr(line, "<>") != NULL;
        out->has_fraction |= strchr(line, '.') || strstr(line, "Ratio(");
    }
}

static void compare_why(const task *work, const reference_result *expected, verdict *out) {
    why_check checked = {0};
    out->failed_mode = MODE_WHY;
    check_why(work->path, work->text, expected, work->options->planted == FAULT_WRONG_STEP, &checked);
    out->proofs = checked.proofs;
    out->failure_trees = checked.failures;
    out->why_steps = checked.steps;
    out->unexplained = checked.given_up;
    if (*checked.complaint) report(out, COMPLAINS, "%s\n", checked.complaint);
}

static void compare_machines(const task *work, verdict *out) {
    netfmt_grammar *grammar = load(work->path, work->text, out);
    if (!grammar) return;
    expectation expected = expect(grammar);
    if (!expected.in_order.finished) out->found = TOO_BIG;
    describe(&expected.in_order, out);
    if (work->plain_twin && out->found == AGREES) compare_with_twin(work, &expected.in_order, out);
    for (mode chosen = 0; chosen < MODE_TOTAL && out->found == AGREES; chosen++)
        if (work->options->modes >> chosen & 1 && chosen != MODE_WHY)
            compare_mode(&expected, chosen, work->options, out);
    if (work->options->modes >> MODE_WHY & 1 && out->found == AGREES) compare_why(work, &expected.in_order, out);
    free_expectation(&expected);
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
