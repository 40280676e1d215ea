#include "formats/report.h"

#include "camera/lens.h"
#include "lie/vec3.h"

static json_t *errors_json(const rayfit_errors *errors, bool with_histogram)
{
    json_t *out =
        json_pack("{sI so so so}", "corners", (json_int_t)errors->count, "rms_px",
                  json_from_number(errors->rms), "mean_px", json_from_number(errors->mean),
                  "max_px", json_from_number(errors->max));
    if (!with_histogram) return out;
    json_t *counts = json_array();
    for (int i = 0; i < COUNT_OF(errors->histogram); i++)
        counts = json_with_item(counts, json_integer((json_int_t)errors->histogram[i]));
    return json_with(out, "histogram",
                     json_pack("{s[iiii] so}", "edges_px", 1, 2, 5, 10, "counts", counts));
}

static json_t *plane_json(const rayfit_plane *plane)
{
    return json_pack("{so so}", "normal", json_from_numbers(plane->normal, 3), "distance",
                     json_from_number(plane->distance));
}

static json_t *pose_sigma_json(const rayfit_pose_sigma *sigma)
{
    return json_pack("{so so}", "translation_mm", json_from_numbers(sigma->translation_mm, 3),
                     "rotation_deg", json_from_numbers(sigma->rotation_deg, 3));
}

static bool has_sigma(const rayfit_pose_sigma *sigma)
{
    return norm3(sigma->translation_mm) + norm3(sigma->rotation_deg) > 0;
}

static json_t *held_json(const rayfit_model_trial *trial)
{
    json_t *out = json_array();
    for (int i = 0; i < RAYFIT_PARAMETER_LIMIT; i++)
        if (trial->held >> i & 1)
            out = json_with_item(out, json_string(rayfit_camera_parameter_name(&trial->camera, i)));
    return out;
}

json_t *trials_json(const rayfit_model_trial *trials, size_t count)
{
    json_t *out = json_array();
    for (const rayfit_model_trial *trial = trials; count && trial < trials + count; trial++)
        out = json_with_item(
            out, json_pack("{ss so ss sb sf sf so}", "model", trial->camera.model, "held",
                           held_json(trial), "outcome", outcome_names[trial->outcome], "one_to_one",
                           trial->is_one_to_one, "rms_px", trial->rms_px, "held_out_px",
                           trial->held_out_px, "params",
                           json_from_numbers(trial->camera.params,
                                             (size_t)lens_size(camera_lens(&trial->camera)))));
    return out;
}

static json_t *projection_json(const rayfit_projection_map *map)
{
    json_t *rows = json_array();
    for (int row = 0; row < RAYFIT_MAP_ROWS; row++)
        rows = json_with_item(rows, json_from_numbers(map->sigma_px[row], RAYFIT_MAP_COLUMNS));
    return json_pack("{ss* so so so}", "next_view", map->next_view, "seen_px",
                     json_from_number(map->seen_px), "worst_px", json_from_number(map->worst_px),
                     "grid_px", rows);
}

static json_t *laser_json(const rayfit_laser_result *laser)
{
    json_t *range = json_array();
    for (const rayfit_height_error *at = laser->range;
         at < laser->range + COUNT_OF(laser->range) && at->distance_m > 0; at++)
        range = json_with_item(range, json_pack("{so so so}", "distance_m",
                                                json_from_number(at->distance_m), "sigma_m",
                                                json_from_number(at->sigma_m), "per_pixel_m",
                                                json_from_number(at->per_pixel_m)));
    return json_with_all(plane_json(&laser->in_camera),
                         json_pack("{so sI so so so so so}", "in_rig", plane_json(&laser->in_rig),
                                   "points", (json_int_t)laser->count, "rms_m",
                                   json_from_number(laser->rms_m), "rms_px",
                                   json_from_number(laser->rms_px), "height_rms_m",
                                   json_from_number(laser->height_rms_m), "angle_deg",
                                   json_from_number(laser->angle_deg), "height_error", range));
}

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
    json_t *out = json_pack("{ss ss sb s[ii] si so so so}", "name", result->name, "model",
                            camera->model, "tilted", camera->tilted, "size", camera->width,
                            camera->height, "views", result->views, "params", params, "sigma",
                            sigma, "cam_from_rig", json_from_pose(&result->cam_from_rig));
    if (result->errors.count) out = json_with_all(out, errors_json(&result->errors, true));
    if (has_sigma(&result->cam_from_rig_sigma))
        out = json_with(out, "cam_from_rig_sigma", pose_sigma_json(&result->cam_from_rig_sigma));
    if (result->valid_radius_px > 0)
        out = json_with(out, "valid_radius_px", json_from_number(result->valid_radius_px));
    if (result->trial_count)
        out = json_with(out, "models", trials_json(result->trials, result->trial_count));
    if (result->projection)
        out = json_with(out, "projection_sigma", projection_json(result->projection));
    return result->laser.count ? json_with(out, "laser", laser_json(&result->laser)) : out;
}

