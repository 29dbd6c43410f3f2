// Driving the product's machine through its public interface, in each mode.
#include "amno/amno.h"
#include "netfmt/answer/answer_text.h"
#include "tests/compare/compare.h"
#include "tests/compare/fork_tasks.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_OVERDRAFT = 10000 };

const char *const mode_names[MODE_TOTAL] = {
#define X(name, spelling) spelling,
    MODES(X)
#undef X
};

typedef struct {
    amno_options options;
    uint32_t most_fuel;                   // for one call of amno_run
    uint32_t split_percent, fork_percent; // of the pauses
    uint32_t pauses_between_saves;        // at most; 0 for no saves
} schedule;

typedef struct {
    char *line;
    netfmt_buffer bytes;
} answer;

// The two sides have a grammar and a program each, as two ranks do.
typedef struct {
    amno_program *programs[2];
    amno_machine *machines[2];
    amno_budget *budget;
    fork_tasks forks;
    netfmt_printer *printer;
    NETFMT_VECTOR(answer) answers;
    netfmt_buffer bundle;
    uint64_t random;
    fault planted;
    product_result result;
} session;

static schedule schedule_of(mode chosen, uint64_t *random) {
    schedule plan = {.most_fuel = 1000};
    switch (chosen) {
    case MODE_PLAIN: plan.options.interpret = true; break;
    case MODE_NATIVE: plan.options.hot_after = 1; break;
    case MODE_NATIVE_MIXED:
        plan.options.hot_after = random_below(random, 2) ? 1 : 2 + random_below(random, 4);
        plan.options.collect_always = random_below(random, 3) == 0;
        plan.most_fuel = 1 + random_below(random, 16);
        plan.split_percent = 50 * random_below(random, 3);
        plan.pauses_between_saves = random_below(random, 20);
        plan.fork_percent = random_below(random, 101);
        break;
    case MODE_COUNT: plan.options = (amno_options){.count_only = true, .hot_after = random_below(random, 3)}; break;
    case MODE_COLLECT: plan.options.collect_always = true; break;
    case MODE_SPLIT: plan = (schedule){.most_fuel = 1, .split_percent = 100}; break;
    case MODE_FORK: plan = (schedule){.most_fuel = 1, .fork_percent = 100}; break;
    case MODE_SAVE: plan = (schedule){.most_fuel = 1, .pauses_between_saves = 2 + random_below(random, 8)}; break;
    case MODE_TRACE: plan.options.trace = true; break;
    case MODE_DISTINCT:
        plan =
            (schedule){.options.drops_repeats = true, .most_fuel = 30, .split_percent = 30 * random_below(random, 2)};
        plan.options.hot_after = random_below(random, 3);
        break;
    case MODE_BREADTH: plan.options.search = AMNO_BREADTH; break;
    case MODE_BEST: plan.options.search = AMNO_BEST; break;
    case MODE_FIRST_FAIL: plan.options.select = AMNO_FIRST_FAIL; break;
    case MODE_OPTIMUM:
        plan.options.goal = random_below(random, 2) ? AMNO_MINIMIZE : AMNO_MAXIMIZE;
        plan.most_fuel = 20;
        plan.split_percent = 50 * random_below(random, 2);
        break;
    case MODE_MIXED:
        plan.options.search = random_below(random, 2) ? AMNO_DEPTH : AMNO_BREADTH + random_below(random, 2);
        plan.options.select = random_below(random, 5) ? AMNO_FLOW : AMNO_FIRST_FAIL;
        plan.options.collect_always = random_below(random, 2);
        plan.most_fuel = 1 + random_below(random, 12);
        plan.split_percent = random_below(random, 70);
        plan.pauses_between_saves = random_below(random, 30);
        plan.fork_percent = random_below(random, 101);
        break;
    default: break;
    }
    plan.options.compile_at_once = random_below(random, 3) > 0;
    return plan;
}

// The grammar is a private copy, so this may write where its pointers say not to.
static void plant_fault(netfmt_grammar *grammar, fault planted) {
    for (size_t i = 0; i < grammar->relations.count; i++) {
        const netfmt_relation *relation = &grammar->relations.items[i];
        for (uint32_t r = 0; relation->kind == NETFMT_RULES && r < relation->rule_count; r++)
            for (uint32_t e = 0; e < relation->rules[r].element_count; e++) {
                netfmt_element *element = (netfmt_element *)(uintptr_t)&relation->rules[r].elements[e];
                if (planted == FAULT_LOOSE_COMPARISON && element->kind == NETFMT_SYSTEM && element->id == NETFMT_LESS)
                    element->id = NETFMT_LESS_EQUAL;
                if (planted == FAULT_WEAK_EDGE && element->kind == NETFMT_DIFFERENCE && element->inputs == 4)
                    ((uint32_t *)(uintptr_t)element->points)[3] = element->points[1];
            }
    }
}

