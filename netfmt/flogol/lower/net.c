#include "netfmt/flogol/lower/net.h"

#include "netfmt/flogol/lower/flow_order.h"

#include <stdlib.h>

uint32_t flogol_new_point(flogol_net *net, uint32_t name) {
    const uint32_t point = (uint32_t)net->points.count;
    NETFMT_PUSH(net->points, (flogol_point){point, name, NETFMT_NONE});
    return point;
}

uint32_t flogol_root(flogol_net *net, uint32_t point) {
    flogol_point *points = net->points.items;
    while (points[point].merged_into != point)
        point = points[point].merged_into = points[points[point].merged_into].merged_into;
    return point;
}

void flogol_merge(flogol_net *net, uint32_t a, uint32_t b) {
    a = flogol_root(net, a);
    b = flogol_root(net, b);
    flogol_point *earlier = &net->points.items[a < b ? a : b], *later = &net->points.items[a < b ? b : a];
    later->merged_into = earlier->merged_into;
    if (earlier->name == NETFMT_NONE) earlier->name = later->name;
}

void flogol_add_element(flogol_net *net, netfmt_element element, const uint32_t *inputs, const uint32_t *outputs,
                        bool is_backwards) {
    element.is_backwards = is_backwards;
    NETFMT_PUSH(net->drafts, (flogol_draft){element, net->slots.count, 0});
    for (uint32_t i = 0; i < element.inputs; i++) NETFMT_PUSH(net->slots, inputs[i]);
    for (uint32_t i = 0; i < element.outputs; i++) NETFMT_PUSH(net->slots, outputs[i]);
}

// The draft's points that it takes, or those that it puts out, as it is written.
static const uint32_t *side_of(const flogol_net *net, const flogol_draft *draft, bool put_out, uint32_t *count) {
    const bool is_second = put_out != draft->element.is_backwards;
    const uint32_t first_count = draft->element.inputs - (draft->element.is_backwards ? draft->captured : 0);
    *count = is_second ? draft->element.inputs + draft->element.outputs - first_count : first_count;
    return net->slots.items + draft->first_slot + (is_second ? first_count : 0);
}

// For each point, the first element that puts it out.
static uint32_t *find_makers(const flogol_net *net) {
    uint32_t *makers = netfmt_reallocate(NULL, net->points.count, sizeof *makers);
    memset(makers, 0xFF, net->points.count * sizeof *makers);
    for (uint32_t draft = (uint32_t)net->drafts.count; draft--;) {
        uint32_t count = 0;
        const uint32_t *made = side_of(net, &net->drafts.items[draft], true, &count);
        for (uint32_t i = 0; i < count; i++) makers[made[i]] = draft;
    }
    return makers;
}

static uint32_t *order_drafts(const flogol_net *net, const uint32_t *makers) {
    NETFMT_VECTOR(flogol_arc) arcs = {0};
    for (uint32_t draft = 0; draft < net->drafts.count; draft++) {
        uint32_t count = 0;
        const uint32_t *taken = side_of(net, &net->drafts.items[draft], false, &count);
        for (uint32_t i = 0; i < count; i++)
            if (makers[taken[i]] != NETFMT_NONE) NETFMT_PUSH(arcs, (flogol_arc){makers[taken[i]], draft});
    }
    uint32_t *order = flogol_flow_order((uint32_t)net->drafts.count, arcs.items, arcs.count);
    free(arcs.items);
    return order;
}

// Points are numbered anew, in order of first use, so that merged and unused ones leave no gaps.
typedef struct {
    uint32_t *numbers; // for each point, its new number plus one
    flogol_points originals;
} numbering;

static uint32_t renumber(numbering *points, uint32_t point) {
    if (!points->numbers[point]) {
        NETFMT_PUSH(points->originals, point);
        points->numbers[point] = (uint32_t)points->originals.count;
    }
    return points->numbers[point] - 1;
}

const char *flogol_kept_spelling(flogol_compiler *compiler, uint32_t word) {
    const netfmt_bytes spelling = compiler->spellings.keys.items[word];
    const char **kept = &compiler->words.items[word].kept;
    if (!*kept) *kept = netfmt_arena_duplicate(&compiler->grammar->arena, spelling.data, spelling.length + 1, 1);
    return *kept;
}

// Graphs joined in one net may use one name for different points; only the first keeps it. A name that starts with
// `_` is dropped, as it stands for a point that has no name.
static const char *const *name_points(flogol_compiler *compiler, const flogol_net *net, const flogol_points *points) {
    netfmt_arena *arena = &compiler->grammar->arena;
    const char **names = NULL;
    for (size_t i = 0; i < points->count; i++) {
        const uint32_t name = net->points.items[points->items[i]].name;
        if (name == NETFMT_NONE || compiler->words.items[name].net == net->serial) continue;
        compiler->words.items[name].net = net->serial;
        const netfmt_bytes spelling = compiler->spellings.keys.items[name];
        if (spelling.data[0] == '_') continue;
        if (!names) names = netfmt_arena_allocate(arena, points->count, sizeof *names);
        names[i] = flogol_kept_spelling(compiler, name);
    }
    return names;
}

netfmt_rule flogol_finish_net(flogol_compiler *compiler, flogol_net *net, uint32_t *head, uint32_t width,
                              bool *is_put_out) {
    netfmt_arena *arena = &compiler->grammar->arena;
    NETFMT_RESERVE(net->slots, 1);
    for (size_t i = 0; i < net->slots.count; i++) net->slots.items[i] = flogol_root(net, net->slots.items[i]);
    uint32_t *makers = find_makers(net), *order = order_drafts(net, makers);

    numbering points = {.numbers = netfmt_allocate(net->points.count, sizeof *points.numbers)};
    for (uint32_t i = 0; i < width; i++) {
        head[i] = renumber(&points, flogol_root(net, i));
        if (is_put_out && makers[flogol_root(net, i)] != NETFMT_NONE) is_put_out[i] = true;
    }
    netfmt_element *elements = netfmt_arena_allocate(arena, net->drafts.count, sizeof *elements);
    uint32_t *slot = netfmt_arena_allocate(arena, net->slots.count, sizeof *slot);
    for (size_t i = 0; i < net->drafts.count; i++) {
        const flogol_draft *draft = &net->drafts.items[order[i]];
        elements[i] = draft->element;
        elements[i].points = slot;
        for (uint32_t j = 0; j < draft->element.inputs + draft->element.outputs; j++)
            *slot++ = renumber(&points, net->slots.items[draft->first_slot + j]);
    }
    const netfmt_rule rule = {.point_count = (uint32_t)points.originals.count,
                              .element_count = (uint32_t)net->drafts.count,
                              .head = head,
                              .elements = elements,
                              .point_names = name_points(compiler, net, &points.originals)};
    free(points.numbers);
    free(points.originals.items);
    free(makers);
    free(order);
    free(net->points.items);
    free(net->drafts.items);
    free(net->slots.items);
    return rule;
}
