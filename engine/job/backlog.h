// The work of a checkpoint that has not yet been read. It stays in the file until there is memory and a taker for it,
// so few ranks can resume what many have saved. For the communication step alone.
#pragma once

#include "engine/job/saver.h"

typedef struct engine_backlog engine_backlog;

// Maps a file, or reads a pipe whole; of one that lacks `magic` it reads only the start. NULL, with an errno, if it
// cannot.
engine_backlog *engine_backlog_open(const char *path, netfmt_bytes magic);
void engine_backlog_free(engine_backlog *backlog);

// The file's content, until the backlog has become empty.
netfmt_bytes engine_backlog_file(const engine_backlog *backlog);
// Says that a part of it has been read, so that it no longer counts as the process's memory. It can be read again.
void engine_backlog_release(const engine_backlog *backlog, netfmt_bytes part);

// XXH3-64 of these parts of the file, end to end.
uint64_t engine_backlog_checksum(const engine_backlog *backlog, const netfmt_bytes *parts, size_t count);
// Keeps the file open to the end. On NFS, other hosts could not go on reading one that this host had replaced and
// closed.
void engine_backlog_pin(engine_backlog *backlog);

// Adds a record of bundles, or a piece. False if it is neither, or makes no sense.
bool engine_backlog_add(engine_backlog *backlog, uint64_t tag, netfmt_bytes content);
// After the last of those. False if a bundle lacks its last piece.
bool engine_backlog_seal(engine_backlog *backlog);

// These take NULL for an empty one. An item is one large bundle, or a record of small ones.
size_t engine_backlog_count(const engine_backlog *backlog);
void engine_backlog_save(const engine_backlog *backlog, engine_saver *saver);

typedef struct {
    uint64_t packed, unpacked; // in bytes
} engine_item_size;

engine_item_size engine_backlog_next(const engine_backlog *backlog);
// Removes that item, and gives each of its bundles to `put`, which must free it.
void engine_backlog_take(engine_backlog *backlog, void (*put)(void *context, netfmt_buffer bundle), void *context);
