// libamno runs S-FLOGOL programs inside another program. docs/library.md is its manual.
//
// A session or a query belongs to one thread at a time, but for libamno_cancel. Different ones share nothing. Text is
// UTF-8. A pointer that a call returns lasts until the next call that changes its session or advances its query.
#ifndef LIBAMNO_H
#define LIBAMNO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct libamno_session libamno_session;
typedef struct libamno_query libamno_query;
typedef struct libamno_value libamno_value;

typedef enum {
    LIBAMNO_OK,
    LIBAMNO_DONE,       // there are no more answers
    LIBAMNO_INCOMPLETE, // there may be more: a limit was met, or a net stayed undecided
    LIBAMNO_CANCELLED,
    LIBAMNO_ERROR,     // the messages say what is wrong. A session is as it was before the call
    LIBAMNO_NO_MEMORY, // the system refused memory or a thread. The session or the query can only be freed
} libamno_status;

const char *libamno_version(void);

// A session holds a program, which is empty at first. NULL if there is no memory.
libamno_session *libamno_new(void);
void libamno_free(libamno_session *session);
// The errors and warnings of the last call that took the session, as amno prints them. Never NULL.
const char *libamno_messages(const libamno_session *session);

// Sets an option of `amno prompt`, by its long name, for later queries. A flag takes "". NULL unsets any option.
libamno_status libamno_set(libamno_session *session, const char *name, const char *value);
// Makes `path` the main file, or `text` under that name if it is not NULL. Files will be read afresh, each once.
libamno_status libamno_load(libamno_session *session, const char *path, const char *text);
// Adds definitions, as if they stood at the end of the main file.
libamno_status libamno_define(libamno_session *session, const char *text);
// Drops all that the main file, libamno_define and libamno_set_table have said of a name so far. That holds when
// the file is loaded again; and for another file, if an earlier libamno_define had the name.
libamno_status libamno_forget(libamno_session *session, const char *name);
// The calls above allow names that are not yet defined. This checks the whole program.
libamno_status libamno_check(libamno_session *session);
// A line for each name that a query can use.
const char *libamno_names(const libamno_session *session);

typedef enum {
    LIBAMNO_INTEGER, // that fits 64 bits
    LIBAMNO_NUMBER,  // any other
    LIBAMNO_STRING,
    LIBAMNO_LIST,
    LIBAMNO_CONSTRUCTOR,
    LIBAMNO_UNBOUND,
} libamno_kind;

typedef struct {
    libamno_kind kind; // one of the first three
    int64_t integer;
    const char *text; // a string; or a number, such as "12.5", "1e30" or "Ratio(1,3)"
} libamno_cell;

// Defines a name as a copy of these rows, in place of what it was. Each has its inputs and then its outputs.
libamno_status libamno_set_table(libamno_session *session, const char *name, uint32_t inputs, uint32_t outputs,
                                 size_t rows, const libamno_cell *cells);

// Starts a query: a relation, a term such as "Path(1)=x", or NULL for QUERY. `*query` is NULL unless the result is
// LIBAMNO_OK. It runs on threads of its own, and no longer needs the session.
libamno_status libamno_ask(libamno_session *session, const char *text, libamno_query **query);
// The same, but its one answer is the text of `amno why`, and has no values. `pair` may be NULL.
libamno_status libamno_why(libamno_session *session, const char *text, const char *pair, libamno_query **query);
// Waits for the next answer. Any result but LIBAMNO_OK is the last, and is then repeated.
libamno_status libamno_next(libamno_query *query);
// False if libamno_next might have to wait.
bool libamno_is_ready(const libamno_query *query);
// Safe in any thread and in a signal handler, until the query is closed.
void libamno_cancel(libamno_query *query);
// Stops it, if it still runs, and frees it.
void libamno_close(libamno_query *query);
// All the warnings and errors of its run so far. Never NULL.
const char *libamno_query_messages(const libamno_query *query);

// The places of an answer are its inputs and then its outputs, from 0. A term's variables are its inputs.
uint32_t libamno_inputs(const libamno_query *query);
uint32_t libamno_outputs(const libamno_query *query);
// NULL if the place has no name.
const char *libamno_place_name(const libamno_query *query, uint32_t place);

// The current answer as the prompt prints it, and its values. NULL if there is none, or no memory.
const char *libamno_text(libamno_query *query);
const libamno_value *libamno_value_at(libamno_query *query, uint32_t place);

libamno_kind libamno_kind_of(const libamno_value *value);
// An integer, or the number of an unbound point, from 0. Otherwise 0.
int64_t libamno_integer(const libamno_value *value);
// Any number, rounded toward zero. Otherwise NaN.
double libamno_double(const libamno_value *value);
// A string, a constructor's name, or the exact text of a LIBAMNO_NUMBER; otherwise "". It has a final zero. `length`
// may be NULL.
const char *libamno_string(const libamno_value *value, size_t *length);
// The items of a list, or the inputs of a constructor. NULL past the last.
size_t libamno_size(const libamno_value *value);
const libamno_value *libamno_item(const libamno_value *value, size_t index);

#ifdef __cplusplus
}
#endif

#endif
