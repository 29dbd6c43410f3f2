#include "amno/native/code_space.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

size_t amno_code_pages(size_t length) {
    const size_t page = (size_t)getpagesize();
    return (length + page - 1) / page * page;
}

const uint8_t *amno_install_code(amno_code_space *space, netfmt_bytes code) {
    if (!space->base) {
        void *reserved = mmap(NULL, AMNO_MOST_CODE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (reserved == MAP_FAILED) return NULL;
        space->base = reserved;
    }
    uint8_t *start = space->base + space->used;
    const size_t size = amno_code_pages(code.length);
    if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0) return NULL;
    memcpy(start, code.data, code.length);
    __builtin___clear_cache((char *)start, (char *)start + code.length);
    if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0) return NULL;
    space->used += size;
    return start;
}

void amno_free_code_space(amno_code_space *space) {
    if (space->base) munmap(space->base, AMNO_MOST_CODE_BYTES);
}
