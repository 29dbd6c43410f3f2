#include "amno/term/unify.h"

#include "amno/term/heap.h"
#include "amno/term/map.h"
#include "amno/term/number.h"

// A walk keeps track of where it has been only after this many steps, since most end sooner.
enum { CAREFREE_STEPS = 48 };

// An entry of `visited` has the number of a run of this many cells, above a bit for each of them.
enum { RUN = 16, RUN_MASK = (1 << RUN) - 1 };
// Past this size of its stack, a scan keeps no entry for each link of a list.
enum { DEEP = 1 << 10 };

// The walk's own entries begin at `from`.
static void visit(amno_machine *machine, const amno_value *cell, size_t from) {
    amno_values *visited = &machine->scratch.visited;
    const size_t number = amno_cell_number(machine, cell);
    amno_mark(machine->heap.marks, number);
    if (visited->count == from || visited->items[visited->count - 1] >> RUN != number / RUN)
        NETFMT_PUSH(*visited, number / RUN << RUN);
    visited->items[visited->count - 1] |= UINT64_C(1) << number % RUN;
}

static bool was_visited(const amno_machine *machine, const amno_value *cell) {
    return amno_is_marked(machine->heap.marks, amno_cell_number(machine, cell));
}

static void forget_visits(amno_machine *machine, size_t from) {
    for (size_t i = from; i < machine->scratch.visited.count; i++) {
        const size_t entry = machine->scratch.visited.items[i], number = (entry >> RUN) * RUN;
        machine->heap.marks[number / 64] &= ~((entry & RUN_MASK) << (number % 64));
    }
    machine->scratch.visited.count = from;
}

typedef struct {
    amno_value sought;   // an unbound point, or AMNO_ABSENT for the first of any
    amno_values *points; // if set, gets each unbound point, and the walk goes on
    int64_t steps;
    size_t most_points; // or 0; with so many it ends as if its steps had run out
} scan_request;

static amno_value *last_cell(amno_value compound) {
    return amno_children(compound) + amno_child_count(compound) - 1;
}

// Remembers the terms that a deep scan passed with no entry: from `first` along last children, to before `last`.
static void finish_chain(amno_machine *machine, amno_value first, amno_value last, bool known, size_t first_visit) {
    // Outside a trial, a cell that is younger than all choices is trailed only for what it points to.
    const amno_value *young = machine->guard == machine->heap.end ? machine->guard : machine->choice->top;
    // Once memory has run out the trail must hardly grow, and a few promises keep later walks short enough.
    enum { LINKS_FOR_A_PROMISE = 64 };
    for (size_t links = 0; amno_cells(first) != amno_cells(last); links++) {
        amno_value *cell = last_cell(first);
        const amno_value next = amno_resolve(*cell);
        if (!known)
            visit(machine, amno_cells(first) + 1, first_visit);
        else if (*cell == next && cell >= young)
            *cell = next | AMNO_KNOWN;
        else if (!machine->out_of_memory || links % LINKS_FOR_A_PROMISE == 0)
            amno_store(machine, cell, next | AMNO_KNOWN);
        first = next;
    }
}

// For a deep scan that enters the last child of `term`. False if it needs a new entry after all. A term that is known
// so far ends as that child does. One that is not makes the chain above it unknown too, and takes over its entry.
static bool extend_chain(amno_values *stack, amno_value term, const amno_value *cell, bool known) {
    if (known) return true;
    amno_value *entry = stack->items + stack->count - 2;
    if (amno_cells(entry[1]) != last_cell(entry[0])) return false;
    entry[0] = term;
    entry[1] = amno_tagged(cell, false);
    return true;
}

