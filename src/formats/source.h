/* A file's bytes, decompressed if it is gzip, bzip2, xz or zstd. Messages leave out the path. */
#pragma once

#include "base/common.h"

typedef struct source {
    struct archive *archive; /* NULL for an empty file */
    int file;
    bool is_gzip;
    uint64_t size;
    uint32_t checksum;
} source;

/* Only text is decompressed: a count at the start of bytes can look like a signature. */
rayfit_status source_open(source *source, const char *path, bool is_text, rayfit_error *error);
void source_close(source *source);

/* Fills `buffer`; `*size` is less than `room` only at the end. */
rayfit_status source_read(source *source, char *buffer, size_t room, size_t *size,
                          rayfit_error *error);

/* The whole of a text file, without a byte-order mark and with a NUL after it. Release with free().
 */
rayfit_status read_text(const char *path, size_t limit, char **out, size_t *size,
                        rayfit_error *error);

/* Adds all that is left to `*text`, which is from malloc() and has `*size` bytes.
 */
rayfit_status source_read_rest(source *source, size_t limit, char **text, size_t *size,
                               rayfit_error *error);

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NOT_TEXT "this is not UTF-8 text; if it is UTF-16 or a spreadsheet, save it as UTF-8"
