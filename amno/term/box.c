#include "amno/term/box.h"

#include "amno/term/heap.h"
#include "netfmt/answer_string.h"
#include "netfmt/fraction.h"
#include "netfmt/text.h"
#include "netfmt/token.h"

#include <stdlib.h>
#include <xxhash.h>

_Static_assert(sizeof(mp_limb_t) == sizeof(int64_t), "a small integer is one limb");

// A fraction's first limb is the signed size of its numerator. That follows, and then the denominator.
enum { NUMERATOR_AT = 1 };

// The kind is hashed too, so that a number and its negation seldom share a key.
amno_value amno_seal_box(amno_box *box) {
    box->hash = XXH3_64bits(box->data, box->length) + box->kind;
    return amno_tagged(box, AMNO_BOX);
}

static size_t bytes_in(mpz_srcptr integer) {
    return mpz_size(integer) * sizeof(mp_limb_t);
}

static size_t fraction_length(mpq_srcptr fraction) {
    return NUMERATOR_AT * sizeof(mp_limb_t) + bytes_in(mpq_numref(fraction)) + bytes_in(mpq_denref(fraction));
}

static amno_value fill_fraction(amno_box *box, mpq_srcptr fraction) {
    const mpz_srcptr numerator = mpq_numref(fraction), denominator = mpq_denref(fraction);
    box->data[0] = mpq_sgn(fraction) < 0 ? -mpz_size(numerator) : mpz_size(numerator);
    memcpy(box->data + NUMERATOR_AT, mpz_limbs_read(numerator), bytes_in(numerator));
    memcpy(box->data + NUMERATOR_AT + mpz_size(numerator), mpz_limbs_read(denominator), bytes_in(denominator));
    return amno_seal_box(box);
}

static size_t limbs_for(size_t length) {
    return (length + sizeof(mp_limb_t) - 1) / sizeof(mp_limb_t);
}

amno_box *amno_new_box(amno_machine *machine, amno_box_kind kind, size_t length) {
    const size_t limbs = limbs_for(length);
    amno_box *box = limbs < AMNO_SPARE_BOX_SIZES && machine->heap.spare_boxes[limbs].count
                        ? machine->heap.spare_boxes[limbs].items[--machine->heap.spare_boxes[limbs].count]
                        : netfmt_reallocate(NULL, 1, amno_box_bytes(length));
    *box = (amno_box){.kind = kind, .owned = true, .length = length};
    NETFMT_PUSH(machine->heap.boxes, box);
    amno_count_box_bytes(machine, amno_box_bytes(length));
    return box;
}

// In the arena, or else the machine's.
static amno_box *place_box(amno_machine *machine, netfmt_arena *arena, amno_box_kind kind, size_t length) {
    if (!arena) return amno_new_box(machine, kind, length);
    amno_box *box = netfmt_arena_allocate(arena, 1, amno_box_bytes(length));
    *box = (amno_box){.kind = kind, .interned = true, .length = length};
    return box;
}

static amno_value box_constant(amno_machine *machine, netfmt_arena *arena, netfmt_constant constant) {
    const netfmt_bytes bytes = constant.bytes;
    if (constant.kind == NETFMT_STRING) {
        amno_box *box = place_box(machine, arena, AMNO_STRING, bytes.length);
        if (bytes.length) memcpy(box->data, bytes.data, bytes.length);
        return amno_seal_box(box);
    }
    if (constant.kind == NETFMT_FRACTION) {
        mpq_t fraction;
        mpq_init(fraction);
        (void)netfmt_import_number(fraction, constant);
        const amno_value value =
            fill_fraction(place_box(machine, arena, AMNO_FRACTION, fraction_length(fraction)), fraction);
        mpq_clear(fraction);
        return value;
    }
    amno_box *box = place_box(machine, arena, constant.kind == NETFMT_POSITIVE ? AMNO_POSITIVE : AMNO_NEGATIVE,
                              amno_box_bytes(bytes.length) - sizeof *box);
    memset(box->data, 0, box->length);
    for (size_t i = 0; i < bytes.length; i++) box->data[i / 8] |= (mp_limb_t)bytes.data[i] << (i % 8 * 8);
    return amno_seal_box(box);
}

amno_value amno_keep_constant(netfmt_arena *arena, netfmt_constant constant) {
    return box_constant(NULL, arena, constant);
}

amno_value amno_new_constant(amno_machine *machine, netfmt_constant constant) {
    return box_constant(machine, NULL, constant);
}

amno_value amno_new_big_integer(amno_machine *machine, mpz_srcptr integer) {
    amno_box *box = amno_new_box(machine, mpz_sgn(integer) > 0 ? AMNO_POSITIVE : AMNO_NEGATIVE, bytes_in(integer));
    memcpy(box->data, mpz_limbs_read(integer), box->length);
    return amno_seal_box(box);
}

amno_value amno_new_fraction(amno_machine *machine, mpq_srcptr fraction) {
    return fill_fraction(amno_new_box(machine, AMNO_FRACTION, fraction_length(fraction)), fraction);
}

amno_value amno_copy_box(amno_machine *machine, const amno_box *box) {
    amno_box *copy = amno_new_box(machine, box->kind, box->length);
    memcpy(copy->data, box->data, box->length);
    copy->hash = box->hash;
    return amno_tagged(copy, AMNO_BOX);
}

