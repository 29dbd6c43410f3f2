// The system relations, each as the tuples that it holds for the values at hand.
#include "tests/reference/net.h"

#include <stdlib.h>
#include <utf8proc.h>

static bool is_bound(const net *in, const term *point) {
    return follow(in, point)->kind != TERM_POINT;
}

static bool is_solvable(netfmt_system relation) {
    return relation == NETFMT_ADD || relation == NETFMT_SUBTRACT || relation == NETFMT_NEGATE ||
           relation == NETFMT_DAYS || relation == NETFMT_CONCAT || relation == NETFMT_NUMBER;
}

bool system_waits(reference_machine *machine, const net *in, const net_element *element) {
    const netfmt_system relation = element->source->id;
    const tuple points = element->points;
    if (relation == NETFMT_CHARS) return !is_bound(in, points[0]) && first_unbound(machine, in, points + 1, 1);
    uint32_t unbound = 0;
    for (uint32_t i = 0; i < element->source->inputs; i++) unbound += !is_bound(in, points[i]);
    if (is_solvable(relation)) return unbound + !is_bound(in, points[element->source->inputs]) > 1;
    for (uint32_t i = 0; i < element->source->inputs; i++)
        if (strchr("lmk", netfmt_system_relations[relation].kinds[i]) && first_unbound(machine, in, points + i, 1))
            return true;
    return unbound > 0;
}

bool must_enumerate(const net *in, const net_element *element) {
    return netfmt_is_range(element->source->id) && !is_bound(in, element->points[2]);
}

bool runs_backwards(const net *in, const net_element *element) {
    for (uint32_t i = 0; i < element->source->inputs; i++)
        if (!is_bound(in, element->points[i])) return true;
    return false;
}

bool could_run_backwards(reference_machine *machine, const net *in, const net_element *element) {
    const netfmt_system relation = element->source->id;
    const tuple points = element->points;
    const uint32_t inputs = element->source->inputs;
    if (relation == NETFMT_CHARS) return !first_unbound(machine, in, points + 1, 1);
    if (!is_solvable(relation) || !is_bound(in, points[inputs])) return false;
    const term_kind kind = relation == NETFMT_CONCAT ? TERM_STRING : TERM_NUMBER;
    return inputs == 1 || follow(in, points[0])->kind == kind || follow(in, points[1])->kind == kind;
}

static bool has_wrong_input(reference_machine *machine, const netfmt_element *source, tuple values) {
    for (uint32_t i = 0; i < source->inputs; i++) {
        const term *value = values[i];
        bool fits = true;
        switch (netfmt_system_relations[source->id].kinds[i]) {
        case NETFMT_KIND_NUMBER: fits = value->kind == TERM_NUMBER; break;
        case NETFMT_KIND_INTEGER: fits = is_integer(value); break;
        case NETFMT_KIND_STRING: fits = value->kind == TERM_STRING; break;
        case NETFMT_KIND_LIST: fits = value->kind == TERM_CONSTRUCTOR && value->id <= NETFMT_LCONS; break;
        case NETFMT_KIND_MAP: fits = is_map(machine, value); break;
        case NETFMT_KIND_DATE: fits = day_of_date(machine, value); break;
        case NETFMT_KIND_ORDERED:
            fits = value->kind == values[0]->kind && value->kind != TERM_CONSTRUCTOR &&
                   !is_stray_beside_date(machine, value, values[1 - i]);
            break;
        default: break;
        }
        if (!fits && value->kind != TERM_POINT) return true;
    }
    return has_bad_text(machine, source->id, values);
}

// This and the next two give NULL if there is no value.
static const term *missing_input(reference_machine *machine, netfmt_system relation, tuple values, uint32_t place) {
    if (relation == NETFMT_DAYS) return date_of_day(machine, values[1]);
    if (relation == NETFMT_CONCAT || relation == NETFMT_NUMBER) return missing_text(machine, relation, values, place);
    if (values[netfmt_system_relations[relation].inputs]->kind != TERM_NUMBER) return NULL;
    if (relation == NETFMT_NEGATE) return arithmetic(machine, NETFMT_NEGATE, values[1], values[1]);
    if (relation == NETFMT_ADD) return arithmetic(machine, NETFMT_SUBTRACT, values[2], values[1 - place]);
    return arithmetic(machine, place == 0 ? NETFMT_ADD : NETFMT_SUBTRACT, values[1 - place], values[2]);
}

