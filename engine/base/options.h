// The command line. One row of a table gives an option's field, parsing, bounds and line in --help.
#pragma once

#include "netfmt/answer/answer_order.h"
#include "netfmt/flogol/flogol.h"

// Bits, so that an option can name the commands that take it.
typedef enum {
    ENGINE_RUN = 1 << 0,
    ENGINE_RESUME = 1 << 1, // a run with --resume
    ENGINE_CHECK = 1 << 2,
    ENGINE_SHOW = 1 << 3,
    ENGINE_SUBMIT = 1 << 4,
    ENGINE_PLAN = 1 << 5,
    ENGINE_ANALYZE = 1 << 6,
    ENGINE_LAUNCH = 1 << 7,
    ENGINE_WHY = 1 << 8,
    ENGINE_PROMPT = 1 << 9, // its options are those of the library
    ENGINE_TEST = 1 << 10,

    ENGINE_COMPILING = ENGINE_RUN | ENGINE_CHECK | ENGINE_ANALYZE | ENGINE_SUBMIT | ENGINE_LAUNCH | ENGINE_WHY,
    ENGINE_READING = ENGINE_COMPILING | ENGINE_PROMPT,
    ENGINE_SEARCHING = ENGINE_RUN | ENGINE_RESUME | ENGINE_SUBMIT | ENGINE_LAUNCH,
    ENGINE_QUERYING = ENGINE_SEARCHING | ENGINE_PROMPT,
    ENGINE_ANSWERING = ENGINE_SEARCHING | ENGINE_SHOW,
    ENGINE_ANY_COMMAND = ENGINE_READING | ENGINE_ANSWERING | ENGINE_PLAN | ENGINE_TEST,
} engine_command;

// Command, word, usage, help.
#define ENGINE_COMMANDS(X) \
    X(ENGINE_RUN, NULL, "[options] prog.flg", "run; the same under mpirun and srun") \
    X(ENGINE_RESUME, NULL, "[options] --resume FILE", "go on from a checkpoint, on any number of ranks") \
    X(ENGINE_PROMPT, "prompt", "prompt [prog.flg]", "type definitions and queries") \
    X(ENGINE_WHY, "why", "why prog.flg [PAIR]", "show how an answer comes about, or why it does not") \
    X(ENGINE_TEST, "test", "test PATH...", "check programs against the results in their comments") \
    X(ENGINE_CHECK, "check", "check [options] prog.flg", "compile and report, without running") \
    X(ENGINE_ANALYZE, "analyze", "analyze prog.flg [NAME]", "show the rules' dependences, tiers and forks") \
    X(ENGINE_SHOW, "show", "show [options] DUMP", "read, convert or draw a dump") \
    X(ENGINE_LAUNCH, "launch", "launch [options] prog.flg", "start ranks, and outlive those that die") \
    X(ENGINE_SUBMIT, "submit", "submit [options] prog.flg", "submit a Slurm job; sbatch options follow --") \
    X(ENGINE_PLAN, "plan", "plan TASKS.csv --nodes N", "share a batch of runs among nodes")

// In the order of the words of --format. The first are those of netfmt_answer_format.
typedef enum {
    ENGINE_FLG,
    ENGINE_JSONL,
    ENGINE_CSV,
    ENGINE_TEXT,
    ENGINE_MODULE,
    ENGINE_DOT,
    ENGINE_SVG,
    ENGINE_JSON
} engine_format;

// The type of each kind of field. An option that is not given leaves zero or NULL.
typedef bool engine_FLAG;
typedef const char *engine_TEXT;
typedef NETFMT_VECTOR(const char *) engine_TEXTS; // may be repeated
typedef engine_TEXTS engine_BINDINGS;             // the same, each with an `=`
typedef uint64_t engine_NUMBER;                   // from `least` to `most`
typedef netfmt_places engine_PLACES;              // `2,1`; with `most`, also `2:desc,1`
typedef uint64_t engine_SIZE;                     // bytes
typedef double engine_DURATION;                   // seconds
typedef uint32_t engine_CHOICE;                   // the place of a word in `argument`, from 0

