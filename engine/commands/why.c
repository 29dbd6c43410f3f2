#include "engine/commands/why.h"

#include "amno/why/forms.h"
#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/resources.h"
#include "engine/base/signals.h"
#include "engine/commands/show_output.h"
#include "netfmt/datalog/remember.h"

#include <math.h>
#include <stdlib.h>

// Graphviz takes minutes over many more, and nobody could read them.
enum { MOST_DRAWN_STEPS = 5000 };

static bool should_stop(void *deadline) {
    return engine_is_signalled() || engine_now() >= *(const double *)deadline;
}

static engine_status print(const netfmt_grammar *grammar, const amno_explanation *explanation, engine_format format) {
    netfmt_buffer text = {0}, error = {0};
    if (format == ENGINE_SVG && explanation->steps.count > MOST_DRAWN_STEPS)
        return engine_fail(ENGINE_FAILURE, "the tree has over %d steps, too many to draw: give a lower --depth",
                           MOST_DRAWN_STEPS);
    if (format == ENGINE_JSON)
        amno_put_why_json(grammar, explanation, &text);
    else if (format == ENGINE_DOT || format == ENGINE_SVG)
        amno_put_why_graph(grammar, explanation, &text);
    else
        amno_put_why_text(grammar, explanation, &text);
    if (format != ENGINE_SVG) return engine_output(&text);
    const bool is_drawn = engine_write_picture(netfmt_bytes_of(&text), &error);
    free(text.items);
    return is_drawn || error.count == 0 ? ENGINE_SUCCESS : engine_fail_with(ENGINE_FAILURE, &error);
}

engine_status engine_why(const engine_options *options, double started) {
    double deadline = options->time_limit > 0 ? started + options->time_limit : HUGE_VAL;
    amno_question question = {NETFMT_NONE, engine_depth_of_why(options), .should_stop = should_stop, &deadline,
                              engine_now};
    netfmt_flogol_request request = engine_request_of(options);
    request.pair = options->relation;
    request.pair_relation = &question.pair;
    netfmt_buffer messages = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&request, &messages);
    engine_report(&messages);
    if (!grammar) return ENGINE_FAILURE;
    netfmt_remember_cycles(grammar, false);
    engine_catch_signals();
    amno_budget budget = {(int64_t)(options->memory_limit ? options->memory_limit : engine_default_memory(1)) -
                          (int64_t)engine_resident_memory()};
    question.budget = &budget;
    amno_explanation explanation = amno_explain(grammar, &question);
    const engine_status status = print(grammar, &explanation, (engine_format)options->format);
    netfmt_buffer remarks = {0};
    const bool is_whole = amno_put_why_remarks(&explanation, &remarks);
    engine_report(&remarks);
    const engine_status ending = explanation.has_error ? ENGINE_FAILURE : is_whole ? status : ENGINE_INCOMPLETE;
    amno_explanation_free(&explanation);
    netfmt_grammar_free(grammar);
    return status == ENGINE_SUCCESS ? ending : status;
}
