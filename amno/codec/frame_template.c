#include "amno/codec/frame_template.h"

#include "amno/codec/element.h"
#include "netfmt/token.h"

#include <stdlib.h>

static void put_numbers(netfmt_buffer *out, const uint32_t *numbers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) netfmt_put_unsigned(out, numbers[i]);
}

static void put_point(netfmt_buffer *out, const amno_point *point) {
    if (amno_is_given(point)) {
        netfmt_put_token(out, NETFMT_TOKEN_SHARED, 0);
    } else if (point->kind == AMNO_FREE) {
        netfmt_put_token(out, NETFMT_TOKEN_POINT, 0);
    } else if (amno_is_small(point->word)) {
        netfmt_put_token(out, NETFMT_TOKEN_SMALL, netfmt_zigzag(amno_number(point->word)));
    } else {
        netfmt_put_token(out, NETFMT_TOKEN_CONSTRUCTOR, amno_header_id(point->word));
        put_numbers(out, point->children, amno_header_size(point->word));
    }
}

static void put_template(const amno_net *map, netfmt_buffer *out) {
    netfmt_put_unsigned(out, map->point_count);
    for (uint32_t i = 0; i < map->point_count; i++) put_point(out, &map->points[i]);
    netfmt_put_unsigned(out, map->element_count);
    for (const amno_element *element = map->elements; element < map->elements + map->element_count; element++) {
        amno_put_element_head(out, (amno_element_head){element->operation, element->position, 0});
        put_numbers(out, element->points, element->count);
    }
    netfmt_put_unsigned(out, map->head_count);
    put_numbers(out, map->head, map->head_count);
    netfmt_put_unsigned(out, map->received_count);
    put_numbers(out, map->received, map->received_count);
}

typedef struct {
    const amno_program *program;
    netfmt_arena *arena;
    netfmt_reader bytes;
    uint16_t value_count;
} template_reader;

// Each item takes a byte at least, so a false count cannot take much memory.
static uint32_t checked_count(template_reader *reader, uint64_t count) {
    if (count <= netfmt_remaining(&reader->bytes) && count <= AMNO_MOST_TEMPLATE_WORDS) return (uint32_t)count;
    netfmt_reader_fail(&reader->bytes);
    return 0;
}

static uint32_t get_count(template_reader *reader) {
    return checked_count(reader, netfmt_get_unsigned(&reader->bytes));
}

static const uint32_t *get_numbers(template_reader *reader, uint32_t count, uint32_t bound) {
    count = checked_count(reader, count);
    uint32_t *numbers = netfmt_arena_allocate(reader->arena, count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++) numbers[i] = (uint32_t)netfmt_get_below(&reader->bytes, bound);
    return numbers;
}

static amno_point get_point(template_reader *reader, uint32_t number) {
    const netfmt_token token = netfmt_get_token(&reader->bytes);
    if (token.kind == NETFMT_TOKEN_SHARED) return (amno_point){.kind = AMNO_SLOT, .word = reader->value_count++};
    if (token.kind == NETFMT_TOKEN_SMALL)
        return (amno_point){.kind = AMNO_CONSTANT, .word = amno_small(netfmt_unzigzag(token.payload))};
    if (token.kind == NETFMT_TOKEN_CONSTRUCTOR && token.payload < reader->program->grammar->constructors.count) {
        const amno_value header = amno_constructor_header(reader->program, (uint32_t)token.payload);
        const uint32_t size = amno_header_size(header);
        return (amno_point){size ? AMNO_COMPOUND : AMNO_CONSTANT, size, header, get_numbers(reader, size, number)};
    }
    if (token.kind != NETFMT_TOKEN_POINT) netfmt_reader_fail(&reader->bytes);
    return (amno_point){.kind = AMNO_FREE};
}

static amno_element get_element(template_reader *reader, amno_net *map) {
    const amno_element_head head = amno_get_element_head(reader->program, &reader->bytes);
    const amno_relation *relation = &reader->program->relations[head.operation];
    if (relation->kind == AMNO_BEGUN && head.operation != AMNO_EACH) netfmt_reader_fail(&reader->bytes);
    map->may_fork |= relation->kind == AMNO_RULES && relation->recursive;
    return (amno_element){head.operation, relation->count, get_numbers(reader, relation->count, map->point_count),
                          head.position};
}

