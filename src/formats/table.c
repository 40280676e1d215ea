#include "formats/table.h"

#include "base/decimal.h"
#include "base/text.h"
#include "formats/source.h"

#include <csv.h>
#include <stdlib.h>

#define FORMULA_STARTS "=+-@"

enum { HEADER_SEARCH_LINES = 100, CELL_LIMIT = 256, CELL_BYTES = 320 };

typedef struct reader {
    struct csv_parser parser;
    char separator;
    char cells[CELL_LIMIT][CELL_BYTES];
    int count, filled; /* cells so far, and up to the last that is not empty */
    bool row_is_complete;
    int place[TABLE_COLUMN_LIMIT]; /* of each wanted column, or -1 */
    int header_cells;
    const char *at;
    size_t line;
} reader;

static void on_cell(void *text, size_t size, void *context)
{
    reader *reader = context;
    if (size == 0 && reader->separator == ' ') return;
    if (reader->count < CELL_LIMIT) {
        /* A cell this long is no number and no valid name, and stays so when cut. */
        const size_t kept = MIN(size, CELL_BYTES - 1);
        if (kept) memcpy(reader->cells[reader->count], text, kept);
        if (kept < size) reader->cells[reader->count][kept - 1] = '?';
        reader->cells[reader->count][kept] = 0;
    }
    reader->count++;
    if (size) reader->filled = reader->count;
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    ((reader *)context)->row_is_complete = true;
}

size_t line_length(const char *text)
{
    const size_t length = strcspn(text, "\r\n");
    return length + (text[length] != 0) + (text[length] == '\r' && text[length + 1] == '\n');
}

/* Splits one line, or as many as a quoted cell spans. Returns where the next row starts. */
static const char *split_row(reader *reader, const char *text, bool one_line)
{
    reader->count = reader->filled = 0;
    reader->row_is_complete = false;
    csv_set_delim(&reader->parser, (unsigned char)reader->separator);
    do {
        const size_t length = line_length(text);
        if (csv_parse(&reader->parser, text, length, on_cell, on_row_end, reader) != length)
            return NULL;
        text += length;
        reader->line += !one_line;
    } while (!reader->row_is_complete && *text && !one_line);
    if (!reader->row_is_complete) csv_fini(&reader->parser, on_cell, on_row_end, reader);
    return text;
}

/* Matches "u", "U", "# u" and "u (px)". A unit other than ours must not pass for it. */
static bool names_column(const char *cell, const char *name)
{
    static const char *const units[] = {"", "(px)", "[px]", "(m)", "[m]", NULL};
    cell += strspn(cell, "# ");
    const size_t length = strcspn(cell, " ([");
    return same_word(excerpt(cell, length).text, name) &&
           find_word(cell + length + strspn(cell + length, " "), units) >= 0;
}

/* Returns how many required columns the current row does not name, and lists them. */
static int match_header(reader *reader, const table_column *columns, short_text *missing,
                        const char **repeated)
{
    int absent = 0;
    for (int c = 0; columns[c].name; c++) {
        reader->place[c] = -1;
        for (int i = 0; i < MIN(reader->filled, CELL_LIMIT); i++) {
            if (!names_column(reader->cells[i], columns[c].name)) continue;
            if (reader->place[c] >= 0) *repeated = columns[c].name;
            reader->place[c] = i;
        }
        if (reader->place[c] >= 0 || columns[c].optional) continue;
        list_append(missing, columns[c].name);
        absent++;
    }
    return absent;
}

static rayfit_status find_header(reader *reader, const table_column *columns, rayfit_error *error)
{
    short_text fewest_missing = {{0}};
    int fewest = TABLE_COLUMN_LIMIT;
    size_t nearest_line = 1;
    for (; *reader->at && reader->line < HEADER_SEARCH_LINES;
         reader->at += line_length(reader->at)) {
        reader->line++;
        for (const char *separator = ",;\t| "; *separator; separator++) {
            reader->separator = *separator;
            const char *next = split_row(reader, reader->at, true), *repeated = NULL;
            if (!next) return FAIL_MEMORY(error);
            short_text missing = {{0}};
            const int absent = match_header(reader, columns, &missing, &repeated);
            if (absent < fewest) {
                fewest = absent;
                fewest_missing = missing;
                nearest_line = reader->line;
            }
            if (absent) continue;
            if (repeated)
                return FAIL(error, RAYFIT_ERR_INPUT, "line %zu: two columns are named %s",
                            reader->line, repeated);
            reader->header_cells = reader->filled;
            reader->at = next;
            return RAYFIT_OK;
        }
    }
    if (reader->line == 0) return FAIL(error, RAYFIT_ERR_INPUT, "the file is empty");
    return FAIL(error, RAYFIT_ERR_INPUT, "line %zu: the header lacks the columns %s", nearest_line,
                fewest_missing.text);
}

/* Empty rows, comments, and the header again where files were joined. */
static bool is_skipped(const reader *reader, const table_column *columns)
{
    if (reader->filled == 0) return true;
    if (reader->cells[0][0] == '#' &&
        (reader->filled < reader->header_cells || reader->cells[0][1] == ' '))
        return true;
    for (int c = 0; columns[c].name; c++)
        if (reader->place[c] >= 0 &&
            (reader->place[c] >= reader->filled ||
             !names_column(reader->cells[reader->place[c]], columns[c].name)))
            return false;
    return true;
}

