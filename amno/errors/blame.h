// The message of a type error: the value, the user's own line, and the cell of a table that the value came from.
#pragma once

#include "amno/core/machine.h"

// What the net showed when the error arose. It holds no value, so it outlasts the net.
typedef struct amno_evidence amno_evidence;

// The goal has just left the current net.
amno_evidence *amno_gather_evidence(const amno_machine *machine, amno_value goal);
// Looks in the current net for the call that led to the error, unless one was found before.
void amno_add_callers(const amno_machine *machine, amno_evidence *evidence);
void amno_free_evidence(amno_evidence *evidence);
void amno_put_evidence(const amno_evidence *evidence, netfmt_buffer *out);
amno_evidence *amno_get_evidence(const amno_program *program, netfmt_reader *reader);

// Returns the position to show it at. `evidence` is NULL if the error arose in a table that another machine filled.
amno_value amno_put_type_error(const amno_program *program, amno_value position, const amno_evidence *evidence,
                               netfmt_buffer *out);
