// Files and their items: uses, constructors, definitions and tables.
#include "netfmt/flogol/parse/parse.h"
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/parse/symbols.h"
#include "netfmt/flogol/report.h"

#include <stdlib.h>

static flogol_parser parser_of(flogol_compiler *compiler, flogol_module *module, uint32_t source) {
    flogol_parser parser = {.compiler = compiler, .module = module, .lexer = flogol_lexer_of(compiler, source)};
    flogol_next_token(&parser.lexer, &parser.token);
    return parser;
}

static bool take_name(flogol_parser *parser, const char *expected, flogol_token *name) {
    *name = parser->token;
    if (flogol_accept(parser, TOKEN_NAME)) return true;
    const char *advice = name->kind == TOKEN_VARIABLE ? "a name starts with a capital letter"
                         : name->kind == TOKEN_PERCENT || name->kind == TOKEN_BESIDE || name->kind == TOKEN_MINUS
                             ? "a comment starts with '//'"
                             : NULL;
    flogol_fail(parser, expected, advice);
    return false;
}

uint32_t flogol_take_count(flogol_parser *parser, const char *what, int64_t least, int64_t most) {
    const netfmt_position position = parser->token.position;
    netfmt_literal literal = 0;
    if (parser->token.kind != TOKEN_INTEGER) {
        flogol_fail(parser, what, NULL);
        return (uint32_t)least;
    }
    (void)flogol_accept_literal(parser, &literal);
    if (netfmt_literal_is_small(literal) && literal / 2 >= least && literal / 2 <= most) return (uint32_t)(literal / 2);
    flogol_error(parser->compiler, position, "%s must be from %d to %d", what, (int)least, (int)most);
    flogol_refuse(parser);
    return (uint32_t)least;
}

static void parse_uses(flogol_parser *parser) {
    do {
        flogol_token name;
        if (!take_name(parser, "the name of a module", &name)) return;
        NETFMT_PUSH(parser->module->uses, (flogol_use){.name = name.word, .position = name.position});
    } while (flogol_accept(parser, TOKEN_COMMA));
}

static void report_clash(flogol_parser *parser, const flogol_token *name, flogol_symbol *symbol, const char *earlier) {
    flogol_error(parser->compiler, name->position, "'%s' is already %s", flogol_spelling(parser->compiler, name->word),
                 earlier);
    flogol_note(parser->compiler, symbol->position, "it was first given here");
    symbol->is_broken = true;
}

static void declare_constructors(flogol_parser *parser, flogol_token name, const flogol_definition *header,
                                 bool is_private) {
    flogol_compiler *compiler = parser->compiler;
    if (header->outputs != 1)
        flogol_error(compiler, name.position, "a constructor has one output, not %u; a relation needs '=' and a body",
                     header->outputs);
    do {
        const uint32_t id = flogol_constructor_of(compiler, name.word, header->inputs);
        flogol_symbol *symbol = flogol_find_symbol(compiler, parser->module, name.word);
        if (!symbol) {
            symbol = flogol_add_symbol(compiler, parser->module, name.word, SYMBOL_CONSTRUCTOR, name.position);
            symbol->id = id;
        } else if (symbol->kind != SYMBOL_CONSTRUCTOR) {
            report_clash(parser, &name, symbol, "a relation, so it cannot be a constructor");
        } else if (symbol->id != id) {
            report_clash(parser, &name, symbol, "a constructor with another number of inputs");
        }
        symbol->is_private |= is_private;
        symbol->is_broken |= header->outputs != 1;
    } while (flogol_accept(parser, TOKEN_COMMA) && take_name(parser, "the name of a constructor", &name));
}