// Returns as amno_find_unbound does. A term with an unbound point is remembered by the mark of its second cell, which
// the walks over pairs leave alone; a known one is remembered by the promise on its children.
static amno_value scan(amno_machine *machine, amno_value *place, scan_request *request) {
    amno_values *stack = &machine->scratch.scan_stack;
    const size_t first_visit = machine->scratch.visited.count;
    const int64_t careful_below = request->steps - CAREFREE_STEPS;
    amno_value found = AMNO_ABSENT, term = 0, *cell = place, *end = place + 1;
    bool known = true;
    while (cell != end || term) {
        if (cell == end) {
            amno_value finished = term;
            const bool finished_known = known;
            stack->count -= 2;
            term = stack->items[stack->count];
            cell = amno_cells(stack->items[stack->count + 1]);
            known = finished_known && (stack->items[stack->count + 1] & 1);
            end = term ? amno_children(term) + amno_child_count(term) : place + 1;
            if (!finished_known && request->steps < careful_below)
                visit(machine, amno_cells(finished) + 1, first_visit);
            if (AMNO_UNLIKELY(stack->count + 4 >= DEEP)) {
                const amno_value first = amno_resolve(*cell);
                finish_chain(machine, first, finished, finished_known, first_visit);
                finished = first;
            }
            if (finished_known && term) {
                amno_store(machine, cell, finished | AMNO_KNOWN);
            } else if (finished_known) {
                *cell = finished | AMNO_KNOWN;
            }
            cell++;
            continue;
        }
        const amno_value value = amno_resolve(*cell);
        if (amno_is_surely_known(value)) {
            // Compiled code is slow on a value behind a bound point.
            if (!term)
                *cell = value;
            else if (*cell != value && !machine->out_of_memory)
                amno_store(machine, cell, value);
            cell++;
        } else if (amno_is_point(value)) {
            if (request->points) {
                NETFMT_PUSH(*request->points, value);
                if (request->points->count == request->most_points) {
                    found = AMNO_NIL;
                    break;
                }
            } else if (request->sought == value || request->sought == AMNO_ABSENT) {
                found = value;
                break;
            }
            known = false;
            cell++;
        } else if (request->steps < careful_below && was_visited(machine, amno_cells(value) + 1)) {
            known = false;
            cell++;
        } else if (--request->steps < 0) {
            found = AMNO_NIL;
            break;
        } else {
            if (stack->count < DEEP || cell + 1 != end || !extend_chain(stack, term, cell, known)) {
                NETFMT_RESERVE(*stack, 2);
                stack->items[stack->count++] = term;
                stack->items[stack->count++] = amno_tagged(cell, known);
            }
            term = value;
            cell = amno_children(value);
            end = cell + amno_child_count(value);
            known = true;
        }
    }
    stack->count = 0;
    forget_visits(machine, first_visit);
    if (request->steps < careful_below) amno_note_steps(machine, (uint64_t)(careful_below - request->steps));
    return found;
}

amno_value amno_find_unbound(amno_machine *machine, amno_value *place, int64_t *steps) {
    scan_request request = {.sought = AMNO_ABSENT, .steps = *steps};
    const amno_value found = scan(machine, place, &request);
    *steps = request.steps;
    return found;
}

bool amno_list_unbound(amno_machine *machine, amno_value term, int64_t steps, amno_values *points) {
    scan_request request = {.points = points, .steps = steps};
    return scan(machine, &term, &request) != AMNO_NIL;
}

bool amno_list_some_unbound(amno_machine *machine, amno_value term, size_t most, amno_values *points) {
    points->count = 0;
    scan_request request = {.points = points, .steps = INT64_MAX, .most_points = most};
    return scan(machine, &term, &request) != AMNO_NIL;
}

bool amno_is_open_list(amno_machine *machine, amno_value value) {
    bool has_point = false;
    uint64_t steps = 0;
    for (value = amno_resolve(value); amno_is_list(value) && (has_point || !(value & AMNO_KNOWN)); steps++) {
        has_point |= amno_is_point(amno_resolve(amno_head(value)));
        value = amno_resolve(amno_tail(value));
    }
    if (steps > CAREFREE_STEPS) amno_note_steps(machine, steps);
    return has_point && value == AMNO_NIL;
}

