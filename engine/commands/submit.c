#include "engine/commands/submit.h"

#include "engine/base/console.h"
#include "engine/base/print.h"
#include "engine/base/shell.h"
#include "engine/cluster/launcher.h"
#include "engine/commands/submit_script.h"
#include "engine/commands/submit_time.h"
#include "engine/job/load.h"
#include "engine/job/paths.h"

#include <errno.h>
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
    if (options->resume || engine_needs_no_dump(options)) return true;
    netfmt_put_text(error, "submit needs -o, unless the run has --count --all or seeks a best answer");
    return false;
}

// What would fail on the cluster should fail before the wait in its queue.
static engine_status check_run(const engine_options *options, uint64_t *run_id) {
    engine_job job = {0};
    engine_status status = engine_job_load(&job, options);
    if (status == ENGINE_SUCCESS) status = engine_check_paths(&job, options);
    const char *const files[] = {job.text_path, job.dump_path};
    for (size_t i = 0; i < sizeof files / sizeof *files && status == ENGINE_SUCCESS; i++) {
        if (!files[i]) continue;
        status = engine_check_writable(files[i]);
        if (status == ENGINE_SUCCESS && !options->resume && !options->force && access(files[i], F_OK) == 0)
            status = engine_fail(ENGINE_FAILURE, "%s exists already; --force overwrites it", files[i]);
    }
    *run_id = job.mark.run_id;
    engine_job_free(&job);
    return status;
}

static bool write_script(const engine_options *options, engine_job_facts facts, netfmt_buffer *script,
                         netfmt_buffer *error) {
    char *binary = realpath("/proc/self/exe", NULL);
    char *folder = binary ? get_current_dir_name() : NULL;
    const bool found = folder != NULL;
    facts.binary = binary;
    facts.folder = folder;
    if (found)
        engine_put_job_script(options, &facts, script);
    else
        netfmt_put_format(error, "cannot find %s: %s", binary ? "the current folder" : "amno itself", strerror(errno));
    free(binary);
    free(folder);
    return found;
}

static bool run_sbatch(const engine_options *options, uint64_t minutes, netfmt_bytes script, netfmt_buffer *error) {
    netfmt_buffer choices = {0};
    engine_put_sbatch_choices(options, minutes, &choices);
    engine_TEXTS command = {0};
    NETFMT_PUSH(command, "sbatch");
    for (size_t at = 0; at < choices.count; at += strlen((const char *)choices.items + at) + 1)
        NETFMT_PUSH(command, (const char *)choices.items + at);
    NETFMT_PUSH(command, NULL);
    engine_forget_launch();
    const bool submitted = engine_run_with_input(command.items, script, error);
    free(command.items);
    free(choices.items);
    return submitted;
}

static engine_status submit(const engine_options *options, engine_job_facts facts) {
    netfmt_buffer script = {0}, error = {0};
    const bool done = write_script(options, facts, &script, &error) &&
                      (options->dry_run ? engine_print(netfmt_bytes_of(&script), &error)
                                        : run_sbatch(options, facts.minutes, netfmt_bytes_of(&script), &error));
    free(script.items);
    return engine_fail_with(done ? ENGINE_SUCCESS : ENGINE_FAILURE, &error);
}

engine_status engine_submit(const engine_options *options) {
    netfmt_buffer error = {0}, beside_dump = {0};
    if (!check_usage(options, &error)) return engine_fail_with(ENGINE_USAGE, &error);
    engine_job_facts facts = {0};
    if (options->time && !engine_parse_job_time(options->time, &facts.minutes)) {
        return engine_fail(ENGINE_USAGE, "--time takes a time such as 30 (minutes), 02:30:00, 1-12 or 2h, not '%s'",
                           options->time);
    }
    engine_options run = *options;
    if (run.dump && !run.checkpoint && !run.resume) {
        netfmt_put_format(&beside_dump, "%s.checkpoint%c", run.dump, 0);
        run.checkpoint = (const char *)beside_dump.items;
    }
    facts.checkpoint = run.resume ? run.resume : run.checkpoint;
    engine_status status = check_run(&run, &facts.resumed_run);
    if (status == ENGINE_SUCCESS) status = submit(options, facts);
    free(beside_dump.items);
    return status;
}
