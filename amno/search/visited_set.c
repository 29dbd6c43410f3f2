#include "amno/search/visited_set.h"

#include "amno/codec/element.h"
#include "amno/search/rounds.h"

#include <stdlib.h>
#include <xxhash.h>

enum { ROW_BITS = 34, FIRST_SLOTS = 16, LEAST_PUT_OFF = 1 << 12, CHECKED_SLOTS = 1 << 22, FIRST_PATIENCE = 1 << 12 };
// A row is encoded, hashed, and decoded twice. Substitutions pay for short ones.
enum { STEPS_FOR_A_BYTE = 4, FREE_BYTES = 64 };
#define ROW_MASK ((UINT64_C(1) << ROW_BITS) - 1)
// A row shorter than a word is its own key, with its length and this bit, so finding it reads nothing but its slot.
// The key of another is part of its hash, and its slot also holds its number.
#define SHORT_ROW (UINT64_C(1) << 63)

static void release(amno_machine *machine, amno_box *box) {
    amno_free_visited_set(machine, amno_visited_set_in(box));
}

amno_value amno_new_visited_set(amno_machine *machine, uint32_t operation) {
    amno_box *box = amno_new_box(machine, AMNO_STATE, sizeof(amno_visited_set));
    *amno_visited_set_in(box) = (amno_visited_set){.head = {release},
                                                   .operation = operation,
                                                   .given = 1,
                                                   .most_steps = UINT64_MAX,
                                                   .undecided = AMNO_ABSENT,
                                                   .quiet_since = machine->statistics.substitutions,
                                                   .patience = FIRST_PATIENCE};
    return amno_tagged(box, AMNO_BOX);
}

void amno_free_visited_set(amno_machine *machine, amno_visited_set *visited) {
    if (visited->rounds) amno_free_rounds(visited->rounds);
    amno_charge(machine, -(int64_t)visited->charged);
    free(visited->bytes.items);
    free(visited->row_ends.items);
    free(visited->tier_ends.items);
    free(visited->slots);
    free(visited->offers.items);
    free(visited->sought.items);
    *visited = (amno_visited_set){
        .head = {release}, .operation = visited->operation, .undecided = AMNO_ABSENT, .finished = true};
}

void amno_empty_visited_set(amno_machine *machine, amno_visited_set *visited) {
    amno_charge(machine, -(int64_t)visited->charged);
    void *const blocks[] = {visited->bytes.items, visited->row_ends.items, visited->slots};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    visited->bytes = (netfmt_buffer){0};
    memset(&visited->row_ends, 0, sizeof visited->row_ends);
    visited->slots = NULL;
    visited->charged = visited->slot_count = visited->expanded = visited->tier_ends.count = 0;
    NETFMT_PUSH(visited->row_ends, 0);
    NETFMT_PUSH(visited->tier_ends, 1);
    visited->given = 1;
}

void amno_append_visited_row(amno_visited_set *visited, netfmt_bytes row) {
    netfmt_put(&visited->bytes, row.data, row.length);
    NETFMT_PUSH(visited->row_ends, visited->bytes.count);
}

static size_t end_of_rows(const amno_visited_set *visited, size_t rows) {
    return rows ? visited->row_ends.items[rows - 1] : 0;
}

static netfmt_bytes bytes_between(const amno_visited_set *visited, size_t from, size_t to) {
    return (netfmt_bytes){from < to ? visited->bytes.items + from : (const uint8_t *)"", to - from};
}

netfmt_bytes amno_row_of(const amno_visited_set *visited, size_t row) {
    return bytes_between(visited, end_of_rows(visited, row), visited->row_ends.items[row]);
}

