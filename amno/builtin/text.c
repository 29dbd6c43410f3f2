// The built-ins of the module Text that cut and join strings. Places count code points, from 0.
#define _GNU_SOURCE
#include "amno/builtin/text.h"

#include "netfmt/text.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { BYTES_FOR_A_STEP = 8, PIECES_BETWEEN_CHECKS = 1 << 16 };
// Its box, what malloc adds, its place in the list of boxes, and its cells.
enum { BYTES_AROUND_A_PIECE = sizeof(amno_box) + 48 };

// It notes the steps of one reading.
static netfmt_bytes read_text(amno_machine *machine, amno_value string) {
    amno_note_steps(machine, amno_box_of(string)->length / BYTES_FOR_A_STEP);
    return amno_text_of(string);
}

static amno_value new_piece(amno_machine *machine, amno_value string, amno_piece piece) {
    const netfmt_bytes text = amno_text_of(string);
    if (piece.to - piece.from == text.length) return string;
    return amno_new_constant(machine,
                             (netfmt_constant){NETFMT_STRING, {text.data + piece.from, piece.to - piece.from}});
}

static amno_outcome give_piece(amno_machine *machine, const amno_value *inputs, amno_piece piece, amno_value *result) {
    if (!amno_find_room(machine, inputs, 0, piece.to - piece.from)) return AMNO_TOO_BIG;
    amno_note_steps(machine, piece.to / BYTES_FOR_A_STEP);
    return amno_give_result(result, new_piece(machine, inputs[0], piece));
}

bool amno_add_piece(const amno_machine *machine, amno_pieces *pieces, amno_piece piece) {
    NETFMT_PUSH(*pieces, piece);
    if (pieces->count % PIECES_BETWEEN_CHECKS) return true;
    netfmt_check_in(0);
    return amno_can_afford(machine, pieces->count * BYTES_AROUND_A_PIECE);
}

amno_outcome amno_give_pieces(amno_machine *machine, const amno_value *inputs, amno_pieces pieces, uint32_t width,
                              amno_value *result) {
    size_t bytes = pieces.count * BYTES_AROUND_A_PIECE;
    for (size_t i = 0; i < pieces.count; i++) bytes += pieces.items[i].to - pieces.items[i].from;
    const bool fits = amno_find_room(machine, inputs, 2 * (pieces.count + (width ? pieces.count / width : 0)), bytes);
    amno_value list = AMNO_NIL, lists = AMNO_NIL;
    for (size_t i = fits ? pieces.count : 0; i-- > 0;) {
        list = amno_prepend(machine, new_piece(machine, inputs[0], pieces.items[i]), list);
        if (width == 0 || i % width) continue;
        lists = amno_prepend(machine, list, lists);
        list = AMNO_NIL;
    }
    amno_note_steps(machine, bytes / BYTES_FOR_A_STEP);
    free(pieces.items);
    return fits ? amno_give_result(result, width ? lists : list) : AMNO_TOO_BIG;
}

amno_outcome amno_give_text(amno_machine *machine, const amno_value *inputs, netfmt_buffer text, amno_value *result) {
    const bool fits = amno_find_room(machine, inputs, 0, text.count);
    if (fits) *result = amno_new_constant(machine, (netfmt_constant){NETFMT_STRING, netfmt_bytes_of(&text)});
    amno_note_steps(machine, text.count / BYTES_FOR_A_STEP);
    free(text.items);
    return fits ? AMNO_HOLDS : AMNO_TOO_BIG;
}

amno_outcome amno_builtin_concat(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes first = read_text(machine, inputs[0]), second = read_text(machine, inputs[1]);
    if (!amno_find_room(machine, inputs, 0, first.length + second.length)) return AMNO_TOO_BIG;
    amno_box *box = amno_new_box(machine, AMNO_STRING, first.length + second.length);
    memcpy(mempcpy(box->data, first.data, first.length), second.data, second.length);
    return amno_give_result(result, amno_seal_box(box));
}

static bool stands_at(netfmt_bytes whole, size_t place, netfmt_bytes part) {
    return part.length <= whole.length && memcmp(whole.data + place, part.data, part.length) == 0;
}

amno_outcome amno_builtin_strip_suffix(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes whole = amno_text_of(inputs[0]), suffix = read_text(machine, inputs[1]);
    if (suffix.length > whole.length || !stands_at(whole, whole.length - suffix.length, suffix)) return AMNO_FAILS;
    return give_piece(machine, inputs, (amno_piece){0, whole.length - suffix.length}, result);
}

amno_outcome amno_builtin_strip_prefix(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes whole = amno_text_of(inputs[0]), prefix = read_text(machine, inputs[1]);
    if (!stands_at(whole, 0, prefix)) return AMNO_FAILS;
    return give_piece(machine, inputs, (amno_piece){prefix.length, whole.length}, result);
}

