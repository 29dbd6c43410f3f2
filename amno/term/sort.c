// A merge sort of our own: with the comparison of small integers inline, a Set of them takes 13% fewer instructions
// than with qsort_r.
#define _GNU_SOURCE
#include "amno/term/sort.h"

#include "amno/term/map.h"
#include "amno/term/number.h"

#include <stdlib.h>

enum { CHECKED_VALUES = 1 << 16 };

static inline int32_t order_of(amno_machine *machine, amno_value left, amno_value right, bool by_head) {
    return by_head ? amno_order(machine, amno_head(left), amno_head(right)) : amno_order(machine, left, right);
}

static inline __attribute__((always_inline)) void merge(amno_machine *machine, const amno_value *left,
                                                        const amno_value *middle, const amno_value *end, amno_value *to,
                                                        bool by_head) {
    const amno_value *right = middle;
    if (right < end && order_of(machine, right[-1], *right, by_head) > 0) {
        while (left < middle && right < end) {
            const bool right_first = order_of(machine, *left, *right, by_head) > 0;
            *to++ = right_first ? *right : *left;
            right += right_first;
            left += !right_first;
        }
    }
    while (left < middle) *to++ = *left++;
    while (right < end) *to++ = *right++;
}

static inline __attribute__((always_inline)) void merge_sort(amno_machine *machine, amno_value *values, size_t count,
                                                             bool by_head) {
    amno_value *spare = netfmt_reallocate(NULL, count, sizeof *spare), *from = values, *to = spare;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            if (start % CHECKED_VALUES == 0 && count > CHECKED_VALUES) netfmt_check_in(0);
            const size_t middle = count - start > run ? start + run : count;
            merge(machine, from + start, from + middle, from + (count - middle > run ? middle + run : count),
                  to + start, by_head);
        }
        amno_note_steps(machine, count);
        amno_value *merged = to;
        to = from;
        from = merged;
    }
    if (from != values) memcpy(values, from, count * sizeof *values);
    free(spare);
}

// False unless the short number, times 10^scale, is a small integer.
static bool scale_up(amno_value value, uint32_t scale, amno_value *scaled) {
    netfmt_decimal number = amno_decimal_of(value), unit = {.scale = scale};
    return amno_align(&number, &unit) && amno_make_short((netfmt_decimal){number.mantissa, 0}, scaled);
}

// The scale at which all the values are small integers; 0 if there is none.
static uint32_t common_scale(const amno_value *values, size_t count) {
    uint32_t scale = 0;
    for (size_t i = 0; i < count; i++) {
        if (!amno_is_short(values[i])) return 0;
        if (amno_decimal_of(values[i]).scale > scale) scale = amno_decimal_of(values[i]).scale;
    }
    amno_value scaled = 0;
    for (size_t i = 0; scale && i < count; i++)
        if (!scale_up(values[i], scale, &scaled)) return 0;
    return scale;
}

// The first bytes of a term, in an encoding that has its order. Comparing large terms is mostly waiting for memory.
enum { KEYED_FROM = 1 << 12, KEY_WORDS = 3, KEY_BYTES = 8 * KEY_WORDS };
enum { NEGATIVE, FIRST_TINY, WIDE = 0xC0, STRING, FIRST_CONSTRUCTOR, WIDE_BYTES = 4 };

typedef struct {
    uint64_t key[KEY_WORDS];
    amno_value value;
} keyed_value;

static void put_key_byte(keyed_value *keyed, uint32_t *length, uint64_t byte) {
    if (*length < KEY_BYTES) keyed->key[*length / 8] |= (byte & UINT8_MAX) << (56 - 8 * (*length % 8));
    ++*length;
}

// False if the key must end here, as it does not say all about the value.
static bool put_key_of_small(keyed_value *keyed, uint32_t *length, int64_t number) {
    put_key_byte(keyed, length,
                 number < 0                   ? NEGATIVE
                 : number < WIDE - FIRST_TINY ? FIRST_TINY + (uint64_t)number
                                              : WIDE);
    for (uint32_t i = WIDE_BYTES; number >= WIDE - FIRST_TINY && i-- > 0;)
        put_key_byte(keyed, length, number < UINT32_MAX ? (uint64_t)number >> 8 * i : UINT8_MAX);
    return number >= 0 && number < UINT32_MAX;
}

