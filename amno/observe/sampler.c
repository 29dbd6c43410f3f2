#include "amno/observe/sampler.h"

#include "netfmt/authors.h"

enum {
    EXACT_STEPS = 2000,
    BURST_STEPS = 6,
    LONG_STEPS_IN_A_STEP = 4 * AMNO_STEPS_FOR_FUEL,
    SHORTEST_GAP = 64,
    LONGEST_GAP = 1 << 15,
    GAPS_IN_A_RUN = 64,
    FRAMES_WALKED = 64
};

// A relation of the grammar, or NETFMT_NONE, and a position.
typedef struct {
    uint32_t relation;
    amno_value position;
} place;

typedef struct {
    place at;
    bool is_call; // else a failure
} burst_event;

struct amno_sampler {
    const amno_program *program;
    uint32_t *authors;
    netfmt_interner rows, stacks; // number the counts and the times
    NETFMT_VECTOR(amno_profile_row) counts;
    NETFMT_VECTOR(double) stack_seconds;

    uint64_t random, fuel, steps;
    int64_t gap;               // the fuel that is left of it
    uint32_t burst_steps;      // that are left
    uint64_t skipped, stepped; // substitutions, in the last gap and in this burst
    NETFMT_VECTOR(burst_event) burst;
    place running;       // the call that the last step made
    uint32_t row, stack; // of the last sample
    bool has_sample;
    double seconds; // that no sample has got yet
    amno_numbers frames;
};

amno_sampler *amno_sampler_new(const amno_program *program) {
    return netfmt_duplicate(&(amno_sampler){.program = program, netfmt_find_authors(program->grammar)}, 1,
                            sizeof(amno_sampler));
}

void amno_sampler_free(amno_sampler *sampler) {
    if (!sampler) return;
    netfmt_interner_free(&sampler->rows);
    netfmt_interner_free(&sampler->stacks);
    void *const blocks[] = {sampler->authors,     sampler->counts.items, sampler->stack_seconds.items,
                            sampler->burst.items, sampler->frames.items, sampler};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

void amno_attach_sampler(amno_machine *machine, amno_sampler *sampler) {
    machine->observer.sampler = sampler;
}

// The relations made from templates have no place in the grammar.
static uint32_t relation_at(const amno_sampler *sampler, uint32_t operation, amno_value position) {
    const amno_program *program = sampler->program;
    const bool is_written = operation >= AMNO_FIRST_RELATION && operation < program->operation_count;
    const uint32_t relation = is_written ? operation - AMNO_FIRST_RELATION : amno_writer_of(program, position);
    return relation == NETFMT_NONE ? relation : sampler->authors[relation];
}

// The code of a relation also has the elements that were inlined into it. Instances share their positions.
static place place_of_site(const amno_sampler *sampler, const amno_site *site) {
    const netfmt_relation *relations = sampler->program->grammar->relations.items;
    const uint32_t host = relation_at(sampler, site->operation, site->position),
                   writer = relation_at(sampler, 0, site->position);
    const bool is_inlined =
        host != NETFMT_NONE && writer != NETFMT_NONE &&
        amno_pack_position(relations[host].position) != amno_pack_position(relations[writer].position);
    return (place){is_inlined ? writer : host, site->position};
}

static place place_of_frame(const amno_sampler *sampler, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    const amno_value goal = amno_first_goal_of(frame);
    if (goal != AMNO_ABSENT)
        return (place){relation_at(sampler, 0, amno_goal_position(goal)), amno_goal_position(goal)};
    return code->site ? place_of_site(sampler, code->site) : (place){NETFMT_NONE, 0};
}

static place place_of_machine(const amno_sampler *sampler, const amno_machine *machine) {
    place at = {NETFMT_NONE, 0};
    amno_value frame = machine->next == AMNO_PROCEED ? machine->frame : machine->choice->frame;
    for (uint32_t i = 0; frame && at.relation == NETFMT_NONE && i < FRAMES_WALKED;
         i++, frame = amno_frame_parent(frame))
        at = place_of_frame(sampler, frame);
    return at.relation == NETFMT_NONE ? (place){sampler->program->grammar->query, 0} : at;
}

static uint32_t row_at(amno_sampler *sampler, place at) {
    const netfmt_position position = at.position ? amno_unpack_position(at.position)
                                                 : sampler->program->grammar->relations.items[at.relation].position;
    const uint32_t key[] = {at.relation, position.source, position.line};
    const uint32_t row = netfmt_intern(&sampler->rows, key, sizeof key);
    if (row == sampler->counts.count)
        NETFMT_PUSH(sampler->counts, (amno_profile_row){.relation = at.relation, position.source, position.line});
    return row;
}

static void add_frame(amno_sampler *sampler, uint32_t relation) {
    amno_numbers *frames = &sampler->frames;
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i] == relation) return;
    if (relation != NETFMT_NONE) NETFMT_PUSH(*frames, relation);
}

