/* What sink.c and sink_files.c share. */
#pragma once

#include "formats/sink.h"

#include <errno.h>
#include <limits.h>

struct sink {
    struct archive *archive; /* without one, the bytes are kept or dropped */
    team *team;
    thread_pool *pool;
    bool keeps;
    char *kept;
    size_t kept_size, kept_room;
    int file;
    bool is_nameless, is_named;
    int failure; /* an errno */
    size_t used, unstarted;
    char destination[PATH_MAX], temporary[PATH_MAX + 32];
    char buffer[1 << 16];
};

static inline void note_failure(sink *sink, int number)
{
    if (!sink->failure) sink->failure = number > 0 ? number : EIO;
}

void sink_flush(sink *sink);
