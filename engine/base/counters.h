// What a rank counts. One row gives a counter's field, its place in the gathering of all ranks, and its JSON.
#pragma once

#include <stdint.h>

typedef enum {
    ENGINE_SUMMED,      // also given for the whole job
    ENGINE_OWN,         // has no meaningful sum
    ENGINE_MICROSECONDS // summed, and shown in seconds
} engine_counter_kind;

// Field, name in JSON, kind.
#define ENGINE_COUNTERS(X) \
    X(root, "root", OWN) \
    X(workers, "workers", SUMMED) \
    X(substitutions, "substitutions", SUMMED) \
    X(general_substitutions, "general_substitutions", SUMMED) \
    X(collections, "collections", SUMMED) \
    X(nodes, "nodes", SUMMED) \
    X(failures, "failures", SUMMED) \
    X(propagations, "propagations", SUMMED) \
    X(native_bytes, "native_bytes", SUMMED) \
    X(native_status, "native_status", OWN) \
    X(fuel, "fuel", SUMMED) \
    X(splits, "splits", SUMMED) \
    X(forks, "forks", SUMMED) \
    X(shares, "shares", SUMMED) \
    X(partitions, "partitions", SUMMED) \
    X(rounds, "rounds", SUMMED) \
    X(letters, "letters", SUMMED) \
    X(letter_bytes, "letter_bytes", SUMMED) \
    X(bytes_packed, "bytes_packed", SUMMED) \
    X(bytes_unpacked, "bytes_unpacked", SUMMED) \
    X(look_bytes, "look_bytes", SUMMED) \
    X(nets_sent, "nets_sent", SUMMED) \
    X(nets_received, "nets_received", SUMMED) \
    X(bytes_sent, "bytes_sent", SUMMED) \
    X(control_messages, "control_messages", SUMMED) \
    X(control_peers, "control_peers", OWN) \
    X(polls, "polls", SUMMED) \
    X(busy, "busy_seconds", MICROSECONDS) \
    X(stalled, "stalled_seconds", MICROSECONDS) \
    X(polling, "polling_seconds", MICROSECONDS) \
    X(host_cores, "host_cores", OWN) \
    X(bound_cores, "bound_cores", OWN) \
    X(peak_memory, "peak_memory_bytes", SUMMED)

typedef struct {
#define X(field, name, kind) uint64_t field;
    ENGINE_COUNTERS(X)
#undef X
} engine_counters;

static inline void engine_add_counters(engine_counters *sum, const engine_counters *more) {
#define X(field, name, kind) sum->field += more->field;
    ENGINE_COUNTERS(X)
#undef X
}
