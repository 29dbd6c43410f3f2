// The header is followed by the offset of each constant's box, the cells of each table, the boxes, and the room.
#include "amno/builtin/table_image.h"

#include "amno/term/box.h"

#include <sched.h>

enum { MOST_INDEXES = 128, BOXES_AT_ONCE = 1 << 12 };
// An index takes at most this much for a row, or for a constant. There is room for a few of each table.
enum { INDEX_BYTES = 12, CONSTANT_INDEX_BYTES = 16, INDEXES_OF_A_TABLE = 3 };

typedef struct {
    uint64_t operation, columns, offset;
} shared_index;

typedef struct {
    _Atomic uint32_t lock; // for the rest
    uint32_t index_count;
    uint64_t used;
    shared_index indexes[MOST_INDEXES];
    uint64_t words[];
} header;

static size_t cells_of(const netfmt_relation *relation) {
    return relation->kind == NETFMT_TABLE ? (size_t)relation->rule_count * (relation->inputs + relation->outputs) : 0;
}

// Without an image it only measures.
static size_t lay_out(const netfmt_grammar *grammar, header *image) {
    size_t words = grammar->constants.count;
    for (size_t i = 0; i < grammar->relations.count; i++) {
        const size_t cells = cells_of(&grammar->relations.items[i]);
        if (image && cells) memcpy(image->words + words, grammar->relations.items[i].cells, cells * sizeof(uint64_t));
        words += cells;
    }
    size_t bytes = sizeof *image + words * sizeof(uint64_t);
    netfmt_arena arena = {0};
    for (size_t i = 0; i < grammar->constants.count; i++) {
        const amno_box *box = amno_box_of(amno_keep_constant(&arena, grammar->constants.items[i]));
        if (image) memcpy((uint8_t *)image + bytes, box, amno_box_bytes(box->length));
        if (image) image->words[i] = bytes | AMNO_BOX;
        bytes += amno_box_bytes(box->length);
        if (i % BOXES_AT_ONCE == 0) netfmt_arena_free(&arena);
    }
    netfmt_arena_free(&arena);
    return bytes;
}

amno_image_size amno_measure_image(const netfmt_grammar *grammar) {
    amno_image_size size = {lay_out(grammar, NULL), CONSTANT_INDEX_BYTES * grammar->constants.count};
    for (size_t i = 0; i < grammar->relations.count; i++)
        if (cells_of(&grammar->relations.items[i]))
            size.room += (size_t)INDEXES_OF_A_TABLE * INDEX_BYTES * grammar->relations.items[i].rule_count;
    return size;
}

void amno_write_image(const netfmt_grammar *grammar, void *image) {
    memset(image, 0, sizeof(header));
    ((header *)image)->used = lay_out(grammar, image);
}

void amno_use_image(netfmt_grammar *grammar, const void *image) {
    const uint64_t *cells = ((const header *)image)->words + grammar->constants.count;
    for (netfmt_relation *relation = grammar->relations.items;
         relation < grammar->relations.items + grammar->relations.count; cells += cells_of(relation++)) {
        if (!cells_of(relation)) continue;
        if (relation->cells) netfmt_give_back(relation->cells, cells_of(relation) * sizeof *cells);
        relation->cells = (const netfmt_literal *)cells;
    }
}

void amno_open_constants(amno_program *program) {
    const netfmt_grammar *grammar = program->grammar;
    const header *image = program->options.image;
    if (image) {
        program->constants = image->words;
        program->constants_base = amno_tagged(image, 0);
        return;
    }
    amno_value *constants = netfmt_arena_allocate(&program->arena, grammar->constants.count, sizeof *constants);
    for (size_t i = 0; i < grammar->constants.count; i++)
        constants[i] = amno_keep_constant(&program->arena, grammar->constants.items[i]);
    program->constants = constants;
}

static const uint32_t *find_index(const header *image, uint32_t operation, uint64_t columns) {
    for (const shared_index *index = image->indexes; index < image->indexes + image->index_count; index++)
        if (index->operation == operation && index->columns == columns)
            return amno_address(amno_tagged(image, 0) + index->offset, 0);
    return NULL;
}

const uint32_t *amno_lasting_index(amno_machine *machine, uint32_t operation, uint64_t columns,
                                   amno_numbers (*build)(const amno_program *, uint32_t, uint64_t)) {
    amno_program *program = machine->program;
    header *image = program->options.image;
    while (image && atomic_exchange_explicit(&image->lock, true, memory_order_acquire)) sched_yield();
    const uint32_t *index = image ? find_index(image, operation, columns) : NULL;
    if (!index) {
        const amno_numbers built = build(program, operation, columns);
        const size_t bytes = built.count * sizeof *built.items;
        amno_charge(machine, (int64_t)bytes);
        if (image && image->index_count < MOST_INDEXES && image->used + bytes <= program->options.image_bytes) {
            image->indexes[image->index_count++] = (shared_index){operation, columns, image->used};
            index = memcpy((uint8_t *)image + image->used, built.items, bytes);
            image->used += bytes;
            free(built.items);
        } else {
            NETFMT_PUSH(program->own_indexes, built.items);
            index = built.items;
        }
    }
    if (image) atomic_store_explicit(&image->lock, false, memory_order_release);
    return index;
}

static size_t slots_for_constants(const amno_program *program) {
    return (size_t)4 << (63 - __builtin_clzll(program->grammar->constants.count));
}

// An open hash table of their numbers, plus one.
static amno_numbers index_constants(const amno_program *program, uint32_t operation, uint64_t columns) {
    (void)operation, (void)columns;
    const size_t count = slots_for_constants(program);
    uint32_t *slots = netfmt_allocate(count, sizeof *slots);
    for (uint32_t number = 0; number < program->grammar->constants.count; number++) {
        size_t at = amno_box_of(amno_constant(program, number))->hash & (count - 1);
        while (slots[at]) at = (at + 1) & (count - 1);
        slots[at] = number + 1;
    }
    return (amno_numbers){slots, count, count};
}

amno_value amno_find_constant(amno_machine *machine, amno_value box) {
    amno_program *program = machine->program;
    if (program->grammar->constants.count == 0) return AMNO_ABSENT;
    if (!atomic_load_explicit(&program->constant_slots, memory_order_acquire)) {
        amno_lock(program);
        if (!program->constant_slots)
            program->constant_slots = amno_lasting_index(machine, NETFMT_NONE, 0, index_constants);
        amno_unlock(program);
    }
    const uint32_t *slots = atomic_load_explicit(&program->constant_slots, memory_order_acquire);
    const size_t mask = slots_for_constants(program) - 1;
    for (size_t at = amno_box_of(box)->hash & mask; slots[at]; at = (at + 1) & mask)
        if (amno_same_atomic(machine, amno_constant(program, slots[at] - 1), box))
            return amno_constant(program, slots[at] - 1);
    return AMNO_ABSENT;
}
