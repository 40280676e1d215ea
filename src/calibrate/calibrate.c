#include "assess/assess.h"
#include "calibrate/calibration.h"

static rayfit_status set_up_camera(calibration *job, uint32_t number)
{
    const camera_options *wanted = &job->options->camera;
    const rayfit_capture *capture = job->rig.capture;
    rig_camera *camera = &job->rig.cameras[number];
    camera->lens =
        (lens_type){wanted->model == MODEL_AUTO ? LENS_OPENCV5 : (lens_model)wanted->model};
    camera->size =
        wanted->size[0] ? (image_size){wanted->size[0], wanted->size[1]} : capture->sizes[number];
    camera->cam_from_rig = POSE_IDENTITY;
    if (camera->size.width == 0)
        return FAIL(job->error, RAYFIT_ERR_ARGUMENT,
                    "camera %s has no image size: give size as WxH", camera_name(capture, number));
    for (size_t i = 0; i < wanted->fix.count; i++) {
        const int parameter = lens_find_parameter(camera->lens, wanted->fix.words[i]);
        if (parameter < 0)
            return FAIL(job->error, RAYFIT_ERR_ARGUMENT,
                        "fix: the model %s has no parameter \"%s\"",
                        lens_descriptions[camera->lens.model].name, wanted->fix.words[i]);
        if (parameter <= FY)
            return FAIL(job->error, RAYFIT_ERR_ARGUMENT,
                        "fix: a focal length has no value to be held at");
        camera->fixed[parameter] = true;
    }
    return RAYFIT_OK;
}

static rayfit_status run(calibration *job)
{
    rig *rig = &job->rig;
    const rayfit_capture *capture = rig->capture;
    if (capture->corner_count == 0)
        return RESULT_FAIL(job->result, "too_few_views", "There are no corners.");
    if (capture->cameras.count > 1)
        return FAIL(job->error, RAYFIT_ERR_ARGUMENT,
                    "the corners are of %u cameras; calibrate one at a time",
                    capture->cameras.count);
    rig->camera_sightings = BUCKETS_BY(&job->memory, capture->sightings, camera,
                                       capture->sighting_count, capture->cameras.count);
    rig->cameras = NEW(&job->memory, rig_camera, capture->cameras.count);
    rig->cam_from_target = NEW(&job->memory, pose, capture->sighting_count);
    rig->is_used = NEW(&job->memory, bool, capture->sighting_count);
    if (job->memory.failed) return FAIL_MEMORY(job->error);
    for (uint32_t s = 0; s < capture->sighting_count; s++)
        rig->cam_from_target[s] = POSE_IDENTITY;
    TRY(set_up_camera(job, 0));
    TRY(assess_capture(rig, job->result));
    return fit_camera(job, 0);
}

rayfit_status calibrate(const rayfit_capture *capture, const rayfit_options *options,
                        result *result, rayfit_error *error)
{
    rayfit_error cause = {""};
    calibration job = {options, result, &cause, .clock_start = clock_seconds(), .rig = {capture}};
    job.pool = options_pool(options, capture->corner_count);
    const rayfit_status status = run(&job);
    if (status == RAYFIT_ERR_DATA && !result->first_failure)
        result_note(result, RAYFIT_FAILED, "bad_start", "%s.", cause.message);
    result->shown.timing.solve = clock_seconds() - job.clock_start;
    if (status == RAYFIT_OK) assess_calibration(&job.rig, job.solver, (block_ref){0, 0}, result);
    solver_destroy(job.solver);
    pool_destroy(job.pool);
    arena_release(&job.memory);
    result->shown.timing.assess = clock_seconds() - job.clock_start - result->shown.timing.solve;
    return status == RAYFIT_OK ? status : FAIL(error, status, "%s", cause.message);
}
