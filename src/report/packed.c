/* Long lists go into a page as base64, which is a third of the size of digits and quick to read. */
#include "report/report.h"

#include <stdlib.h>

json_t *json_from_bytes(const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *in = bytes;
    const size_t length = (size + 2) / 3 * 4;
    char *text = malloc(length + 1), *out = text;
    if (!text) return NULL;
    for (size_t i = 0; i < size; i += 3) {
        const uint32_t group =
            in[i] << 16 | (i + 1 < size ? in[i + 1] << 8 : 0) | (i + 2 < size ? in[i + 2] : 0);
        for (size_t k = 0; k < 4; k++)
            *out++ = (char)(i + k <= size ? digits[group >> (18 - 6 * k) & 63] : '=');
    }
    json_t *json = json_stringn_nocheck(text, length);
    free(text);
    return json;
}

void pack_row(packed *list, const double *values, int count)
{
    for (int k = 0; k < count; k++) {
        GROW(list->arena, list->values, list->count);
        if (list->arena->failed) return;
        list->values[list->count++] = (float)values[k];
    }
}

json_t *json_from_packed(const packed *list)
{
    return list->arena->failed ? NULL : json_from_bytes(list->values, list->count * sizeof(float));
}
