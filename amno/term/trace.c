#include "amno/term/trace.h"

#include "amno/term/map.h"
#include "amno/term/number.h"
#include "netfmt/fraction.h"
#include "netfmt/text.h"

#include <inttypes.h>
#include <stdlib.h>

// A term is cut short after this many bytes, which also bounds the depth of the recursion here.
enum { LONGEST_TERM = 120 };

typedef struct {
    const amno_program *program;
    amno_hash_map *names;
    netfmt_buffer *out;
    size_t end;
    amno_machine *traced; // if it is set, its names are used in place of `names`
} term_writer;

static size_t place_of_name(const amno_trace_state *trace, size_t cell) {
    size_t low = 0;
    for (size_t high = trace->points.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (trace->points.items[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A point that comes to be waited for moves to a new cell, which then takes over its name.
static uint64_t name_of(amno_machine *machine, amno_value point) {
    amno_trace_state *trace = &machine->trace;
    const amno_value last = amno_resolve(point);
    for (uint64_t number = 0;; point = *amno_cell_of(point)) {
        const size_t cell = (size_t)(amno_cell_of(point) - machine->heap.base), at = place_of_name(trace, cell);
        if (at < trace->points.count && trace->points.items[at].cell == cell)
            number = trace->points.items[at].number;
        else if (point == last) {
            NETFMT_PUSH(trace->points, (amno_point_name){0});
            memmove(trace->points.items + at + 1, trace->points.items + at,
                    (trace->points.count - 1 - at) * sizeof *trace->points.items);
            trace->points.items[at] = (amno_point_name){cell, number ? number : ++trace->count};
        }
        if (point == last) return trace->points.items[at].number;
    }
}

static void put_term(const term_writer *writer, amno_value value);

static void put_list(const term_writer *writer, amno_value list) {
    for (const char *before = "["; amno_is_list(list) && (*before == '[' || writer->out->count < writer->end);
         before = ",") {
        netfmt_put_text(writer->out, before);
        put_term(writer, amno_head(list));
        list = amno_resolve(amno_tail(list));
    }
    if (list != AMNO_NIL) {
        netfmt_put_text(writer->out, "|");
        put_term(writer, list);
    }
    netfmt_put_text(writer->out, "]");
}

// Only a few pairs fit, so they are not sorted.
static void put_map(const term_writer *writer, amno_value map) {
    netfmt_buffer *out = writer->out;
    amno_values entries = {0};
    amno_list_entries(writer->program, amno_trie_of(map), LONGEST_TERM, &entries);
    netfmt_put_text(out, NETFMT_MAP_NAME "([");
    size_t shown = 0;
    for (; shown < entries.count && out->count < writer->end; shown++) {
        netfmt_put_text(out, shown ? ",[" : "[");
        put_term(writer, amno_head(entries.items[shown]));
        netfmt_put_text(out, ",");
        put_term(writer, amno_tail(entries.items[shown]));
        netfmt_put_text(out, "]");
    }
    netfmt_put_text(out, shown == entries.count ? "])" : shown ? "|…])" : "…])");
    free(entries.items);
}

static void put_term(const term_writer *writer, amno_value value) {
    netfmt_buffer *out = writer->out;
    const amno_value written = value;
    value = amno_resolve(value);
    if (amno_is_small(value)) {
        netfmt_put_format(out, "%" PRId64, amno_number(value));
    } else if (amno_is_decimal(value)) {
        netfmt_put_decimal(out, amno_decimal_of(value));
    } else if (amno_is_point(value) && !writer->names) {
        netfmt_put_format(out, "x%" PRIu64, name_of(writer->traced, written));
    } else if (amno_is_point(value)) {
        uint64_t *number = amno_hash_slot(writer->names, value);
        if (!*number) *number = writer->names->count;
        netfmt_put_format(out, "x%" PRIu64, *number);
    } else if (out->count >= writer->end) {
        netfmt_put_text(out, "…");
    } else if (amno_is_box(value)) {
        amno_print_box(out, amno_box_of(value), LONGEST_TERM);
    } else if (amno_is_list(value)) {
        put_list(writer, value);
    } else if (amno_is_map(writer->program, value)) {
        put_map(writer, value);
    } else {
        const uint32_t constructor = amno_header_id(amno_key_of(value));
        netfmt_put_text(out, value == AMNO_NIL ? "[]" : writer->program->grammar->constructors.items[constructor].name);
        for (uint32_t i = 0; amno_is_node(value) && i < amno_child_count(value); i++) {
            netfmt_put_text(out, i ? "," : "(");
            put_term(writer, amno_children(value)[i]);
        }
        if (amno_is_node(value)) netfmt_put_text(out, ")");
    }
}

void amno_put_term(const amno_program *program, amno_hash_map *names, amno_value value, netfmt_buffer *out) {
    put_term(&(term_writer){program, names, out, out->count + LONGEST_TERM, NULL}, value);
}

void amno_put_operation(const amno_program *program, uint32_t operation, netfmt_buffer *out) {
    if (operation >= AMNO_FIRST_RELATION)
        netfmt_put_text(out, program->relations[operation].source->name);
    else if (operation < NETFMT_SYSTEM_COUNT)
        netfmt_put_text(out, netfmt_system_relations[operation].spelling);
    else
        netfmt_put_text(out, (const char *[]){"<>", "=", "Member", "Closure", "Label"}[operation - AMNO_DIFFERENCE]);
}

void amno_put_separator(const netfmt_relation *relation, uint32_t place, const char *separator, netfmt_buffer *out) {
    const char *captured = relation ? netfmt_captured_at(relation, place) : NULL;
    const bool is_first = captured && place > 0 && !netfmt_captured_at(relation, place - 1);
    netfmt_put_text(out, is_first ? ";" : separator);
    if (captured) netfmt_put_format(out, "%s=", captured);
}

void amno_put_position(const amno_program *program, amno_value position, netfmt_buffer *out) {
    const netfmt_position place = amno_unpack_position(position);
    netfmt_put_format(out, "%s:%u:%u", program->grammar->sources.items[place.source].name, place.line, place.column);
}

static void put_goal(term_writer writer, amno_value goal) {
    const amno_program *program = writer.program;
    netfmt_buffer *out = writer.out;
    const uint32_t operation = amno_goal_operation(goal);
    const amno_relation *relation = &program->relations[operation];
    const bool is_infix = relation->inputs == 2 &&
                          (operation <= NETFMT_RANGE || operation == AMNO_DIFFERENCE || operation == AMNO_EQUALITY);
    if (!is_infix) amno_put_operation(program, operation, out);
    for (uint32_t i = 0; i < relation->inputs; i++) {
        if (!is_infix) amno_put_separator(relation->source, i, i ? "," : "(", out);
        if (is_infix && i) amno_put_operation(program, operation, out);
        writer.end = out->count + LONGEST_TERM;
        put_term(&writer, amno_goal_points(goal)[i]);
    }
    if (!is_infix && relation->inputs) netfmt_put_text(out, ")");
    for (uint32_t i = relation->inputs; i < relation->count; i++) {
        netfmt_put_text(out, i > relation->inputs ? "," : "=");
        writer.end = out->count + LONGEST_TERM;
        put_term(&writer, amno_goal_points(goal)[i]);
    }
}

void amno_put_goal(const amno_program *program, amno_hash_map *names, amno_value goal, netfmt_buffer *out) {
    put_goal((term_writer){.program = program, names, out}, goal);
}

static void put_named_goal(amno_machine *machine, amno_value goal, netfmt_buffer *out) {
    put_goal((term_writer){.program = machine->program, .out = out, .traced = machine}, goal);
}

// The newest agenda with no goals holds it, as a last call leaves no other frame.
static uint32_t depth_of(const amno_machine *machine) {
    size_t searches = machine->searches.stack.count;
    for (amno_value frame = machine->frame; frame;) {
        if (amno_kind_of_frame(frame) == AMNO_FRAME_AGENDA && amno_frame_slots(frame)[0] == AMNO_NIL &&
            amno_number(amno_frame_slots(frame)[1]) > 0)
            return (uint32_t)amno_number(amno_frame_slots(frame)[1]);
        frame = amno_frame_parent(frame);
        // The nets of a remembered call do not lead to its caller, but its barrier does.
        while (!frame && searches > 0)
            if (machine->searches.stack.items[--searches].barrier <= amno_choice_count(machine))
                frame = machine->choices[machine->searches.stack.items[searches].barrier].frame;
    }
    return 0;
}

void amno_trace_descend(amno_machine *machine, amno_value goal) {
    const uint32_t most = machine->program->options.trace_depth;
    if (most == 0 || amno_relation_of(machine, goal)->source->parent != NETFMT_NONE) return;
    const uint32_t depth = depth_of(machine);
    // The frame is repeated past the last level, to keep the search for it short.
    if (depth <= most || amno_first_goal_of(machine->frame) != AMNO_ABSENT)
        machine->frame = amno_new_agenda(&machine->top, machine->frame, AMNO_NIL, depth + (depth <= most));
}

static bool is_shown(const amno_machine *machine, amno_value goal) {
    const amno_options *options = &machine->program->options;
    if (options->trace_depth && depth_of(machine) > options->trace_depth) return false;
    if (!options->traced) return true;
    const uint32_t operation = amno_goal_operation(goal),
                   writer = amno_writer_of(machine->program, amno_goal_position(goal));
    return (operation >= AMNO_FIRST_RELATION && options->traced[operation - AMNO_FIRST_RELATION]) ||
           (writer != NETFMT_NONE && options->traced[writer] && amno_relation_of(machine, goal)->kind != AMNO_RULES);
}

static netfmt_buffer *begin_line(amno_machine *machine, const char *step) {
    netfmt_buffer *out = amno_notify(machine, AMNO_TRACE, 0);
    if (machine->trace.is_net_new) netfmt_put_format(out, "%-10stakes another net\n", "FindNet");
    machine->trace.is_net_new = false;
    netfmt_put_format(out, "%-10s", step);
    return out;
}

void amno_trace_find_net(amno_machine *machine) {
    const amno_options *options = &machine->program->options;
    machine->trace.is_net_new = options->traced || options->trace_depth;
    if (!machine->trace.is_net_new)
        netfmt_put_format(begin_line(machine, "FindNet"), "takes a net, and leaves %zu on the active list\n",
                          amno_choice_count(machine) + machine->pool.bundles.count);
}

void amno_trace_find_elm(amno_machine *machine, amno_value goal) {
    if (!is_shown(machine, goal)) return;
    netfmt_buffer *out = begin_line(machine, "FindElm");
    put_named_goal(machine, goal, out);
    netfmt_put_text(out, "  at ");
    amno_put_position(machine->program, amno_goal_position(goal), out);
    netfmt_put_text(out, "\n");
}

void amno_trace_rows(amno_machine *machine, amno_value goal, uint64_t rows) {
    if (!is_shown(machine, goal)) return;
    netfmt_buffer *out = begin_line(machine, "FindRule");
    put_named_goal(machine, goal, out);
    if (rows == 0)
        netfmt_put_text(out, " has no row, so the net is empty\n");
    else
        netfmt_put_format(out, " has %" PRIu64 "%s row%s\n", rows, rows == AMNO_TRACED_ROWS ? " or more" : "",
                          rows == 1 ? "" : "s");
}

void amno_trace_find_rule(amno_machine *machine, amno_value goal, uint32_t rule) {
    if (!is_shown(machine, goal)) return;
    const netfmt_relation *source = amno_relation_of(machine, goal)->source;
    netfmt_buffer *out = begin_line(machine, "FindRule");
    if (rule == NETFMT_NONE) {
        netfmt_put_format(out, "no rule of %s fits, so the net is empty\n", source->name);
        return;
    }
    netfmt_put_format(out, "rule %u of %s  at ", rule + 1, source->name);
    amno_put_position(machine->program, amno_pack_position(source->rules[rule].position), out);
    netfmt_put_text(out, "\n");
}

void amno_trace_subst(amno_machine *machine, amno_value goal, amno_value goals) {
    if (!is_shown(machine, goal)) return;
    if (goals == AMNO_ABSENT) {
        netfmt_put_text(begin_line(machine, "Normalize"),
                        "the rule's constructors clash or close a cycle, so the net is empty\n");
        return;
    }
    netfmt_buffer *out = begin_line(machine, "Subst");
    put_named_goal(machine, goal, out);
    for (const char *before = " ? "; goals != AMNO_NIL; goals = amno_tail(goals), before = " & ") {
        netfmt_put_text(out, before);
        put_named_goal(machine, amno_head(goals), out);
    }
    netfmt_put_text(out, "\n");
}

void amno_trace_normalize(amno_machine *machine, amno_value goal, const char *outcome) {
    if (!is_shown(machine, goal)) return;
    netfmt_buffer *out = begin_line(machine, "Normalize");
    put_named_goal(machine, goal, out);
    netfmt_put_format(out, " %s\n", outcome);
}
