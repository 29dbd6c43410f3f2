#include "netfmt/flogol/parse/lexer.h"

#include "netfmt/flogol/report.h"
#include "netfmt/number.h"
#include "netfmt/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

const char *const flogol_token_spellings[TOKEN_KIND_COUNT] = {
#define X(name, spelling) [TOKEN_##name] = spelling,
    FLOGOL_FIXED_TOKENS(X)
#undef X
};

uint32_t flogol_word_of(flogol_compiler *compiler, const void *text, size_t length) {
    const uint32_t word = netfmt_intern(&compiler->spellings, text, length);
    if (word == compiler->words.count) NETFMT_PUSH(compiler->words, (flogol_word){0});
    return word;
}

flogol_lexer flogol_lexer_of(flogol_compiler *compiler, uint32_t source) {
    const netfmt_reader text = netfmt_reader_of(compiler->grammar->sources.items[source].text);
    return (flogol_lexer){compiler, text.at, text.end, text.at, {source, 1, 1}};
}

static netfmt_position here(flogol_lexer *lexer) {
    for (; lexer->counted < lexer->at; lexer->counted++)
        lexer->position.column += netfmt_starts_character(*lexer->counted);
    return lexer->position;
}

// 0 past the end; a source has no zero byte.
static uint8_t peek(const flogol_lexer *lexer, size_t ahead) {
    return (size_t)(lexer->end - lexer->at) > ahead ? lexer->at[ahead] : 0;
}

static int32_t peek_character(const flogol_lexer *lexer, size_t *size) {
    int32_t character = peek(lexer, 0);
    *size = character < 0x80 ? 1 : (size_t)utf8proc_iterate(lexer->at, lexer->end - lexer->at, &character);
    return character;
}

static bool at_line_end(const flogol_lexer *lexer) {
    return peek(lexer, 0) == '\n' || peek(lexer, 0) == '\r';
}

static void pass_line_end(flogol_lexer *lexer) {
    lexer->counted = lexer->at = netfmt_next_line(lexer->at, lexer->end);
    lexer->position.line++;
    lexer->position.column = 1;
}

static bool skip_block_comment(flogol_lexer *lexer) {
    const netfmt_position start = here(lexer);
    for (lexer->at += 2; lexer->at < lexer->end;) {
        if (at_line_end(lexer)) {
            pass_line_end(lexer);
        } else if (*lexer->at++ == '*' && peek(lexer, 0) == '/') {
            lexer->at++;
            return true;
        }
    }
    flogol_error(lexer->compiler, start, "this comment has no closing '*/'");
    return false;
}

static bool skip_blanks(flogol_lexer *lexer) {
    for (;;) {
        size_t size = 0;
        const int32_t character = peek_character(lexer, &size);
        if (character > ' ' && character < 0x80 && character != '/') return true;
        if (at_line_end(lexer))
            pass_line_end(lexer);
        else if (character == ' ' || netfmt_is_blank(character))
            lexer->at += size;
        else if (character == '/' && peek(lexer, 1) == '/')
            lexer->at = netfmt_line_stop(lexer->at, lexer->end);
        else if (character != '/' || peek(lexer, 1) != '*')
            return true;
        else if (!skip_block_comment(lexer))
            return false;
    }
}

static bool is_digit(int32_t character) {
    return character >= '0' && character <= '9';
}

