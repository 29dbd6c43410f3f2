#include "amno/search/labelling.h"

#include "amno/domain/domains.h"
#include "amno/search/posting.h"
#include "amno/term/heap.h"
#include "amno/term/number.h"
#include "amno/term/unify.h"

#include <stdlib.h>

enum { MODEL, POINTS, PATH };
enum { STEPS_FOR_FUEL = 4, CELLS_FOR_A_LEVEL = 24 };

static void drop(amno_machine *machine, amno_kept_solver *kept) {
    amno_charge(machine, -(int64_t)kept->charged);
    amno_free_solver(kept->solver);
    free(kept->model.items);
    *kept = (amno_kept_solver){0};
}

void amno_free_solvers(amno_machine *machine) {
    for (uint32_t i = 0; i < AMNO_KEPT_SOLVERS; i++) drop(machine, &machine->domains.kept[i]);
}

static bool holds_model(const amno_machine *machine, const amno_kept_solver *kept, amno_value box) {
    const netfmt_bytes bytes = amno_text_of(box);
    return kept->solver && kept->hash == amno_box_of(box)->hash && kept->model.count == bytes.length &&
           ((kept->box == box && kept->collections == machine->statistics.collections) ||
            memcmp(kept->model.items, bytes.data, bytes.length) == 0);
}

// NULL if the value is no model.
static amno_solver *solver_for(amno_machine *machine, amno_value box) {
    amno_kept_solver *kept = machine->domains.kept;
    if (!amno_is_box_of(box, AMNO_POSITIVE)) return NULL;
    uint32_t place = 0;
    while (place + 1 < AMNO_KEPT_SOLVERS && !holds_model(machine, &kept[place], box)) place++;
    if (place) {
        const amno_kept_solver found = kept[place];
        memmove(kept + 1, kept, place * sizeof *kept);
        *kept = found;
    }
    if (!holds_model(machine, kept, box)) {
        const netfmt_bytes bytes = amno_text_of(box);
        amno_model model;
        drop(machine, kept);
        if (!amno_decode_model(bytes, &model)) {
            amno_free_model(&model);
            return NULL;
        }
        kept->solver = amno_new_solver(model, machine->program->options.goal == AMNO_MAXIMIZE);
        kept->hash = amno_box_of(box)->hash;
        netfmt_put(&kept->model, bytes.data, bytes.length);
    }
    kept->box = box;
    kept->collections = machine->statistics.collections;
    return kept->solver;
}

typedef struct {
    amno_machine *machine;
    amno_solver *solver;
    amno_values *open; // the numbers of the watched exports whose points are unbound
    size_t given;      // decisions in the goal's path
} labelling;

static const amno_value *points_of(const labelling *work) {
    return amno_goal_points(work->machine->roots[AMNO_ROOT_GOAL]);
}

// False if it is malformed.
static bool read_path(labelling *work) {
    amno_solver *solver = work->solver;
    solver->path.count = 0;
    amno_value rest = amno_resolve(points_of(work)[PATH]);
    for (; amno_is_list(rest); rest = amno_resolve(amno_tail(rest))) {
        const amno_value code = amno_resolve(amno_head(rest));
        rest = amno_resolve(amno_tail(rest));
        if (!amno_is_list(rest)) return false;
        const amno_value value = amno_resolve(amno_head(rest));
        if (!amno_is_small(code | value) || (uint64_t)amno_number(code) / 2 >= solver->model.variables.count)
            return false;
        NETFMT_PUSH(solver->path,
                    (amno_decision){(uint32_t)(amno_number(code) / 2), amno_number(code) % 2, amno_number(value)});
    }
    work->given = solver->path.count;
    for (amno_decision *low = solver->path.items, *high = low ? low + work->given : NULL; low != high && low != --high;
         low++) {
        const amno_decision other = *low;
        *low = *high;
        *high = other;
    }
    return rest == AMNO_NIL;
}

// False unless it is a number that the variable could stand for.
static bool integer_of(amno_machine *machine, amno_value value, uint32_t places, int64_t *integer) {
    if (!amno_is_number(value)) return false;
    amno_number_view view;
    mpq_ptr scaled = machine->scratch.number;
    mpq_set_si(scaled, netfmt_powers_of_ten[places], 1);
    mpq_mul(scaled, scaled, amno_view_number(&view, value));
    *integer = mpz_get_si(mpq_numref(scaled));
    return mpz_cmp_ui(mpq_denref(scaled), 1) == 0 && mpz_cmp_si(mpq_numref(scaled), NETFMT_SMALL_MIN) >= 0 &&
           mpz_cmp_si(mpq_numref(scaled), NETFMT_SMALL_MAX) <= 0;
}

