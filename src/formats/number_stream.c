#include "formats/number_stream.h"

#include "base/decimal.h"
#include "base/text.h"

/* The buffer always holds this much past the start of a word, or the rest of the file. */
enum { LONGEST_WORD = 512 };

static rayfit_status refill(number_stream *stream, rayfit_error *error)
{
    const size_t kept = (size_t)(stream->end - stream->at), room = sizeof stream->buffer - 1 - kept;
    memmove(stream->buffer, stream->at, kept);
    size_t size = 0;
    TRY(source_read(&stream->source, stream->buffer + kept, room, &size, error));
    if (memchr(stream->buffer + kept, 0, size)) return FAIL(error, RAYFIT_ERR_INPUT, NOT_TEXT);
    stream->is_drained = size < room;
    stream->buffer[kept + size] = 0;
    stream->at = stream->buffer;
    stream->end = stream->buffer + kept + size;
    return RAYFIT_OK;
}

rayfit_status stream_open(number_stream *stream, const char *path, rayfit_error *error)
{
    stream->at = stream->end = stream->buffer;
    stream->line = 1;
    TRY(source_open(&stream->source, path, true, error));
    TRY(refill(stream, error));
    if (strncmp(stream->at, BYTE_ORDER_MARK, 3) == 0) stream->at += 3;
    return RAYFIT_OK;
}

static bool ends_word(char c)
{
    return (unsigned char)c <= ' ' || c == '#';
}

rayfit_status stream_seek(number_stream *stream, bool *found, rayfit_error *error)
{
    for (bool in_comment = false;; stream->at++) {
        if (stream->end - stream->at < LONGEST_WORD && !stream->is_drained)
            TRY(refill(stream, error));
        const char c = *stream->at;
        if (c == '\n' || (c == '\r' && stream->at[1] != '\n')) {
            stream->line++;
            in_comment = false;
        }
        in_comment |= c == '#';
        *found = c != 0;
        if (!c || !(in_comment || ends_word(c))) return RAYFIT_OK;
    }
}

static rayfit_status seek_word(number_stream *stream, rayfit_error *error)
{
    /* Nearly every word follows one space or line feed. */
    const char *at = stream->at;
    if (stream->end - at > LONGEST_WORD && (at[0] == ' ' || at[0] == '\n') && !ends_word(at[1])) {
        stream->line += at[0] == '\n';
        stream->at++;
        return RAYFIT_OK;
    }
    bool found = false;
    TRY(stream_seek(stream, &found, error));
    return found ? RAYFIT_OK : FAIL(error, RAYFIT_ERR_INPUT, "the file ends here");
}

static short_text current_word(const number_stream *stream)
{
    size_t length = 0;
    while (!ends_word(stream->at[length]))
        length++;
    return excerpt(stream->at, length);
}

static bool scan(const number_stream *stream, double *value, const char **end)
{
    *end = decimal_scan(stream->at, MIN(stream->end, stream->at + LONGEST_WORD - 1), value);
    return *end && ends_word(**end) && isfinite(*value);
}

rayfit_status stream_numbers(number_stream *stream, int count, double *values, rayfit_error *error)
{
    for (int i = 0; i < count; i++) {
        TRY(seek_word(stream, error));
        const char *end = NULL;
        if (!scan(stream, &values[i], &end))
            return FAIL(error, RAYFIT_ERR_INPUT, "\"%s\" is not a finite number%s",
                        current_word(stream).text,
                        end && *end == ',' ? "; use decimal points, and spaces between numbers"
                                           : "");
        stream->at = end;
    }
    return RAYFIT_OK;
}

rayfit_status stream_index(number_stream *stream, uint64_t limit, uint64_t *index,
                           rayfit_error *error)
{
    TRY(seek_word(stream, error));
    uint64_t digits = 0;
    const char *end = stream->at;
    for (; *end >= '0' && *end <= '9' && digits < limit; end++)
        digits = 10 * digits + (uint64_t)(*end - '0');
    double value = (double)digits;
    /* Numeric tools save whole numbers as 1.000e+00. */
    if (!ends_word(*end) && !(scan(stream, &value, &end) && value == floor(value)))
        return FAIL(error, RAYFIT_ERR_INPUT, "\"%s\" is not a whole number",
                    current_word(stream).text);
    if (value < 0 || value >= (double)limit)
        return FAIL(error, RAYFIT_ERR_INPUT, "%s is outside the range 0 to %lld",
                    current_word(stream).text, (long long)limit - 1);
    *index = (uint64_t)value;
    stream->at = end;
    return RAYFIT_OK;
}

rayfit_status stream_skip(number_stream *stream, int count, rayfit_error *error)
{
    for (int i = 0; i < count; i++) {
        TRY(seek_word(stream, error));
        const char *end = stream->at;
        while (!ends_word(*end))
            end++;
        stream->at = end;
    }
    return RAYFIT_OK;
}

static void parse_piece(void *context, size_t task, int worker)
{
    (void)worker;
    stream_piece *out = &((number_stream *)context)->pieces[task], piece = *out;
    const char *at = piece.begin;
    while (at < piece.end) {
        if (*at == ' ' || *at == '\n' || *at == '\t' || (*at == '\r' && at[1] == '\n')) {
            piece.lines += *at++ == '\n';
            continue;
        }
        uint32_t digits = 0;
        const char *end = at;
        for (; *end >= '0' && *end <= '9' && end < at + 9; end++)
            digits = 10 * digits + (uint32_t)(*end - '0');
        double value = digits;
        if (end == at || !ends_word(*end))
            end = decimal_scan(at, MIN(piece.end, at + LONGEST_WORD - 1), &value);
        if (!end || !ends_word(*end) || !isfinite(value)) break;
        piece.values[piece.count++] = value;
        at = end;
    }
    piece.is_whole = at == piece.end;
    *out = piece;
}

static void cut_pieces(number_stream *stream)
{
    const size_t size = (size_t)(stream->end - stream->at);
    const char *begin = stream->at;
    for (size_t k = 0; k < STREAM_PIECES; k++) {
        const char *limit = stream->at + (k + 1) * size / STREAM_PIECES,
                   *line_end = memrchr(begin, '\n', (size_t)(limit - begin)),
                   *end = line_end ?: begin;
        /* A number and what ends it take two bytes at least. */
        stream->pieces[k] =
            (stream_piece){begin, end, stream->values + (begin - stream->at) / 2 + k};
        begin = end;
    }
}

size_t stream_records(number_stream *stream, thread_pool *pool, size_t size, size_t most,
                      record_taker take, void *context)
{
    cut_pieces(stream);
    pool_run(pool, STREAM_PIECES, parse_piece, stream);
    /* Here a record may span pieces, so their numbers are joined up. */
    size_t count = 0;
    const stream_piece *piece = stream->pieces;
    for (;
         piece < stream->pieces + STREAM_PIECES && (piece == stream->pieces || piece[-1].is_whole);
         piece++) {
        memmove(stream->values + count, piece->values, piece->count * sizeof *piece->values);
        count += piece->count;
    }
    const size_t taken = take(context, stream->values, MIN(count / size, most));
    size_t words = taken * size;
    for (piece = stream->pieces; words > piece->count; words -= piece++->count) {
        stream->at = piece->end;
        stream->line += piece->lines;
    }
    for (; words > 0; words--) {
        for (; ends_word(*stream->at); stream->at++)
            stream->line += *stream->at == '\n';
        while (!ends_word(*stream->at))
            stream->at++;
    }
    return taken;
}
