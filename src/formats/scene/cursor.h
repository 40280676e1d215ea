/* Reads the fields of a file, as text or as little-endian bytes. Failure is sticky: after
 * one, every field is zero and every list has ended, so a reader checks once. */
#pragma once

#include "base/arena.h"
#include "formats/source.h"
#include "lie/pose.h"

typedef struct cursor {
    const char *start, *at, *end; /* text has a NUL at its end */
    bool is_binary;
    bool spans_lines; /* a record may go on in the next line */
    rayfit_status status;
    rayfit_error *error;
    arena *memory;         /* its failure ends the reading too */
    struct window *window; /* NULL where the whole file lies between `start` and `end` */
} cursor;

/* Reads a file piece by piece, in constant memory. Close the cursor even if this fails. */
void cursor_open(cursor *cursor, const char *path);
void cursor_close(cursor *cursor);
bool cursor_has_more(cursor *cursor);

/* Records the first failure, with its line or byte. */
void cursor_fail(cursor *cursor, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool cursor_is_sound(const cursor *cursor)
{
    return cursor->status == RAYFIT_OK && !cursor->memory->failed;
}

static inline rayfit_status cursor_status(const cursor *cursor)
{
    return cursor->status == RAYFIT_OK && cursor->memory->failed ? FAIL_MEMORY(cursor->error)
                                                                 : cursor->status;
}

/* A number that fits in `bytes`. In text, -1 is the largest. */
uint64_t take_integer(cursor *cursor, int bytes);

/* A count of items, or an index below `limit`. */
uint32_t take_below(cursor *cursor, int bytes, uint64_t limit, const char *what);

/* Finite numbers, with a decimal point or comma. */
void take_reals(cursor *cursor, int count, double *values);

/* Scales it to unit length unless it has that. */
void take_quaternion(cursor *cursor, bool is_w_first, double out[4]);

/* Up to the next blank, or with `to_line_end` all that is left; in bytes, up to a NUL. */
const char *take_text(cursor *cursor, bool to_line_end);

/* Takes the next word if it is this one. */
bool take_keyword(cursor *cursor, const char *word);

/* For text: whether the line has more; the step to the next line, refusing any more on this one;
 * and whether, past empty lines and comments, there is another record. */
bool line_goes_on(cursor *cursor);
void end_line(cursor *cursor);
bool find_record(cursor *cursor);