static json_t *view_json(const rayfit_result *result, const rayfit_view_result *view)
{
    json_t *out = json_pack("{ss so}", "name", view->name, "rig_from_target",
                            json_from_pose(&view->rig_from_target));
    if (view->errors.count) out = json_with_all(out, errors_json(&view->errors, false));
    if (view->chain_rms_px > 0)
        out = json_with(out, "chain_rms_px", json_from_number(view->chain_rms_px));
    if (result->handeye.sigma_px > 0)
        out = json_with(out, "robot_correction", json_from_numbers(view->robot_correction, 6));
    if (view->covariance[0] > 0)
        out = json_with(out, "covariance",
                        json_from_numbers(view->covariance, COUNT_OF(view->covariance)));
    return out;
}

static json_t *handeye_json(const rayfit_handeye_result *handeye)
{
    json_t *out = json_pack("{ss so so so}", "mount", handeye->mount,
                            handeye_key(handeye->mount, false), json_from_pose(&handeye->rig),
                            handeye_key(handeye->mount, true), json_from_pose(&handeye->target),
                            "chain_rms_px", json_from_number(handeye->chain_rms_px));
    if (has_sigma(&handeye->rig_sigma) || has_sigma(&handeye->target_sigma))
        out = json_with(out, "sigma",
                        json_pack("{so so}", handeye_key(handeye->mount, false),
                                  pose_sigma_json(&handeye->rig_sigma),
                                  handeye_key(handeye->mount, true),
                                  pose_sigma_json(&handeye->target_sigma)));
    if (handeye->sigma_px == 0) return out;
    return json_with(out, "robot_noise",
                     json_pack("{sf sf sf}", "rot_sigma", handeye->rot_sigma, "trans_sigma",
                               handeye->trans_sigma, "sigma_px", handeye->sigma_px));
}

static json_t *names_json(rayfit_names names)
{
    json_t *out = json_array();
    for (size_t i = 0; i < names.count; i++)
        out = json_with_item(out, json_string(names.names[i]));
    return out;
}

static json_t *square_json(const double *matrix, size_t n)
{
    json_t *rows = matrix ? json_array() : json_null();
    for (size_t i = 0; matrix && i < n; i++)
        rows = json_with_item(rows, json_from_numbers(matrix + i * n, n));
    return rows;
}

static json_t *uncertainty_json(const rayfit_uncertainty *uncertainty)
{
    const size_t n = uncertainty->free.count;
    return json_pack("{ss so so so so so so so so so}", "status", uncertainty->status, "culprits",
                     names_json(uncertainty->culprits), "held", names_json(uncertainty->held),
                     "started", names_json(uncertainty->started), "corner_noise_px",
                     json_from_number(uncertainty->corner_noise_px), "stripe_noise_px",
                     json_from_number(uncertainty->stripe_noise_px), "inflation",
                     json_from_number(uncertainty->inflation), "free",
                     names_json(uncertainty->free), "covariance",
                     square_json(uncertainty->covariance, n), "correlation",
                     square_json(uncertainty->correlation, n));
}

/* One entry for each board that lost corners, and for each stripe that lost points. */
static json_t *set_aside_json(const rayfit_result *result)
{
    json_t *out = json_array();
    for (int of_stripes = 0; of_stripes < 2; of_stripes++) {
        json_t *points = NULL;
        uint32_t last[2] = {0};
        for (size_t i = 0;
             out && i < (of_stripes ? result->stripe_point_count : result->corner_count); i++) {
            const rayfit_corner_residual *corner = of_stripes ? NULL : &result->corners[i];
            const rayfit_stripe_residual *point = of_stripes ? &result->stripe_points[i] : NULL;
            if (of_stripes ? point->used : corner->used) continue;
            const uint32_t camera = of_stripes ? point->camera : corner->camera,
                           view = of_stripes ? point->view : corner->view;
            if (!points || camera != last[0] || view != last[1]) {
                points = json_array();
                out = json_with_item(out,
                                     json_pack("{ss ss so}", "camera", result->cameras[camera].name,
                                               "view", result->views[view].name,
                                               of_stripes ? "stripe_points" : "points", points));
            }
            memcpy(last, (uint32_t[]){camera, view}, sizeof last);
            if (out &&
                json_array_append_new(
                    points, json_integer(of_stripes ? point->feature : corner->feature)) != 0)
                out = json_with_item(out, NULL);
        }
    }
    return out;
}

static json_t *outliers_json(const rayfit_result *result)
{
    json_t *out = json_array();
    for (const rayfit_outlier *row = result->outliers;
         row && row < result->outliers + result->outlier_count; row++)
        out = json_with_item(out, json_pack("{sI sI sI so}", "observation",
                                            (json_int_t)row->observation, "image",
                                            (json_int_t)row->image, "point", (json_int_t)row->point,
                                            "error_px", json_from_number(row->error_px)));
    return out;
}

