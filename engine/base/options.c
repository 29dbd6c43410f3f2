#include "engine/base/options.h"

#include "netfmt/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

typedef enum { FLAG, TEXT, TEXTS, BINDINGS, NUMBER, PLACES, SIZE, DURATION, CHOICE } option_kind;

typedef struct {
    size_t offset;
    const char *name, *argument, *help;
    uint64_t least, most;
    uint32_t commands;
    option_kind kind;
    char letter;
} option_row;

static const option_row rows[] = {
#define X(field, letter, name, kind, argument, least, most, commands, help) \
    {offsetof(engine_options, field), name, argument, help, least, most, commands, kind, letter},
    ENGINE_OPTIONS(X)
#undef X
};

typedef struct {
    engine_command command;
    const char *word, *usage, *help;
} command_row;

static const command_row commands[] = {
#define X(...) {__VA_ARGS__},
    ENGINE_COMMANDS(X)
#undef X
};

enum {
    ROW_COUNT = sizeof rows / sizeof *rows,
    COMMAND_COUNT = sizeof commands / sizeof *commands,
    OPERAND = 1,         // what getopt_long returns for a word that is no option
    FIRST_ROW_CODE = 256 // past every letter
};

static const double LONGEST_DURATION = 1e9;
static const double LARGEST_SIZE = 0x1p62;

static bool parse_number(const char *text, const option_row *row, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 && *number >= row->least && *number <= row->most;
}

static bool skip(const char **text, const char *word) {
    const bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    if (is_there) *text += strlen(word);
    return is_there;
}

static bool parse_places(const char *text, bool has_directions, netfmt_places *places) {
    *places = (netfmt_places){0};
    do {
        char *end = NULL;
        text += strspn(text, " ");
        const uint64_t place = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || place < 1 || place >= UINT32_MAX || places->count == NETFMT_MOST_PLACES)
            return false;
        text = end;
        if (has_directions && !skip(&text, ":asc") && skip(&text, ":desc")) places->descending |= 1U << places->count;
        places->items[places->count++] = (uint32_t)place;
    } while (skip(&text, ","));
    return !*text;
}

// Reads a plain decimal, such as 1.5, and returns the unit after it; NULL if there is none.
static const char *parse_amount(const char *text, double *amount) {
    char *end = NULL;
    *amount = strtod(text, &end);
    return *amount > 0 && end == text + strspn(text, "0123456789.") ? end : NULL;
}

bool engine_parse_duration(const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    const char *unit = parse_amount(text, seconds);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++) {
        if (strcasecmp(unit, units[i].name) != 0) continue;
        *seconds *= units[i].seconds;
        return *seconds <= LONGEST_DURATION;
    }
    return false;
}

// The unit is required: a bare number means bytes to most programs, but megabytes to Slurm.
static bool parse_size(const char *text, uint64_t *bytes) {
    static const char prefixes[] = "KMGT";
    double amount = 0;
    const char *unit = parse_amount(text, &amount);
    const char *prefix = unit && *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (!prefix || (unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0)) return false;
    amount *= (double)(UINT64_C(1024) << 10 * (prefix - prefixes));
    if (amount < 1 || amount > LARGEST_SIZE) return false;
    *bytes = (uint64_t)amount;
    return true;
}

static bool parse_choice(const char *text, const char *words, uint32_t *place) {
    for (*place = 0;; ++*place) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(text) && memcmp(words, text, length) == 0) return true;
        if (!words[length]) return false;
        words += length + 1;
    }
}

static bool store(engine_options *options, const option_row *row, const char *value) {
    void *field = (char *)options + row->offset;
    switch (row->kind) {
    case FLAG: *(bool *)field = true; return true;
    case TEXT: *(const char **)field = value; return *value != '\0';
    case TEXTS: NETFMT_PUSH(*(engine_TEXTS *)field, value); return *value != '\0';
    case BINDINGS: NETFMT_PUSH(*(engine_TEXTS *)field, value); return *value != '=' && strchr(value, '=');
    case NUMBER: return parse_number(value, row, field);
    case PLACES: return parse_places(value, row->most, field);
    case SIZE: return parse_size(value, field);
    case DURATION: return engine_parse_duration(value, field);
    case CHOICE: return parse_choice(value, row->argument, field);
    }
    return false;
}

static void put_wrong_value(netfmt_buffer *error, const option_row *row, const char *value) {
    netfmt_put_format(error, "--%s takes ", row->name);
    if (row->kind == NUMBER) {
        netfmt_put_format(error, "a whole number from %" PRIu64 " to %" PRIu64, row->least, row->most);
    } else if (row->kind == PLACES) {
        netfmt_put_format(error, "up to %d places, counted from 1, such as %s", NETFMT_MOST_PLACES,
                          row->most ? "2:desc,1" : "2 or 2,1");
    } else if (row->kind == DURATION) {
        netfmt_put_text(error, "a time such as 90, 10m or 2h");
    } else if (row->kind == SIZE) {
        netfmt_put_text(error, "a size such as 512M or 4G");
    } else {
        netfmt_put_text(error, row->argument);
    }
    netfmt_put_format(error, ", not '%s'", value);
}

