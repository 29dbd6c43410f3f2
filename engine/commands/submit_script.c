#include "engine/commands/submit_script.h"

#include "engine/base/shell.h"
#include "engine/cluster/world.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

enum { MINUTE = 60, USUAL_WARNING = 2 * MINUTE, LONGEST_WARNING = 15 * MINUTE, LONGEST_JOB_NAME = 40 };

// Slurm's signal goes to the batch shell alone (B:), since the shell must outlive it to requeue the job.
static const char job_traps[] =
    "\n"
    "# Shortly before the time limit Slurm sends USR1, and amno saves its work. TERM means that Slurm is ending the "
    "job.\n"
    "step='' warned='' ending=''\n"
    ": >\"$statistics\"\n"
    "trap 'warned=yes; kill -USR1 \"$step\"' USR1\n"
    "trap 'ending=yes' TERM\n";

static const char job_step[] = "\"$amno\" launch \"${leg[@]}\" --run-id=\"$run\" --stats-json=\"$statistics\" &\n"
                               "step=$!\n"
                               "# A trapped signal interrupts `wait`.\n"
                               "while kill -0 \"$step\" 2>/dev/null; do wait \"$step\"; done\n"
                               "wait \"$step\"\n"
                               "status=$?\n"
                               "trap '' USR1\n";

static const char job_sequel[] =
    "\n"
    "reported() { grep -Eqs -- \"$1\" \"$statistics\"; }\n"
    "if ((status == 0 || status == 2)) || [[ ! -e $checkpoint ]]; then\n"
    "    exit \"$status\"\n"
    "elif [[ $ending || $(squeue --noheader --jobs=\"$SLURM_JOB_ID\" --format=%T) == @(COMPLETING|CANCELLED) ]]; then\n"
    "    reason='Slurm is ending the job'\n"
    "elif [[ $warned && ! -s $statistics ]] && scontrol requeue \"$SLURM_JOB_ID\"; then\n"
    "    exit \"$status\" # a rank died before it could save\n"
    "elif ! reported '\"status\": *\"(signal|time)\"'; then\n"
    "    reason='more time would not help this run'\n"
    "elif ! reported '\"substitutions\": *[1-9]' || reported '\"advanced\": *false'; then\n"
    "    reason='this leg made no progress'\n"
    "elif scontrol requeue \"$SLURM_JOB_ID\"; then\n"
    "    exit \"$status\"\n"
    "else\n"
    "    reason='Slurm refused'\n"
    "fi\n"
    "printf 'amno: not requeued by this script: %s. To go on: amno submit --resume %q\\n' \"$reason\" \"$checkpoint\" "
    ">&2\n"
    "exit \"$status\"\n";

// A tenth of the job, but a minute at least if that leaves most of the job for work.
static uint64_t warning_seconds(uint64_t minutes) {
    const uint64_t seconds = minutes * MINUTE;
    if (seconds == 0) return USUAL_WARNING;
    if (seconds / 10 < MINUTE) return seconds / 4 < MINUTE ? seconds / 4 : MINUTE;
    return seconds / 10 < LONGEST_WARNING ? seconds / 10 : LONGEST_WARNING;
}

void engine_put_sbatch_choices(const engine_options *options, uint64_t minutes, netfmt_buffer *out) {
    if (options->nodes) netfmt_put_format(out, "--nodes=%" PRIu64 "%c", options->nodes, 0);
    if (options->time) netfmt_put_format(out, "--time=%" PRIu64 "%c", minutes, 0);
    if (options->partition) netfmt_put_format(out, "--partition=%s%c", options->partition, 0);
    if (options->account) netfmt_put_format(out, "--account=%s%c", options->account, 0);
    for (size_t i = 0; i < options->passed.count; i++) netfmt_put_format(out, "%s%c", options->passed.items[i], 0);
}

// sbatch splits a directive at blanks, ends it at `#`, and knows quotes and backslashes; it expands nothing.
static void put_directive_word(const char *word, netfmt_buffer *out) {
    const bool quoted = !*word || strpbrk(word, " \t\v\f#'\"\\");
    netfmt_put_text(out, quoted ? " \"" : " ");
    for (; *word; word++) {
        if (*word == '"' || *word == '\\') NETFMT_PUSH(*out, '\\');
        NETFMT_PUSH(*out, (uint8_t)*word);
    }
    if (quoted) NETFMT_PUSH(*out, '"');
}

// `value` is NULL unless it was typed as a word of its own.
static void put_directive(const char *option, const char *value, netfmt_buffer *out) {
    const bool fits_a_line = !strpbrk(option, "\r\n") && !(value && strpbrk(value, "\r\n"));
    netfmt_put_text(out, fits_a_line ? "#SBATCH" : "# Only sbatch's command line can hold:");
    const char *const words[] = {option, value};
    for (size_t i = 0; i < (value ? 2 : 1); i++) {
        if (fits_a_line) {
            put_directive_word(words[i], out);
        } else {
            NETFMT_PUSH(*out, ' ');
            engine_put_shell_word(out, words[i]);
        }
    }
    NETFMT_PUSH(*out, '\n');
}

// Slurm puts the name into file names and patterns, so it has only harmless characters.
static void put_job_name(const char *path, netfmt_buffer *out) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    netfmt_put_text(out, "#SBATCH --job-name=amno-");
    for (size_t i = 0; i < LONGEST_JOB_NAME && name[i] && name[i] != '.'; i++)
        NETFMT_PUSH(*out, (uint8_t)(isalnum((unsigned char)name[i]) || name[i] == '-' ? name[i] : '_'));
    NETFMT_PUSH(*out, '\n');
}