static void parse_parameters(flogol_parser *parser, flogol_definition *definition) {
    flogol_parameter parameters[FLOGOL_PARAMETER_LIMIT];
    uint32_t count = 0;
    do {
        const flogol_token token = parser->token;
        flogol_parameter parameter = {.name = NETFMT_NONE};
        if (count == FLOGOL_PARAMETER_LIMIT) {
            flogol_error(parser->compiler, token.position, "a definition may have at most %d parameters",
                         FLOGOL_PARAMETER_LIMIT);
            flogol_refuse(parser);
            return;
        }
        if (flogol_accept(parser, TOKEN_NAME))
            parameter.name = token.word;
        else if (token.kind == TOKEN_STRING || !flogol_accept_literal(parser, &parameter.index))
            flogol_fail(parser, "a parameter", "that is a Name, with a capital letter, or a number");
        for (uint32_t i = 0; i < count && parameter.name != NETFMT_NONE; i++)
            if (parameters[i].name == parameter.name)
                flogol_error(parser->compiler, token.position, "two parameters are named '%s'",
                             flogol_spelling(parser->compiler, token.word));
        parameters[count++] = parameter;
    } while (flogol_accept(parser, TOKEN_COMMA));
    flogol_expect(parser, TOKEN_CLOSE_BRACKET);
    definition->parameters = netfmt_arena_duplicate(&parser->compiler->arena, parameters, count, sizeof *parameters);
    definition->parameter_count = count;
}

static bool is_plain(const flogol_definition *definition) {
    return definition->parameter_count == 0 && definition->inputs == FLOGOL_UNKNOWN;
}

static void add_definition(flogol_parser *parser, flogol_symbol *symbol, flogol_definition *definition) {
    if (symbol->last && is_plain(symbol->last) && is_plain(definition)) {
        if (definition->body->kind == NODE_LITERAL) definition->body = flogol_fact_of_literal(parser, definition->body);
        if (flogol_join_facts(parser, symbol->last->body, definition->body)) return;
    }
    flogol_definition *kept = netfmt_arena_duplicate(&parser->compiler->arena, definition, 1, sizeof *definition);
    *(symbol->last ? &symbol->last->next : &symbol->first) = kept;
    symbol->last = kept;
}

// From after its name.
static void parse_definition(flogol_parser *parser, const flogol_token *name, flogol_definition *definition,
                             bool is_private) {
    flogol_symbol *symbol = flogol_find_symbol(parser->compiler, parser->module, name->word);
    if (!symbol)
        symbol = flogol_add_symbol(parser->compiler, parser->module, name->word, SYMBOL_RELATION, name->position);
    symbol->is_private |= is_private;
    definition->position = name->position;
    if (flogol_accept(parser, TOKEN_OPEN_BRACKET)) parse_parameters(parser, definition);
    if (definition->inputs == FLOGOL_UNKNOWN &&
        (parser->token.kind == TOKEN_SEMICOLON || parser->token.kind == TOKEN_COMMA))
        flogol_fail(parser, "'='", "a constructor is declared with its arity, as in (2:1) Node;");
    flogol_expect(parser, TOKEN_EQUAL);
    definition->body = flogol_at_table(parser) ? flogol_parse_table(parser) : flogol_parse_relation(parser);
    if (parser->token.kind != TOKEN_SEMICOLON)
        symbol->is_broken = true;
    else if (symbol->kind == SYMBOL_CONSTRUCTOR)
        report_clash(parser, name, symbol, "a constructor, so it cannot have a definition");
    else
        add_definition(parser, symbol, definition);
}

// False if an error came before the names that the item would give were known.
static bool parse_item(flogol_parser *parser) {
    if (flogol_accept(parser, TOKEN_USE)) {
        parse_uses(parser);
        return parser->token.kind == TOKEN_SEMICOLON;
    }
    const bool is_private = flogol_accept(parser, TOKEN_PRIVATE);
    flogol_definition header = {.inputs = FLOGOL_UNKNOWN, .outputs = FLOGOL_UNKNOWN};
    if (flogol_accept(parser, TOKEN_OPEN_PAREN)) {
        header.inputs = flogol_take_count(parser, "the number of inputs", 0, NETFMT_ARITY_LIMIT);
        flogol_expect(parser, TOKEN_COLON);
        header.outputs = flogol_take_count(parser, "the number of outputs", 0, NETFMT_ARITY_LIMIT);
        flogol_expect(parser, TOKEN_CLOSE_PAREN);
    }
    flogol_token name;
    if (!take_name(parser, header.inputs == FLOGOL_UNKNOWN ? "a definition" : "a name", &name)) return false;
    if (header.inputs != FLOGOL_UNKNOWN && parser->token.kind != TOKEN_EQUAL &&
        parser->token.kind != TOKEN_OPEN_BRACKET) {
        declare_constructors(parser, name, &header, is_private);
        return parser->token.kind == TOKEN_SEMICOLON;
    }
    const bool has_header = parser->token.kind == TOKEN_EQUAL || parser->token.kind == TOKEN_OPEN_BRACKET;
    parse_definition(parser, &name, &header, is_private);
    return has_header;
}