// Field, letter, name, kind, argument, least, most, commands, help.
#define ENGINE_OPTIONS(X) \
    X(query, 'q', "query", TEXT, "REL", 0, 0, ENGINE_COMPILING, "run REL in place of QUERY") \
    X(defines, 'D', "define", BINDINGS, "NAME=REL", 0, 0, ENGINE_READING, "replace a definition of the main file") \
    X(includes, 'I', "include", TEXTS, "DIR", 0, 0, ENGINE_READING, "look for modules in DIR too") \
    X(data, 0, "data", BINDINGS, "NAME=FILE", 0, 0, ENGINE_READING, "read the table NAME from FILE") \
    X(encoding, 0, "encoding", TEXT, "NAME", 0, 0, ENGINE_READING | ENGINE_SHOW | ENGINE_PLAN, \
      "of sources and tables; for show, of the output (UTF-8)") \
    X(minimize, 0, "minimize", PLACES, "K[,K...]", 0, 0, ENGINE_QUERYING, \
      "give the answer with the least output K; later ones break ties") \
    X(maximize, 0, "maximize", PLACES, "K[,K...]", 0, 0, ENGINE_QUERYING, "the same for the greatest") \
    X(improvements, 0, "improvements", FLAG, "", 0, 0, ENGINE_SEARCHING, "show each better answer on standard error") \
    X(limit, 'n', "limit", NUMBER, "N", 0, INT64_MAX, ENGINE_ANSWERING, \
      "give N answers, with an order the first N; 0 for no limit") \
    X(count, 0, "count", FLAG, "", 0, 0, ENGINE_ANSWERING, "print only the number of answers") \
    X(all, 0, "all", FLAG, "", 0, 0, ENGINE_QUERYING, "keep repeated answers; with a goal, give every best answer") \
    X(sort, 0, "sort", FLAG, "", 0, 0, ENGINE_ANSWERING, "print at the end, in byte order") \
    X(order_by, 0, "order-by", PLACES, "K[:desc],...", 0, 1, ENGINE_ANSWERING, \
      "print at the end, in standard order of these places") \
    X(format, 0, "format", CHOICE, "flg|jsonl|csv|text|module|dot|svg|json", 0, 0, \
      ENGINE_ANSWERING | ENGINE_ANALYZE | ENGINE_PLAN | ENGINE_WHY, \
      "module is for show; dot and svg for show, analyze and why; json for analyze, plan and why") \
    X(header, 0, "header", FLAG, "", 0, 0, ENGINE_ANSWERING, "name columns or fields after the query's variables") \
    X(search, 0, "search", CHOICE, "depth|breadth|best", 0, 0, ENGINE_QUERYING, "which net goes next") \
    X(select, 0, "select", CHOICE, "flow|first-fail", 0, 0, ENGINE_QUERYING, "which element goes next") \
    X(threads, 'j', "threads", NUMBER, "N", 1, 4096, ENGINE_QUERYING, "workers in each rank (one for each core)") \
    X(radius, 0, "radius", NUMBER, "R", 1, INT32_MAX, ENGINE_SEARCHING, \
      "a neighbourhood is a root and the ranks within R places") \
    X(no_mpi, 0, "no-mpi", FLAG, "", 0, 0, ENGINE_RUN | ENGINE_RESUME, "under a launcher, run as an independent copy") \
    X(time_limit, 0, "time-limit", DURATION, "T", 0, 0, ENGINE_QUERYING | ENGINE_PLAN | ENGINE_WHY | ENGINE_TEST, \
      "stop after T, such as 90, 10m or 2h") \
    X(memory_limit, 0, "memory-limit", SIZE, "SIZE", 0, 0, ENGINE_ANSWERING | ENGINE_WHY | ENGINE_PROMPT, \
      "for each rank, such as 512M or 4G") \
    X(interpret, 0, "interpret", FLAG, "", 0, 0, ENGINE_QUERYING, "make no native code") \
    X(perf_map, 0, "perf-map", FLAG, "", 0, 0, ENGINE_SEARCHING, "name native code for perf, in /tmp/perf-PID.map") \
    X(dump, 'o', "dump", TEXT, "FILE", 0, 0, ENGINE_SEARCHING, \
      "write the answers to a dump, or as text to a .csv, .jsonl or .txt") \
    X(force, 0, "force", FLAG, "", 0, 0, ENGINE_SEARCHING, "overwrite a file that is in the way") \
    X(checkpoint, 0, "checkpoint", TEXT, "FILE", 0, 0, ENGINE_SEARCHING, "save the search when it stops early") \
    X(checkpoint_every, 0, "checkpoint-every", DURATION, "T", 0, 0, ENGINE_SEARCHING, "also save it at intervals") \
    X(resume, 0, "resume", TEXT, "FILE", 0, 0, ENGINE_RESUME | ENGINE_SUBMIT | ENGINE_LAUNCH, \
      "go on from a checkpoint") \
    X(run_id, 0, "run-id", NUMBER, "N", 0, UINT64_MAX, ENGINE_RUN | ENGINE_RESUME | ENGINE_LAUNCH, \
      "give a new run this id; resume only a run that has it") \
    X(progress, 0, "progress", FLAG, "", 0, 0, ENGINE_SEARCHING, "show time, answers, rate and busy workers") \
    X(trace, 0, "trace", FLAG, "", 0, 0, ENGINE_RUN, "show each step in source terms, on one worker") \
    X(trace_only, 0, "trace-only", TEXTS, "NAME", 0, 0, ENGINE_RUN, "trace only the relation NAME; may be repeated") \
    X(trace_depth, 0, "trace-depth", NUMBER, "N", 1, INT32_MAX, ENGINE_RUN, "trace only N levels of calls") \
    X(profile, 0, "profile", FLAG, "", 0, 0, ENGINE_SEARCHING, \
      "print time, calls and failures by relation and by line") \
    X(profile_stacks, 0, "profile-stacks", TEXT, "FILE", 0, 0, ENGINE_SEARCHING, \
      "write folded stacks for a flame graph") \
    X(stats, 0, "stats", FLAG, "", 0, 0, ENGINE_SEARCHING, "print a summary on standard error") \
    X(stats_json, 0, "stats-json", TEXT, "FILE", 0, 0, ENGINE_SEARCHING, "write the summary as JSON") \
    X(depth, 0, "depth", NUMBER, "N", 0, INT32_MAX, ENGINE_WHY | ENGINE_PROMPT, \
      "fold an explanation below N levels (6); 0 for never") \
    X(with, 0, "with", TEXT, "COMMAND", 0, 0, ENGINE_TEST, "run each case by COMMAND, such as 'mpirun -n 3 amno'") \
    X(directions, 0, "directions", FLAG, "", 0, 0, ENGINE_CHECK, "list each relation's compiled directions") \
    X(plan, 0, "plan", FLAG, "", 0, 0, ENGINE_CHECK, "list each rule's order, indexes and estimates") \
    X(code, 0, "code", FLAG, "", 0, 0, ENGINE_CHECK, "list the compiled instructions") \
    X(info, 0, "info", FLAG, "", 0, 0, ENGINE_SHOW, "say what was run and how it ended") \
    X(crlf, 0, "crlf", FLAG, "", 0, 0, ENGINE_SHOW, "end lines as Windows does") \
    X(ranks, 0, "ranks", NUMBER, "N", 1, INT32_MAX, ENGINE_LAUNCH, "ranks to start (one for each host)") \
    X(hostfile, 0, "hostfile", TEXT, "FILE", 0, 0, ENGINE_LAUNCH, "the hosts to start them on, one on each line") \
    X(hang_timeout, 0, "hang-timeout", DURATION, "T", 0, 0, ENGINE_LAUNCH | ENGINE_SUBMIT | ENGINE_RESUME, \
      "give up a rank that is silent for T (20 s, more for many ranks)") \
    X(leg, 0, "leg", TEXT, "FILE", 0, 0, ENGINE_RESUME, "given by launch to its ranks, which then report to it") \
    X(nodes, 0, "nodes", NUMBER, "N", 1, INT32_MAX, ENGINE_SUBMIT | ENGINE_PLAN, "nodes to ask for, or to plan for") \
    X(slots, 0, "slots", NUMBER, "K", 1, INT32_MAX, ENGINE_PLAN, "the most tasks that a node may be given") \
    X(exact, 0, "exact", FLAG, "", 0, 0, ENGINE_PLAN, "seek a plan that is proved best, with GLPK") \
    X(time, 0, "time", TEXT, "T", 0, 0, ENGINE_SUBMIT, "time for each leg of the job, as in sbatch or such as 2h") \
    X(partition, 0, "partition", TEXT, "NAME", 0, 0, ENGINE_SUBMIT, "the Slurm partition") \
    X(account, 0, "account", TEXT, "NAME", 0, 0, ENGINE_SUBMIT, "the Slurm account") \
    X(dry_run, 0, "dry-run", FLAG, "", 0, 0, ENGINE_SUBMIT, "print the batch script and submit nothing") \
    X(help, 'h', "help", FLAG, "", 0, 0, ENGINE_ANY_COMMAND, "print this help") \
    X(version, 0, "version", FLAG, "", 0, 0, ENGINE_ANY_COMMAND, "print the version")

