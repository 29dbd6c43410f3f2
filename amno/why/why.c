#include "amno/why/why.h"

#include "amno/why/failure.h"
#include "amno/why/proof.h"

enum { TURN = 1 << 14, TURNS_OF_THE_WHOLE = 32 };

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

static void ask_query(amno_inquiry *inquiry, amno_subject query) {
    amno_ask_element(inquiry, query, NULL, 0, false);
    if (inquiry->question->pair != NETFMT_NONE) amno_ask_first(inquiry, inquiry->question->pair);
}

// Calls with known points can cost far more than the whole fixpoint, which would then answer them all. But that may be
// endless, so the two take turns. Returns AMNO_TIRED if the pair is still to be asked.
static amno_inquiry_end race_whole_query(amno_inquiry *inquiry, amno_subject query, amno_values *values,
                                         uint32_t *numbered) {
    amno_explanation own = {0};
    amno_budget half = {inquiry->question->budget ? inquiry->question->budget->remaining / 2 : INT64_MAX};
    amno_inquiry whole = {.question = inquiry->question, &own, amno_machine_new(inquiry->machine->program, &half)};
    whole.machine->ages = inquiry->machine->ages;
    amno_ask_element(&whole, query, NULL, 0, false);
    ask_query(inquiry, query);
    amno_inquiry_end end = AMNO_TIRED;
    do end = amno_find_first(inquiry, TURN, values, numbered);
    while (end == AMNO_TIRED && amno_pursue(&whole, TURNS_OF_THE_WHOLE * TURN, (amno_answer_taker){0}) == AMNO_TIRED &&
           !own.is_cut_short && !inquiry->explanation->is_cut_short);
    inquiry->spent += whole.spent;
    free_inquiry(&whole);
    amno_explanation_free(&own);
    return end;
}

static amno_inquiry_end find_answer(amno_inquiry *inquiry, amno_subject query, amno_values *values,
                                    uint32_t *numbered) {
    const bool races = inquiry->question->pair != NETFMT_NONE && remembers(inquiry->machine->program->grammar);
    const amno_inquiry_end end = races ? race_whole_query(inquiry, query, values, numbered) : AMNO_TIRED;
    if (end != AMNO_TIRED) return end;
    ask_query(inquiry, query);
    return amno_find_first(inquiry, UINT64_MAX, values, numbered);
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
    const amno_inquiry_end end = find_answer(&inquiry, query, &values, &numbered);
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