// Elements outside the model may have given watched points their values. Those become decisions.
static amno_progress heed_watched(labelling *work, uint64_t last_step) {
    amno_solver *solver = work->solver;
    const amno_model *model = &solver->model;
    amno_value rest = amno_resolve(points_of(work)[POINTS]);
    for (size_t i = 0; i < model->exports.count && model->exports.items[i].is_watched && amno_is_list(rest); i++) {
        const amno_export export = model->exports.items[i];
        const amno_value point = amno_resolve(amno_head(rest));
        const amno_domain *domain = &solver->domains[export.variable];
        rest = amno_resolve(amno_tail(rest));
        int64_t value = amno_number(point);
        if (amno_is_point(point)) {
            NETFMT_PUSH(*work->open, i);
            continue;
        }
        if (((export.places || !amno_is_small(point)) && !integer_of(work->machine, point, export.places, &value)) ||
            !amno_contains(domain, value))
            return AMNO_EXHAUSTED;
        if (domain->min < value) NETFMT_PUSH(solver->path, (amno_decision){export.variable, true, value - 1});
        if (domain->max > value) NETFMT_PUSH(solver->path, (amno_decision){export.variable, false, value});
    }
    return solver->path.count == work->given ? AMNO_STABLE
                                             : amno_follow(solver, solver->path.items, solver->path.count, last_step);
}

static bool has_fixed_watched(void *context) {
    const labelling *work = context;
    amno_solver *solver = work->solver;
    solver->counts.steps += work->open->count;
    for (size_t i = 0; i < work->open->count; i++)
        if (amno_is_fixed(&solver->domains[solver->model.exports.items[work->open->items[i]].variable])) return true;
    return false;
}

static void heed_bound(amno_machine *machine, amno_solver *solver) {
    if (!machine->has_bound || !solver->model.objective.variable) return;
    const long sign = solver->maximizes ? -1 : 1;
    mpq_ptr scaled = machine->scratch.number;
    mpq_set_si(scaled, sign * netfmt_powers_of_ten[solver->model.objective.places], 1);
    mpq_mul(scaled, scaled, machine->bound);
    mpz_ptr most = mpq_numref(scaled);
    if (!machine->program->options.keeps_ties) mpz_sub_ui(most, most, 1);
    mpz_fdiv_q(most, most, mpq_denref(scaled));
    const int64_t beyond = -2 * NETFMT_SMALL_MIN;
    solver->worst = sign * (mpz_cmpabs_ui(most, (unsigned long)beyond) < 0 ? mpz_get_si(most) : mpz_sgn(most) * beyond);
    mpq_set_ui(scaled, 0, 1);
}

static amno_value with_decision(amno_machine *machine, amno_value path, amno_decision decision) {
    const amno_value known = amno_is_surely_known(path) ? AMNO_KNOWN : 0;
    path = amno_new_list(&machine->top, amno_small(decision.value), path) | known;
    return amno_new_list(&machine->top, amno_small(2 * (int64_t)decision.variable + decision.is_above), path) | known;
}

static amno_value frame_for(amno_machine *machine, amno_value path) {
    const amno_value goal = amno_with_span(&machine->top, machine->roots[AMNO_ROOT_GOAL], 0);
    amno_goal_points(goal)[PATH] = path;
    return amno_frame_of_goal(machine, goal);
}

// Each open level becomes a choice of the machine. Returns the whole path. It may collect.
static amno_value leave_choices(const labelling *work) {
    amno_machine *machine = work->machine;
    const amno_solver *solver = work->solver;
    const size_t count = solver->levels.count > solver->path.count ? solver->levels.count : solver->path.count;
    amno_reserve(machine, CELLS_FOR_A_LEVEL * (1 + count - work->given));
    amno_value path = points_of(work)[PATH];
    for (size_t at = work->given; at < count; at++) {
        const amno_level level =
            at < solver->path.count ? (amno_level){.decision = solver->path.items[at]} : solver->levels.items[at];
        if (level.is_open) {
            const amno_value frame = frame_for(machine, with_decision(machine, path, amno_opposite(level.decision)));
            amno_push_choice(machine, machine->top, frame);
        }
        path = with_decision(machine, path, level.decision);
    }
    return path;
}

