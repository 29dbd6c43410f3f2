#include "netfmt/authors.h"

#include <stdlib.h>

static bool is_anonymous(const netfmt_relation *relation) {
    const size_t name = strcspn(relation->name, "[");
    return strcspn(relation->name, " {(|&#~>*-") < name;
}

uint32_t *netfmt_find_authors(const netfmt_grammar *grammar) {
    const netfmt_relation *relations = grammar->relations.items;
    const uint32_t count = (uint32_t)grammar->relations.count;
    uint32_t *authors = netfmt_allocate(count, sizeof *authors);
    for (uint32_t i = 0; i < count; i++) authors[i] = relations[i].parent == NETFMT_NONE ? i : relations[i].parent;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t searched = relations[i].kind >= NETFMT_NOT ? relations[i].searched : i;
        if (is_anonymous(&relations[searched]) && !is_anonymous(&relations[i]) && !strchr(relations[i].name, '['))
            authors[searched] = i;
    }
    // A damaged file may hold a circle.
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t steps = 0; steps < count && authors[authors[i]] != authors[i]; steps++)
            authors[i] = authors[authors[i]];
    return authors;
}

static bool is_named(const netfmt_relation *relation, const char *name) {
    const size_t length = strlen(name);
    return strncmp(relation->name, name, length) == 0 && (!relation->name[length] || relation->name[length] == '[');
}

bool netfmt_mark_named(const netfmt_grammar *grammar, const char *name, bool *marks) {
    uint32_t *authors = netfmt_find_authors(grammar);
    bool has_any = false;
    for (size_t i = 0; i < grammar->relations.count; i++) {
        if (is_named(&grammar->relations.items[authors[i]], name)) marks[i] = has_any = true;
    }
    free(authors);
    return has_any;
}
