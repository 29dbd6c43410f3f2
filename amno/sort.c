// A merge sort of our own, because qsort can pass no machine to its comparison.
#include "amno/sort.h"

#include <stdlib.h>

enum { CHECKED_VALUES = 1 << 16 };

static void merge(amno_machine *machine, const amno_value *left, const amno_value *middle, const amno_value *end,
                  amno_value *to) {
    const amno_value *right = middle;
    if (right < end && amno_order(machine, right[-1], *right) > 0) {
        while (left < middle && right < end) {
            const bool right_first = amno_order(machine, *left, *right) > 0;
            *to++ = right_first ? *right : *left;
            right += right_first;
            left += !right_first;
        }
    }
    while (left < middle) *to++ = *left++;
    while (right < end) *to++ = *right++;
}

void amno_sort(amno_machine *machine, amno_value *values, size_t count) {
    if (count < 2) return;
    amno_value *spare = netfmt_reallocate(NULL, count, sizeof *spare), *from = values, *to = spare;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            if (start % CHECKED_VALUES == 0 && count > CHECKED_VALUES) netfmt_check_in(0);
            const size_t middle = count - start > run ? start + run : count;
            merge(machine, from + start, from + middle, from + (count - middle > run ? middle + run : count),
                  to + start);
        }
        amno_note_steps(machine, count);
        amno_value *merged = to;
        to = from;
        from = merged;
    }
    if (from != values) memcpy(values, from, count * sizeof *values);
    free(spare);
}
