#include "engine/rank/profile.h"

#include "engine/cluster/collective.h"
#include "engine/job/paths.h"
#include "netfmt/authors.h"
#include "netfmt/interner.h"
#include "netfmt/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 20, LONGEST_QUOTE = 60 };
static const double NANOSECONDS = 1e9;

// Samples are joined end to end. Each is its kind; a key as bytes; and nanoseconds, calls and failures.
typedef enum { OF_RELATION, OF_LINE, OF_STACK } sample_kind;

typedef struct {
    netfmt_bytes key; // a relation; a source and a line; or the relations of a stack, the outermost first
    uint64_t time, calls, failures;
    uint64_t time_within; // with that of its callees
    uint64_t table_rows;
} tally;

typedef struct {
    netfmt_interner keys;
    NETFMT_VECTOR(tally) rows;
    uint64_t time;
} tallies;

static void put_sample(sample_kind kind, netfmt_buffer *key, const amno_profile_row *row, netfmt_buffer *out) {
    netfmt_put_unsigned(out, kind);
    netfmt_put_bytes(out, netfmt_bytes_of(key));
    key->count = 0;
    const double figures[] = {row->seconds * NANOSECONDS, row->calls, row->failures};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        netfmt_put_unsigned(out, (uint64_t)llround(figures[i]));
}

static void put_samples(const amno_sampler *sampler, netfmt_buffer *out) {
    netfmt_buffer key = {0};
    size_t count = 0;
    const amno_profile_row *rows = amno_profile_rows(sampler, &count);
    for (size_t i = 0; i < count; i++) {
        netfmt_put_unsigned(&key, rows[i].relation);
        put_sample(OF_RELATION, &key, &rows[i], out);
        netfmt_put_unsigned(&key, rows[i].source);
        netfmt_put_unsigned(&key, rows[i].line);
        put_sample(OF_LINE, &key, &rows[i], out);
    }
    amno_profile_stack stack;
    for (size_t number = 0; amno_profile_stack_at(sampler, number, &stack); number++) {
        for (size_t i = stack.count; i-- > 0;) netfmt_put_unsigned(&key, stack.relations[i]);
        put_sample(OF_STACK, &key, &(amno_profile_row){.seconds = stack.seconds}, out);
    }
    free(key.items);
}

netfmt_buffer engine_gather_samples(const engine_rank *rank) {
    netfmt_buffer samples = {0};
    for (uint32_t i = 0; i < rank->pool.size; i++) {
        const amno_sampler *sampler = engine_worker_sampler(rank->workers[i]);
        if (sampler) put_samples(sampler, &samples);
    }
    engine_gather(rank->world, &samples);
    return samples;
}

static tally *tally_of(tallies *all, netfmt_bytes key) {
    const uint32_t number = netfmt_intern(&all->keys, key.data, key.length);
    if (number == all->rows.count) NETFMT_PUSH(all->rows, (tally){.key = all->keys.keys.items[number]});
    return &all->rows.items[number];
}

static tally *tally_of_relation(tallies *all, uint64_t relation) {
    netfmt_buffer key = {0};
    netfmt_put_unsigned(&key, relation);
    tally *row = tally_of(all, netfmt_bytes_of(&key));
    free(key.items);
    return row;
}

static tallies add_up(netfmt_bytes samples, sample_kind kind) {
    tallies all = {0};
    for (netfmt_reader in = netfmt_reader_of(samples); netfmt_remaining(&in);) {
        const bool is_wanted = netfmt_get_unsigned(&in) == kind;
        const netfmt_bytes key = netfmt_get_bytes(&in);
        tally other = {0}, *row = is_wanted ? tally_of(&all, key) : &other;
        const uint64_t time = netfmt_get_unsigned(&in);
        row->time += time;
        row->calls += netfmt_get_unsigned(&in);
        row->failures += netfmt_get_unsigned(&in);
        if (is_wanted) all.time += time;
    }
    return all;
}

static void free_tallies(tallies *all) {
    netfmt_interner_free(&all->keys);
    free(all->rows.items);
}

// A relation counts once in a stack, however often it recurs there.
static void add_time_within(tallies *relations, netfmt_bytes samples, size_t relation_count) {
    tallies stacks = add_up(samples, OF_STACK);
    size_t *last_stack = netfmt_allocate(relation_count, sizeof *last_stack);
    for (size_t i = 0; i < stacks.rows.count; i++) {
        for (netfmt_reader in = netfmt_reader_of(stacks.rows.items[i].key); netfmt_remaining(&in);) {
            const uint64_t relation = netfmt_get_unsigned(&in);
            if (last_stack[relation] != i + 1)
                tally_of_relation(relations, relation)->time_within += stacks.rows.items[i].time;
            last_stack[relation] = i + 1;
        }
    }
    free(last_stack);
    free_tallies(&stacks);
}

static void add_tables(tallies *relations, const netfmt_grammar *grammar, const engine_summary *summary) {
    uint32_t *authors = netfmt_find_authors(grammar);
    for (size_t i = 0; i < grammar->relations.count; i++) {
        const netfmt_relation *relation = &grammar->relations.items[i];
        const uint64_t rows = relation->kind == NETFMT_TABLE ? relation->rule_count : summary->tables[i].answers;
        if (rows == 0) continue;
        tally *row = tally_of_relation(relations, authors[i]);
        row->table_rows += rows;
        if (row->calls < summary->tables[i].calls) row->calls = summary->tables[i].calls;
    }
    free(authors);
}