static void put_directives(const engine_options *options, uint64_t minutes, netfmt_buffer *out) {
    put_job_name(options->file ? options->file : options->resume, out);
    netfmt_put_format(out,
                      "#SBATCH --ntasks-per-node=1\n"
                      "#SBATCH --exclusive\n"
                      "#SBATCH --requeue\n"
                      "#SBATCH --open-mode=append\n"
                      "#SBATCH --signal=B:USR1@%" PRIu64 "\n",
                      warning_seconds(minutes));
    netfmt_buffer choices = {0};
    engine_put_sbatch_choices(options, minutes, &choices);
    for (size_t at = 0; at < choices.count;) {
        const char *option = (const char *)choices.items + at;
        at += strlen(option) + 1;
        const char *value = at < choices.count && choices.items[at] != '-' ? (const char *)choices.items + at : NULL;
        if (value) at += strlen(value) + 1;
        put_directive(option, value, out);
    }
    free(choices.items);
}

// The script has variables for the first three, and only the first leg may overwrite files.
static bool belongs_in_leg(const engine_given_option *given, engine_command leg) {
    if (strcmp(given->name, "checkpoint") == 0 || strcmp(given->name, "resume") == 0 ||
        strcmp(given->name, "stats-json") == 0)
        return false;
    const bool is_for_launch = strcmp(given->name, "hang-timeout") == 0;
    return (given->commands & leg || is_for_launch) && (leg == ENGINE_RUN || strcmp(given->name, "force") != 0);
}

static void put_leg_options(const engine_options *options, engine_command leg, netfmt_buffer *out) {
    for (size_t i = 0; i < options->given.count; i++) {
        const engine_given_option *given = &options->given.items[i];
        if (!belongs_in_leg(given, leg)) continue;
        netfmt_put_format(out, " --%s%s", given->name, given->value ? "=" : "");
        if (given->value) engine_put_shell_word(out, given->value);
    }
    netfmt_put_text(out, ")\n");
}

static void put_legs(const engine_options *options, netfmt_buffer *out) {
    if (!options->resume)
        netfmt_put_format(out, "if [[ -e $checkpoint%s ]]; then\n    ",
                          options->force ? " && ${SLURM_RESTART_COUNT:-0} != 0" : "");
    netfmt_put_text(out, "leg=(--resume=\"$checkpoint\"");
    put_leg_options(options, ENGINE_RESUME, out);
    if (options->resume) return;
    // A bare word could be taken for a command of amno's.
    netfmt_put_format(out, "else\n    leg=(%s", strpbrk(options->file, "./") ? "" : "./");
    engine_put_shell_word(out, options->file);
    netfmt_put_text(out, " --checkpoint=\"$checkpoint\"");
    put_leg_options(options, ENGINE_RUN, out);
    netfmt_put_text(out, "fi\n");
}

static void put_variable(const char *name, const char *text, const char *otherwise, netfmt_buffer *out) {
    netfmt_put_format(out, "%s=%s", name, text ? "" : otherwise);
    if (text) engine_put_shell_word(out, text);
    NETFMT_PUSH(*out, '\n');
}

// Slurm's numbers for jobs come round again, and differ by cluster, so the command has a part in the id too.
static void put_run_id(const engine_options *options, const engine_job_facts *facts, netfmt_buffer *out) {
    netfmt_put_text(out,
                    "# With this id, no leg resumes a checkpoint that another job has put in the place of its own.\n");
    if (options->resume) {
        netfmt_put_format(out, "run=%" PRIu64 "\n", facts->resumed_run);
        return;
    }
    netfmt_buffer command = {0};
    netfmt_put_text(&command, facts->folder);
    put_legs(options, &command);
    const uint64_t hash = XXH3_64bits(command.items, command.count) >> 2; // bash adds signed numbers
    netfmt_put_format(out, "run=$((%" PRIu64 " + SLURM_JOB_ID))\n", hash);
    free(command.items);
}

void engine_put_job_script(const engine_options *options, const engine_job_facts *facts, netfmt_buffer *out) {
    netfmt_put_text(
        out, "#!/bin/bash\n"
             "# Written by `amno submit`. Each leg of this job searches until its time is nearly up, saves a\n"
             "# checkpoint, and requeues the job. The last leg removes the checkpoint. If a rank or a node dies,\n"
             "# `amno launch` goes on with what is left of the allocation.\n");
    put_directives(options, facts->minutes, out);
    netfmt_put_text(out, "\ncd ");
    engine_put_shell_word(out, facts->folder);
    netfmt_put_text(out, " || exit 1\n");
    put_variable("amno", facts->binary, NULL, out);
    put_variable("checkpoint", facts->checkpoint, "amno-$SLURM_JOB_ID.checkpoint", out);
    put_run_id(options, facts, out);
    netfmt_put_text(out, "statistics=$checkpoint.$SLURM_JOB_ID.json\n"
                         "trap 'rm -f -- \"$statistics\"' EXIT\n\n");
    put_legs(options, out);
    const char *chosen = getenv("SLURM_MPI_TYPE");
    put_variable("export SLURM_MPI_TYPE", chosen && *chosen ? chosen : engine_slurm_mpi_type(), NULL, out);
    netfmt_put_text(out, job_traps);
    netfmt_put_text(out, job_step);
    if (options->stats_json) {
        netfmt_put_text(out, "cat -- \"$statistics\" >");
        engine_put_shell_word(out, options->stats_json);
        NETFMT_PUSH(*out, '\n');
    }
    netfmt_put_text(out, job_sequel);
}
