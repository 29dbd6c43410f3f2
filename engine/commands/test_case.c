#include "engine/commands/test_case.h"

#include "netfmt/text.h"

#include <errno.h>
#include <histedit.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_LINES_SHOWN = 10, LONGEST_LINE_SHOWN = 300, HIGHEST_STATUS = 255 };

bool engine_split_words(netfmt_bytes text, engine_words *words, netfmt_buffer *error) {
    char *line = memcpy(netfmt_allocate(text.length + 1, 1), text.data, text.length);
    Tokenizer *tokenizer = tok_init(NULL);
    if (!tokenizer) netfmt_out_of_memory();
    int count = 0;
    const char **list = NULL;
    const bool is_sound = tok_str(tokenizer, line, &count, &list) == 0;
    for (int i = 0; is_sound && i < count; i++) engine_add_word(words, "%s", list[i]);
    if (!is_sound) netfmt_put_format(error, "a quote is not closed in: %s", line);
    tok_end(tokenizer);
    free(line);
    return is_sound;
}

static netfmt_bytes without_first_blanks(netfmt_bytes text) {
    while (text.length && (*text.data == ' ' || *text.data == '\t'))
        text = (netfmt_bytes){text.data + 1, text.length - 1};
    return text;
}

// Blanks at the end of a line cannot be seen, and editors add and drop them. Empty lines are left out.
static engine_lines lines_of(netfmt_bytes text) {
    engine_lines lines = {0};
    for (size_t at = 0; at < text.length;) {
        const uint8_t *start = text.data + at, *end = text.data + text.length, *stop = netfmt_line_stop(start, end);
        at = (size_t)(netfmt_next_line(stop, end) - text.data);
        while (stop > start && (stop[-1] == ' ' || stop[-1] == '\t')) stop--;
        if (stop > start) NETFMT_PUSH(lines, (netfmt_bytes){start, (size_t)(stop - start)});
    }
    return lines;
}

static bool take(netfmt_bytes *text, const char *start) {
    const size_t length = strlen(start);
    if (text->length < length || memcmp(text->data, start, length) != 0) return false;
    *text = (netfmt_bytes){text->data + length, text->length - length};
    return true;
}

static bool read_status(netfmt_bytes text, int32_t *status, netfmt_buffer *error) {
    *status = 0;
    size_t at = 0;
    for (; at < text.length && text.data[at] >= '0' && text.data[at] <= '9' && *status <= HIGHEST_STATUS; at++)
        *status = 10 * *status + (text.data[at] - '0');
    if (at > 0 && at == text.length && *status <= HIGHEST_STATUS) return true;
    netfmt_put_format(error, "a status is a number from 0 to %d, not '%.*s'", HIGHEST_STATUS, (int)text.length,
                      (const char *)text.data);
    return false;
}

static bool read_comment(netfmt_bytes line, engine_test_case *test, netfmt_buffer *error) {
    line = without_first_blanks(line);
    if (!take(&line, "//")) return true;
    line = without_first_blanks(line);
    const bool is_answer = take(&line, "expect:"), is_message = !is_answer && take(&line, "stderr:");
    if (is_answer || is_message) {
        engine_lines *lines = is_answer ? &test->answers : &test->messages;
        line = without_first_blanks(line);
        if (line.length) NETFMT_PUSH(*lines, line);
        return test->is_stated = true;
    }
    if (take(&line, "args:")) return engine_split_words(line, &test->arguments, error);
    if (!take(&line, "status:")) return true;
    test->is_stated = true;
    return read_status(without_first_blanks(line), &test->status, error);
}

bool engine_read_test_case(const char *path, engine_test_case *test, netfmt_buffer *error) {
    if (!netfmt_read_file(path, &test->text)) {
        netfmt_put_format(error, "cannot read it: %s", netfmt_read_failure(errno));
        return false;
    }
    // A case may be in another encoding, which its own arguments name, as long as that one keeps ASCII.
    netfmt_buffer decoded = {0}, ignored = {0};
    netfmt_put(&decoded, test->text.items, test->text.count);
    const bool is_utf8 = netfmt_decode_text(&decoded, NULL, path, &ignored);
    free(ignored.items);
    free(is_utf8 ? test->text.items : decoded.items);
    if (is_utf8) test->text = decoded;
    const engine_lines lines = lines_of(netfmt_bytes_of(&test->text));
    bool is_sound = true;
    for (size_t i = 0; i < lines.count && is_sound; i++) is_sound = read_comment(lines.items[i], test, error);
    free(lines.items);
    if (!is_sound || test->is_stated || is_utf8) return is_sound;
    netfmt_put_text(error, "it is not UTF-8, and no expected result can be found in it");
    return !memchr(test->text.items, 0, test->text.count);
}

