// Tables from the host's memory.
#include "library/session.h"
#include "netfmt/number.h"
#include "netfmt/number_text.h"
#include "netfmt/text.h"

#include <stdlib.h>

enum { MOST_ROWS = (1 << 30) - 1 }; // that the machine can number

typedef struct {
    const char *name;
    uint32_t inputs, outputs;
    size_t rows;
    const libamno_cell *cells;
} given_table;

typedef struct {
    netfmt_pool *pool;
    mpq_t number;
    netfmt_buffer text, ignored;
} converter;

// Returns what is wrong, or NULL.
static const char *convert(converter *self, const libamno_cell *cell, netfmt_literal *literal) {
    if (cell->kind == LIBAMNO_INTEGER) {
        if (netfmt_short_literal(cell->integer, 0, literal)) return NULL;
        mpq_set_si(self->number, cell->integer, 1);
    } else if (cell->kind != LIBAMNO_NUMBER && cell->kind != LIBAMNO_STRING) {
        return "is no integer, number or string";
    } else if (!cell->text) {
        return "has no text";
    } else if (cell->kind == LIBAMNO_STRING) {
        self->text.count = 0;
        netfmt_put_text(&self->text, cell->text);
        if (!netfmt_decode_text(&self->text, NULL, "", &self->ignored)) return "is not UTF-8";
        *literal = netfmt_pool_add(self->pool, (netfmt_constant){NETFMT_STRING, netfmt_bytes_of(&self->text)});
        return NULL;
    } else if (netfmt_read_number_text((netfmt_bytes){(const uint8_t *)cell->text, strlen(cell->text)}, self->number) !=
               NETFMT_SPELLS_NUMBER) {
        return "is not a number such as 12.5, 1e30 or Ratio(1,3)";
    }
    *literal = netfmt_pool_add_number(self->pool, self->number);
    return NULL;
}

static bool set_table(libamno_session *session, void *context) {
    const given_table *given = context;
    if (!given->name || (given->rows && !given->cells))
        return library_refuse(session, "a table needs a name and its cells");
    const size_t width = (size_t)given->inputs + given->outputs;
    if (width == 0 || given->inputs > NETFMT_ARITY_LIMIT || given->outputs > NETFMT_ARITY_LIMIT ||
        given->rows > MOST_ROWS)
        return library_refuse(session,
                              "a table has a column at least, up to %d inputs and outputs each, and up to %d rows",
                              NETFMT_ARITY_LIMIT, MOST_ROWS);
    netfmt_cells cells = {0};
    NETFMT_RESERVE(cells, width * given->rows);
    converter self = {.pool = &session->shelf.pool};
    mpq_init(self.number);
    const char *fault = NULL;
    for (; cells.count < width * given->rows; cells.count++) {
        fault = convert(&self, &given->cells[cells.count], &cells.items[cells.count]);
        if (fault) break;
    }
    mpq_clear(self.number);
    free(self.text.items);
    free(self.ignored.items);
    if (!fault)
        return library_amend(session, (netfmt_amendment){NETFMT_SET_TABLE,
                                                         netfmt_duplicate(given->name, strlen(given->name) + 1, 1),
                                                         given->inputs, given->outputs, cells});
    free(cells.items);
    return library_refuse(session, "in the table %s, cell %zu of row %zu %s", given->name, cells.count % width + 1,
                          cells.count / width + 1, fault);
}

libamno_status libamno_set_table(libamno_session *session, const char *name, uint32_t inputs, uint32_t outputs,
                                 size_t rows, const libamno_cell *cells) {
    return library_call(session, set_table, &(given_table){name, inputs, outputs, rows, cells});
}
