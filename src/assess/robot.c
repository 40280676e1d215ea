/* Whether the robot's poses agree with what its cameras see. */
#include "assess/assessment.h"
#include "assess/robot_limits.h"
#include "base/quantile.h"
#include "geometry/handeye.h"

static double implied_scale(const assessment *assessment, __typeof__(handeye_scale) *estimate)
{
    const rig *rig = assessment->rig;
    pose *a = NEW(assessment->scratch, pose, rig->view_count),
         *b = NEW(assessment->scratch, pose, rig->view_count);
    const pose x = rig_pose(rig, HANDEYE_BLOCK),
               w = rig->mount == EYE_IN_HAND ? x : pose_inverse(x);
    size_t count = 0;
    for (uint32_t v = 0; b && v < rig->view_count; v++) {
        if (assessment->views[v].errors.count == 0) continue;
        a[count] = rig->mount == EYE_IN_HAND ? *rig->views[v].base_from_gripper
                                             : pose_inverse(*rig->views[v].base_from_gripper);
        b[count++] = rig->rig_from_target[v];
    }
    return count ? estimate(a, b, count, &w) : 1;
}

double offset_by_scale(const assessment *assessment)
{
    return fabs(implied_scale(assessment, handeye_likely_scale) - 1) *
           working_distance(assessment->rig);
}

/* Those that are several times further off than most, or else the worst. */
static short_text disagreeing_views(const assessment *assessment)
{
    const rayfit_view_result *views = assessment->views;
    double *errors = NEW(assessment->scratch, double, assessment->rig->view_count), worst = 0;
    size_t count = 0;
    for (uint32_t v = 0; errors && v < assessment->rig->view_count; v++)
        if (views[v].chain_rms_px > 0) worst = fmax(worst, errors[count++] = views[v].chain_rms_px);
    const double limit = fmin(3 * median_of(errors, count), worst);
    short_text list = {""};
    for (uint32_t v = 0; v < assessment->rig->view_count; v++)
        if (views[v].errors.count && !(views[v].chain_rms_px < limit))
            list_append(&list, views[v].name);
    return list;
}

/* Corrections absorb real errors, so the chain is judged without them. */
void check_robot(const assessment *assessment)
{
    const rayfit_result *shown = &assessment->result->shown;
    const double squared_fit =
        assessment->rig->noise.pixels ? 0 : pow(fit_px(assessment, &shown->errors), 2);
    const double excess =
        sqrt(fmax(pow(shown->handeye.chain_rms_px, 2) - pow(shown->rms_px, 2), 0) + squared_fit);
    const double angle =
        isnan(shown->handeye.chain_rms_px)
            ? INFINITY
            : excess / shown->cameras[assessment->rig->reference].camera.params[FX];

    const double scale = implied_scale(assessment, handeye_scale), slack = fabs(scale - 1);
    size_t poses = 0;
    for (uint32_t v = 0; v < assessment->rig->view_count; v++)
        poses += assessment->views[v].errors.count > 0;
    if (poses < 5)
        result_note(assessment->result, RAYFIT_WEAK, "few_poses",
                    "Only %zu robot poses: a wrong mount or pose format can fit so few. Add more.",
                    poses);
    if (slack >= POOR_SCALE)
        result_note(assessment->result, slack < USELESS_SCALE ? RAYFIT_WEAK : RAYFIT_FAILED,
                    "robot_mismatch",
                    "The robot's motion implies a board %.4g times the given size, which moves the "
                    "hand-eye offset by about %.2g mm. Measure the squares.",
                    scale, 1e3 * slack * working_distance(assessment->rig));
    if (!(angle < POOR_CHAIN))
        result_note(assessment->result, angle < USELESS_CHAIN ? RAYFIT_WEAK : RAYFIT_FAILED,
                    "robot_mismatch",
                    "Through the robot's poses the corners are %.3g px off, or %.0f mrad, most of "
                    "all in %s. Check that each pose is paired with its view, that the robot stood "
                    "still, and that nothing slipped.",
                    shown->handeye.chain_rms_px, 1e3 * angle, disagreeing_views(assessment).text);
}
