// The definition of a table: its path, what it states of the file, and its columns.
#include "netfmt/csv/rows.h"
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/parse/path.h"
#include "netfmt/flogol/report.h"

#include <stdlib.h>

typedef struct {
    NETFMT_VECTOR(netfmt_column) all;
    netfmt_column first_stored, first_spread; // that the file holds; that has `[]`
    bool has_stored;
} column_list;

// These words are no keywords: they mean something only where no name could stand.
static bool is_word(const flogol_token *token, const char *word) {
    return token->kind == TOKEN_NAME && token->text.length == strlen(word) &&
           memcmp(token->text.data, word, token->text.length) == 0;
}

static void parse_separator(flogol_parser *parser, netfmt_table_format *format) {
    if (!flogol_accept(parser, TOKEN_STRING)) {
        flogol_fail(parser, "the separator, in quotes", NULL);
        return;
    }
    const netfmt_bytes text = netfmt_pool_constant(&parser->compiler->pool, parser->previous.literal).bytes;
    format->separator = text.length ? text.data[0] : NETFMT_UNSPLIT;
    if (text.length == 0 || (text.length == 1 && !strchr("\"\r\n", text.data[0]))) return;
    flogol_error(parser->compiler, parser->previous.position,
                 "a separator is one ASCII character other than a quote or a line end, or \"\" for none");
    flogol_refuse(parser);
}

static void parse_option(flogol_parser *parser, netfmt_table_format *format) {
    const flogol_token word = parser->token;
    const struct {
        const char *yes, *no;
        netfmt_statement *statement;
    } switches[] = {{"QUOTES", "NO_QUOTES", &format->quotes},
                    {"COMMENTS", "NO_COMMENTS", &format->comments},
                    {"TOTALS", "NO_TOTALS", &format->totals}};
    netfmt_statement *statement = NULL, stated = NETFMT_UNSTATED;
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
        if (!is_word(&word, switches[i].yes) && !is_word(&word, switches[i].no)) continue;
        statement = switches[i].statement;
        stated = is_word(&word, switches[i].yes) ? NETFMT_STATED_YES : NETFMT_STATED_NO;
    }
    const bool is_header = is_word(&word, "HEADER");
    if (!statement && !is_header && !is_word(&word, "SEPARATOR")) {
        flogol_fail(parser, "'{'",
                    "before it may stand SEPARATOR, HEADER, QUOTES, NO_QUOTES, COMMENTS, NO_COMMENTS, TOTALS and "
                    "NO_TOTALS");
        return;
    }
    flogol_advance(parser);
    if (statement ? *statement != NETFMT_UNSTATED : is_header ? format->states_header : format->states_separator) {
        flogol_error(parser->compiler, word.position, "this has been stated for the table already");
        flogol_refuse(parser);
    } else if (statement) {
        *statement = stated;
    } else if (is_header) {
        format->states_header = true;
        format->header_rows = flogol_take_count(parser, "the number of rows before the data", 0, INT32_MAX);
    } else {
        format->states_separator = true;
        parse_separator(parser, format);
    }
}

