// An image holds a grammar's cells and constants with no addresses, so the processes of a host can share one. Its spare
// room takes the indexes that any of them builds.
#pragma once

#include "amno/core/machine.h"

// Gives the program its constants, from the image in its options if it has one.
void amno_open_constants(amno_program *program);

// An index, which `build` makes in a block from malloc unless another process has. It lasts as long as the program.
// The caller holds the program's lock. The operation is NETFMT_NONE for the index of the constants.
const uint32_t *amno_lasting_index(amno_machine *machine, uint32_t operation, uint64_t columns,
                                   amno_numbers (*build)(const amno_program *program, uint32_t operation,
                                                         uint64_t columns));

// The program's own box with this value, or AMNO_ABSENT.
amno_value amno_find_constant(amno_machine *machine, amno_value box);
