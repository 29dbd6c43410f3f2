#include "amno/errors/blame.h"

#include "amno/builtin/builtin.h"
#include "amno/builtin/date_check.h"
#include "amno/builtin/key_check.h"
#include "amno/codec/element.h"
#include "amno/errors/callers.h"
#include "amno/term/number.h"
#include "amno/term/trace.h"

#include <stdlib.h>

enum { FRAMES_SEEN = 10000, MOST_NEIGHBOURS = 256, CALLERS_NAMED = 3 };

struct amno_evidence {
    netfmt_buffer text;
    bool is_complaint;        // of a built-in, in its own words
    amno_value key;           // of the value
    netfmt_column_kind home;  // of the columns in which the value would be a stray
    amno_hash_map neighbours; // the keys of other values in the net, which tell its row from others that have the value
    amno_value call;          // the position of the innermost call under way in the user's own text, or zero
};

static void put_value(const amno_machine *machine, const char *before, amno_value value, netfmt_buffer *out) {
    amno_hash_map names = {0};
    netfmt_put_text(out, before);
    amno_put_term(machine->program, &names, value, out);
    amno_hash_clear(&names);
}

static const char *words_for(netfmt_kind kind) {
    switch (kind) {
#define X(name, letter, words) \
    case NETFMT_KIND_##name: return words;
        NETFMT_KINDS(X)
#undef X
    }
    return NULL;
}

static const char ISO_ADVICE[] = "write it as in \"2024-03-25\", or mark the column of dates TEXT";
static const char TIME_ADVICE[] =
    "write all times with a T after the date, or all with a blank; Text.Replace can do it";

// These three return the value that is to blame.

static amno_value describe_stray_date(const amno_machine *machine, const amno_value *inputs, netfmt_buffer *out) {
    const bool is_left = amno_is_no_date(amno_stray_date_of(machine->program, inputs[0]));
    const uint32_t place = !is_left && amno_stray_date_of(machine->program, inputs[1]) != AMNO_NO_STRAY;
    put_value(machine, "a comparison with ", inputs[1 - place], out);
    if (!amno_is_no_date(amno_stray_date_of(machine->program, inputs[place]))) {
        put_value(machine, " needs a time of the same form, but got ", inputs[place], out);
        netfmt_put_format(out, "; %s", TIME_ADVICE);
        return inputs[place];
    }
    put_value(machine, " needs a date, but got ", inputs[place], out);
    if (amno_stray_date_of(machine->program, inputs[place]) == AMNO_RESPELT_DATE)
        netfmt_put_format(out, "; %s", ISO_ADVICE);
    else
        put_value(machine, "; to pass over it, add a test such as date<>", inputs[place], out);
    return inputs[place];
}

// The relation that the user called.
static const char *public_name(netfmt_system relation) {
    switch (relation) {
    case NETFMT_INDEX: return "Lists.Each";
    case NETFMT_GET:
    case NETFMT_CANDIDATES: return "Maps.Get";
    case NETFMT_CONCAT: return "Text.Concat";
    case NETFMT_PLACES: return "Text.Find";
    case NETFMT_NUMBER: return "Text.Number";
    default: return netfmt_system_relations[relation].spelling;
    }
}

static amno_value describe_system(const amno_machine *machine, amno_value goal, amno_evidence *evidence) {
    netfmt_buffer *out = &evidence->text;
    const netfmt_system relation = (netfmt_system)amno_goal_operation(goal);
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    amno_value inputs[NETFMT_MOST_SYSTEM_INPUTS] = {0};
    for (uint32_t i = 0; i < row->inputs; i++) inputs[i] = amno_resolve(amno_goal_points(goal)[i]);
    const uint32_t place = amno_find_wrong_kind(machine->program, relation, inputs);
    if (place == NETFMT_NONE && row->kinds[0] != NETFMT_KIND_ORDERED) {
        evidence->is_complaint = true;
        netfmt_put(out, machine->scratch.complaint.items, machine->scratch.complaint.count);
        return AMNO_ABSENT;
    }
    if (place == NETFMT_NONE || row->kinds[place] == NETFMT_KIND_DATE) evidence->home = NETFMT_COLUMN_DATES;
    if (place == NETFMT_NONE) return describe_stray_date(machine, inputs, out);
    const netfmt_kind kind = (netfmt_kind)row->kinds[place];
    if (kind == NETFMT_KIND_ORDERED) {
        netfmt_put_format(out, "a comparison needs %s", words_for(kind));
        put_value(machine, ", but got ", inputs[place], out);
        put_value(machine, " and ", inputs[1 - place], out);
        return inputs[place];
    }
    netfmt_put_format(out, "'%s' needs %s", public_name(relation), words_for(kind));
    put_value(machine, ", but got ", inputs[place], out);
    if ((relation == NETFMT_DIVIDE || relation == NETFMT_MODULO) && amno_is_number(inputs[place]))
        netfmt_put_text(out, "; Ratio(a,b) divides any numbers exactly");
    return inputs[place];
}