// From a value and the pair of its two parts, as they are now: the first and last byte at which it may be cut.
amno_outcome amno_builtin_cuts(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (!amno_is_string(inputs[0]) || !amno_is_list(inputs[1])) return AMNO_FAILS;
    if (!amno_find_room(machine, inputs, 2, 0)) return AMNO_TOO_BIG;
    const amno_value first = amno_resolve(amno_head(inputs[1])), second = amno_resolve(amno_tail(inputs[1]));
    int64_t low = 0, high = (int64_t)amno_box_of(inputs[0])->length;
    if (amno_is_string(first))
        low = high = (int64_t)amno_box_of(first)->length;
    else if (amno_is_string(second))
        low = high -= (int64_t)amno_box_of(second)->length;
    return amno_give_result(result, amno_prepend(machine, amno_small(low), amno_small(high)));
}

// The first bytes of a string, if they are whole characters.
amno_outcome amno_builtin_prefix(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = amno_text_of(inputs[0]);
    const size_t length = (size_t)amno_number(inputs[1]);
    if (length > text.length || (length < text.length && !netfmt_starts_character(text.data[length])))
        return AMNO_FAILS;
    return give_piece(machine, inputs, (amno_piece){0, length}, result);
}

static int64_t count_characters(netfmt_bytes text) {
    int64_t count = 0;
    for (size_t i = 0; i < text.length; i++) count += netfmt_starts_character(text.data[i]);
    return count;
}

amno_outcome amno_builtin_size(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return amno_give_result(result, amno_small(count_characters(read_text(machine, inputs[0]))));
}

// The byte at which a place begins. A negative place counts from the end, and one outside the text is its edge.
static size_t byte_of(netfmt_bytes text, amno_value place) {
    if (!amno_is_small(place)) return amno_is_box_of(place, AMNO_NEGATIVE) ? 0 : text.length;
    int64_t left = amno_number(place);
    size_t at = left < 0 ? text.length : 0;
    while (left < 0 && at > 0) left += netfmt_starts_character(text.data[--at]);
    while (left > 0 && at < text.length) left -= ++at == text.length || netfmt_starts_character(text.data[at]);
    return at;
}

amno_outcome amno_builtin_slice(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = amno_text_of(inputs[0]);
    const size_t from = byte_of(text, inputs[1]), to = byte_of(text, inputs[2]);
    return give_piece(machine, inputs, (amno_piece){from, to > from ? to : from}, result);
}

static amno_outcome give_up(amno_pieces pieces) {
    free(pieces.items);
    return AMNO_TOO_BIG;
}

amno_outcome amno_builtin_split(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = amno_text_of(inputs[0]), separator = amno_text_of(inputs[1]);
    amno_pieces pieces = {0};
    for (size_t at = 0; at < text.length || (at == text.length && separator.length);) {
        const netfmt_bytes rest = {text.data + at, text.length - at};
        const uint8_t *found = separator.length ? memmem(rest.data, rest.length, separator.data, separator.length)
                                                : rest.data + byte_of(rest, amno_small(1));
        const size_t end = found ? (size_t)(found - text.data) : text.length;
        if (!amno_add_piece(machine, &pieces, (amno_piece){at, end})) return give_up(pieces);
        at = end + separator.length;
    }
    return amno_give_pieces(machine, inputs, pieces, 0, result);
}

// Where the run of blanks, or of other characters, that begins at `at` ends.
static inline size_t end_of_run(netfmt_bytes text, size_t at, bool of_blanks) {
    while (at < text.length) {
        const uint8_t byte = text.data[at];
        netfmt_bytes rest = {text.data + at + (byte < 0x80), text.length - at};
        const bool is_blank =
            byte < 0x80 ? byte == ' ' || (byte >= '\t' && byte <= '\r') : netfmt_is_blank(netfmt_take_character(&rest));
        if (is_blank != of_blanks) break;
        at = (size_t)(rest.data - text.data);
    }
    return at;
}

amno_outcome amno_builtin_words(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = read_text(machine, inputs[0]);
    amno_pieces pieces = {0};
    for (amno_piece word = {0}; (word.from = end_of_run(text, word.to, true)) < text.length;) {
        word.to = end_of_run(text, word.from, false);
        if (!amno_add_piece(machine, &pieces, word)) return give_up(pieces);
    }
    return amno_give_pieces(machine, inputs, pieces, 0, result);
}

amno_outcome amno_builtin_trim(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = read_text(machine, inputs[0]);
    const size_t from = end_of_run(text, 0, true);
    size_t to = from;
    for (size_t at = from; at < text.length; at = end_of_run(text, to, true)) to = end_of_run(text, at, false);
    return give_piece(machine, inputs, (amno_piece){from, to}, result);
}

