#include "engine/commands/analyze_sheet.h"

#include "engine/base/print.h"

#include <stdlib.h>

enum { FULL_BUFFER = 1 << 16 };

bool engine_pass_sheet_on(engine_sheet *sheet) {
    if (sheet->out.count < FULL_BUFFER) return !sheet->failed;
    sheet->failed = sheet->failed || !engine_print(netfmt_bytes_of(&sheet->out), &sheet->error);
    sheet->out.count = 0;
    return !sheet->failed;
}

// The images of a long rule hold many millions of numbers, which printf would take seconds over.
void engine_put_operators(amno_operators operators, char separator, netfmt_buffer *out) {
    for (size_t i = 0; i < operators.count; i++) {
        char text[16], *first = text + sizeof text;
        for (uint32_t rest = operators.items[i] + 1; rest; rest /= 10) *--first = (char)('0' + rest % 10);
        if (i) *--first = separator;
        netfmt_put(out, first, (size_t)(text + sizeof text - first));
    }
}

void engine_put_matrix_row(engine_sheet *sheet, amno_matrix matrix, uint32_t number, const char *digits) {
    amno_graph *graph = &sheet->survey.graph;
    const uint32_t count = amno_operator_count(graph);
    uint64_t *row = amno_new_row(graph);
    amno_get_row(graph, matrix, number, row);
    NETFMT_RESERVE(sheet->out, count);
    uint8_t *cells = sheet->out.items + sheet->out.count;
    for (uint32_t column = 0; column < count; column++) cells[column] = (uint8_t)digits[amno_row_has(row, column)];
    sheet->out.count += count;
    free(row);
}
