// Joining the pieces of a program's text.
#include "tests/generator/writer.h"

#include <stdarg.h>
#include <stdio.h>

const char *format(writer *w, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
    va_end(arguments);
    char *text = netfmt_arena_allocate(&w->arena, size, 1);
    va_start(arguments, pattern);
    vsnprintf(text, size, pattern, arguments);
    va_end(arguments);
    return text;
}

const char *replace(writer *w, const char *text, const char *mark, const char *with) {
    const char *done = "";
    for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
        done = format(w, "%s%.*s%s", done, (int)(at - text), text, with);
    return format(w, "%s%s", done, text);
}

const char *append(writer *w, const char *list, const char *separator, const char *item) {
    return format(w, "%s%s%s", list, *list && *item ? separator : "", item);
}

const char *application(writer *w, const char *name, const char *inputs, const char *outputs) {
    return append(w, *inputs ? format(w, "%s(%s)", name, inputs) : name, "=", outputs);
}

const char *new_name(writer *w, const char *prefix) {
    return format(w, "%s%u", prefix, ++w->names_made);
}
