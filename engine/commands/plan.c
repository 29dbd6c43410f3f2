#include "engine/commands/plan.h"

#include "engine/base/console.h"
#include "engine/commands/plan_tasks.h"
#include "netfmt/answer_string.h"
#include "netfmt/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_NODES = 1000000, USUAL_TIME_LIMIT = 60, WIDEST_NAME = 40, NUMBER_WIDTH = 10 };

static int compare_priorities(const void *left, const void *right, void *table) {
    const engine_task_details *details = ((const engine_task_table *)table)->details.items;
    const engine_task_details *a = &details[*(const uint32_t *)left], *b = &details[*(const uint32_t *)right];
    if (a->priority != b->priority) return a->priority > b->priority ? -1 : 1;
    return (a > b) - (a < b);
}

typedef struct {
    char text[sizeof "18446744073709.551615"];
} seconds_text;

static seconds_text seconds_of(uint64_t ticks) {
    seconds_text seconds;
    int length = snprintf(seconds.text, sizeof seconds.text, "%" PRIu64 ".%06" PRIu64, ticks / ENGINE_TICKS_PER_SECOND,
                          ticks % ENGINE_TICKS_PER_SECOND);
    while (seconds.text[length - 1] == '0') length--;
    seconds.text[length - (seconds.text[length - 1] == '.')] = '\0';
    return seconds;
}

static void put_json_task(const engine_task_table *table, uint32_t task, netfmt_buffer *out) {
    const engine_task_details *details = &table->details.items[task];
    netfmt_put_text(out, "{\"name\":");
    (void)netfmt_put_json_string(out, details->name);
    netfmt_put_format(out, ",\"seconds\":%s,\"nodes\":%" PRIu32 ",\"priority\":%" PRId64,
                      seconds_of(table->tasks.items[task].time).text, table->tasks.items[task].nodes,
                      details->priority);
    if (details->command.length) {
        netfmt_put_text(out, ",\"command\":");
        (void)netfmt_put_json_string(out, details->command);
    }
    netfmt_put_text(out, "}");
}

static void put_json(const engine_task_table *table, const sched_plan *plan, netfmt_buffer *out) {
    netfmt_put_format(out, "{\"largest_load\":%s,\"lower_bound\":%s,\"optimal\":%s,\"nodes\":[",
                      seconds_of(plan->largest_load).text, seconds_of(plan->lower_bound).text,
                      plan->largest_load == plan->lower_bound ? "true" : "false");
    for (uint32_t j = 0; j < plan->node_count; j++) {
        const sched_plan_node *node = &plan->nodes[j];
        netfmt_put_format(out, "%s\n{\"node\":%" PRIu32 ",\"load\":%s,\"tasks\":[", j ? "," : "", j + 1,
                          seconds_of(node->load).text);
        for (size_t i = 0; i < node->tasks.count; i++) {
            if (i) netfmt_put_text(out, ",");
            put_json_task(table, node->tasks.items[i], out);
        }
        netfmt_put_text(out, "]}");
    }
    netfmt_put_text(out, "\n]}\n");
}

// Text with a control character would break the table, so it is written as a string. Returns its width.
static int put_table_text(netfmt_bytes text, netfmt_buffer *out) {
    const size_t before = out->count;
    bool plain = true;
    for (size_t i = 0; i < text.length; i++) plain = plain && text.data[i] >= ' ';
    if (plain)
        netfmt_put(out, text.data, text.length);
    else
        (void)netfmt_put_quoted(out, text);
    return (int)netfmt_count_characters(out->items + before, out->items + out->count);
}

static void put_table_node(const engine_task_table *table, const sched_plan *plan, uint32_t number, int name_width,
                           netfmt_buffer *out) {
    const sched_plan_node *node = &plan->nodes[number];
    netfmt_put_format(out, "%4" PRIu32 " %*s%s", number + 1, NUMBER_WIDTH, seconds_of(node->load).text,
                      node->tasks.count ? "" : "\n");
    for (size_t i = 0; i < node->tasks.count; i++) {
        const uint32_t task = node->tasks.items[i];
        const engine_task_details *details = &table->details.items[task];
        netfmt_put_format(out, "%*s %*s  ", i ? (int)strlen("node ") + NUMBER_WIDTH : 0, "", NUMBER_WIDTH,
                          seconds_of(table->tasks.items[task].time).text);
        const int width = put_table_text(details->name, out);
        if (details->command.length) {
            netfmt_put_format(out, "%*s  ", width < name_width ? name_width - width : 0, "");
            (void)put_table_text(details->command, out);
        }
        netfmt_put_text(out, "\n");
    }
}