// Most terms are flat, and need no stack. True if the point is surely not in the compound.
static inline bool is_flat_without(amno_value compound, amno_value point) {
    const amno_value *children = amno_children(compound);
    for (uint32_t i = amno_child_count(compound); i-- > 0;) {
        const amno_value child = amno_resolve(children[i]);
        if (child == point || (amno_is_compound(child) && !(child & AMNO_KNOWN))) return false;
    }
    return true;
}

static bool bind_unless_inside(amno_machine *machine, amno_value point, amno_value value) {
    if (!is_flat_without(value, point)) {
        scan_request request = {.sought = point, .steps = INT64_MAX};
        if (scan(machine, &value, &request) != AMNO_ABSENT) return false;
    }
    amno_bind(machine, point, value);
    return true;
}

// For resolved values that are not the same word, and not both compound.
static inline __attribute__((always_inline)) bool unify_leaves(amno_machine *machine, amno_value left,
                                                               amno_value right) {
    if (!amno_is_point(left) && !amno_is_point(right)) return amno_same_atomic(machine, left, right);
    amno_value point = amno_is_point(left) ? left : right, value = amno_is_point(left) ? right : left;
    if (amno_is_point(value)) {
        // Binding the one that nothing waits for wakes nothing; binding the younger needs no trail.
        const bool waited = *amno_cell_of(left) == AMNO_WAITED, other_waited = *amno_cell_of(right) == AMNO_WAITED;
        if (waited != other_waited ? waited : left < right) point = right, value = left;
    } else if (!amno_is_surely_known(value)) {
        return bind_unless_inside(machine, point, value);
    }
    amno_bind(machine, point, value);
    return true;
}

// Whether a walk over two terms has met this pair before. Only a term met twice costs a search of the table.
static bool is_repeat(amno_machine *machine, amno_value left, amno_value right) {
    const amno_value *cells = amno_cells(left);
    if ((uintptr_t)cells - (uintptr_t)machine->heap.base < (uintptr_t)machine->top - (uintptr_t)machine->heap.base &&
        !was_visited(machine, cells)) {
        visit(machine, cells, 0);
        return false;
    }
    // For one `left` the key differs with `right`, so the two together name the pair.
    const amno_value first = amno_tagged(cells, 0);
    uint64_t *seen = amno_hash_slot(&machine->scratch.pairs, amno_mix(0, first) ^ amno_tagged(amno_cells(right), 0));
    const bool repeat = *seen == first;
    *seen = first;
    return repeat;
}

// Queues the pairs of children, to come off from the left.
static inline void descend(amno_machine *machine, amno_value left, amno_value right, size_t *steps) {
    if (++*steps > CAREFREE_STEPS && is_repeat(machine, left, right)) return;
    amno_values *stack = &machine->scratch.unify_stack;
    const uint32_t count = amno_child_count(left);
    const amno_value *a = amno_children(left), *b = amno_children(right);
    NETFMT_RESERVE(*stack, 2 * (size_t)count);
    amno_value *to = stack->items + stack->count;
    for (uint32_t i = count; i-- > 0;) {
        if (a[i] == b[i]) continue;
        *to++ = a[i];
        *to++ = b[i];
    }
    stack->count = (size_t)(to - stack->items);
}

static inline bool next_pair(amno_machine *machine, amno_value *left, amno_value *right) {
    amno_values *stack = &machine->scratch.unify_stack;
    if (stack->count == 0) return false;
    stack->count -= 2;
    *left = stack->items[stack->count];
    *right = stack->items[stack->count + 1];
    return true;
}

static inline void end_pairs(amno_machine *machine, size_t steps) {
    machine->scratch.unify_stack.count = 0;
    if (steps <= CAREFREE_STEPS) return;
    amno_note_steps(machine, steps);
    forget_visits(machine, 0);
    amno_hash_clear(&machine->scratch.pairs);
}

