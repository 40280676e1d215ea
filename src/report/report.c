/* Gathers a report, and writes it with the viewer as one page. */
#include "report/report.h"

#include "formats/report.h"
#include "formats/sink.h"
#include "model/reconstruction.h"

#include <rayfit/rayfit.h>
#include <stdlib.h>

/* See cmake/viewer.cmake. */
extern const char viewer_script[], viewer_style[];

rayfit_status rayfit_report_create(rayfit_report **out, rayfit_error *error)
{
    if (!out) return REFUSE(error, "a null argument");
    *out = NULL;
    if (!viewer_script[0])
        return FAIL(error, RAYFIT_ERR_OUTPUT,
                    "this rayfit has no viewer, since it was built without Node.js and npm; "
                    "install them and build it again");
    json_t *data =
        json_pack("{ss s[] s[] s[]}", "version", RAYFIT_VERSION, "costs", "omissions", "photos");
    *out = data ? calloc(1, sizeof **out) : NULL;
    if (*out)
        (*out)->data = data;
    else
        json_decref(data);
    return *out ? RAYFIT_OK : FAIL_MEMORY(error);
}

void rayfit_report_destroy(rayfit_report *report)
{
    if (report) json_decref(report->data);
    free(report);
}

rayfit_status report_set(rayfit_report *report, const char *key, json_t *value, rayfit_error *error)
{
    report->data = json_with(report->data, key, value);
    return report->data ? RAYFIT_OK : FAIL_MEMORY(error);
}

size_t report_stride(rayfit_report *report, size_t count, size_t most, const char *what)
{
    const size_t stride = MAX((count + most - 1) / most, 1);
    if (stride > 1)
        report_set(report, "omissions",
                   json_with_item(
                       json_incref(json_object_get(report->data, "omissions")),
                       json_sprintf("To keep this file small, it shows one in %zu of the %zu %s.",
                                    stride, count, what)),
                   NULL);
    return stride;
}

rayfit_status rayfit_report_add_result(rayfit_report *report, const rayfit_result *result,
                                       const rayfit_reconstruction *adjusted, rayfit_error *error)
{
    if (!report || !result) return REFUSE(error, "a null argument");
    if (adjusted) TRY(reconstruction_validate(adjusted, error));
    json_t *costs = json_array();
    for (int i = 0; result->solve.trace && i <= result->solve.num_iters; i++)
        costs = json_with_item(costs, json_from_number(result->solve.trace[i].cost));
    arena scratch = {0};
    if (result->camera_count)
        report_set(report, "calibration", describe_calibration(report, result, &scratch), error);
    if (adjusted)
        report_set(report, "scene", describe_scene(report, adjusted, &result->analysis, &scratch),
                   error);
    arena_release(&scratch);
    report_set(report, "costs", costs, error);
    TRY(report_set(report, "result", report_json(result, NULL), error));
    return link_photos(report, error);
}

/* No name can then end the script element. */
static void put_data(sink *sink, const char *json)
{
    for (const char *end; (end = strchr(json, '<')); json = end + 1) {
        sink_bytes(sink, json, (size_t)(end - json));
        sink_text(sink, "\\u003c");
    }
    sink_text(sink, json);
}

char *rayfit_report_json(const rayfit_report *report)
{
    return report && report->data ? json_dumps(report->data, JSON_COMPACT | JSON_REAL_PRECISION(10))
                                  : NULL;
}

static rayfit_status write_page(sink *sink, const void *report, rayfit_error *error)
{
    char *json = rayfit_report_json(report);
    if (!json) return FAIL_MEMORY(error);
    sink_text(
        sink,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n<title>rayfit</title>\n<style>");
    sink_text(sink, viewer_style);
    sink_text(sink, "</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n<script "
                    "type=\"application/json\" id=\"data\">");
    put_data(sink, json);
    sink_text(sink, "</script>\n<script>");
    sink_text(sink, viewer_script);
    sink_text(sink, "</script>\n</html>\n");
    free(json);
    return RAYFIT_OK;
}

rayfit_status rayfit_report_write(const rayfit_report *report, const char *path,
                                  rayfit_error *error)
{
    if (!report || !json_object_get(report->data, "result"))
        return REFUSE(error, "the report has no result");
    return write_file(path, write_page, report, error);
}
