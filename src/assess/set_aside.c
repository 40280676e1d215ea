/* The findings that list what a calibration did not use, or should not have. */
#include "assess/assessment.h"
#include "assess/offenders.h"
#include "assess/outliers.h"

#include <stdio.h>

/* As MANY_OUTLIERS, for whole boards and stripes. */
#define MANY_VIEWS 0.25

static short_text board_label(const rig *rig, const board *board, uint32_t lost)
{
    short_text label;
    const int used =
        snprintf(label.text, sizeof label.text, "%.100s/%.100s", rig->cameras[board->camera].name,
                 view_name(rig->capture, board->seen->view));
    if (lost) snprintf(label.text + used, sizeof label.text - used, " (%u)", lost);
    return label;
}

static void note_points(const assessment *assessment, bool of_stripes)
{
    const rig *rig = assessment->rig;
    offenders boards = {0};
    size_t lost = 0, all = 0;
    for (const board *board = rig->boards; board < rig->boards + rig->board_count; board++) {
        const uint32_t count = of_stripes ? board->seen->stripe_count : board->seen->count,
                       kept = of_stripes ? board->kept_stripe.count : board->kept.count;
        if (!board->is_placed || kept == 0) continue;
        all += count;
        lost += count - kept;
        if (kept < count) ADD_OFFENDER(&boards, board_label(rig, board, count - kept).text);
    }
    const bool is_many = !of_stripes && (double)lost > MANY_OUTLIERS * (double)all;
    if (lost)
        result_note(assessment->result, is_many ? RAYFIT_WEAK : RAYFIT_GOOD,
                    of_stripes ? "stripe_points_set_aside" : "corners_set_aside",
                    "%zu of %zu %s and were set aside: %s.%s", lost, all,
                    of_stripes ? "stripe points are off their line or off the board,"
                               : "corners are far off,",
                    boards.list.text,
                    is_many ? " That is too many for slips: check the detector and the lens model."
                            : "");
}

static void note_misfits(const assessment *assessment)
{
    const rig *rig = assessment->rig;
    offenders of[MISFIT_SKIPPED + 1] = {0}, stripes = {0}, poses = {0};
    size_t stripe_count = 0;
    for (const board *board = rig->boards; board < rig->boards + rig->board_count; board++) {
        if (board->misfit) ADD_OFFENDER(&of[board->misfit], board_label(rig, board, 0).text);
        stripe_count += board->is_placed && board->seen->stripe_count;
        if (board->is_placed && board->seen->stripe_count && board->kept_stripe.count == 0)
            ADD_OFFENDER(&stripes, board_label(rig, board, 0).text);
    }
    for (const rig_view *view = rig->views; view < rig->views + rig->view_count; view++)
        if (view->misfits_robot) ADD_OFFENDER(&poses, view->name);
    const rayfit_verdict verdict =
        (double)(of[MISFIT_LENS].count + of[MISFIT_RIG].count) > MANY_VIEWS * rig->board_count
            ? RAYFIT_WEAK
            : RAYFIT_GOOD;
    if (of[MISFIT_SKIPPED].count)
        result_note(assessment->result, RAYFIT_GOOD, "views_skipped",
                    "These boards were left out as asked: %s.", of[MISFIT_SKIPPED].list.text);
    if (of[MISFIT_LENS].count)
        result_note(assessment->result, verdict, "bad_views",
                    "These boards fit the lens far worse than the others, and were set aside: %s. "
                    "Look for blur, a board that moved, or corners in the wrong order.",
                    of[MISFIT_LENS].list.text);
    if (of[MISFIT_RIG].count)
        result_note(assessment->result, verdict, "views_out_of_step",
                    "These boards are not where the other cameras see them, and were set aside: "
                    "%s. Check that the photos of one view are of the same moment.",
                    of[MISFIT_RIG].list.text);
    if (stripes.count)
        result_note(assessment->result,
                    (double)stripes.count > MANY_VIEWS * (double)stripe_count ? RAYFIT_WEAK
                                                                              : RAYFIT_GOOD,
                    "bad_stripes",
                    "These stripes miss the plane of the others, and were set aside: %s. Check "
                    "that each lies on the board, and that the board stayed put.",
                    stripes.list.text);
    if (poses.count)
        result_note(assessment->result, RAYFIT_WEAK, "bad_poses",
                    "These views disagree with their robot poses, and were set aside: %s. Check "
                    "that each is paired with its own pose, and that the robot stood still.",
                    poses.list.text);
}

