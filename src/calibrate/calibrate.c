/* A workflow is the list of stages that its input calls for. */
#include "assess/assess.h"
#include "calibrate/stage.h"

#include <stdio.h>

rayfit_status rayfit_calibration_create(const rayfit_capture *capture,
                                        const rayfit_options *options, rayfit_calibration **out,
                                        rayfit_error *error)
{
    if (out) *out = NULL;
    if (!capture || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    const double start = clock_seconds();
    rayfit_calibration *calibration = NULL;
    TRY(calibration_create(options, &calibration, error));
    rayfit_error cause;
    rayfit_status status =
        rig_create(&calibration->rig, capture, calibration->options, &calibration->memory, &cause);
    if (status == RAYFIT_ERR_DATA)
        status = calibration_fail(calibration, "unpaired_poses", "%s.", cause.message);
    if (status == RAYFIT_OK && capture->sighting_count == 0)
        status = calibration_fail(calibration, "too_few_views", "There are no corners.");
    if (status == RAYFIT_ERR_MEMORY) {
        rayfit_calibration_destroy(calibration);
        return FAIL_MEMORY(error);
    }
    calibration->seconds = clock_seconds() - start;
    *out = calibration;
    return RAYFIT_OK;
}

/* Lasers against an upstream calibration: every lens, every camera's place and every view with a
 * stripe is given and fixed. */
static bool is_frozen(const rig *rig, const rayfit_options *options)
{
    if (rig->capture->stripe_count == 0 || rig->capture->robot_pose_count) return false;
    for (uint32_t b = 0; b < rig->board_count; b++) {
        const uint32_t view = rig->boards[b].view;
        const bool is_known =
            rig->views[view].is_given && view_is_fixed(rig, options, STAGE_LASER, view);
        if (rig->boards[b].seen->stripe_count && rig->boards[b].seen->count && !is_known)
            return false;
    }
    for (uint32_t block = FIRST_CAMERA_BLOCK; block < rig->block_count; block++) {
        const constraints limits = constraints_of(rig, options, STAGE_INTRINSICS, block);
        if ((block_is(block, PART_LENS) || block_is(block, PART_EXTRINSICS)) &&
            memchr(limits.fixed, false, (size_t)rig->blocks[block].size))
            return false;
    }
    return true;
}

static stage next_stage(const rayfit_calibration *calibration)
{
    const rig *rig = &calibration->rig;
    if (calibration->failure) return STAGE_COUNT;
    const bool frozen = calibration->next == STAGE_INTRINSICS ? is_frozen(rig, calibration->options)
                                                              : calibration->is_frozen;
    const bool has_stripes = rig->capture->stripe_count > 0;
    const bool applies[STAGE_COUNT] = {!frozen, !frozen && rig->camera_count > 1,
                                       rig->capture->robot_pose_count > 0, has_stripes,
                                       has_stripes && !frozen};
    stage next = calibration->next;
    while (next < STAGE_COUNT && !applies[next])
        next++;
    return next;
}

const char *rayfit_stage_name(int index)
{
    return index >= 0 && index < STAGE_COUNT ? stage_names[index] : NULL;
}

const char *rayfit_calibration_next_stage(const rayfit_calibration *calibration)
{
    return calibration ? stage_names[next_stage(calibration)] : NULL;
}

static job begin_job(rayfit_calibration *calibration, stage stage, rayfit_error *error)
{
    const rayfit_capture *capture = calibration->rig.capture;
    job job = {calibration,
               &calibration->rig,
               calibration->options,
               stage,
               .clock_start = clock_seconds() - calibration->seconds,
               .error = error};
    job.pool =
        options_pool(job.options, (capture->corner_count + capture->stripe_count) /
                                      (stage == STAGE_INTRINSICS ? capture->cameras.count : 1));
    return job;
}

static void end_job(job *job)
{
    pool_destroy(job->pool);
    arena_release(&job->scratch);
}

static rayfit_status skip_views(const job *job)
{
    short_text name;
    for (const char *rest = job->options->skip_views; rest;) {
        rest = split_text(rest, ",", &name);
        bool is_known = false;
        for (board *board = job->rig->boards; board < job->rig->boards + job->rig->board_count;
             board++) {
            char index[16];
            snprintf(index, sizeof index, "#%u", board->view);
            if (strcmp(name.text, index) != 0 &&
                strcmp(name.text, job->rig->views[board->view].name) != 0)
                continue;
            board->misfit = MISFIT_SKIPPED;
            is_known = true;
        }
        if (!is_known) return REFUSE(job->error, "skip_views: there is no view %s", name.text);
    }
    return RAYFIT_OK;
}

static rayfit_status prepare(job *job)
{
    rayfit_calibration *calibration = job->calibration;
    if (calibration->next != STAGE_INTRINSICS)
        return rules_check(job->rig, job->options, job->error);
    TRY(rules_apply(job->rig, job->options, job->error));
    TRY(skip_views(job));
    calibration->is_frozen = job->stage != STAGE_INTRINSICS;
    for (uint32_t v = 0; calibration->is_frozen && v < job->rig->view_count; v++)
        job->rig->views[v].is_placed = job->rig->views[v].is_given;
    if (calibration->is_frozen) rig_place_boards(job->rig);
    return assess_capture(calibration);
}

rayfit_status rayfit_calibration_step(rayfit_calibration *calibration, rayfit_error *error)
{
    static rayfit_status (*const stages[STAGE_COUNT])(job *) = {
        run_intrinsics, run_rig, run_handeye, run_laser, stage_refine};
    if (!calibration || next_stage(calibration) == STAGE_COUNT)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "there is no stage left to run");
    rayfit_error cause = {"out of memory"};
    job job = begin_job(calibration, next_stage(calibration), &cause);
    rayfit_status status = prepare(&job);
    if (status == RAYFIT_OK) status = stages[job.stage](&job);
    if (status == RAYFIT_ERR_DATA && !calibration->failure)
        status = calibration_fail(calibration, "bad_start",
                                  "The stage %s found no usable start (%s). Check any starting "
                                  "values, and the lens model.",
                                  stage_names[job.stage], cause.message);
    if (calibration->memory.failed) status = FAIL_MEMORY(&cause);
    if (status == RAYFIT_OK) calibration->next = job.stage + 1;
    end_job(&job);
    calibration->seconds = clock_seconds() - job.clock_start;
    return status == RAYFIT_OK
               ? status
               : FAIL(error, status, "%s",
                      status == RAYFIT_ERR_DATA ? calibration->failure : cause.message);
}

