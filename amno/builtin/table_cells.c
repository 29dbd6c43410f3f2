#include "amno/builtin/table_cells.h"

int32_t amno_compare_constants(amno_value left, amno_value right) {
    if (amno_is_small(left | right)) return ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    if (amno_is_string(left)) return netfmt_compare_bytes(amno_text_of(left), amno_text_of(right));
    if (amno_is_short(left) && amno_is_short(right)) {
        netfmt_decimal a = amno_decimal_of(left), b = amno_decimal_of(right);
        if (amno_align(&a, &b)) return (a.mantissa > b.mantissa) - (a.mantissa < b.mantissa);
    }
    amno_number_view a, b;
    return mpq_cmp(amno_view_number(&a, left), amno_view_number(&b, right));
}
