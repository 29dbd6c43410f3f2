// Labels and sections, which are the same on every processor.
#include "amno/native/assembler.h"

#include <assert.h>
#include <stdlib.h>

enum { SECTION_ALIGNMENT = 16 };

amno_label amno_asm_label(amno_assembler *as) {
    NETFMT_PUSH(as->labels, (amno_code_place){AMNO_SECTIONS, 0});
    return (amno_label)as->labels.count;
}

void amno_asm_place(amno_assembler *as, amno_label label) {
    as->labels.items[label - 1] = (amno_code_place){as->section, (uint32_t)as->sections[as->section].count};
}

amno_label amno_asm_begin_rare(amno_assembler *as) {
    assert(as->section + 1 < AMNO_SECTIONS);
    as->section++;
    const amno_label label = amno_asm_label(as);
    amno_asm_place(as, label);
    return label;
}

void amno_asm_end_rare(amno_assembler *as) {
    as->section--;
}

void amno_asm_link(amno_assembler *as) {
    uint32_t starts[AMNO_SECTIONS + 1] = {0};
    for (uint32_t section = 1; section < AMNO_SECTIONS; section++) {
        amno_asm_align(as, SECTION_ALIGNMENT);
        starts[section] = (uint32_t)as->sections[0].count;
        netfmt_put(&as->sections[0], as->sections[section].items, as->sections[section].count);
    }
    for (size_t i = 0; i < as->labels.count; i++) as->labels.items[i].offset += starts[as->labels.items[i].section];
    for (size_t i = 0; i < as->references.count; i++) {
        const amno_reference *reference = &as->references.items[i];
        assert(as->labels.items[reference->label - 1].section < AMNO_SECTIONS);
        amno_asm_resolve(as->sections[0].items, starts[reference->place.section] + reference->place.offset,
                         amno_asm_offset(as, reference->label));
    }
}

uint32_t amno_asm_offset(const amno_assembler *as, amno_label label) {
    return as->labels.items[label - 1].offset;
}

void amno_asm_free(amno_assembler *as) {
    for (uint32_t section = 0; section < AMNO_SECTIONS; section++) free(as->sections[section].items);
    free(as->labels.items);
    free(as->references.items);
}