static void check_outliers(const assessment *assessment)
{
    const rayfit_result *shown = &assessment->result->shown;
    if (assessment->resists_corners || assessment->screens ||
        !(shown->errors.max > fmax(5, 25 * shown->uncertainty.corner_noise_px)))
        return;
    const rayfit_corner_residual *worst = shown->corners;
    while (!worst->used || worst->error_px != shown->errors.max)
        worst++;
    result_note(assessment->result, RAYFIT_WEAK, "outliers",
                "Point %u of camera %s in view %s is %.1f px off. Remove wrong corners, or use the "
                "loss auto.",
                worst->feature, shown->cameras[worst->camera].name, shown->views[worst->view].name,
                worst->error_px);
}

static void check_unused(const assessment *assessment)
{
    const rig *rig = assessment->rig;
    short_text unplaced = {""}, unpaired = {""};
    bool *is_explained = NEW(assessment->scratch, bool, rig->view_count);
    if (!is_explained) return;
    for (const board *board = rig->boards; board < rig->boards + rig->board_count; board++)
        is_explained[board->view] |= board->misfit || rig->views[board->view].misfits_robot;
    for (uint32_t v = 0; v < rig->view_count; v++) {
        if (assessment->result->shown.handeye.mount && !rig->views[v].base_from_gripper)
            list_append(&unpaired, rig->views[v].name);
        else if (!rig->views[v].is_placed && !is_explained[v] &&
                 assessment->views[v].errors.count == 0)
            list_append(&unplaced, rig->views[v].name);
    }
    if (unplaced.text[0])
        result_note(assessment->result, RAYFIT_GOOD, "views_set_aside",
                    "Set aside, since no camera sees 4 corners there that are not on one line "
                    "(stripes need corners under the same view name): %s.",
                    unplaced.text);
    if (unpaired.text[0])
        result_note(assessment->result, RAYFIT_WEAK, "views_without_pose",
                    "Set aside for having no robot pose: %s.", unpaired.text);
}

static void check_numbering(const assessment *assessment)
{
    const rig *rig = assessment->rig;
    short_text lists[NUMBERING_UNSETTLED + 1] = {0};
    for (const board *board = rig->boards; board < rig->boards + rig->board_count; board++) {
        if (board->numbering == NUMBERING_GIVEN ||
            (board->numbering == NUMBERING_CHANGED && board->seen->origin == ORIGIN_FREE))
            continue;
        list_append(&lists[board->numbering], board_label(rig, board, 0).text);
    }
    if (lists[NUMBERING_CHANGED].text[0])
        result_note(
            assessment->result, RAYFIT_GOOD, "renumbered",
            "These boards were numbered from another corner than the rest, and now agree: %s.",
            lists[NUMBERING_CHANGED].text);
    if (lists[NUMBERING_UNSETTLED].text[0])
        result_note(assessment->result, RAYFIT_GOOD, "parts_set_aside",
                    "Set aside, since it is not certain which part of the board they show: %s.",
                    lists[NUMBERING_UNSETTLED].text);
}

void note_set_aside(const assessment *assessment)
{
    check_outliers(assessment);
    note_misfits(assessment);
    note_points(assessment, false);
    note_points(assessment, true);
    check_unused(assessment);
    check_numbering(assessment);
}