static const amno_net *get_map(template_reader *reader) {
    amno_net map = {.point_count = get_count(reader)};
    amno_point *points = netfmt_arena_allocate(reader->arena, map.point_count, sizeof *points);
    for (uint32_t i = 0; i < map.point_count; i++) points[i] = get_point(reader, i);
    map.points = points;
    map.element_count = get_count(reader);
    amno_element *elements = netfmt_arena_allocate(reader->arena, map.element_count, sizeof *elements);
    for (uint32_t i = 0; i < map.element_count; i++) elements[i] = get_element(reader, &map);
    map.elements = elements;
    map.head_count = get_count(reader);
    map.head = get_numbers(reader, map.head_count, map.point_count);
    map.received_count = get_count(reader);
    map.received = get_numbers(reader, map.received_count, map.point_count);
    amno_measure_net(&map);
    if (reader->bytes.failed || map.words > AMNO_MOST_TEMPLATE_WORDS) return NULL;
    return netfmt_arena_duplicate(reader->arena, &map, 1, sizeof map);
}

// The map once its call has returned: over the results, and then the frame's values. NULL unless each result has a
// free point of its own.
static const amno_net *map_after_return(netfmt_arena *arena, const amno_net *map) {
    amno_point *points = netfmt_arena_duplicate(arena, map->points, map->point_count, sizeof *points);
    for (uint32_t i = 0; i < map->point_count; i++)
        if (points[i].kind == AMNO_SLOT) points[i].word += map->received_count;
    for (uint32_t i = 0; i < map->received_count; i++) {
        if (points[map->received[i]].kind != AMNO_FREE) return NULL;
        points[map->received[i]] = (amno_point){.kind = AMNO_SLOT, .word = i};
    }
    amno_net *after = netfmt_arena_duplicate(arena, map, 1, sizeof *after);
    after->points = points;
    after->received_count = 0;
    return after;
}

const amno_instruction *amno_read_template(const amno_program *program, netfmt_arena *arena,
                                           netfmt_bytes frame_template, uint32_t number) {
    template_reader reader = {.program = program, .arena = arena, .bytes = netfmt_reader_of(frame_template)};
    const amno_net *map = get_map(&reader), *after = map ? map_after_return(arena, map) : NULL;
    if (!after) return NULL;
    const uint16_t live = (uint16_t)(map->received_count + reader.value_count);
    uint16_t *registers = netfmt_arena_allocate(arena, live, sizeof *registers);
    for (uint16_t i = 0; i < live; i++) registers[i] = i;
    const uint32_t operation =
        map->element_count ? map->elements[map->element_count - 1].operation : amno_query_operation(program);

    amno_site *sites = netfmt_arena_allocate(arena, 2, sizeof *sites);
    sites[0] = (amno_site){.registers = registers + map->received_count, .operation = operation, .map = map};
    sites[1] = (amno_site){.registers = registers, .map = after};
    amno_instruction *code = netfmt_arena_allocate(arena, 2, sizeof *code);
    code[0] = (amno_instruction){.opcode = AMNO_OP_RESUME_MANY, .count = reader.value_count, .site = &sites[0]};
    code[1] = (amno_instruction){.opcode = AMNO_OP_ENTER, .count = live, .word = number, .site = &sites[1]};
    program->back_end->thread(code, 2);
    return code;
}

static uint32_t number_of(amno_templates *templates, netfmt_bytes frame_template) {
    const uint32_t number = netfmt_intern(&templates->numbers, frame_template.data, frame_template.length);
    if (number == templates->known.count)
        NETFMT_PUSH(templates->known, (amno_known_template){.operation = NETFMT_NONE});
    return number;
}

uint32_t amno_template_of(amno_machine *machine, const amno_net *map) {
    uint64_t *known = amno_hash_slot(&machine->templates.by_map, amno_tagged(map, 0));
    if (*known) return (uint32_t)*known - 1;
    netfmt_buffer frame_template = {0};
    put_template(map, &frame_template);
    *known = 1 + (uint64_t)number_of(&machine->templates, netfmt_bytes_of(&frame_template));
    free(frame_template.items);
    return (uint32_t)*known - 1;
}

const amno_instruction *amno_template_code(amno_machine *machine, netfmt_bytes frame_template) {
    const uint32_t number = number_of(&machine->templates, frame_template);
    amno_known_template *known = &machine->templates.known.items[number];
    if (!known->code)
        known->code = amno_read_template(machine->program, &machine->templates.arena, frame_template, number);
    return known->code;
}

void amno_free_templates(amno_machine *machine) {
    netfmt_interner_free(&machine->templates.numbers);
    netfmt_arena_free(&machine->templates.arena);
    amno_hash_clear(&machine->templates.by_map);
    free(machine->templates.known.items);
}
