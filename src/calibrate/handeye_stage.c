/* Ties the rig to the robot: the closed form, then a solve through the robot's poses. */
#include "base/small_matrix.h"
#include "calibrate/numbering.h"
#include "calibrate/stations.h"
#include "geometry/average.h"

static bool holds_an_offset(const job *job)
{
    for (uint32_t block = HANDEYE_BLOCK; block <= TARGET_BLOCK; block++)
        if (memchr(constraints_of(job->rig, job->options, job->stage, block).fixed + 3, true, 3))
            return true;
    return false;
}

static bool turns_at_all(const job *job, const stations *stations)
{
    double widest = 0;
    for (size_t i = 0; i < stations->count; i++)
        widest =
            fmax(widest, pose_angle(pose_multiply(pose_inverse(stations->a[0]), stations->a[i])));
    return widest >= job->options->min_motion_angle_deg * M_PI / 180;
}

/* Moves W along what the motion leaves free, until the offsets that the user gave hold. */
static void meet_offsets(const job *job, const stations *stations, const motion_spread *spread,
                         pose *w)
{
    const pose now[2] = {flipped_unless(stations->in_hand, *w),
                         pose_multiply(pose_multiply(stations->a[0], *w), stations->b[0])};
    double normal[9] = {1e-9, 0, 0, 0, 1e-9, 0, 0, 0, 1e-9}, shift[3] = {0};
    for (int k = 0; k < 3; k++) {
        const double unit[3] = {k == 0, k == 1, k == 2};
        double rows[2][3], across[3];
        rotation_apply(stations->in_hand ? POSE_IDENTITY.rotation : w->rotation, unit,
                       rows[HANDEYE_BLOCK]);
        scale3(stations->in_hand ? 1 : -1, rows[HANDEYE_BLOCK], rows[HANDEYE_BLOCK]);
        rotation_apply(pose_inverse(stations->a[0]).rotation, unit, rows[TARGET_BLOCK]);
        for (int block = HANDEYE_BLOCK; block <= TARGET_BLOCK; block++)
            if (job->rig->blocks[block].is_given[3 + k])
                small_add_row(3, rows[block],
                              job->rig->blocks[block].values[3 + k] - now[block].translation[k],
                              normal, shift);
        cross3(unit, spread->axis, across);
        scale3(1e3 * turns_at_all(job, stations), across, across);
        small_add_row(3, across, 0, normal, shift);
    }
    if (small_solve(3, normal, shift)) add_scaled3(w->translation, 1, shift, w->translation);
}

static rayfit_status refuse_motion(job *job, const stations *stations, const motion_spread *spread)
{
    /* What the gripper carries is the offset that a user can measure. */
    const char *block = stations->in_hand ? "handeye" : "target";
    if (!turns_at_all(job, stations))
        return calibration_fail(
            job->calibration, "one_axis",
            "The robot does not turn, which leaves the offset from the gripper free in all three "
            "directions. Add poses that turn by 20 degrees or more about two axes, or measure the "
            "offset and give it with start and fix, as %s.x, %s.y and %s.z.",
            block, block, block);
    double axis[3];
    rotation_apply(stations->in_hand ? POSE_IDENTITY.rotation : stations->a[0].rotation,
                   spread->axis, axis);
    const char along = (char)('x' + largest_coordinate3(axis));
    return calibration_fail(job->calibration, "one_axis",
                            "The robot turns about one axis at most, (%.2f, %.2f, %.2f) in the "
                            "gripper's frame, which leaves the offset along it free. "
                            "Add poses that turn about another axis, or measure that offset and "
                            "give it: start %s.%c:METRES and fix %s.%c.",
                            axis[0], axis[1], axis[2], block, along, block, along);
}

/* Poses spread evenly over an angle have an RMS of 0.29 of it. */
static bool has_two_axes(const job *job, const motion_spread *spread)
{
    return spread->angle > fmax(0.29 * job->options->min_motion_angle_deg * M_PI / 180, 1e-6);
}

static rayfit_status find_handeye(job *job, const stations *stations)
{
    pose w;
    const motion_spread spread = handeye_spread(stations->a, stations->count);
    if (!has_two_axes(job, &spread) && !holds_an_offset(job))
        return refuse_motion(job, stations, &spread);
    if (!(has_two_axes(job, &spread) ? handeye_solve : handeye_solve_degenerate)(
            stations->a, stations->b, stations->count, &w))
        return calibration_fail(job->calibration, "robot_mismatch",
                                "The robot's motion does not match the board's. Check mount, "
                                "pose_format, and that each pose is paired with its view.");
    if (!has_two_axes(job, &spread)) meet_offsets(job, stations, &spread, &w);
    stage_suggest_pose(job, HANDEYE_BLOCK, flipped_unless(stations->in_hand, w));
    return RAYFIT_OK;
}

static bool turns_like_the_board(const stations *stations)
{
    return handeye_spread(stations->b, stations->count).angle <
           3 * handeye_spread(stations->a, stations->count).angle + 0.03;
}

