#include "engine/commands/plan_tasks.h"

#include "netfmt/csv/cell.h"
#include "netfmt/csv/rows.h"
#include "netfmt/interner.h"
#include "netfmt/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

typedef enum { NAME, SECONDS, NODES, PRIORITY, COMMAND, COLUMN_COUNT } column;
static const char *const column_names[COLUMN_COUNT] = {"name", "seconds", "nodes", "priority", "command"};

static const size_t ABSENT = SIZE_MAX;
static const double LONGEST_TASK = 1e9; // seconds
enum { QUOTED_CELL = 60 };

typedef struct {
    netfmt_source file;
    netfmt_rows rows;
    uint8_t separator;
    size_t cells[COLUMN_COUNT]; // where each column is in a row
    size_t width;
    column repeated; // in the header, or COLUMN_COUNT
    uint32_t nodes;
    uint64_t total_time, places;
    netfmt_interner names;
    netfmt_buffer scratch, problem;
} task_reader;

static bool is_word(netfmt_bytes cell, const char *word) {
    return cell.length == strlen(word) && strncasecmp((const char *)cell.data, word, cell.length) == 0;
}

static bool is_header(task_reader *self) {
    self->width = self->rows.cells.count;
    self->repeated = COLUMN_COUNT;
    for (column c = 0; c < COLUMN_COUNT; c++) {
        self->cells[c] = ABSENT;
        for (size_t i = 0; i < self->width; i++) {
            if (!is_word(self->rows.cells.items[i], column_names[c])) continue;
            if (self->cells[c] != ABSENT) self->repeated = c;
            self->cells[c] = i;
        }
    }
    return self->cells[NAME] != ABSENT && self->cells[SECONDS] != ABSENT;
}

// Leaves `rows` open after the header, if there is one.
static bool find_header(task_reader *self) {
    for (const char *separator = ",;\t"; *separator; separator++) {
        self->separator = (uint8_t)*separator;
        netfmt_rows_open(&self->rows, netfmt_first_place(self->file.text), netfmt_reader_of(self->file.text).end,
                         self->separator, true);
        for (netfmt_row_status status; (status = netfmt_rows_next(&self->rows)) != NETFMT_ROWS_END;)
            if (status == NETFMT_ROW && is_header(self)) return true;
        netfmt_rows_close(&self->rows);
    }
    return false;
}

static netfmt_bytes cell_of(const task_reader *self, column c) {
    return self->cells[c] < self->rows.cells.count ? self->rows.cells.items[self->cells[c]] : (netfmt_bytes){0};
}

static bool refuse_cell(task_reader *self, column c, const char *wanted) {
    const netfmt_bytes cell = cell_of(self, c);
    netfmt_put_format(&self->problem, "the column '%s' must hold %s, not '%.*s'", column_names[c], wanted,
                      cell.length < QUOTED_CELL ? (int)cell.length : QUOTED_CELL,
                      cell.length ? (const char *)cell.data : "");
    return false;
}

// An empty cell leaves `number` as it is. Spreadsheets that part cells with semicolons write a decimal comma.
static bool read_number(task_reader *self, column c, double least, double most, double *number) {
    const netfmt_bytes cell = cell_of(self, c);
    if (cell.length == 0) return *number >= least;
    self->scratch.count = 0;
    for (size_t i = 0; i < cell.length; i++)
        NETFMT_PUSH(self->scratch, cell.data[i] == ',' && self->separator == ';' ? '.' : cell.data[i]);
    NETFMT_PUSH(self->scratch, 0);
    const char *text = (const char *)self->scratch.items;
    char *end = NULL;
    *number = strtod(text, &end);
    return end == text + cell.length && strspn(text, "0123456789.+-eE") == cell.length && *number >= least &&
           *number <= most && (c == SECONDS || *number == (double)(int64_t)*number);
}

// Where the comma is the decimal sign, as semicolons suggest, 1.240 is over a thousand.
static bool may_group_thousands(const task_reader *self, column c) {
    const netfmt_bytes cell = cell_of(self, c);
    return self->separator == ';' && cell.length > 4 && cell.length < 8 && cell.data[cell.length - 4] == '.' &&
           cell.data[0] != '0';
}

static bool read_task(task_reader *self, sched_task *task, int64_t *priority) {
    for (column c = SECONDS; c <= PRIORITY; c++)
        if (may_group_thousands(self, c))
            return refuse_cell(self, c, "a number that has one reading, such as 1240 or 1,240");
    double seconds = -1, nodes = 1, rank = 0;
    if (!read_number(self, SECONDS, 0, LONGEST_TASK, &seconds))
        return refuse_cell(self, SECONDS, "a number from 0 to 1000000000, such as 90 or 2.5");
    if (!read_number(self, NODES, 1, INT32_MAX, &nodes)) return refuse_cell(self, NODES, "a whole number from 1");
    if (!read_number(self, PRIORITY, -0x1p53, 0x1p53, &rank)) return refuse_cell(self, PRIORITY, "a whole number");
    const double ticks = seconds * ENGINE_TICKS_PER_SECOND;
    *task = (sched_task){(uint64_t)(2 * ticks + 1) / 2, (uint32_t)nodes};
    *priority = (int64_t)rank;
    return true;
}

