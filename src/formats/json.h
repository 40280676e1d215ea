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

/* Takes over `object` and `more`, and gives the first with the members of both. */
json_t *json_with_all(json_t *object, json_t *more);

/* Messages leave out the path. `limit` is in bytes. */
rayfit_status json_read(const char *path, size_t limit, json_t **out, rayfit_error *error);

rayfit_status json_parse(const char *text, size_t size, json_t **out, rayfit_error *error);

/* Refuses a document of another format, or of a version newer than `version`. */
rayfit_status json_check_format(const json_t *document, const char *format, int version,
                                rayfit_error *error);

/* Whether `array` is exactly `count` numbers. */
bool json_to_numbers(const json_t *array, size_t count, double *values);

/* Whether `object` is a pose with a quaternion of unit length. */
bool json_to_pose(const json_t *object, rayfit_pose *pose);

/* Both release `document`. The text is released with free(). */
char *json_to_text(json_t *document);
rayfit_status json_write(json_t *document, const char *path, rayfit_error *error);