static bool unify_large(amno_machine *machine, amno_value left, amno_value right) {
    size_t steps = 0;
    bool holds = true;
    do {
        left = amno_resolve(left);
        right = amno_resolve(right);
        if (left == right) continue;
        if (!amno_is_compound(left & right))
            holds = unify_leaves(machine, left, right);
        else if (amno_header_of(left) != amno_header_of(right))
            holds = false;
        else
            descend(machine, left, right, &steps);
    } while (holds && next_pair(machine, &left, &right));
    end_pairs(machine, steps);
    return holds;
}

// Whether that is an unbound point for which nothing waits.
static inline __attribute__((always_inline)) bool resolves_to_free(amno_value value, amno_value *resolved) {
    for (*resolved = value; amno_is_point(*resolved);) {
        const amno_value next = *amno_cell_of(*resolved);
        if (next == *resolved) return true;
        if (next == AMNO_WAITED) break;
        *resolved = next;
    }
    return false;
}

// Small terms need no stack of pairs. Returns the steps left, which also bound the depth of the calls; or one of these.
enum { CLASH = -1, TOO_LARGE = -2 };

static int32_t unify_children(amno_machine *machine, amno_value left, amno_value right, int32_t steps) {
    const amno_value header = amno_header_of(left);
    if (header != amno_header_of(right)) return CLASH;
    if (steps-- == 0) return TOO_LARGE;
    const amno_value *a = amno_children(left), *b = amno_children(right);
    for (const amno_value *end = a + amno_header_size(header); a < end; a++, b++) {
        const bool is_left_free = resolves_to_free(*a, &left), is_right_free = resolves_to_free(*b, &right);
        if (left == right) continue;
        if (is_right_free && (is_left_free || amno_is_surely_known(left))) {
            const bool swaps = is_left_free && left > right; // binding the younger needs no trail
            amno_store(machine, amno_cell_of(swaps ? left : right), swaps ? right : left);
        } else if (is_left_free && amno_is_surely_known(right)) {
            amno_store(machine, amno_cell_of(left), right);
        } else if (amno_is_compound(left & right)) {
            steps = unify_children(machine, left, right, steps);
            if (steps < 0) break;
        } else if (!unify_leaves(machine, left, right)) {
            return CLASH;
        }
    }
    return steps;
}

bool amno_unify(amno_machine *machine, amno_value left, amno_value right) {
    left = amno_resolve(left);
    right = amno_resolve(right);
    if (left == right) return true;
    if (!amno_is_compound(left & right)) return unify_leaves(machine, left, right);
    const int32_t outcome = unify_children(machine, left, right, CAREFREE_STEPS);
    return outcome == TOO_LARGE ? unify_large(machine, left, right) : outcome != CLASH;
}

// Numbers, strings, and then constructors by rank.
static uint64_t order_class(const amno_machine *machine, amno_value value) {
    if (amno_is_number(value)) return 0;
    if (amno_is_box(value)) return 1;
    return 2 + (uint64_t)machine->program->constructor_ranks[amno_header_id(amno_key_of(value))];
}

// Maps compare as the lists of their pairs would: by the entries that both have, and then by their counts.
static void descend_maps(amno_machine *machine, amno_value left, amno_value right, size_t *steps) {
    if (++*steps > CAREFREE_STEPS && is_repeat(machine, left, right)) return;
    const amno_values a = amno_sorted_entries(machine, left), b = amno_sorted_entries(machine, right);
    amno_values *stack = &machine->scratch.unify_stack;
    NETFMT_PUSH(*stack, amno_small((int64_t)a.count));
    NETFMT_PUSH(*stack, amno_small((int64_t)b.count));
    for (size_t i = a.count < b.count ? a.count : b.count; i-- > 0;) {
        NETFMT_PUSH(*stack, a.items[i]);
        NETFMT_PUSH(*stack, b.items[i]);
    }
    free(a.items);
    free(b.items);
}

