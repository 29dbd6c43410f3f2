#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/signals.h"
#include "engine/cluster/heartbeat.h"
#include "engine/cluster/launcher.h"
#include "engine/commands/analyze.h"
#include "engine/commands/check.h"
#include "engine/commands/launch.h"
#include "engine/commands/plan.h"
#include "engine/commands/run.h"
#include "engine/commands/show.h"
#include "engine/commands/submit.h"
#include "engine/commands/test.h"
#include "engine/commands/why.h"
#include "engine/job/checkpoint.h"
#include "engine/prompt/prompt.h"
#include "netfmt/dump/dump_block.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static engine_status print_version(void) {
    netfmt_buffer text = {0};
    netfmt_put_text(&text, "amno " AMNO_VERSION "\n");
    engine_put_mpi_version(&text);
    netfmt_put_format(&text, "\ndump format %d, checkpoint format %d\n", NETFMT_DUMP_VERSION,
                      ENGINE_CHECKPOINT_VERSION);
    return engine_output(&text);
}

static engine_status print_help(const engine_options *options) {
    netfmt_buffer text = {0};
    engine_put_help(options, &text);
    return engine_output(&text);
}

// These are ordinary commands even under a launcher, so that a task's script may use them before and after its run.
static engine_status act_alone(const engine_options *options, double started) {
    if (options->help) return print_help(options);
    if (options->version) return print_version();
    if (options->command == ENGINE_ANALYZE) return engine_analyze(options);
    if (options->command == ENGINE_SHOW) return engine_show(options);
    if (options->command == ENGINE_LAUNCH) return engine_launch(options, started);
    if (options->command == ENGINE_SUBMIT) return engine_submit(options);
    if (options->command == ENGINE_PLAN) return engine_plan(options);
    if (options->command == ENGINE_WHY) return engine_why(options, started);
    if (options->command == ENGINE_PROMPT) return engine_prompt(options);
    if (options->command == ENGINE_TEST) return engine_test(options);
    return engine_check(options);
}

// A dump that was opened as a closed standard stream would get that stream's text. Writes to these still fail.
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    }
}

static engine_status run(const engine_options *options, double started) {
    engine_catch_signals();
    engine_world world = ENGINE_WORLD_ALONE;
    engine_status status = options->leg ? engine_begin_heartbeat(options->leg, options->hang_timeout) : ENGINE_SUCCESS;
    if (status == ENGINE_SUCCESS && !options->no_mpi) status = engine_world_open(&world);
    if (status == ENGINE_SUCCESS) status = engine_run(options, &world, started);
    if (options->leg && engine_find_launcher().task == 0) engine_report_to_launch(ENGINE_ENDED, status, 0);
    engine_world_close(&world);
    // A launcher would add its own words to a status that has been reported.
    return options->leg && world.is_launched ? ENGINE_SUCCESS : status;
}

int main(int count, char **arguments) {
    const double started = engine_now();
    fill_closed_streams();
    signal(SIGPIPE, SIG_IGN); // each command sees a closed pipe as EPIPE
    netfmt_allocate_for_gmp();
    engine_options options;
    netfmt_buffer error = {0};
    const bool is_right = engine_options_parse(&options, count, arguments, &error);
    const bool is_run = !options.help && !options.version && options.command & (ENGINE_RUN | ENGINE_RESUME);
    engine_status status = ENGINE_SUCCESS;
    if (is_right) {
        status = is_run ? run(&options, started) : act_alone(&options, started);
    } else {
        netfmt_put_text(&error, "\nTry 'amno --help'.");
        status = is_run && !options.no_mpi ? engine_refuse_tasks(&error) : engine_fail_with(ENGINE_USAGE, &error);
    }
    engine_options_free(&options);
    return (int)status;
}
