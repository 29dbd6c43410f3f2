// What the built-ins of the module Text share.
#pragma once

#include "amno/builtin/builtin.h"
#include "amno/term/box.h"

// Bytes of a string.
typedef struct {
    size_t from, to;
} amno_piece;
typedef NETFMT_VECTOR(amno_piece) amno_pieces;

// Adds a piece. False if the strings of that many could not be paid for.
bool amno_add_piece(const amno_machine *machine, amno_pieces *pieces, amno_piece piece);
// Gives the list of these pieces of the first input, and frees them. Unless `width` is zero, each that many are a list.
amno_outcome amno_give_pieces(amno_machine *machine, const amno_value *inputs, amno_pieces pieces, uint32_t width,
                              amno_value *result);
// Gives a string, and frees the text.
amno_outcome amno_give_text(amno_machine *machine, const amno_value *inputs, netfmt_buffer text, amno_value *result);

void amno_free_patterns(amno_machine *machine);
