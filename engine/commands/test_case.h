// What a program's comments say of its result, and how a run differs from that.
#pragma once

#include "engine/launch/child.h"

typedef NETFMT_VECTOR(netfmt_bytes) engine_lines;

// All zeros is the empty one.
typedef struct {
    netfmt_buffer text;
    engine_words arguments;
    engine_lines answers, messages; // in `text`
    int32_t status;
    bool is_stated; // false for a module, or a program without such comments
} engine_test_case;

// These give false after appending a message. The first splits as a shell does, but expands nothing.
bool engine_split_words(netfmt_bytes text, engine_words *words, netfmt_buffer *error);
bool engine_read_test_case(const char *path, engine_test_case *test, netfmt_buffer *error);
void engine_test_case_free(engine_test_case *test);

// Appends a few lines for each kind of difference, and nothing if there is none.
void engine_put_differences(engine_test_case *test, int32_t status, netfmt_bytes output, netfmt_bytes messages,
                            netfmt_buffer *out);
