#include "engine/job/first_save.h"

#include "engine/job/backlog.h"
#include "engine/job/checkpoint.h"
#include "engine/job/part_reader.h"
#include "netfmt/answer/place_names.h"

#include <stdlib.h>
#include <time.h>

void engine_add_query(engine_job *job, const amno_program *program) {
    netfmt_buffer query = {0};
    amno_pack_query(program, &query);
    netfmt_put_bytes(&job->bundles, netfmt_bytes_of(&query));
    job->saved_sum = engine_hash_of_saved(ENGINE_RECORD_BUNDLES, netfmt_bytes_of(&job->bundles));
    free(query.items);
}

netfmt_dump_writer *engine_create_dump(const engine_job *job, const engine_options *options, netfmt_buffer *error) {
    const char **names = netfmt_query_names(job->grammar);
    const netfmt_dump_header header = {
        .run_id = job->mark.run_id,
        .started = (uint64_t)time(NULL),
        .release = AMNO_VERSION,
        .program = options->file,
        .arguments = options->words.items,
        .argument_count = options->words.count,
        .signature = netfmt_signature_of(job->grammar),
        .names = names,
    };
    netfmt_dump_writer *dump = netfmt_dump_create(job->dump_path, &header, options->force, error);
    free(names);
    return dump;
}

static void take_records(void *checkpoint, netfmt_bytes records) {
    engine_checkpoint_add(checkpoint, records);
}

bool engine_save_first(const engine_job *job, netfmt_dump_writer *dump, netfmt_buffer *error) {
    engine_checkpoint_writer *checkpoint = engine_checkpoint_begin(job);
    engine_saver saver = {.take = take_records, checkpoint};
    engine_saver_add(&saver, netfmt_bytes_of(&job->bundles));
    engine_backlog_save(job->backlog, &saver);
    engine_saver_finish(&saver);
    if (engine_visit_parts(job, take_records, checkpoint))
        return engine_checkpoint_commit(checkpoint, &job->before, dump, netfmt_bytes_of(&job->ties), error);
    netfmt_put_text(error, "the checkpoint that is being resumed is damaged: the checksum of a part is wrong");
    engine_checkpoint_abandon(checkpoint);
    return false;
}