static bool starts_word(int32_t character) {
    if (character < 0x80) return character == '_' || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

static bool continues_word(int32_t character) {
    if (character < 0x80) return starts_word(character) || is_digit(character);
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

static flogol_token_kind classify_word(const char *spelling, int32_t initial) {
    for (flogol_token_kind kind = TOKEN_MODULE; kind <= TOKEN_CSV; kind++)
        if (strcmp(spelling, flogol_token_spellings[kind]) == 0) return kind;
    const utf8proc_category_t category = utf8proc_category(initial);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT ? TOKEN_NAME : TOKEN_VARIABLE;
}

static flogol_token_kind scan_word(flogol_lexer *lexer, flogol_token *token, int32_t initial) {
    for (size_t size = 0; continues_word(peek_character(lexer, &size));) lexer->at += size;
    token->word = flogol_word_of(lexer->compiler, token->text.data, (size_t)(lexer->at - token->text.data));
    flogol_word *word = &lexer->compiler->words.items[token->word];
    if (!word->token) word->token = classify_word(flogol_spelling(lexer->compiler, token->word), initial);
    return word->token;
}

static size_t scan_digits(flogol_lexer *lexer, netfmt_buffer *digits) {
    const uint8_t *start = lexer->at;
    while (is_digit(peek(lexer, 0))) lexer->at++;
    netfmt_put(digits, start, (size_t)(lexer->at - start));
    return (size_t)(lexer->at - start);
}

// A huge one is cut to one that is too big for any digits. 0, taking nothing, if there is none.
static int64_t scan_exponent(flogol_lexer *lexer) {
    const size_t length = peek(lexer, 1) == '-' || peek(lexer, 1) == '+' ? 2 : 1;
    if ((peek(lexer, 0) | 0x20) != 'e' || !is_digit(peek(lexer, length))) return 0;
    const int64_t sign = peek(lexer, 1) == '-' ? -1 : 1;
    int64_t size = 0;
    for (lexer->at += length; is_digit(peek(lexer, 0)); lexer->at++)
        if (size <= NETFMT_EXPONENT_LIMIT) size = 10 * size + (*lexer->at - '0');
    return sign * size;
}

static flogol_token_kind scan_number(flogol_lexer *lexer, flogol_token *token) {
    netfmt_buffer *digits = &lexer->compiler->digits;
    digits->count = 0;
    const size_t whole = scan_digits(lexer, digits);
    if (peek(lexer, 0) == '.' && is_digit(peek(lexer, 1))) lexer->at++;
    const int64_t places = (int64_t)scan_digits(lexer, digits), exponent = scan_exponent(lexer);
    if (llabs(exponent) <= NETFMT_EXPONENT_LIMIT &&
        netfmt_pool_add_digits(&lexer->compiler->pool, netfmt_bytes_of(digits), exponent - places, false,
                               &token->literal))
        return lexer->at == token->text.data + whole ? TOKEN_INTEGER : TOKEN_DECIMAL;
    flogol_error(lexer->compiler, token->position, "this exponent is past %d, which is the limit; use Pow(10,n)",
                 NETFMT_EXPONENT_LIMIT);
    return TOKEN_INVALID;
}

// After `\u`. Negative unless `{`, hexadecimal digits and `}` follow; a huge number is cut to one that is too big.
static int32_t scan_code_point(flogol_lexer *lexer) {
    enum { PAST_UNICODE = 0x110000 };
    if (peek(lexer, 0) != '{' || !isxdigit(peek(lexer, 1))) return -1;
    int32_t value = 0;
    for (lexer->at++; isxdigit(peek(lexer, 0)); lexer->at++) {
        value = 16 * value + (is_digit(*lexer->at) ? *lexer->at - '0' : (*lexer->at | 0x20) - 'a' + 10);
        if (value > PAST_UNICODE) value = PAST_UNICODE;
    }
    if (peek(lexer, 0) != '}') return -1;
    lexer->at++;
    return value;
}

static bool scan_escape(flogol_lexer *lexer, netfmt_buffer *string) {
    static const char letters[] = "\"\\nrt", meanings[] = "\"\\\n\r\t";
    const netfmt_position position = here(lexer);
    lexer->at++;
    const uint8_t letter = peek(lexer, 0);
    const char *known = letter ? strchr(letters, letter) : NULL;
    if (!known && letter != 'u') {
        flogol_error(lexer->compiler, position,
                     "unknown escape; a string may have \\\" \\\\ \\n \\r \\t and \\u{1F600}, so a backslash is \\\\");
        return false;
    }
    lexer->at++;
    const int32_t character = known ? meanings[known - letters] : scan_code_point(lexer);
    if (character < 0 || !utf8proc_codepoint_valid(character)) {
        flogol_error(lexer->compiler, position, "%s",
                     character < 0 ? "\\u takes hexadecimal digits in braces, as in \\u{1F600}"
                                   : "a surrogate, or a number past 10FFFF, is no character");
        return false;
    }
    uint8_t bytes[4];
    netfmt_put(string, bytes, (size_t)utf8proc_encode_char(character, bytes));
    return true;
}

static flogol_token_kind scan_string(flogol_lexer *lexer, flogol_token *token) {
    netfmt_buffer unescaped = {0};
    bool sound = true;
    const uint8_t *plain = ++lexer->at;
    while (lexer->at < lexer->end && !at_line_end(lexer) && *lexer->at != '"') {
        if (*lexer->at != '\\' || !sound) {
            lexer->at++;
            continue;
        }
        netfmt_put(&unescaped, plain, (size_t)(lexer->at - plain));
        sound = scan_escape(lexer, &unescaped);
        plain = lexer->at;
    }
    netfmt_bytes string = {plain, (size_t)(lexer->at - plain)};
    if (unescaped.count) {
        netfmt_put(&unescaped, string.data, string.length);
        string = netfmt_bytes_of(&unescaped);
    }
    if (peek(lexer, 0) == '"') {
        lexer->at++;
        token->literal = netfmt_pool_add(&lexer->compiler->pool, (netfmt_constant){NETFMT_STRING, string});
    } else if (sound) {
        flogol_error(lexer->compiler, token->position, "this string has no closing quote on its line");
        sound = false;
    }
    free(unescaped.items);
    return sound ? TOKEN_STRING : TOKEN_INVALID;
}

static bool take(flogol_lexer *lexer, uint8_t byte) {
    if (peek(lexer, 0) != byte) return false;
    lexer->at++;
    return true;
}

static const char *advice_on(int32_t character) {
    switch (character) {
    case '\'':
    case '`':
    case L'‘':
    case L'’':
    case L'“':
    case L'”':
    case L'„':
    case L'«':
    case L'»': return "; a string is written in straight double quotes";
    case L'‐':
    case L'–':
    case L'—':
    case L'−': return "; a minus is written '-'";
    case L'…': return "; a range is written with two dots";
    case L'×': return "; a product is written with '*'";
    case '^': return "; a power is Pow(a,b)";
    case '!':
    case '\\': return "; 'differs' is written '<>', and 'has no answer' Not[R]";
    default: return "";
    }
}

static flogol_token_kind scan_sign(flogol_lexer *lexer, const flogol_token *token, int32_t character) {
    switch (character) {
    case '(': return TOKEN_OPEN_PAREN;
    case ')': return TOKEN_CLOSE_PAREN;
    case '[': return TOKEN_OPEN_BRACKET;
    case ']': return TOKEN_CLOSE_BRACKET;
    case '{': return TOKEN_OPEN_BRACE;
    case '}': return TOKEN_CLOSE_BRACE;
    case ',': return TOKEN_COMMA;
    case ':': return TOKEN_COLON;
    case ';': return TOKEN_SEMICOLON;
    case '?': return TOKEN_QUESTION;
    case '@': return TOKEN_SELF;
    case '~': return TOKEN_TILDE;
    case '#': return TOKEN_BESIDE;
    case '+': return TOKEN_PLUS;
    case '/': return TOKEN_SLASH;
    case '%': return TOKEN_PERCENT;
    case '=': return TOKEN_EQUAL;
    case '|':
    case L'∪': return TOKEN_BAR;
    case '&':
    case L'∩': return TOKEN_AMPERSAND;
    case L'•':
    case L'·': return TOKEN_SEQUENCE;
    case L'→': return TOKEN_ARROW;
    case L'≠': return TOKEN_DIFFERENT;
    case L'≤': return TOKEN_LESS_EQUAL;
    case L'≥': return TOKEN_GREATER_EQUAL;
    case '.': return take(lexer, '.') ? TOKEN_RANGE : TOKEN_DOT;
    case '-': return take(lexer, '>') ? TOKEN_ARROW : TOKEN_MINUS;
    case '*': return take(lexer, '*') ? TOKEN_FAN : TOKEN_TIMES;
    case '<': return take(lexer, '>') ? TOKEN_DIFFERENT : take(lexer, '=') ? TOKEN_LESS_EQUAL : TOKEN_LESS;
    case '>': return take(lexer, '>') ? TOKEN_SEQUENCE : take(lexer, '=') ? TOKEN_GREATER_EQUAL : TOKEN_GREATER;
    default: break;
    }
    if (character == '!' && take(lexer, '=')) return TOKEN_DIFFERENT;
    flogol_error(lexer->compiler, token->position, "the character '%.*s' (U+%04X) has no meaning here%s",
                 (int)(lexer->at - token->text.data), (const char *)token->text.data, (unsigned)character,
                 advice_on(character));
    return TOKEN_INVALID;
}

void flogol_next_token(flogol_lexer *lexer, flogol_token *token) {
    const bool sound = skip_blanks(lexer);
    token->position = here(lexer);
    token->text.data = lexer->at;
    size_t size = 0;
    const int32_t character = peek_character(lexer, &size);
    if (!sound) {
        token->kind = TOKEN_INVALID;
    } else if (lexer->at == lexer->end) {
        token->kind = TOKEN_END_OF_TEXT;
    } else if (is_digit(character)) {
        token->kind = scan_number(lexer, token);
    } else if (starts_word(character)) {
        token->kind = scan_word(lexer, token, character);
    } else if (character == '"') {
        token->kind = scan_string(lexer, token);
    } else {
        lexer->at += size;
        token->kind = scan_sign(lexer, token, character);
    }
    token->text.length = (size_t)(lexer->at - token->text.data);
}
