#include "engine/output/standings.h"

#include <stdatomic.h>
#include <stdlib.h>

static void add_tie(engine_standings *standings, netfmt_bytes answer) {
    if (!standings->seen) standings->seen = engine_answer_set_new(1, NULL);
    engine_candidate candidate = {.answer = answer, .hash = engine_hash_of(answer)};
    engine_answer_set_add(standings->seen, &candidate, 1);
    if (!candidate.is_new) return;
    netfmt_put_bytes(&standings->answers, answer);
    standings->count++;
    // Two copies, and a slot of a table that may be under half full.
    const int64_t bytes = (int64_t)(2 * answer.length + 3 * sizeof(uint64_t));
    standings->charged += bytes;
    standings->lacks_memory |= atomic_fetch_sub(&standings->budget->remaining, bytes) < bytes;
}

bool engine_standings_add(engine_standings *standings, netfmt_bytes answer) {
    netfmt_reader kept = netfmt_reader_of(netfmt_bytes_of(&standings->answers));
    const int32_t order =
        standings->count ? amno_rank_answers(standings->program, answer, netfmt_get_bytes(&kept)) : -1;
    if (order < 0) engine_standings_free(standings);
    if (order < 0 || (order == 0 && standings->keeps_ties)) add_tie(standings, answer);
    return order < 0;
}

void engine_standings_free(engine_standings *standings) {
    free(standings->answers.items);
    standings->answers = (netfmt_buffer){0};
    engine_answer_set_free(standings->seen);
    atomic_fetch_add(&standings->budget->remaining, standings->charged);
    standings->seen = NULL;
    standings->count = 0;
    standings->charged = 0;
}
