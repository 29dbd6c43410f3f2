#include "engine/commands/submit_time.h"

#include "engine/base/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MOST_FIELDS = 4 };

// A form is known by the marks between its numbers.
static const struct {
    const char *marks;
    double units[MOST_FIELDS];
} forms[] = {
    {"", {MINUTE}},     {":", {MINUTE, 1}},          {"::", {HOUR, MINUTE, 1}},
    {"-", {DAY, HOUR}}, {"-:", {DAY, HOUR, MINUTE}}, {"-::", {DAY, HOUR, MINUTE, 1}},
};

static bool parse_fields(const char *text, double *seconds) {
    double fields[MOST_FIELDS] = {0};
    char marks[MOST_FIELDS] = "";
    for (size_t i = 0;; i++) {
        if (i == MOST_FIELDS || !isdigit((unsigned char)*text)) return false;
        char *end = NULL;
        fields[i] = (double)strtoull(text, &end, 10);
        if (!*end) break;
        marks[i] = *end;
        text = end + 1;
    }
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        if (strcmp(marks, forms[i].marks) != 0) continue;
        for (size_t j = 0; j < MOST_FIELDS; j++) *seconds += fields[j] * forms[i].units[j];
        return *seconds <= INT32_MAX; // sbatch counts them in an int
    }
    return false;
}

bool engine_parse_job_time(const char *text, uint64_t *minutes) {
    double seconds = 0;
    const bool is_endless =
        strcasecmp(text, "UNLIMITED") == 0 || strcasecmp(text, "INFINITE") == 0 || strcmp(text, "-1") == 0;
    const bool has_unit = *text && isalpha((unsigned char)text[strlen(text) - 1]);
    if (!is_endless && !(has_unit ? engine_parse_duration(text, &seconds) : parse_fields(text, &seconds))) return false;
    *minutes = (uint64_t)ceil(seconds / MINUTE);
    return true;
}
