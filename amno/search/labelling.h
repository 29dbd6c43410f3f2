// Searching a model inside a net. An AMNO_LABEL holds the model's bytes, the list of the points that it exports, and a
// path of decisions, the newest first. All three are plain values, so its choices split, save and collect as any do.
#pragma once

#include "amno/core/machine.h"

void amno_label_net(amno_machine *machine, amno_value goal);
void amno_free_solvers(amno_machine *machine);