static netfmt_grammar *copy_grammar(const netfmt_grammar *grammar, fault planted) {
    netfmt_buffer bytes = {0};
    netfmt_grammar_encode(grammar, &bytes);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&bytes));
    netfmt_grammar *copy = netfmt_grammar_decode(&reader);
    free(bytes.items);
    if (!copy) abort();
    plant_fault(copy, planted);
    return copy;
}

static void complain(session *run, const char *what, netfmt_bytes more) {
    snprintf(run->result.complaint, sizeof run->result.complaint, "%s%.*s", what, (int)more.length,
             more.length ? (const char *)more.data : "");
}

static void keep_answer(session *run, netfmt_bytes bytes) {
    netfmt_buffer line = {0}, copy = {0};
    if (!netfmt_put_answer(run->printer, bytes, &line)) {
        complain(run, "a malformed answer", (netfmt_bytes){0});
        free(line.items);
        return;
    }
    line.items[line.count - 1] = 0;
    netfmt_put(&copy, bytes.data, bytes.length);
    NETFMT_PUSH(run->answers, (answer){(char *)line.items, copy});
}

// With a goal, the one answer kept is the best so far, and both machines are told of it.
static void keep_best(session *run, netfmt_bytes bytes) {
    if (run->answers.count) {
        if (amno_rank_answers(run->programs[0], bytes, netfmt_bytes_of(&run->answers.items[0].bytes)) >= 0)
            complain(run, "an answer that is no better than the bound", (netfmt_bytes){0});
        free(run->answers.items[0].line);
        free(run->answers.items[0].bytes.items);
        run->answers.count = 0;
    }
    keep_answer(run, bytes);
    for (uint32_t side = 0; side < 2 && run->answers.count; side++)
        amno_offer_bound(run->machines[side], netfmt_bytes_of(&run->answers.items[0].bytes));
}

static void note_undecided(session *run, netfmt_bytes message) {
    static const char opening[] = "type error";
    run->result.undecided = true;
    run->result.raised_type_error |=
        message.length >= strlen(opening) && !memcmp(message.data, opening, strlen(opening));
}

static bool split(session *run, uint32_t side) {
    run->bundle.count = 0;
    if (!amno_split(run->machines[side], true, &run->bundle)) return false;
    if (run->planted == FAULT_LOST_BUNDLE && random_below(&run->random, 20) == 0) return false;
    amno_give(run->machines[1 - side], netfmt_bytes_of(&run->bundle));
    return true;
}

static void retire(session *run, uint32_t side) {
    run->result.answers += amno_statistics_of(run->machines[side])->answers;
    run->result.nodes += amno_statistics_of(run->machines[side])->nodes;
    run->result.substitutions += amno_statistics_of(run->machines[side])->substitutions;
    amno_machine_free(run->machines[side]);
}

// A saved machine keeps its work, so now and then it goes on in place of the fresh one.
static void save_and_restore(session *run, uint32_t side) {
    run->bundle.count = 0;
    fork_tasks_recall(&run->forks);
    amno_save(run->machines[side], &run->bundle);
    if (random_below(&run->random, 4) == 0) return;
    retire(run, side);
    run->machines[side] = amno_machine_new(run->programs[random_below(&run->random, 2)], run->budget);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&run->bundle));
    while (netfmt_remaining(&reader)) amno_give(run->machines[side], netfmt_get_bytes(&reader));
    if (reader.failed) complain(run, "a malformed save", (netfmt_bytes){0});
}

static void maybe_fork(session *run, const schedule *plan, amno_machine *owner) {
    if (random_below(&run->random, 100) < plan->fork_percent)
        fork_tasks_fork(&run->forks, owner, run->programs[random_below(&run->random, 2)]);
}

static void tend_forks(session *run, const schedule *plan, amno_machine *owner) {
    maybe_fork(run, plan, owner);
    for (uint32_t turns = random_below(&run->random, 4); turns && run->forks.away.count; turns--) {
        amno_machine *machine = fork_tasks_run(&run->forks, random_below(&run->random, (uint32_t)run->forks.away.count),
                                               1 + random_below(&run->random, plan->most_fuel));
        if (machine) maybe_fork(run, plan, machine);
    }
}