static bool determines_lenses(const solved_problem *solved)
{
    for (uint32_t c = 0; solved->covariance && c < solved->widened->camera_count; c++)
        for (int i = 0; i < lens_size(solved->widened->cameras[c].lens); i++)
            if (covariance_is_undetermined(solved->covariance,
                                           (block_ref){camera_block(c, PART_LENS), 0}, i))
                return false;
    return solved->covariance != NULL;
}

/* The uncertainty is that of the last stage's problem, at its solution. With `is_widened`, it does
 * nothing unless the views determine the wider lenses, which `is_done` tells. */
static rayfit_status assess_on(job *job, bool is_widened, result *result, bool *is_done)
{
    problem_plan plan = stage_plan(job);
    plan.holds_extrinsics = false; /* they were estimated too, so their error counts */
    stage_problem built;
    solver *solver = NULL;
    TRY(stage_problem_build(job, &plan, &built));
    TRY(stage_covariance_solver(job, &built, &solver));
    const solver_size size = solver_count(solver);
    const solved_problem solved = {job->rig,
                                   &built.problem,
                                   size.unknowns,
                                   {built.cluster_count, built.cluster_of_batch},
                                   covariance_create(solver, &job->scratch)};
    *is_done = !is_widened || (size.residuals > size.unknowns && determines_lenses(&solved));
    if (*is_done && !job->scratch.failed)
        assess_calibration(job->calibration, &solved, &job->scratch, result);
    solver_destroy(solver);
    return RAYFIT_OK;
}

static rayfit_status assess(rayfit_calibration *calibration, result *result, rayfit_error *error)
{
    job job = begin_job(calibration, calibration->next - 1, error);
    rig fork = rig_fork(job.rig, &job.scratch);
    bool is_done = false;
    job.rig = &fork;
    rayfit_status status = !job.scratch.failed && widen_lenses(&fork)
                               ? assess_on(&job, true, result, &is_done)
                               : RAYFIT_OK;
    job.rig = &calibration->rig;
    if (status == RAYFIT_OK && !is_done) status = assess_on(&job, false, result, &is_done);
    if (job.scratch.failed) status = FAIL_MEMORY(error);
    end_job(&job);
    return status;
}

rayfit_status rayfit_calibration_result(rayfit_calibration *calibration, rayfit_result **out,
                                        rayfit_error *error)
{
    if (out) *out = NULL;
    if (!calibration || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    if (!calibration->failure && calibration->next == STAGE_INTRINSICS)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "no stage has run yet");
    const double start = clock_seconds();
    result *result = result_create(rig_workflow(&calibration->rig));
    if (!result) return FAIL_MEMORY(error);
    const rayfit_capture *capture = calibration->rig.capture;
    for (size_t i = 0; i < capture->note_count; i++)
        result_note(result, RAYFIT_GOOD, capture->notes[i].code, "%s", capture->notes[i].message);
    const rayfit_status status =
        calibration->failure
            ? RESULT_FAIL(result, calibration->failure_code, "%s", calibration->failure)
            : assess(calibration, result, error);
    if (status == RAYFIT_OK && next_stage(calibration) != STAGE_COUNT)
        result_note(result, RAYFIT_WEAK, "unfinished", "The stages from %s on have not run.",
                    stage_names[next_stage(calibration)]);
    result->shown.timing =
        (rayfit_timing){.solve = calibration->seconds, .assess = clock_seconds() - start};
    return result_deliver(result, status, out, error);
}

rayfit_status rayfit_calibrate(const rayfit_capture *capture, const rayfit_options *options,
                               rayfit_result **out, rayfit_error *error)
{
    if (out) *out = NULL;
    rayfit_calibration *calibration = NULL;
    rayfit_status status = rayfit_calibration_create(capture, options, &calibration, error);
    while (status == RAYFIT_OK && rayfit_calibration_next_stage(calibration))
        status = rayfit_calibration_step(calibration, error);
    if (status == RAYFIT_OK || status == RAYFIT_ERR_DATA)
        status = rayfit_calibration_result(calibration, out, error);
    rayfit_calibration_destroy(calibration);
    return status;
}
