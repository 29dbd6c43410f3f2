// Runs nets for a short while as a worker would, for the targets that reach the machine.
#pragma once

#include "amno/amno.h"
#include "netfmt/answer/answer_text.h"

#include <assert.h>
#include <stdlib.h>

enum { FUZZ_FUEL = 100, FUZZ_MEMORY = 4 << 20, FUZZ_EVENTS = 200 };

static inline void give_each(amno_machine *machine, netfmt_bytes bundles) {
    for (netfmt_reader reader = netfmt_reader_of(bundles); netfmt_remaining(&reader);)
        amno_give(machine, netfmt_get_bytes(&reader));
}

// Gives the last event. Each answer must be printable, and each message must have a place.
static inline amno_event_kind run_briefly(amno_machine *machine, const netfmt_grammar *grammar) {
    netfmt_printer *printer = netfmt_printer_new(netfmt_signature_of(grammar), NETFMT_FORMAT_FLG);
    netfmt_buffer line = {0};
    int64_t fuel = FUZZ_FUEL;
    amno_event event = {.kind = AMNO_ANSWER};
    for (int i = 0; i < FUZZ_EVENTS && event.kind >= AMNO_ANSWER && event.kind <= AMNO_TRACE; i++) {
        event = amno_run(machine, &fuel);
        line.count = 0;
        const bool is_sound = event.kind != AMNO_ANSWER || netfmt_put_answer(printer, event.bytes, &line);
        assert(is_sound && event.position.source < grammar->sources.count);
    }
    free(line.items);
    netfmt_printer_free(printer);
    return event.kind;
}

// Runs the bundles, each written through netfmt_put_bytes; then splits, saves, and goes on in a second machine.
static inline void run_bundles(const netfmt_grammar *grammar, amno_program *program, netfmt_bytes bundles) {
    amno_budget budget = {FUZZ_MEMORY - amno_remembered_bytes(program)};
    amno_machine *first = amno_machine_new(program, &budget);
    give_each(first, bundles);
    if (run_briefly(first, grammar) != AMNO_ERROR) {
        amno_machine *second = amno_machine_new(program, &budget);
        netfmt_buffer split = {0}, saved = {0};
        if (amno_split(first, true, &split)) amno_give(second, netfmt_bytes_of(&split));
        amno_save(first, &saved);
        give_each(second, netfmt_bytes_of(&saved));
        run_briefly(second, grammar);
        amno_machine_free(second);
        free(split.items);
        free(saved.items);
    }
    amno_machine_free(first);
    assert(budget.remaining == FUZZ_MEMORY - amno_remembered_bytes(program));
}

static inline void run_query(const netfmt_grammar *grammar) {
    amno_program *program = amno_program_new(grammar, &(amno_options){0});
    netfmt_buffer query = {0}, bundles = {0};
    amno_pack_query(program, &query);
    netfmt_put_bytes(&bundles, netfmt_bytes_of(&query));
    run_bundles(grammar, program, netfmt_bytes_of(&bundles));
    amno_program_free(program);
    free(query.items);
    free(bundles.items);
}
