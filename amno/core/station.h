// A station is where one worker's letters come and go. It also keeps what must be found by its name alone: the homes of
// scopes, and the parts of partitioned fixpoints.
//
// A letter is its kind, a name, and what that kind holds. One that only asks, or says where to answer, is not saved:
// its sender may be elsewhere after a resume, and asks again.
#pragma once

#include "amno/core/machine.h"

// Checkpoints store these.
typedef enum {
    // To the home of a scope; see search/scope.h.
    AMNO_LETTER_JOIN,
    AMNO_LETTER_AWAIT,
    AMNO_LETTER_RETURN,
    // To the listeners that have the name.
    AMNO_LETTER_REPLY,
    // To a part, whose number comes next; see core/part.h.
    AMNO_LETTER_PART,
    AMNO_LETTER_ORDER,
    AMNO_LETTER_BATCH,
    AMNO_LETTER_END,
    AMNO_LETTER_FINISHED_PART,
    AMNO_LETTER_FETCH,
    AMNO_LETTER_KIND_COUNT,
} amno_letter_kind;

// A name fits a small integer.
#define AMNO_NAMES_END (UINT64_C(1) << 59)

typedef NETFMT_VECTOR(netfmt_buffer) amno_mail;

// Something of a machine that waits for replies. It must not move while it listens.
typedef struct amno_listener {
    uint64_t name;
    amno_machine *machine;
    size_t wanted; // the machine is woken once it has so many
    amno_mail mail;
} amno_listener;

struct amno_station {
    amno_program *program;
    amno_budget *budget;
    amno_station_setup setup;
    uint64_t names; // made so far
    NETFMT_VECTOR(amno_letter) outbox;
    size_t posted; // of those
    NETFMT_VECTOR(amno_machine *) woken;
    NETFMT_VECTOR(amno_listener *) listeners;
    NETFMT_VECTOR(struct amno_scope_home *) homes;
    amno_hash_map parts;
    NETFMT_VECTOR(struct amno_gathering *) gatherings;
    amno_machine *clerk; // it has no nets, and lends its heap to read and write rows
};

uint64_t amno_new_name(amno_station *station);

netfmt_buffer amno_begin_letter(amno_letter_kind kind, uint64_t name);
// What follows the kind and the name.
netfmt_reader amno_open_letter(const netfmt_buffer *letter);
// It takes the buffer.
void amno_post_letter(amno_station *station, uint64_t to, netfmt_buffer letter);
void amno_wake(amno_machine *machine);

void amno_listen(amno_machine *machine, amno_listener *listener, uint64_t name, size_t wanted);
void amno_stop_listening(amno_listener *listener);
// The machine's own listener, with a new name and no mail.
amno_listener *amno_expect_reply(amno_machine *machine);
// It takes the buffer.
void amno_pass_to_listeners(amno_station *station, uint64_t name, netfmt_buffer letter);

void amno_empty_mail(amno_mail *mail);
void amno_put_mail(const amno_mail *mail, netfmt_buffer *out);
void amno_get_mail(netfmt_reader *reader, amno_mail *mail);

// Begins a bundle that only holds a letter; the caller sends the letter's pieces after it.
void amno_stream_envelope(uint64_t to, amno_sink sink);
void amno_stream_letter(uint64_t to, netfmt_bytes letter, amno_sink sink);
// Posts the letter, and takes the buffer, if the bundle is such a one.
bool amno_post_if_envelope(amno_station *station, netfmt_buffer bundle);
