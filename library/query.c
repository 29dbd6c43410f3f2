// A query's life: it is compiled, runs or is explained, and hands out its answers one by one.
#include "amno/why/forms.h"
#include "engine/base/clock.h"
#include "engine/base/resources.h"
#include "library/search.h"
#include "library/session.h"
#include "library/shelter.h"
#include "library/value.h"
#include "netfmt/answer/place_names.h"
#include "netfmt/datalog/remember.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

struct libamno_query {
    engine_job job;
    const char **names;
    netfmt_printer *printer;
    netfmt_term_query term;
    bool explains;
    amno_question question;
    amno_budget budget;
    double deadline;
    atomic_bool is_cancelled;

    library_search *search;
    libamno_status ending; // LIBAMNO_OK while the search goes on
    netfmt_buffer messages, batch;
    netfmt_reader unread; // of the batch

    bool has_answer;
    netfmt_bytes answer;
    netfmt_buffer text;
    libamno_value *places; // or NULL, until they are asked for
    netfmt_arena arena;    // of those
};

typedef struct {
    const char *text, *pair;
    bool explains;
    libamno_query *query;
} asking;

static uint32_t count_cores(void) {
    cpu_set_t allowed;
    const uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint64_t)CPU_COUNT(&allowed) : 1;
    const uint64_t quota = engine_group_cores("");
    return (uint32_t)(quota < cores ? quota : cores);
}

static bool check_goal(libamno_session *session, const engine_job *job) {
    const engine_options *options = &session->options;
    if (options->minimize.count && options->maximize.count)
        return library_refuse(session, "minimize and maximize exclude each other");
    if (job->settings.goal && options->all)
        return library_refuse(session, "only a run of amno gives all the best answers: unset 'all'");
    const uint32_t outputs = netfmt_signature_of(job->grammar).outputs,
                   stray = netfmt_stray_place(&job->settings.objectives, outputs);
    return stray == NETFMT_NONE ||
           library_refuse(session, "the goal names output %u, but the query has %u", stray, outputs);
}

static bool should_stop(void *context) {
    const libamno_query *query = context;
    return atomic_load(&query->is_cancelled) || engine_now() >= query->deadline;
}

static void start(libamno_query *query, const engine_options *options) {
    netfmt_grammar *grammar = query->job.grammar;
    netfmt_remember_cycles(grammar, !query->explains && !engine_machine_options(&query->job.settings).drops_repeats);
    query->budget.remaining = (int64_t)(options->memory_limit ? options->memory_limit : engine_default_memory(1));
    query->deadline = options->time_limit > 0 ? engine_now() + options->time_limit : HUGE_VAL;
    query->question = (amno_question){
        query->question.pair, engine_depth_of_why(options), &query->budget, should_stop, query, engine_now};
    if (query->explains) return;
    query->names = netfmt_query_names(grammar);
    for (size_t at = 0, place = 0; at < query->term.variables.count; at += strlen(query->names[place++]) + 1)
        query->names[place] = (const char *)query->term.variables.items + at;
    query->printer = netfmt_printer_new(netfmt_signature_of(grammar), NETFMT_FORMAT_FLG);
    query->search = library_search_start(&(library_search_setup){
        &query->job, &query->budget, query->deadline, options->threads ? (uint32_t)options->threads : count_cores(),
        options->interpret, &query->is_cancelled});
}

static bool ask(libamno_session *session, void *context) {
    asking *self = context;
    libamno_query *query = self->query = netfmt_allocate(1, sizeof *query);
    query->explains = self->explains;
    query->question.pair = NETFMT_NONE;
    netfmt_flogol_request request = library_request_of(session, NETFMT_COMPILE_QUERY);
    request.query = self->text;
    request.term = &query->term;
    request.pair = self->pair;
    request.pair_relation = &query->question.pair;
    query->job.grammar = netfmt_flogol_load(&request, &session->messages);
    query->job.settings = engine_settings_of(&session->options);
    query->job.settings.has_dump = true; // so that answers are not printed
    if (!query->job.grammar || (!self->explains && !check_goal(session, &query->job))) return false;
    start(query, &session->options);
    return true;
}

static libamno_status open_query(libamno_session *session, asking self, libamno_query **query) {
    const libamno_status status = library_call(session, ask, &self);
    if (status == LIBAMNO_ERROR) libamno_close(self.query);
    *query = status == LIBAMNO_OK ? self.query : NULL;
    return status;
}

libamno_status libamno_ask(libamno_session *session, const char *text, libamno_query **query) {
    return open_query(session, (asking){.text = text}, query);
}

libamno_status libamno_why(libamno_session *session, const char *text, const char *pair, libamno_query **query) {
    return open_query(session, (asking){text, pair, true, NULL}, query);
}

static void terminate(netfmt_buffer *text) {
    NETFMT_PUSH(*text, 0);
    text->count--;
}

static void explain(void *context) {
    libamno_query *query = context;
    amno_explanation explanation = amno_explain(query->job.grammar, &query->question);
    amno_put_why_text(query->job.grammar, &explanation, &query->text);
    query->has_answer = query->text.count > 0;
    query->text.count -= query->has_answer; // its line feed
    const bool is_whole = amno_put_why_remarks(&explanation, &query->messages);
    query->ending = explanation.has_error ? LIBAMNO_ERROR : is_whole ? LIBAMNO_DONE : LIBAMNO_INCOMPLETE;
    amno_explanation_free(&explanation);
    terminate(&query->text);
    terminate(&query->messages);
}

