#include "amno/operations/find_net.h"

#include "amno/term/trace.h"

void amno_find_net(amno_machine *machine) {
    amno_backtrack(machine);
    machine->next = AMNO_PROCEED;
    if (machine->program->options.trace) amno_trace_find_net(machine);
}
