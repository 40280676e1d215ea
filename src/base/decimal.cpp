// The one C++ file: <charconv> is several times faster than strtod and printf, and has no locale.
extern "C" {
#include "base/decimal.h"
}

#include <charconv>
#include <cstring>

const char *decimal_scan(const char *text, const char *end, double *value)
{
    if (end - text > 1 && text[0] == '+' && text[1] != '-') text++;
    const std::from_chars_result read = std::from_chars(text, end, *value);
    return read.ec == std::errc() ? read.ptr : nullptr;
}

char *decimal_print(char text[DECIMAL_ROOM], double value)
{
    return std::to_chars(text, text + DECIMAL_ROOM, value).ptr;
}

char *decimal_print_integer(char text[DECIMAL_ROOM], unsigned long long value)
{
    return std::to_chars(text, text + DECIMAL_ROOM, value).ptr;
}

bool decimal_parse(const char *text, double *value)
{
    const char *end = text + std::strlen(text);
    return decimal_scan(text, end, value) == end;
}
