// Runs random programs, or one from a file, on both machines. scripts/compare describes the options.
#define _GNU_SOURCE
#include "tests/compare/compare.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const fault_names[FAULT_TOTAL] = {"none", "loose-comparison", "weak-edge", "lost-bundle",
                                                     "wrong-step"};
static const char *const finding_names[] = {
    [REJECTED] = "the front end rejects it",
    [CRASHES] = "a crash",
    [HANGS] = "a hang",
    [COMPLAINS] = "an error",
    [ENDLESS] = "no end",
    [WRONG_ANSWERS] = "wrong answers",
    [WRONG_STATUS] = "a wrong status",
    [TWINS_DIFFER] = "the composed program differs from the plain one",
};

typedef struct {
    settings options;
    uint64_t seeds, most_failures;
    bool shrinks, prints, only_generates;
    generated_program (*generate)(uint64_t seed);
    const char *file;
} command;

typedef struct {
    uint64_t programs, failures, too_big, with_answers, with_open_answers, with_edges, undecided, twins, forked, shared,
        partitioned, substitutions;
    uint64_t with_fractions, with_type_errors, with_rejected_type_errors;
    uint64_t proofs, failure_trees, why_steps, unexplained;
    uint64_t endless[MODE_TOTAL];
} tally;

static _Noreturn void stop(const char *message, const char *subject) {
    fprintf(stderr, "compare: %s: %s\n", message, subject);
    exit(2);
}

static uint32_t place_of(const char *name, const char *const *names, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0) return i;
    stop("unknown name", name);
}

static uint64_t number_of(const char *text) {
    char *end;
    const uint64_t number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end) stop("not a number", text);
    return number;
}

static command read_command(int count, char **arguments) {
    static const struct option known[] = {
        {"seeds", required_argument, NULL, 'n'},    {"from", required_argument, NULL, 's'},
        {"mode", required_argument, NULL, 'm'},     {"fault", required_argument, NULL, 'f'},
        {"failures", required_argument, NULL, 'k'}, {"no-shrink", no_argument, NULL, 'u'},
        {"print", no_argument, NULL, 'p'},          {"generate", no_argument, NULL, 'g'},
        {"models", no_argument, NULL, 'd'},         {0},
    };
    command read = {
        .options.seed = 1, .seeds = 2000, .most_failures = 1, .shrinks = true, .generate = generate_program};
    for (int letter; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'n': read.seeds = number_of(optarg); break;
        case 's': read.options.seed = number_of(optarg); break;
        case 'm': read.options.modes |= 1U << place_of(optarg, mode_names, MODE_TOTAL); break;
        case 'f': read.options.planted = place_of(optarg, fault_names, FAULT_TOTAL); break;
        case 'k': read.most_failures = number_of(optarg); break;
        case 'u': read.shrinks = false; break;
        case 'p': read.prints = true; break;
        case 'g': read.only_generates = true; break;
        case 'd': read.generate = generate_model; break;
        default: exit(2);
        }
    }
    if (!read.options.modes) read.options.modes = (1U << MODE_TOTAL) - 1;
    if (optind + 1 < count) stop("only one file may be given", arguments[optind + 1]);
    read.file = optind < count ? arguments[optind] : NULL;
    return read;
}

// The whole report is a program that can be saved and run.
static void report_failure(const command *asked, const char *path, const char *text, verdict failure) {
    char *small = NULL;
    if (asked->shrinks && failure.found != REJECTED && failure.found != TWINS_DIFFER) {
        small = shrink(path, text, &asked->options, &failure);
        settings one_mode = asked->options;
        one_mode.modes = 1U << failure.failed_mode;
        failure = judge(path, small, &one_mode, true);
    }
    printf("// FAILED: seed %" PRIu64 ", mode %s: %s\n", asked->options.seed, mode_names[failure.failed_mode],
           failure.found > TOO_BIG ? finding_names[failure.found] : "a failure that does not repeat");
    for (char *rest = failure.detail, *line; (line = strsep(&rest, "\n"));)
        if (*line) printf("// %s\n", line);
    printf("%s\n", small ? small : text);
    free(small);
}

static void add_verdict(tally *total, const verdict *judged) {
    total->programs++;
    total->failures += judged->found > TOO_BIG;
    total->too_big += judged->found == TOO_BIG;
    if (judged->found == TOO_BIG) return;
    total->with_answers += judged->answers > 0;
    total->with_open_answers += judged->has_open_answer;
    total->with_edges += judged->has_edge;
    total->with_fractions += judged->has_fraction;
    total->with_type_errors += judged->has_type_error;
    total->with_rejected_type_errors += judged->has_rejected_type_error;
    total->undecided += judged->undecided;
    total->forked += judged->has_forked;
    total->shared += judged->has_shared;
    total->partitioned += judged->has_partitioned;
    total->proofs += judged->proofs;
    total->failure_trees += judged->failure_trees;
    total->why_steps += judged->why_steps;
    total->unexplained += judged->unexplained;
    total->substitutions += judged->substitutions;
    for (mode m = 0; m < MODE_TOTAL; m++) total->endless[m] += judged->endless_modes >> m & 1;
}

