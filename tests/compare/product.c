// Driving the product's machine through its public interface, in each mode.
#include "tests/compare/session.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_OVERDRAFT = 10000, MOST_OVERDRAFT_OF_PROBES = 30 };
// Fixed, so that a new mode leaves the runs of known seeds as they are.
enum { SEED_STRIDE = 17 };

const char *const mode_names[MODE_TOTAL] = {
#define X(name, spelling) spelling,
    MODES(X)
#undef X
};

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
    case MODE_TEAM:
    case MODE_FAIR_TEAM:
        if (chosen == MODE_FAIR_TEAM) plan.options.search = random_below(random, 3) ? AMNO_BREADTH : AMNO_BEST;
        plan.options.workers = 2 + random_below(random, 3);
        plan.options.partitions_at_once = random_below(random, 4) > 0;
        plan.options.collect_always = random_below(random, 4) == 0;
        plan.options.hot_after = random_below(random, 3);
        plan.most_fuel = 1 + random_below(random, 6);
        plan.split_percent = random_below(random, 101);
        plan.pauses_between_saves = random_below(random, 2) ? random_below(random, 60) : 0;
        break;
    default: break;
    }
    plan.options.compile_at_once = random_below(random, 3) > 0;
    // Between two such saves a machine does not live until its first probe.
    plan.options.probes_at_once = plan.pauses_between_saves > 0;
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

void complain(session *run, const char *what, netfmt_bytes more) {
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

void retire_machine(session *run, amno_machine *machine) {
    const amno_statistics *statistics = amno_statistics_of(machine);
    run->result.answers += statistics->answers;
    run->result.nodes += statistics->nodes;
    run->result.substitutions += statistics->substitutions;
    run->result.shares += statistics->shares;
    run->result.partitions += statistics->partitions;
    amno_machine_free(machine);
}

// A saved machine keeps its work, so now and then it goes on in place of the fresh one.
static void save_and_restore(session *run, uint32_t side) {
    run->bundle.count = 0;
    fork_tasks_recall(&run->forks);
    amno_save(run->machines[side], &run->bundle);
    if (random_below(&run->random, 4) == 0) return;
    retire_machine(run, run->machines[side]);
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

amno_event_kind run_a_while(session *run, const schedule *plan, amno_machine *machine, uint64_t *steps) {
    const int64_t given = 1 + random_below(&run->random, plan->most_fuel);
    int64_t fuel = given;
    const amno_event event = amno_run(machine, &fuel);
    // After a type error, the search for something that rejects the net may take far more than was given.
    const int64_t least = plan->options.probes_at_once ? -MOST_OVERDRAFT_OF_PROBES : -MOST_OVERDRAFT;
    if (run->result.keeps_flow_order && fuel < least) fuel = least;
    *steps += fuel < given ? (uint64_t)(given - fuel) : 1;
    if (event.kind == AMNO_ANSWER) (plan->options.goal ? keep_best : keep_answer)(run, event.bytes);
    if (event.kind == AMNO_UNDECIDED) note_undecided(run, event.bytes);
    if (event.kind == AMNO_ERROR) complain(run, "the machine stopped: ", event.bytes);
    return event.kind;
}

static void drive(session *run, const schedule *plan, uint64_t most_steps) {
    for (uint32_t side = 0; side < 2; side++) run->machines[side] = amno_machine_new(run->programs[side], run->budget);
    amno_give(run->machines[0], netfmt_bytes_of(&run->bundle));
    bool busy[2] = {true, false};
    uint64_t steps = 0, saves = 0, pauses_left = 1;
    for (uint32_t side = 0; (busy[0] || busy[1]) && steps < most_steps && !*run->result.complaint; side = 1 - side) {
        if (!busy[side]) continue;
        const amno_event_kind kind = run_a_while(run, plan, run->machines[side], &steps);
        fork_tasks_drop_abandoned(&run->forks, run->machines[side]);
        if (kind == AMNO_NO_MEMORY) break;
        busy[side] = kind != AMNO_IDLE;
        if (kind == AMNO_IDLE || kind == AMNO_ERROR) continue;
        if (random_below(&run->random, 100) < plan->split_percent && split(run, side)) busy[1 - side] = true;
        if (plan->fork_percent) tend_forks(run, plan, run->machines[side]);
        if (plan->pauses_between_saves && --pauses_left == 0) {
            save_and_restore(run, side);
            // A fair search begins a restored inner search again, so the gaps must grow until it can end.
            pauses_left = 1 + random_below(&run->random, plan->pauses_between_saves) + saves * saves / 4000;
            saves++;
        }
    }
    run->result.finished = !busy[0] && !busy[1];
    run->result.forks = run->forks.made;
    if (run->result.finished && run->forks.away.count) complain(run, "a fork outlives its net", (netfmt_bytes){0});
    fork_tasks_free(&run->forks);
    for (uint32_t side = 0; side < 2; side++) retire_machine(run, run->machines[side]);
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
        .random = options->seed * SEED_STRIDE + chosen, .planted = options->planted, .forks.budget = {4 << 20}};
    const schedule plan = schedule_of(chosen, &run.random);
    run.result.maximizes = plan.options.goal == AMNO_MAXIMIZE;
    run.result.keeps_flow_order = plan.options.search != AMNO_BEST && plan.options.select == AMNO_FLOW;
    // A search that rightly never ends may square a number at each step.
    amno_budget budget = {4 << 20};
    if (!run.result.keeps_flow_order) run.budget = &budget;
    run.printer = netfmt_printer_new(netfmt_signature_of(grammar), NETFMT_FORMAT_FLG);
    for (uint32_t side = 0; side < 2; side++) {
        run.grammars[side] = copy_grammar(grammar, options->planted);
        run.programs[side] = amno_program_new(run.grammars[side], &plan.options);
    }
    amno_pack_query(run.programs[0], &run.bundle);

    // A strategy with its own order may rightly never end, on a net that grows and makes each step slower.
    const uint64_t most_steps = run.result.keeps_flow_order ? 100000 + 300 * work : 1000 + 3 * work;
    (plan.options.workers ? drive_team : drive)(&run, &plan, most_steps);

    hand_over_lines(&run);
    for (uint32_t side = 0; side < 2; side++) {
        amno_program_free(run.programs[side]);
        netfmt_grammar_free(run.grammars[side]);
    }
    netfmt_printer_free(run.printer);
    free(run.bundle.items);
    return run.result;
}
