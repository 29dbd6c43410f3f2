#include "engine/rank/statistics.h"

#include "engine/base/console.h"
#include "engine/cluster/collective.h"
#include "engine/cluster/launcher.h"
#include "engine/job/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

// Shares of the search's time.
static const double HEAVY_OUTPUT = 0.8, LONG_STALL = 0.1, WELL_USED = 0.8;

static void put_own_tables(netfmt_buffer *out, const amno_program *program, const netfmt_grammar *grammar) {
    for (uint32_t relation = 0; relation < grammar->relations.count; relation++) {
        const amno_table_statistics table = amno_count_tables(program, relation);
        const uint64_t numbers[] = {table.calls, relation, table.answers, table.bytes};
        for (size_t i = 0; table.calls && i < sizeof numbers / sizeof *numbers; i++)
            netfmt_put_unsigned(out, numbers[i]);
    }
    netfmt_put_unsigned(out, 0);
}

static void add_tables(netfmt_reader *reader, amno_table_statistics *tables) {
    for (uint64_t calls = 0; (calls = netfmt_get_unsigned(reader));) {
        amno_table_statistics *table = &tables[netfmt_get_unsigned(reader)];
        table->calls += calls;
        table->answers += netfmt_get_unsigned(reader);
        table->bytes += netfmt_get_unsigned(reader);
    }
}

void engine_summary_gather(engine_summary *summary, const engine_world *world, const engine_counters *own,
                           const amno_program *program, const netfmt_grammar *grammar) {
    netfmt_buffer encoded = {0};
    engine_put_host_name(world, &encoded);
#define X(field, name, kind) netfmt_put_unsigned(&encoded, own->field);
    ENGINE_COUNTERS(X)
#undef X
    put_own_tables(&encoded, program, grammar);
    engine_gather(world, &encoded);
    *summary = (engine_summary){.rank_count = world->rank == 0 ? world->size : 0};
    summary->ranks = netfmt_allocate(summary->rank_count, sizeof *summary->ranks);
    summary->tables = netfmt_allocate(grammar->relations.count, sizeof *summary->tables);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&encoded));
    for (uint32_t i = 0; i < summary->rank_count; i++) {
        engine_rank_summary *rank = &summary->ranks[i];
        const netfmt_bytes host = netfmt_get_bytes(&reader);
        rank->host = netfmt_allocate(host.length + 1, 1);
        if (host.length > 0) memcpy(rank->host, host.data, host.length);
#define X(field, name, kind) rank->counters.field = netfmt_get_unsigned(&reader);
        ENGINE_COUNTERS(X)
#undef X
        add_tables(&reader, summary->tables);
        engine_add_counters(&summary->total, &rank->counters);
    }
    free(encoded.items);
}

void engine_summary_free(engine_summary *summary) {
    for (uint32_t i = 0; i < summary->rank_count; i++) free(summary->ranks[i].host);
    free(summary->ranks);
    free(summary->tables);
}

static double share_of(const engine_summary *summary, uint64_t microseconds, uint64_t workers) {
    const double available = summary->search_seconds * (double)workers;
    return available > 0 ? 1e-6 * (double)microseconds / available : 0;
}

typedef struct {
    const char *word, *explanation;
} verdict;

static verdict verdict_on(const engine_summary *summary, const engine_ending *ending) {
    const engine_counters *total = &summary->total;
    if (share_of(summary, total->stalled, total->workers) > LONG_STALL ||
        ending->output_seconds > HEAVY_OUTPUT * summary->search_seconds) {
        return (verdict){"output",
                         "answers were found faster than they could be delivered; -o and --count are quicker"};
    }
    if (share_of(summary, total->busy, total->workers) < WELL_USED && total->workers > 1) {
        return (verdict){"parallelism", "there were too few alternatives to keep every worker busy"};
    }
    if (total->bound_cores < total->host_cores) {
        return (verdict){"binding", "the ranks were bound to only some of their hosts' cores"};
    }
    return (verdict){"computation", "the workers were kept busy"};
}

