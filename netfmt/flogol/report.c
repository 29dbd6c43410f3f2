#include "netfmt/flogol/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHOWN_LIMIT = 20, MESSAGE_SIZE = 1024, CHAIN_START = 3, CHAIN_END = 2 };

__attribute__((format(printf, 4, 0))) static void put_message(flogol_compiler *compiler, netfmt_position position,
                                                              const char *severity, const char *format,
                                                              va_list arguments) {
    char message[MESSAGE_SIZE];
    (void)vsnprintf(message, sizeof message, format, arguments);
    netfmt_put_diagnostic(&compiler->report_text, compiler->grammar, position, severity, message);
    compiler->reports.items[compiler->reports.count - 1].end = compiler->report_text.count;
}

static void begin_report(flogol_compiler *compiler, netfmt_position position) {
    NETFMT_PUSH(compiler->reports, (flogol_report){position, compiler->report_text.count, compiler->report_text.count});
}

void flogol_note(flogol_compiler *compiler, netfmt_position position, const char *format, ...) {
    if (compiler->is_dropping_notes) return;
    va_list arguments;
    va_start(arguments, format);
    put_message(compiler, position, "note", format, arguments);
    va_end(arguments);
}

// The nearest instance with arguments, from this one outwards. A plain name ends the chain: it is the same anywhere.
static const flogol_instance *chain_link(const flogol_instance *instance) {
    while (instance && !instance->symbol) instance = instance->creator;
    return instance && instance->argument_count ? instance : NULL;
}

static void put_chain(flogol_compiler *compiler) {
    size_t length = 0, place = 0;
    for (const flogol_instance *link = chain_link(compiler->context); link; link = chain_link(link->creator)) length++;
    for (const flogol_instance *link = chain_link(compiler->context); link; link = chain_link(link->creator), place++) {
        if (place < CHAIN_START || place + CHAIN_END >= length || length == CHAIN_START + CHAIN_END + 1)
            flogol_note(compiler, link->created_at, "in %s, which is needed here", link->name);
        else if (place == CHAIN_START)
            flogol_note(compiler, (netfmt_position){.source = link->created_at.source}, "through %zu more instances",
                        length - CHAIN_START - CHAIN_END);
    }
}

bool flogol_would_show_error(const flogol_compiler *compiler, netfmt_position position) {
    return !compiler->is_muted && !compiler->is_halted &&
           (position.line == 0 || netfmt_interned(&compiler->reported, &position, sizeof position) == NETFMT_NONE);
}

bool flogol_would_show_warning(const flogol_compiler *compiler) {
    return !compiler->is_muted && !compiler->is_halted && compiler->warning_count < SHOWN_LIMIT;
}

static void count_error(flogol_compiler *compiler) {
    if (++compiler->error_count >= SHOWN_LIMIT) compiler->is_halted = true;
}

void flogol_error(flogol_compiler *compiler, netfmt_position position, const char *format, ...) {
    compiler->is_dropping_notes = !flogol_would_show_error(compiler, position);
    if (compiler->is_dropping_notes) return;
    (void)netfmt_intern(&compiler->reported, &position, sizeof position);
    begin_report(compiler, position);
    va_list arguments;
    va_start(arguments, format);
    put_message(compiler, position, "error", format, arguments);
    va_end(arguments);
    put_chain(compiler);
    count_error(compiler);
}

void flogol_warning(flogol_compiler *compiler, netfmt_position position, const char *format, ...) {
    // A longer key than an error's, so that a warning never hides one.
    const uint32_t key[] = {position.source, position.line, position.column, 0};
    compiler->is_dropping_notes = !flogol_would_show_warning(compiler) ||
                                  !flogol_would_show_error(compiler, position) ||
                                  !netfmt_intern_is_new(&compiler->reported, key, sizeof key);
    if (compiler->is_dropping_notes) return;
    begin_report(compiler, position);
    va_list arguments;
    va_start(arguments, format);
    put_message(compiler, position, "warning", format, arguments);
    va_end(arguments);
    compiler->warning_count++;
}

void flogol_adopt_diagnostics(flogol_compiler *compiler, netfmt_position position, netfmt_buffer *text, bool is_error) {
    if (text->count && !compiler->is_muted && !compiler->is_halted) {
        begin_report(compiler, position);
        netfmt_put(&compiler->report_text, text->items, text->count);
        compiler->reports.items[compiler->reports.count - 1].end = compiler->report_text.count;
        if (is_error) count_error(compiler);
    }
    free(text->items);
    *text = (netfmt_buffer){0};
}

void flogol_spend_expansion(flogol_compiler *compiler, netfmt_position position, uint64_t amount) {
    if ((compiler->expansion += amount) <= FLOGOL_EXPANSION_LIMIT) return;
    flogol_error(compiler, position, "folds, instances and constants expand to more than %d terms, which is the limit",
                 FLOGOL_EXPANSION_LIMIT);
    compiler->is_halted = true;
}

void flogol_spend_connections(flogol_compiler *compiler, netfmt_position position, uint64_t amount) {
    if ((compiler->connections += amount) <= FLOGOL_CONNECTION_LIMIT) return;
    flogol_error(compiler, position, "the widths of the program's terms add up to more than %d, which is the limit",
                 FLOGOL_CONNECTION_LIMIT);
    compiler->is_halted = true;
}

static int compare_reports(const void *first, const void *second) {
    const flogol_report *a = first, *b = second;
    if (a->position.source != b->position.source) return a->position.source < b->position.source ? -1 : 1;
    if (a->position.line != b->position.line) return a->position.line < b->position.line ? -1 : 1;
    if (a->position.column != b->position.column) return a->position.column < b->position.column ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

void flogol_put_reports(flogol_compiler *compiler, netfmt_buffer *out) {
    if (compiler->reports.count == 0) return;
    qsort(compiler->reports.items, compiler->reports.count, sizeof(flogol_report), compare_reports);
    for (size_t i = 0; i < compiler->reports.count; i++) {
        const flogol_report *report = &compiler->reports.items[i];
        const netfmt_bytes text = {compiler->report_text.items + report->start, report->end - report->start};
        if (compiler->error_count || netfmt_note_warning(compiler->request->shelf, text))
            netfmt_put(out, text.data, text.length);
    }
    const netfmt_source file = {.name = compiler->request->path};
    if (compiler->error_count >= SHOWN_LIMIT)
        netfmt_put_diagnostic_in(out, &file, 0, 0, "note", "stopped after 20 errors");
    else if (compiler->warning_count >= SHOWN_LIMIT)
        netfmt_put_diagnostic_in(out, &file, 0, 0, "note", "no more than 20 warnings are shown");
}
