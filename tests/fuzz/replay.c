// Stands in for libFuzzer: gives a target each file that is named, and then copies of it that are damaged in turn.
#include "netfmt/text.h"
#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

enum { DAMAGED_COPIES = 200 };

// In a block of just its size, so that a sanitizer sees a read past the end.
static void try_copy(const netfmt_buffer *input, size_t length, size_t place, uint8_t change) {
    uint8_t *copy = netfmt_duplicate(input->items, length, 1);
    if (place < length) copy[place] ^= change;
    LLVMFuzzerTestOneInput(copy, length);
    free(copy);
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        netfmt_buffer input = {0};
        if (!netfmt_read_file(paths[i], &input)) {
            perror(paths[i]);
            return EXIT_FAILURE;
        }
        (void)fprintf(stderr, "%s\n", paths[i]);
        try_copy(&input, input.count, 0, 0);
        for (size_t copy = 0; copy < DAMAGED_COPIES; copy++) {
            const size_t place = input.count * copy / DAMAGED_COPIES;
            try_copy(&input, copy % 9 == 8 ? place : input.count, place, (uint8_t)(1U << copy % 9));
        }
        free(input.items);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
