// The part of job.h that needs MPI, and so stays out of the library.
#include "engine/cluster/collective.h"
#include "engine/job/backlog.h"
#include "engine/job/job.h"

#include <assert.h>
#include <stdlib.h>

static void write_image(void *grammar, void *image) {
    amno_write_image(grammar, image);
}

void engine_job_share(engine_job *job, const engine_world *world) {
    if (world->size == 1) return;
    amno_image_size size = world->rank == 0 ? amno_measure_image(job->grammar) : (amno_image_size){0};
    netfmt_buffer encoded = {0};
    if (world->rank == 0) {
        engine_put_settings(&encoded, &job->settings);
        netfmt_put_unsigned(&encoded, job->settings.shows_improvements);
        engine_put_run_totals(&encoded, &job->before);
        netfmt_put_unsigned(&encoded, size.used);
        netfmt_put_unsigned(&encoded, size.room);
        netfmt_grammar_encode_rules(job->grammar, &encoded);
    }
    engine_broadcast(world, &encoded);
    if (world->rank != 0) {
        netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&encoded));
        engine_get_settings(&reader, ENGINE_CHECKPOINT_VERSION, &job->settings);
        job->settings.shows_improvements = netfmt_get_unsigned(&reader);
        engine_get_run_totals(&reader, &job->before);
        size.used = netfmt_get_unsigned(&reader);
        size.room = netfmt_get_unsigned(&reader);
        job->grammar = netfmt_grammar_decode_rules(&reader);
        assert(job->grammar);
    }
    free(encoded.items);
    job->image = engine_spread_bytes(world, size.used, size.room, write_image, job->grammar);
    amno_use_image(job->grammar, job->image.bytes);
}

void engine_job_free(engine_job *job) {
    if (job->grammar) netfmt_grammar_free(job->grammar);
    engine_free_host_memory(&job->image);
    free(job->before.best.items);
    free(job->input_paths.items);
    free(job->ties.items);
    free(job->dump_path);
    free(job->text_path);
    free(job->bundles.items);
    free(job->parts.items);
    engine_backlog_free(job->backlog);
}