static void refill(void *context) {
    static const libamno_status endings[] = {LIBAMNO_OK, LIBAMNO_DONE, LIBAMNO_INCOMPLETE, LIBAMNO_ERROR,
                                             LIBAMNO_NO_MEMORY};
    libamno_query *query = context;
    query->batch.count = 0;
    while (query->batch.count == 0 && query->ending == LIBAMNO_OK)
        query->ending = endings[library_search_collect(query->search, &query->batch, &query->messages)];
    query->unread = netfmt_reader_of(netfmt_bytes_of(&query->batch));
    terminate(&query->messages);
}

static void break_down(libamno_query *query) {
    if (query->search) library_search_abandon(query->search);
    query->ending = LIBAMNO_NO_MEMORY;
    query->unread = (netfmt_reader){0};
    query->has_answer = false;
}

// After a cancellation only the best answer so far is still given, since the others could be any number.
static bool drops_answers(const libamno_query *query) {
    return atomic_load(&query->is_cancelled) && !query->job.settings.goal;
}

libamno_status libamno_next(libamno_query *query) {
    query->has_answer = false;
    query->text.count = 0;
    query->places = NULL;
    netfmt_arena_free(&query->arena);
    if (query->explains && query->ending == LIBAMNO_OK && !library_shelter(explain, query)) break_down(query);
    bool has_dropped = false;
    while (!query->has_answer) {
        if (netfmt_remaining(&query->unread) && drops_answers(query)) {
            query->unread.at = query->unread.end;
            has_dropped = true;
        } else if (netfmt_remaining(&query->unread)) {
            query->answer = netfmt_get_bytes(&query->unread);
            query->has_answer = true;
        } else if (query->ending != LIBAMNO_OK) {
            break;
        } else if (!netfmt_try(refill, query)) {
            break_down(query);
        }
    }
    if (query->has_answer) return LIBAMNO_OK;
    const bool is_cut = query->ending == LIBAMNO_INCOMPLETE || (query->ending == LIBAMNO_DONE && has_dropped);
    if (is_cut && atomic_load(&query->is_cancelled)) query->ending = LIBAMNO_CANCELLED;
    return query->ending;
}

bool libamno_is_ready(const libamno_query *query) {
    return netfmt_remaining(&query->unread) || query->ending != LIBAMNO_OK;
}

void libamno_cancel(libamno_query *query) {
    atomic_store(&query->is_cancelled, true);
}

static void free_query(void *context) {
    libamno_query *query = context;
    if (query->search && !library_search_free(query->search)) return;
    if (query->printer) netfmt_printer_free(query->printer);
    if (query->job.grammar) netfmt_grammar_free(query->job.grammar);
    netfmt_arena_free(&query->arena);
    free((void *)query->names);
    free(query->term.variables.items);
    free(query->messages.items);
    free(query->batch.items);
    free(query->text.items);
    free(query);
}

void libamno_close(libamno_query *query) {
    if (query) (void)netfmt_try(free_query, query);
}

const char *libamno_query_messages(const libamno_query *query) {
    if (query->ending == LIBAMNO_NO_MEMORY) return NETFMT_NO_MEMORY_MESSAGE;
    return query->messages.count ? (const char *)query->messages.items : "";
}

uint32_t libamno_inputs(const libamno_query *query) {
    return query->explains ? 0 : netfmt_signature_of(query->job.grammar).inputs;
}

uint32_t libamno_outputs(const libamno_query *query) {
    return query->explains ? 0 : netfmt_signature_of(query->job.grammar).outputs;
}

const char *libamno_place_name(const libamno_query *query, uint32_t place) {
    return place < libamno_inputs(query) + libamno_outputs(query) ? query->names[place] : NULL;
}

// As a term again: `x=1 & y=2 & 3`. False if the answer has difference edges, which only a graph can show.
static bool put_bindings(libamno_query *query) {
    const netfmt_signature signature = netfmt_signature_of(query->job.grammar);
    netfmt_reader in = netfmt_reader_of(query->answer);
    for (uint32_t place = 0; place < signature.inputs + signature.outputs; place++) {
        if (place > 0) netfmt_put_text(&query->text, place <= signature.inputs ? " & " : ",");
        if (place < signature.inputs) netfmt_put_format(&query->text, "%s=", query->names[place]);
        (void)netfmt_put_value(query->printer, &in, &query->text);
    }
    if (query->text.count == 0) netfmt_put_text(&query->text, "yes");
    return !netfmt_remaining(&in);
}

static void print_answer(void *context) {
    libamno_query *query = context;
    if (!query->term.is_term || !put_bindings(query)) {
        query->text.count = 0;
        if (netfmt_put_answer(query->printer, query->answer, &query->text)) query->text.count--;
    }
    terminate(&query->text);
}

const char *libamno_text(libamno_query *query) {
    if (query->has_answer && query->text.count == 0 && !netfmt_try(print_answer, query)) break_down(query);
    return query->has_answer ? (const char *)query->text.items : NULL;
}

static void decode_answer(void *context) {
    libamno_query *query = context;
    query->places = library_decode(netfmt_signature_of(query->job.grammar), query->answer, &query->arena);
}

const libamno_value *libamno_value_at(libamno_query *query, uint32_t place) {
    if (query->explains) return NULL;
    if (query->has_answer && !query->places && !netfmt_try(decode_answer, query)) break_down(query);
    return query->has_answer ? libamno_item(query->places, place) : NULL;
}