static void drive(session *run, const schedule *plan, uint64_t most_steps) {
    bool busy[2] = {true, false};
    uint64_t steps = 0, saves = 0, pauses_left = 1;
    for (uint32_t side = 0; (busy[0] || busy[1]) && steps < most_steps && !*run->result.complaint; side = 1 - side) {
        if (!busy[side]) continue;
        const int64_t given = 1 + random_below(&run->random, plan->most_fuel);
        int64_t fuel = given;
        const amno_event event = amno_run(run->machines[side], &fuel);
        // After a type error, the search for something that rejects the net may take far more than was given.
        if (run->result.keeps_flow_order && fuel < -MOST_OVERDRAFT) fuel = -MOST_OVERDRAFT;
        steps += fuel < given ? (uint64_t)(given - fuel) : 1;
        fork_tasks_drop_abandoned(&run->forks, run->machines[side]);
        switch (event.kind) {
        case AMNO_IDLE: busy[side] = false; continue;
        case AMNO_ANSWER: (plan->options.goal ? keep_best : keep_answer)(run, event.bytes); break;
        case AMNO_UNDECIDED: note_undecided(run, event.bytes); break;
        case AMNO_NO_MEMORY: return;
        case AMNO_ERROR: complain(run, "the machine stopped: ", event.bytes); continue;
        default: break;
        }
        if (random_below(&run->random, 100) < plan->split_percent && split(run, side)) busy[1 - side] = true;
        if (plan->fork_percent) tend_forks(run, plan, run->machines[side]);
        if (plan->pauses_between_saves && --pauses_left == 0) {
            save_and_restore(run, side);
            // A restored inner search may begin again, so the gaps must grow until it can end.
            pauses_left = 1 + random_below(&run->random, plan->pauses_between_saves) + saves * saves / 4000;
            saves++;
        }
    }
    run->result.finished = !busy[0] && !busy[1];
    run->result.forks = run->forks.made;
    if (run->result.finished && run->forks.away.count) complain(run, "a fork outlives its net", (netfmt_bytes){0});
}

static int compare_answers(const void *left, const void *right) {
    return strcmp(((const answer *)left)->line, ((const answer *)right)->line);
}

// Repeats are told by their bytes, so equal lines must have equal bytes.
static void hand_over_lines(session *run) {
    answer *answers = run->answers.items;
    if (answers) qsort(answers, run->answers.count, sizeof *answers, compare_answers);
    for (size_t i = 1; answers && i < run->answers.count; i++) {
        const netfmt_buffer *a = &answers[i - 1].bytes, *b = &answers[i].bytes;
        if (compare_answers(&answers[i - 1], &answers[i]) == 0 &&
            (a->count != b->count || (a->count && memcmp(a->items, b->items, a->count) != 0)))
            complain(run, "two encodings of ", (netfmt_bytes){(uint8_t *)answers[i].line, strlen(answers[i].line)});
    }
    for (size_t i = 0; answers && i < run->answers.count; i++) {
        NETFMT_PUSH(run->result.lines, answers[i].line);
        free(answers[i].bytes.items);
    }
    free(answers);
}

product_result run_product(const netfmt_grammar *grammar, mode chosen, const settings *options, uint64_t work) {
    session run = {
        .random = options->seed * MODE_TOTAL + chosen, .planted = options->planted, .forks.budget = {4 << 20}};
    const schedule plan = schedule_of(chosen, &run.random);
    run.result.maximizes = plan.options.goal == AMNO_MAXIMIZE;
    run.result.keeps_flow_order = plan.options.search != AMNO_BEST && plan.options.select == AMNO_FLOW;
    // A search that rightly never ends may square a number at each step.
    amno_budget budget = {4 << 20};
    if (!run.result.keeps_flow_order) run.budget = &budget;
    run.printer = netfmt_printer_new(netfmt_signature_of(grammar), NETFMT_FORMAT_FLG);
    netfmt_grammar *grammars[2];
    for (uint32_t side = 0; side < 2; side++) {
        grammars[side] = copy_grammar(grammar, options->planted);
        run.programs[side] = amno_program_new(grammars[side], &plan.options);
        run.machines[side] = amno_machine_new(run.programs[side], run.budget);
    }
    amno_pack_query(run.programs[0], &run.bundle);
    amno_give(run.machines[0], netfmt_bytes_of(&run.bundle));

    // A strategy with its own order may rightly never end, on a net that grows and makes each step slower.
    drive(&run, &plan, run.result.keeps_flow_order ? 100000 + 300 * work : 1000 + 3 * work);

    hand_over_lines(&run);
    fork_tasks_free(&run.forks);
    for (uint32_t side = 0; side < 2; side++) retire(&run, side);
    for (uint32_t side = 0; side < 2; side++) {
        amno_program_free(run.programs[side]);
        netfmt_grammar_free(grammars[side]);
    }
    netfmt_printer_free(run.printer);
    free(run.bundle.items);
    return run.result;
}
