#include "engine/launch/hosts.h"

#include "netfmt/interner.h"
#include "netfmt/text.h"

#include <ctype.h>
#include <stdlib.h>

static const char BLANKS[] = " \t\r";

static bool is_name(const char *word, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)word[i]) && (i == 0 || !strchr("._@-", word[i]))) return false;
    return length > 0;
}

static bool parse_count(const char *text, uint32_t *count) {
    char *end = NULL;
    const uint64_t number = strtoull(text, &end, 10);
    *count = (uint32_t)number;
    return isdigit((unsigned char)*text) && !*end && number > 0 && number <= INT32_MAX;
}

static bool parse_setting(const char *word, uint32_t *slots) {
    const char *value = strchr(word, '=');
    uint32_t most = 0;
    if (strncmp(word, "slots=", strlen("slots=")) == 0) return parse_count(value + 1, slots);
    return value && strncmp(word, "max", strlen("max")) == 0 && parse_count(value + 1, &most);
}

// Returns the word that is wrong, or NULL. A host that is named again has more slots, as in the files of PBS.
static const char *parse_line(char *line, engine_hosts *hosts, netfmt_interner *names) {
    line[strcspn(line, "#")] = '\0';
    char *rest = NULL;
    const char *name = strtok_r(line, BLANKS, &rest);
    if (!name) return NULL;
    const size_t length = strcspn(name, ":");
    uint32_t slots = 0;
    if (!is_name(name, length) || (name[length] && !parse_count(name + length + 1, &slots))) return name;
    for (const char *word; (word = strtok_r(NULL, BLANKS, &rest));)
        if (!parse_setting(word, &slots)) return word;
    const uint32_t place = netfmt_intern(names, name, length);
    if (place < hosts->count) {
        engine_host *host = &hosts->items[place];
        host->slots = (host->slots ? host->slots : 1) + (slots ? slots : 1);
        return NULL;
    }
    NETFMT_PUSH(*hosts, (engine_host){.name = netfmt_duplicate(name, length + 1, 1), slots});
    hosts->items[place].name[length] = '\0';
    return NULL;
}

bool engine_parse_hosts(netfmt_buffer *text, const char *source, engine_hosts *hosts, netfmt_buffer *diagnostics) {
    if (!netfmt_decode_text(text, NULL, source, diagnostics)) return false;
    NETFMT_PUSH(*text, '\0');
    netfmt_interner names = {0};
    const char *wrong = NULL;
    size_t number = 0;
    for (char *rest = (char *)text->items; rest && !wrong; number++)
        wrong = parse_line(strsep(&rest, "\n"), hosts, &names);
    netfmt_interner_free(&names);
    if (wrong)
        netfmt_put_format(diagnostics, "%s:%zu: error: cannot read '%.60s'; a line is HOST, HOST:N or HOST slots=N\n",
                          source, number, wrong);
    else if (hosts->count == 0)
        netfmt_put_format(diagnostics, "amno: error: %s names no host\n", source);
    return !wrong && hosts->count > 0;
}

void engine_hosts_free(engine_hosts *hosts) {
    for (size_t i = 0; i < hosts->count; i++) free(hosts->items[i].name);
    free(hosts->items);
    *hosts = (engine_hosts){0};
}

void engine_spread_ranks(engine_hosts *hosts, uint32_t ranks) {
    for (size_t i = 0; i < hosts->count; i++) hosts->items[i].ranks = 0;
    for (bool are_full = false; ranks > 0 && hosts->count > 0;) {
        const uint32_t before = ranks;
        for (engine_host *host = hosts->items; host < hosts->items + hosts->count && ranks > 0; host++) {
            if (!are_full && host->slots && host->ranks >= host->slots) continue;
            host->ranks++;
            ranks--;
        }
        are_full |= ranks == before;
    }
}