int32_t amno_compare(amno_machine *machine, amno_value left, amno_value right) {
    size_t steps = 0;
    int32_t order = 0;
    do {
        left = amno_resolve(left);
        right = amno_resolve(right);
        if (left == right) continue;
        const uint64_t a = order_class(machine, left), b = order_class(machine, right);
        if (a != b)
            order = a < b ? -1 : 1;
        else if (amno_is_map(machine->program, left))
            descend_maps(machine, left, right, &steps);
        else if (amno_is_compound(left))
            descend(machine, left, right, &steps);
        else
            order = amno_compare_atomic(machine, left, right);
    } while (order == 0 && next_pair(machine, &left, &right));
    end_pairs(machine, steps);
    return order;
}

amno_trial amno_begin_trial(amno_machine *machine) {
    const amno_trial trial = {machine->top, machine->guard, machine->trail.count, machine->woken.count, machine->limit};
    machine->guard = machine->heap.end;
    return trial;
}

void amno_end_trial(amno_machine *machine, const amno_trial *trial) {
    amno_undo_to(machine, trial->trail);
    machine->top = trial->top;
    machine->guard = trial->guard;
    machine->woken.count = trial->woken;
    if (!machine->out_of_memory) machine->limit = trial->limit;
    amno_note_steps(machine, 0); // asks again for a stop that the trial's walks asked for
}

amno_likeness amno_decide(amno_machine *machine, amno_value left, amno_value right, amno_value watched[2]) {
    left = amno_resolve(left);
    right = amno_resolve(right);
    if (left == right) return AMNO_SAME;
    if (!amno_is_compound(left | right)) {
        if (!amno_is_point(left) && !amno_is_point(right))
            return amno_same_atomic(machine, left, right) ? AMNO_SAME : AMNO_DIFFERENT;
        watched[0] = amno_is_point(left) ? left : right;
        watched[1] = amno_is_point(left) ? right : left;
        return AMNO_OPEN;
    }
    const amno_trial trial = amno_begin_trial(machine);
    amno_likeness likeness = amno_unify(machine, left, right) ? AMNO_SAME : AMNO_DIFFERENT;
    for (size_t at = trial.trail; likeness == AMNO_SAME && at < machine->trail.count; at++) {
        const amno_undo undo = machine->trail.items[at];
        if (!amno_undoes_binding(undo)) continue;
        watched[0] = amno_tagged(undo.cell, AMNO_POINT);
        watched[1] = *undo.cell;
        likeness = AMNO_OPEN;
    }
    amno_end_trial(machine, &trial);
    return likeness;
}

amno_likeness amno_find_open_pair(amno_machine *machine, amno_value *pairs, amno_values *unfinished) {
    size_t steps = 0;
    amno_likeness likeness = AMNO_SAME;
    amno_value left = 0, right = 0;
    while (likeness == AMNO_SAME) {
        if (!next_pair(machine, &left, &right)) {
            if (*pairs == AMNO_NIL) break;
            left = amno_head(*pairs);
            right = amno_head(amno_tail(*pairs));
            *pairs = amno_tail(amno_tail(*pairs));
        }
        left = amno_resolve(left);
        right = amno_resolve(right);
        if (left == right) continue;
        if (amno_is_point(left) || amno_is_point(right))
            likeness = AMNO_OPEN;
        else if (!amno_is_compound(left & right))
            likeness = amno_same_atomic(machine, left, right) ? AMNO_SAME : AMNO_DIFFERENT;
        else if (amno_header_of(left) != amno_header_of(right))
            likeness = AMNO_DIFFERENT;
        else
            descend(machine, left, right, &steps);
    }
    unfinished->count = 0;
    if (likeness == AMNO_OPEN) {
        for (size_t i = 0; i < machine->scratch.unify_stack.count; i++)
            NETFMT_PUSH(*unfinished, machine->scratch.unify_stack.items[i]);
        NETFMT_PUSH(*unfinished, left);
        NETFMT_PUSH(*unfinished, right);
    }
    end_pairs(machine, steps);
    return likeness;
}
