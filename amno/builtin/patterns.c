// Regular expressions, by PCRE2. Its own compiler to native code is not used, as that maps pages writable and
// executable.
#define _GNU_SOURCE
#define PCRE2_CODE_UNIT_WIDTH 8
#include "amno/builtin/text.h"

#include "netfmt/text.h"

#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KEPT_PATTERNS = 64, MESSAGE_BYTES = 256 };
// From one starting place, a match may take so many steps and so much memory.
enum { FREE_STEPS = 1000000, STEPS_FOR_A_BYTE = 10, MOST_KILOBYTES = 1 << 17 };
// PCRE2 counts anew from each starting place and cannot pause, so a long text is tried so many places at a time.
enum { NARROWEST_WINDOW = 8, WINDOW = 1 << 8, WIDEST_WINDOW = 1 << 12, LONG_TEXT = 1 << 16 };
// Nor does it tell how far it scanned, so only the processor's time shows a search that is quadratic. In seconds.
static const double QUICK_WINDOW = 1e-3, FREE_SECONDS = 2, SECONDS_FOR_A_BYTE = 2e-6;

typedef struct {
    netfmt_buffer text;
    pcre2_code *code; // NULL if the place is free
    pcre2_match_data *match;
    uint32_t groups;
    bool needs_start; // it may refer to where the search began, so it cannot have windows
} pattern;

struct amno_patterns {
    pattern kept[KEPT_PATTERNS]; // by hash
    pcre2_match_context *limits;
};

static void forget(pattern *old) {
    pcre2_match_data_free(old->match);
    pcre2_code_free(old->code);
    free(old->text.items);
    *old = (pattern){0};
}

void amno_free_patterns(amno_machine *machine) {
    struct amno_patterns *patterns = machine->scratch.patterns;
    if (!patterns) return;
    for (size_t i = 0; i < KEPT_PATTERNS; i++) forget(&patterns->kept[i]);
    pcre2_match_context_free(patterns->limits);
    free(patterns);
}

static void *present(void *allocated) {
    if (!allocated) netfmt_out_of_memory();
    return allocated;
}

static amno_outcome complain(amno_machine *machine, const char *subject, amno_value value, const char *fault,
                             int code) {
    PCRE2_UCHAR reason[MESSAGE_BYTES];
    char after[3 * MESSAGE_BYTES];
    pcre2_get_error_message(code, reason, sizeof reason);
    snprintf(after, sizeof after, " %s: %s", fault, (const char *)reason);
    return amno_complain(machine, subject, value, after);
}

// NULL after a complaint.
static const pattern *pattern_for(amno_machine *machine, amno_value string) {
    if (!machine->scratch.patterns) {
        machine->scratch.patterns = netfmt_allocate(1, sizeof *machine->scratch.patterns);
        machine->scratch.patterns->limits = present(pcre2_match_context_create(NULL));
        pcre2_set_heap_limit(machine->scratch.patterns->limits, MOST_KILOBYTES);
    }
    const netfmt_bytes text = amno_text_of(string);
    pattern *found = &machine->scratch.patterns->kept[amno_box_of(string)->hash % KEPT_PATTERNS];
    if (found->code && netfmt_compare_bytes(netfmt_bytes_of(&found->text), text) == 0) return found;
    forget(found);
    int error = 0;
    PCRE2_SIZE offset = 0;
    found->code =
        pcre2_compile(text.data, text.length, PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_USE_OFFSET_LIMIT,
                      &error, &offset, NULL);
    if (!found->code) {
        char fault[MESSAGE_BYTES];
        snprintf(fault, sizeof fault, "is wrong after %u characters",
                 netfmt_count_characters(text.data, text.data + offset));
        complain(machine, "the pattern ", string, fault, error);
        return NULL;
    }
    netfmt_put(&found->text, text.data, text.length);
    found->match = present(pcre2_match_data_create_from_pattern(found->code, NULL));
    pcre2_pattern_info(found->code, PCRE2_INFO_CAPTURECOUNT, &found->groups);
    found->needs_start = memmem(text.data, text.length, "\\G", 2) || memmem(text.data, text.length, "(*", 2);
    return found;
}

// The matches of a pattern in a text, one after another. They do not overlap.
typedef struct {
    const pattern *sought;
    pcre2_match_context *limits;
    netfmt_bytes text;
    size_t at;
    bool was_empty;
    int status; // PCRE2's
    size_t window, looked_at;
    double first_look, last_look;
    bool is_left; // undone, for a stop
} matcher;

static matcher begin_matching(amno_machine *machine, const pattern *sought, netfmt_bytes text) {
    const uint64_t steps = FREE_STEPS + STEPS_FOR_A_BYTE * (uint64_t)text.length;
    pcre2_set_match_limit(machine->scratch.patterns->limits, steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX);
    amno_note_steps(machine, WINDOW + text.length);
    return (matcher){sought, machine->scratch.patterns->limits, text, .status = PCRE2_ERROR_NOMATCH,
                     .window = text.length < LONG_TEXT ? WINDOW : NARROWEST_WINDOW};
}

