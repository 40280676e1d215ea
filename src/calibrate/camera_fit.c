/* One camera on its own: its lens, and a pose for each board. */
#include "calibrate/calibration.h"
#include "factors/reprojection.h"

enum { LENS_SET, POSE_SET };

static problem camera_problem(calibration *job, uint32_t number)
{
    rig *rig = &job->rig;
    rig_camera *camera = &rig->cameras[number];
    const uint32_t *numbers = rig->camera_sightings.items + rig->camera_sightings.begin[number];
    const uint32_t count =
        rig->camera_sightings.begin[number + 1] - rig->camera_sightings.begin[number];
    block_set *sets = NEW(&job->memory, block_set, 2);
    reprojection *context = NEW(&job->memory, reprojection, 1);
    batch *batches = NEW(&job->memory, batch, count);
    block_ref *blocks = NEW(&job->memory, block_ref, (size_t)2 * count);
    problem problem = {sets, 2, batches, 0};
    if (job->memory.failed) return problem;

    *context = (reprojection){camera->lens, {.count = 1}};
    sets[LENS_SET] = (block_set){"lens", MANIFOLD_VECTOR, lens_size(camera->lens),
                                 1,      camera->params,  camera->fixed};
    sets[POSE_SET] = (block_set){"board",
                                 MANIFOLD_POSE_RIGHT,
                                 POSE_SIZE,
                                 rig->capture->sighting_count,
                                 (double *)rig->cam_from_target,
                                 .eliminate = true};
    for (uint32_t i = 0; i < count; i++, blocks += 2) {
        if (!rig->is_used[numbers[i]]) continue;
        const sighting *sighting = &rig->capture->sightings[numbers[i]];
        blocks[0] = (block_ref){LENS_SET, 0};
        blocks[1] = (block_ref){POSE_SET, numbers[i]};
        batches[problem.batch_count++] = (batch){&corner_reprojection,
                                                 context,
                                                 blocks,
                                                 2,
                                                 job->options->solver.loss,
                                                 1,
                                                 .count = sighting->count,
                                                 .data = (const double *)sighting->corners};
    }
    return problem;
}

static rayfit_status run(calibration *job, uint32_t camera, const solver_settings *settings)
{
    problem *kept = NEW(&job->memory, problem, 1);
    const problem problem = camera_problem(job, camera);
    if (job->memory.failed) return FAIL_MEMORY(job->error);
    *kept = problem;
    solver_destroy(job->solver);
    TRY(solver_create(kept, settings, &job->solver, job->error));
    return solver_run(job->solver, &job->result->memory, &job->result->shown.solve, job->error);
}

rayfit_status fit_camera(calibration *job, uint32_t camera)
{
    const uint32_t count =
        job->rig.camera_sightings.begin[camera + 1] - job->rig.camera_sightings.begin[camera];
    corner_sample *samples = NEW(&job->memory, corner_sample, count);
    if (!samples) return FAIL_MEMORY(job->error);
    TRY(start_camera(job, camera, samples));

    bool has_stopping_rule = false;
    solver_settings settings =
        options_solver_settings(job->options, &job->options->solver, &has_stopping_rule);
    settings.clock_start = job->clock_start;
    settings.pool = job->pool;
    if (!has_stopping_rule) settings.within_sigmas = 0.01;
    return run(job, camera, &settings);
}
