// The terms of a large bundle, written as one block of cells in the heap's own order.
//
// Tokens nest, and name what they have met by number, which takes a stack and a table several times the size of the
// terms. A cell's place in a block follows from a bitmap, so neither side needs more than a few bits for each cell.
//
// A block is a count and that many cells. A list takes two cells; another compound, its header and its children; an
// unbound point, a cell that refers to itself. A cell is a NETFMT_TOKEN_CELL, or any other value. That token's payload
// has an amno_reference_kind in its low two bits. Above them is the constructor of a header, or the zigzagged distance
// to the cell that is meant: from this cell, or after the block from the cell that was last meant.
#pragma once

#include "amno/codec/coder.h"

typedef enum { AMNO_TO_POINT, AMNO_TO_LIST, AMNO_TO_NODE, AMNO_HEADER_CELL } amno_reference_kind;
enum { AMNO_REFERENCE_BITS = 2 };

struct amno_block_writer {
    const amno_value *base;
    size_t heap_cells;
    uint64_t *cells;  // those of the block
    size_t *before;   // for each run of words of `cells`, how many come before it; NULL until the block is closed
    uint16_t *within; // and for each word, how many in its run
    size_t count;     // once it is closed
    size_t box_bytes; // that its cells refer to
    size_t written, next_cell, origin;
};

// Until it is closed, it writes nothing, and gathers the terms that the encoder meets.
amno_block_writer amno_open_block(const amno_machine *machine);
// Adds all that those reach. The heap must be as it was for the oldest net, until the cells have been written.
void amno_close_block(amno_block_writer *block);
void amno_free_block(amno_block_writer *block);

bool amno_block_has(const amno_block_writer *block, const amno_value *cell);
// For a point or a compound. False if it lies outside the heap.
bool amno_put_reference(amno_block_writer *block, amno_value value, netfmt_buffer *out);
// Appends the next cells, until `out` has `enough` bytes. False once all are written.
bool amno_put_cells(amno_machine *machine, amno_encoder *encoder, size_t enough, netfmt_buffer *out);

// Reads a block to the top of the heap, and calls `progress` now and then.
void amno_get_block(amno_machine *machine, amno_decoder *decoder, void (*progress)(void *context), void *context);
// A malformed one fails the reader.
amno_value amno_get_reference(amno_decoder *decoder, uint64_t payload);
