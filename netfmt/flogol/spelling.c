#include "netfmt/flogol/spelling.h"

#include <stdlib.h>
#include <utf8proc.h>
#include <wchar.h>

static int32_t latin_twin(int32_t letter) {
    static const wchar_t others[] = L"АВЕКМНОРСТХУІЈЅаеорсухіјѕкΑΒΕΖΗΙΚΜΝΟΡΤΥΧον";
    static const char latin[] = "ABEKMHOPCTXYIJSaeopcyxijskABEZHIKMNOPTYXov";
    _Static_assert(sizeof others / sizeof *others == sizeof latin, "each letter has its twin");
    const wchar_t *found = letter < 0x80 ? NULL : wcschr(others, (wchar_t)letter);
    return found ? latin[found - others] : letter;
}

static void look_at(const flogol_compiler *compiler, uint32_t word, flogol_look *look) {
    const uint8_t *at = (const uint8_t *)flogol_spelling(compiler, word);
    for (look->length = 0; *at && look->length < FLOGOL_COMPARED_LETTERS; look->length++) {
        int32_t *letter = &look->written[look->length];
        at += utf8proc_iterate(at, -1, letter);
        look->seen[look->length] = utf8proc_tolower(latin_twin(*letter));
    }
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// Letters added, dropped, changed, or swapped with the next. A change of case alone costs nothing.
static uint32_t distance_between(const flogol_look *a, const flogol_look *b) {
    uint32_t rows[3][FLOGOL_COMPARED_LETTERS + 1] = {{0}};
    for (uint32_t j = 0; j <= b->length; j++) rows[0][j] = j;
    for (uint32_t i = 1; i <= a->length; i++) {
        uint32_t *row = rows[i % 3];
        const uint32_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (uint32_t j = 1; j <= b->length; j++) {
            const bool same = a->seen[i - 1] == b->seen[j - 1] ||
                              utf8proc_tolower(a->written[i - 1]) == utf8proc_tolower(b->written[j - 1]);
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + !same);
            if (i > 1 && j > 1 && a->seen[i - 1] == b->seen[j - 2] && a->seen[i - 2] == b->seen[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a->length % 3][b->length];
}

flogol_spelling_search flogol_search_near(flogol_compiler *compiler, uint32_t word) {
    flogol_spelling_search search = {.compiler = compiler, .word = word, .nearest = NETFMT_NONE};
    look_at(compiler, word, &search.look);
    search.distance = search.look.length / 3 + 1; // a third of the letters may be wrong
    return search;
}

void flogol_consider(flogol_spelling_search *search, uint32_t candidate) {
    flogol_look look;
    look_at(search->compiler, candidate, &look);
    if (candidate == search->word || (uint32_t)abs((int)look.length - (int)search->look.length) >= search->distance)
        return;
    const uint32_t distance = distance_between(&search->look, &look);
    if (distance >= search->distance) return;
    search->distance = distance;
    search->nearest = candidate;
}

static const char *script_of(int32_t letter) {
    return letter < 0x80 ? "Latin" : letter < 0x400 ? "Greek" : "Cyrillic";
}

const char *flogol_suggestion(const flogol_spelling_search *search) {
    if (search->nearest == NETFMT_NONE) return "";
    netfmt_buffer text = {0};
    netfmt_put_format(&text, "; did you mean '%s'?", flogol_spelling(search->compiler, search->nearest));
    flogol_look meant;
    look_at(search->compiler, search->nearest, &meant);
    for (uint32_t i = 0; i < least(meant.length, search->look.length); i++) {
        const int32_t here = search->look.written[i], there = meant.written[i];
        if (here == there || latin_twin(here) != latin_twin(there)) continue;
        netfmt_put_format(&text, " Letter %u looks the same, but is %s (U+%04X) here and %s (U+%04X) there", i + 1,
                          script_of(here), (unsigned)here, script_of(there), (unsigned)there);
        break;
    }
    NETFMT_PUSH(text, 0);
    const char *kept = netfmt_arena_duplicate(&search->compiler->arena, text.items, text.count, 1);
    free(text.items);
    return kept;
}
