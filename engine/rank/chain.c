#include "engine/rank/chain.h"

#include "engine/cluster/collective.h"

#include <stdlib.h>

// One chain is shown, so a large job need not send them all.
enum { RANKS_ASKED = 64 };

static netfmt_bytes heaviest_of(netfmt_bytes chains) {
    uint64_t most = 0;
    netfmt_bytes heaviest = {0};
    for (netfmt_reader in = netfmt_reader_of(chains); netfmt_remaining(&in);) {
        const uint64_t weight = netfmt_get_unsigned(&in);
        const netfmt_bytes chain = netfmt_get_bytes(&in);
        if (weight <= most) continue;
        most = weight;
        heaviest = chain;
    }
    return heaviest;
}

static void put_own_chains(const engine_rank *rank, netfmt_buffer *out) {
    netfmt_buffer chain = {0};
    for (uint32_t i = 0; i < rank->pool.size; i++) {
        chain.count = 0;
        netfmt_put_unsigned(out, engine_worker_put_chain(rank->workers[i], &chain));
        netfmt_put_bytes(out, netfmt_bytes_of(&chain));
    }
    free(chain.items);
}

void engine_gather_chain(const engine_rank *rank, netfmt_buffer *out) {
    const sched_stop reason = sched_termination_stop_reason(rank->termination);
    netfmt_buffer chains = {0};
    if ((reason == SCHED_TIME || reason == SCHED_MEMORY) &&
        (rank->world->rank < RANKS_ASKED || rank->budget.remaining < rank->guard.limit / 2))
        put_own_chains(rank, &chains);
    engine_gather(rank->world, &chains);
    const netfmt_bytes chain = heaviest_of(netfmt_bytes_of(&chains));
    if (chain.length) netfmt_put_text(out, ENGINE_CHAIN_HEADING);
    netfmt_put(out, chain.data, chain.length);
    free(chains.items);
}
