/* From a calibration to its result. */
#include "assess/assessment.h"
#include "model/describe.h"

static void copy_log(const rayfit_calibration *calibration, result *result)
{
    arena *arena = &result->memory;
    rayfit_stage_report *stages = NEW(arena, rayfit_stage_report, calibration->log_count);
    for (size_t i = 0; i < calibration->log_count && !arena->failed; i++) {
        const rayfit_stage_report *entry = &calibration->log[i];
        const size_t points = (size_t)entry->solve.num_iters + 1;

        stages[i] = (rayfit_stage_report){
            entry->stage, entry->camera ? arena_string(arena, entry->camera) : NULL, entry->solve};
        stages[i].solve.trace = COPY_OF(arena, entry->solve.trace, points);
        stages[i].solve.termination = arena_string(arena, entry->solve.termination);
        stages[i].solve.linear_solver = arena_string(arena, entry->solve.linear_solver);
        result->shown.solve = stages[i].solve;
    }
    result->shown.stages = stages;
    result->shown.stage_count = calibration->log_count;
}

void assess_calibration(const rayfit_calibration *calibration, const solved_problem *solved,
                        arena *scratch, result *result)
{
    assessment assessment = {&calibration->rig, solved, calibration->next - 1, scratch, result};
    const stage_options *last = &calibration->options->stages[assessment.stage];
    assessment.resists_corners = loss_or(last->reprojection_loss, last->loss).kind != LOSS_NONE;
    assessment.resists_stripes = loss_or(last->laser_loss, last->loss).kind != LOSS_NONE;
    assessment.weighs_plainly = true;
    assessment.screens =
        sets_aside(calibration->options->stages[0].reprojection_loss, calibration->options->stages);
    for (const stage_options *stage = calibration->options->stages; stage <= last; stage++)
        assessment.weighs_plainly &=
            loss_or(stage->reprojection_loss, stage->loss).kind == LOSS_NONE &&
            stage->reprojection_weight == 1;
    for (uint32_t b = 0; b < assessment.rig->board_count; b++)
        assessment.weighs_plainly &= !assessment.rig->boards[b].seen->weights;
    copy_log(calibration, result);
    if (!describe_rig(assessment.rig, assessment.stage, result, &assessment.cameras,
                      &assessment.views))
        return;
    measure_errors(&assessment);
    if (!result->memory.failed && !scratch->failed) measure_spread(&assessment);
    if (result->memory.failed || scratch->failed) return;
    /* Causes come before what follows from them. */
    if (result->shown.handeye.mount) check_robot(&assessment);
    check_fits(&assessment);
    measure_uncertainty(&assessment);
    for (uint32_t c = 0; c < assessment.rig->camera_count; c++) {
        measure_lens(&assessment, c);
        measure_laser(&assessment, c);
    }
    note_set_aside(&assessment);
    if (result->shown.verdict != RAYFIT_FAILED) assess_convergence(&result->shown.solve, result);
}