/* Misread angles can hide a second axis, so other readings come before that complaint. */
static rayfit_status check_poses(job *job, stations *stations)
{
    const motion_spread spread = handeye_spread(stations->a, stations->count);
    if (has_two_axes(job, &spread)) return screen_stations(job, stations);
    return stations->count > 5 && !turns_like_the_board(stations) ? screen_stations(job, stations)
                                                                  : RAYFIT_OK;
}

/* Each view closes the chain. `stations->b` is used up. */
static rayfit_status close_chain(job *job, const stations *stations)
{
    const rig *rig = job->rig;
    double *scratch = NEW(&job->scratch, double, stations->count);
    if (!scratch) return FAIL_MEMORY(job->error);
    if (parameters_are_given(&rig->blocks[TARGET_BLOCK])) {
        const pose y = rig_pose(rig, TARGET_BLOCK);
        for (size_t i = 0; i < stations->count; i++)
            stations->b[i] = pose_multiply(pose_multiply(pose_inverse(stations->a[i]), y),
                                           pose_inverse(stations->b[i]));
        stage_suggest_pose(
            job, HANDEYE_BLOCK,
            flipped_unless(stations->in_hand, pose_average(stations->b, stations->count, scratch)));
        return RAYFIT_OK;
    }
    const pose w = flipped_unless(stations->in_hand, rig_pose(rig, HANDEYE_BLOCK));
    for (size_t i = 0; i < stations->count; i++)
        stations->b[i] = pose_multiply(pose_multiply(stations->a[i], w), stations->b[i]);
    stage_suggest_pose(job, TARGET_BLOCK, pose_average(stations->b, stations->count, scratch));
    return RAYFIT_OK;
}

/* Views that show only a part of the board are shifted to where the robot puts it. */
static rayfit_status add_parts(job *job, const bool *is_whole, size_t whole_count)
{
    rig *rig = job->rig;
    /* So few views fit the closed form too well to show its error. */
    double slip = whole_count < 5 ? INFINITY : 0;
    for (const board *board = rig->boards; board < rig->boards + rig->board_count; board++)
        if (board->is_placed && is_whole[board->view] && rig->views[board->view].is_placed)
            slip = fmax(slip, slip_between(board, rig->rig_from_target[board->view],
                                           rig_through_robot(rig, board->view, POSE_IDENTITY)));
    board_shape shape;
    if (!board_shape_of(job, &shape)) return FAIL_MEMORY(job->error);
    for (uint32_t b = 0; b < rig->board_count; b++) {
        board *board = &rig->boards[b];
        pose move;
        if (board->seen->origin != ORIGIN_FREE || is_whole[board->view] ||
            !rig->views[board->view].is_placed)
            continue;
        if (board->is_placed &&
            place_part(board, rig->rig_from_target[board->view],
                       rig_through_robot(rig, board->view, POSE_IDENTITY), slip, &move))
            renumber_board(job, &shape, b, move);
        else
            board->numbering = NUMBERING_UNSETTLED;
    }
    return RAYFIT_OK;
}

rayfit_status run_handeye(job *job)
{
    rig *rig = job->rig;
    stations stations = {
        NEW(&job->scratch, pose, rig->view_count), NEW(&job->scratch, pose, rig->view_count),
        NEW(&job->scratch, uint32_t, rig->view_count), 0, rig->mount == EYE_IN_HAND};
    uint32_t *views = stations.views;
    bool *is_whole = NEW(&job->scratch, bool, rig->view_count), has_parts = false;
    if (job->scratch.failed) return FAIL_MEMORY(job->error);
    for (const board *board = rig->boards; board < rig->boards + rig->board_count; board++) {
        is_whole[board->view] |= board->is_placed && board->seen->origin != ORIGIN_FREE;
        has_parts |= board->seen->origin == ORIGIN_FREE;
    }
    for (uint32_t v = 0; v < rig->view_count; v++) {
        rig->views[v].is_placed = rig->views[v].base_from_gripper != NULL;
        if (is_whole[v] && rig->views[v].is_placed) views[stations.count++] = v;
    }
    TRY(settle_views(job, views, stations.count));
    for (size_t i = 0; i < stations.count; i++) {
        stations.a[i] = flipped_unless(stations.in_hand, *rig->views[views[i]].base_from_gripper);
        stations.b[i] = rig->rig_from_target[views[i]];
    }
    const bool has_start = parameters_are_given(&rig->blocks[HANDEYE_BLOCK]) ||
                           parameters_are_given(&rig->blocks[TARGET_BLOCK]);
    if (stations.count < (has_start ? 1 : 3))
        return calibration_fail(job->calibration, "too_few_poses",
                                "Only %zu views have both a %sboard and a robot pose, and 3 are "
                                "needed. Poses pair with "
                                "views by name, or by the number in the name.",
                                stations.count, has_parts ? "whole " : "");
    TRY(check_poses(job, &stations));
    if (!has_start) TRY(find_handeye(job, &stations));
    TRY(close_chain(job, &stations));
    if (has_parts) TRY(add_parts(job, is_whole, stations.count));
    rig_follow_robot(rig);
    return stage_refine(job);
}