amno_outcome amno_builtin_join(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes separator = amno_text_of(inputs[1]);
    size_t length = 0, count = 0;
    amno_value rest = inputs[0];
    for (; amno_is_list(rest); rest = amno_resolve(amno_tail(rest))) {
        const amno_value item = amno_resolve(amno_head(rest));
        if (!amno_is_string(item))
            return amno_complain(machine, "type error: 'Join' needs a list of strings, but it holds ", item,
                                 "; Show(x) gives the text of any value");
        length += amno_box_of(item)->length + (count++ ? separator.length : 0);
    }
    if (rest != AMNO_NIL) return amno_complain(machine, "type error: 'Join' needs a list, but it ends in ", rest, "");
    if (!amno_find_room(machine, inputs, 0, length)) return AMNO_TOO_BIG;
    amno_note_steps(machine, count + length / BYTES_FOR_A_STEP);
    amno_box *box = amno_new_box(machine, AMNO_STRING, length);
    void *end = box->data;
    for (rest = inputs[0]; amno_is_list(rest); rest = amno_resolve(amno_tail(rest))) {
        const netfmt_bytes item = amno_text_of(amno_resolve(amno_head(rest)));
        end = mempcpy(end, item.data, item.length);
        if (--count) end = mempcpy(end, separator.data, separator.length);
    }
    return amno_give_result(result, amno_seal_box(box));
}

amno_outcome amno_builtin_contains(amno_machine *machine, const amno_value *inputs,
                                   amno_value *result) { // NOLINT(readability-non-const-parameter): as every built-in
    (void)result;
    const netfmt_bytes text = read_text(machine, inputs[0]), part = amno_text_of(inputs[1]);
    return amno_holds_if(memmem(text.data, text.length, part.data, part.length));
}

// Knuth, Morris and Pratt's search: memmem would read the part again for each of the places that overlap.
static amno_values find_places(netfmt_bytes text, netfmt_bytes part) {
    size_t *borders = netfmt_allocate(part.length + 1, sizeof *borders);
    for (size_t i = 1, border = 0; i < part.length; borders[++i] = border) {
        while (border && part.data[i] != part.data[border]) border = borders[border];
        border += part.data[i] == part.data[border];
    }
    amno_values places = {0};
    if (part.length == 0) NETFMT_PUSH(places, amno_small(0));
    int64_t place = -count_characters(part);
    for (size_t i = 0, matched = 0; i < text.length; i++) {
        const bool starts = netfmt_starts_character(text.data[i]);
        place += starts;
        while (matched && (matched == part.length || text.data[i] != part.data[matched])) matched = borders[matched];
        matched += part.length && text.data[i] == part.data[matched];
        if (part.length ? matched == part.length : starts) NETFMT_PUSH(places, amno_small(place));
    }
    free(borders);
    return places;
}

amno_outcome amno_builtin_places(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const netfmt_bytes text = read_text(machine, inputs[0]), part = amno_text_of(inputs[1]);
    const amno_values places = part.length <= text.length ? find_places(text, part) : (amno_values){0};
    const bool fits = amno_find_room(machine, inputs, 2 * places.count, 0);
    *result = AMNO_NIL;
    for (size_t i = fits ? places.count : 0; i-- > 0;) *result = amno_prepend(machine, places.items[i], *result);
    free(places.items);
    return fits ? AMNO_HOLDS : AMNO_TOO_BIG;
}

static inline amno_outcome change_case(amno_machine *machine, const amno_value *inputs, bool to_upper,
                                       amno_value *result) {
    netfmt_bytes text = amno_text_of(inputs[0]);
    const size_t room = text.length + text.length / 2 + 4; // two bytes may become three
    netfmt_buffer changed = {netfmt_reallocate(NULL, room, 1), 0, room};
    while (text.length) {
        const uint8_t byte = *text.data;
        if (byte < 0x80) {
            changed.items[changed.count++] = (uint8_t)(byte - (to_upper ? 'a' : 'A')) < 26 ? byte ^ ('a' ^ 'A') : byte;
            text = (netfmt_bytes){text.data + 1, text.length - 1};
            continue;
        }
        const int32_t character = (to_upper ? utf8proc_toupper : utf8proc_tolower)(netfmt_take_character(&text));
        changed.count += (size_t)utf8proc_encode_char(character, changed.items + changed.count);
    }
    return amno_give_text(machine, inputs, changed, result);
}

amno_outcome amno_builtin_upper(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return change_case(machine, inputs, true, result);
}

amno_outcome amno_builtin_lower(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return change_case(machine, inputs, false, result);
}
