#include "formats/scene/cursor.h"

#include "base/decimal.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes are copied as they are");

enum { WINDOW_BYTES = 1 << 18, LINE_LIMIT = 1 << 30, LONGEST_NAME = 1 << 16 };

/* Of text, the cursor sees whole lines alone, and `hidden` is the byte that its NUL stands on. */
typedef struct window {
    source source;
    char *bytes, hidden;
    size_t size, room;
    size_t passed; /* lines or bytes before it */
    bool is_drained;
} window;

static size_t count_lines(const char *at, const char *end)
{
    size_t lines = 0;
    for (; at < end; at++)
        lines += (*at == '\n') | ((*at == '\r') & (at[1] != '\n'));
    return lines;
}

/* The length of the whole lines. A return at the very end may yet be followed by a line feed. */
static size_t whole_lines(const window *window)
{
    size_t end = window->size - (window->bytes[window->size - 1] == '\r');
    while (end > 0 && window->bytes[end - 1] != '\n' && window->bytes[end - 1] != '\r')
        end--;
    return end;
}

static rayfit_status read_on(window *window, bool is_binary, size_t *shown, rayfit_error *error)
{
    for (*shown = 0; *shown == 0 && !window->is_drained;) {
        if (window->size == window->room) {
            if (window->room == LINE_LIMIT)
                return FAIL(error, RAYFIT_ERR_INPUT, "a line is longer than the limit of %d MB",
                            LINE_LIMIT >> 20);
            window->room = MAX(2 * window->room, WINDOW_BYTES);
            char *larger = realloc(window->bytes, window->room + 1);
            if (!larger) return FAIL_MEMORY(error);
            window->bytes = larger;
        }
        size_t count = 0;
        TRY(source_read(&window->source, window->bytes + window->size, window->room - window->size,
                        &count, error));
        if (!is_binary && memchr(window->bytes + window->size, 0, count))
            return FAIL(error, RAYFIT_ERR_INPUT, NOT_TEXT);
        window->size += count;
        window->is_drained = window->size < window->room;
        window->bytes[window->size] = 0;
        *shown = is_binary || window->is_drained ? window->size : whole_lines(window);
    }
    return RAYFIT_OK;
}

/* Drops what has been read and shows more, unless `wanted` bytes are left or the file has ended. */
static void refill(cursor *cursor, size_t wanted)
{
    window *window = cursor->window;
    if ((size_t)(cursor->end - cursor->at) >= wanted || !window || window->is_drained ||
        cursor->status != RAYFIT_OK)
        return;
    if (window->bytes) {
        const size_t done = (size_t)(cursor->at - cursor->start);
        window->passed += cursor->is_binary ? done : count_lines(cursor->start, cursor->at);
        window->bytes[cursor->end - cursor->start] = window->hidden;
        window->size -= done;
        memmove(window->bytes, cursor->at, window->size);
    }
    size_t shown = 0;
    cursor->status = read_on(window, cursor->is_binary, &shown, cursor->error);
    cursor->start = cursor->at = cursor->end = "";
    if (cursor->status != RAYFIT_OK) return;
    window->hidden = window->bytes[shown];
    window->bytes[shown] = 0;
    cursor->start = cursor->at = window->bytes;
    cursor->end = window->bytes + shown;
}

void cursor_open(cursor *cursor, const char *path)
{
    cursor->start = cursor->at = cursor->end = "";
    cursor->window = calloc(1, sizeof *cursor->window);
    cursor->status = cursor->window ? source_open(&cursor->window->source, path, !cursor->is_binary,
                                                  cursor->error)
                                    : FAIL_MEMORY(cursor->error);
    refill(cursor, 1);
    if (!cursor->is_binary && strncmp(cursor->at, BYTE_ORDER_MARK, 3) == 0) cursor->at += 3;
}

void cursor_close(cursor *cursor)
{
    if (cursor->window) {
        source_close(&cursor->window->source);
        free(cursor->window->bytes);
    }
    free(cursor->window);
    cursor->window = NULL;
}

bool cursor_has_more(cursor *cursor)
{
    refill(cursor, 1);
    return cursor->at < cursor->end;
}

void cursor_fail(cursor *cursor, const char *format, ...)
{
    if (cursor->status != RAYFIT_OK) return;
    short_text cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    const size_t place = (cursor->window ? cursor->window->passed : 0) +
                         (cursor->is_binary ? (size_t)(cursor->at - cursor->start)
                                            : 1 + count_lines(cursor->start, cursor->at));
    cursor->status = FAIL(cursor->error, RAYFIT_ERR_INPUT, "%s %zu: %s",
                          cursor->is_binary ? "byte" : "line", place, cause.text);
    cursor->at = cursor->end;
}

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

bool line_goes_on(cursor *cursor)
{
    while (*cursor->at == ' ' || *cursor->at == '\t')
        cursor->at++;
    return !is_blank(*cursor->at) && cursor_is_sound(cursor);
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (!is_blank(text[length]))
        length++;
    return length;
}

static short_text next_word(const cursor *cursor)
{
    return excerpt(cursor->at, word_length(cursor->at));
}

