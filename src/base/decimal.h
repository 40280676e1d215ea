/* Numbers to and from text, exactly and whatever the host program's locale. */
#pragma once

#include <stdbool.h>

enum { DECIMAL_ROOM = 32 };

/* Reads the number that starts at `text`. Returns its end, or NULL if there is none that fits. */
const char *decimal_scan(const char *text, const char *end, double *value);

/* Writes the shortest text that reads back as `value`, with no NUL. Returns its end. */
char *decimal_print(char text[DECIMAL_ROOM], double value);
char *decimal_print_integer(char text[DECIMAL_ROOM], unsigned long long value);

/* Whether the whole of `text` is one number. */
bool decimal_parse(const char *text, double *value);