static amno_value describe_lookup(const amno_machine *machine, amno_value goal, amno_evidence *evidence) {
    netfmt_buffer *out = &evidence->text;
    const netfmt_table_origin *origin = amno_relation_of(machine, goal)->source->origin;
    const uint32_t column = amno_find_wrong_key(machine, goal);
    const amno_value key = amno_resolve(amno_goal_points(goal)[column]);
    if (origin->columns[column].kind == NETFMT_COLUMN_DATES) {
        put_value(machine, "the date ", key, out);
        netfmt_put_format(out, " is looked up in the column '%s' of %s, which holds ISO text; %s",
                          origin->columns[column].label, origin->file,
                          amno_stray_date_of(machine->program, key) == AMNO_RESPELT_TIME ? TIME_ADVICE : ISO_ADVICE);
        return key;
    }
    put_value(machine, amno_is_number(key) ? "the number " : "the code ", key, out);
    netfmt_put_format(out, " is looked up in the column '%s' of %s, which holds %s", origin->columns[column].label,
                      origin->file,
                      amno_is_number(key) ? "codes as text; write it as a string, or mark its own column TEXT"
                                          : "numbers; mark that column TEXT");
    return key;
}

static void add_neighbours(amno_evidence *evidence, const amno_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count && evidence->neighbours.count < MOST_NEIGHBOURS; i++) {
        const amno_value value = amno_resolve(values[i]);
        if (amno_is_number(value) || amno_is_string(value))
            *amno_hash_slot(&evidence->neighbours, amno_key_of(value)) = true;
    }
}

static void add_frame(amno_evidence *evidence, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    const amno_value *slots = amno_frame_slots(frame);
    if (code->site) {
        add_neighbours(evidence, slots, code->count);
    } else if (code->frame_kind == AMNO_FRAME_AGENDA) {
        amno_value goals = slots[0];
        for (uint32_t i = 0; goals != AMNO_NIL && i < MOST_NEIGHBOURS; i++, goals = amno_tail(goals))
            add_neighbours(evidence, amno_goal_points(amno_head(goals)), amno_goal_count(amno_head(goals)));
    } else if (code->frame_kind == AMNO_FRAME_INNER_ANSWER) {
        add_neighbours(evidence, amno_goal_points(slots[0]), amno_goal_count(slots[0]));
    } else if (amno_is_node(slots[0])) {
        add_neighbours(evidence, amno_children(slots[0]), amno_child_count(slots[0]));
    }
}

amno_evidence *amno_gather_evidence(const amno_machine *machine, amno_value goal) {
    amno_evidence *evidence = netfmt_allocate(1, sizeof *evidence);
    evidence->home = NETFMT_COLUMN_NUMBERS;
    const bool is_system = amno_goal_operation(goal) < NETFMT_SYSTEM_COUNT;
    evidence->key = amno_key_of((is_system ? describe_system : describe_lookup)(machine, goal, evidence));
    if (evidence->is_complaint) evidence->key = machine->scratch.complaint_key;
    amno_value frame = machine->frame;
    for (uint32_t i = 0; frame && i < MOST_NEIGHBOURS; i++, frame = amno_frame_parent(frame))
        add_frame(evidence, frame);
    return evidence;
}

// A frame that a bundle brought, or that the stepper made, does not say which call it waits for.
void amno_add_callers(const amno_machine *machine, amno_evidence *evidence) {
    amno_value frame = machine->frame;
    for (uint32_t i = 0; frame && i < FRAMES_SEEN && !evidence->call; i++, frame = amno_frame_parent(frame)) {
        const amno_site *site = amno_frame_code(frame)->site;
        if (site && site->position && !amno_is_standard(machine->program->grammar, site->position))
            evidence->call = site->position;
    }
}

void amno_free_evidence(amno_evidence *evidence) {
    if (!evidence) return;
    free(evidence->text.items);
    amno_hash_clear(&evidence->neighbours);
    free(evidence);
}

// The cells that hold the value and fit the evidence best.
typedef struct {
    const netfmt_table_origin *origin; // of the first
    uint32_t row, column, score;
    size_t count;
} suspects;