void end_line(cursor *cursor)
{
    if (cursor->is_binary) return;
    if (line_goes_on(cursor) && *cursor->at != '#')
        cursor_fail(cursor, "\"%s\" is one field too many", next_word(cursor).text);
    cursor->at += strcspn(cursor->at, "\r\n");
    cursor->at += *cursor->at == '\r';
    cursor->at += *cursor->at == '\n';
    refill(cursor, 1);
}

bool find_record(cursor *cursor)
{
    while (cursor_has_more(cursor) && (is_blank(*cursor->at) || *cursor->at == '#'))
        cursor->at += *cursor->at == '#' ? strcspn(cursor->at, "\r\n") : 1;
    return cursor->at < cursor->end && cursor_is_sound(cursor);
}

static bool find_field(cursor *cursor)
{
    if (cursor->spans_lines ? find_record(cursor) : line_goes_on(cursor)) return true;
    if (!cursor->memory->failed)
        cursor_fail(cursor, "the %s ends too soon", cursor->at == cursor->end ? "file" : "line");
    return false;
}

static void take_bytes(cursor *cursor, void *out, size_t count)
{
    refill(cursor, count);
    if ((size_t)(cursor->end - cursor->at) < count) {
        cursor_fail(cursor, "the file ends too soon");
        return;
    }
    memcpy(out, cursor->at, count);
    cursor->at += count;
}

uint64_t take_integer(cursor *cursor, int bytes)
{
    const uint64_t most = UINT64_MAX >> (64 - 8 * bytes);
    uint64_t value = 0;
    if (cursor->is_binary) take_bytes(cursor, &value, (size_t)bytes);
    if (cursor->is_binary || !find_field(cursor)) return value;
    const char *end = cursor->at;
    bool overflows = false;
    for (; *end >= '0' && *end <= '9'; end++)
        overflows |= __builtin_mul_overflow(value, 10, &value) ||
                     __builtin_add_overflow(value, *end - '0', &value);
    if (end == cursor->at && end[0] == '-' && end[1] == '1') {
        value = most;
        end += 2;
    }
    if (overflows || value > most || !is_blank(*end)) {
        cursor_fail(cursor, "\"%s\" is not a whole number from 0 to %llu", next_word(cursor).text,
                    (unsigned long long)most);
        return 0;
    }
    cursor->at = end;
    return value;
}

uint32_t take_below(cursor *cursor, int bytes, uint64_t limit, const char *what)
{
    const uint64_t value = take_integer(cursor, bytes);
    if (value < limit) return (uint32_t)value;
    cursor_fail(cursor, "%s %llu is not below %llu", what, (unsigned long long)value,
                (unsigned long long)limit);
    return 0;
}

static void take_written_real(cursor *cursor, double *value)
{
    const char *end = decimal_scan(cursor->at, cursor->end, value);
    if (end && *end == ',') {
        short_text word = next_word(cursor);
        char *comma = strchr(word.text, ',');
        if (comma) *comma = '.';
        end = decimal_parse(word.text, value) ? cursor->at + word_length(cursor->at) : NULL;
    }
    if (end && is_blank(*end) && isfinite(*value))
        cursor->at = end;
    else
        cursor_fail(cursor, "\"%s\" is not a finite number", next_word(cursor).text);
}

void take_reals(cursor *cursor, int count, double *values)
{
    for (int k = 0; k < count; k++) {
        values[k] = 0;
        if (cursor->is_binary)
            take_bytes(cursor, &values[k], sizeof *values);
        else if (find_field(cursor))
            take_written_real(cursor, &values[k]);
        if (isfinite(values[k])) continue;
        cursor_fail(cursor, "a number is not finite");
        values[k] = 0;
    }
}

void take_quaternion(cursor *cursor, bool is_w_first, double out[4])
{
    if (is_w_first) take_reals(cursor, 1, out + 3);
    take_reals(cursor, is_w_first ? 3 : 4, out);
    const double squared = dot3(out, out) + out[3] * out[3];
    if (!(squared > 0.01 && squared < 100))
        cursor_fail(cursor, "a quaternion of length %g is no rotation", sqrt(squared));
    else if (fabs(squared - 1) > 1e-14)
        rotation_normalize(out);
}

const char *take_text(cursor *cursor, bool to_line_end)
{
    if (!cursor->is_binary && !find_field(cursor)) return "";
    if (cursor->is_binary) refill(cursor, LONGEST_NAME);
    size_t length = cursor->is_binary ? strnlen(cursor->at, (size_t)(cursor->end - cursor->at))
                    : to_line_end     ? strcspn(cursor->at, "\r\n")
                                      : word_length(cursor->at);
    while (!cursor->is_binary && is_blank(cursor->at[length - 1]))
        length--;
    char *text = NEW(cursor->memory, char, length + 1);
    if (!text) return "";
    take_bytes(cursor, text, length + cursor->is_binary);
    return text;
}

bool take_keyword(cursor *cursor, const char *word)
{
    const size_t length = strlen(word);
    const bool is_there = line_goes_on(cursor) && strncasecmp(cursor->at, word, length) == 0 &&
                          is_blank(cursor->at[length]);
    cursor->at += is_there ? length : 0;
    return is_there;
}
