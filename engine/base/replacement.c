#include "engine/base/replacement.h"

#include "netfmt/bytes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_LINKS = 40 }; // as Linux follows

static const char ACCESS_LIST[] = "system.posix_acl_access";

static char *finish_text(netfmt_buffer *text) {
    NETFMT_PUSH(*text, '\0');
    return (char *)text->items;
}

// Up to the last slash, inclusive.
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

char *engine_follow_links(const char *path) {
    netfmt_buffer target = {0};
    netfmt_put_text(&target, path);
    for (uint32_t i = 0; i < MOST_LINKS; i++) {
        char next[PATH_MAX];
        const char *link = finish_text(&target);
        const ssize_t length = readlink(link, next, sizeof next);
        if (length <= 0) return (char *)target.items;
        target.count = *next == '/' ? 0 : folder_length(link);
        netfmt_put(&target, next, (size_t)length);
    }
    return finish_text(&target);
}

void engine_remove_target(const char *path) {
    char *target = engine_follow_links(path);
    unlink(target);
    free(target);
}

// A replacement is locked for as long as it is written. Where there are no locks, none is known to be left over.
static void remove_leftovers(const char *path, const char *prefix) {
    DIR *folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0) continue;
        const int descriptor = openat(dirfd(folder), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0) continue;
        if (flock(descriptor, LOCK_SH | LOCK_NB) == 0) unlinkat(dirfd(folder), entry->d_name, 0);
        close(descriptor);
    }
    closedir(folder);
}

// Only root may give a file away, and some file systems have no modes. What is refused leaves the replacement more
// private.
static void copy_access(int descriptor, const char *target, const struct stat *former) {
    const bool has_group =
        fchown(descriptor, former->st_uid, former->st_gid) == 0 || fchown(descriptor, (uid_t)-1, former->st_gid) == 0;
    char *list = netfmt_allocate(XATTR_SIZE_MAX, 1);
    const ssize_t length = getxattr(target, ACCESS_LIST, list, XATTR_SIZE_MAX);
    if (length <= 0) fremovexattr(descriptor, ACCESS_LIST); // the folder's default
    const bool has_list = length <= 0 || fsetxattr(descriptor, ACCESS_LIST, list, (size_t)length, 0) == 0;
    free(list);
    fchmod(descriptor, former->st_mode & (has_group && has_list ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

// The name holds a hash of the target's, which may itself be as long as a name can be.
static int choose_name(engine_replacement *replacement) {
    const size_t length = folder_length(replacement->target);
    const char *name = replacement->target + length;
    netfmt_buffer path = {0};
    netfmt_put(&path, replacement->target, length);
    netfmt_put_format(&path, "amno-%016" PRIx64 "-", (uint64_t)XXH3_64bits(name, strlen(name)));
    remove_leftovers(replacement->folder, finish_text(&path) + length);
    path.count--;
    uint64_t number = 0;
    const int error = getentropy(&number, sizeof number) == 0 ? 0 : errno;
    netfmt_put_format(&path, "%016" PRIx64 ".saving", number);
    replacement->path = finish_text(&path);
    return error;
}

int engine_replacement_open(engine_replacement *replacement, const char *path) {
    *replacement = (engine_replacement){.target = engine_follow_links(path)};
    netfmt_buffer folder = {0};
    netfmt_put(&folder, replacement->target, folder_length(replacement->target));
    NETFMT_PUSH(folder, '.');
    replacement->folder = finish_text(&folder);
    const int error = choose_name(replacement);
    if (error) return error;
    struct stat former;
    const bool exists = stat(replacement->target, &former) == 0;
    if (!exists && errno != ENOENT) return errno;
    const mode_t mode = exists ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    const int descriptor = open(replacement->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) return errno;
    flock(descriptor, LOCK_EX | LOCK_NB);
    if (exists) copy_access(descriptor, replacement->target, &former);
    replacement->file = fdopen(descriptor, "wb");
    if (!replacement->file) netfmt_out_of_memory();
    return 0;
}

static void free_replacement(engine_replacement *replacement) {
    if (replacement->file) fclose(replacement->file);
    free(replacement->target);
    free(replacement->folder);
    free(replacement->path);
    *replacement = (engine_replacement){0};
}

void engine_replacement_abandon(engine_replacement *replacement) {
    if (replacement->file) unlink(replacement->path);
    free_replacement(replacement);
}

// Makes the new name last through a power cut. The former file is whole too, so a refusal is no failure.
static void sync_folder(const char *folder) {
    const int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

int engine_replacement_commit(engine_replacement *replacement) {
    errno = EIO; // if an earlier write has failed
    if (ferror(replacement->file) || fflush(replacement->file) != 0 || fsync(fileno(replacement->file)) != 0 ||
        rename(replacement->path, replacement->target) != 0) {
        const int error = errno;
        engine_replacement_abandon(replacement);
        return error;
    }
    sync_folder(replacement->folder);
    free_replacement(replacement);
    return 0;
}
