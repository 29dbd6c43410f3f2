// The hosts of a launch, and how many ranks each gets.
#pragma once

#include "netfmt/bytes.h"

typedef struct {
    char *name;
    uint32_t slots; // or 0
    uint32_t ranks;
} engine_host;

typedef NETFMT_VECTOR(engine_host) engine_hosts;

// Reads Open MPI's form, `name slots=4`, and MPICH's, `name:4`. `source` is for messages. False after appending one.
bool engine_parse_hosts(netfmt_buffer *text, const char *source, engine_hosts *hosts, netfmt_buffer *diagnostics);
void engine_hosts_free(engine_hosts *hosts);

// In turn, leaving out a host whose slots are full until all are.
void engine_spread_ranks(engine_hosts *hosts, uint32_t ranks);
