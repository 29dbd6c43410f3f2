// Entering compiled code with plain values, whose modes only a look at them can tell.
#pragma once

#include "amno/core/machine.h"

// Runs a goal of a relation that has code, with the machine's frame to follow it.
void amno_enter_compiled(amno_machine *machine, amno_value goal);

// Where to go on from a template's AMNO_OP_ENTER, with the registers as they are. NULL leaves it to the stepper.
const amno_instruction *amno_template_entry(amno_machine *machine, const amno_instruction *code);

// Makes one rule of the goal the machine's frame, as a template, if the stepper would be slow at it. It takes
// `rule->words` cells.
bool amno_enter_rule(amno_machine *machine, const amno_net *rule, amno_value goal);
