/* Tables with a header, as people and spreadsheets save them: any common separator, columns in any
 * order and letter case, quotes, decimal commas, titles above the header, and empty rows. */
#pragma once

#include "formats/sink.h"

#define TEXT_LIMIT ((size_t)2 << 30)

enum { TABLE_COLUMN_LIMIT = 32 };

typedef struct table_column {
    const char *name;
    bool optional;
} table_column;

typedef struct table_row {
    const table_column *columns;
    char *cells[TABLE_COLUMN_LIMIT]; /* by wanted column; NULL where the table lacks it */
    char decimal_mark;               /* the one that the table has used so far */
} table_row;

/* A handler's message gives the cause, and table_read() adds the file and the line. */
typedef rayfit_status (*row_handler)(void *context, table_row *row, rayfit_error *error);

/* `columns` ends with a NULL name. Columns that are not wanted are passed over. */
rayfit_status table_read(const char *path, const table_column *columns, row_handler handler,
                         void *context, rayfit_error *error);

/* The same on text that is in memory, with no path in its messages. */
rayfit_status table_parse(const char *text, const table_column *columns, row_handler handler,
                          void *context, rayfit_error *error);

/* RAYFIT_OK if the text has a header with these columns. */
rayfit_status table_find_header(const char *text, const table_column *columns, rayfit_error *error);

/* `count` finite numbers from consecutive wanted columns. Those that the table lacks are left
 * alone. */
rayfit_status table_numbers(table_row *row, int first, int count, double *values,
                            rayfit_error *error);
rayfit_status table_integer(table_row *row, int column, uint32_t least, uint32_t most,
                            uint32_t *value, rayfit_error *error);

/* The length of the first line, with its ending. */
size_t line_length(const char *text);

/* A name cell, without the guard that table_write_name() may have put before it. */
const char *table_name(const table_row *row, int column);

/* Writes a name and a comma, quoted as needed and never as a formula. */
void table_write_name(sink *sink, const char *name);

/* Ends a row with these numbers. One that is not finite leaves its cell empty. */
void table_write_numbers(sink *sink, const double *values, int count);
