// The built-ins that compare values, or test their kinds.
#include "amno/builtin/builtin.h"

#include "amno/builtin/date_check.h"
#include "amno/term/bound.h"
#include "amno/term/sort.h"

// A test leaves `result` alone, but has the type of every built-in.
// NOLINTBEGIN(readability-non-const-parameter)

amno_outcome amno_builtin_less(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)result;
    if (amno_misorders_dates(machine->program, inputs[0], inputs[1])) return AMNO_WRONG_KIND;
    return amno_holds_if(amno_compare_atomic(machine, inputs[0], inputs[1]) < 0);
}

amno_outcome amno_builtin_less_equal(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)result;
    if (amno_misorders_dates(machine->program, inputs[0], inputs[1])) return AMNO_WRONG_KIND;
    return amno_holds_if(amno_compare_atomic(machine, inputs[0], inputs[1]) <= 0);
}

amno_outcome amno_builtin_beats(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)result;
    if (!machine->has_bound || machine->searches.stack.count) return AMNO_HOLDS;
    amno_number_view view;
    return amno_holds_if(amno_may_be_best(machine, amno_view_number(&view, inputs[0])));
}

amno_outcome amno_builtin_is_number(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)machine, (void)result;
    return amno_holds_if(amno_is_number(inputs[0]));
}

amno_outcome amno_builtin_is_integer(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)machine, (void)result;
    return amno_holds_if(amno_is_integer(inputs[0]));
}

amno_outcome amno_builtin_is_string(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)machine, (void)result;
    return amno_holds_if(amno_is_string(inputs[0]));
}

// NOLINTEND(readability-non-const-parameter)

amno_outcome amno_builtin_compare(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const int32_t order = amno_order(machine, inputs[0], inputs[1]);
    return amno_give_result(result, amno_small((order > 0) - (order < 0)));
}
