#define _GNU_SOURCE
#include "netfmt/dump/dump_block.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FULL_BLOCK = 1 << 16, FILE_MODE = 0666 };

const char *const netfmt_outcome_names[NETFMT_OUTCOME_COUNT] = {
#define X(name, spelling) spelling,
    NETFMT_OUTCOMES(X)
#undef X
};

struct netfmt_dump_writer {
    char *path;
    FILE *file;             // writes go straight to its descriptor
    int failure;            // the first errno, or 0
    bool is_new;            // its name may not be on the disk yet
    netfmt_dump_mark mark;  // but `answers` also counts those that are held back
    netfmt_dump_mark saved; // just before the last note of a save
    netfmt_buffer block;    // room for a head, then the payload so far
};

static void free_writer(netfmt_dump_writer *writer) {
    if (writer->file) (void)fclose(writer->file);
    free(writer->block.items);
    free(writer->path);
    free(writer);
}

static netfmt_dump_writer *open_writer(const char *path, int flags, netfmt_buffer *error) {
    const int descriptor = open(path, flags | O_CLOEXEC, FILE_MODE);
    if (descriptor < 0) {
        if (errno == EEXIST)
            netfmt_put_format(error, "%s exists already; --force overwrites it", path);
        else
            netfmt_put_format(error, "cannot open the dump %s: %s", path, strerror(errno));
        return NULL;
    }
    netfmt_dump_writer *writer = netfmt_allocate(1, sizeof *writer);
    writer->path = netfmt_duplicate(path, strlen(path) + 1, 1);
    writer->file = fdopen(descriptor, (flags & O_ACCMODE) == O_RDWR ? "r+b" : "wb");
    if (!writer->file) netfmt_out_of_memory();
    NETFMT_RESERVE(writer->block, NETFMT_BLOCK_HEAD_SIZE);
    writer->block.count = NETFMT_BLOCK_HEAD_SIZE;
    return writer;
}

