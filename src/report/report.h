/* A report's data. app/src/viewer/data.ts describes it, and the viewer computes nothing that is
 * here. */
#pragma once

#include "base/team.h"
#include "formats/json.h"

#include <rayfit/report.h>

struct rayfit_report {
    json_t *data; /* NULL once memory has failed */
    arena memory;
    const char **encoded; /* quoted base64, for the placeholders in `data` */
    size_t encoded_count;
};

/* Takes over `value`. */
rayfit_status report_set(rayfit_report *report, const char *key, json_t *value,
                         rayfit_error *error);

/* One of how many to keep, so that at most `most` remain. If some go, the report says so of
 * `what`, unless that is NULL. */
size_t report_stride(rayfit_report *report, size_t count, size_t most, const char *what);

/* Once both are there, gives each photo the number of its view in the result. */
rayfit_status link_photos(rayfit_report *report, rayfit_error *error);

/* A placeholder, which print_data() replaces by a string of base64. */
json_t *json_from_bytes(rayfit_report *report, const void *bytes, size_t size);

/* Passes on `json`, the text of the report's data, so that no name can end a script element. */
typedef void (*byte_writer)(void *context, const char *bytes, size_t size);
void print_data(const rayfit_report *report, const char *json, byte_writer write, void *context);

/* Rows of numbers, which grow in an arena. */
typedef struct packed {
    arena *arena;
    float *values;
    size_t count;
} packed;

void pack_row(packed *list, const double *values, int count);
json_t *json_from_packed(rayfit_report *report, const packed *list);

#define PACK(list, ...) pack_row(list, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

json_t *describe_calibration(rayfit_report *report, const rayfit_result *result, arena *scratch);
json_t *describe_scene(rayfit_report *report, const rayfit_reconstruction *whole,
                       const rayfit_analysis *analysis, team *team, arena *scratch);