// The best answer's objectives, as text that the caller frees; NULL if there is none.
static char *bound_of(const engine_job *job, const engine_run_totals *run_totals) {
    if (!run_totals->has_best) return NULL;
    netfmt_buffer text = {0};
    engine_put_objectives(job, netfmt_bytes_of(&run_totals->best), &text);
    NETFMT_PUSH(text, '\0');
    return (char *)text.items;
}

static void put_rank_table(netfmt_buffer *out, const engine_summary *summary) {
    netfmt_put_format(out, "%5s %5s %7s %5s %15s %9s %9s %12s  %s\n", "rank", "root", "workers", "busy",
                      "substitutions", "nets out", "nets in", "bytes out", "host");
    for (uint32_t i = 0; i < summary->rank_count; i++) {
        const engine_counters *rank = &summary->ranks[i].counters;
        netfmt_put_format(out, "%5" PRIu32 " %5" PRIu64 " %7" PRIu64 " %4.0f%% %15" PRIu64, i, rank->root,
                          rank->workers, 100 * share_of(summary, rank->busy, rank->workers), rank->substitutions);
        netfmt_put_format(out, " %9" PRIu64 " %9" PRIu64 " %12" PRIu64 "  %s\n", rank->nets_sent, rank->nets_received,
                          rank->bytes_sent, summary->ranks[i].host);
    }
}

static void put_tables(netfmt_buffer *out, const engine_summary *summary, const netfmt_grammar *grammar) {
    bool is_first = true;
    for (size_t i = 0; i < grammar->relations.count; i++) {
        const amno_table_statistics *table = &summary->tables[i];
        const netfmt_relation *relation = &grammar->relations.items[i];
        if (table->calls == 0) continue;
        if (is_first)
            netfmt_put_format(out, "%12s %12s %14s  %s\n", "calls", "answers", "bytes", "remembered relation");
        is_first = false;
        netfmt_put_format(out, "%12" PRIu64 " %12" PRIu64 " %14" PRIu64 "  %s, %s:%" PRIu32 "\n", table->calls,
                          table->answers, table->bytes, relation->name,
                          grammar->sources.items[relation->position.source].name, relation->position.line);
    }
}

static json_t *json_of_tables(const engine_summary *summary, const netfmt_grammar *grammar) {
    json_t *tables = json_array();
    for (size_t i = 0; i < grammar->relations.count; i++) {
        const amno_table_statistics *table = &summary->tables[i];
        const netfmt_relation *relation = &grammar->relations.items[i];
        if (table->calls == 0) continue;
        json_array_append_new(tables,
                              json_pack("{so? sI sI sI sI}", "relation", json_string(relation->name), "line",
                                        (json_int_t)relation->position.line, "calls", (json_int_t)table->calls,
                                        "answers", (json_int_t)table->answers, "bytes", (json_int_t)table->bytes));
    }
    return tables;
}

static void put_native_code(netfmt_buffer *out, const engine_summary *summary) {
    static const char *const reasons[] = {
        [AMNO_NATIVE_OFF] = "turned off",
        [AMNO_NATIVE_UNSUPPORTED] = "not supported on this processor or in this build",
        [AMNO_NATIVE_REFUSED] = "the system refuses executable memory",
        [AMNO_NATIVE_FULL] = "no room for more",
    };
    netfmt_put_format(out, "native code    %" PRIu64 " KB", summary->total.native_bytes >> 10);
    for (uint64_t status = AMNO_NATIVE_OFF; status <= AMNO_NATIVE_FULL; status++) {
        uint32_t ranks = 0;
        for (uint32_t i = 0; i < summary->rank_count; i++) ranks += summary->ranks[i].counters.native_status == status;
        if (ranks) netfmt_put_format(out, "; interpreted: %s", reasons[status]);
        if (ranks && ranks < summary->rank_count) netfmt_put_format(out, " (%" PRIu32 " of the ranks)", ranks);
    }
    netfmt_put_text(out, "\n");
}

