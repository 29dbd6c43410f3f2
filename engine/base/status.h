// The program's exit statuses. Users' scripts rest on these numbers.
#pragma once

typedef enum {
    ENGINE_SUCCESS = 0,    // the search finished, or reached --limit
    ENGINE_FAILURE = 1,    // an error in the program, its data, or input and output
    ENGINE_USAGE = 2,      // a wrong command line
    ENGINE_INCOMPLETE = 3, // time, memory, a signal, or undecided nets
} engine_status;
