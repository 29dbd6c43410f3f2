// A program under construction. Each change and each query compiles it again, from the shelf.
#pragma once

#include "engine/base/options.h"
#include "library/libamno.h"

typedef struct {
    char *name, *value;
} library_setting;

struct libamno_session {
    char *path, *text;
    NETFMT_VECTOR(library_setting) settings;
    engine_options options; // of those
    NETFMT_VECTOR(netfmt_amendment) amendments;
    netfmt_shelf shelf;
    size_t next_sweep;             // of its pool, in constants
    netfmt_buffer messages, names; // each with a final zero between calls
    bool is_broken;
};

// Does the work of a call, on a sheltered thread. The task says whether it went well.
libamno_status library_call(libamno_session *session, bool (*task)(libamno_session *session, void *context),
                            void *context);

netfmt_flogol_request library_request_of(libamno_session *session, netfmt_flogol_task task);
// Takes over the amendment, and keeps it if the program is then sound.
bool library_amend(libamno_session *session, netfmt_amendment amendment);
// Appends a message, and gives false.
__attribute__((format(printf, 2, 3))) bool library_refuse(libamno_session *session, const char *format, ...);
