/* A report's data. app/src/data.ts describes it, and the viewer computes nothing that is here. */
#pragma once

#include "base/arena.h"
#include "formats/json.h"

#include <rayfit/report.h>

struct rayfit_report {
    json_t *data; /* NULL once memory has failed */
};

/* Takes over `value`. */
rayfit_status report_set(rayfit_report *report, const char *key, json_t *value,
                         rayfit_error *error);

/* One of how many to keep, so that at most `most` remain. If some go, the report says so. */
size_t report_stride(rayfit_report *report, size_t count, size_t most, const char *what);

/* Once both are there, gives each photo the number of its view in the result. */
rayfit_status link_photos(rayfit_report *report, rayfit_error *error);

json_t *json_from_bytes(const void *bytes, size_t size);

/* Rows of numbers, which grow in an arena. */
typedef struct packed {
    arena *arena;
    float *values;
    size_t count;
} packed;

void pack_row(packed *list, const double *values, int count);
json_t *json_from_packed(const packed *list);

#define PACK(list, ...) pack_row(list, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

json_t *describe_calibration(rayfit_report *report, const rayfit_result *result, arena *scratch);
json_t *describe_scene(rayfit_report *report, const rayfit_reconstruction *scene,
                       const rayfit_analysis *analysis, arena *scratch);