// An option as it was typed, so that it can be passed on as `--name` or `--name=value`.
typedef struct {
    const char *name;
    const char *value; // NULL for a flag
    uint32_t commands; // those that take it
} engine_given_option;

// The texts point into the program's arguments.
typedef struct {
    engine_command command;
    const char *file;     // the program or dump; NULL with --resume, --help or --version
    const char *relation; // the name for analyze, or the pair for why; or NULL
    engine_TEXTS paths;   // for test
    engine_TEXTS words;   // all, without the name of the binary
    engine_TEXTS passed;  // for launch, submit and test: what follows `--`
    NETFMT_VECTOR(engine_given_option) given;
#define X(field, letter, name, kind, ...) engine_##kind field;
    ENGINE_OPTIONS(X)
#undef X
} engine_options;

static inline bool engine_has_goal(const engine_options *options) {
    return options->minimize.count || options->maximize.count;
}

static inline bool engine_profiles(const engine_options *options) {
    return options->profile || options->profile_stacks;
}

// Whether a checkpoint can go with the options as they are: they name a file, or the result comes only at the end.
static inline bool engine_needs_no_dump(const engine_options *options) {
    return options->dump || (options->count && options->all) || engine_has_goal(options);
}

// False on wrong usage, with the reason in `error`. Free the options in either case.
bool engine_options_parse(engine_options *options, int count, char **arguments, netfmt_buffer *error);
// Takes one more option of `command`, by its long name. A flag ignores its value, and NULL only tries the name.
bool engine_options_take(engine_options *options, const char *name, const char *value, netfmt_buffer *error);
void engine_options_free(engine_options *options);
bool engine_option_is_given(const engine_options *options, const char *name);
// The format that -o asks for by the ending of its file; false if that is to be a dump.
bool engine_text_format_of(const char *path, engine_format *format);
// A time above 0, such as 90, 10m or 2h.
bool engine_parse_duration(const char *text, double *seconds);
// The levels that an explanation shows; UINT32_MAX for all.
uint32_t engine_depth_of_why(const engine_options *options);
// The program that they name. It points into them.
netfmt_flogol_request engine_request_of(const engine_options *options);

// For the command in `options`; for a plain run, of all commands.
void engine_put_help(const engine_options *options, netfmt_buffer *out);
