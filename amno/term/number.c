#include "amno/term/number.h"

#include "netfmt/fraction.h"

static void view_limb(mpz_ptr integer, mp_limb_t *limb, int64_t number) {
    *limb = (mp_limb_t)(number < 0 ? -number : number);
    mpz_roinit_n(integer, limb, number < 0 ? -1 : 1);
}

mpq_srcptr amno_view_number(amno_number_view *view, amno_value number) {
    if (amno_is_box(number)) {
        amno_view_box(view->number, amno_box_of(number));
        return view->number;
    }
    const netfmt_decimal decimal = amno_decimal_of(number);
    int64_t numerator = decimal.mantissa, denominator = netfmt_powers_of_ten[decimal.scale];
    while (denominator % 2 == 0 && numerator % 2 == 0) numerator /= 2, denominator /= 2;
    while (denominator % 5 == 0 && numerator % 5 == 0) numerator /= 5, denominator /= 5;
    view_limb(mpq_numref(view->number), &view->limbs[0], numerator);
    view_limb(mpq_denref(view->number), &view->limbs[1], denominator);
    return view->number;
}

amno_value amno_new_integer(amno_machine *machine, mpz_srcptr integer) {
    amno_value small = 0;
    if (mpz_fits_slong_p(integer) && amno_make_short((netfmt_decimal){mpz_get_si(integer), 0}, &small)) return small;
    return amno_new_big_integer(machine, integer);
}

amno_value amno_new_number(amno_machine *machine, mpq_srcptr number) {
    netfmt_decimal decimal;
    if (netfmt_is_whole(number)) return amno_new_integer(machine, mpq_numref(number));
    return netfmt_get_decimal(number, &decimal) ? amno_decimal(netfmt_decimal_code(decimal))
                                                : amno_new_fraction(machine, number);
}

amno_value amno_successor(amno_machine *machine, amno_value integer) {
    if (amno_is_small(integer) && amno_number(integer) < NETFMT_SMALL_MAX) return integer + amno_small(1);
    amno_number_view view;
    mpz_ptr next = mpq_numref(machine->scratch.number);
    mpz_add_ui(next, mpq_numref(amno_view_number(&view, integer)), 1);
    amno_note_steps(machine, mpz_size(next));
    return amno_new_integer(machine, next);
}

int32_t amno_compare_rationals(amno_machine *machine, mpq_srcptr left, mpq_srcptr right) {
    if (!netfmt_is_whole(left) || !netfmt_is_whole(right)) {
        amno_note_steps(machine, amno_limbs_of(left) + amno_limbs_of(right));
        return mpq_cmp(left, right);
    }
    // Integers of different sizes are told apart at once.
    if (amno_limbs_of(left) == amno_limbs_of(right)) amno_note_steps(machine, amno_limbs_of(left));
    return mpz_cmp(mpq_numref(left), mpq_numref(right));
}

int32_t amno_compare_numbers(amno_machine *machine, amno_value left, amno_value right) {
    if (amno_is_short(left) && amno_is_short(right)) {
        netfmt_decimal a = amno_decimal_of(left), b = amno_decimal_of(right);
        if (amno_align(&a, &b)) return (a.mantissa > b.mantissa) - (a.mantissa < b.mantissa);
    }
    amno_number_view views[2];
    return amno_compare_rationals(machine, amno_view_number(&views[0], left), amno_view_number(&views[1], right));
}
