/* Gathers a report, and writes it with the viewer as one page. */
#include "report/report.h"

#include "formats/report.h"
#include "formats/sink.h"
#include "model/share.h"

#include <rayfit/rayfit.h>
#include <stdio.h>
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
    json_t *data = json_pack("{ss s[] s[]}", "version", RAYFIT_VERSION, "omissions", "photos");
    *out = data ? calloc(1, sizeof **out) : NULL;
    if (*out)
        (*out)->data = data;
    else
        json_decref(data);
    return *out ? RAYFIT_OK : FAIL_MEMORY(error);
}

void rayfit_report_destroy(rayfit_report *report)
{
    if (!report) return;
    json_decref(report->data);
    arena_release(&report->memory);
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
    if (stride > 1 && what)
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
    arena scratch = {0};
    team storage, *team = scene_team(adjusted, &storage);
    if (result->camera_count)
        report_set(report, "calibration", describe_calibration(report, result, &scratch), error);
    if (adjusted)
        report_set(report, "scene",
                   describe_scene(report, adjusted, &result->analysis, team, &scratch), error);
    arena_release(&scratch);

    const rayfit_status status = report_set(report, "result", report_json(result, NULL), error);
    return team_conclude(team, status == RAYFIT_OK ? link_photos(report, error) : status, error);
}

static char *data_text(const rayfit_report *report)
{
    return report && report->data ? json_dumps(report->data, JSON_COMPACT | JSON_REAL_PRECISION(10))
                                  : NULL;
}

static void write_to_stream(void *stream, const char *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream);
}

static void write_to_sink(void *sink, const char *bytes, size_t size)
{
    sink_bytes(sink, bytes, size);
}

char *rayfit_report_json(const rayfit_report *report)
{
    char *json = data_text(report), *text = NULL;
    size_t size = 0;
    FILE *stream = json ? open_memstream(&text, &size) : NULL;
    if (stream) print_data(report, json, write_to_stream, stream);
    free(json);
    if (stream && (ferror(stream) | fclose(stream)) == 0) return text;
    free(text);
    return NULL;
}

static rayfit_status write_page(sink *sink, const void *report, rayfit_error *error)
{
    sink_text(
        sink,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n<title>rayfit</title>\n<style>");
    sink_text(sink, viewer_style);
    sink_text(sink, "</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n<script "
                    "type=\"module\">");
    sink_text(sink, viewer_script); /* first, so that it is on its way to the disk meanwhile */
    char *json = data_text(report);
    if (!json) return FAIL_MEMORY(error);
    sink_text(sink, "</script>\n<script type=\"application/json\" id=\"data\">");
    print_data(report, json, write_to_sink, sink);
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
