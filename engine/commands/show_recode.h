// Turns what `show` prints into another encoding, or gives it Windows line ends, without losing a character.
#pragma once

#include "engine/base/options.h"

typedef struct engine_recoder engine_recoder;

// `encoding` is NULL for UTF-8. NULL if iconv does not know it.
engine_recoder *engine_recoder_new(const char *encoding, bool crlf, engine_format format);
void engine_recoder_free(engine_recoder *recoder);

// Takes whole lines of UTF-8; `*result` lasts until the next call. False, with a message in `error`, for a character
// that the encoding lacks, in a place where the format has no escapes.
bool engine_recode(engine_recoder *recoder, netfmt_bytes text, netfmt_bytes *result, netfmt_buffer *error);