// False if the term begins with a number that is not a small integer.
static bool make_key(const amno_program *program, keyed_value *keyed) {
    amno_value owed[KEY_BYTES + 1] = {keyed->value};
    for (uint32_t length = 0, count = 1; count && length < KEY_BYTES;) {
        const amno_value value = amno_resolve(owed[--count]);
        if (amno_is_small(value)) {
            if (put_key_of_small(keyed, &length, amno_number(value))) continue;
            return true;
        }
        if (amno_is_number(value)) return false;
        if (amno_is_box(value)) {
            put_key_byte(keyed, &length, STRING);
            const netfmt_bytes text = amno_text_of(value);
            for (size_t i = 0; i < text.length && length < KEY_BYTES; i++) put_key_byte(keyed, &length, text.data[i]);
            return true;
        }
        const uint32_t rank = FIRST_CONSTRUCTOR + program->constructor_ranks[amno_header_id(amno_key_of(value))];
        put_key_byte(keyed, &length, rank < UINT8_MAX ? rank : UINT8_MAX);
        const uint32_t children = amno_is_compound(value) ? amno_child_count(value) : 0;
        if (rank >= UINT8_MAX || amno_is_map(program, value) || count + children > KEY_BYTES) return true;
        for (uint32_t i = children; i-- > 0;) owed[count++] = amno_children(value)[i];
    }
    return true;
}

static int compare_keyed(const void *left, const void *right, void *machine) {
    const keyed_value *a = left, *b = right;
    for (uint32_t i = 0; i < KEY_WORDS; i++)
        if (a->key[i] != b->key[i]) return a->key[i] < b->key[i] ? -1 : 1;
    return amno_order(machine, a->value, b->value);
}

// Returns how many are left; zero, with the values as they were, if they do not suit.
static size_t sort_by_keys(amno_machine *machine, amno_value *values, size_t count, bool drops_repeats) {
    // The C library's sort takes as much room again.
    if (count < KEYED_FROM || amno_is_immediate(values[0]) ||
        !amno_can_afford(machine, 4 * count * sizeof(keyed_value)))
        return 0;
    keyed_value *keyed = netfmt_allocate(count, sizeof *keyed);
    bool suits = true;
    for (size_t i = 0; suits && i < count; i++) {
        keyed[i].value = values[i];
        suits = make_key(machine->program, &keyed[i]);
        if (i % CHECKED_VALUES == 0) netfmt_check_in(0);
    }
    if (suits) qsort_r(keyed, count, sizeof *keyed, compare_keyed, machine);
    size_t kept = 0;
    for (size_t i = 0; suits && i < count; i++)
        if (!drops_repeats || i == 0 || compare_keyed(&keyed[i - 1], &keyed[i], machine) != 0)
            values[kept++] = keyed[i].value;
    amno_note_steps(machine, count * KEY_BYTES);
    free(keyed);
    return kept;
}

// Prices are sorted as cents, since integers compare several times faster.
size_t amno_sort(amno_machine *machine, amno_value *values, size_t count, bool drops_repeats) {
    size_t kept = count < 2 ? count : sort_by_keys(machine, values, count, drops_repeats);
    if (kept || count == 0) return kept;
    const uint32_t scale = common_scale(values, count);
    for (size_t i = 0; scale && i < count; i++) (void)scale_up(values[i], scale, &values[i]);
    merge_sort(machine, values, count, false);
    for (size_t i = 0; i < count; i++)
        if (!drops_repeats || i == 0 || amno_order(machine, values[kept - 1], values[i]) != 0)
            values[kept++] = values[i];
    for (size_t i = 0; scale && i < kept; i++)
        (void)amno_make_short((netfmt_decimal){amno_number(values[i]), scale}, &values[i]);
    return kept;
}

void amno_sort_by_head(amno_machine *machine, amno_value *lists, size_t count) {
    if (count > 1) merge_sort(machine, lists, count, true);
}
