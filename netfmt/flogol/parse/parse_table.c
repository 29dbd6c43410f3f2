// The definition of a table: its path, what it states of the file, and its columns.
#include "netfmt/csv/rows.h"
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/parse/path.h"
#include "netfmt/flogol/report.h"

#include <stdlib.h>

typedef NETFMT_VECTOR(netfmt_column) column_list;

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

static netfmt_column parse_column(flogol_parser *parser) {
    netfmt_column column = {.marker = marker_of(&parser->token)};
    if (column.marker) {
        flogol_advance(parser);
        const flogol_token_kind next = parser->token.kind;
        if (next == TOKEN_COMMA || next == TOKEN_COLON || next == TOKEN_CLOSE_BRACE)
            return (netfmt_column){.name = parser->previous.text};
    }
    const flogol_token token = parser->token;
    if (token.kind == TOKEN_INTEGER)
        column.number = flogol_take_count(parser, "the number of a column", 1, INT32_MAX);
    else if (flogol_accept(parser, TOKEN_STRING))
        column.name = netfmt_pool_constant(&parser->compiler->pool, token.literal).bytes;
    else if (flogol_accept(parser, TOKEN_NAME) || flogol_accept(parser, TOKEN_VARIABLE))
        column.name = token.text;
    else
        flogol_fail(parser, "the name or the number of a column",
                    is_keyword(&token) ? "put a keyword in quotes" : NULL);
    return column;
}

static void parse_columns(flogol_parser *parser, column_list *columns, flogol_token_kind closer) {
    if (flogol_accept(parser, closer)) return;
    do {
        const netfmt_position position = parser->token.position;
        const netfmt_column column = parse_column(parser);
        if (columns->count && parser->token.kind != TOKEN_INVALID && !column.number != !columns->items[0].number) {
            flogol_error(parser->compiler, position, "a table's columns go all by name or all by number");
            flogol_refuse(parser);
        }
        NETFMT_PUSH(*columns, column);
    } while (flogol_accept(parser, TOKEN_COMMA));
    if (parser->token.kind == TOKEN_NAME || parser->token.kind == TOKEN_VARIABLE)
        flogol_fail(parser, "the end of the column's name",
                    "a name with blanks is written in quotes, and the markers before a name are TEXT, NUMBER, "
                    "DECIMAL_POINT, DECIMAL_COMMA, SERIAL_DATE, DMY, MDY and YMD");
    flogol_expect(parser, closer);
}

flogol_node *flogol_parse_table(flogol_parser *parser) {
    flogol_compiler *compiler = parser->compiler;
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
    while (parser->token.kind == TOKEN_NAME) parse_option(parser, &table->format);
    column_list columns = {0};
    flogol_expect(parser, TOKEN_OPEN_BRACE);
    parse_columns(parser, &columns, TOKEN_COLON);
    table->format.inputs = table->inputs = (uint32_t)columns.count;
    parse_columns(parser, &columns, TOKEN_CLOSE_BRACE);
    table->format.outputs = table->outputs = (uint32_t)columns.count - table->inputs;
    table->format.columns =
        netfmt_arena_duplicate(&compiler->arena, columns.items, columns.count, sizeof *columns.items);
    if (columns.count == 0) {
        flogol_error(compiler, parser->previous.position, "a table needs at least one column");
        flogol_refuse(parser);
    } else if (columns.items[0].name.data && table->format.states_header && table->format.header_rows == 0 &&
               parser->token.kind != TOKEN_INVALID) {
        flogol_error(compiler, node->position,
                     "with HEADER 0 no row names the columns; give them by number, as in {1:2}");
    }
    free(columns.items);
    return node;
}
