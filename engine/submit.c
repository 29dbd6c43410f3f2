#include "engine/submit.h"

#include "engine/print.h"
#include "engine/shell.h"
#include "engine/submit_script.h"
#include "netfmt/flogol/flogol.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// sbatch would take a word that is neither an option nor its value for the script to run.
static const char *stray_word(engine_TEXTS passed) {
    for (size_t i = 0; i < passed.count; i++) {
        const char *before = i ? passed.items[i - 1] : "";
        if (*passed.items[i] != '-' && (*before != '-' || strchr(before, '='))) return passed.items[i];
    }
    return NULL;
}

static bool check_usage(const engine_options *options, netfmt_buffer *error) {
    const char *stray = stray_word(options->passed);
    if (stray) {
        netfmt_put_format(error, "'%s' follows --, but is not an option for sbatch", stray);
        return false;
    }
    for (size_t i = 0; options->resume && i < options->given.count; i++) {
        const engine_given_option *given = &options->given.items[i];
        const bool starts_a_run = (given->commands & (ENGINE_RUN | ENGINE_RESUME)) == ENGINE_RUN;
        if (!starts_a_run && strcmp(given->name, "checkpoint") != 0) continue;
        netfmt_put_format(error, "--%s does not go with submit --resume", given->name);
        return false;
    }
    if (options->resume || options->dump || (options->count && options->all) || options->minimize || options->maximize)
        return true;
    netfmt_put_text(error, "submit needs -o, unless the run has --count --all or seeks a best answer");
    return false;
}

static bool can_create(const char *path, bool force, const char *advice, netfmt_buffer *error) {
    if (!path) return true;
    const bool exists = access(path, F_OK) == 0;
    if (exists && !force) {
        netfmt_put_format(error, "%s exists already; %s--force overwrites it", path, advice);
        return false;
    }
    char *copy = netfmt_duplicate(path, strlen(path) + 1, 1);
    const bool writable = access(exists ? path : dirname(copy), W_OK) == 0;
    if (!writable) netfmt_put_format(error, "cannot write %s: %s", path, strerror(errno));
    free(copy);
    return writable;
}

// What would fail on the cluster should fail before the wait in its queue.
static bool check_files(const engine_options *options, const char *checkpoint, netfmt_buffer *error) {
    if (!can_create(options->stats_json, true, "", error)) return false;
    if (!options->resume)
        return can_create(checkpoint, options->force, "'amno submit --resume' goes on from it, and ", error) &&
               can_create(options->dump, options->force, "", error);
    if (access(checkpoint, R_OK) == 0) return true;
    netfmt_put_format(error, "cannot read %s: %s", checkpoint, strerror(errno));
    return false;
}

static bool check_program(const engine_options *options) {
    const netfmt_flogol_request request = {
        .path = options->file,
        .query = options->query,
        .encoding = options->encoding,
        .defines = {options->defines.items, options->defines.count},
        .includes = {options->includes.items, options->includes.count},
        .data = {options->data.items, options->data.count},
    };
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&request, &diagnostics);
    const bool loaded = grammar != NULL;
    if (diagnostics.count) fwrite(diagnostics.items, 1, diagnostics.count, stderr);
    free(diagnostics.items);
    netfmt_grammar_free(grammar);
    return loaded;
}

static bool write_script(const engine_options *options, const char *checkpoint, netfmt_buffer *script,
                         netfmt_buffer *error) {
    char *binary = realpath("/proc/self/exe", NULL);
    char *folder = binary ? get_current_dir_name() : NULL;
    const bool found = folder != NULL;
    if (found)
        engine_put_job_script(options, (engine_job_paths){binary, folder, checkpoint}, script);
    else
        netfmt_put_format(error, "cannot find %s: %s", binary ? "the current folder" : "amno itself", strerror(errno));
    free(binary);
    free(folder);
    return found;
}

static bool run_sbatch(const engine_options *options, netfmt_bytes script, netfmt_buffer *error) {
    netfmt_buffer choices = {0};
    engine_put_sbatch_choices(options, &choices);
    engine_TEXTS command = {0};
    NETFMT_PUSH(command, "sbatch");
    for (size_t at = 0; at < choices.count; at += strlen((const char *)choices.items + at) + 1)
        NETFMT_PUSH(command, (const char *)choices.items + at);
    NETFMT_PUSH(command, NULL);
    const bool submitted = engine_run_with_input(command.items, script, error);
    free(command.items);
    free(choices.items);
    return submitted;
}

static bool submit(const engine_options *options, netfmt_buffer *error) {
    netfmt_buffer beside_dump = {0};
    if (options->dump) netfmt_put_format(&beside_dump, "%s.checkpoint%c", options->dump, 0);
    const char *named = options->resume ? options->resume : options->checkpoint;
    const char *checkpoint = named ? named : (const char *)beside_dump.items;
    netfmt_buffer script = {0};
    const bool done = check_files(options, checkpoint, error) && (options->resume || check_program(options)) &&
                      write_script(options, checkpoint, &script, error) &&
                      (options->dry_run ? engine_print(netfmt_bytes_of(&script), error)
                                        : run_sbatch(options, netfmt_bytes_of(&script), error));
    free(script.items);
    free(beside_dump.items);
    return done;
}

engine_status engine_submit(const engine_options *options) {
    netfmt_buffer error = {0};
    engine_status status = ENGINE_USAGE;
    if (check_usage(options, &error)) status = submit(options, &error) ? ENGINE_SUCCESS : ENGINE_FAILURE;
    engine_say("error", &error);
    free(error.items);
    return status;
}