static void print_files(const generated_program *program) {
    for (size_t i = 0; i < program->files.count; i++)
        printf("/* %s\n%s*/\n", program->files.items[i].name, program->files.items[i].text);
}

// The working folder is a scratch one.
static void compare_twins(const command *asked, const generated_program *program, tally *total) {
    for (size_t i = 0; i < program->files.count; i++) {
        const generated_file *wanted = &program->files.items[i];
        FILE *file = fopen(wanted->name, "w");
        if (!file || fputs(wanted->text, file) < 0 || fclose(file) != 0) stop("cannot write", wanted->name);
    }
    const verdict judged = judge_twins("composed.flg", program, &asked->options);
    total->twins += judged.found != TOO_BIG;
    if (judged.found > TOO_BIG) {
        total->failures++;
        report_failure(asked, "composed.flg", program->composed, judged);
        print_files(program);
    }
    for (size_t i = 0; i < program->files.count; i++) remove(program->files.items[i].name);
}

static void compare_seeds(command *asked, tally *total) {
    char folder[] = P_tmpdir "/amno-compare-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) stop("cannot make", folder);
    for (; total->programs < asked->seeds && total->failures < asked->most_failures; asked->options.seed++) {
        generated_program program = asked->generate(asked->options.seed);
        if (asked->prints) {
            printf("// seed %" PRIu64 "\n%s\n", asked->options.seed, program.plain);
            if (program.composed) printf("/* composed.flg\n%s*/\n", program.composed);
            print_files(&program);
        }
        const verdict judged = judge("plain.flg", program.plain, &asked->options, false);
        add_verdict(total, &judged);
        if (judged.found > TOO_BIG) report_failure(asked, "plain.flg", program.plain, judged);
        if (judged.found == AGREES && program.composed) compare_twins(asked, &program, total);
        generated_program_free(&program);
    }
    rmdir(folder);
}

static void generate_seeds(const command *asked) {
    for (uint64_t seed = asked->options.seed; seed < asked->options.seed + asked->seeds; seed++) {
        generated_program program = asked->generate(seed);
        printf("// seed %" PRIu64 "\n%s\n", seed, program.plain);
        generated_program_free(&program);
    }
}

static void compare_file(const command *asked, tally *total) {
    FILE *file = fopen(asked->file, "r");
    char *text = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, 0, file) < 0) stop("cannot read", asked->file);
    fclose(file);
    const verdict judged = judge(asked->file, text, &asked->options, false);
    add_verdict(total, &judged);
    if (judged.found > TOO_BIG) report_failure(asked, asked->file, text, judged);
    free(text);
}

int main(int count, char **arguments) {
    command asked = read_command(count, arguments);
    if (asked.only_generates) {
        generate_seeds(&asked);
        return 0;
    }
    tally total = {0};
    if (asked.file)
        compare_file(&asked, &total);
    else
        compare_seeds(&asked, &total);

    printf("// programs: %" PRIu64 "\n// failures: %" PRIu64 "\n// too big for the reference machine: %" PRIu64 "\n",
           total.programs, total.failures, total.too_big);
    printf("// with answers: %" PRIu64 "\n// with open answers: %" PRIu64 "\n// with difference edges: %" PRIu64 "\n",
           total.with_answers, total.with_open_answers, total.with_edges);
    printf("// undecided: %" PRIu64 "\n// also composed: %" PRIu64 "\n// substitutions: %" PRIu64 "\n", total.undecided,
           total.twins, total.substitutions);
    printf("// with forks: %" PRIu64 "\n", total.forked);
    printf("// with shares: %" PRIu64 "\n// with partitions: %" PRIu64 "\n", total.shared, total.partitioned);
    printf("// proofs checked: %" PRIu64 "\n// trees of failures checked: %" PRIu64 "\n", total.proofs,
           total.failure_trees);
    printf("// steps checked: %" PRIu64 "\n// questions given up: %" PRIu64 "\n", total.why_steps, total.unexplained);
    printf("// with fractions: %" PRIu64 "\n// with type errors: %" PRIu64 "\n", total.with_fractions,
           total.with_type_errors);
    printf("// with wrong kinds only in nets that fail: %" PRIu64 "\n", total.with_rejected_type_errors);
    for (mode m = 0; m < MODE_TOTAL; m++)
        if (total.endless[m]) printf("// did not end in mode %s: %" PRIu64 "\n", mode_names[m], total.endless[m]);
    return total.failures ? 1 : 0;
}
