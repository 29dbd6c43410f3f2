#include "engine/commands/check.h"

#include "engine/base/console.h"
#include "engine/job/load.h"

engine_status engine_check(const engine_options *options) {
    engine_job job = {0};
    engine_status status = engine_job_load(&job, options);
    if (status == ENGINE_SUCCESS) {
        amno_options machine = engine_machine_options(&job.settings);
        machine.explains = true;
        amno_program *program = amno_program_new(job.grammar, &machine);
        netfmt_buffer warnings = {0}, report = {0};
        amno_put_warnings(program, &warnings);
        engine_report(&warnings);
        if (options->directions) amno_put_directions(program, &report);
        if (options->plan) amno_put_plan(program, &report);
        if (options->code) amno_put_code(program, &report);
        status = engine_output(&report);
        amno_program_free(program);
    }
    engine_job_free(&job);
    return status;
}
