// What the reports of a round add up to.
#include "amno/partition/part.h"

// In substitutions: what a round costs in waiting, among threads and among processes; and what may be lost in all.
enum { LOCAL_ROUND_COST = 1 << 13, ROUND_COST = 1 << 15, FREE_LOSS = 1 << 24, BYTES_FOR_A_SUBSTITUTION = 4 };
enum { TESTED_ONE_IN = 4, TESTED_ROUNDS = 29 };

static bool is_in_vain(const amno_rounds *rounds, uint64_t held) {
    const amno_machine *machine = rounds->listener.machine;
    const uint64_t name = rounds->layout.name;
    if (machine->program->options.partitions_at_once)
        return name % TESTED_ONE_IN == 0 && rounds->round > name % TESTED_ROUNDS;
    return rounds->parallel_time > 2 * rounds->serial_time + FREE_LOSS && amno_can_afford(machine, 2 * held);
}

amno_round_outcome amno_read_reports(amno_rounds *rounds, netfmt_reader *reports) {
    const uint32_t count = rounds->layout.part_count;
    amno_round_outcome outcome = {.is_idle = true};
    uint64_t held = 0, longest = 0;
    memset(rounds->owed, 0, count * sizeof *rounds->owed);
    for (uint32_t i = 0; i < count; i++) {
        netfmt_reader *report = &reports[i];
        *report = amno_open_letter(&rounds->listener.mail.items[i]);
        netfmt_get_unsigned(report);
        outcome.is_idle &= netfmt_get_below(report, 2) == 1;
        outcome.is_spoiled |= netfmt_get_below(report, 2) == 1;
        const uint64_t work = netfmt_get_unsigned(report);
        const uint64_t time = work + netfmt_get_unsigned(report) / BYTES_FOR_A_SUBSTITUTION;
        rounds->serial_time += work;
        if (time > longest) longest = time;
        held += netfmt_get_unsigned(report);
        for (uint64_t batches = netfmt_get_below(report, count + 1); batches; batches--) {
            rounds->owed[netfmt_get_below(report, count)]++;
            outcome.has_sent = true;
        }
    }
    rounds->parallel_time +=
        longest + (rounds->listener.machine->station->setup.is_alone ? LOCAL_ROUND_COST : ROUND_COST);
    outcome.is_in_vain = is_in_vain(rounds, held);
    return outcome;
}
