// Work is a bundle or a fork.
#pragma once

#include "netfmt/bytes.h"

// A bundle begins with its number of nets, so a fork is told from it by a zero. Then comes a letter from its owner.
enum { ENGINE_FORK_MARK = 0 };

static inline bool engine_is_fork(netfmt_bytes work) {
    return work.length > 0 && work.data[0] == ENGINE_FORK_MARK;
}

// Each through netfmt_put_bytes, and no forks.
static inline bool engine_are_bundles(netfmt_bytes batch) {
    netfmt_reader reader = netfmt_reader_of(batch);
    while (netfmt_remaining(&reader))
        if (engine_is_fork(netfmt_get_bytes(&reader))) return false;
    return !reader.failed;
}
