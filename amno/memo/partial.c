#include "amno/memo/partial.h"

#include "amno/memo/best.h"
#include "amno/memo/intern.h"
#include "amno/memo/keep.h"
#include "amno/memo/row_codec.h"
#include "amno/term/box.h"

enum { ROWS_BETWEEN_CHECKS = 1 << 16 };

void amno_put_partial_answers(amno_machine *machine, amno_search_state *search, netfmt_buffer *out) {
    (void)search;
    const amno_generator *generator = amno_newest_generator(machine->searches.evaluation);
    amno_rows *answers = machine->searches.evaluation->calls.items[generator->call].answers;
    amno_settle_rows(machine, answers);
    netfmt_put_unsigned(out, (generator->flags & AMNO_USED_GROUPS) != 0);
    netfmt_put_unsigned(out, answers->list.has_open_answer);
    for (uint32_t number = 0; number < answers->list.count; number++) {
        const amno_value *row = amno_row_at(answers, number);
        const bool is_open = amno_is_open_answer(&answers->list, row);
        if (answers->list.has_open_answer) netfmt_put_unsigned(out, is_open);
        if (is_open)
            netfmt_put_bytes(out, amno_text_of(amno_children(row[0])[0]));
        else
            amno_put_cells_of_row(machine, row, answers->list.width, out);
    }
}

// The row is in the registers.
static bool merge_row(amno_machine *machine, uint32_t place) {
    const amno_open_call *open = &machine->searches.evaluation->calls.items[place];
    const netfmt_relation_kind kind = open->table->kind;
    if (amno_is_best(open->table)) return amno_keep_if_better(machine, place);
    if (kind == NETFMT_COUNT || kind == NETFMT_TOTAL) return amno_add_to_group(machine, open);
    memcpy(amno_next_row(machine, open->answers), machine->registers, open->table->width * sizeof(amno_value));
    if (kind == NETFMT_BAG)
        amno_append_row(open->answers);
    else
        amno_offer_next_row(machine, open->answers);
    return true;
}

void amno_merge_partial_answers(amno_machine *machine, amno_search_state *search, netfmt_reader *reader) {
    (void)search;
    amno_evaluation *evaluation = machine->searches.evaluation;
    const uint32_t place = amno_newest_generator(evaluation)->call;
    const amno_open_call *open = &evaluation->calls.items[place];
    const uint32_t width = open->table->width;
    if (netfmt_get_below(reader, 2)) amno_note_use_of_groups(evaluation);
    const bool has_open_answer = netfmt_get_below(reader, open->table->kind == NETFMT_MEMO && width ? 2 : 1);
    for (uint64_t count = 1; netfmt_remaining(reader); count++) {
        if (has_open_answer && netfmt_get_below(reader, 2)) {
            amno_fill_open_answer(machine, open->answers, netfmt_get_bytes(reader));
            amno_offer_next_row(machine, open->answers);
        } else if (!amno_get_cells_of_row(machine, reader, width, machine->registers) || !merge_row(machine, place)) {
            netfmt_reader_fail(reader);
        }
        machine->fuel--;
        if (count % ROWS_BETWEEN_CHECKS == 0) netfmt_check_in(0);
    }
}