void engine_put_summary(netfmt_buffer *out, const engine_summary *summary, const engine_job *job,
                        const engine_ending *ending) {
    const engine_counters *total = &summary->total;
    netfmt_put_format(out, "status         %s\n", netfmt_outcome_names[ending->outcome]);
    netfmt_put_format(out, "answers        %" PRIu64 "\n", ending->run_totals.answers);
    char *bound = bound_of(job, &ending->run_totals);
    if (bound) netfmt_put_format(out, "bound          %s\n", bound);
    free(bound);
    netfmt_put_format(out, "substitutions  %" PRIu64 ", of which %" PRIu64 " general\n", total->substitutions,
                      total->general_substitutions);
    netfmt_put_format(out, "collections    %" PRIu64 "\n", total->collections);
    if (total->propagations)
        netfmt_put_format(out, "domains        %" PRIu64 " nodes, %" PRIu64 " failures, %" PRIu64 " propagations\n",
                          total->nodes, total->failures, total->propagations);
    put_native_code(out, summary);
    netfmt_put_format(out, "time           %.3f s, of which %.3f s searching\n", summary->wall_seconds,
                      summary->search_seconds);
    netfmt_put_format(out, "peak memory    %.1f MB\n", (double)total->peak_memory / (1 << 20));
    const verdict limit = verdict_on(summary, ending);
    netfmt_put_format(out, "limited by     %s: %s", limit.word, limit.explanation);
    if (strcmp(limit.word, "binding") == 0) netfmt_put_format(out, "; %s", engine_binding_advice());
    netfmt_put_text(out, "\n");
    put_tables(out, summary, job->grammar);
    put_rank_table(out, summary);
}

static void set_counter(json_t *object, const char *name, engine_counter_kind kind, uint64_t value, bool is_total) {
    if (kind == ENGINE_OWN && is_total) return;
    json_object_set_new(
        object, name, kind == ENGINE_MICROSECONDS ? json_real(1e-6 * (double)value) : json_integer((json_int_t)value));
}

static void set_counters(json_t *object, const engine_counters *counters, bool is_total) {
#define X(field, name, kind) set_counter(object, name, ENGINE_##kind, counters->field, is_total);
    ENGINE_COUNTERS(X)
#undef X
}

static json_t *json_of(const engine_summary *summary, const engine_job *job, const engine_ending *ending) {
    json_t *all = json_pack("{ss sI sb sf sf ss}", "status", netfmt_outcome_names[ending->outcome], "answers",
                            (json_int_t)ending->run_totals.answers, "advanced", ending->has_advanced, "wall_seconds",
                            summary->wall_seconds, "search_seconds", summary->search_seconds, "limited_by",
                            verdict_on(summary, ending).word);
    char *bound = bound_of(job, &ending->run_totals);
    if (bound) json_object_set_new(all, "bound", json_string(bound));
    free(bound);
    set_counters(all, &summary->total, true);
    json_object_set_new(all, "tables", json_of_tables(summary, job->grammar));
    json_t *ranks = json_array();
    for (uint32_t i = 0; i < summary->rank_count; i++) {
        json_t *rank = json_pack("{sI so?}", "rank", (json_int_t)i, "host", json_string(summary->ranks[i].host));
        set_counters(rank, &summary->ranks[i].counters, false);
        json_array_append_new(ranks, rank);
    }
    json_object_set_new(all, "ranks", ranks);
    return all;
}

engine_status engine_write_summary(const char *path, bool force, const engine_summary *summary, const engine_job *job,
                                   const engine_ending *ending) {
    json_t *all = json_of(summary, job, ending);
    char *text = json_dumps(all, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    json_decref(all);
    if (!text) netfmt_out_of_memory();
    const size_t length = strlen(text);
    text[length] = '\n';
    const engine_status status =
        engine_write_report(ENGINE_STATISTICS, path, force, (netfmt_bytes){(uint8_t *)text, length + 1});
    free(text);
    return status;
}
