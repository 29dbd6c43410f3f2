#include "engine/job/job.h"

#include "engine/job/backlog.h"

#include <assert.h>
#include <stdlib.h>

void engine_put_settings(netfmt_buffer *out, const engine_settings *settings) {
#define X(name, type, most) netfmt_put_unsigned(out, settings->name);
    ENGINE_SETTINGS(X)
#undef X
    netfmt_put_unsigned(out, settings->has_dump);
    netfmt_put_unsigned(out, settings->has_checkpoint);
}

void engine_get_settings(netfmt_reader *reader, engine_settings *settings) {
#define X(name, type, most) settings->name = (type)netfmt_get_below(reader, (uint64_t)(most) + 1);
    ENGINE_SETTINGS(X)
#undef X
    settings->has_dump = netfmt_get_below(reader, 2);
    settings->has_checkpoint = netfmt_get_below(reader, 2);
}

void engine_put_run_totals(netfmt_buffer *out, const engine_run_totals *run_totals) {
    netfmt_put_unsigned(out, run_totals->answers);
    netfmt_put_unsigned(out, run_totals->substitutions);
    netfmt_put_unsigned(out, run_totals->milliseconds);
    netfmt_put_unsigned(out, run_totals->is_undecided);
    netfmt_put_unsigned(out, run_totals->has_best);
    netfmt_put_bytes(out, netfmt_bytes_of(&run_totals->best));
}

void engine_get_run_totals(netfmt_reader *reader, engine_run_totals *run_totals) {
    run_totals->answers = netfmt_get_unsigned(reader);
    run_totals->substitutions = netfmt_get_unsigned(reader);
    run_totals->milliseconds = netfmt_get_unsigned(reader);
    run_totals->is_undecided = netfmt_get_below(reader, 2);
    run_totals->has_best = netfmt_get_below(reader, 2);
    const netfmt_bytes best = netfmt_get_bytes(reader);
    netfmt_put(&run_totals->best, best.data, best.length);
}

amno_options engine_machine_options(const engine_settings *settings) {
    const uint32_t output = engine_goal_output(settings);
    const amno_goal goal = settings->minimize ? AMNO_MINIMIZE : AMNO_MAXIMIZE;
    return (amno_options){
        .search = settings->search,
        .select = settings->select,
        .goal = output ? goal : AMNO_EVERY_ANSWER,
        .goal_output = output ? output - 1 : 0,
        .count_only = settings->all && !output && !engine_delivers_answers(settings),
    };
}

void engine_job_share(engine_job *job, const engine_world *world) {
    if (world->size == 1) return;
    netfmt_buffer encoded = {0};
    if (world->rank == 0) {
        engine_put_settings(&encoded, &job->settings);
        netfmt_put_unsigned(&encoded, job->settings.first);
        engine_put_run_totals(&encoded, &job->before);
        netfmt_grammar_encode(job->grammar, &encoded);
    }
    engine_broadcast(world, &encoded);
    if (world->rank != 0) {
        netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&encoded));
        engine_get_settings(&reader, &job->settings);
        job->settings.first = netfmt_get_unsigned(&reader);
        engine_get_run_totals(&reader, &job->before);
        job->grammar = netfmt_grammar_decode(&reader);
        assert(job->grammar);
    }
    free(encoded.items);
}

void engine_job_free(engine_job *job) {
    if (job->grammar) netfmt_grammar_free(job->grammar);
    free(job->before.best.items);
    free(job->table_paths.items);
    free(job->dump_path);
    free(job->bundles.items);
    engine_backlog_free(job->backlog);
}
