#include "netfmt/integer.h"

enum { LOWEST_FIRST = -1, SIGN_AND_TERMINATOR = 2 };

void netfmt_put_magnitude(netfmt_buffer *out, mpz_srcptr integer) {
    size_t length = netfmt_magnitude_length(integer);
    NETFMT_RESERVE(*out, length);
    mpz_export(out->items + out->count, &length, LOWEST_FIRST, 1, 0, 0, integer);
    out->count += length;
}

void netfmt_import_integer(mpz_ptr integer, bool is_negative, netfmt_bytes magnitude) {
    mpz_import(integer, magnitude.length, LOWEST_FIRST, 1, 0, 0, magnitude.data);
    if (is_negative) mpz_neg(integer, integer);
}

// GMP may count one digit too many.
void netfmt_put_integer(netfmt_buffer *out, mpz_srcptr integer) {
    NETFMT_RESERVE(*out, mpz_sizeinbase(integer, 10) + SIGN_AND_TERMINATOR);
    out->count += strlen(mpz_get_str((char *)out->items + out->count, 10, integer));
}
