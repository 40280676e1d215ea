/* What a true rig observes. Pixel noise is uniform, within sqrt(3) sigma. */
#include "base/text.h"
#include "camera/project.h"
#include "model/describe.h"
#include "simulate/noise.h"
#include "simulate/true_rig.h"

#include <rayfit/simulate.h>
#include <stdio.h>

enum { STRIPE_POINTS = 60 };

static const workflow_shape shapes[] = {
    {"planar_intrinsics", "camera"},
    {"single_cam_handeye", "handeye", .has_robot = true},
    {"rig_extrinsics", "rig", .is_rig = true},
    {"rig_handeye", "rig-handeye", true, true},
    {"laserline_device", "laser", .has_laser = true},
    {"rig_laserline_device", "rig-laser", true, false, true},
    {"rig_handeye_laserline", "rig-handeye-laser", true, true, true},
};

typedef struct simulator {
    const simulation_options *wanted;
    rayfit_capture *capture;
    target target;
    rig rig;
    random_source random;
    rayfit_error *error;
} simulator;

/* False for a point outside the image. */
static bool observe(simulator *self, uint32_t number, const double on_board[3], bool is_outlier,
                    double pixel[2])
{
    const rig *rig = &self->rig;
    const uint32_t camera = rig->boards[number].camera;
    double local[3];
    pose_apply(&rig->cam_from_target[number], on_board, local);
    lens_project(rig->cameras[camera].lens, rig_values(rig, camera, PART_LENS), 1, local, pixel);
    for (int k = 0; k < 2; k++)
        pixel[k] += sqrt(3) * self->wanted->noise_px * random_uniform(&self->random, -1, 1);
    if (is_outlier) displace_pixel(&self->random, 10, 30, pixel);
    const image_size size = rig->cameras[camera].size;
    /* Far off the axis, distortion folds points back into the image. */
    return hypot(local[0], local[1]) < 1.3 * local[2] && pixel[0] >= 0 &&
           pixel[0] <= size.width - 1 && pixel[1] >= 0 && pixel[1] <= size.height - 1;
}

static rayfit_status observe_corners(simulator *self, uint32_t number, sighting *seen)
{
    const target *target = &self->target;
    size_t left = (size_t)target_point_count(target),
           outliers = (size_t)ceil(self->wanted->outliers * (double)left);
    for (int place = 0; place < target->columns * target->rows; place++) {
        const int column = place % target->columns, row = place / target->columns,
                  point = target_point(target, column, row);
        if (point < 0) continue;
        corner corner;
        target_to_board(target, (double[]){target_line(target, column), target_line(target, row)},
                        corner.board);
        const bool is_outlier = random_index(&self->random, left--) < outliers;
        outliers -= is_outlier;
        if (observe(self, number, corner.board, is_outlier, corner.pixel))
            TRY(capture_add_corner(self->capture, seen, (uint32_t)point, &corner, 1, self->error));
    }
    return RAYFIT_OK;
}

/* The plane cuts the board in the line a X + b Y + c = 0, which is sampled along its longer side.
 */
static rayfit_status observe_stripe(simulator *self, uint32_t number, sighting *seen)
{
    const rig *rig = &self->rig;
    const double *normal = rig_values(rig, seen->camera, PART_NORMAL);
    double line[3];
    rotation_apply(pose_inverse(rig->cam_from_target[number]).rotation, normal, line);
    line[2] = dot3(normal, rig->cam_from_target[number].translation) +
              *rig_values(rig, seen->camera, PART_DISTANCE);
    const double extent[2] = {self->target.pitch * (self->target.columns - 1),
                              self->target.pitch * (self->target.rows - 1)};
    const int along = fabs(line[0]) > fabs(line[1]), across = !along;
    for (int i = 0; i < STRIPE_POINTS; i++) {
        double point[3] = {0}, pixel[2];
        point[along] = extent[along] * i / (STRIPE_POINTS - 1);
        point[across] = -(line[along] * point[along] + line[2]) / line[across];
        if (point[across] >= 0 && point[across] <= extent[across] &&
            observe(self, number, point, false, pixel))
            TRY(capture_add_stripe_point(self->capture, seen, pixel, 1, self->error));
    }
    return RAYFIT_OK;
}

