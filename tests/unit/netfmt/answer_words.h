// Encoded answers, spelled as words, for tests of what reads them.
#pragma once

#include "netfmt/answer/answer_text.h"
#include "netfmt/token.h"

#include <gmp.h>
#include <stdlib.h>

static const netfmt_constructor test_constructors[] = {{"Nil", 0},  {"LCons", 2}, {"Null", 0},
                                                       {"Succ", 1}, {"Node", 2},  {"Узел", 1}};
enum { TEST_CONSTRUCTOR_COUNT = sizeof test_constructors / sizeof *test_constructors };

static inline netfmt_signature test_signature(uint32_t inputs, uint32_t outputs) {
    return (netfmt_signature){test_constructors, TEST_CONSTRUCTOR_COUNT, inputs, outputs};
}

static inline void put_string_value(netfmt_buffer *out, netfmt_bytes string) {
    netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, NETFMT_STRING);
    netfmt_put_bytes(out, string);
}

static inline void put_integer_value(netfmt_buffer *out, const char *digits) {
    mpz_t number;
    mpz_init_set_str(number, digits, 10);
    if (mpz_cmp_si(number, NETFMT_SMALL_MIN) >= 0 && mpz_cmp_si(number, NETFMT_SMALL_MAX) <= 0) {
        netfmt_put_token(out, NETFMT_TOKEN_SMALL, netfmt_zigzag(mpz_get_si(number)));
    } else {
        size_t length = 0;
        uint8_t *magnitude = mpz_export(NULL, &length, -1, 1, 0, 0, number);
        netfmt_put_token(out, NETFMT_TOKEN_CONSTANT, mpz_sgn(number) < 0 ? NETFMT_NEGATIVE : NETFMT_POSITIVE);
        netfmt_put_bytes(out, (netfmt_bytes){magnitude, length});
        free(magnitude);
    }
    mpz_clear(number);
}

static inline void put_word(netfmt_buffer *out, const char *word) {
    for (size_t i = 0; i < TEST_CONSTRUCTOR_COUNT; i++) {
        if (strcmp(word, test_constructors[i].name) != 0) continue;
        netfmt_put_token(out, NETFMT_TOKEN_CONSTRUCTOR, i);
        return;
    }
    switch (word[0]) {
    case 'x': netfmt_put_token(out, NETFMT_TOKEN_POINT, strtoull(word + 1, NULL, 10) - 1); break;
    case '#': netfmt_put_unsigned(out, strtoull(word + 1, NULL, 10)); break;
    case '$': put_string_value(out, (netfmt_bytes){(const uint8_t *)word + 1, strlen(word + 1)}); break;
    default: put_integer_value(out, word);
    }
}

// Words are parted by blanks: a constructor's name, an integer, a point `x1`, a string `$text` or a bare number `#2`.
static inline netfmt_buffer encode_words(const char *words) {
    netfmt_buffer out = {0};
    while (*words) {
        const size_t length = strcspn(words, " ");
        char *word = memcpy(netfmt_allocate(length + 1, 1), words, length);
        put_word(&out, word);
        free(word);
        words += length + strspn(words + length, " ");
    }
    return out;
}
