/* Numbers separated by white space, read in constant memory. '#' starts a comment. */
#pragma once

#include "formats/source.h"

typedef struct number_stream {
    source source;
    const char *at, *end;
    bool is_drained;
    size_t line;
    char buffer[1 << 16];
} number_stream;

rayfit_status stream_open(number_stream *stream, const char *path, rayfit_error *error);

/* Moves to the next word, or sets `*found` to false at the end of the file. */
rayfit_status stream_seek(number_stream *stream, bool *found, rayfit_error *error);

/* Messages give the cause. The caller adds `line`, and what the number stands for. */
rayfit_status stream_numbers(number_stream *stream, int count, double *values, rayfit_error *error);

/* A whole number below `limit`. */
rayfit_status stream_index(number_stream *stream, uint64_t limit, uint64_t *index,
                           rayfit_error *error);

/* Passes over words that another rank reads. */
rayfit_status stream_skip(number_stream *stream, int count, rayfit_error *error);
