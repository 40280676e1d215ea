#include "formats/sink.h"

#include "base/decimal.h"
#include "base/random.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct sink {
    struct archive *archive;
    int file;
    int failure; /* an errno */
    size_t used, unstarted;
    char destination[PATH_MAX], temporary[PATH_MAX + 32];
    char buffer[1 << 16];
};

static void note_failure(sink *sink, int number)
{
    if (!sink->failure) sink->failure = number > 0 ? number : EIO;
}

/* Starting the disk early leaves little for the final sync to wait for. */
static void put(sink *sink, const void *bytes, size_t size)
{
    enum { WRITEBACK_BYTES = 512 << 10 };
    if (!sink->failure && archive_write_data(sink->archive, bytes, size) < 0)
        note_failure(sink, archive_errno(sink->archive));
    sink->unstarted += size;
    if (sink->unstarted < WRITEBACK_BYTES) return;
    sync_file_range(sink->file, 0, 0, SYNC_FILE_RANGE_WRITE);
    sink->unstarted = 0;
}

static void flush(sink *sink)
{
    put(sink, sink->buffer, sink->used);
    sink->used = 0;
}

void sink_bytes(sink *sink, const void *bytes, size_t size)
{
    if (sink->used + size > sizeof sink->buffer) flush(sink);
    if (size > sizeof sink->buffer) {
        put(sink, bytes, size);
    } else if (size) {
        memcpy(sink->buffer + sink->used, bytes, size);
        sink->used += size;
    }
}

void sink_text(sink *sink, const char *text)
{
    sink_bytes(sink, text, strlen(text));
}

static char *number_room(sink *sink)
{
    if (sink->used + DECIMAL_ROOM + 1 > sizeof sink->buffer) flush(sink);
    return sink->buffer + sink->used;
}

static void end_number(sink *sink, char *end, char after)
{
    *end = after;
    sink->used = (size_t)(end + 1 - sink->buffer);
}

void sink_number(sink *sink, double value, char after)
{
    end_number(sink, decimal_print(number_room(sink), value), after);
}

void sink_integer(sink *sink, uint64_t value, char after)
{
    end_number(sink, decimal_print_integer(number_room(sink), value), after);
}

/* A device or pipe is written as it is. A link keeps pointing at the file that is replaced. */
static int open_destination(sink *sink, const char *path)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) return open(path, O_WRONLY | O_CLOEXEC);
    if (exists && access(path, W_OK) != 0) return -1;
    if (!exists || !realpath(path, sink->destination))
        snprintf(sink->destination, sizeof sink->destination, "%s", path);
    const char *slash = strrchr(sink->destination, '/');
    const uint64_t unique =
        hash_mix((uint64_t)(clock_seconds() * 1e9) ^ (uintptr_t)sink ^ (uint64_t)getpid() << 40);
    snprintf(sink->temporary, sizeof sink->temporary, "%.*s.rayfit-%016llx",
             slash ? (int)(slash + 1 - sink->destination) : 0, sink->destination,
             (unsigned long long)unique);
    const int file =
        open(sink->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (file >= 0 && exists) fchmod(file, status.st_mode & 0777);
    return file;
}

static void start_stream(sink *sink, const char *path)
{
    struct archive *archive = sink->archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (!archive || !entry) note_failure(sink, ENOMEM);
    if (!sink->failure) {
        if (has_suffix(path, ".gz")) {
            archive_write_add_filter_gzip(archive);
            archive_write_set_filter_option(archive, "gzip", "timestamp", NULL);
        }
        if (has_suffix(path, ".bz2")) archive_write_add_filter_bzip2(archive);
        if (has_suffix(path, ".xz")) archive_write_add_filter_xz(archive);
        if (has_suffix(path, ".zst")) archive_write_add_filter_zstd(archive);
        archive_write_set_format_raw(archive);
        archive_write_set_bytes_in_last_block(archive, 1);
        archive_write_set_bytes_per_block(archive, 0); /* ours is the only buffer */
        archive_entry_set_filetype(entry, AE_IFREG);
        if (archive_write_open_fd(archive, sink->file) != ARCHIVE_OK ||
            archive_write_header(archive, entry) != ARCHIVE_OK)
            note_failure(sink, archive_errno(archive));
    }
    archive_entry_free(entry);
}

static void finish(sink *sink, bool keep)
{
    flush(sink);
    if (!sink->failure && archive_write_close(sink->archive) != ARCHIVE_OK)
        note_failure(sink, archive_errno(sink->archive));
    archive_write_free(sink->archive);
    if (sink->temporary[0] && keep && !sink->failure && fdatasync(sink->file) != 0)
        note_failure(sink, errno);
    if (close(sink->file) != 0) note_failure(sink, errno);
}

static rayfit_status check(const sink *sink, rayfit_status status, const char *path,
                           rayfit_error *error)
{
    if (status == RAYFIT_OK && sink->failure)
        status = FAIL(error, RAYFIT_ERR_OUTPUT, "cannot write: %s", strerror(sink->failure));
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    return status;
}

static rayfit_status write_beside(sink *sink, const file_to_write *file, rayfit_error *error)
{
    if (!file->path) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the path is null");
    rayfit_status status = RAYFIT_OK;
    sink->file = open_destination(sink, file->path);
    if (sink->file < 0) {
        note_failure(sink, errno);
        sink->temporary[0] = 0;
    } else {
        start_stream(sink, file->path);
        status = file->write(sink, file->context, error);
        finish(sink, status == RAYFIT_OK);
    }
    return check(sink, status, file->path, error);
}

rayfit_status write_files(const file_to_write *files, size_t count, rayfit_error *error)
{
    sink *sinks = calloc(count, sizeof *sinks);
    if (!sinks) return FAIL_MEMORY(error);
    rayfit_status status = RAYFIT_OK;
    for (size_t i = 0; i < count && status == RAYFIT_OK; i++)
        status = write_beside(&sinks[i], &files[i], error);
    for (size_t i = 0; i < count; i++) {
        if (!sinks[i].temporary[0]) continue;
        if (status == RAYFIT_OK && rename(sinks[i].temporary, sinks[i].destination) != 0) {
            note_failure(&sinks[i], errno);
            status = check(&sinks[i], status, files[i].path, error);
        }
        if (status != RAYFIT_OK) unlink(sinks[i].temporary);
    }
    free(sinks);
    return status;
}

rayfit_status write_file(const char *path, sink_writer write, const void *context,
                         rayfit_error *error)
{
    return write_files(&(file_to_write){path, write, context}, 1, error);
}
