#include "engine/job/dealing.h"

#include "engine/cluster/collective.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_checksum(const char *path, uint64_t length, uint64_t *checksum) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return false;
    const bool is_read =
        pread(descriptor, checksum, sizeof *checksum, (off_t)(length - sizeof *checksum)) == sizeof *checksum;
    close(descriptor);
    return is_read;
}

static void describe(engine_deck deck, netfmt_buffer *out) {
    char *absolute = realpath(deck.path, NULL);
    uint64_t checksum = 0;
    netfmt_put_unsigned(out, read_checksum(deck.path, deck.length, &checksum) ? deck.length : 0);
    netfmt_put_unsigned(out, checksum);
    netfmt_put_format(out, "%s%c", absolute ? absolute : deck.path, 0);
    free(absolute);
}

// Rank 0 has other work, so it comes last.
static netfmt_buffer *make_hands(netfmt_bytes items, netfmt_bytes can_read) {
    netfmt_buffer *hands = netfmt_allocate(can_read.length, sizeof *hands);
    size_t rank = 0;
    for (netfmt_reader reader = netfmt_reader_of(items); netfmt_remaining(&reader);) {
        do rank = (rank + 1) % can_read.length;
        while (rank > 0 && !can_read.data[rank]);
        netfmt_put_bytes(&hands[rank], netfmt_get_bytes(&reader));
    }
    return hands;
}

engine_hand engine_deal(const engine_world *world, engine_deck deck) {
    netfmt_buffer description = {0}, can_read = {0};
    if (deck.items.length > 0) describe(deck, &description);
    engine_broadcast(world, &description);
    engine_hand hand = {.are_any = description.count > 0};
    if (hand.are_any) {
        netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&description));
        const uint64_t length = netfmt_get_unsigned(&reader), checksum = netfmt_get_unsigned(&reader);
        hand.path = netfmt_duplicate(reader.at, netfmt_remaining(&reader), 1);
        uint64_t found = 0;
        NETFMT_PUSH(can_read, length > 0 && read_checksum(hand.path, length, &found) && found == checksum);
        engine_gather(world, &can_read);
        netfmt_buffer *hands = world->rank == 0 ? make_hands(deck.items, netfmt_bytes_of(&can_read)) : NULL;
        engine_scatter(world, hands, &hand.items);
        free(hands);
    }
    free(description.items);
    free(can_read.items);
    return hand;
}
