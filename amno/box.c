#include "amno/box.h"

#include "amno/heap.h"
#include "amno/image.h"
#include "netfmt/integer.h"
#include "netfmt/token.h"

#include <stdlib.h>
#include <xxhash.h>

_Static_assert(sizeof(mp_limb_t) == sizeof(int64_t), "a small integer is one limb");

static amno_value seal(amno_box *box) {
    box->hash = XXH3_64bits(box->data, box->length);
    return amno_tagged(box, AMNO_BOX);
}

amno_value amno_fill_box(amno_box *box, netfmt_constant constant) {
    const netfmt_bytes bytes = constant.bytes;
    if (constant.kind == NETFMT_STRING) {
        box->kind = AMNO_STRING;
        box->length = bytes.length;
        if (bytes.length) memcpy(box->data, bytes.data, bytes.length);
        return seal(box);
    }
    box->kind = constant.kind == NETFMT_POSITIVE ? AMNO_POSITIVE : AMNO_NEGATIVE;
    box->length = amno_box_bytes(bytes.length) - sizeof *box;
    memset(box->data, 0, box->length);
    for (size_t i = 0; i < bytes.length; i++) box->data[i / 8] |= (mp_limb_t)bytes.data[i] << (i % 8 * 8);
    return seal(box);
}

amno_box *amno_new_box(amno_machine *machine, amno_box_kind kind, size_t length) {
    amno_box *box = netfmt_reallocate(NULL, 1, amno_box_bytes(length));
    *box = (amno_box){.kind = kind, .owned = true, .length = length};
    NETFMT_PUSH(machine->heap.boxes, box);
    amno_count_box_bytes(machine, amno_box_bytes(length));
    return box;
}

void amno_free_box(amno_machine *machine, amno_box *box) {
    if (box->kind == AMNO_IMAGE) amno_free_image(machine, amno_image_in(box));
    free(box);
}

amno_value amno_new_constant(amno_machine *machine, netfmt_constant constant) {
    return amno_fill_box(amno_new_box(machine, AMNO_STRING, constant.bytes.length), constant);
}

amno_value amno_new_integer(amno_machine *machine, mpz_srcptr integer) {
    if (mpz_fits_slong_p(integer)) {
        const int64_t number = mpz_get_si(integer);
        if (number >= NETFMT_SMALL_MIN && number <= NETFMT_SMALL_MAX) return amno_small(number);
    }
    const size_t length = mpz_size(integer) * sizeof(mp_limb_t);
    amno_box *box = amno_new_box(machine, mpz_sgn(integer) > 0 ? AMNO_POSITIVE : AMNO_NEGATIVE, length);
    memcpy(box->data, mpz_limbs_read(integer), length);
    return seal(box);
}

mpz_srcptr amno_view_integer(amno_integer_view *view, amno_value integer) {
    if (amno_is_small(integer)) {
        const int64_t number = amno_number(integer);
        view->limb = (mp_limb_t)(number < 0 ? -number : number);
        return mpz_roinit_n(view->integer, &view->limb, number < 0 ? -1 : 1);
    }
    const amno_box *box = amno_box_of(integer);
    const mp_size_t limbs = (mp_size_t)(box->length / sizeof(mp_limb_t));
    return mpz_roinit_n(view->integer, box->data, box->kind == AMNO_NEGATIVE ? -limbs : limbs);
}

void amno_put_box(netfmt_buffer *out, const amno_box *box) {
    if (box->kind == AMNO_STRING) {
        netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, NETFMT_STRING);
        netfmt_put_bytes(out, (netfmt_bytes){(const uint8_t *)box->data, box->length});
        return;
    }
    amno_integer_view view;
    const mpz_srcptr integer = amno_view_integer(&view, amno_tagged(box, AMNO_BOX));
    netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, box->kind == AMNO_POSITIVE ? NETFMT_POSITIVE : NETFMT_NEGATIVE);
    netfmt_put_unsigned(out, netfmt_magnitude_length(integer));
    netfmt_put_magnitude(out, integer);
}

int32_t amno_compare_integers(amno_machine *machine, mpz_srcptr left, mpz_srcptr right) {
    // Integers of different sizes are told apart at once.
    if (mpz_size(left) == mpz_size(right)) amno_note_steps(machine, mpz_size(left));
    return mpz_cmp(left, right);
}

int32_t amno_compare_atomic(amno_machine *machine, amno_value left, amno_value right) {
    if (amno_is_small(left | right)) return ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    if (amno_is_string(left)) {
        // UTF-8 keeps the order of code points.
        const amno_box *a = amno_box_of(left), *b = amno_box_of(right);
        const size_t shorter = a->length < b->length ? a->length : b->length;
        amno_note_steps(machine, shorter / sizeof(mp_limb_t));
        const int32_t order = memcmp(a->data, b->data, shorter);
        return order ? order : (a->length > b->length) - (a->length < b->length);
    }
    amno_integer_view views[2];
    return amno_compare_integers(machine, amno_view_integer(&views[0], left), amno_view_integer(&views[1], right));
}