static bool admit_task(task_reader *self, const engine_task_table *table, sched_task task) {
    const netfmt_bytes name = cell_of(self, NAME);
    if (name.length == 0) return refuse_cell(self, NAME, "a name");
    const uint32_t number = netfmt_intern(&self->names, name.data, name.length);
    self->places += task.nodes;
    if (number < table->details.count)
        netfmt_put_format(&self->problem, "the task on line %" PRIu32 " has this name too",
                          table->details.items[number].line);
    else if (task.nodes > self->nodes)
        netfmt_put_format(&self->problem, "this task needs %" PRIu32 " nodes, but --nodes gives %" PRIu32, task.nodes,
                          self->nodes);
    else if (self->places > ENGINE_MOST_PLACES || task.time > (INT64_MAX - self->total_time) / task.nodes)
        netfmt_put_format(&self->problem, "the batch is too large: it may need %d nodes and 9e12 seconds in all",
                          ENGINE_MOST_PLACES);
    self->total_time += task.time * task.nodes;
    return self->problem.count == 0;
}

static netfmt_bytes keep(engine_task_table *table, netfmt_bytes text) {
    return (netfmt_bytes){netfmt_arena_duplicate(&table->texts, text.data, text.length, 1), text.length};
}

static bool read_row(task_reader *self, engine_task_table *table) {
    for (size_t i = self->width; i < self->rows.cells.count; i++) {
        if (self->rows.cells.items[i].length == 0) continue;
        netfmt_put_text(&self->problem,
                        "this row has more cells than the header; a cell that holds the separator needs quotes");
        return false;
    }
    // Exports that were joined have a header each.
    if (is_word(cell_of(self, NAME), column_names[NAME]) && is_word(cell_of(self, SECONDS), column_names[SECONDS]))
        return true;
    sched_task task;
    engine_task_details details = {.line = self->rows.start.line};
    if (!read_task(self, &task, &details.priority) || !admit_task(self, table, task)) return false;
    details.name = keep(table, cell_of(self, NAME));
    details.command = keep(table, cell_of(self, COMMAND));
    NETFMT_PUSH(table->tasks, task);
    NETFMT_PUSH(table->details, details);
    return true;
}

// Returns the line of the problem, if there is one.
static uint32_t read_rows(task_reader *self, engine_task_table *table) {
    if (!find_header(self)) {
        netfmt_put_text(&self->problem, "no row is a header with the columns 'name' and 'seconds'");
        return 0;
    }
    if (self->repeated != COLUMN_COUNT)
        netfmt_put_format(&self->problem, "the header has the column '%s' twice", column_names[self->repeated]);
    netfmt_row_status status = NETFMT_ROW;
    while (!self->problem.count && (status = netfmt_rows_next(&self->rows)) == NETFMT_ROW && read_row(self, table)) {
    }
    if (status == NETFMT_OPEN_QUOTE || status == NETFMT_TEXT_AFTER_QUOTE)
        netfmt_put_text(&self->problem,
                        "a quote is left open, or text follows it; write a quote inside quotes as \"\"");
    const uint32_t line = self->rows.start.line;
    netfmt_rows_close(&self->rows);
    return line;
}

// A spreadsheet often ends with a row of sums. Returns its line if it is in doubt.
static uint32_t drop_total(task_reader *self, engine_task_table *table) {
    if (table->tasks.count < 2) return 0;
    const size_t last = table->tasks.count - 1;
    const engine_task_details *details = &table->details.items[last];
    if (netfmt_total_label_of(details->name) != NETFMT_LABEL_TOTAL || details->command.length) return 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < last; i++) sum += table->tasks.items[i].time;
    // Each time was rounded to a tick.
    const uint64_t stated = table->tasks.items[last].time;
    if ((stated > sum ? stated - sum : sum - stated) <= last) {
        table->tasks.count = table->details.count = last;
        return 0;
    }
    netfmt_put_text(
        &self->problem,
        "this row is labelled as a total, but does not hold the sum of the others; remove it, or rename the task");
    return details->line;
}

bool engine_read_tasks(const char *path, const char *encoding, uint32_t nodes, engine_task_table *table,
                       netfmt_buffer *diagnostics) {
    netfmt_buffer text = {0};
    task_reader self = {.file.name = path, .nodes = nodes};
    uint32_t line = 0;
    bool sound = netfmt_read_file(path, &text);
    if (!sound) netfmt_put_format(&self.problem, "cannot read the file: %s", netfmt_read_failure(errno));
    sound = sound && netfmt_decode_text(&text, encoding, path, diagnostics);
    if (sound) {
        self.file.text = netfmt_bytes_of(&text);
        line = read_rows(&self, table);
        if (!self.problem.count) line = drop_total(&self, table);
    }
    if (self.problem.count) {
        NETFMT_PUSH(self.problem, 0);
        netfmt_put_diagnostic_in(diagnostics, &self.file, line, 1, "error", (const char *)self.problem.items);
        sound = false;
    }
    netfmt_interner_free(&self.names);
    free(self.scratch.items);
    free(self.problem.items);
    free(text.items);
    return sound;
}

void engine_task_table_free(engine_task_table *table) {
    free(table->tasks.items);
    free(table->details.items);
    netfmt_arena_free(&table->texts);
}