uint64_t amno_steps_to(const amno_visited_set *visited, size_t row) {
    if (visited->steps) return visited->steps;
    size_t low = 0, high = visited->tier_ends.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (row < visited->tier_ends.items[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static uint64_t key_of(netfmt_bytes row) {
    if (row.length >= sizeof(uint64_t)) return XXH3_64bits(row.data, row.length) & ~ROW_MASK & ~SHORT_ROW;
    uint64_t key = 1;
    for (size_t i = 0; i < row.length; i++) key = key << 8 | row.data[i];
    return key | SHORT_ROW;
}

// The key alone chooses the slot, so growing reads no row.
static size_t home_of(const amno_visited_set *visited, uint64_t key) {
    return (key & SHORT_ROW ? amno_mix(0, key) : (key & ~ROW_MASK) << 1) >> (64 - __builtin_ctzll(visited->slot_count));
}

static void grow_slots(amno_machine *machine, amno_visited_set *visited) {
    uint64_t *old = visited->slots;
    const size_t old_count = visited->slot_count;
    const size_t count = old_count ? 2 * old_count : FIRST_SLOTS;
    // A table that the budget cannot pay for is put off while the old one can serve, which gives the job time to stop.
    if (16 * visited->row_ends.count < 15 * old_count && old_count >= LEAST_PUT_OFF &&
        !amno_can_afford(machine, count * sizeof *old)) {
        machine->out_of_memory = true;
        amno_interrupt(machine);
        return;
    }
    visited->slots = netfmt_allocate(count, sizeof *old);
    visited->slot_count = count;
    for (size_t i = 0; i < old_count; i++) {
        if (i % CHECKED_SLOTS == CHECKED_SLOTS - 1) netfmt_check_in(0);
        if (!old[i]) continue;
        size_t at = home_of(visited, old[i]);
        while (visited->slots[at]) at = (at + 1) & (visited->slot_count - 1);
        visited->slots[at] = old[i];
    }
    free(old);
    amno_note_steps(machine, old_count);
}

static size_t end_of_offers(const amno_visited_set *visited) {
    return visited->offers.count ? visited->offers.items[visited->offers.count - 1].end
                                 : end_of_rows(visited, visited->row_ends.count);
}

void amno_drop_row(amno_visited_set *visited) {
    visited->bytes.count = end_of_offers(visited);
}

netfmt_bytes amno_offer_row(amno_visited_set *visited) {
    const netfmt_bytes row = bytes_between(visited, end_of_offers(visited), visited->bytes.count);
    const amno_offer offer = {visited->bytes.count, key_of(row)};
    NETFMT_PUSH(visited->offers, offer);
    if (visited->slots) __builtin_prefetch(&visited->slots[home_of(visited, offer.key)]);
    return row;
}

// False if the row has a slot already.
static bool claim_slot(amno_machine *machine, amno_visited_set *visited, uint64_t key, netfmt_bytes row) {
    if (3 * visited->row_ends.count > 2 * visited->slot_count) grow_slots(machine, visited);
    size_t at = home_of(visited, key);
    for (; visited->slots[at]; at = (at + 1) & (visited->slot_count - 1)) {
        const uint64_t slot = visited->slots[at];
        if (key & SHORT_ROW
                ? slot == key
                : (slot & ~ROW_MASK) == key && netfmt_compare_bytes(amno_row_of(visited, slot & ROW_MASK), row) == 0)
            return false;
    }
    visited->slots[at] = key & SHORT_ROW ? key : key | visited->row_ends.count;
    return true;
}

void amno_add_rows(amno_machine *machine, amno_visited_set *visited) {
    size_t kept = end_of_rows(visited, visited->row_ends.count);
    if (visited->bytes.count - kept > FREE_BYTES)
        amno_note_steps(machine, STEPS_FOR_A_BYTE * (visited->bytes.count - kept));
    for (size_t i = 0, from = kept; i < visited->offers.count; from = visited->offers.items[i++].end) {
        const netfmt_bytes row = bytes_between(visited, from, visited->offers.items[i].end);
        if (visited->row_ends.count > 0 && !claim_slot(machine, visited, visited->offers.items[i].key, row)) continue;
        if (kept != from) memmove(visited->bytes.items + kept, row.data, row.length);
        kept += row.length;
        NETFMT_PUSH(visited->row_ends, kept);
    }
    visited->bytes.count = kept;
    visited->offers.count = 0;
    const size_t bytes =
        visited->bytes.capacity +
        (visited->row_ends.capacity + visited->tier_ends.capacity + visited->slot_count) * sizeof(uint64_t);
    if (bytes == visited->charged) return;
    amno_charge(machine, (int64_t)(bytes - visited->charged));
    visited->charged = bytes;
}

enum { IS_FINISHED = 1, STAYS_WHOLE = 2, IS_PART = 4, LEADS = 8, HAS_STEPS = 16, FLAGS_END = 32 };

static uint32_t flags_of(const amno_visited_set *visited) {
    return (visited->finished ? IS_FINISHED : 0U) | (visited->stays_whole ? STAYS_WHOLE : 0U) |
           (visited->is_part ? IS_PART : 0U) | (visited->rounds ? LEADS : 0U) | (visited->steps ? HAS_STEPS : 0U);
}

typedef enum { CERTAIN, UNDECIDED, MISTYPED, CERTAINTY_COUNT } certainty;

static certainty certainty_of(const amno_visited_set *visited) {
    return visited->undecided == AMNO_ABSENT ? CERTAIN : amno_is_type_error(visited->undecided) ? MISTYPED : UNDECIDED;
}

void amno_put_visited_set_head(const amno_visited_set *visited, netfmt_buffer *out) {
    const uint64_t numbers[] = {visited->operation - AMNO_FIRST_RELATION,
                                visited->expanded,
                                visited->given,
                                visited->most_steps,
                                visited->patience,
                                flags_of(visited),
                                certainty_of(visited)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
    if (visited->undecided != AMNO_ABSENT) amno_put_packed_position(out, visited->undecided);
    netfmt_put_unsigned(out, visited->seeks_row);
    netfmt_put_bytes(out, netfmt_bytes_of(&visited->sought));
    netfmt_put_unsigned(out, visited->tier_ends.count);
    for (size_t i = 0; i < visited->tier_ends.count; i++) netfmt_put_unsigned(out, visited->tier_ends.items[i]);
    if (visited->rounds) amno_put_rounds(visited->rounds, out);
    if (visited->steps) netfmt_put_unsigned(out, visited->steps);
    netfmt_put_unsigned(out, visited->row_ends.count);
}

amno_value amno_get_visited_set(amno_machine *machine, netfmt_reader *reader, void (*progress)(void *context),
                                void *context) {
    const netfmt_grammar *grammar = machine->program->grammar;
    const uint32_t relation = (uint32_t)netfmt_get_below(reader, grammar->relations.count);
    const amno_value box = amno_new_visited_set(machine, AMNO_FIRST_RELATION + relation);
    amno_visited_set *visited = amno_visited_set_in(amno_box_of(box));
    visited->expanded = netfmt_get_unsigned(reader);
    visited->given = netfmt_get_unsigned(reader);
    visited->most_steps = netfmt_get_unsigned(reader);
    visited->patience = netfmt_get_unsigned(reader);
    const uint64_t flags = netfmt_get_below(reader, FLAGS_END);
    visited->finished = flags & IS_FINISHED;
    visited->stays_whole = flags & STAYS_WHOLE;
    visited->is_part = flags & IS_PART;
    visited->is_attended = flags & (IS_PART | LEADS);
    const uint64_t found = netfmt_get_below(reader, CERTAINTY_COUNT);
    if (found != CERTAIN)
        visited->undecided =
            amno_get_packed_position(machine->program, reader) | (found == MISTYPED ? AMNO_TYPE_ERROR : 0);
    visited->seeks_row = netfmt_get_below(reader, 2);
    const netfmt_bytes sought = netfmt_get_bytes(reader);
    netfmt_put(&visited->sought, sought.data, sought.length);
    for (uint64_t tiers = netfmt_get_below(reader, netfmt_remaining(reader)); tiers; tiers--)
        NETFMT_PUSH(visited->tier_ends, netfmt_get_unsigned(reader));
    if (flags & LEADS) visited->rounds = amno_get_rounds(machine, reader);
    if (flags & HAS_STEPS) visited->steps = netfmt_get_below(reader, UINT32_MAX);
    for (uint64_t rows = netfmt_get_below(reader, netfmt_remaining(reader)); rows; rows--) {
        const netfmt_bytes row = netfmt_get_bytes(reader);
        netfmt_put(&visited->bytes, row.data, row.length);
        amno_offer_row(visited);
        amno_add_rows(machine, visited);
        if (progress) progress(context);
    }
    const netfmt_relation_kind kind = grammar->relations.items[relation].kind;
    if ((kind != NETFMT_CLOSURE && kind != NETFMT_DISTANCE) || visited->tier_ends.count == 0 ||
        visited->given > visited->row_ends.count ||
        visited->expanded + !(visited->finished || visited->is_part) > visited->row_ends.count)
        netfmt_reader_fail(reader);
    return box;
}

// A search that only backtracks never collects, so these would otherwise stay.
void amno_free_visited_sets_above(amno_machine *machine, const amno_choice *kept) {
    for (const amno_choice *choice = machine->choice; choice > kept; choice--) {
        const bool is_barrier = amno_kind_of_frame(choice->frame) == AMNO_FRAME_INNER_END;
        const amno_value goal = amno_first_goal_of(is_barrier ? amno_frame_parent(choice->frame) : choice->frame);
        if (goal != AMNO_ABSENT && amno_goal_operation(goal) == AMNO_RESUME_VISITED_SET)
            amno_free_visited_set(machine, amno_visited_set_in(amno_box_of(amno_goal_points(goal)[0])));
    }
}