// Some cluster file systems have no locks, and a run must still work there.
static bool lock(const netfmt_dump_writer *writer, netfmt_buffer *error) {
    if (flock(fileno(writer->file), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    netfmt_put_format(error,
                      "another run is writing the dump %s. If that run is dead, as after a node's failure on NFS, "
                      "free the dump of its lock: copy it, and move the copy over it",
                      writer->path);
    return false;
}

bool netfmt_dump_is_locked(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return false;
    const bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    (void)close(descriptor);
    return is_locked;
}

static bool is_sound(const netfmt_dump_writer *writer, netfmt_buffer *error) {
    if (writer->failure)
        netfmt_put_format(error, "cannot write the dump %s: %s", writer->path, strerror(writer->failure));
    return !writer->failure;
}

static void write_bytes(netfmt_dump_writer *writer, const uint8_t *data, size_t length) {
    for (size_t done = 0; done < length && !writer->failure;) {
        const ssize_t written = write(fileno(writer->file), data + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            writer->failure = errno;
    }
    writer->mark.length += length;
}

static void write_block(netfmt_dump_writer *writer, netfmt_block_tag tag) {
    netfmt_buffer *block = &writer->block;
    NETFMT_RESERVE(*block, NETFMT_BLOCK_CHECKSUM_SIZE);
    uint8_t *head = block->items;
    const size_t length = block->count - NETFMT_BLOCK_HEAD_SIZE;
    head[0] = (uint8_t)tag;
    netfmt_store_fixed(head + 1, NETFMT_BLOCK_LENGTH_SIZE, length);
    const uint64_t check = netfmt_dump_checksum(head, NETFMT_BLOCK_CHECK_AT, writer->mark.checksum);
    netfmt_store_fixed(head + NETFMT_BLOCK_CHECK_AT, NETFMT_BLOCK_CHECKSUM_SIZE, check);
    writer->mark.checksum = netfmt_dump_checksum(head + NETFMT_BLOCK_HEAD_SIZE, length, check);
    netfmt_store_fixed(head + block->count, NETFMT_BLOCK_CHECKSUM_SIZE, writer->mark.checksum);
    write_bytes(writer, head, block->count + NETFMT_BLOCK_CHECKSUM_SIZE);
    block->count = NETFMT_BLOCK_HEAD_SIZE;
}

static void write_answers(netfmt_dump_writer *writer) {
    if (writer->block.count > NETFMT_BLOCK_HEAD_SIZE) write_block(writer, NETFMT_BLOCK_ANSWERS);
}

static void put_name(netfmt_buffer *out, const char *text) {
    netfmt_put_bytes(out, (netfmt_bytes){(const uint8_t *)text, text ? strlen(text) : 0});
}

static void write_header(netfmt_dump_writer *writer, const netfmt_dump_header *header) {
    uint8_t preamble[NETFMT_DUMP_PREAMBLE_SIZE] = NETFMT_DUMP_MAGIC;
    netfmt_store_fixed(preamble + NETFMT_DUMP_MAGIC_SIZE, NETFMT_DUMP_VERSION_SIZE, NETFMT_DUMP_VERSION);
    write_bytes(writer, preamble, sizeof preamble);
    writer->mark.run_id = header->run_id;

    netfmt_buffer *out = &writer->block;
    netfmt_put_unsigned(out, header->run_id);
    netfmt_put_unsigned(out, header->started);
    put_name(out, header->release);
    put_name(out, header->program);
    netfmt_put_unsigned(out, header->argument_count);
    for (size_t i = 0; i < header->argument_count; i++) put_name(out, header->arguments[i]);
    netfmt_put_unsigned(out, header->signature.inputs);
    netfmt_put_unsigned(out, header->signature.outputs);
    netfmt_put_unsigned(out, header->signature.constructor_count);
    for (size_t i = 0; i < header->signature.constructor_count; i++) {
        put_name(out, header->signature.constructors[i].name);
        netfmt_put_unsigned(out, header->signature.constructors[i].inputs);
    }
    for (size_t i = 0; header->names && i < (size_t)header->signature.inputs + header->signature.outputs; i++)
        put_name(out, header->names[i]);
    write_block(writer, NETFMT_BLOCK_HEADER);
}

netfmt_dump_writer *netfmt_dump_create(const char *path, const netfmt_dump_header *header, bool overwrite,
                                       netfmt_buffer *error) {
    // A pipe or a terminal-like device holds nothing that could be overwritten.
    struct stat found;
    const bool exists = stat(path, &found) == 0;
    const bool stream = exists && (S_ISFIFO(found.st_mode) || S_ISCHR(found.st_mode));
    const bool may_exist = overwrite || stream || (exists && S_ISDIR(found.st_mode));
    netfmt_dump_writer *writer = open_writer(path, O_WRONLY | O_CREAT | (may_exist ? 0 : O_EXCL), error);
    if (!writer) return NULL;
    if (stream || lock(writer, error)) {
        writer->is_new = !stream;
        if (!stream && ftruncate(fileno(writer->file), 0) != 0) writer->failure = errno;
        write_header(writer, header);
        if (is_sound(writer, error)) return writer;
    }
    free_writer(writer);
    return NULL;
}

static bool verify(netfmt_dump_reader *reader, const char *path, netfmt_dump_mark mark, netfmt_buffer *error) {
    netfmt_dump_header header;
    if (netfmt_dump_read_header(reader, &header, error) != NETFMT_DUMP_OK) return false;
    if (header.run_id != mark.run_id) {
        netfmt_put_format(error, "%s is the dump of another run than the checkpoint's", path);
        return false;
    }
    for (uint64_t i = 0; i < mark.answers; i++) {
        netfmt_bytes answer;
        const netfmt_dump_status status = netfmt_dump_read_answer(reader, &answer, error);
        if (status == NETFMT_DUMP_CLOSED) break;
        if (status != NETFMT_DUMP_OK) {
            netfmt_put_format(error, "; the checkpoint needs its first %" PRIu64, mark.answers);
            return false;
        }
    }
    const netfmt_dump_mark found = netfmt_dump_mark_of(reader);
    if (found.answers == mark.answers && found.length == mark.length && found.checksum == mark.checksum) return true;
    netfmt_put_format(error, "%s no longer begins with the %" PRIu64 " answers that the checkpoint saw", path,
                      mark.answers);
    return false;
}

bool netfmt_dump_verify(const char *path, netfmt_dump_mark mark, netfmt_buffer *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        netfmt_put_format(error, "cannot open the dump %s: %s", path, strerror(errno));
        return false;
    }
    netfmt_dump_reader *reader = netfmt_dump_reader_new(file, path);
    const bool is_verified = verify(reader, path, mark, error);
    netfmt_dump_reader_free(reader);
    (void)fclose(file);
    return is_verified;
}

// Another run may have taken its place since it was verified.
static bool ends_at(netfmt_dump_writer *writer, netfmt_dump_mark mark, netfmt_buffer *error) {
    uint8_t stored[NETFMT_BLOCK_CHECKSUM_SIZE];
    if (pread(fileno(writer->file), stored, sizeof stored, (off_t)(mark.length - sizeof stored)) == sizeof stored &&
        netfmt_load_fixed(stored, sizeof stored) == mark.checksum)
        return true;
    netfmt_put_format(error, "%s has changed while it was being read", writer->path);
    return false;
}

// A kill or an error leaves answers past the mark that no checkpoint counts, and the resumed run finds them again.
// A run that stops in good order has saved all its answers, but for the best ones so far.
static bool is_latest(netfmt_dump_reader *reader, const char *path, netfmt_dump_mark mark, netfmt_buffer *error) {
    netfmt_buffer problem = {0};
    netfmt_dump_status status = netfmt_dump_seek(reader, mark) ? NETFMT_DUMP_OK : NETFMT_DUMP_CUT;
    for (netfmt_bytes answer; status == NETFMT_DUMP_OK;) status = netfmt_dump_read_answer(reader, &answer, &problem);
    if (status == NETFMT_DUMP_UNREADABLE) netfmt_put(error, problem.items, problem.count);
    free(problem.items);
    if (status == NETFMT_DUMP_UNREADABLE) return false;
    const uint64_t answers = netfmt_dump_mark_of(reader).answers;
    const netfmt_outcome outcome =
        status == NETFMT_DUMP_CLOSED ? netfmt_dump_ending_of(reader).outcome : NETFMT_OUTCOME_ERROR;
    const bool has_ended =
        outcome == NETFMT_OUTCOME_FINISHED || outcome == NETFMT_OUTCOME_LIMIT || outcome == NETFMT_OUTCOME_UNDECIDED;
    const bool was_saved = netfmt_dump_saved_answers(reader) > mark.answers ||
                           (outcome != NETFMT_OUTCOME_ERROR && !mark.precedes_best && answers > mark.answers);
    if (!has_ended && !was_saved) return true;
    netfmt_put_format(error, "the checkpoint is out of date: the run of %s has since %s. ", path,
                      has_ended ? "come to its end" : "saved a later one, so resume from that");
    netfmt_put_format(error, "--force goes on from this one, and cuts the dump from %" PRIu64 " answers to %" PRIu64,
                      answers, mark.answers);
    return false;
}

netfmt_dump_writer *netfmt_dump_reopen(const char *path, netfmt_dump_mark mark, bool overwrite, netfmt_buffer *error) {
    netfmt_dump_writer *writer = open_writer(path, O_RDWR, error);
    if (!writer) return NULL;
    // Unbuffered, so that closing the stream has no reading ahead to undo.
    (void)setvbuf(writer->file, NULL, _IONBF, 0);
    netfmt_dump_reader *reader = netfmt_dump_reader_new(writer->file, path);
    const bool verified =
        lock(writer, error) && ends_at(writer, mark, error) && (overwrite || is_latest(reader, path, mark, error));
    netfmt_dump_reader_free(reader);
    if (verified) {
        const int descriptor = fileno(writer->file);
        writer->mark = mark;
        if (ftruncate(descriptor, (off_t)mark.length) != 0 || lseek(descriptor, 0, SEEK_END) < 0)
            writer->failure = errno;
        netfmt_dump_note_save(writer);
        if (is_sound(writer, error)) return writer;
    }
    free_writer(writer);
    return NULL;
}

bool netfmt_dump_add(netfmt_dump_writer *writer, netfmt_bytes answer, netfmt_buffer *error) {
    netfmt_put_bytes(&writer->block, answer);
    writer->mark.answers++;
    if (writer->block.count >= FULL_BLOCK) write_answers(writer);
    return is_sound(writer, error);
}

bool netfmt_dump_flush(netfmt_dump_writer *writer, netfmt_buffer *error) {
    write_answers(writer);
    return is_sound(writer, error);
}

// Pipes, and folders on some file systems, cannot be synced; they say EINVAL.
static void sync_descriptor(netfmt_dump_writer *writer, int descriptor) {
    if (!writer->failure && fsync(descriptor) != 0 && errno != EINVAL) writer->failure = errno;
}

static void sync_folder(netfmt_dump_writer *writer) {
    char *path = netfmt_duplicate(writer->path, strlen(writer->path) + 1, 1);
    const int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);
    free(path);
    if (folder < 0) return;
    sync_descriptor(writer, folder);
    (void)close(folder);
}

bool netfmt_dump_sync(netfmt_dump_writer *writer, netfmt_dump_mark *mark, netfmt_buffer *error) {
    write_answers(writer);
    sync_descriptor(writer, fileno(writer->file));
    if (writer->is_new) sync_folder(writer);
    writer->is_new = false;
    // A mark ends with its last answer, and so never takes in the note of its own save.
    const bool is_noted = writer->saved.answers > 0 && writer->saved.answers == writer->mark.answers;
    if (!writer->failure) *mark = is_noted ? writer->saved : writer->mark;
    return is_sound(writer, error);
}

// The note is a block of no answers, which readers of format 1 also pass over.
void netfmt_dump_note_save(netfmt_dump_writer *writer) {
    if (writer->saved.answers == writer->mark.answers) return;
    write_answers(writer);
    writer->saved = writer->mark;
    write_block(writer, NETFMT_BLOCK_ANSWERS);
}

bool netfmt_dump_close(netfmt_dump_writer *writer, const netfmt_dump_ending *ending, netfmt_buffer *error) {
    write_answers(writer);
    if (ending) {
        netfmt_put_unsigned(&writer->block, ending->outcome);
        netfmt_put_unsigned(&writer->block, writer->mark.answers);
        netfmt_put_unsigned(&writer->block, ending->substitutions);
        netfmt_put_unsigned(&writer->block, ending->milliseconds);
        write_block(writer, NETFMT_BLOCK_ENDING);
    }
    // A network file system may report a full disk only now.
    if (fclose(writer->file) != 0 && !writer->failure) writer->failure = errno;
    writer->file = NULL;
    const bool sound = is_sound(writer, error);
    free_writer(writer);
    return sound;
}