static amno_value value_of(amno_machine *machine, int64_t integer, uint32_t places) {
    amno_value value = amno_small(integer);
    if (places == 0 || amno_make_short((netfmt_decimal){integer, places}, &value)) return value;
    mpq_set_si(machine->scratch.number, integer, (unsigned long)netfmt_powers_of_ten[places]);
    mpq_canonicalize(machine->scratch.number);
    return amno_new_number(machine, machine->scratch.number);
}

static bool bind_exports(const labelling *work, bool is_solved) {
    const amno_model *model = &work->solver->model;
    amno_value rest = amno_resolve(points_of(work)[POINTS]);
    for (size_t i = 0; i < model->exports.count && amno_is_list(rest); i++, rest = amno_resolve(amno_tail(rest))) {
        const amno_export export = model->exports.items[i];
        const amno_domain *domain = &work->solver->domains[export.variable];
        if (!is_solved && !export.is_watched) break;
        if (amno_is_fixed(domain) &&
            !amno_unify(work->machine, amno_head(rest), value_of(work->machine, domain->min, export.places)))
            return false;
    }
    return true;
}

static bool is_answer_next(const amno_machine *machine) {
    return amno_kind_of_frame(machine->frame) == AMNO_FRAME_ANSWER;
}

static amno_progress search(labelling *work) {
    amno_machine *machine = work->machine;
    amno_solver *solver = work->solver;
    const amno_options *options = &machine->program->options;
    const uint64_t last_step =
        solver->counts.steps + STEPS_FOR_FUEL * (uint64_t)(machine->fuel < 1           ? 1
                                                           : machine->fuel < INT32_MAX ? machine->fuel
                                                                                       : INT32_MAX);
    heed_bound(machine, solver);
    // A path is always followed to its end, unless propagation itself runs on.
    amno_progress progress = amno_follow(solver, solver->path.items, solver->path.count, last_step);
    if (progress == AMNO_STABLE) progress = heed_watched(work, last_step);
    if (progress != AMNO_STABLE) return progress;
    const bool is_whole = is_answer_next(machine) && work->open->count == 0 && !amno_has_blocked(machine);
    progress = amno_label(solver, (amno_search_limits){last_step, is_whole && options->count_only,
                                                       work->open->count ? has_fixed_watched : NULL, work});
    if (progress == AMNO_SOLVED && is_answer_next(machine) && options->drops_repeats) amno_close_unexported(solver);
    return progress;
}

static void pay(amno_machine *machine, amno_solver *solver) {
    amno_kept_solver *kept = machine->domains.kept;
    const amno_solver_counts *now = &solver->counts, *before = &solver->paid;
    machine->statistics.nodes += now->nodes - before->nodes;
    machine->statistics.failures += now->failures - before->failures;
    machine->statistics.propagations += now->propagations - before->propagations;
    machine->statistics.answers += now->solutions - before->solutions;
    machine->fuel -= 1 + (int64_t)((now->steps - before->steps) / STEPS_FOR_FUEL);
    solver->paid = solver->counts;
    const size_t bytes = amno_solver_bytes(solver) + kept->model.capacity;
    if (bytes != kept->charged) amno_charge(machine, (int64_t)bytes - (int64_t)kept->charged);
    kept->charged = bytes;
}

void amno_label_net(amno_machine *machine, amno_value goal) {
    machine->roots[AMNO_ROOT_GOAL] = goal;
    labelling work = {machine, solver_for(machine, amno_resolve(amno_goal_points(goal)[MODEL])),
                      &machine->scratch.columns, 0};
    work.open->count = 0;
    if (work.solver && read_path(&work)) {
        const amno_progress progress = search(&work);
        pay(machine, work.solver);
        const amno_value path = progress == AMNO_EXHAUSTED ? AMNO_NIL : leave_choices(&work);
        if (progress == AMNO_STABLE || progress == AMNO_SUSPENDED) machine->frame = frame_for(machine, path);
        if (progress == AMNO_EXHAUSTED || (progress != AMNO_SUSPENDED && !bind_exports(&work, progress == AMNO_SOLVED)))
            machine->next = AMNO_FAIL;
    } else if (!machine->type_errors.probe_depth) { // whose copy of the net may lack a part
        netfmt_put_text(amno_notify(machine, AMNO_ERROR, 0), "a packed net is damaged, or is of another program");
    }
    work.open->count = 0;
    machine->roots[AMNO_ROOT_GOAL] = AMNO_NIL;
}