static netfmt_column_marker marker_of(const flogol_token *token) {
#define X(name) \
    if (is_word(token, #name)) return NETFMT_AS_##name;
    NETFMT_COLUMN_MARKERS(X)
#undef X
    return NETFMT_UNMARKED;
}

static bool is_keyword(const flogol_token *token) {
    return token->kind >= TOKEN_MODULE && token->kind <= TOKEN_CSV;
}

static bool take_name(flogol_parser *parser, netfmt_bytes *name) {
    const flogol_token token = parser->token;
    if (flogol_accept(parser, TOKEN_STRING))
        *name = netfmt_pool_constant(&parser->compiler->pool, token.literal).bytes;
    else if (flogol_accept(parser, TOKEN_NAME) || flogol_accept(parser, TOKEN_VARIABLE))
        *name = token.text;
    else
        flogol_fail(parser, "the name or the number of a column",
                    is_keyword(&token) ? "put a keyword in quotes" : NULL);
    return name->data != NULL;
}

static void refuse(flogol_parser *parser, netfmt_position position, const char *message) {
    if (parser->token.kind == TOKEN_INVALID) return;
    flogol_error(parser->compiler, position, "%s", message);
    flogol_refuse(parser);
}

static const char *keep_text(flogol_compiler *compiler, netfmt_bytes text) {
    char *kept = netfmt_arena_allocate(&compiler->arena, text.length + 1, 1);
    return text.length ? memcpy(kept, text.data, text.length) : kept;
}

// The way to a field, as in `user.tags[1]`. The column's name or number, if it has one, is the first step.
static void parse_path(flogol_parser *parser, netfmt_column *column) {
    flogol_compiler *compiler = parser->compiler;
    NETFMT_VECTOR(netfmt_step) steps = {0};
    if (column->name.data || column->number)
        NETFMT_PUSH(steps, (netfmt_step){column->number ? NULL : keep_text(compiler, column->name), column->number});
    while (parser->token.kind == TOKEN_DOT || parser->token.kind == TOKEN_OPEN_BRACKET) {
        netfmt_step step = {0};
        netfmt_bytes name = {0};
        flogol_advance(parser);
        if (parser->previous.kind == TOKEN_DOT) {
            if (take_name(parser, &name)) step.name = keep_text(compiler, name);
        } else if (!flogol_accept(parser, TOKEN_CLOSE_BRACKET)) {
            step.number = flogol_take_count(parser, "the number of an item", 1, INT32_MAX);
            flogol_expect(parser, TOKEN_CLOSE_BRACKET);
        }
        NETFMT_PUSH(steps, step);
    }
    netfmt_buffer label = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const netfmt_step step = steps.items[i];
        if (step.name)
            netfmt_put_format(&label, "%s%s", i ? "." : "", step.name);
        else if (step.number)
            netfmt_put_format(&label, "[%u]", step.number);
        else
            netfmt_put_text(&label, "[]");
    }
    column->name = (netfmt_bytes){(const uint8_t *)keep_text(compiler, netfmt_bytes_of(&label)), label.count};
    column->path = netfmt_arena_duplicate(&compiler->arena, steps.items, steps.count, sizeof *steps.items);
    column->path_length = (uint32_t)steps.count;
    free(steps.items);
    free(label.items);
}

static netfmt_column parse_column(flogol_parser *parser, bool is_json) {
    if (flogol_accept(parser, TOKEN_BESIDE)) return (netfmt_column){.is_row_number = true};
    const flogol_token first = parser->token;
    netfmt_column column = {.marker = marker_of(&first)};
    if (column.marker) flogol_advance(parser);
    const flogol_token_kind next = parser->token.kind;
    if (column.marker && (next == TOKEN_COMMA || next == TOKEN_COLON || next == TOKEN_CLOSE_BRACE || next == TOKEN_DOT))
        column = (netfmt_column){.name = first.text};
    else if (next == TOKEN_INTEGER)
        column.number = flogol_take_count(parser, "the number of a column", 1, INT32_MAX);
    else if (!is_json || next != TOKEN_OPEN_BRACKET)
        (void)take_name(parser, &column.name);
    if (is_json) parse_path(parser, &column);
    if (is_json && column.marker > NETFMT_AS_NUMBER)
        refuse(parser, first.position, "the markers of JSON Lines are TEXT and NUMBER");
    return column;
}

// Whether both take each item of the same array, and of that one alone.
static bool share_array(const netfmt_column *one, const netfmt_column *other) {
    const uint32_t steps = netfmt_steps_to_item(one);
    if (steps != netfmt_steps_to_item(other)) return false;
    for (uint32_t i = 0; i + 1 < steps; i++) {
        const netfmt_step left = one->path[i], right = other->path[i];
        if (left.number != right.number ||
            (!left.number && (!left.name || !right.name || strcmp(left.name, right.name) != 0)))
            return false;
    }
    return true;
}

static void add_column(flogol_parser *parser, column_list *columns, netfmt_position position, netfmt_column column) {
    NETFMT_PUSH(columns->all, column);
    if (column.is_row_number) return;
    if (!columns->has_stored) columns->first_stored = column;
    columns->has_stored = true;
    if (!column.number != !columns->first_stored.number)
        refuse(parser, position, "a table's columns go all by name or all by number");
    if (!netfmt_steps_to_item(&column)) return;
    if (!columns->first_spread.path) columns->first_spread = column;
    if (!share_array(&column, &columns->first_spread))
        refuse(parser, position, "a table can take a row from each item of only one array; define another for this");
}

static void parse_columns(flogol_parser *parser, column_list *columns, bool is_json, flogol_token_kind closer) {
    if (flogol_accept(parser, closer)) return;
    do {
        const netfmt_position position = parser->token.position;
        add_column(parser, columns, position, parse_column(parser, is_json));
    } while (flogol_accept(parser, TOKEN_COMMA));
    if (parser->token.kind == TOKEN_NAME || parser->token.kind == TOKEN_VARIABLE)
        flogol_fail(parser, "the end of the column's name",
                    "a name with blanks is written in quotes, and the markers before a name are TEXT, NUMBER, "
                    "DECIMAL_POINT, DECIMAL_COMMA, SERIAL_DATE, DMY, MDY and YMD");
    flogol_expect(parser, closer);
}

static void parse_format(flogol_parser *parser, netfmt_position position, netfmt_table_format *format) {
    flogol_compiler *compiler = parser->compiler;
    const bool is_json = format->kind == NETFMT_JSON_LINES_FILE;
    while (!is_json && parser->token.kind == TOKEN_NAME) parse_option(parser, format);
    column_list columns = {0};
    flogol_expect(parser, TOKEN_OPEN_BRACE);
    parse_columns(parser, &columns, is_json, TOKEN_COLON);
    format->inputs = (uint32_t)columns.all.count;
    parse_columns(parser, &columns, is_json, TOKEN_CLOSE_BRACE);
    format->outputs = (uint32_t)columns.all.count - format->inputs;
    format->columns =
        netfmt_arena_duplicate(&compiler->arena, columns.all.items, columns.all.count, sizeof(netfmt_column));
    if (!columns.has_stored) {
        refuse(parser, parser->previous.position,
               columns.all.count ? "a table needs a column besides '#'" : "a table needs at least one column");
    } else if (columns.first_stored.name.data && format->states_header && format->header_rows == 0 &&
               parser->token.kind != TOKEN_INVALID) {
        flogol_error(compiler, position, "with HEADER 0 no row names the columns; give them by number, as in {1:2}");
    }
    free(columns.all.items);
}

bool flogol_at_table(const flogol_parser *parser) {
    if (!is_word(&parser->token, "JSONL") && !is_word(&parser->token, "LINES")) return parser->token.kind == TOKEN_CSV;
    const bool was_muted = parser->compiler->is_muted;
    flogol_lexer ahead = parser->lexer;
    flogol_token next;
    parser->compiler->is_muted = true;
    flogol_next_token(&ahead, &next);
    parser->compiler->is_muted = was_muted;
    return next.kind == TOKEN_STRING;
}

flogol_node *flogol_parse_table(flogol_parser *parser) {
    static const netfmt_column NUMBER_AND_LINE[] = {{.is_row_number = true}, {.number = 1}};
    flogol_compiler *compiler = parser->compiler;
    const flogol_token word = parser->token;
    flogol_advance(parser);
    flogol_node *node = flogol_new_node(compiler, NODE_TABLE, parser->token.position);
    flogol_table *table = node->table = FLOGOL_NEW(compiler, flogol_table);
    NETFMT_PUSH(compiler->tables, table);
    if (flogol_accept(parser, TOKEN_STRING)) {
        const netfmt_bytes path = netfmt_pool_constant(&compiler->pool, parser->previous.literal).bytes;
        if (memchr(path.data, 0, path.length)) flogol_error(compiler, node->position, "a path cannot hold \\u{0}");
        table->path = flogol_path_in(compiler, parser->module->folder, (const char *)path.data, "");
    } else {
        flogol_fail(parser, "the path of the table, in quotes", NULL);
    }
    if (is_word(&word, "LINES")) {
        table->format = (netfmt_table_format){NUMBER_AND_LINE, .inputs = 1, .outputs = 1, .kind = NETFMT_TEXT_FILE};
        if (parser->token.kind == TOKEN_OPEN_BRACE)
            flogol_fail(parser, "';'", "LINES has no list of columns: it takes a line's number, and gives its text");
    } else {
        table->format.kind = word.kind == TOKEN_CSV ? NETFMT_CSV_FILE : NETFMT_JSON_LINES_FILE;
        parse_format(parser, node->position, &table->format);
    }
    table->inputs = table->format.inputs;
    table->outputs = table->format.outputs;
    return node;
}
