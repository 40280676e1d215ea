/* A board in front of one camera. */
#include "model/capture.h"
#include "camera/project.h"
#include "lie/pose.h"
#include "model/options.h"
#include "model/result.h"
#include "simulate/noise.h"

#include <rayfit/simulate.h>
#include <stdio.h>

enum { COLUMNS = 13, ROWS = 9, WIDTH = 1280, HEIGHT = 960 };
#define PITCH 0.04

static pose random_board_pose(random_source *random)
{
    double turn[3], centre[3];
    random_uniform3(random, 0.5, turn);
    random_uniform3(random, 0.2, centre);
    centre[2] += 0.8;
    const pose centred = {{0, 0, 0, 1}, {-PITCH * (COLUMNS - 1) / 2, -PITCH * (ROWS - 1) / 2, 0}};
    return pose_multiply(pose_from_vectors(turn, centre), centred);
}

static rayfit_status observe(const rayfit_camera *camera, const rayfit_view_result *view,
                             const simulation_options *wanted, random_source *random,
                             rayfit_capture *capture, rayfit_error *error)
{
    sighting *sighting = NULL;
    TRY(capture_sighting(capture, "cam0", view->name, &sighting, error));
    capture->sizes[0] = (image_size){WIDTH, HEIGHT};
    for (uint32_t row = 0; row < ROWS; row++) {
        for (uint32_t column = 0; column < COLUMNS; column++) {
            corner corner = {{PITCH * column, PITCH * row, 0}};
            double local[3];
            pose_apply(&view->rig_from_target, corner.board, local);
            lens_project((lens_type){lens_find_model(camera->model)}, camera->params, 1, local,
                         corner.pixel);
            for (int k = 0; k < 2; k++)
                corner.pixel[k] += random_normal(random, wanted->noise_px);
            if (random_uniform(random, 0, 1) < wanted->outliers)
                displace_pixel(random, 10, 30, corner.pixel);
            if (corner.pixel[0] >= 0 && corner.pixel[0] <= WIDTH - 1 && corner.pixel[1] >= 0 &&
                corner.pixel[1] <= HEIGHT - 1)
                TRY(capture_add_corner(capture, sighting, row * COLUMNS + column, &corner, error));
        }
    }
    return RAYFIT_OK;
}

static rayfit_status simulate(const rayfit_options *options, rayfit_capture *capture, result *truth,
                              rayfit_error *error)
{
    const simulation_options *wanted = &options->simulation;
    rayfit_camera_result *camera = NEW(&truth->memory, rayfit_camera_result, 1);
    rayfit_view_result *views = NEW(&truth->memory, rayfit_view_result, wanted->views);
    if (truth->memory.failed) return FAIL_MEMORY(error);
    const lens_type lens = {
        options->camera.model == MODEL_AUTO ? LENS_OPENCV5 : (lens_model)options->camera.model};
    *camera = (rayfit_camera_result){"cam0",
                                     {lens_descriptions[lens.model].name, WIDTH, HEIGHT},
                                     .views = wanted->views,
                                     .cam_from_rig = POSE_IDENTITY};
    memcpy(camera->camera.params, (double[]){1000, 990, 645, 475, -0.12, 0.04, 0.001, -0.0005, 0},
           lens_size(lens) * sizeof(double));
    truth->shown.cameras = camera;
    truth->shown.camera_count = 1;
    truth->shown.views = views;
    random_source random = {(uint64_t)wanted->seed};
    for (int v = 0; v < wanted->views; v++) {
        views[truth->shown.view_count++] = (rayfit_view_result){
            arena_format(&truth->memory, "view%02d", v + 1), random_board_pose(&random)};
        if (truth->memory.failed) return FAIL_MEMORY(error);
        TRY(observe(&camera->camera, &views[v], wanted, &random, capture, error));
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_simulate_capture(const rayfit_options *options, rayfit_capture **out,
                                      rayfit_result **truth, rayfit_error *error)
{
    if (!out || !truth) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    *truth = NULL;
    rayfit_options defaults;
    *out = rayfit_capture_create();
    result *result = *out ? result_create("planar_intrinsics") : NULL;
    const rayfit_status status =
        result
            ? result_deliver(result,
                             simulate(options_or_defaults(options, &defaults), *out, result, error),
                             truth, error)
            : FAIL_MEMORY(error);
    if (status == RAYFIT_OK) return status;
    rayfit_capture_destroy(*out);
    *out = NULL;
    return status;
}