static rayfit_status observe_robot(simulator *self, uint32_t view)
{
    double slip[TWIST_SIZE];
    random_normal3(&self->random, self->wanted->robot_noise, slip);
    random_normal3(&self->random, self->wanted->robot_noise, slip + 3);
    const pose reported = pose_multiply(true_robot_pose(&self->rig, view), pose_exp(slip));
    return capture_add_robot_pose(self->capture, (robot_pose){self->rig.views[view].name, reported},
                                  self->error);
}

static rayfit_status name_sightings(simulator *self, uint32_t cameras)
{
    if ((double)cameras * self->wanted->views * target_point_count(&self->target) > CORNER_LIMIT)
        return FAIL(self->error, RAYFIT_ERR_ARGUMENT, "that is more than %d corners", CORNER_LIMIT);
    for (uint32_t c = 0; c < cameras; c++) {
        for (int v = 0; v < self->wanted->views; v++) {
            char camera[24], view[24];
            snprintf(camera, sizeof camera, "cam%u", c);
            snprintf(view, sizeof view, "view%02d", v + 1);
            sighting *seen = NULL;
            TRY(capture_sighting(self->capture, camera, view, &seen, self->error));
        }
    }
    return RAYFIT_OK;
}

static rayfit_status simulate(const workflow_shape *shape, const rayfit_options *options,
                              rayfit_capture *capture, result *truth, rayfit_error *error)
{
    simulator self = {&options->simulation, capture, simulated_target(options),
                      .random = {hash_mix((uint64_t)options->simulation.seed)}, .error = error};
    rig *rig = &self.rig;
    TRY(name_sightings(&self, !shape->is_rig ? 1 : (uint32_t)fmax(2, self.wanted->cameras)));
    TRY(rig_create(rig, capture, options, &truth->memory, error));
    for (uint32_t c = 0; c < rig->camera_count; c++)
        if (rig->cameras[c].lens.tilted &&
            lens_describe(rig->cameras[c].lens)->projection != PERSPECTIVE)
            return FAIL(error, RAYFIT_ERR_ARGUMENT, "a fisheye cannot have a tilted sensor");
    invent_cameras(rig, shape, options, &self.random);
    invent_views(rig, shape, &self.target, &self.random);
    for (uint32_t b = 0; b < rig->board_count; b++) {
        sighting *seen = &capture->sightings[b];
        capture->sizes[seen->camera] = rig->cameras[seen->camera].size;
        rig->cameras[seen->camera].has_stripes = shape->has_laser;
        TRY(observe_corners(&self, b, seen));
        if (shape->has_laser) TRY(observe_stripe(&self, b, seen));
    }
    for (uint32_t v = 0; shape->has_robot && v < rig->view_count; v++)
        TRY(observe_robot(&self, v));
    rayfit_camera_result *cameras = NULL;
    rayfit_view_result *views = NULL;
    if (!describe_rig(rig, STAGE_JOINT, truth, &cameras, &views)) return FAIL_MEMORY(error);
    for (uint32_t b = 0; b < rig->board_count; b++) {
        cameras[rig->boards[b].camera].views++;
        cameras[rig->boards[b].camera].laser.count += capture->sightings[b].stripe_count;
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_simulate_capture(const char *workflow, const rayfit_options *options,
                                      rayfit_capture **out, rayfit_result **truth,
                                      rayfit_error *error)
{
    if (!workflow || !out || !truth) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    *truth = NULL;
    *out = NULL;
    const workflow_shape *shape = shapes;
    short_text known = {""};
    for (; shape < shapes + COUNT_OF(shapes) && !same_word(workflow, shape->name) &&
           !same_word(workflow, shape->short_name);
         shape++)
        list_append(&known, shape->short_name);
    if (shape == shapes + COUNT_OF(shapes))
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "cannot simulate \"%s\": the calibrations are %s",
                    workflow, known.text);
    rayfit_options defaults;
    *out = rayfit_capture_create();
    result *result = *out ? result_create(shape->name) : NULL;
    const rayfit_status status =
        result ? result_deliver(
                     result,
                     simulate(shape, options_or_defaults(options, &defaults), *out, result, error),
                     truth, error)
               : FAIL_MEMORY(error);
    if (status == RAYFIT_OK) return status;
    rayfit_capture_destroy(*out);
    *out = NULL;
    return status;
}
