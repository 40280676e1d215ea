/* Building a result. */
#pragma once

#include "base/arena.h"

#include <rayfit/reconstruction.h>

typedef struct result {
    rayfit_result shown; /* first, so that the public pointer is this one */
    arena memory;
    rayfit_finding *findings;
    const char *first_failure;
} result;

result *result_create(const char *workflow);

/* Records a finding, and lowers the verdict to `verdict` if it was better. */
void result_note(result *result, rayfit_verdict verdict, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A further solve carries on the report of the earlier one. */
void result_extend_solve(result *result, const rayfit_solve_report *more);

/* Repeats what the reader of its file noted. */
void result_add_source_notes(result *result, const rayfit_reconstruction *scene);

#define RESULT_FAIL(result, code, ...) \
    (result_note(result, RAYFIT_FAILED, code, __VA_ARGS__), RAYFIT_ERR_DATA)

/* Ends a job that adds its findings to `*report`, or to `own` if that `is_new`. */
rayfit_status result_hand_back(result *own, bool is_new, rayfit_status status,
                               rayfit_result **report, rayfit_error *error);

/* By its name, or by # and its index. A NULL name is refused with the choices. */
rayfit_status result_find_camera(const rayfit_result *result, const char *name, size_t *out,
                                 rayfit_error *error);

/* Ends a job whose work returned `status`: hands the result over, or destroys it. */
rayfit_status result_deliver(result *result, rayfit_status status, rayfit_result **out,
                             rayfit_error *error);
