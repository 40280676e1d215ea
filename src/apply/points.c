/* From pixels to ideal pixels, and to points on a laser's plane. */
#include "apply/apply.h"

#include "base/text.h"
#include "camera/project.h"

enum { POINTS_PER_TASK = 4096 };

rayfit_status ideal_or_own(const rayfit_camera *camera, const rayfit_ideal *given,
                           rayfit_ideal *out, rayfit_error *error)
{
    TRY(rayfit_ideal_of(camera, out, error));
    if (!given) return RAYFIT_OK;
    *out = *given;
    const double *q = given->ideal_from_cam;
    if (given->camera.model && camera_lens(&given->camera).model == LENS_PINHOLE &&
        !given->camera.tilted && given->camera.params[FX] > 0 && given->camera.params[FY] > 0 &&
        pose_is_valid(&(pose){{q[0], q[1], q[2], q[3]}}))
        return RAYFIT_OK;
    return REFUSE(error, "an ideal camera is a pinhole, with a quaternion of unit length");
}

typedef struct point_job {
    const rayfit_camera *camera;
    lens_type lens;
    double onto_ideal[9];
    size_t count;
    const double *pixels;
    double *out;
} point_job;

static void undistort_some(void *context, size_t task, int worker)
{
    (void)worker;
    const point_job *job = context;
    const size_t end = MIN((task + 1) * POINTS_PER_TASK, job->count);
    double rays[PROJECTION_BATCH][3];
    for (size_t first = task * POINTS_PER_TASK; first < end; first += PROJECTION_BATCH) {
        const size_t count = MIN(end - first, PROJECTION_BATCH);
        lens_unproject(job->lens, job->camera->params, count, job->pixels + 2 * first,
                       (double *)rays, NULL);
        for (size_t i = 0; i < count; i++) {
            matrix3_apply(job->onto_ideal, rays[i], rays[i]);
            const double scale = rays[i][2] > 0 ? 1 / rays[i][2] : NAN;
            for (int k = 0; k < 2; k++)
                job->out[2 * (first + i) + k] = scale * rays[i][k];
        }
    }
}

rayfit_status rayfit_undistort_points(const rayfit_camera *camera, const rayfit_ideal *ideal,
                                      size_t count, const double *pixels, double *out,
                                      const rayfit_options *options, rayfit_error *error)
{
    rayfit_ideal to;
    rayfit_options defaults;
    TRY(ideal_or_own(camera, ideal, &to, error));
    if (count && (!pixels || !out)) return REFUSE(error, "a null array");
    point_job job = {camera, camera_lens(camera), .count = count, pixels};
    job.out = out;
    const double *k = to.camera.params;
    rotation_to_matrix(to.ideal_from_cam, job.onto_ideal);
    matrix3_multiply((double[]){k[FX], 0, k[CX], 0, k[FY], k[CY], 0, 0, 1}, job.onto_ideal,
                     job.onto_ideal);
    const size_t tasks = (count + POINTS_PER_TASK - 1) / POINTS_PER_TASK;
    thread_pool *pool =
        tasks > 2 ? options_task_pool(options_or_defaults(options, &defaults), tasks / 2) : NULL;
    pool_run(pool, tasks, undistort_some, &job);
    pool_destroy(pool);
    return RAYFIT_OK;
}

static rayfit_status frame_from_camera(const rayfit_camera_result *camera,
                                       const rayfit_handeye_result *handeye, const char *name,
                                       const pose *base_from_gripper, pose *out,
                                       rayfit_error *error)
{
    const int frame = find_word(name, frame_names);
    if (frame < 0) return REFUSE(error, "the frames are camera, rig, gripper and base");
    *out = frame == FRAME_CAMERA ? POSE_IDENTITY : pose_inverse(camera->cam_from_rig);
    if (!pose_is_valid(out)) return REFUSE(error, "camera %s has no pose on a rig", camera->name);
    if (frame <= FRAME_RIG) return RAYFIT_OK;
    if (!handeye || !handeye->mount)
        return REFUSE(error, "the frame %s needs a calibration with a robot", name);
    const bool in_hand = same_word(handeye->mount, "eye-in-hand");
    *out = pose_multiply(in_hand ? handeye->rig : pose_inverse(handeye->rig), *out);
    if (in_hand == (frame == FRAME_GRIPPER)) return RAYFIT_OK;
    if (!base_from_gripper || !pose_is_valid(base_from_gripper))
        return REFUSE(
            error, "the %s moves against the camera, so that frame needs the robot's pose", name);
    *out = pose_multiply(in_hand ? *base_from_gripper : pose_inverse(*base_from_gripper), *out);
    return RAYFIT_OK;
}

rayfit_status rayfit_laser_points(const rayfit_camera_result *camera,
                                  const rayfit_handeye_result *handeye, const char *frame,
                                  const rayfit_pose *base_from_gripper, size_t count,
                                  const double *pixels, double *points, rayfit_error *error)
{
    if (!camera || !frame) return REFUSE(error, "a null argument");
    if (camera->laser.count == 0) return REFUSE(error, "camera %s has no laser", camera->name);
    pose frame_from_cam;
    TRY(frame_from_camera(camera, handeye, frame, base_from_gripper, &frame_from_cam, error));
    TRY(rayfit_camera_unproject(&camera->camera, count, pixels, points, error));
    const rayfit_plane *plane = &camera->laser.in_camera;
    for (double *point = points; count && point < points + 3 * count; point += 3) {
        const double depth = -plane->distance / dot3(plane->normal, point);
        scale3(depth > 0 && isfinite(depth) ? depth : NAN, point, point);
        pose_apply(&frame_from_cam, point, point);
    }
    return RAYFIT_OK;
}
