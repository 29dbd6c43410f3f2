#include "amno/why/why.h"

#include "amno/why/failure.h"
#include "amno/why/proof.h"

enum { TURN = 1 << 14, SHARE_OF_A_FIXPOINT = 16 };

void amno_explanation_free(amno_explanation *explanation) {
    for (size_t i = 0; i < explanation->steps.count; i++) free(explanation->steps.items[i].values.items);
    free(explanation->steps.items);
    free(explanation->diagnostics.items);
}

static void free_inquiry(amno_inquiry *inquiry) {
    amno_machine_free(inquiry->machine);
    free(inquiry->frozen.items);
    free(inquiry->unbound.items);
    amno_hash_clear(&inquiry->rows);
}

static bool remembers(const netfmt_grammar *grammar) {
    for (size_t i = 0; i < grammar->relations.count; i++)
        if (netfmt_keeps_answers(grammar->relations.items[i].kind)) return true;
    return false;
}

// Both calls are on the same points, and so each tests the answers of the other.
static void ask_both(amno_inquiry *inquiry, uint32_t first, uint32_t second) {
    amno_ask_element(inquiry, amno_call_of(inquiry, second), NULL, 0, false);
    if (first != NETFMT_NONE) amno_ask_first(inquiry, first);
}

// With the pair's values known, the query usually ends at once, but may be endless where a run is not. And many calls
// with known points can cost far more than a whole fixpoint, which may itself be endless. So the two take turns.
static amno_inquiry_end find_answer(amno_inquiry *inquiry, amno_values *values, uint32_t *numbered) {
    const netfmt_grammar *grammar = inquiry->machine->program->grammar;
    const uint32_t pair = inquiry->question->pair;
    ask_both(inquiry, pair, grammar->query);
    if (pair == NETFMT_NONE) return amno_find_first(inquiry, UINT64_MAX, values, numbered);
    amno_explanation own = {0};
    amno_budget half = {inquiry->question->budget ? inquiry->question->budget->remaining / 2 : INT64_MAX};
    amno_inquiry whole = {.question = inquiry->question,
                          &own,
                          amno_machine_new(inquiry->machine->program, &half),
                          inquiry->frozen_point,
                          .is_reporting = true};
    whole.machine->ages = inquiry->machine->ages;
    ask_both(&whole, grammar->query, pair);
    const double share = remembers(grammar) ? SHARE_OF_A_FIXPOINT : 1;
    amno_inquiry_end end = AMNO_TIRED, whole_end = AMNO_TIRED;
    for (double credit = 0, since = inquiry->question->now();
         end == AMNO_TIRED && !inquiry->explanation->is_cut_short;) {
        const bool is_turn_of_whole = credit > 0 && whole_end == AMNO_TIRED && !own.is_cut_short;
        if (is_turn_of_whole) whole_end = amno_find_first(&whole, TURN, values, numbered);
        if (!is_turn_of_whole) end = amno_find_first(inquiry, TURN, values, numbered);
        if (is_turn_of_whole && (whole_end == AMNO_SATISFIED || !own.is_undecided)) end = whole_end;
        const double now = inquiry->question->now();
        credit += (now - since) * (is_turn_of_whole ? -1 : share);
        since = now;
    }
    inquiry->spent += whole.spent;
    free_inquiry(&whole);
    amno_explanation_free(&own);
    return end;
}

// It is the pair itself that fails, if that has no answer.
static void explain_no_answer(amno_inquiry *inquiry, amno_subject query, amno_values *values) {
    const uint32_t pair = inquiry->question->pair;
    const netfmt_rule open = {.point_count = query.inputs + query.outputs};
    uint32_t numbered = 0;
    if (pair != NETFMT_NONE) amno_ask_element(inquiry, amno_call_of(inquiry, pair), NULL, 0, false);
    const bool is_given =
        pair != NETFMT_NONE && amno_find_first(inquiry, UINT64_MAX, values, &numbered) == AMNO_SATISFIED;
    if (!is_given) amno_ask_rule(inquiry, &open, NULL, 0, false, 0);
    if (is_given || amno_find_first(inquiry, UINT64_MAX, values, &numbered) == AMNO_SATISFIED)
        amno_explain_failure(inquiry, is_given || pair == NETFMT_NONE ? query : amno_call_of(inquiry, pair),
                             values->items);
}

amno_explanation amno_explain(netfmt_grammar *grammar, const amno_question *question) {
    NETFMT_PUSH(grammar->constructors, (netfmt_constructor){"_", 1});
    amno_program *program = amno_program_new(grammar, &(amno_options){.drops_repeats = true});
    amno_explanation explanation = {0};
    amno_hash_map ages = {0};
    amno_inquiry inquiry = {.question = question,
                            &explanation,
                            amno_machine_new(program, question->budget),
                            (uint32_t)grammar->constructors.count - 1,
                            .is_reporting = true};
    inquiry.machine->ages = &ages;
    const amno_subject query = amno_call_of(&inquiry, grammar->query);
    amno_values values = {0};
    uint32_t numbered = 0;
    const amno_inquiry_end end = find_answer(&inquiry, &values, &numbered);
    inquiry.is_reporting = false;
    explanation.is_undecided &= end == AMNO_EXHAUSTED;
    if (end == AMNO_SATISFIED) amno_prove(&inquiry, query, values.items, numbered, 0, question->depth);
    if (end == AMNO_EXHAUSTED && !explanation.is_undecided) explain_no_answer(&inquiry, query, &values);
    free(values.items);
    free_inquiry(&inquiry);
    amno_hash_clear(&ages);
    amno_program_free(program);
    return explanation;
}