static const term *code_points_of(reference_machine *machine, const term *string) {
    const term **items = new_tuple(machine, string->string.length);
    size_t count = 0;
    for (size_t at = 0; at < string->string.length;) {
        int32_t code;
        at += (size_t)utf8proc_iterate(string->string.data + at, (utf8proc_ssize_t)(string->string.length - at), &code);
        items[count++] = new_small(machine, code);
    }
    return new_list(machine, items, count);
}

static const term *string_of(reference_machine *machine, const term *list) {
    netfmt_buffer text = {0};
    for (; list->kind == TERM_CONSTRUCTOR && list->id == NETFMT_LCONS; list = list->inputs[1]) {
        const term *item = list->inputs[0];
        if (!is_integer(item) || !mpz_fits_sint_p(mpq_numref(item->number))) break;
        const int32_t code = (int32_t)mpz_get_si(mpq_numref(item->number));
        if (!utf8proc_codepoint_valid(code)) break;
        uint8_t bytes[4];
        netfmt_put(&text, bytes, (size_t)utf8proc_encode_char(code, bytes));
    }
    const bool whole = list->kind == TERM_CONSTRUCTOR && list->id == NETFMT_NIL;
    const term *string = whole ? new_string(machine, netfmt_bytes_of(&text)) : NULL;
    free(text.items);
    return string;
}

static void range_tuples(reference_machine *machine, tuple values, tuple_list *out) {
    const term *low = values[0], *high = values[1], *member = values[2];
    if (member->kind != TERM_POINT) {
        if (is_integer(member) && compare_tuples(machine, &low, &member, 1) <= 0 &&
            compare_tuples(machine, &member, &high, 1) <= 0)
            NETFMT_PUSH(*out, values);
        return;
    }
    const term *one = new_small(machine, 1);
    for (member = low; mpq_cmp(member->number, high->number) <= 0 && spend(machine, 1);
         member = arithmetic(machine, NETFMT_ADD, member, one)) {
        const term **row = new_tuple(machine, 3);
        row[0] = low;
        row[1] = high;
        row[2] = member;
        NETFMT_PUSH(*out, row);
    }
}

// Fills in the value that the others give. False if there is none, or if a test fails.
static bool complete(reference_machine *machine, const netfmt_element *source, const term **values) {
    const netfmt_system relation = source->id;
    switch (relation) {
    case NETFMT_BEATS: return true;
    case NETFMT_IS_NUMBER: return values[0]->kind == TERM_NUMBER;
    case NETFMT_IS_INTEGER: return is_integer(values[0]);
    case NETFMT_IS_STRING: return values[0]->kind == TERM_STRING;
    case NETFMT_LESS: return compare_tuples(machine, values, values + 1, 1) < 0;
    case NETFMT_LESS_EQUAL: return compare_tuples(machine, values, values + 1, 1) <= 0;
    case NETFMT_COMPARE: return (values[2] = new_small(machine, compare_tuples(machine, values, values + 1, 1)));
    case NETFMT_CHARS:
        if (values[0]->kind == TERM_POINT) return (values[0] = string_of(machine, values[1]));
        return (values[1] = code_points_of(machine, values[0]));
    default:
        for (uint32_t i = 0; i < source->inputs; i++)
            if (values[i]->kind == TERM_POINT) return (values[i] = missing_input(machine, relation, values, i));
        if (relation == NETFMT_DAYS) return (values[1] = day_of_date(machine, values[0]));
        if (relation >= NETFMT_INDEX && relation <= NETFMT_PAIRS)
            return (values[source->inputs] = map_result(machine, relation, values));
        if (relation >= NETFMT_CONCAT && relation <= NETFMT_REPLACE)
            return (values[source->inputs] = text_result(machine, relation, values));
        return (values[source->inputs] = arithmetic(machine, relation, values[0], values[source->inputs - 1]));
    }
}

certainty system_tuples(reference_machine *machine, const net *in, const net_element *element, tuple_list *out) {
    const term **values = new_tuple(machine, NETFMT_MOST_SYSTEM_INPUTS + 1);
    for (uint32_t i = 0; i < element->source->inputs + element->source->outputs; i++)
        values[i] = resolve(machine, in, element->points[i]);
    if (has_wrong_input(machine, element->source, values)) return MISTYPED;
    if (netfmt_is_range(element->source->id))
        range_tuples(machine, values, out);
    else if (complete(machine, element->source, values))
        NETFMT_PUSH(*out, values);
    return CERTAIN;
}