// Whether the token begins a line, no further in than the item that failed, and could begin an item.
static bool may_begin_item(const flogol_parser *parser, netfmt_position failed_item) {
    const flogol_token *token = &parser->token;
    return token->position.line > parser->previous.position.line && token->position.line > failed_item.line &&
           token->position.column <= failed_item.column &&
           (token->kind == TOKEN_NAME || token->kind == TOKEN_USE || token->kind == TOKEN_PRIVATE ||
            token->kind == TOKEN_OPEN_PAREN);
}

// Goes on after the next semicolon, or sooner at what looks like a new item.
static void recover(flogol_parser *parser, netfmt_position failed_item) {
    const bool was_muted = parser->compiler->is_muted;
    parser->compiler->is_muted = true;
    parser->token.kind = parser->refused;
    parser->refused = TOKEN_INVALID;
    while (parser->token.kind != TOKEN_END_OF_TEXT && parser->token.kind != TOKEN_SEMICOLON &&
           !may_begin_item(parser, failed_item)) {
        parser->previous = parser->token;
        flogol_next_token(&parser->lexer, &parser->token);
    }
    parser->compiler->is_muted = was_muted;
    if (parser->token.kind == TOKEN_END_OF_TEXT) parser->module->is_incomplete = true;
    (void)flogol_accept(parser, TOKEN_SEMICOLON);
}

static void parse_items(flogol_parser *parser, flogol_token_kind end) {
    while (parser->token.kind != TOKEN_END_OF_TEXT && parser->token.kind != end && !parser->compiler->is_halted) {
        const netfmt_position start = parser->token.position;
        if (!parse_item(parser)) parser->module->is_incomplete = true;
        if (flogol_accept(parser, TOKEN_SEMICOLON)) continue;
        flogol_expect(parser, TOKEN_SEMICOLON);
        recover(parser, start);
    }
}

void flogol_parse_module(flogol_compiler *compiler, flogol_module *module) {
    flogol_parser parser = parser_of(compiler, module, module->source);
    const netfmt_position opening = parser.token.position;
    const bool is_enclosed = flogol_accept(&parser, TOKEN_MODULE);
    flogol_token name;
    if (is_enclosed && take_name(&parser, "the name of the module", &name)) {
        module->declared_name = name.word;
        flogol_expect(&parser, TOKEN_EQUAL);
    }
    parse_items(&parser, is_enclosed ? TOKEN_END : TOKEN_END_OF_TEXT);
    if (!is_enclosed || module->is_incomplete) return;
    flogol_expect_closing(&parser, TOKEN_END, opening);
    if (parser.token.kind == TOKEN_END_OF_TEXT) return;
    flogol_fail(&parser, "nothing after the module's END", NULL);
    module->is_incomplete = true;
}

static flogol_node *parse_option_value(flogol_parser *parser) {
    flogol_node *node = flogol_parse_relation(parser);
    (void)flogol_accept(parser, TOKEN_SEMICOLON);
    if (parser->token.kind == TOKEN_END_OF_TEXT) return node;
    flogol_fail(parser, "the end of the relation",
                parser->token.kind == TOKEN_OPEN_PAREN ? "a relation is applied to values in a graph, as in {: R(1)}"
                                                       : NULL);
    return flogol_new_node(parser->compiler, NODE_ERROR, node->position);
}

flogol_node *flogol_parse_query(flogol_compiler *compiler, uint32_t source) {
    flogol_parser parser = parser_of(compiler, NULL, source);
    return parse_option_value(&parser);
}

