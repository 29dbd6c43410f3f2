#include "amno/why/wording.h"

#include "netfmt/answer/answer_text.h"
#include "netfmt/text.h"
#include "netfmt/token.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_VALUE = 72 };

typedef struct {
    const netfmt_grammar *grammar;
    netfmt_printer *printer;
    const amno_why_step *step;
    NETFMT_VECTOR(netfmt_bytes) values; // of the step's points
    netfmt_buffer *out;
} writer;

static const netfmt_relation *relation_of(const netfmt_grammar *grammar, const amno_why_step *step) {
    return step->element == NETFMT_CALL ? &grammar->relations.items[step->id] : NULL;
}

const char *amno_name_of_step(const netfmt_grammar *grammar, const amno_why_step *step) {
    if (step->element == NETFMT_DIFFERENCE) return "<>";
    if (step->element == NETFMT_SYSTEM) return netfmt_system_relations[step->id].spelling;
    const char *name = relation_of(grammar, step)->name;
    // A graph in a Memo goes by the Memo's name.
    for (size_t i = 0; *name == '{' && i < grammar->relations.count; i++) {
        const netfmt_relation *memo = &grammar->relations.items[i];
        if (memo->kind == NETFMT_MEMO && memo->searched == step->id && !strchr(memo->name, '{')) name = memo->name;
    }
    return strcmp(name, "-q") == 0 ? "QUERY" : name;
}

static void split_values(writer *self) {
    netfmt_reader in = netfmt_reader_of(netfmt_bytes_of(&self->step->values));
    self->values.count = 0;
    while (netfmt_remaining(&in) && self->values.count < self->step->inputs + self->step->outputs) {
        const uint8_t *start = in.at;
        for (uint64_t awaited = 1; awaited > 0; awaited--) {
            const netfmt_token token = netfmt_get_token(&in);
            if (token.kind == NETFMT_TOKEN_CONSTRUCTOR)
                awaited += self->grammar->constructors.items[token.payload].inputs;
        }
        NETFMT_PUSH(self->values, (netfmt_bytes){start, (size_t)(in.at - start)});
    }
}

static void put_value(const writer *self, uint32_t place) {
    netfmt_buffer *out = self->out;
    const size_t start = out->count;
    netfmt_reader in = netfmt_reader_of(place < self->values.count ? self->values.items[place] : (netfmt_bytes){0});
    if (netfmt_remaining(&in) && netfmt_put_value(self->printer, &in, out)) {
        if (out->count - start <= LONGEST_VALUE) return;
        out->count = start + netfmt_utf8_prefix((netfmt_bytes){out->items + start, LONGEST_VALUE});
    }
    netfmt_put_text(out, "...");
}

static void put_values(const writer *self, uint32_t from, uint32_t to) {
    for (uint32_t place = from; place < to; place++) {
        if (place > from) netfmt_put_text(self->out, ",");
        put_value(self, place);
    }
}

// Whether the outputs are different unbound points, and so say nothing.
static bool are_outputs_open(const writer *self) {
    for (size_t place = self->step->inputs; place < self->values.count; place++) {
        const netfmt_bytes value = self->values.items[place];
        if ((*value.data & NETFMT_TOKEN_MASK) != NETFMT_TOKEN_POINT) return false;
        for (size_t other = 0; other < place; other++) {
            const netfmt_bytes earlier = self->values.items[other];
            if (earlier.length == value.length && memcmp(earlier.data, value.data, value.length) == 0) return false;
        }
    }
    return true;
}

static void put_call(const writer *self, const char *name) {
    const netfmt_relation *relation = relation_of(self->grammar, self->step);
    const uint32_t inputs = self->step->inputs, own = inputs - (relation ? relation->captured : 0);
    netfmt_put_text(self->out, name);
    if (inputs == 0) return;
    netfmt_put_text(self->out, "(");
    put_values(self, 0, own);
    for (uint32_t place = own; place < inputs; place++) {
        netfmt_put_format(self->out, "%s%s=", place == own ? ";" : ",", netfmt_captured_at(relation, place));
        put_value(self, place);
    }
    netfmt_put_text(self->out, ")");
}