static const option_row *row_of_code(int code) {
    if (code >= FIRST_ROW_CODE) return &rows[code - FIRST_ROW_CODE];
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (code != 0 && rows[i].letter == code) return &rows[i];
    }
    return NULL;
}

static void put_wrong_option(netfmt_buffer *error, int code, const char *word) {
    const option_row *row = row_of_code(optopt);
    if (row && code == ':') {
        netfmt_put_format(error, "--%s needs a value: %s", row->name, row->argument);
    } else if (row) {
        netfmt_put_format(error, "--%s takes no value", row->name);
    } else {
        netfmt_put_format(error, "unknown option '%s'", word);
    }
}

static bool take_operand(engine_options *options, const char *word, netfmt_buffer *error) {
    const bool is_first = options->command == ENGINE_RUN && !options->file;
    for (size_t i = 0; is_first && i < COMMAND_COUNT; i++) {
        if (!commands[i].word || strcmp(word, commands[i].word) != 0) continue;
        options->command = commands[i].command;
        return true;
    }
    if (options->command == ENGINE_TEST) {
        NETFMT_PUSH(options->paths, word);
        return true;
    }
    if (options->relation) {
        netfmt_put_format(error, "one %s is expected, but both '%s' and '%s' are given",
                          options->command == ENGINE_WHY ? "pair, in quotes," : "name", options->relation, word);
        return false;
    }
    if (options->command & (ENGINE_ANALYZE | ENGINE_WHY) && options->file) {
        options->relation = word;
        return true;
    }
    if (options->file) {
        netfmt_put_format(error, "one file is expected, but both '%s' and '%s' are given", options->file, word);
        return false;
    }
    options->file = word;
    return true;
}

static bool take_option(engine_options *options, const option_row *row, const char *value, netfmt_buffer *error) {
    if (!store(options, row, value)) {
        put_wrong_value(error, row, value);
        return false;
    }
    NETFMT_PUSH(options->given, (engine_given_option){row->name, row->kind == FLAG ? NULL : value, row->commands});
    return true;
}

bool engine_options_take(engine_options *options, const char *name, const char *value, netfmt_buffer *error) {
    for (const option_row *row = rows; row < rows + ROW_COUNT; row++) {
        if (row->commands & options->command && strcmp(row->name, name) == 0)
            return !value || take_option(options, row, value, error);
    }
    netfmt_put_format(error, "there is no option '%s' here", name);
    return false;
}

static bool read_words(engine_options *options, int count, char **arguments, netfmt_buffer *error) {
    struct option names[ROW_COUNT + 1] = {0};
    char letters[2 * ROW_COUNT + 3] = "-:"; // operands come in order, and a missing value is told apart
    size_t length = strlen(letters);
    for (int i = 0; i < ROW_COUNT; i++) {
        const bool has_value = rows[i].kind != FLAG;
        names[i] = (struct option){rows[i].name, has_value ? required_argument : no_argument, NULL, FIRST_ROW_CODE + i};
        if (rows[i].letter) letters[length++] = rows[i].letter;
        if (rows[i].letter && has_value) letters[length++] = ':';
    }
    optind = 0;
    for (;;) {
        const int place = optind ? optind : 1;
        const int code = getopt_long(count, arguments, letters, names, NULL);
        if (code == -1) break;
        const option_row *row = row_of_code(code);
        if (code == OPERAND) {
            if (!take_operand(options, optarg, error)) return false;
        } else if (!row) {
            put_wrong_option(error, code, arguments[place]);
            return false;
        } else if (!take_option(options, row, optarg, error)) {
            return false;
        }
    }
    for (int i = optind; i < count; i++) {
        if (options->command & (ENGINE_SUBMIT | ENGINE_LAUNCH | ENGINE_TEST)) {
            NETFMT_PUSH(options->passed, arguments[i]);
        } else if (!take_operand(options, arguments[i], error)) {
            return false;
        }
    }
    return true;
}

// Blanks around a name, and its Unicode form, make no difference to the compiler. The caller frees it.
static char *name_in(const char *binding) {
    static const char blanks[] = " \t\r\n";
    netfmt_buffer name = {0}, ignored = {0};
    for (; *binding != '='; binding++) {
        if (!strchr(blanks, *binding)) NETFMT_PUSH(name, (uint8_t)*binding);
    }
    (void)netfmt_decode_text(&name, NULL, "", &ignored);
    free(ignored.items);
    NETFMT_PUSH(name, '\0');
    return (char *)name.items;
}