static place place_of_stop(const amno_sampler *sampler, const amno_machine *machine) {
    const amno_observer *observer = &machine->observer;
    const amno_instruction *stop = observer->stopped_at;
    place at = {NETFMT_NONE, observer->built_in_at};
    if (observer->follows_long_steps && at.position) at.relation = relation_at(sampler, 0, at.position);
    if (at.relation == NETFMT_NONE && stop && stop->site) at = place_of_site(sampler, stop->site);
    return at.relation == NETFMT_NONE ? place_of_machine(sampler, machine) : at;
}

static void take_sample(amno_sampler *sampler, const amno_machine *machine) {
    const place at = place_of_stop(sampler, machine);
    sampler->row = row_at(sampler, at);
    sampler->frames.count = 0;
    add_frame(sampler, at.relation);
    amno_value frame = machine->next == AMNO_PROCEED ? machine->frame : 0;
    if (frame && amno_entered_by(frame)) frame = amno_frame_parent(frame);
    for (uint32_t i = 0; frame && i < FRAMES_WALKED; i++, frame = amno_frame_parent(frame))
        add_frame(sampler, place_of_frame(sampler, frame).relation);
    sampler->stack = netfmt_intern(&sampler->stacks, sampler->frames.items, sampler->frames.count * sizeof(uint32_t));
    if (sampler->stack == sampler->stack_seconds.count) NETFMT_PUSH(sampler->stack_seconds, 0);
    sampler->has_sample = true;
}

void amno_sampler_add_time(amno_sampler *sampler, double seconds) {
    sampler->seconds += seconds;
    if (!sampler->has_sample) return;
    sampler->counts.items[sampler->row].seconds += sampler->seconds;
    sampler->stack_seconds.items[sampler->stack] += sampler->seconds;
    sampler->seconds = 0;
    sampler->has_sample = false;
}

static void end_burst(amno_sampler *sampler) {
    const double weight = 1 + (double)sampler->skipped / (double)(sampler->stepped ? sampler->stepped : 1);
    for (size_t i = 0; i < sampler->burst.count; i++) {
        const uint32_t row = row_at(sampler, sampler->burst.items[i].at);
        *(sampler->burst.items[i].is_call ? &sampler->counts.items[row].calls : &sampler->counts.items[row].failures) +=
            weight;
    }
    sampler->burst.count = sampler->skipped = sampler->stepped = 0;
    if (sampler->steps < EXACT_STEPS) return;
    sampler->random = amno_mix(sampler->random, sampler->fuel);
    const uint64_t usual = SHORTEST_GAP + sampler->fuel / GAPS_IN_A_RUN,
                   mean = usual < LONGEST_GAP ? usual : LONGEST_GAP;
    sampler->gap = (int64_t)(mean / 2 + (sampler->random >> 32) % mean);
}

// The call that the machine is about to make, if any.
static place next_call(const amno_sampler *sampler, const amno_machine *machine) {
    const amno_direction *callee = machine->next == AMNO_PROCEED ? amno_entered_by(machine->frame) : NULL;
    const amno_instruction *stop = machine->observer.stopped_at;
    if (!callee || !stop || !stop->site || stop->site->callee != callee) return (place){NETFMT_NONE, 0};
    return (place){relation_at(sampler, callee->operation, stop->site->position), stop->site->position};
}

