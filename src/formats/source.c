#include "formats/source.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static rayfit_status damaged(const source *source, rayfit_error *error)
{
    const char *cause = archive_error_string(source->archive);
    return FAIL(error, RAYFIT_ERR_INPUT, "the file is cut off or damaged (%s)",
                cause ? cause : "cannot decompress");
}

rayfit_status source_open(source *source, const char *path, bool is_text, rayfit_error *error)
{
    *source = (struct source){.file = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat status;
    if (source->file < 0 || fstat(source->file, &status) != 0)
        return FAIL(error, RAYFIT_ERR_INPUT, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return FAIL(error, RAYFIT_ERR_INPUT, "this is a folder, not a file");
    if (S_ISREG(status.st_mode) && status.st_size == 0) return RAYFIT_OK;

    struct archive *archive = source->archive = archive_read_new();
    if (!archive) return FAIL_MEMORY(error);
    if (is_text) {
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_bzip2(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
    }
    archive_read_support_format_raw(archive);
    struct archive_entry *entry = NULL;
    if (archive_read_open_fd(archive, source->file, 1 << 16) != ARCHIVE_OK ||
        archive_read_next_header(archive, &entry) != ARCHIVE_OK)
        return damaged(source, error);
    source->is_gzip = archive_filter_code(archive, 0) == ARCHIVE_FILTER_GZIP;
    return RAYFIT_OK;
}

void source_close(source *source)
{
    archive_read_free(source->archive);
    if (source->file >= 0) close(source->file);
}

/* libarchive skips gzip's checksum. The trailer holds it and the size, for a file of one member. */
static bool gzip_checksum_fails(const source *source)
{
    unsigned char trailer[8];
    struct stat status;
    if (fstat(source->file, &status) != 0 ||
        pread(source->file, trailer, 8, status.st_size - 8) != 8)
        return false;
    uint32_t checksum = 0, size = 0;
    for (int i = 3; i >= 0; i--) {
        checksum = checksum << 8 | trailer[i];
        size = size << 8 | trailer[4 + i];
    }
    return size == (uint32_t)source->size && checksum != source->checksum;
}

rayfit_status source_read(source *source, char *buffer, size_t room, size_t *size,
                          rayfit_error *error)
{
    for (*size = 0; source->archive && *size < room;) {
        const la_ssize_t count = archive_read_data(source->archive, buffer + *size, room - *size);
        if (count < 0) return damaged(source, error);
        if (count == 0 && source->is_gzip && gzip_checksum_fails(source))
            return FAIL(error, RAYFIT_ERR_INPUT,
                        "the file is damaged (its gzip checksum is wrong)");
        if (count == 0) break;
        if (source->is_gzip)
            source->checksum =
                (uint32_t)crc32_z(source->checksum, (const Bytef *)buffer + *size, (size_t)count);
        source->size += (size_t)count;
        *size += (size_t)count;
    }
    return RAYFIT_OK;
}

rayfit_status source_read_rest(source *source, size_t limit, char **text, size_t *size,
                               rayfit_error *error)
{
    for (size_t room = MIN(*size + (1 << 16), limit + 1);; room = MIN(2 * room, limit + 1)) {
        char *larger = realloc(*text, room + 1);
        if (!larger) return FAIL_MEMORY(error);
        *text = larger;
        size_t count = 0;
        TRY(source_read(source, *text + *size, room - *size, &count, error));
        if (memchr(*text + *size, 0, count)) return FAIL(error, RAYFIT_ERR_INPUT, NOT_TEXT);
        *size += count;
        (*text)[*size] = 0;
        if (*size > limit)
            return FAIL(error, RAYFIT_ERR_INPUT, "the text is larger than the limit of %zu MB",
                        limit >> 20);
        if (*size < room) return RAYFIT_OK;
    }
}

rayfit_status read_text(const char *path, size_t limit, char **out, size_t *size,
                        rayfit_error *error)
{
    *out = NULL;
    *size = 0;
    source source;
    rayfit_status status = source_open(&source, path, true, error);
    if (status == RAYFIT_OK) status = source_read_rest(&source, limit, out, size, error);
    source_close(&source);
    if (status != RAYFIT_OK) {
        free(*out);
        *out = NULL;
        return status;
    }
    if (strncmp(*out, BYTE_ORDER_MARK, 3) != 0) return RAYFIT_OK;
    *size -= 3;
    memmove(*out, *out + 3, *size + 1);
    return RAYFIT_OK;
}