// Once in a window. False if the search must end.
static bool may_go_on(matcher *m) {
    if (m->at < m->looked_at + m->window) return true;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    const double now = (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
    if (m->looked_at == 0) m->first_look = now;
    const bool was_quick = now - m->last_look < QUICK_WINDOW;
    if (m->looked_at) m->window = !was_quick ? NARROWEST_WINDOW : m->window < WIDEST_WINDOW ? 2 * m->window : m->window;
    m->looked_at = m->at;
    m->last_look = now;
    m->is_left = netfmt_must_leave();
    if (!m->is_left && now - m->first_look < FREE_SECONDS + SECONDS_FOR_A_BYTE * (double)m->text.length) return true;
    m->status = PCRE2_ERROR_MATCHLIMIT;
    return false;
}

// The bounds of the match and of its groups; NULL at the end, or after an error.
static const PCRE2_SIZE *next_match(matcher *m) {
    for (; may_go_on(m); m->was_empty = false) {
        size_t next = m->sought->needs_start ? m->text.length : m->at + m->window;
        while (next < m->text.length && !netfmt_starts_character(m->text.data[next])) next++;
        pcre2_set_offset_limit(m->limits, next < m->text.length ? next - 1 : PCRE2_UNSET);
        m->status =
            pcre2_match(m->sought->code, m->text.data, m->text.length, m->at,
                        PCRE2_NO_UTF_CHECK | (m->was_empty ? PCRE2_NOTEMPTY_ATSTART : 0), m->sought->match, m->limits);
        if (m->status != PCRE2_ERROR_NOMATCH || next >= m->text.length) break;
        m->at = next;
    }
    if (m->status < 0) return NULL;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(m->sought->match);
    if (bounds[0] < m->at || bounds[1] < bounds[0]) {
        m->status = PCRE2_ERROR_BADSUBSPATTERN; // \K inside an assertion
        return NULL;
    }
    m->at = bounds[1];
    m->was_empty = bounds[0] == bounds[1];
    return bounds;
}

static amno_outcome end_matching(amno_machine *machine, const matcher *m, amno_value sought) {
    if (m->is_left) return AMNO_TOO_BIG;
    if (m->status >= PCRE2_ERROR_NOMATCH) return m->status == PCRE2_ERROR_NOMATCH ? AMNO_HOLDS : AMNO_TOO_BIG;
    amno_note_steps(machine, FREE_STEPS);
    return complain(machine, "matching the pattern ", sought, "was given up", m->status);
}

amno_outcome amno_builtin_matches(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const pattern *sought = pattern_for(machine, inputs[1]);
    if (!sought) return AMNO_COMPLAINS;
    matcher m = begin_matching(machine, sought, amno_text_of(inputs[0]));
    amno_pieces pieces = {0};
    bool fits = true;
    for (const PCRE2_SIZE *bounds; fits && (bounds = next_match(&m));) {
        for (size_t group = sought->groups > 0; group <= sought->groups; group++) {
            const amno_piece piece = {bounds[2 * group], bounds[2 * group + 1]};
            fits &= amno_add_piece(machine, &pieces, piece.from < piece.to ? piece : (amno_piece){0});
        }
    }
    const amno_outcome outcome = end_matching(machine, &m, inputs[1]);
    if (outcome == AMNO_HOLDS)
        return amno_give_pieces(machine, inputs, pieces, sought->groups ? sought->groups : 1, result);
    free(pieces.items);
    return outcome;
}

// Appends what replaces the match in hand, and returns PCRE2's status.
static int put_replacement(const matcher *m, size_t start, netfmt_bytes replacement, netfmt_buffer *out) {
    const uint32_t options = PCRE2_NO_UTF_CHECK | PCRE2_SUBSTITUTE_MATCHED | PCRE2_SUBSTITUTE_REPLACEMENT_ONLY |
                             PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;
    int status = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE length = replacement.length + 1;
    while (status == PCRE2_ERROR_NOMEMORY) {
        NETFMT_RESERVE(*out, length);
        length = out->capacity - out->count;
        status = pcre2_substitute(m->sought->code, m->text.data, m->text.length, start, options, m->sought->match,
                                  m->limits, replacement.data, replacement.length, out->items + out->count, &length);
    }
    if (status >= 0) out->count += length;
    return status;
}

amno_outcome amno_builtin_replace(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const pattern *sought = pattern_for(machine, inputs[1]);
    if (!sought) return AMNO_COMPLAINS;
    matcher m = begin_matching(machine, sought, amno_text_of(inputs[0]));
    netfmt_buffer text = {0};
    size_t copied = 0;
    int status = 0;
    for (const PCRE2_SIZE *bounds; status >= 0 && amno_can_afford(machine, text.count) && (bounds = next_match(&m));) {
        netfmt_put(&text, m.text.data + copied, bounds[0] - copied);
        status = put_replacement(&m, copied, amno_text_of(inputs[2]), &text);
        copied = m.at;
    }
    const amno_outcome outcome = status < 0 ? complain(machine, "the replacement ", inputs[2], "is wrong", status)
                                            : end_matching(machine, &m, inputs[1]);
    if (outcome != AMNO_HOLDS) {
        free(text.items);
        return outcome;
    }
    netfmt_put(&text, m.text.data + copied, m.text.length - copied);
    return amno_give_text(machine, inputs, text, result);
}