static json_t *solve_json(const rayfit_solve_report *solve, bool with_times)
{
    json_t *steps = json_array();
    for (const rayfit_trace_point *point = solve->trace; point <= solve->trace + solve->num_iters;
         point++)
        steps = json_with_item(steps, with_times ? json_pack("[ff]", point->seconds, point->cost)
                                                 : json_real(point->cost));
    json_t *out =
        json_pack("{sf sf si ss sb ss sI sI so}", "initial_cost", solve->initial_cost, "final_cost",
                  solve->final_cost, "num_iters", solve->num_iters, "termination",
                  solve->termination, "converged", solve->converged, "linear_solver",
                  solve->linear_solver, "residuals", (json_int_t)solve->residuals, "unknowns",
                  (json_int_t)solve->unknowns, with_times ? "trace" : "costs", steps);
    if (solve->pcg_iterations)
        out = json_with(out, "pcg_iterations", json_integer((json_int_t)solve->pcg_iterations));
    return with_times
               ? json_with_all(out, json_pack("{sf sf sI}", "pcg_seconds", solve->pcg_seconds,
                                              "predicted_bytes", solve->predicted_bytes,
                                              "reduced_bytes", (json_int_t)solve->reduced_bytes))
               : out;
}

json_t *stage_json(const rayfit_stage_report *stage)
{
    return json_with_all(json_pack("{ss ss*}", "stage", stage->stage, "camera", stage->camera),
                         solve_json(&stage->solve, false));
}

static json_t *calibration_json(const rayfit_result *result)
{
    json_t *out = json_object(), *views = json_array(), *stripes = json_array(),
           *stages = json_array();
    for (size_t i = 0; i < result->view_count; i++)
        views = json_with_item(views, view_json(result, &result->views[i]));
    for (const rayfit_stripe_line *line = result->stripes;
         line && line < result->stripes + result->stripe_count; line++)
        stripes = json_with_item(stripes, json_pack("{ss ss so}", "camera",
                                                    result->cameras[line->camera].name, "view",
                                                    result->views[line->view].name, "line",
                                                    json_from_numbers(line->line, 3)));
    for (size_t i = 0; i < result->stage_count; i++)
        stages = json_with_item(stages, stage_json(&result->stages[i]));
    if (result->handeye.mount) out = json_with(out, "handeye", handeye_json(&result->handeye));
    if (result->is_bent)
        out = json_with(out, "board",
                        json_pack("{so so}", "bend_m", json_from_numbers(result->bend_m, 2),
                                  "sigma_m", json_from_numbers(result->bend_sigma_m, 2)));
    if (result->corner_count + result->stripe_point_count)
        out = json_with(out, "set_aside", set_aside_json(result));
    if (result->errors.count) out = json_with(out, "errors", errors_json(&result->errors, true));
    if (result->uncertainty.status)
        out = json_with(out, "uncertainty", uncertainty_json(&result->uncertainty));
    return json_with_all(
        out, json_pack("{so so so}", "views", views, "stripes", stripes, "stages", stages));
}

static json_t *photos_json(const rayfit_result *result)
{
    json_t *out = json_array();
    for (const rayfit_photo_result *photo = result->photos;
         photo < result->photos + result->photo_count; photo++)
        out = json_with_item(out, json_pack("{ss ss si si ss*}", "camera", photo->camera, "view",
                                            photo->view, "points", photo->points, "stripe_points",
                                            photo->stripe_points, "reason", photo->reason));
    return out;
}

static json_t *analysis_json(const rayfit_analysis *analysis)
{
    json_t *out = json_pack(
        "{ss sI sI so ss*}", "gauge", analysis->gauge, "components",
        (json_int_t)analysis->components, "freedoms", (json_int_t)analysis->freedoms, "sigma_px",
        json_from_number(analysis->sigma_px), "covariance_gauge", analysis->covariance_gauge);
    if (!analysis->spectrum_of) return out;
    return json_with(
        out, "spectrum",
        json_pack("{ss sI so}", "of", analysis->spectrum_of, "null",
                  (json_int_t)analysis->null_count, "eigenvalues",
                  json_from_numbers(analysis->eigenvalues, analysis->eigenvalue_count)));
}

json_t *report_json(const rayfit_result *result, const rayfit_timing *timing)
{
    json_t *findings = json_array(), *cameras = json_array();
    for (size_t i = 0; i < result->finding_count; i++)
        findings = json_with_item(
            findings, json_pack("{ss ss ss}", "code", result->findings[i].code, "verdict",
                                rayfit_verdict_name(result->findings[i].verdict), "message",
                                result->findings[i].message));
    for (size_t i = 0; i < result->camera_count; i++)
        cameras = json_with_item(cameras, camera_json(&result->cameras[i]));
    json_t *out = json_pack("{ss si ss ss so so s{sIsI} so}", "format", REPORT_FORMAT, "version",
                            REPORT_VERSION, "workflow", result->workflow, "verdict",
                            rayfit_verdict_name(result->verdict), "findings", findings, "rms_px",
                            json_from_number(result->rms_px), "observations", "used",
                            (json_int_t)result->observations_used, "rejected",
                            (json_int_t)result->observations_rejected, "cameras", cameras);
    if (result->camera_count) out = json_with_all(out, calibration_json(result));
    if (result->analysis.gauge) out = json_with(out, "analysis", analysis_json(&result->analysis));
    if (result->analysis.gauge) out = json_with(out, "set_aside", outliers_json(result));
    if (result->photo_count) out = json_with(out, "photos", photos_json(result));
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
