#include "formats/json.h"

#include "formats/sink.h"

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