static void note_step(amno_sampler *sampler, const amno_machine *machine, place from) {
    for (uint32_t i = 0; i < machine->observer.failures; i++) NETFMT_PUSH(sampler->burst, (burst_event){from, false});
    const amno_value begun = machine->observer.begun;
    if (begun) {
        const amno_value position = machine->observer.begun_at;
        NETFMT_PUSH(sampler->burst, (burst_event){{relation_at(sampler, (uint32_t)begun, position), position}, true});
    }
    sampler->running = next_call(sampler, machine);
    if (sampler->running.relation == NETFMT_NONE) return;
    // A `|` is no call, and a range is its writer's.
    const netfmt_relation *callee = machine->program->relations[amno_entered_by(machine->frame)->operation].source;
    if (callee && callee->parent == NETFMT_NONE) NETFMT_PUSH(sampler->burst, (burst_event){sampler->running, true});
}

static amno_event run_for(amno_machine *machine, int64_t *fuel, int64_t most,
                          amno_event (*run)(amno_machine *machine, int64_t *fuel), uint64_t *substitutions) {
    amno_observer *observer = &machine->observer;
    *observer = (amno_observer){.sampler = observer->sampler,
                                .is_stepping = observer->is_stepping,
                                .long_steps = observer->is_stepping ? LONG_STEPS_IN_A_STEP : AMNO_MOST_UNPAID_STEPS};
    const uint64_t before = machine->statistics.substitutions;
    int64_t left = most;
    const amno_event event = run(machine, &left);
    *fuel -= most - left;
    observer->sampler->fuel += (uint64_t)(most - left);
    observer->sampler->gap -= observer->is_stepping ? 0 : most - left;
    *substitutions += machine->statistics.substitutions - before;
    return event;
}

amno_event amno_run_sampled(amno_machine *machine, int64_t *fuel,
                            amno_event (*run)(amno_machine *machine, int64_t *fuel)) {
    amno_sampler *sampler = machine->observer.sampler;
    amno_event event = {.kind = AMNO_PAUSED};
    machine->observer.is_stepping = true;
    for (; sampler->burst_steps > 0 && event.kind == AMNO_PAUSED; sampler->steps++) {
        const bool is_entering = sampler->running.relation != NETFMT_NONE && machine->next == AMNO_PROCEED &&
                                 amno_entered_by(machine->frame);
        place from = is_entering ? sampler->running : place_of_machine(sampler, machine);
        // What takes the answer of an inner search or a remembered call fails on behalf of the rule that gave it.
        if (!is_entering && machine->next == AMNO_PROCEED && !amno_frame_code(machine->frame)->site)
            from = place_of_stop(sampler, machine);
        event = run_for(machine, fuel, 1, run, &sampler->stepped);
        note_step(sampler, machine, from);
        if (--sampler->burst_steps == 0 || sampler->steps < EXACT_STEPS) end_burst(sampler);
        if (sampler->steps < EXACT_STEPS) sampler->burst_steps = 0;
    }
    machine->observer.is_stepping = false;
    if (sampler->gap > 0 && event.kind == AMNO_PAUSED && *fuel > 0)
        event = run_for(machine, fuel, *fuel < sampler->gap ? *fuel : sampler->gap, run, &sampler->skipped);
    if (sampler->gap > 0 || sampler->burst_steps > 0) return event;
    take_sample(sampler, machine);
    sampler->running = next_call(sampler, machine);
    sampler->burst_steps = BURST_STEPS;
    return event;
}

const amno_profile_row *amno_profile_rows(const amno_sampler *sampler, size_t *count) {
    *count = sampler->counts.count;
    return sampler->counts.items;
}

bool amno_profile_stack_at(const amno_sampler *sampler, size_t number, amno_profile_stack *stack) {
    if (number >= sampler->stack_seconds.count) return false;
    const netfmt_bytes key = sampler->stacks.keys.items[number];
    *stack = (amno_profile_stack){(const uint32_t *)(const void *)key.data, key.length / sizeof(uint32_t),
                                  sampler->stack_seconds.items[number]};
    return true;
}
