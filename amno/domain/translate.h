// From a net's waiting elements to a model.
//
// A point is in the model if it has a Within, or if elements that the model can say compute it from such points.
// The other elements stay in the net.
#pragma once

#include "amno/core/machine.h"
#include "amno/domain/model.h"

typedef struct {
    const amno_values *goals; // the oldest first
    const amno_values *shown; // terms whose points the rest of the net can reach
    amno_value objective;     // or AMNO_ABSENT
} amno_translation_request;

typedef struct {
    amno_model model;
    bool *is_absorbed;   // for each goal: the model says all that it does
    amno_values points;  // for each export
    bool has_overflowed; // something was left out because its numbers are too large
} amno_translation;

// It takes no heap. False, with nothing absorbed, if a point that is shown can have no variable.
bool amno_translate(amno_machine *machine, amno_translation_request request, amno_translation *result);
void amno_free_translation(amno_translation *translation);