void amno_view_box(mpq_ptr number, const amno_box *box) {
    static const mp_limb_t one = 1;
    const mp_size_t limbs = (mp_size_t)(box->length / sizeof(mp_limb_t));
    if (box->kind != AMNO_FRACTION) {
        mpz_roinit_n(mpq_numref(number), box->data, box->kind == AMNO_NEGATIVE ? -limbs : limbs);
        mpz_roinit_n(mpq_denref(number), &one, 1);
        return;
    }
    const mp_size_t size = (mp_size_t)box->data[0], denominator_at = NUMERATOR_AT + labs(size);
    mpz_roinit_n(mpq_numref(number), box->data + NUMERATOR_AT, size);
    mpz_roinit_n(mpq_denref(number), box->data + denominator_at, limbs - denominator_at);
}

static netfmt_bytes bytes_of(const amno_box *box) {
    return (netfmt_bytes){(const uint8_t *)box->data, box->length};
}

static void encode_string(netfmt_buffer *out, const amno_box *box) {
    netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, NETFMT_STRING);
    netfmt_put_bytes(out, bytes_of(box));
}

static void encode_integer(netfmt_buffer *out, const amno_box *box) {
    mpq_t number;
    amno_view_box(number, box);
    netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, box->kind == AMNO_POSITIVE ? NETFMT_POSITIVE : NETFMT_NEGATIVE);
    netfmt_put_unsigned(out, netfmt_magnitude_length(mpq_numref(number)));
    netfmt_put_magnitude(out, mpq_numref(number));
}

static void encode_fraction(netfmt_buffer *out, const amno_box *box) {
    mpq_t number;
    amno_view_box(number, box);
    netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, NETFMT_FRACTION);
    netfmt_put_unsigned(out, netfmt_fraction_length(number));
    netfmt_put_fraction_bytes(out, number);
}

static bool print_string(netfmt_buffer *out, const amno_box *box, size_t most_bytes) {
    netfmt_bytes shown = bytes_of(box);
    if (shown.length > most_bytes) shown.length = netfmt_utf8_prefix((netfmt_bytes){shown.data, most_bytes});
    netfmt_put_quoted(out, shown);
    return shown.length == box->length;
}

static bool print_number(netfmt_buffer *out, const amno_box *box, size_t most_bytes) {
    if (box->length > most_bytes) return false;
    mpq_t number;
    amno_view_box(number, box);
    netfmt_put_number(out, number, NETFMT_EXACTLY);
    return true;
}

static void release_state(amno_machine *machine, amno_box *box) {
    amno_state_head head;
    memcpy(&head, box->data, sizeof head);
    head.release(machine, box);
}

// A value's bytes are canonical, so one hash and one test of equality serve all kinds. NULL means nothing to do.
static const struct {
    void (*encode)(netfmt_buffer *out, const amno_box *box);
    bool (*print)(netfmt_buffer *out, const amno_box *box, size_t most_bytes); // false if it is cut short
    void (*release)(amno_machine *machine, amno_box *box);
} kinds[AMNO_BOX_KIND_COUNT] = {
    [AMNO_STRING] = {encode_string, print_string, NULL},
    [AMNO_POSITIVE] = {encode_integer, print_number, NULL},
    [AMNO_NEGATIVE] = {encode_integer, print_number, NULL},
    [AMNO_FRACTION] = {encode_fraction, print_number, NULL},
    [AMNO_STATE] = {NULL, NULL, release_state},
};

void amno_put_box(netfmt_buffer *out, const amno_box *box) {
    kinds[box->kind].encode(out, box);
}

void amno_print_box(netfmt_buffer *out, const amno_box *box, size_t most_bytes) {
    if (!kinds[box->kind].print || !kinds[box->kind].print(out, box, most_bytes)) netfmt_put_text(out, "…");
}

void amno_free_box(amno_machine *machine, amno_box *box) {
    if (kinds[box->kind].release) kinds[box->kind].release(machine, box);
    // A collection frees thousands at once, which malloc would merge only to cut them up again.
    const size_t limbs = limbs_for(box->length);
    if (limbs < AMNO_SPARE_BOX_SIZES &&
        machine->heap.spare_boxes[limbs].count * amno_box_bytes(box->length) < AMNO_BOX_BYTES_BETWEEN_COLLECTIONS)
        NETFMT_PUSH(machine->heap.spare_boxes[limbs], box);
    else
        free(box);
}

void amno_free_spare_boxes(amno_machine *machine) {
    for (size_t limbs = 0; limbs < AMNO_SPARE_BOX_SIZES; limbs++) {
        for (size_t i = 0; i < machine->heap.spare_boxes[limbs].count; i++)
            free(machine->heap.spare_boxes[limbs].items[i]);
        free(machine->heap.spare_boxes[limbs].items);
    }
}

int32_t amno_compare_boxes(amno_machine *machine, const amno_box *left, const amno_box *right) {
    const size_t shorter = left->length < right->length ? left->length : right->length;
    amno_note_steps(machine, shorter / sizeof(mp_limb_t));
    const int32_t order = memcmp(left->data, right->data, shorter);
    return order ? order : (left->length > right->length) - (left->length < right->length);
}
