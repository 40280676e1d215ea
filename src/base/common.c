#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void error_format(rayfit_error *error, const char *format, ...)
{
    if (!error) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prefix(rayfit_error *error, const char *format, ...)
{
    if (!error) return;
    const rayfit_error cause = *error;
    rayfit_error place;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place.message, sizeof place.message, format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", place.message, cause.message);
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
