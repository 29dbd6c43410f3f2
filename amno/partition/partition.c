#include "amno/partition/partition.h"

#include "amno/search/visited_set.h"
#include "amno/share/pack.h"

enum { ROOM_TO_GROW = 8 };

bool amno_is_too_large(const amno_machine *machine, size_t bytes) {
    return machine->program->options.partitions_at_once ||
           (!machine->station->setup.is_alone && !amno_can_afford(machine, ROOM_TO_GROW * bytes));
}

amno_layout amno_new_layout(amno_machine *machine, uint32_t column) {
    const uint32_t workers = machine->program->options.workers;
    return (amno_layout){amno_new_name(machine->station), workers < AMNO_MOST_PARTS ? workers : AMNO_MOST_PARTS, column,
                         0};
}

void amno_put_off_partitioning(amno_machine *machine, uint64_t lasted) {
    machine->searches.partitions_from = machine->statistics.substitutions + lasted;
}

void amno_consider_partitioning(amno_machine *machine) {
    amno_searches *searches = &machine->searches;
    const bool is_wanted = searches->should_partition;
    searches->may_partition = searches->should_partition = false;
    if (searches->stack.count == 0 || machine->program->options.workers < 2 || machine->is_speculative ||
        machine->statistics.substitutions < searches->partitions_from || !amno_may_wait_for_others(machine))
        return;
    amno_visited_set *visited = amno_innermost(searches)->visited;
    const size_t bytes = visited ? amno_size_of_large_closure(machine) : amno_size_of_large_generator(machine);
    if (bytes == 0) return;
    if (!is_wanted && !amno_is_too_large(machine, bytes))
        searches->may_partition = true;
    else if (visited)
        visited->will_partition = true;
    else
        amno_begin_trial_run(machine);
}
