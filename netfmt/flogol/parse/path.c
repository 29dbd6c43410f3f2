#include "netfmt/flogol/parse/path.h"

#include <stdlib.h>

const char *flogol_path_in(flogol_compiler *compiler, const char *folder, const char *name, const char *suffix) {
    netfmt_buffer path = {0};
    if (folder && *folder && *name != '/')
        netfmt_put_format(&path, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    netfmt_put_format(&path, "%s%s%c", name, suffix, 0);
    const char *kept = netfmt_arena_duplicate(&compiler->arena, path.items, path.count, 1);
    free(path.items);
    return kept;
}
