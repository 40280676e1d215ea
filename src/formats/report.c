/* The JSON report. docs/files.md describes it. */
#include "formats/json.h"

#include <rayfit/result.h>

enum { REPORT_VERSION = 1 };

static json_t *camera_json(const rayfit_camera_result *result)
{
    const rayfit_camera *camera = &result->camera;
    json_t *params = json_object(), *sigma = json_object();
    for (int i = 0; rayfit_camera_parameter_name(camera, i); i++) {
        const char *name = rayfit_camera_parameter_name(camera, i);
        params = json_with(params, name, json_from_number(camera->params[i]));
        if (result->sigma[i] != 0)
            sigma = json_with(sigma, name, json_from_number(result->sigma[i]));
    }
    return json_pack("{ss ss s[ii] si so so so so}", "name", result->name, "model", camera->model,
                     "size", camera->width, camera->height, "views", result->views, "rms_px",
                     json_from_number(result->rms_px), "params", params, "sigma", sigma,
                     "cam_from_rig", json_from_pose(&result->cam_from_rig));
}

static json_t *solve_json(const rayfit_solve_report *solve, bool with_times)
{
    json_t *out =
        json_pack("{so so si ss ss}", "initial_cost", json_from_number(solve->initial_cost),
                  "final_cost", json_from_number(solve->final_cost), "num_iters", solve->num_iters,
                  "termination", solve->termination, "linear_solver", solve->linear_solver);
    json_t *steps = json_array();
    for (int i = 0; i <= solve->num_iters; i++) {
        const rayfit_trace_point *point = &solve->trace[i];
        steps = json_with_item(steps, with_times ? json_pack("[ff]", point->seconds, point->cost)
                                                 : json_real(point->cost));
    }
    return json_with(out, with_times ? "trace" : "costs", steps);
}

static json_t *report_json(const rayfit_result *result, const rayfit_timing *timing)
{
    json_t *findings = json_array(), *cameras = json_array(), *views = json_array();
    for (size_t i = 0; i < result->finding_count; i++)
        findings = json_with_item(findings, json_pack("{ss ss}", "code", result->findings[i].code,
                                                      "message", result->findings[i].message));
    for (size_t i = 0; i < result->camera_count; i++)
        cameras = json_with_item(cameras, camera_json(&result->cameras[i]));
    for (const rayfit_view_result *view = result->views; view < result->views + result->view_count;
         view++)
        views = json_with_item(views, json_pack("{ss so so}", "name", view->name, "rms_px",
                                                json_from_number(view->rms_px), "rig_from_target",
                                                json_from_pose(&view->rig_from_target)));
    json_t *out = json_pack(
        "{ss si ss ss so so s{sIsI} so so}", "format", "rayfit-result", "version", REPORT_VERSION,
        "workflow", result->workflow, "verdict", rayfit_verdict_name(result->verdict), "findings",
        findings, "rms_px", json_from_number(result->rms_px), "observations", "used",
        (json_int_t)result->observations_used, "rejected",
        (json_int_t)result->observations_rejected, "cameras", cameras, "views", views);
    if (result->solve.termination)
        out = json_with(out, "solve", solve_json(&result->solve, timing));
    if (!timing) return out;
    return json_with(out, "timing",
                     json_pack("{sf sf sf sf sf}", "read", timing->read, "detect", timing->detect,
                               "solve", timing->solve, "assess", timing->assess, "write",
                               timing->write));
}

char *rayfit_result_json(const rayfit_result *result, const rayfit_timing *timing)
{
    return result ? json_to_text(report_json(result, timing)) : NULL;
}

rayfit_status rayfit_result_write(const rayfit_result *result, const char *path,
                                  rayfit_error *error)
{
    if (!result) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the result is null");
    return json_write(report_json(result, NULL), path, error);
}
