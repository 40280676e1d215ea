/* Numbers separated by white space, read in constant memory. '#' starts a comment. */
#pragma once

#include "base/threads.h"
#include "formats/source.h"

enum { STREAM_BYTES = 1 << 18, STREAM_PIECES = 32 };

/* Whole lines of the buffer, as far as they are plain numbers. */
typedef struct stream_piece {
    const char *begin, *end;
    double *values;
    size_t count, lines;
    bool is_whole;
} stream_piece;

typedef struct number_stream {
    source source;
    const char *at, *end;
    bool is_drained;
    size_t line;
    char buffer[STREAM_BYTES];
    stream_piece pieces[STREAM_PIECES];
    double values[STREAM_BYTES / 2 + STREAM_PIECES];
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

/* Offers `take` the numbers that come next, in records of `size`, which threads have read from
 * whole lines. It returns how many records it took. This stops before anything odd and reports
 * nothing: that is for the functions above. Returns the records taken, at most `most`. */
typedef size_t (*record_taker)(void *context, const double *values, size_t count);
size_t stream_records(number_stream *stream, thread_pool *pool, size_t size, size_t most,
                      record_taker take, void *context);
