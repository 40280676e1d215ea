/* Replacing files, all or none. */
#include "formats/sink_state.h"

#include "base/random.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file without a name leaves nothing behind, even after a kill. Not every file system has them.
 */
static int open_temporary(sink *sink, int folder_length, mode_t mode)
{
    char folder[PATH_MAX + 2];
    snprintf(folder, sizeof folder, "%.*s.", folder_length, sink->destination);
    int file = access("/proc/self/fd", X_OK) == 0
                   ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode)
                   : -1;
    sink->is_nameless = file >= 0;
    if (file < 0) file = open(sink->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    sink->is_named = file >= 0 && !sink->is_nameless;
    return file;
}

static void give_name(sink *sink)
{
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", sink->file);
    sink->is_named = linkat(AT_FDCWD, handle, AT_FDCWD, sink->temporary, AT_SYMLINK_FOLLOW) == 0;
    if (!sink->is_named) note_failure(sink, errno);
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
    const int file = open_temporary(sink, slash ? (int)(slash + 1 - sink->destination) : 0,
                                    exists ? 0600 : 0666);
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

static void finish(sink *sink, bool is_wanted)
{
    sink_flush(sink);
    if (!sink->failure && archive_write_close(sink->archive) != ARCHIVE_OK)
        note_failure(sink, archive_errno(sink->archive));
    archive_write_free(sink->archive);
    if (sink->temporary[0] && is_wanted && !sink->failure && fdatasync(sink->file) != 0)
        note_failure(sink, errno);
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
    if (!team_leads(sink->team))
        return check(sink, file->write(sink, file->context, error), file->path, error);
    rayfit_status status = RAYFIT_OK;
    sink->file = open_destination(sink, file->path);
    if (sink->file < 0) {
        note_failure(sink, errno);
    } else {
        start_stream(sink, file->path);
        status = file->write(sink, file->context, error);
        finish(sink, status == RAYFIT_OK);
    }
    return check(sink, status, file->path, error);
}

rayfit_status write_files_with(team *team, thread_pool *pool, const file_to_write *files,
                               size_t count, rayfit_error *error)
{
    sink *sinks = calloc(count, sizeof *sinks);
    if (!sinks) return FAIL_MEMORY(error);
    rayfit_status status = RAYFIT_OK;
    size_t begun = 0;
    for (; begun < count && status == RAYFIT_OK; begun++) {
        sinks[begun].team = team;
        sinks[begun].pool = pool;
        sinks[begun].file = -1;
        status = write_beside(&sinks[begun], &files[begun], error);
    }
    /* A rank that failed stays away from this, which breaks the team. */
    if (status == RAYFIT_OK) team_merge(team, NULL, 0);
    if (status == RAYFIT_OK) status = team_status(team, error);
    for (size_t i = 0; i < begun; i++) {
        if (status == RAYFIT_OK && sinks[i].is_nameless) give_name(&sinks[i]);
        if (sinks[i].file >= 0 && close(sinks[i].file) != 0) note_failure(&sinks[i], errno);
        if (status == RAYFIT_OK) status = check(&sinks[i], status, files[i].path, error);
    }
    for (size_t i = 0; i < begun; i++) {
        if (!sinks[i].is_named) continue;
        if (status == RAYFIT_OK && rename(sinks[i].temporary, sinks[i].destination) != 0) {
            note_failure(&sinks[i], errno);
            status = check(&sinks[i], status, files[i].path, error);
        }
        if (status != RAYFIT_OK) unlink(sinks[i].temporary);
    }
    free(sinks);
    return status;
}

rayfit_status write_files(const file_to_write *files, size_t count, rayfit_error *error)
{
    return write_files_with(NULL, NULL, files, count, error);
}

rayfit_status write_file(const char *path, sink_writer write, const void *context,
                         rayfit_error *error)
{
    return write_files(&(file_to_write){path, write, context}, 1, error);
}
