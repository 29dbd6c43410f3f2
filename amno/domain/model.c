#include "amno/domain/model.h"

#include "netfmt/decimal.h"

#include <stdlib.h>

// Enough that the bytes are never those of a small integer.
enum { CLOSING_BYTES = 8 };

static void put_signed(netfmt_buffer *out, int64_t number) {
    netfmt_put_unsigned(out, netfmt_zigzag(number));
}

static void put_export(netfmt_buffer *out, amno_export export) {
    netfmt_put_unsigned(out, export.variable);
    netfmt_put_unsigned(out, 2 * export.places + export.is_watched);
}

static void put_constraint(netfmt_buffer *out, const amno_model *model, const amno_constraint *constraint) {
    netfmt_put_unsigned(out, 2 * constraint->kind + (constraint->guard != 0));
    if (constraint->guard) {
        netfmt_put_unsigned(out, constraint->guard);
        put_signed(out, constraint->when);
    }
    put_signed(out, constraint->constant);
    netfmt_put_unsigned(out, constraint->count);
    for (uint32_t i = constraint->first; i < constraint->first + constraint->count; i++) {
        put_signed(out, model->summands.items[i].factor);
        netfmt_put_unsigned(out, model->summands.items[i].variable);
    }
}

void amno_encode_model(const amno_model *model, netfmt_buffer *out) {
    netfmt_put_unsigned(out, model->variables.count - 1);
    for (size_t i = 1; i < model->variables.count; i++) {
        put_signed(out, model->variables.items[i].min);
        put_signed(out, model->variables.items[i].max);
        netfmt_put_unsigned(out, model->variables.items[i].role);
    }
    netfmt_put_unsigned(out, model->constraints.count);
    for (size_t i = 0; i < model->constraints.count; i++) put_constraint(out, model, &model->constraints.items[i]);
    netfmt_put_unsigned(out, model->exports.count);
    for (size_t i = 0; i < model->exports.count; i++) put_export(out, model->exports.items[i]);
    put_export(out, model->objective);
    for (uint32_t i = 0; i < CLOSING_BYTES; i++) netfmt_put_unsigned(out, 1);
}

static uint32_t get_count(netfmt_reader *reader) {
    return (uint32_t)netfmt_get_below(reader,
                                      netfmt_remaining(reader) < INT32_MAX ? netfmt_remaining(reader) : INT32_MAX);
}

static int64_t get_within(netfmt_reader *reader, int64_t min, int64_t max) {
    const int64_t number = netfmt_unzigzag(netfmt_get_unsigned(reader));
    if (number >= min && number <= max) return number;
    netfmt_reader_fail(reader);
    return min;
}

static uint32_t get_variable(netfmt_reader *reader, const amno_model *model) {
    return (uint32_t)netfmt_get_below(reader, model->variables.count);
}

static amno_export get_export(netfmt_reader *reader, const amno_model *model) {
    const uint32_t variable = get_variable(reader, model);
    const uint32_t code = (uint32_t)netfmt_get_below(reader, 2 * (uint64_t)(NETFMT_MOST_SCALE + 1));
    return (amno_export){variable, code / 2, code % 2};
}

// Whether its propagator can run without overflow, and finds the summands that it expects.
static bool is_well_formed(const amno_model *model, const amno_constraint *constraint) {
    const amno_summand *summands = model->summands.items + constraint->first;
    const amno_constraint_kind kind = constraint->kind;
    __int128_t sum = llabs(constraint->constant);
    for (uint32_t i = 0; i < constraint->count && sum <= AMNO_LARGEST_SUM; i++) {
        const amno_variable *variable = &model->variables.items[summands[i].variable];
        const int64_t factor = summands[i].factor;
        if (amno_is_linear(kind)   ? factor == 0
            : kind <= AMNO_MAXIMUM ? llabs(factor) != 1
            : kind == AMNO_ELEMENT ? llabs(factor) > -NETFMT_SMALL_MIN
                                   : factor < 0)
            return false;
        if (kind != AMNO_ELEMENT)
            sum +=
                (__int128_t)llabs(factor) * (amno_is_linear(kind) ? amno_magnitude(variable->min, variable->max) : 1);
    }
    if (amno_is_linear(kind)) return sum <= AMNO_LARGEST_SUM;
    if (constraint->guard || sum > NETFMT_SMALL_MAX) return false;
    if (kind == AMNO_ELEMENT) {
        const amno_variable *index = constraint->count > 2 ? &model->variables.items[summands[0].variable] : NULL;
        return index && index->min >= 0 && index->max < constraint->count - 2;
    }
    return kind == AMNO_DISJOINT || (kind == AMNO_CUMULATIVE ? constraint->count % 2 == 1 : constraint->count == 3);
}

static void get_constraint(netfmt_reader *reader, amno_model *model) {
    const uint64_t code = netfmt_get_below(reader, 2 * (uint64_t)AMNO_DISTINCT);
    amno_constraint constraint = {.kind = (amno_constraint_kind)(code / 2), .first = (uint32_t)model->summands.count};
    if (code % 2) {
        constraint.guard = get_variable(reader, model);
        constraint.when = get_within(reader, 0, INT32_MAX);
    }
    constraint.constant = get_within(reader, -AMNO_LARGEST_SUM, AMNO_LARGEST_SUM);
    for (uint32_t count = get_count(reader); constraint.count < count && !reader->failed; constraint.count++) {
        const int64_t factor = get_within(reader, -AMNO_LARGEST_SUM, AMNO_LARGEST_SUM);
        const amno_summand summand = {factor, get_variable(reader, model)};
        NETFMT_PUSH(model->summands, summand);
    }
    if (!reader->failed && !is_well_formed(model, &constraint)) netfmt_reader_fail(reader);
    NETFMT_PUSH(model->constraints, constraint);
}

bool amno_decode_model(netfmt_bytes bytes, amno_model *model) {
    netfmt_reader reader = netfmt_reader_of(bytes);
    *model = (amno_model){0};
    NETFMT_RESERVE(model->summands, 1);
    NETFMT_PUSH(model->variables, (amno_variable){.role = AMNO_DEPENDENT});
    for (uint32_t count = get_count(&reader); count && !reader.failed; count--) {
        const int64_t min = get_within(&reader, NETFMT_SMALL_MIN, NETFMT_SMALL_MAX);
        const int64_t max = get_within(&reader, min, NETFMT_SMALL_MAX);
        NETFMT_PUSH(model->variables, (amno_variable){min, max, (amno_role)netfmt_get_below(&reader, AMNO_ROLE_COUNT)});
    }
    for (uint32_t count = get_count(&reader); count && !reader.failed; count--) get_constraint(&reader, model);
    for (uint32_t count = get_count(&reader); count && !reader.failed; count--) {
        const amno_export export = get_export(&reader, model);
        NETFMT_PUSH(model->exports, export);
    }
    model->objective = get_export(&reader, model);
    return !reader.failed;
}

void amno_free_model(amno_model *model) {
    free(model->variables.items);
    free(model->constraints.items);
    free(model->summands.items);
    free(model->exports.items);
    *model = (amno_model){0};
}