static bool has_constant(const flogol_node *node) {
    const bool joins = node->kind == NODE_UNION || node->kind == NODE_MEET;
    for (const flogol_node *child = joins ? node->first : NULL; child; child = child->next)
        if (has_constant(child)) return true;
    return node->kind == NODE_LITERAL || (node->kind >= NODE_STATIC_IF && node->kind <= NODE_STATIC_NEGATION);
}

// Whether it is one, as far as the parser can tell. What has a constant reads as a term too, which can do more.
static bool is_relation(flogol_compiler *compiler, uint32_t source) {
    compiler->is_muted = true;
    const flogol_node *node = flogol_parse_query(compiler, source);
    compiler->is_muted = false;
    return node->kind != NODE_ERROR && !has_constant(node);
}

flogol_node *flogol_parse_question(flogol_compiler *compiler, uint32_t source, bool *is_term) {
    const bool is_sound_relation = is_relation(compiler, source);
    flogol_parser parser = parser_of(compiler, NULL, source);
    *is_term = !is_sound_relation && parser.token.kind != TOKEN_OPEN_BRACE;
    if (!*is_term) return parse_option_value(&parser);
    flogol_node *node = flogol_parse_open_term(&parser);
    (void)flogol_accept(&parser, TOKEN_SEMICOLON);
    if (parser.token.kind == TOKEN_END_OF_TEXT) return node;
    flogol_fail(&parser, "the end of the query", NULL);
    return flogol_new_node(compiler, NODE_ERROR, node->position);
}

static flogol_definition *definition_of(flogol_compiler *compiler, flogol_node *body, netfmt_position position) {
    flogol_definition *definition = FLOGOL_NEW(compiler, flogol_definition);
    *definition =
        (flogol_definition){.body = body, .inputs = FLOGOL_UNKNOWN, .outputs = FLOGOL_UNKNOWN, .position = position};
    return definition;
}

static void set_table(flogol_parser *parser, const flogol_token *name, const netfmt_amendment *given) {
    flogol_compiler *compiler = parser->compiler;
    flogol_symbol *symbol = flogol_find_symbol(compiler, parser->module, name->word);
    if (!symbol) symbol = flogol_add_symbol(compiler, parser->module, name->word, SYMBOL_RELATION, name->position);
    if (symbol->kind == SYMBOL_CONSTRUCTOR) {
        report_clash(parser, name, symbol, "a constructor, so it cannot be a table");
        return;
    }
    flogol_node *body = flogol_new_node(compiler, NODE_TABLE, name->position);
    body->table = FLOGOL_NEW(compiler, flogol_table);
    *body->table = (flogol_table){
        .inputs = given->inputs, .outputs = given->outputs, .was_read = true, .contents = {.cells = given->cells}};
    symbol->first = symbol->last = definition_of(compiler, body, name->position);
}

void flogol_parse_amendment(flogol_compiler *compiler, flogol_module *main, uint32_t source,
                            const netfmt_amendment *amendment) {
    flogol_parser parser = parser_of(compiler, main, source);
    if (amendment->kind == NETFMT_ADD_ITEMS) {
        parse_items(&parser, TOKEN_END_OF_TEXT);
        return;
    }
    flogol_token name;
    if (!take_name(&parser, "a name", &name)) return;
    if (parser.token.kind != TOKEN_END_OF_TEXT)
        flogol_fail(&parser, "one name alone", NULL);
    else if (amendment->kind == NETFMT_SET_TABLE)
        set_table(&parser, &name, amendment);
    else
        flogol_remove_symbol(compiler, main, name.word);
}

void flogol_parse_define(flogol_compiler *compiler, flogol_module *module, uint32_t source) {
    flogol_parser parser = parser_of(compiler, module, source);
    flogol_token name;
    if (!take_name(&parser, "NAME=REL", &name)) return;
    flogol_expect(&parser, TOKEN_EQUAL);
    flogol_definition *definition = definition_of(compiler, parse_option_value(&parser), name.position);
    flogol_symbol *symbol = flogol_find_symbol(compiler, module, name.word);
    if (symbol && symbol->kind == SYMBOL_RELATION)
        symbol->first = symbol->last = definition;
    else if (!module->is_incomplete)
        flogol_report_undefined(compiler, module, name.word, name.position);
}
