// The built-ins between strings and other values.
#include "amno/builtin/builtin.h"

#include "amno/term/number.h"
#include "netfmt/date.h"
#include "netfmt/text.h"

#include <stdlib.h>
#include <utf8proc.h>

amno_outcome amno_builtin_chars(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    netfmt_bytes text = amno_text_of(inputs[0]);
    if (!amno_find_room(machine, inputs, 2 * text.length, 0)) return AMNO_TOO_BIG;
    amno_note_steps(machine, text.length);
    *result = AMNO_NIL;
    for (amno_value *tail = result; text.length; tail = amno_cells(*tail) + 1)
        *tail = amno_new_list(&machine->top, amno_small(netfmt_take_character(&text)), AMNO_NIL) | AMNO_KNOWN;
    return AMNO_HOLDS;
}

amno_outcome amno_builtin_from_chars(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    netfmt_buffer text = {0};
    amno_value list = inputs[0];
    for (; amno_is_list(list); list = amno_resolve(amno_tail(list))) {
        const amno_value item = amno_resolve(amno_head(list));
        const int64_t character = amno_number(item);
        if (!amno_is_small(item) || character < 0 || character > INT32_MAX ||
            !utf8proc_codepoint_valid((int32_t)character))
            break;
        NETFMT_RESERVE(text, 4);
        text.count += (size_t)utf8proc_encode_char((int32_t)character, text.items + text.count);
    }
    if (list == AMNO_NIL)
        *result = amno_new_constant(machine, (netfmt_constant){NETFMT_STRING, netfmt_bytes_of(&text)});
    amno_note_steps(machine, text.count);
    free(text.items);
    return list == AMNO_NIL ? AMNO_HOLDS : AMNO_OUTSIDE_DOMAIN;
}

amno_outcome amno_builtin_days(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)machine;
    netfmt_date date;
    (void)netfmt_read_iso_date(amno_text_of(inputs[0]), &date);
    return amno_give_result(result, amno_small(netfmt_days_of(date)));
}

amno_outcome amno_builtin_from_days(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    netfmt_date date;
    if (!amno_is_small(inputs[0]) || !netfmt_date_of(amno_number(inputs[0]), &date)) return AMNO_OUTSIDE_DOMAIN;
    uint8_t text[NETFMT_ISO_DATE_LENGTH];
    netfmt_write_iso_date(date, text);
    return amno_give_result(result, amno_new_constant(machine, (netfmt_constant){NETFMT_STRING, {text, sizeof text}}));
}
