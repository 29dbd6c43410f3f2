#include "amno/memo/intern.h"

#include "amno/builtin/table_image.h"
#include "amno/term/box.h"

// Two cells lie before an interned compound: its hash and its size.
enum { HASH = -2, SIZE = -1, PREFIX_CELLS = 2 };
// A longer walk notes what it has met, in case the term has far more paths than cells.
enum { PLAIN_STEPS = 1 << 12, STEPS_FOR_A_TERM = 16, FIRST_SLOTS = 64 };

static uint32_t hash_of(amno_value value) {
    if (amno_is_compound(value)) return (uint32_t)amno_cells(value)[HASH];
    return (uint32_t)(amno_is_box(value) ? amno_box_of(value)->hash : amno_mix(0, value));
}

uint64_t amno_lasting_hash_slowly(amno_value value) {
    return hash_of(value);
}

uint64_t amno_size_of(amno_value value) {
    return amno_is_compound(value) ? amno_cells(value)[SIZE] : 1;
}

static void place(amno_memo *memo, amno_term_slot slot) {
    size_t at = slot.hash & (memo->term_slot_count - 1);
    while (memo->term_slots[at].serial) at = (at + 1) & (memo->term_slot_count - 1);
    memo->term_slots[at] = slot;
}

static void grow_slots(amno_machine *machine, amno_memo *memo) {
    amno_term_slot *old = memo->term_slots;
    const size_t old_count = memo->term_slot_count, count = old_count ? 2 * old_count : FIRST_SLOTS;
    memo->term_slots = netfmt_reallocate_unwatched(NULL, count, sizeof *old);
    amno_advise_huge_pages(memo->term_slots, count * sizeof *old);
    memset(memo->term_slots, 0, count * sizeof *old);
    memo->term_slot_count = count;
    for (size_t i = 0; old && i < old_count; i++)
        if (old[i].serial) place(memo, old[i]);
    free(old);
    amno_charge_shared(machine, (int64_t)((count - old_count) * (sizeof *old + sizeof(amno_value))));
    amno_note_steps(machine, old_count);
}

static void add(amno_machine *machine, amno_memo *memo, amno_value value) {
    if (memo->terms.count == UINT32_MAX - 1) netfmt_out_of_memory();
    if (4 * memo->terms.count >= 3 * memo->term_slot_count) grow_slots(machine, memo);
    AMNO_PUSH_LOCKED(memo->terms, value);
    place(memo, (amno_term_slot){hash_of(value), (uint32_t)memo->terms.count});
}

static amno_memo *lock_terms(amno_machine *machine) {
    amno_memo *memo = machine->program->memo;
    amno_acquire(&memo->lock);
    if (!memo->term_slots) grow_slots(machine, memo);
    return memo;
}

// Goes on from the slot `*at`, and returns the serial of the next term that has the hash; or zero.
static uint32_t next_with_hash(const amno_memo *memo, uint32_t hash, size_t *at) {
    for (;;) {
        const amno_term_slot slot = memo->term_slots[(*at)++ & (memo->term_slot_count - 1)];
        if (!slot.serial || slot.hash == hash) return slot.serial;
    }
}

// Under the lock. AMNO_ABSENT if there is none.
static amno_value find_box(amno_machine *machine, const amno_memo *memo, amno_value value) {
    const uint32_t hash = hash_of(value);
    size_t at = hash;
    for (uint32_t serial = 0; (serial = next_with_hash(memo, hash, &at));)
        if (amno_same_atomic(machine, memo->terms.items[serial - 1], value)) return memo->terms.items[serial - 1];
    return AMNO_ABSENT;
}

static amno_value add_box(amno_machine *machine, amno_memo *memo, amno_value value) {
    const amno_box *box = amno_box_of(value);
    amno_box *copy = (amno_box *)amno_lasting_cells(machine, amno_box_bytes(box->length) / sizeof value);
    memcpy(copy, box, sizeof *box + box->length);
    copy->owned = copy->marked = false;
    copy->interned = true;
    amno_note_steps(machine, box->length / sizeof value);
    add(machine, memo, amno_tagged(copy, AMNO_BOX));
    return amno_tagged(copy, AMNO_BOX);
}

