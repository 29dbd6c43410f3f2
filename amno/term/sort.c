// A merge sort of our own: with the comparison of small integers inline, a Set of them takes 13% fewer instructions
// than with qsort_r.
#include "amno/term/sort.h"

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

// Prices are sorted as cents, since integers compare several times faster.
void amno_sort(amno_machine *machine, amno_value *values, size_t count) {
    if (count < 2) return;
    const uint32_t scale = common_scale(values, count);
    for (size_t i = 0; scale && i < count; i++) (void)scale_up(values[i], scale, &values[i]);
    merge_sort(machine, values, count, false);
    for (size_t i = 0; scale && i < count; i++)
        (void)amno_make_short((netfmt_decimal){amno_number(values[i]), scale}, &values[i]);
}

void amno_sort_by_head(amno_machine *machine, amno_value *lists, size_t count) {
    if (count > 1) merge_sort(machine, lists, count, true);
}