typedef struct {
    char *name; // of what it sets
    const char *option, *text, *value;
} setting;

// A second of these reads as "both", and dropping the first would change the answers or leave a file unwritten.
// Of any other option the last value holds, so that a script's defaults can be overridden.
static bool takes_one_value(const char *option) {
    static const char *const options[] = {"query", "encoding",   "minimize", "maximize",
                                          "dump",  "checkpoint", "resume",   "hostfile"};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (strcmp(option, options[i]) == 0) return true;
    }
    return false;
}

static bool contradicts(const setting *one, const setting *other) {
    const bool is_same_option = strcmp(one->option, other->option) == 0;
    const bool sets_the_same = one->name && other->name ? strcmp(one->name, other->name) == 0 : is_same_option;
    return sets_the_same && (!is_same_option || strcmp(one->value, other->value) != 0);
}

static bool check_repeats(const engine_options *options, netfmt_buffer *error) {
    NETFMT_VECTOR(setting) seen = {0};
    bool is_sound = true;
    for (size_t i = 0; i < options->given.count && is_sound; i++) {
        const engine_given_option *given = &options->given.items[i];
        const bool is_binding = strcmp(given->name, "define") == 0 || strcmp(given->name, "data") == 0;
        if (!is_binding && !takes_one_value(given->name)) continue;
        const setting next = {is_binding ? name_in(given->value) : NULL, given->name, given->value,
                              is_binding ? strchr(given->value, '=') : given->value};
        for (size_t j = 0; j < seen.count && is_sound; j++) {
            is_sound = !contradicts(&seen.items[j], &next);
            if (is_sound) continue;
            netfmt_put_format(error, "--%s '%s' and --%s '%s' contradict each other: give one of them",
                              seen.items[j].option, seen.items[j].text, next.option, next.text);
        }
        NETFMT_PUSH(seen, next);
    }
    for (size_t i = 0; i < seen.count; i++) free(seen.items[i].name);
    free(seen.items);
    return is_sound;
}

static const char *title_of(engine_command command) {
    const command_row *row = commands;
    while (row->command != command) row++;
    return row->word ? row->word : command == ENGINE_RUN ? "a run" : "--resume";
}