static void put_element(const writer *self) {
    const amno_why_step *step = self->step;
    const char *name = amno_name_of_step(self->grammar, step);
    if (step->element != NETFMT_CALL && ispunct((unsigned char)*name) && step->inputs % 2 == 0) {
        put_values(self, 0, step->inputs / 2);
        netfmt_put_text(self->out, name);
        put_values(self, step->inputs / 2, step->inputs);
    } else {
        put_call(self, name);
    }
    if (step->outputs == 0 || (step->kind != AMNO_WHY_HOLDS && are_outputs_open(self))) return;
    netfmt_put_text(self->out, " = ");
    put_values(self, step->inputs, step->inputs + step->outputs);
}

static const char *verdict_of(const amno_why_step *step, const netfmt_relation *relation) {
    switch (step->kind) {
    case AMNO_WHY_FAILS: return relation && relation->kind == NETFMT_TABLE ? " has no row" : " fails";
    case AMNO_WHY_EXCLUDED: return " has answers, but none that passes the tests that wait for it";
    case AMNO_WHY_ENDLESS: return " gave no answer in the time that it was tried";
    default: return "";
    }
}

static void put_statement(writer *self) {
    const amno_why_step *step = self->step;
    const netfmt_relation *relation = relation_of(self->grammar, step);
    const bool is_auxiliary = relation && relation->parent != NETFMT_NONE;
    if (step->kind >= AMNO_WHY_TRY) {
        netfmt_put_format(self->out, "%s %u %s", is_auxiliary ? "alternative" : "rule", step->rule + 1,
                          step->kind == AMNO_WHY_TRY ? "gets this far:" : "does not fit");
        return;
    }
    split_values(self);
    if (is_auxiliary)
        netfmt_put_text(self->out, *relation->name == '|' ? "the choice" : "the IF");
    else
        put_element(self);
    netfmt_put_text(self->out, verdict_of(step, relation));
    if (step->is_repeat) netfmt_put_text(self->out, ", as above");
}

static void locate(const netfmt_grammar *grammar, amno_why_line *line) {
    const amno_why_step *step = line->step;
    const netfmt_relation *relation = relation_of(grammar, step);
    if (relation && relation->origin && step->kind == AMNO_WHY_HOLDS) {
        line->file = relation->origin->file;
        line->line = netfmt_line_of_row(relation->origin, step->rule);
    } else if (step->position.line) {
        line->file = grammar->sources.items[step->position.source].name;
        line->line = step->position.line;
    }
}

amno_why_lines amno_word_explanation(const netfmt_grammar *grammar, const amno_explanation *explanation) {
    writer self = {.grammar = grammar, .printer = netfmt_printer_new(netfmt_signature_of(grammar), NETFMT_FORMAT_FLG)};
    amno_why_lines lines = {0};
    NETFMT_VECTOR(uint32_t) levels = {0}; // of a step at each depth
    NETFMT_PUSH(levels, 0);
    for (size_t i = 0; i < explanation->steps.count; i++) {
        const amno_why_step *step = &explanation->steps.items[i];
        const netfmt_relation *relation = relation_of(grammar, step);
        const bool is_shown = step->kind != AMNO_WHY_HOLDS || !relation || relation->parent == NETFMT_NONE;
        amno_why_line line = {.step = step, .level = levels.items[step->depth]};
        levels.count = step->depth + 1;
        NETFMT_PUSH(levels, line.level + is_shown);
        if (!is_shown) continue;
        self.step = step;
        self.out = &line.text;
        put_statement(&self);
        locate(grammar, &line);
        NETFMT_PUSH(lines, line);
    }
    free(levels.items);
    free(self.values.items);
    netfmt_printer_free(self.printer);
    return lines;
}

void amno_why_lines_free(amno_why_lines *lines) {
    for (size_t i = 0; i < lines->count; i++) free(lines->items[i].text.items);
    free(lines->items);
}
