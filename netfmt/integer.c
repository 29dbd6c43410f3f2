#include "netfmt/integer.h"

#include "netfmt/watch.h"

#include <stdlib.h>

enum { LOWEST_FIRST = -1, SIGN_AND_TERMINATOR = 2 };
// This many limbs take some 20 ms to print. A copy, the digits and GMP's work space take a multiple of their size.
enum { LEAST_LIMBS_ASIDE = 1 << 14, PRINTING_SPACE = 11 };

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

typedef struct {
    mpz_t integer;
    char *digits;
} conversion;

static void convert(void *data) {
    conversion *task = data;
    mpz_get_str(task->digits, 10, task->integer);
}

static bool put_integer_aside(netfmt_buffer *out, mpz_srcptr integer) {
    netfmt_check_in(mpz_size(integer) * sizeof(mp_limb_t) * PRINTING_SPACE);
    conversion *task = netfmt_allocate(1, sizeof *task);
    task->digits = netfmt_reallocate_unwatched(NULL, mpz_sizeinbase(integer, 10) + SIGN_AND_TERMINATOR, 1);
    mpz_init_set(task->integer, integer);
    if (!netfmt_run_aside(convert, task)) {
        netfmt_check_in(0);
        return false;
    }
    netfmt_put_text(out, task->digits);
    mpz_clear(task->integer);
    free(task->digits);
    free(task);
    return true;
}

// GMP may count one digit too many.
void netfmt_put_integer(netfmt_buffer *out, mpz_srcptr integer) {
    if (mpz_size(integer) >= LEAST_LIMBS_ASIDE && put_integer_aside(out, integer)) return;
    NETFMT_RESERVE(*out, mpz_sizeinbase(integer, 10) + SIGN_AND_TERMINATOR);
    out->count += strlen(mpz_get_str((char *)out->items + out->count, 10, integer));
}
