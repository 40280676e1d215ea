/* The declaration of an option: everything else about it is derived from this. */
#pragma once

#include "model/options.h"

typedef enum option_type {
    OPTION_FLAG,
    OPTION_INTEGER,
    OPTION_NUMBER,
    OPTION_CHOICE, /* one of the words in `info.form`, which are separated by '|' */
    OPTION_MODEL,
    OPTION_LOSS,
    OPTION_SIZE,
    OPTION_WORDS
} option_type;

typedef struct option {
    rayfit_option_info info;
    option_type type;
    size_t offset;
    double least, most;
} option;

extern const option option_table[];
extern const size_t option_count;

/* Reads `text` into `field`, which is left alone on failure. The message gives only the cause. */
rayfit_status option_parse(const option *option, const char *text, void *field, arena *arena,
                           rayfit_error *error);