bool engine_text_format_of(const char *path, engine_format *format) {
    static const char *const endings[] = {[ENGINE_JSONL] = ".jsonl", [ENGINE_CSV] = ".csv", [ENGINE_TEXT] = ".txt"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (*format = ENGINE_JSONL; ending && *format <= ENGINE_TEXT; ++*format)
        if (strcasecmp(ending, endings[*format]) == 0) return true;
    return false;
}

static const char *conflict_in_answers(const engine_options *options) {
    if (options->format == ENGINE_JSON) return "the format json is for analyze, plan and why; answers print as jsonl";
    if (options->sort && options->order_by.count) return "--sort and --order-by exclude each other";
    if (options->resume) return NULL;
    engine_format by_ending = ENGINE_FLG;
    const bool is_text = engine_text_format_of(options->dump, &by_ending);
    if (options->dump && !is_text &&
        (options->sort || options->order_by.count || options->header || options->format != ENGINE_FLG))
        return "a dump has no order or format: give those options to 'amno show', or write a .csv, .jsonl or .txt";
    const uint32_t format = is_text && !engine_option_is_given(options, "format") ? by_ending : options->format;
    if (options->header && (format == ENGINE_FLG || format > ENGINE_TEXT))
        return "--header needs --format csv, jsonl or text";
    return NULL;
}

static const char *conflict_in(const engine_options *options) {
    if (options->resume && options->file) return "--resume needs no program: the checkpoint holds it";
    if (options->command == ENGINE_PLAN) return options->file ? NULL : "no table of tasks is given";
    if (options->command == ENGINE_TEST) return options->paths.count ? NULL : "no file or folder is given";
    if (options->command == ENGINE_PROMPT) return NULL;
    if (options->command & (ENGINE_ANALYZE | ENGINE_WHY)) {
        if ((options->format < ENGINE_TEXT || options->format == ENGINE_MODULE) &&
            engine_option_is_given(options, "format"))
            return options->command == ENGINE_WHY ? "why has the formats text, json, dot and svg"
                                                  : "analyze has the formats text, json, dot and svg";
        return options->file ? NULL : "no program is given";
    }
    if (options->command != ENGINE_SHOW && options->format > ENGINE_TEXT && options->format != ENGINE_JSON)
        return "the formats module, dot and svg are for show: write a dump with -o first. analyze and why can draw too";
    const char *conflict = conflict_in_answers(options);
    if (conflict) return conflict;
    if (options->command == ENGINE_SHOW) return options->file ? NULL : "no dump is given";
    if (!options->resume && !options->file) return "no program is given";
    if (options->minimize.count && options->maximize.count) return "--minimize and --maximize exclude each other";
    if (options->improvements && !options->resume && !engine_has_goal(options))
        return "--improvements needs --minimize or --maximize";
    if (options->trace && options->threads > 1) return "--trace runs on one worker: leave out -j";
    if (options->trace && engine_profiles(options)) return "--trace and --profile exclude each other";
    if (options->command == ENGINE_RESUME && !options->leg != !options->hang_timeout)
        return "--hang-timeout is for launch and submit, which give it to their ranks with --leg";
    if (options->command != ENGINE_RUN) return NULL;
    if (options->checkpoint_every > 0 && !options->checkpoint) return "--checkpoint-every needs --checkpoint";
    if (options->checkpoint && !engine_needs_no_dump(options))
        return "--checkpoint needs -o, unless the run has --count --all or seeks a best answer";
    return NULL;
}

static bool starts_a_run(const engine_given_option *given) {
    return (given->commands & (ENGINE_RUN | ENGINE_RESUME)) == ENGINE_RUN || strcmp(given->name, "checkpoint") == 0;
}

bool engine_options_parse(engine_options *options, int count, char **arguments, netfmt_buffer *error) {
    *options = (engine_options){.command = ENGINE_RUN};
    for (int i = 1; i < count; i++) NETFMT_PUSH(options->words, arguments[i]);
    if (!read_words(options, count, arguments, error)) return false;
    if (options->help || options->version) return true;
    options->trace |= options->trace_only.count || options->trace_depth;
    if (options->command == ENGINE_RUN && options->resume) options->command = ENGINE_RESUME;
    for (size_t i = 0; i < options->given.count; i++) {
        const engine_given_option *given = &options->given.items[i];
        if (options->resume && options->command & (ENGINE_SUBMIT | ENGINE_LAUNCH) && starts_a_run(given)) {
            netfmt_put_format(error, "--%s does not go with %s --resume", given->name, title_of(options->command));
            return false;
        }
        if (given->commands & options->command) continue;
        netfmt_put_format(error, "--%s does not go with %s", given->name, title_of(options->command));
        return false;
    }
    if (!check_repeats(options, error)) return false;
    const char *conflict = conflict_in(options);
    if (conflict) netfmt_put_text(error, conflict);
    return !conflict;
}

void engine_options_free(engine_options *options) {
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (rows[i].kind != TEXTS && rows[i].kind != BINDINGS) continue;
        void *field = (char *)options + rows[i].offset;
        free(((engine_TEXTS *)field)->items);
    }
    free(options->words.items);
    free(options->paths.items);
    free(options->passed.items);
    free(options->given.items);
}

bool engine_option_is_given(const engine_options *options, const char *name) {
    for (size_t i = 0; i < options->given.count; i++) {
        if (strcmp(options->given.items[i].name, name) == 0) return true;
    }
    return false;
}

uint32_t engine_depth_of_why(const engine_options *options) {
    enum { USUAL_DEPTH = 6 };
    return options->depth                             ? (uint32_t)options->depth
           : engine_option_is_given(options, "depth") ? UINT32_MAX
                                                      : USUAL_DEPTH;
}

netfmt_flogol_request engine_request_of(const engine_options *options) {
    return (netfmt_flogol_request){
        .path = options->file,
        .query = options->query,
        .encoding = options->encoding,
        .defines = {options->defines.items, options->defines.count},
        .includes = {options->includes.items, options->includes.count},
        .data = {options->data.items, options->data.count},
    };
}

static void put_option_help(const option_row *row, netfmt_buffer *out) {
    enum { HELP_COLUMN = 29 };
    const size_t start = out->count;
    if (row->letter) {
        netfmt_put_format(out, "  -%c, --%s %s", row->letter, row->name, row->argument);
    } else {
        netfmt_put_format(out, "      --%s %s", row->name, row->argument);
    }
    const int width = (int)(out->count - start);
    if (width >= HELP_COLUMN) netfmt_put_text(out, "\n");
    netfmt_put_format(out, "%*s%s\n", width >= HELP_COLUMN ? HELP_COLUMN : HELP_COLUMN - width, "", row->help);
}

void engine_put_help(const engine_options *options, netfmt_buffer *out) {
    const uint32_t shown = options->command == ENGINE_RUN ? ENGINE_ANY_COMMAND : options->command;
    netfmt_put_text(out, "Usage:\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (commands[i].command & shown)
            netfmt_put_format(out, "  amno %-27s%s\n", commands[i].usage, commands[i].help);
    }
    netfmt_put_text(out, "\nOptions, before or after the file:\n");
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (rows[i].commands & shown) put_option_help(&rows[i], out);
    }
    netfmt_put_text(out,
                    "\nExit status: 0 finished; 1 an error; 2 wrong usage; 3 incomplete, with the answers so far.\n");
}
