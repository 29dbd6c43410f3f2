// What moving a byte of a packed net is taken to cost, in substitutions. The prices differ because each guards against
// another loss: a machine that only packs, a fork that costs more than it saves, or a net that waits too long.
#pragma once

enum {
    AMNO_SPLIT_BYTE_PRICE = 4,   // the work since the last split that pays for a byte of the next
    AMNO_FORK_BYTE_PRICE = 2,    // charged to a fork's credit, for a byte out or home
    AMNO_RESULT_BYTE_PRICE = 16, // the work that a fork must do for each byte that it holds
    AMNO_TURN_BYTE_PRICE = 4,    // added to the turn of a pooled bundle, so that unpacking it pays
    AMNO_TASK_BYTE_PRICE = 4,    // the same for a task in a worker's run queue
};