static int compare_tallies(const void *left, const void *right) {
    const tally *one = left, *other = right;
    if (one->time != other->time) return one->time > other->time ? -1 : 1;
    return (one->calls < other->calls) - (one->calls > other->calls);
}

// Returns how many are shown.
static size_t rank_rows(tallies *all) {
    if (all->rows.count) qsort(all->rows.items, all->rows.count, sizeof(tally), compare_tallies);
    return all->rows.count < MOST_ROWS ? all->rows.count : MOST_ROWS;
}

static double percent_of(uint64_t time, const tallies *all) {
    return all->time ? 100 * (double)time / (double)all->time : 0;
}

static void put_figures(const tally *row, const tallies *all, netfmt_buffer *out) {
    netfmt_put_format(out, "%9.3f %5.1f%% %13" PRIu64 " %13" PRIu64, (double)row->time / NANOSECONDS,
                      percent_of(row->time, all), row->calls, row->failures);
}

static void put_place(const netfmt_grammar *grammar, uint64_t source, uint64_t line, netfmt_buffer *out) {
    netfmt_put_format(out, "%s:%" PRIu64, grammar->sources.items[source].name, line);
}

static void put_relations(netfmt_bytes samples, const netfmt_grammar *grammar, const engine_summary *summary,
                          netfmt_buffer *out) {
    tallies all = add_up(samples, OF_RELATION);
    add_time_within(&all, samples, grammar->relations.count);
    add_tables(&all, grammar, summary);
    netfmt_put_format(out, "Profile of %.3f s of work. Calls and failures are estimates from samples.\n\n",
                      (double)all.time / NANOSECONDS);
    netfmt_put_text(out, "  seconds  share         calls      failures  with callees   table rows  relation\n");
    for (size_t i = 0, shown = rank_rows(&all); i < shown; i++) {
        const tally *row = &all.rows.items[i];
        netfmt_reader key = netfmt_reader_of(row->key);
        const netfmt_relation *relation = &grammar->relations.items[netfmt_get_unsigned(&key)];
        put_figures(row, &all, out);
        netfmt_put_format(out, " %12.1f%% %12.0" PRIu64 "  %s, ",
                          percent_of(row->time_within > row->time ? row->time_within : row->time, &all),
                          row->table_rows, relation->name);
        put_place(grammar, relation->position.source, relation->position.line, out);
        netfmt_put_text(out, "\n");
    }
    free_tallies(&all);
}

static void put_quote(netfmt_bytes text, uint64_t line, netfmt_buffer *out) {
    const uint8_t *at = text.data, *end = text.data + text.length;
    for (; line > 1; line--) at = netfmt_next_line(netfmt_line_stop(at, end), end);
    end = netfmt_line_stop(at, end);
    while (at < end && *at <= ' ') at++;
    const size_t length =
        netfmt_utf8_prefix((netfmt_bytes){at, end - at < LONGEST_QUOTE ? (size_t)(end - at) : LONGEST_QUOTE});
    for (size_t i = 0; i < length; i++) NETFMT_PUSH(*out, at[i] < ' ' ? ' ' : at[i]);
    if (at + length < end) netfmt_put_text(out, "...");
}

static void put_lines(netfmt_bytes samples, const netfmt_grammar *grammar, netfmt_buffer *out) {
    tallies all = add_up(samples, OF_LINE);
    netfmt_put_text(out, "\n  seconds  share         calls      failures  line\n");
    for (size_t i = 0, shown = rank_rows(&all); i < shown; i++) {
        netfmt_reader key = netfmt_reader_of(all.rows.items[i].key);
        const uint64_t source = netfmt_get_unsigned(&key), line = netfmt_get_unsigned(&key);
        put_figures(&all.rows.items[i], &all, out);
        netfmt_put_text(out, "  ");
        put_place(grammar, source, line, out);
        netfmt_put_text(out, "  ");
        put_quote(grammar->sources.items[source].text, line, out);
        netfmt_put_text(out, "\n");
    }
    free_tallies(&all);
}

void engine_put_profile(netfmt_bytes samples, const netfmt_grammar *grammar, const engine_summary *summary,
                        netfmt_buffer *out) {
    put_relations(samples, grammar, summary, out);
    put_lines(samples, grammar, out);
}

// A name may quote the program, but the format has no way to quote its separators.
static void put_frame(const char *name, netfmt_buffer *out) {
    NETFMT_PUSH(*out, ';');
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) NETFMT_PUSH(*out, *at == ';' || *at < ' ' ? ' ' : *at);
}

void engine_put_stacks(netfmt_bytes samples, const netfmt_grammar *grammar, netfmt_buffer *out) {
    tallies all = add_up(samples, OF_STACK);
    for (size_t i = 0; i < all.rows.count; i++) {
        const tally *stack = &all.rows.items[i];
        if (stack->key.length == 0) continue;
        netfmt_put_text(out, ENGINE_ROOT_FRAME);
        for (netfmt_reader in = netfmt_reader_of(stack->key); netfmt_remaining(&in);)
            put_frame(grammar->relations.items[netfmt_get_unsigned(&in)].name, out);
        netfmt_put_format(out, " %" PRIu64 "\n", (stack->time + 999) / 1000);
    }
    free_tallies(&all);
}
