#include "amno/partition/finished.h"

#include "amno/memo/remote.h"
#include "amno/memo/row_codec.h"
#include "amno/search/rounds.h"

enum { PIECE_BYTES = 1 << 17, TESTED_PIECE_BYTES = 4 };

typedef struct {
    amno_memo_table *table;
    amno_call *call;
    amno_rows *rows;
    uint64_t count; // in all parts
} finished_call;

typedef struct amno_finished_part {
    uint32_t count;
    finished_call calls[];
} finished_part;

static amno_machine *clerk_of(amno_station *station) {
    if (!station->clerk) station->clerk = amno_machine_new(station->program, station->budget);
    amno_evaluation_of(station->clerk);
    return station->clerk;
}

// Later calls in this process then go to the parts.
static void keep_call(amno_machine *machine, amno_part *part, finished_call call) {
    amno_drop_slots(machine, call.rows);
    amno_seal_rows(machine, call.rows);
    atomic_fetch_add(&call.table->answer_count, call.rows->list.count);
    atomic_fetch_add(&call.table->answer_bytes, call.rows->charged);
    amno_complete_remotely(machine, call.table, call.call, part->layout, part->finished->count, call.count);
    part->finished->calls[part->finished->count++] = call;
}

static void answer_requests(amno_station *station, const amno_part *part) {
    for (size_t i = 0; i < part->requests.count; i++) amno_answer_fetch(station, part, &part->requests.items[i]);
}

static finished_part *new_finished_part(uint32_t calls) {
    return netfmt_allocate(1, sizeof(finished_part) + calls * sizeof(finished_call));
}

void amno_finish_part(amno_machine *machine, amno_part *part, netfmt_reader *counts) {
    part->finished = new_finished_part(part->calls);
    for (uint32_t place = 0; place < part->calls; place++) {
        amno_open_call *open = &machine->searches.evaluation->calls.items[place];
        const uint64_t count = netfmt_get_below(counts, AMNO_NAMES_END);
        keep_call(machine, part, (finished_call){open->table, open->call, open->answers, count});
        open->answers = netfmt_allocate(1, sizeof *open->answers);
    }
    answer_requests(machine->station, part);
}

// False if that is not a small integer.
static bool put_sum(amno_machine *clerk, const amno_rows *rows, uint32_t column, netfmt_buffer *out) {
    int64_t sum = 0;
    for (uint32_t row = 0; row < rows->list.count; row++) {
        const amno_value term = amno_row_at(rows, row)[column];
        if (!amno_is_small(term) || __builtin_add_overflow(sum, (int64_t)term, &sum)) return false;
    }
    memset(clerk->registers, 0, rows->list.width * sizeof(amno_value));
    clerk->registers[column] = (amno_value)sum;
    amno_put_cells_of_row(clerk, clerk->registers, rows->list.width, out);
    return true;
}

// NULL for all rows. The values go to the clerk's registers.
static const amno_row_chains *chains_asked_for(amno_machine *clerk, amno_rows *rows, netfmt_reader *request) {
    amno_numbers *columns = &clerk->searches.evaluation->columns;
    columns->count = 0;
    while (netfmt_remaining(request)) {
        const uint32_t column = (uint32_t)netfmt_get_below(request, rows->list.width);
        if (amno_get_cells_of_row(clerk, request, 1, clerk->registers + column) && column < rows->key_width)
            NETFMT_PUSH(*columns, column);
    }
    return columns->count ? amno_chains_for(clerk, rows, columns, rows->list.count) : NULL;
}

// Returns where to go on from.
static uint64_t put_piece(amno_machine *clerk, amno_rows *rows, netfmt_reader *request, netfmt_buffer *out) {
    const uint64_t from = netfmt_get_below(request, (uint64_t)rows->list.count + 1);
    const uint64_t summed = netfmt_get_below(request, (uint64_t)rows->list.width + 1);
    if (summed && from == 0 && put_sum(clerk, rows, (uint32_t)summed - 1, out)) return 0;
    const amno_row_chains *chains = chains_asked_for(clerk, rows, request);
    const size_t most = clerk->program->options.partitions_at_once ? TESTED_PIECE_BYTES : PIECE_BYTES;
    uint32_t row = from ? (uint32_t)from - 1 : chains ? amno_first_in_chain(rows, chains, clerk->registers) : 0;
    for (; row < rows->list.count && out->count < most; row = chains ? chains->next.items[row] : row + 1)
        amno_put_cells_of_row(clerk, amno_row_at(rows, row), rows->list.width, out);
    return row < rows->list.count ? (uint64_t)row + 1 : 0;
}

