// The best answers that have reached rank 0, in a run that wants all that tie, or that shows each improvement.
#pragma once

#include "engine/output/answer_set.h"

// The caller sets the first three fields, and zeros the rest.
typedef struct {
    const amno_program *program;
    amno_budget *budget;
    bool keeps_ties;

    netfmt_buffer answers; // a batch of distinct answers that are equally good
    uint64_t count;
    engine_answer_set *seen;
    int64_t charged;
    bool lacks_memory;
} engine_standings;

// True if the answer is better than all before it.
bool engine_standings_add(engine_standings *standings, netfmt_bytes answer);
// Leaves them empty.
void engine_standings_free(engine_standings *standings);
