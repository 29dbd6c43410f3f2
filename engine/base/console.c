#include "engine/base/console.h"

#include "engine/base/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void discard(netfmt_buffer *text) {
    free(text->items);
    *text = (netfmt_buffer){0};
}

engine_status engine_fail_with(engine_status status, netfmt_buffer *message) {
    engine_say("error", message);
    discard(message);
    return status;
}

engine_status engine_fail(engine_status status, const char *format, ...) {
    netfmt_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    netfmt_put_vformat(&message, format, arguments);
    va_end(arguments);
    return engine_fail_with(status, &message);
}

void engine_report(netfmt_buffer *text) {
    if (text->count > 0) fwrite(text->items, 1, text->count, stderr);
    discard(text);
}

engine_status engine_output(netfmt_buffer *text) {
    netfmt_buffer error = {0};
    engine_print(netfmt_bytes_of(text), &error);
    discard(text);
    return error.count > 0 ? engine_fail_with(ENGINE_FAILURE, &error) : ENGINE_SUCCESS;
}