void amno_answer_fetch(amno_station *station, const amno_part *part, const netfmt_buffer *letter) {
    netfmt_reader request = amno_open_letter(letter);
    netfmt_get_unsigned(&request);
    const uint64_t asker = netfmt_get_unsigned(&request);
    netfmt_buffer reply = amno_begin_letter(AMNO_LETTER_REPLY, netfmt_get_unsigned(&request)), rows = {0};
    const finished_call *call = &part->finished->calls[netfmt_get_below(&request, part->finished->count)];
    netfmt_put_unsigned(&reply, put_piece(clerk_of(station), call->rows, &request, &rows));
    netfmt_put(&reply, rows.items, rows.count);
    free(rows.items);
    amno_post_letter(station, asker, reply);
}

static void append_rows(amno_machine *clerk, amno_rows *rows, netfmt_reader *reader, uint64_t most) {
    for (; most && netfmt_remaining(reader); most--)
        if (amno_get_cells_of_row(clerk, reader, rows->list.width, amno_next_row(clerk, rows))) amno_append_row(rows);
}

bool amno_gather_piece(amno_station *station, uint64_t name, netfmt_reader *reader) {
    size_t place = 0;
    while (place < station->gatherings.count && station->gatherings.items[place]->name != name) place++;
    if (place == station->gatherings.count) return false;
    amno_gathering *gathering = station->gatherings.items[place];
    amno_machine *clerk = clerk_of(station);
    const uint64_t from = netfmt_get_unsigned(reader);
    append_rows(clerk, gathering->rows, reader, UINT64_MAX);
    if (from || ++gathering->part < gathering->remote->layout.part_count) {
        amno_ask_for_next_piece(station, gathering, from);
        return true;
    }
    amno_seal_rows(clerk, gathering->rows);
    amno_keep_for_good(clerk->program->memo, gathering->rows);
    atomic_store_explicit(&gathering->remote->gathered, gathering->rows, memory_order_release);
    station->gatherings.items[place] = station->gatherings.items[--station->gatherings.count];
    free(gathering);
    return true;
}

void amno_stream_finished_part(amno_station *station, const amno_part *part, amno_sink sink) {
    amno_machine *clerk = clerk_of(station);
    netfmt_buffer piece = amno_begin_letter_to_part(AMNO_LETTER_FINISHED_PART, part->layout.name, part->number);
    amno_put_layout(part->layout, &piece);
    netfmt_put_unsigned(&piece, part->finished->count - 1);
    amno_stream_envelope(part->number, sink);
    for (const finished_call *call = part->finished->calls; call < part->finished->calls + part->finished->count;
         call++) {
        amno_put_table(call->table, &piece);
        amno_put_cells_of_row(clerk, call->call->key, call->table->key_width, &piece);
        netfmt_put_unsigned(&piece, call->count);
        netfmt_put_unsigned(&piece, call->rows->list.count);
        for (uint32_t row = 0; row < call->rows->list.count; row++) {
            amno_put_cells_of_row(clerk, amno_row_at(call->rows, row), call->rows->list.width, &piece);
            if (piece.count < PIECE_BYTES) continue;
            sink.take(sink.context, netfmt_bytes_of(&piece), false);
            piece.count = 0;
        }
    }
    sink.take(sink.context, netfmt_bytes_of(&piece), true);
    free(piece.items);
}

bool amno_restore_finished_part(amno_station *station, amno_part *part, netfmt_reader *reader) {
    amno_machine *clerk = clerk_of(station);
    part->layout = amno_get_layout(reader);
    const uint32_t calls = 1 + (uint32_t)netfmt_get_below(reader, AMNO_MOST_PARTITIONED_CALLS);
    part->finished = new_finished_part(calls);
    while (part->finished->count < calls) {
        finished_call call = {.table = amno_get_table(clerk, reader)};
        if (!call.table || call.table->has_pattern || !netfmt_keeps_answers(call.table->kind) ||
            !amno_get_cells_of_row(clerk, reader, call.table->key_width, clerk->registers)) {
            amno_free_finished_part(part->finished);
            part->finished = NULL;
            return false;
        }
        call.call = amno_add_call(clerk, call.table, clerk->registers);
        call.count = netfmt_get_below(reader, AMNO_NAMES_END);
        call.rows = netfmt_allocate(1, sizeof *call.rows);
        amno_reset_rows(clerk, call.rows, call.table->width, call.table->groups);
        append_rows(clerk, call.rows, reader, netfmt_get_unsigned(reader));
        keep_call(clerk, part, call);
    }
    answer_requests(station, part);
    return !reader->failed;
}

static void free_rows(amno_rows *rows) {
    amno_free_rows(NULL, rows);
    free(rows);
}

void amno_free_finished_part(finished_part *finished) {
    for (uint32_t i = 0; finished && i < finished->count; i++) free_rows(finished->calls[i].rows);
    free(finished);
}

void amno_free_gatherings(amno_station *station) {
    for (size_t i = 0; i < station->gatherings.count; i++) {
        free_rows(station->gatherings.items[i]->rows);
        free(station->gatherings.items[i]);
    }
    free((void *)station->gatherings.items);
}