static void put_table(const engine_task_table *table, const sched_plan *plan, netfmt_buffer *out) {
    uint32_t name_width = (uint32_t)strlen("task");
    bool has_commands = false;
    for (size_t i = 0; i < table->details.count; i++) {
        const engine_task_details *details = &table->details.items[i];
        const uint32_t width = netfmt_count_characters(details->name.data, details->name.data + details->name.length);
        if (width > name_width && width <= WIDEST_NAME) name_width = width;
        has_commands = has_commands || details->command.length;
    }
    netfmt_put_format(out, "node %*s %*s  %-*s%s\n", NUMBER_WIDTH, "load", NUMBER_WIDTH, "seconds",
                      has_commands ? (int)name_width : 0, "task", has_commands ? "  command" : "");
    for (uint32_t j = 0; j < plan->node_count; j++) put_table_node(table, plan, j, (int)name_width, out);
    netfmt_put_format(out, "largest load %s, lower bound %s: %s\n", seconds_of(plan->largest_load).text,
                      seconds_of(plan->lower_bound).text,
                      plan->largest_load == plan->lower_bound ? "proved optimal" : "not proved optimal");
}

static engine_status solve(const engine_options *options, const sched_batch *batch, sched_plan *plan) {
    switch (sched_plan_solve(batch, options->time_limit > 0 ? options->time_limit : USUAL_TIME_LIMIT, plan)) {
    case SCHED_PLAN_PROVED: return ENGINE_SUCCESS;
    case SCHED_PLAN_OUT_OF_TIME:
        fputs("amno: warning: the time ran out before a proof; --time-limit gives more\n", stderr);
        return ENGINE_INCOMPLETE;
    case SCHED_PLAN_IMPRECISE:
        fputs("amno: warning: the times have too many digits for a proof; round them\n", stderr);
        return ENGINE_INCOMPLETE;
    case SCHED_PLAN_TOO_LARGE:
        fprintf(stderr, "amno: warning: --exact seeks no proof when tasks times nodes is over %d\n",
                SCHED_PLAN_MOST_VARIABLES);
        return ENGINE_INCOMPLETE;
    case SCHED_PLAN_NO_SOLVER: break;
    }
    return engine_fail(ENGINE_FAILURE, "--exact needs GLPK, and this amno was built without it");
}

static bool print_plan(const engine_options *options, engine_task_table *table, sched_plan *plan) {
    for (sched_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->tasks.count)
            qsort_r(node->tasks.items, node->tasks.count, sizeof *node->tasks.items, compare_priorities, table);
    netfmt_buffer text = {0};
    (options->format == ENGINE_JSON ? put_json : put_table)(table, plan, &text);
    return engine_output(&text) == ENGINE_SUCCESS;
}

static engine_status plan_tasks(const engine_options *options, engine_task_table *table) {
    const sched_batch batch = {table->tasks.items, (uint32_t)table->tasks.count, (uint32_t)options->nodes,
                               options->slots ? (uint32_t)options->slots : ENGINE_MOST_PLACES};
    const uint64_t places = sched_batch_places(&batch);
    if (places > (uint64_t)batch.nodes * batch.slots) {
        return engine_fail(ENGINE_FAILURE,
                           "the tasks need %" PRIu64 " slots, but --nodes %" PRIu32 " with --slots %" PRIu32
                           " gives %" PRIu64 "",
                           places, batch.nodes, batch.slots, (uint64_t)batch.nodes * batch.slots);
    }
    sched_plan plan = sched_plan_new(&batch);
    engine_status status = options->exact ? solve(options, &batch, &plan) : ENGINE_SUCCESS;
    if (status != ENGINE_FAILURE && !print_plan(options, table, &plan)) status = ENGINE_FAILURE;
    sched_plan_free(&plan);
    return status;
}

engine_status engine_plan(const engine_options *options) {
    if (options->nodes == 0 || options->nodes > MOST_NODES) {
        return engine_fail(ENGINE_USAGE, "plan needs --nodes, from 1 to %d", MOST_NODES);
    }
    if (options->format != ENGINE_TEXT && options->format != ENGINE_JSON && engine_option_is_given(options, "format")) {
        return engine_fail(ENGINE_USAGE, "the formats of plan are text and json");
    }
    engine_task_table table = {0};
    netfmt_buffer diagnostics = {0};
    const bool read =
        engine_read_tasks(options->file, options->encoding, (uint32_t)options->nodes, &table, &diagnostics);
    engine_report(&diagnostics);
    const engine_status status = read ? plan_tasks(options, &table) : ENGINE_FAILURE;
    engine_task_table_free(&table);
    return status;
}
