#include "netfmt/decimal.h"

const int64_t netfmt_powers_of_ten[NETFMT_MOST_SCALE + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

void netfmt_put_decimal(netfmt_buffer *out, netfmt_decimal decimal) {
    char text[sizeof "-0." + NETFMT_MOST_SCALE + 1], *const end = text + sizeof text, *at = end;
    uint64_t rest = decimal.mantissa < 0 ? -(uint64_t)decimal.mantissa : (uint64_t)decimal.mantissa;
    for (uint32_t place = 0; rest || place <= decimal.scale; place++, rest /= 10) {
        if (place == decimal.scale) *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (decimal.mantissa < 0) *--at = '-';
    netfmt_put(out, at, (size_t)(end - at));
}
