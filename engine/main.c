#include "engine/analyze.h"
#include "engine/check.h"
#include "engine/checkpoint.h"
#include "engine/console.h"
#include "engine/driver.h"
#include "engine/plan.h"
#include "engine/run.h"
#include "engine/show.h"
#include "engine/signals.h"
#include "engine/submit.h"
#include "netfmt/dump_block.h"

#include <fcntl.h>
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

// All but a run is done once for the job, by rank 0.
static engine_status act_alone(const engine_options *options, netfmt_buffer *usage_error) {
    if (usage_error->count > 0) {
        netfmt_put_text(usage_error, "\nTry 'amno --help'.");
        return engine_fail_with(ENGINE_USAGE, usage_error);
    }
    if (options->help) return print_help(options);
    if (options->version) return print_version();
    if (options->command == ENGINE_ANALYZE) return engine_analyze(options);
    if (options->command == ENGINE_SHOW) return engine_show(options);
    if (options->command == ENGINE_SUBMIT) return engine_submit(options);
    if (options->command == ENGINE_PLAN) return engine_plan(options);
    return engine_check(options);
}

// A dump that was opened as a closed standard stream would get that stream's text. Writes to these still fail.
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    }
}

int main(int count, char **arguments) {
    const double started = engine_now();
    fill_closed_streams();
    netfmt_allocate_for_gmp();
    engine_options options;
    netfmt_buffer usage_error = {0};
    const bool is_run = engine_options_parse(&options, count, arguments, &usage_error) && !options.help &&
                        !options.version && options.command & (ENGINE_RUN | ENGINE_RESUME);
    if (is_run) engine_catch_signals();
    engine_world world;
    engine_status status = ENGINE_FAILURE;
    if (engine_world_open(&world)) {
        status = is_run ? engine_run(&options, &world, started)
                        : engine_agree(&world, world.rank == 0 ? act_alone(&options, &usage_error) : ENGINE_SUCCESS);
    }
    engine_world_close(&world);
    engine_options_free(&options);
    free(usage_error.items);
    return (int)status;
}