// A miss among the program's constants costs most, so they are asked second.
static amno_value look_up_box(amno_machine *machine, amno_value value) {
    amno_memo *memo = lock_terms(machine);
    amno_value found = find_box(machine, memo, value);
    amno_release(&memo->lock);
    if (found == AMNO_ABSENT) found = amno_find_constant(machine, value);
    if (found != AMNO_ABSENT) return found;
    amno_acquire(&memo->lock);
    found = find_box(machine, memo, value); // another worker may have added it since
    if (found == AMNO_ABSENT) found = add_box(machine, memo, value);
    amno_release(&memo->lock);
    return found;
}

// Computed keys, such as words, repeat a lot. Those that do are found without the lock and the two large tables.
static amno_value intern_box(amno_machine *machine, amno_value value) {
    if (amno_box_of(value)->interned) return value;
    _Atomic amno_value *recent = &machine->program->memo->recent_boxes[amno_box_of(value)->hash % AMNO_RECENT_BOXES];
    amno_value found = atomic_load_explicit(recent, memory_order_acquire);
    if (found && amno_same_atomic(machine, found, value)) return found;
    found = look_up_box(machine, value);
    atomic_store_explicit(recent, found, memory_order_release);
    return found;
}

amno_value amno_intern_bytes(amno_machine *machine, netfmt_bytes bytes) {
    return intern_box(machine, amno_new_constant(machine, (netfmt_constant){NETFMT_STRING, bytes}));
}

amno_value amno_intern_compound(amno_machine *machine, amno_value header, const amno_value *children) {
    const uint32_t count = amno_header_size(header);
    uint64_t mixed = header, size = 1;
    for (uint32_t i = 0; i < count; i++) {
        mixed = amno_mix(mixed, hash_of(children[i]));
        size = amno_add_sizes(size, amno_size_of(children[i]));
    }
    const uint32_t hash = (uint32_t)mixed;
    amno_memo *memo = lock_terms(machine);
    size_t at = hash;
    for (uint32_t serial = 0; (serial = next_with_hash(memo, hash, &at));) {
        const amno_value term = memo->terms.items[serial - 1];
        if (!amno_is_compound(term) || amno_header_of(term) != header ||
            memcmp(amno_children(term), children, count * sizeof term) != 0)
            continue;
        amno_release(&memo->lock);
        return term;
    }
    amno_value *top = amno_lasting_cells(machine, PREFIX_CELLS + count + (header != AMNO_LIST_HEADER)) + PREFIX_CELLS;
    top[HASH] = hash;
    top[SIZE] = size;
    const amno_value term = amno_new_compound(&top, header) | AMNO_KNOWN;
    memcpy(amno_children(term), children, count * sizeof term);
    add(machine, memo, term);
    amno_release(&memo->lock);
    return term;
}

// The result, if that needs no walk; otherwise the resolved compound, and `*is_new` is set.
static amno_value look_at(amno_machine *machine, const amno_hash_map *met, amno_value value, bool *is_new) {
    value = amno_resolve(value);
    *is_new = false;
    if (amno_is_point(value)) return AMNO_ABSENT;
    if (!amno_is_compound(value)) return amno_is_box(value) ? intern_box(machine, value) : value;
    if (amno_is_lasting(machine->program->memo, amno_cells(value))) return value | AMNO_KNOWN;
    const amno_value before = amno_hash_get(met, value | AMNO_KNOWN);
    *is_new = !before;
    return before ? before : value;
}

amno_value amno_intern_slowly(amno_machine *machine, amno_value value) {
    amno_values *open = &machine->scratch.coder_stack; // each compound, and where its children begin in `done`
    amno_values *done = &machine->scratch.unify_stack;
    amno_hash_map met = {0};
    bool is_new = false;
    value = look_at(machine, &met, value, &is_new);
    if (!is_new) return value;
    size_t steps = 0;
    open->count = 0;
    do {
        if (is_new) {
            NETFMT_PUSH(*open, value);
            NETFMT_PUSH(*open, done->count);
        } else {
            NETFMT_PUSH(*done, value);
        }
        const amno_value term = open->items[open->count - 2];
        const size_t first = open->items[open->count - 1];
        if (done->count - first < amno_child_count(term)) {
            value = look_at(machine, &met, amno_children(term)[done->count - first], &is_new);
            continue;
        }
        value = amno_intern_compound(machine, amno_header_of(term), done->items + first);
        if (++steps > PLAIN_STEPS) *amno_hash_slot(&met, term | AMNO_KNOWN) = value;
        is_new = false;
        done->count = first;
        open->count -= 2;
    } while (open->count && value != AMNO_ABSENT);
    amno_note_steps(machine, STEPS_FOR_A_TERM * steps + open->count);
    done->count = 0;
    amno_hash_clear(&met);
    return value;
}
