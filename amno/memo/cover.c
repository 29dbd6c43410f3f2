#include "amno/memo/cover.h"

#include "amno/codec/coder.h"
#include "amno/term/box.h"
#include "amno/term/trace.h"
#include "amno/term/unify.h"

// Patterns have no index, so only the oldest and the newest of a table are tried, and only if they are short.
enum { PATTERNS_TRIED = 4, LONGEST_PATTERN_TRIED = 256 };

static netfmt_bytes pattern_of(const amno_memo_table *table, const amno_call *call) {
    return table->has_pattern ? amno_text_of(call->key[table->key_width - 1]) : (netfmt_bytes){0};
}

size_t amno_cells_for_call(const amno_memo_table *table, const amno_call *call) {
    return AMNO_CELLS_FOR_A_BYTE * pattern_of(table, call).length + table->span;
}

void amno_points_of_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call,
                         amno_value *points) {
    amno_decoder decoder = {.reader = netfmt_reader_of(pattern_of(table, call))};
    for (uint32_t i = 0, known = 0; i < table->span; i++)
        points[i] = table->is_key[i]     ? call->key[known++]
                    : table->has_pattern ? amno_decode(machine, &decoder)
                                         : amno_new_point(&machine->top);
    amno_clear_decoder(&decoder);
}

void amno_put_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call, const amno_value *group,
                   netfmt_buffer *out) {
    const amno_relation *relation = &machine->program->relations[table->operation];
    amno_value *points = machine->searches.evaluation->other_key;
    amno_points_of_call(machine, table, call, points);
    bool shows_outputs = table->has_pattern;
    for (uint32_t i = 0; i < table->span; i++) {
        if (group && !table->is_key[i]) points[i] = *group++;
        shows_outputs |= i >= relation->inputs && table->is_key[i];
    }
    amno_hash_map names = {0};
    netfmt_put_text(out, relation->source->name);
    for (uint32_t i = 0; i < (shows_outputs ? table->span : relation->inputs); i++) {
        amno_put_separator(relation->source, i, i == relation->inputs ? "=" : i ? "," : "(", out);
        amno_put_term(machine->program, &names, points[i], out);
        if (i + 1 == relation->inputs) netfmt_put_text(out, ")");
    }
    amno_hash_clear(&names);
}

amno_value amno_targets_for(amno_machine *machine, const amno_memo_table *table, const amno_value *points) {
    const amno_value targets = amno_new_record(&machine->top, table->width);
    bool has_value = false;
    for (uint32_t i = 0, column = 0; column < table->width; i++) {
        if (i < table->span && table->is_key[i]) continue;
        amno_children(targets)[column++] = points[i];
        has_value |= points[i] != AMNO_ABSENT;
    }
    if (!has_value) machine->top = amno_cells(targets);
    return has_value ? targets : AMNO_NIL;
}

// Whether the points are an instance of the call's pattern: so whether unifying them leaves their own unbound points
// unbound and distinct.
static bool fits_pattern(amno_machine *machine, const amno_memo_table *general, const amno_call *call,
                         const amno_value *points) {
    amno_values *unbound = &machine->scratch.equations;
    amno_value *pattern = machine->searches.evaluation->other_key;
    const amno_trial trial = amno_begin_trial(machine);
    amno_points_of_call(machine, general, call, pattern);
    bool fits = true;
    unbound->count = 0;
    for (uint32_t i = 0; fits && i < general->span; i++) {
        const amno_value point = points[i] == AMNO_ABSENT ? amno_new_point(&machine->top) : points[i];
        fits = amno_list_unbound(machine, point, LONGEST_PATTERN_TRIED, unbound);
        if (points[i] == AMNO_ABSENT) fits = fits && amno_unify(machine, pattern[i], point);
    }
    for (uint32_t i = 0; fits && i < general->span; i++)
        fits = points[i] == AMNO_ABSENT || amno_unify(machine, pattern[i], points[i]);
    amno_hash_map images = {0};
    for (size_t i = 0; fits && i < unbound->count; i++) {
        const amno_value image = amno_resolve(unbound->items[i]);
        uint64_t *source = amno_hash_slot(&images, image);
        fits = amno_is_point(image) && (!*source || *source == unbound->items[i]);
        *source = unbound->items[i];
    }
    amno_hash_clear(&images);
    amno_end_trial(machine, &trial);
    return fits;
}

// True if the search may end.
static bool consider(amno_machine *machine, amno_memo_table *general, const amno_call *call, uint32_t floor,
                     amno_cover *cover) {
    const amno_value state = amno_state_of(call);
    if (amno_is_complete(state)) {
        amno_lone_row room;
        if (amno_undecided_in(amno_answers_in(general, state, &room)) != AMNO_ABSENT) return false;
        *cover = (amno_cover){general, state, NETFMT_NONE};
        return true;
    }
    const uint32_t place = amno_place_of_call(machine->searches.evaluation, call, state);
    if (place != NETFMT_NONE && place >= floor) *cover = (amno_cover){general, state, place};
    return false;
}

static bool consider_patterns(amno_machine *machine, amno_memo_table *general, const amno_value *points, uint32_t floor,
                              amno_cover *cover) {
    const uint32_t count = atomic_load_explicit(&general->call_count, memory_order_acquire);
    for (uint32_t number = 0; number < count; number++) {
        if (number == PATTERNS_TRIED && count > 2 * PATTERNS_TRIED) number = count - PATTERNS_TRIED;
        const amno_call *call = amno_call_at(general, number);
        bool has_key = pattern_of(general, call).length <= LONGEST_PATTERN_TRIED;
        for (uint32_t i = 0, known = 0; has_key && i < general->span; i++)
            has_key = !general->is_key[i] || call->key[known++] == points[i];
        if (has_key && fits_pattern(machine, general, call, points) && consider(machine, general, call, floor, cover))
            return true;
    }
    return false;
}

amno_cover amno_find_cover(amno_machine *machine, const amno_memo_table *table, const amno_value *points,
                           uint32_t floor) {
    amno_cover cover = {0};
    amno_value *key = machine->searches.evaluation->other_key;
    for (amno_memo_table *general = amno_first_table(machine->program, table->operation); general;
         general = general->other) {
        bool is_general = (general != table || table->has_pattern) && !general->lacks_defaults;
        uint32_t known = 0;
        for (uint32_t i = 0; is_general && i < table->span; i++) {
            is_general = !general->is_key[i] || table->is_key[i];
            if (general->is_key[i]) key[known++] = points[i];
        }
        if (!is_general) continue;
        const amno_call *call = general->has_pattern ? NULL : amno_find_call(general, key);
        if (general->has_pattern ? consider_patterns(machine, general, points, floor, &cover)
                                 : call && consider(machine, general, call, floor, &cover))
            break;
    }
    return cover;
}
