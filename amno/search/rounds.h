// The leader's side of a partitioned fixpoint: it orders a round, and waits for each part's report. No part works
// between its report and the next order, so the fixpoint is reached when all are idle and none has sent a batch.
#pragma once

#include "amno/core/part.h"

typedef struct amno_rounds {
    amno_listener listener;    // its mail is the reports of this round
    struct amno_rounds *older; // of the same machine
    amno_layout layout;
    uint64_t round;
    amno_round_order orders;
    uint64_t *owed; // for each part, the batches that it has to merge in this round
    bool has_ordered, is_saved;
    bool is_finished;                    // so the parts stay
    uint64_t serial_time, parallel_time; // so far, in substitutions: of one machine, and of the slowest part
} amno_rounds;

// Each part has had one batch, of round 0.
amno_rounds *amno_new_rounds(amno_machine *machine, amno_layout layout);
// The parts are dropped, unless it is finished.
void amno_free_rounds(amno_rounds *rounds);

// Sends the orders that are due. False, with the machine parked, until all reports are there.
bool amno_has_all_reports(amno_rounds *rounds);
// `owed` and `orders` are those of the next round.
void amno_begin_round(amno_rounds *rounds);

netfmt_buffer amno_begin_letter_to_part(amno_letter_kind kind, uint64_t name, uint32_t part);
void amno_put_layout(amno_layout layout, netfmt_buffer *out);
amno_layout amno_get_layout(netfmt_reader *reader);
void amno_put_rank(double rank, netfmt_buffer *out);
double amno_get_rank(netfmt_reader *reader);
void amno_put_round_order(amno_round_order orders, netfmt_buffer *out);
amno_round_order amno_get_round_order(netfmt_reader *reader);

// These go around a save. A Closure whose net has failed is in no bundle, and may be collected only later; the second
// writes the letters that end its parts.
void amno_begin_saving_rounds(amno_machine *machine);
void amno_stream_ends_of_unsaved_rounds(const amno_machine *machine, amno_sink sink);

void amno_put_rounds(amno_rounds *rounds, netfmt_buffer *out);
// NULL if they are malformed.
amno_rounds *amno_get_rounds(amno_machine *machine, netfmt_reader *reader);
