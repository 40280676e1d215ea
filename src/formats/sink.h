/* Writes a file beside its destination and renames it into place, so that a failure or a kill
 * leaves the earlier file whole. The name's ending chooses the compression. */
#pragma once

#include "base/team.h"
#include "base/threads.h"

typedef struct sink sink;

/* Calls `write` and, if that returns RAYFIT_OK and all bytes arrive, replaces `path`. */
typedef rayfit_status (*sink_writer)(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_file(const char *path, sink_writer write, const void *context,
                         rayfit_error *error);

typedef struct file_to_write {
    const char *path;
    sink_writer write;
    const void *context;
} file_to_write;

/* The same for files that belong together: none is replaced until all are complete. */
rayfit_status write_files(const file_to_write *files, size_t count, rayfit_error *error);

/* The same with helpers for sink_items(). Every rank runs the writers, and the leader's bytes make
 * the files. */
rayfit_status write_files_with(team *team, thread_pool *pool, const file_to_write *files,
                               size_t count, rayfit_error *error);

/* Writes a long list, of which each rank has `count` items. Threads may write its pieces at once.
 */
typedef void (*item_writer)(sink *sink, const void *context, size_t first, size_t end);
void sink_items(sink *sink, size_t count, item_writer write, const void *context);

/* A failure in these is remembered and reported by write_file(). */
void sink_bytes(sink *sink, const void *bytes, size_t size);
void sink_text(sink *sink, const char *text);
void sink_number(sink *sink, double value, char after);
void sink_integer(sink *sink, uint64_t value, char after);
