// The built-ins of the module Text between values and the way that a program spells them.
#include "amno/builtin/text.h"

#include "amno/codec/coder.h"
#include "amno/term/number.h"
#include "netfmt/answer/answer_text.h"
#include "netfmt/number_text.h"

#include <stdlib.h>

amno_outcome amno_builtin_number(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = amno_text_of(inputs[0]);
    amno_note_steps(machine, text.length);
    const netfmt_number_reading reading = netfmt_read_number_text(text, machine->scratch.number);
    if (reading == NETFMT_SPELLS_NO_NUMBER) return AMNO_FAILS;
    if (reading == NETFMT_PAST_EXPONENT_LIMIT)
        return amno_complain(machine, "the exponent of ", inputs[0], " is past 1,000, which is the limit");
    return amno_give_result(result, amno_new_number(machine, machine->scratch.number));
}

amno_outcome amno_builtin_show(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    netfmt_buffer tokens = {0}, text = {0};
    amno_encoder encoder = {.known_only = true, .listed_map = machine->program->maps.root};
    const bool fits = amno_encode(machine, &encoder, inputs[0], &tokens) == AMNO_ENCODED;
    if (fits) {
        netfmt_printer *printer = netfmt_printer_new(netfmt_signature_of(machine->program->grammar), NETFMT_FORMAT_FLG);
        netfmt_reader in = netfmt_reader_of(netfmt_bytes_of(&tokens));
        (void)netfmt_put_value(printer, &in, &text);
        netfmt_printer_free(printer);
    }
    free(tokens.items);
    return fits ? amno_give_text(machine, inputs, text, result) : AMNO_TOO_BIG;
}
