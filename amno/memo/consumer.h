// Consumers: nets that wait, off the heap, for the answers of an open call.
//
// A consumer holds an image of the net's frames as far as its own generator's, of its targets (see scan.h) and of its
// waiting elements. Known terms are interned, so an image is mostly a few words, and resuming it is one copy.
#pragma once

#include "amno/memo/evaluation.h"

// The first cells of an image.
enum { AMNO_IMAGE_FRAME, AMNO_IMAGE_TARGETS, AMNO_IMAGE_GOALS, AMNO_IMAGE_ROOTS };

typedef struct {
    size_t next, older; // with the same values in the same index; and of the same call
    const amno_consumer_index *index;
    uint32_t call, size;
    amno_value cells[];
} amno_consumer;

static inline amno_consumer *amno_consumer_at(const amno_evaluation *evaluation, size_t name) {
    return (amno_consumer *)(void *)(evaluation->images.items + name);
}
// Consumers lie one after another, from 1.
static inline size_t amno_consumer_after(const amno_evaluation *evaluation, size_t name) {
    return name + sizeof(amno_consumer) / sizeof(amno_value) + amno_consumer_at(evaluation, name)->size;
}

// Makes the frame a consumer of the open call at `place`, with `goals` and those that have waited since `newer_than`,
// which may be NULL for none. Returns its name. It takes no heap.
size_t amno_add_consumer(amno_machine *machine, uint32_t place, amno_value frame, amno_value targets, amno_value goals,
                         const amno_value *newer_than);

// Copies the image to `*top`, where there is room for it, and returns its cells there.
const amno_value *amno_thaw(const amno_consumer *consumer, amno_value **top);

// Sets the call's cursor to the first consumer that may want the answer.
void amno_begin_delivery(amno_evaluation *evaluation, amno_open_call *open, uint32_t row);
// Resumes the consumer at the cursor, and moves that on. For a routine.
const amno_instruction *amno_deliver(amno_machine *machine, amno_open_call *open);
