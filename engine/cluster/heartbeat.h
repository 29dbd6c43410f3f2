// How the ranks of a leg report to `amno launch`: in lines on their standard output, which every launcher carries home.
// A thread of each rank sends a beat, whatever MPI and the search are doing.
#pragma once

#include "engine/base/status.h"

#include <stdbool.h>
#include <stdint.h>

// A report is this mark, a letter, two numbers and a word. The launcher may put a label before it.
#define ENGINE_REPORT_MARK "\036amno "

typedef enum {
    ENGINE_BEAT = 'b',      // the task, zero and its host
    ENGINE_SAVED_NOW = 's', // the answers in the dump, and an engine_save_kind
    ENGINE_ENDED = 'e',     // the exit status
} engine_report_kind;

typedef enum { ENGINE_SAME_WORK, ENGINE_NEW_WORK, ENGINE_NO_WORK } engine_save_kind;

enum { ENGINE_BEATS_IN_A_TIMEOUT = 8 };

// Before MPI starts. The standard output of task 0 then goes to the leg's file, and that task ends once the file is
// removed, so that one which was given up for lost cannot come back to write. Prints what is wrong.
engine_status engine_begin_heartbeat(const char *leg, double timeout);
// It does nothing without that.
void engine_report_to_launch(engine_report_kind kind, uint64_t first, uint64_t second);
