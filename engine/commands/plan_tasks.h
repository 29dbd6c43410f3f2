// The table of tasks that `amno plan` reads.
#pragma once

#include "netfmt/bytes.h"
#include "scheduler/plan.h"

// Times are held in microseconds, so that sums of decimals are exact.
enum { ENGINE_TICKS_PER_SECOND = 1000000, ENGINE_MOST_PLACES = 10000000 };

typedef struct {
    netfmt_bytes name, command; // UTF-8; the command is empty if there is none
    int64_t priority;
    uint32_t line;
} engine_task_details;

// The two vectors go together.
typedef struct {
    NETFMT_VECTOR(sched_task) tasks;
    NETFMT_VECTOR(engine_task_details) details;
    netfmt_arena texts;
} engine_task_table;

// Refuses a task that needs more than `nodes`. False, with an error ready to print in `diagnostics`, unless the file
// is a table of tasks. Free the table in either case.
bool engine_read_tasks(const char *path, const char *encoding, uint32_t nodes, engine_task_table *table,
                       netfmt_buffer *diagnostics);
void engine_task_table_free(engine_task_table *table);
