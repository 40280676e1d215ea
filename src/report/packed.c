/* Long lists go into a page as base64, which is a third of the size of digits and quick to read.
 * They stay out of the JSON tree until it is printed: escaping them took most of a report's time.
 */
#include "report/report.h"

#include <stdlib.h>

#define PLACEHOLDER_START "{\"base64\":"

static char *encode_group(char *out, uint32_t group)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int k = 0; k < 4; k++)
        out[k] = digits[group >> (18 - 6 * k) & 63];
    return out + 4;
}

json_t *json_from_bytes(rayfit_report *report, const void *bytes, size_t size)
{
    const uint8_t *in = bytes;
    char *text = NEW(&report->memory, char, (size + 2) / 3 * 4 + 3), *out = text;
    GROW(&report->memory, report->encoded, report->encoded_count);
    if (report->memory.failed) return NULL;
    *out++ = '"';
    size_t i = 0;
    for (; i + 3 <= size; i += 3)
        out = encode_group(out, (uint32_t)(in[i] << 16 | in[i + 1] << 8 | in[i + 2]));
    if (i < size) {
        out = encode_group(out, (uint32_t)(in[i] << 16 | (i + 1 < size ? in[i + 1] << 8 : 0)));
        memset(out - (i + 3 - size), '=', i + 3 - size);
    }
    *out = '"';
    report->encoded[report->encoded_count] = text;
    return json_pack("{sI}", "base64", (json_int_t)report->encoded_count++);
}

/* Inside a JSON string the placeholder's quotes would be escaped, so no name can pass for one. */
void print_data(const rayfit_report *report, const char *json, byte_writer write, void *context)
{
    for (const char *at; (at = strpbrk(json, "<{"));) {
        char *end = NULL;
        const size_t number = strncmp(at, PLACEHOLDER_START, strlen(PLACEHOLDER_START)) == 0
                                  ? strtoul(at + strlen(PLACEHOLDER_START), &end, 10)
                                  : SIZE_MAX;
        const bool is_placeholder = number < report->encoded_count && *end == '}';
        const char *text = is_placeholder ? report->encoded[number] : *at == '<' ? "\\u003c" : "{";
        write(context, json, (size_t)(at - json));
        write(context, text, strlen(text));
        json = is_placeholder ? end + 1 : at + 1;
    }
    write(context, json, strlen(json));
}

void pack_row(packed *list, const double *values, int count)
{
    for (int k = 0; k < count; k++) {
        GROW(list->arena, list->values, list->count);
        if (list->arena->failed) return;
        list->values[list->count++] = (float)values[k];
    }
}

json_t *json_from_packed(rayfit_report *report, const packed *list)
{
    return list->arena->failed ? NULL
                               : json_from_bytes(report, list->values, list->count * sizeof(float));
}
