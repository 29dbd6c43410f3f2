// Values to and from the tokens of netfmt/token.h.
#pragma once

#include "amno/core/machine.h"

typedef struct amno_block_writer amno_block_writer;

// Zeroed but for its settings, an encoder is ready to use.
typedef struct {
    bool shares;                     // a compound met again is written as its number
    bool known_only;                 // an unbound point that has no number yet ends the encoding
    size_t most_bytes;               // of the whole output; zero for as many as the budget allows
    amno_hash_map points, compounds; // each to its number, plus one
    amno_value listed_map;           // for answers, the header of maps, which are then written as their pairs
    // For bundles alone.
    amno_hash_map *boxes;     // if set, a box met again is written as its number too
    amno_block_writer *block; // if set, what lies on the heap is written as a reference to it
} amno_encoder;

typedef enum { AMNO_ENCODED, AMNO_HAS_UNBOUND_POINT, AMNO_TOO_LONG } amno_encoding;

amno_encoding amno_encode(amno_machine *machine, amno_encoder *encoder, amno_value value, netfmt_buffer *out);
void amno_clear_encoder(amno_encoder *encoder);

typedef struct {
    netfmt_reader reader;
    bool shares;
    amno_values points, compounds, boxes;
    amno_value *cells; // of the block, if there is one
    size_t cell_count, origin;
} amno_decoder;

// The heap must have room for this many cells for each byte read.
enum { AMNO_CELLS_FOR_A_BYTE = 3 };

// Malformed bytes fail the reader, and give some value.
amno_value amno_decode(amno_machine *machine, amno_decoder *decoder);
void amno_clear_decoder(amno_decoder *decoder);

// Reads past one value.
void amno_skip_value(const amno_program *program, netfmt_reader *reader);
