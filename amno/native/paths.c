#include "amno/native/paths.h"

#include "amno/native/frames.h"
#include "amno/native/places.h"

// Of one instruction, for the same frames. One more, which assumes nothing, takes all that fit none of them.
enum { MOST_VERSIONS = 3 };

amno_outline *amno_outline_for(amno_translator *t, const amno_direction *direction) {
    uint64_t *known = amno_hash_slot(&t->outlines, amno_tagged(direction, 0));
    if (!*known) {
        const amno_outline outline = amno_outline_of(&t->arena, direction);
        *known = amno_tagged(netfmt_arena_duplicate(&t->arena, &outline, 1, sizeof outline), 0);
    }
    return amno_address(*known, 0);
}

amno_path *amno_add_path(amno_translator *t, const amno_state *state) {
    amno_path *path = netfmt_allocate(1, sizeof *path);
    path->state = *state;
    path->label = amno_asm_label(&t->as);
    NETFMT_PUSH(t->paths, path);
    return path;
}

static amno_label backtrack_label(amno_translator *t) {
    uint64_t *number = amno_hash_slot(&t->backtracker_numbers, amno_tagged(t->state.outline->direction, 0));
    if (!*number) {
        NETFMT_PUSH(t->backtrackers, (amno_backtracker){0, amno_asm_label(&t->as)});
        *number = t->backtrackers.count;
    }
    amno_backtracker *labels = &t->backtrackers.items[*number - 1];
    if (t->state.is_on_stack && !labels->from_stack) labels->from_stack = amno_asm_label(&t->as);
    return t->state.is_on_stack ? labels->from_stack : labels->from_heap;
}

// A path with no instruction backtracks.
static void aim(amno_state *state, const amno_instruction *target) {
    state->code = target;
    if (!target && state->is_choice) amno_resume_pending(state);
}

amno_path *amno_path_to(amno_translator *t, const amno_instruction *target) {
    amno_path *path = amno_add_path(t, &t->state);
    aim(&path->state, target);
    return path;
}

amno_label amno_label_of(amno_translator *t, const amno_instruction *target) {
    if (!target && !t->state.is_choice) return backtrack_label(t);
    return amno_path_to(t, target)->label;
}

amno_label amno_commit_label(amno_translator *t) {
    amno_path *path = amno_add_path(t, &t->state);
    path->state.distance = UINT32_MAX / 2;
    return path->label;
}

void amno_go_to(amno_translator *t, const amno_instruction *target) {
    aim(&t->state, target);
    if (!t->state.code) amno_asm_jump(&t->as, backtrack_label(t));
}

void amno_add_entry(amno_translator *t, amno_outline *outline, const amno_instruction *code) {
    amno_node *node = amno_node_at(outline, code);
    if (node->is_queued || !amno_is_worth_entering(code) || atomic_load_explicit(&code->native, memory_order_relaxed))
        return;
    node->is_queued = true;
    NETFMT_PUSH(t->entries, (amno_native_entry){outline, code, 0});
}

static bool has_same_frames(const amno_state *a, const amno_state *b) {
    return a->pending == b->pending && a->is_on_stack == b->is_on_stack;
}

bool amno_has_version(const amno_translator *t) {
    const amno_version *version = amno_node_at(t->state.outline, t->state.code)->versions;
    while (version && !has_same_frames(&version->state, &t->state)) version = version->next;
    return version;
}

// Only these facts tell versions apart. A loop gains from no others, so at its head they would only add versions.
static uint32_t lasting_facts(const amno_place *place, bool is_head) {
    const uint32_t kept = amno_has(place, AMNO_IS_SMALL) ? AMNO_IS_SMALL
                          : amno_has(place, AMNO_IS_IMMEDIATE)
                              ? is_head && place->at.kind == AMNO_IN_CODE ? 0 : AMNO_IS_IMMEDIATE
                          : is_head ? AMNO_IS_YOUNG
                                    : AMNO_IS_YOUNG | AMNO_IS_BOUND;
    return place->facts & kept;
}

// How much of the state's knowledge the version lacks, or -1 if it assumes too much.
static int32_t loss_in(const amno_state *version, const amno_state *state, bool is_head) {
    if (state->must_poll && !version->must_poll) return -1;
    int32_t loss = version->must_poll && !state->must_poll;
    for (amno_name_set names = version->live & state->live; names;) {
        const uint32_t name = amno_take_name(&names), assumed = version->places[name].facts;
        if (!amno_has(&state->places[name], assumed)) return -1;
        loss += name < AMNO_FIRST_SLOT && (lasting_facts(&state->places[name], is_head) & ~assumed);
    }
    return loss;
}

// After the first, a version assumes only what `other` does too, unless it is there to do better than one that fits.
static amno_version *add_version(amno_translator *t, const amno_state *other, bool assumes_nothing, bool is_head) {
    amno_node *node = amno_node_at(t->state.outline, t->state.code);
    amno_version *version = netfmt_arena_allocate(&t->arena, 1, sizeof *version);
    *version = (amno_version){t->state, amno_asm_label(&t->as), node->versions};
    node->versions = version;
    amno_state *state = &version->state;
    for (amno_name_set names = state->live; names;) {
        const uint32_t name = amno_take_name(&names);
        amno_place *place = &state->places[name];
        place->facts = assumes_nothing ? 0 : lasting_facts(place, is_head);
        if (other) place->facts &= other->places[name].facts;
        place->header = 0;
    }
    state->must_poll |= assumes_nothing || (other && other->must_poll);
    state->hops = 0;
    amno_spread(state);
    return version;
}

const amno_version *amno_find_version(amno_translator *t, bool *is_new) {
    amno_state *state = &t->state;
    const bool is_head = state->code == amno_entry_of(state->outline->direction);
    const amno_version *best = NULL, *newest = NULL;
    int32_t least_loss = INT32_MAX;
    uint32_t count = 0;
    amno_settle_top(t);
    state->seeks_version = false;
    for (const amno_version *version = amno_node_at(state->outline, state->code)->versions; version;
         version = version->next) {
        if (!has_same_frames(&version->state, state)) continue;
        if (count++ == 0) newest = version;
        const int32_t loss = loss_in(&version->state, state, is_head);
        if (loss >= 0 && loss < least_loss) best = version, least_loss = loss;
    }
    *is_new = !best || (is_head && least_loss > 0 && count < MOST_VERSIONS);
    if (*is_new)
        best = add_version(t, !best && count > is_head ? &newest->state : NULL, count >= MOST_VERSIONS, is_head);
    amno_conform(t, &best->state);
    return best;
}
