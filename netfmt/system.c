#include "netfmt/system.h"

#define LISTED(...) __VA_ARGS__

const netfmt_system_relation netfmt_system_relations[NETFMT_SYSTEM_COUNT] = {
#define X(name, spelling, inputs, outputs, function, inverses, domain) \
    {spelling, sizeof inputs - 1, sizeof outputs - 1, inputs outputs, {LISTED inverses}, domain},
    NETFMT_SYSTEM_RELATIONS(X)
#undef X
};