void engine_test_case_free(engine_test_case *test) {
    free(test->text.items);
    free(test->arguments.items);
    free(test->answers.items);
    free(test->messages.items);
}

static int compare_lines(const void *left, const void *right) {
    const netfmt_bytes *one = left, *other = right;
    const int order = memcmp(one->data, other->data, one->length < other->length ? one->length : other->length);
    return order ? order : (one->length > other->length) - (one->length < other->length);
}

// An option may be cut short, and have its value after `=`.
static bool names_option(const char *word, const char *option) {
    const size_t length = strcspn(word, "=");
    return length > strlen("--") && strncmp(word, option, length) == 0;
}

static bool is_ordered(const engine_words *arguments) {
    for (size_t at = 0; at < arguments->count; at += strlen((const char *)arguments->items + at) + 1) {
        const char *word = (const char *)arguments->items + at;
        if (names_option(word, "--sort") || names_option(word, "--order-by")) return true;
    }
    return false;
}

static void put_line(const char *label, netfmt_bytes line, size_t *count, netfmt_buffer *out) {
    if (++*count == MOST_LINES_SHOWN + 1) netfmt_put_format(out, "  %s ...\n", label);
    if (*count > MOST_LINES_SHOWN) return;
    const size_t shown = line.length <= LONGEST_LINE_SHOWN
                             ? line.length
                             : netfmt_utf8_prefix((netfmt_bytes){line.data, LONGEST_LINE_SHOWN});
    netfmt_put_format(out, "  %s %.*s%s\n", label, (int)shown, (const char *)line.data,
                      shown < line.length ? "..." : "");
}

// It sorts both.
static void put_different_lines(engine_lines *expected, engine_lines *found, netfmt_buffer *out) {
    if (expected->count) qsort(expected->items, expected->count, sizeof(netfmt_bytes), compare_lines);
    if (found->count) qsort(found->items, found->count, sizeof(netfmt_bytes), compare_lines);
    for (size_t i = 0, j = 0, missing = 0, extra = 0; i < expected->count || j < found->count;) {
        const int order = i == expected->count ? 1
                          : j == found->count  ? -1
                                               : compare_lines(&expected->items[i], &found->items[j]);
        if (order < 0) put_line("missing:   ", expected->items[i], &missing, out);
        if (order > 0) put_line("unexpected:", found->items[j], &extra, out);
        i += order <= 0;
        j += order >= 0;
    }
}

static void put_different_answers(engine_test_case *test, netfmt_bytes output, netfmt_buffer *out) {
    engine_lines found = lines_of(output);
    for (size_t i = 0; i < found.count; i++) found.items[i] = without_first_blanks(found.items[i]);
    size_t same = 0;
    while (same < found.count && same < test->answers.count &&
           compare_lines(&found.items[same], &test->answers.items[same]) == 0)
        same++;
    const netfmt_bytes early = same < found.count ? found.items[same] : (netfmt_bytes){0};
    const size_t before = out->count;
    put_different_lines(&test->answers, &found, out);
    if (out->count == before && early.length && is_ordered(&test->arguments))
        put_line("out of order:", early, &(size_t){0}, out);
    free(found.items);
}

void engine_put_differences(engine_test_case *test, int32_t status, netfmt_bytes output, netfmt_bytes messages,
                            netfmt_buffer *out) {
    const size_t before = out->count;
    if (status != test->status)
        netfmt_put_format(out, "  status %" PRId32 ", where %" PRId32 " is expected\n", status, test->status);
    put_different_answers(test, output, out);
    for (size_t i = 0, count = 0; i < test->messages.count; i++) {
        const netfmt_bytes wanted = test->messages.items[i];
        if (messages.length == 0 || !memmem(messages.data, messages.length, wanted.data, wanted.length))
            put_line("no message has:", wanted, &count, out);
    }
    const engine_lines lines = lines_of(messages);
    for (size_t i = 0, count = 0; i < lines.count && out->count > before; i++)
        put_line("|", lines.items[i], &count, out);
    free(lines.items);
}
