#include "formats/json.h"

#include "formats/sink.h"
#include "formats/source.h"
#include "lie/pose.h"

#include <stdlib.h>

json_t *json_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_from_numbers(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = json_with_item(array, json_from_number(values[i]));
    return array;
}

json_t *json_from_pose(const rayfit_pose *pose)
{
    if (!pose_is_valid(pose)) return json_null();
    return json_pack("{so so}", "rotation", json_from_numbers(pose->rotation, 4), "translation",
                     json_from_numbers(pose->translation, 3));
}

json_t *json_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

json_t *json_with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *json_with_all(json_t *object, json_t *more)
{
    const bool joined = json_object_update(object, more) == 0;
    json_decref(more);
    if (!joined) json_decref(object);
    return joined ? object : NULL;
}

rayfit_status json_read(const char *path, size_t limit, json_t **out, rayfit_error *error)
{
    char *text = NULL;
    size_t size = 0;
    *out = NULL;
    TRY(read_text(path, limit, &text, &size, error));
    const rayfit_status status = json_parse(text, size, out, error);
    free(text);
    return status;
}

rayfit_status json_parse(const char *text, size_t size, json_t **out, rayfit_error *error)
{
    json_error_t fault;
    *out = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    return *out ? RAYFIT_OK
                : FAIL(error, RAYFIT_ERR_INPUT, "line %d, column %d: not valid JSON: %s",
                       fault.line, fault.column, fault.text);
}

rayfit_status json_check_format(const json_t *document, const char *format, int version,
                                rayfit_error *error)
{
    const char *found = json_string_value(json_object_get(document, "format"));
    const double theirs = json_number_value(json_object_get(document, "version"));
    if (!found || strcmp(found, format) != 0 || theirs < 1)
        return FAIL(error, RAYFIT_ERR_INPUT, "this is not a %s file", format);
    if (theirs > version)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "its version is %g, and this rayfit knows up to %d; use a newer one", theirs,
                    version);
    return RAYFIT_OK;
}

bool json_to_numbers(const json_t *array, size_t count, double *values)
{
    bool valid = json_is_array(array) && json_array_size(array) == count;
    for (size_t i = 0; valid && i < count; i++) {
        valid = json_is_number(json_array_get(array, i));
        values[i] = json_number_value(json_array_get(array, i));
    }
    return valid;
}

bool json_to_pose(const json_t *object, rayfit_pose *pose)
{
    return json_to_numbers(json_object_get(object, "rotation"), 4, pose->rotation) &&
           json_to_numbers(json_object_get(object, "translation"), 3, pose->translation) &&
           pose_is_valid(pose);
}

char *json_to_text(json_t *document)
{
    char *text = document ? json_dumps(document, JSON_INDENT(1)) : NULL;
    json_decref(document);
    return text;
}

static rayfit_status write_text(sink *sink, const void *text, rayfit_error *error)
{
    if (!text) return FAIL_MEMORY(error);
    sink_text(sink, text);
    sink_text(sink, "\n");
    return RAYFIT_OK;
}

rayfit_status json_write(json_t *document, const char *path, rayfit_error *error)
{
    char *text = json_to_text(document);
    const rayfit_status status = write_file(path, write_text, text, error);
    free(text);
    return status;
}
