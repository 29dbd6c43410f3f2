#include "amno/search/verdict.h"

#include "amno/errors/type_error.h"
#include "amno/term/heap.h"

// A search that was spoiled goes on alone for this many times as long as it had lasted, so restarts cost little in all.
enum { SOLITUDE = 4, LEAST_SOLITUDE = 1 << 20 };

void amno_put_partial_result(amno_machine *machine, amno_search_state *search, netfmt_buffer *out) {
    amno_put_cause(machine, search->undecided, out);
    if (search->kind->put) search->kind->put(machine, search, out);
}

void amno_merge_partial_result(amno_machine *machine, netfmt_reader *reader) {
    amno_search_state *search = amno_innermost(&machine->searches);
    const amno_value cause = amno_get_cause(machine, reader);
    if (cause != AMNO_ABSENT) amno_leave_undecided(&search->undecided, cause);
    if (search->kind->merge) search->kind->merge(machine, search, reader);
}

void amno_end_share(amno_machine *machine, amno_verdict verdict, const netfmt_buffer *result) {
    amno_search_state *share = machine->searches.stack.items;
    amno_leave_scope(share->scope, verdict, result);
    share->scope = NULL;
    amno_cut_search(machine, 0);
    machine->next = AMNO_FAIL;
}

bool amno_settle_scope(amno_machine *machine) {
    amno_search_state *search = amno_innermost(&machine->searches);
    netfmt_reader results;
    if (search->scope->is_share) {
        netfmt_buffer result = {0};
        amno_put_partial_result(machine, search, &result);
        amno_end_share(machine, AMNO_NO_VERDICT, &result);
        free(result.items);
        return false;
    }
    if (amno_verdict_on(search->scope, &results) != AMNO_WHOLE) {
        amno_await_scope(search->scope);
        machine->next = AMNO_PROCEED;
        machine->is_parked = true;
        return false;
    }
    while (netfmt_remaining(&results)) {
        netfmt_reader result = netfmt_reader_of(netfmt_get_bytes(&results));
        amno_merge_partial_result(machine, &result);
        if (result.failed) netfmt_reader_fail(&results);
    }
    if (results.failed) amno_report_damage(machine);
    amno_leave_scope(search->scope, AMNO_CANCELLED, NULL);
    search->scope = NULL;
    return !results.failed;
}

static void begin_again_alone(amno_machine *machine, size_t depth) {
    const uint64_t now = machine->statistics.substitutions;
    machine->searches.shares_from =
        now + LEAST_SOLITUDE + SOLITUDE * (now - machine->searches.stack.items[depth].began);
    amno_cut_search(machine, depth);
}

static void take_answer(amno_machine *machine, size_t depth, netfmt_bytes answer) {
    const amno_search_kind *kind = machine->searches.stack.items[depth].kind;
    const netfmt_bytes kept = {netfmt_duplicate(answer.data, answer.length, 1), answer.length};
    amno_cut_search(machine, depth);
    if (kind->take) kind->take(machine, kept);
    free((void *)(uintptr_t)kept.data);
}

void amno_heed_verdicts(amno_machine *machine) {
    for (size_t depth = 0; depth < machine->searches.stack.count; depth++) {
        const amno_scope *scope = machine->searches.stack.items[depth].scope;
        netfmt_reader results;
        const amno_verdict verdict = scope ? amno_verdict_on(scope, &results) : AMNO_NO_VERDICT;
        if (verdict == AMNO_NO_VERDICT || verdict == AMNO_WHOLE) continue;
        if (scope->is_share)
            amno_end_share(machine, AMNO_SPOILED, NULL);
        else if (verdict == AMNO_ANSWERED)
            take_answer(machine, depth, netfmt_get_bytes(&results));
        else
            begin_again_alone(machine, depth);
        return;
    }
}

void amno_spoil_share(amno_machine *machine) {
    amno_drop_notices(&machine->events);
    amno_hash_clear(&machine->events.warned);
    amno_drop_nets(machine);
    machine->out_of_memory = false;
    machine->memory_culprit = AMNO_ABSENT;
}
