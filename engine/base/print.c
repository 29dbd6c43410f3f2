#include "engine/base/print.h"

#include <errno.h>
#include <stdio.h>

bool engine_print(netfmt_bytes text, netfmt_buffer *error) {
    if (text.length == 0 || (fwrite(text.data, 1, text.length, stdout) == text.length && fflush(stdout) == 0))
        return true;
    if (errno != EPIPE) netfmt_put_format(error, "cannot write to standard output: %s", strerror(errno));
    return false;
}

void engine_say(const char *severity, const netfmt_buffer *message) {
    if (message->count)
        fprintf(stderr, "amno: %s: %.*s\n", severity, (int)message->count, (const char *)message->items);
}
