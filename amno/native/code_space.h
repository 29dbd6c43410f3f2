// Memory for native code. A page is written once and then made executable, so it is never both, and code that other
// threads are running is never touched.
#pragma once

#include "netfmt/bytes.h"

// All zeros is an empty one.
typedef struct {
    uint8_t *base;
    size_t used;
} amno_code_space;

enum { AMNO_MOST_CODE_BYTES = 1 << 26 };

// The bytes that this much code takes.
size_t amno_code_pages(size_t length);
// The caller has made sure of the room. NULL if the system refuses.
const uint8_t *amno_install_code(amno_code_space *space, netfmt_bytes code);
void amno_free_code_space(amno_code_space *space);