static rayfit_status take_cells(reader *reader, table_row *row, rayfit_error *error)
{
    if (reader->filled > reader->header_cells)
        return FAIL(error, RAYFIT_ERR_INPUT, "%d cells under a header of %d%s", reader->filled,
                    reader->header_cells,
                    reader->separator == ','
                        ? "; if numbers have decimal commas, separate cells with semicolons"
                        : "");
    for (int c = 0; row->columns[c].name; c++) {
        if (reader->place[c] >= reader->count)
            return FAIL(error, RAYFIT_ERR_INPUT, "the row ends before column %s",
                        row->columns[c].name);
        row->cells[c] = reader->place[c] < 0 ? NULL : reader->cells[reader->place[c]];
    }
    return RAYFIT_OK;
}

static rayfit_status read_rows(reader *reader, const table_column *columns, row_handler handler,
                               void *context, rayfit_error *error)
{
    TRY(find_header(reader, columns, error));
    if (!handler) return RAYFIT_OK;
    table_row row = {.columns = columns};
    size_t rows = 0;
    while (*reader->at) {
        const size_t line = reader->line + 1;
        reader->at = split_row(reader, reader->at, false);
        if (!reader->at) return FAIL_MEMORY(error);
        if (is_skipped(reader, columns)) continue;
        rayfit_status status = take_cells(reader, &row, error);
        if (status == RAYFIT_OK) status = handler(context, &row, error);
        if (status != RAYFIT_OK) {
            error_prefix(error, "line %zu", line);
            return status;
        }
        rows++;
    }
    return rows ? RAYFIT_OK : FAIL(error, RAYFIT_ERR_INPUT, "there are no rows under the header");
}

rayfit_status table_parse(const char *text, const table_column *columns, row_handler handler,
                          void *context, rayfit_error *error)
{
    reader *reader = calloc(1, sizeof *reader);
    if (!reader) return FAIL_MEMORY(error);
    csv_init(&reader->parser, CSV_REPALL_NL);
    reader->at = text;
    const rayfit_status status = read_rows(reader, columns, handler, context, error);
    csv_free(&reader->parser);
    free(reader);
    return status;
}

rayfit_status table_find_header(const char *text, const table_column *columns, rayfit_error *error)
{
    return table_parse(text, columns, NULL, NULL, error);
}

rayfit_status table_read(const char *path, const table_column *columns, row_handler handler,
                         void *context, rayfit_error *error)
{
    char *text = NULL;
    size_t size = 0;
    rayfit_status status = read_text(path, TEXT_LIMIT, &text, &size, error);
    if (status == RAYFIT_OK) status = table_parse(text, columns, handler, context, error);
    free(text);
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    return status;
}

/* A table that mixes points and commas may be using one of them for thousands. */
static rayfit_status read_number(table_row *row, int column, double *value, rayfit_error *error)
{
    char *cell = row->cells[column], *mark = strpbrk(cell, ".,");
    const char found = (char)(mark ? *mark : row->decimal_mark);
    if (mark) *mark = '.';
    const bool is_number = decimal_parse(cell, value) && isfinite(*value);
    if (mark) *mark = found;
    if (!is_number)
        return FAIL(error, RAYFIT_ERR_INPUT, "column %s: \"%s\" is not a finite number",
                    row->columns[column].name, excerpt(cell, strlen(cell)).text);
    if (row->decimal_mark && found != row->decimal_mark)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "column %s: \"%s\" is ambiguous, since earlier numbers have a decimal %s; "
                    "remove any thousands separators",
                    row->columns[column].name, cell, row->decimal_mark == '.' ? "point" : "comma");
    row->decimal_mark = found;
    return RAYFIT_OK;
}

rayfit_status table_numbers(table_row *row, int first, int count, double *values,
                            rayfit_error *error)
{
    for (int i = 0; i < count; i++)
        if (row->cells[first + i]) TRY(read_number(row, first + i, &values[i], error));
    return RAYFIT_OK;
}

rayfit_status table_integer(table_row *row, int column, uint32_t least, uint32_t most,
                            uint32_t *value, rayfit_error *error)
{
    if (!row->cells[column]) return RAYFIT_OK;
    double number = 0;
    TRY(read_number(row, column, &number, error));
    if (number != floor(number) || number < least || number > most)
        return FAIL(error, RAYFIT_ERR_INPUT, "column %s: %s is not a whole number from %u to %u",
                    row->columns[column].name, row->cells[column], least, most);
    *value = (uint32_t)number;
    return RAYFIT_OK;
}

static bool needs_guard(const char *name)
{
    name += strspn(name, "'");
    return name[0] && strchr(FORMULA_STARTS, name[0]);
}

const char *table_name(const table_row *row, int column)
{
    const char *name = row->cells[column];
    return name && name[0] == '\'' && needs_guard(name) ? name + 1 : name;
}

void table_write_name(sink *sink, const char *name)
{
    const bool quoted = strpbrk(name, ",;\" #") != NULL;
    if (quoted) sink_text(sink, "\"");
    if (needs_guard(name)) sink_text(sink, "'");
    for (; *name; name++)
        sink_text(sink, *name == '"' ? "\"\"" : (char[]){*name, 0});
    sink_text(sink, quoted ? "\"," : ",");
}

void table_write_numbers(sink *sink, const double *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (isfinite(values[i]))
            sink_number(sink, values[i], i + 1 < count ? ',' : '\n');
        else
            sink_text(sink, i + 1 < count ? "," : "\n");
    }
}
