// In the file, a run is a series of blocks: the length of a batch in eight bytes, and the batch.
#include "engine/output/sorter.h"

#include "engine/base/resources.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHARE_OF_MEMORY = 3, LEAST_RUN = 1 << 20, BLOCK_BYTES = 1 << 14 };

engine_sorter engine_sorter_for(const engine_settings *settings, uint64_t memory_limit, amno_budget *budget) {
    return (engine_sorter){.ranking = engine_ranking_for(settings), memory_limit / SHARE_OF_MEMORY, budget};
}

void engine_sorter_free(engine_sorter *sorter) {
    engine_ranking_free(&sorter->ranking);
    if (sorter->file) (void)fclose(sorter->file);
    free(sorter->run_ends.items);
}

typedef struct {
    const engine_ranking *ranking;
    engine_ranked_keys keys;
    size_t next;
} kept_run;

static int read_kept(void *context, netfmt_buffer *batch) {
    kept_run *run = context;
    for (; run->next < run->keys.count && batch->count < BLOCK_BYTES; run->next++) {
        const netfmt_bytes key = run->keys.items[run->next];
        engine_put_ranked(batch, (engine_ranked){key, engine_ranking_value(run->ranking, key)});
    }
    return 0;
}

static void free_kept(void *context) {
    free(((kept_run *)context)->keys.items);
    free(context);
}

static engine_sorted_run kept_run_of(const engine_ranking *ranking) {
    const kept_run run = {ranking, engine_ranking_sorted(ranking), 0};
    return (engine_sorted_run){read_kept, free_kept, netfmt_duplicate(&run, 1, sizeof run)};
}

typedef struct {
    int descriptor;
    uint64_t at, end;
} stored_run;

static int read_on(stored_run *run, void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t got = pread(run->descriptor, (uint8_t *)bytes + done, length - done, (off_t)(run->at + done));
        if (got <= 0) return got < 0 ? errno : EIO;
        done += (size_t)got;
    }
    run->at += length;
    return 0;
}

static int read_stored(void *context, netfmt_buffer *batch) {
    stored_run *run = context;
    uint64_t length = 0;
    const int error = run->at == run->end ? 0 : read_on(run, &length, sizeof length);
    if (error) return error;
    NETFMT_RESERVE(*batch, length);
    batch->count = length;
    return read_on(run, batch->items, length);
}

static FILE *open_nameless_file(void) {
    netfmt_buffer path = {0};
    netfmt_put_format(&path, "%s/amno-sort-XXXXXX%c", engine_temporary_folder(), 0);
    const int descriptor = mkostemp((char *)path.items, O_CLOEXEC);
    if (descriptor >= 0) unlink((const char *)path.items);
    free(path.items);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
}

static bool write_run(const engine_sorter *sorter) {
    const engine_sorted_run run = kept_run_of(&sorter->ranking);
    netfmt_buffer batch = {0};
    bool is_written = true;
    for (run.read(run.context, &batch); batch.count && is_written; run.read(run.context, &batch)) {
        const uint64_t length = batch.count;
        is_written = fwrite(&length, sizeof length, 1, sorter->file) && fwrite(batch.items, length, 1, sorter->file);
        batch.count = 0;
    }
    free(batch.items);
    run.free(run.context);
    return is_written && fflush(sorter->file) == 0;
}

static void spill(engine_sorter *sorter) {
    if (!sorter->file) sorter->file = open_nameless_file();
    if (!sorter->file || !write_run(sorter)) {
        sorter->error = errno;
        return;
    }
    NETFMT_PUSH(sorter->run_ends, (uint64_t)ftello(sorter->file));
    engine_ranking_free(&sorter->ranking);
}

bool engine_sorter_add(engine_sorter *sorter, netfmt_bytes batch) {
    for (netfmt_reader reader = netfmt_reader_of(batch); netfmt_remaining(&reader);)
        engine_ranking_add(&sorter->ranking, engine_get_ranked(&reader));
    const size_t size = engine_ranking_size(&sorter->ranking);
    const bool is_short = sorter->budget && atomic_load(&sorter->budget->remaining) < (int64_t)size / SHARE_OF_MEMORY;
    if (!sorter->error && size >= LEAST_RUN && (size >= sorter->room || is_short)) spill(sorter);
    const int64_t growth = (int64_t)engine_ranking_size(&sorter->ranking) - sorter->charged;
    sorter->charged += growth;
    return !sorter->budget || atomic_fetch_sub(&sorter->budget->remaining, growth) >= growth || growth <= 0;
}

void engine_put_lack_of_room(const engine_sorter *sorter, netfmt_buffer *out) {
    netfmt_put_text(out, "no memory is left for the answers that are to be sorted");
    if (sorter->error)
        netfmt_put_format(out, ", and %s (TMPDIR) cannot take them: %s", engine_temporary_folder(),
                          strerror(sorter->error));
}

engine_merge *engine_sorter_merge(const engine_sorter *sorter) {
    engine_merge *merge = engine_merge_new(sorter->ranking.limit, sorter->ranking.is_distinct);
    engine_merge_add(merge, kept_run_of(&sorter->ranking));
    for (size_t i = 0; i < sorter->run_ends.count; i++) {
        const stored_run run = {fileno(sorter->file), i ? sorter->run_ends.items[i - 1] : 0, sorter->run_ends.items[i]};
        engine_merge_add(merge, (engine_sorted_run){read_stored, free, netfmt_duplicate(&run, 1, sizeof run)});
    }
    return merge;
}
