/* Small pieces that the JSON formats share. Builders take over their arguments, and give NULL if
 * any is NULL, so one check at the end finds a failed allocation. */
#pragma once

#include "base/common.h"

#include <jansson.h>
#include <rayfit/pose.h>

/* null for a value that is not finite. */
json_t *json_from_number(double value);
json_t *json_from_numbers(const double *values, size_t count);
json_t *json_from_pose(const rayfit_pose *pose);

json_t *json_with(json_t *object, const char *key, json_t *value);
json_t *json_with_item(json_t *array, json_t *item);

/* Both release `document`. The text is released with free(). */
char *json_to_text(json_t *document);
rayfit_status json_write(json_t *document, const char *path, rayfit_error *error);