static void search_table(const amno_program *program, const netfmt_relation *table, const amno_evidence *evidence,
                         suspects *best) {
    const uint32_t width = table->inputs + table->outputs;
    for (uint32_t row = 0; row < table->rule_count; row++) {
        const netfmt_literal *cells = table->cells + (size_t)row * width;
        for (uint32_t column = 0; column < width; column++) {
            if (amno_key_of(amno_literal_value(program, cells[column])) != evidence->key) continue;
            // A stray string among numbers, or among dates, outweighs all else.
            uint32_t score = table->origin->columns[column].kind == evidence->home ? NETFMT_ARITY_LIMIT * 2 : 0;
            for (uint32_t other = 0; other < width; other++)
                score += cells[other] != cells[column] &&
                         amno_hash_get(&evidence->neighbours, amno_key_of(amno_literal_value(program, cells[other])));
            const uint32_t line = score == best->score && best->count ? netfmt_line_of_row(table->origin, row) : 0;
            if (!best->count || score > best->score)
                *best = (suspects){table->origin, row, column, score, 1};
            else if (line && (best->origin == table->origin || line != netfmt_line_of_row(best->origin, best->row) ||
                              strcmp(best->origin->file, table->origin->file) != 0))
                best->count++;
        }
    }
}

static void put_cell(const amno_program *program, const amno_evidence *evidence, netfmt_buffer *out) {
    suspects best = {0};
    for (size_t i = 0; i < program->grammar->relations.count; i++)
        if (program->grammar->relations.items[i].origin)
            search_table(program, &program->grammar->relations.items[i], evidence, &best);
    if (best.count == 0) return;
    netfmt_put_format(out, ". That value is at %s:%u, in the column '%s'", best.origin->file,
                      netfmt_line_of_row(best.origin, best.row), best.origin->columns[best.column].label);
    if (best.count > 1) netfmt_put_format(out, ", and in %zu more cell%s", best.count - 1, best.count > 2 ? "s" : "");
}

void amno_put_evidence(const amno_evidence *evidence, netfmt_buffer *out) {
    netfmt_put_bytes(out, netfmt_bytes_of(&evidence->text));
    const uint64_t numbers[] = {evidence->is_complaint, evidence->key, evidence->home, evidence->neighbours.count};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
    for (size_t i = 0; i < evidence->neighbours.capacity; i++)
        if (evidence->neighbours.entries[i].value) netfmt_put_unsigned(out, evidence->neighbours.entries[i].key);
    amno_put_packed_position(out, evidence->call);
}

amno_evidence *amno_get_evidence(const amno_program *program, netfmt_reader *reader) {
    amno_evidence *evidence = netfmt_allocate(1, sizeof *evidence);
    const netfmt_bytes text = netfmt_get_bytes(reader);
    netfmt_put(&evidence->text, text.data, text.length);
    evidence->is_complaint = netfmt_get_below(reader, 2);
    evidence->key = netfmt_get_unsigned(reader);
    evidence->home = (netfmt_column_kind)netfmt_get_below(reader, UINT8_MAX);
    for (uint64_t count = netfmt_get_below(reader, netfmt_remaining(reader)); count; count--)
        *amno_hash_slot(&evidence->neighbours, netfmt_get_unsigned(reader)) = true;
    evidence->call = amno_get_packed_position(program, reader);
    return evidence;
}

amno_value amno_put_type_error(const amno_program *program, amno_value position, const amno_evidence *evidence,
                               netfmt_buffer *out) {
    if (!evidence || !evidence->is_complaint) netfmt_put_text(out, "type error: ");
    if (evidence)
        netfmt_put(out, evidence->text.items, evidence->text.count);
    else
        netfmt_put_text(out, "this got a value of the wrong kind");
    amno_values calls = {0};
    if (amno_is_standard(program->grammar, position))
        amno_find_own_calls(program->grammar, position, evidence ? evidence->call : 0, &calls);
    if (calls.count) {
        netfmt_put_text(out, " (at ");
        amno_put_position(program, position, out);
        netfmt_put_text(out, ", called from here");
        for (size_t i = 1; i < calls.count && i < CALLERS_NAMED; i++) {
            netfmt_put_text(out, " or from ");
            amno_put_position(program, calls.items[i], out);
        }
        netfmt_put_text(out, calls.count > CALLERS_NAMED ? ", among others)" : ")");
        position = calls.items[0];
    }
    free(calls.items);
    if (evidence) put_cell(program, evidence, out);
    return position;
}
