#include "calibrate/stations.h"

#include "assess/robot_limits.h"
#include "base/quantile.h"
#include "calibrate/screen.h"

#include <stdio.h>

static double closing_angle(const board_extent *extent, const chain_fit *fit, pose a, pose b)
{
    const pose expected = pose_multiply(pose_inverse(pose_multiply(a, fit->x)), fit->y);
    double sum = 0;
    for (int k = 0; k < 4; k++) {
        double corner[3] = {extent->centre[0] + (k % 2 ? 1 : -1) * extent->half[0],
                            extent->centre[1] + (k / 2 ? 1 : -1) * extent->half[1]},
               seen[3];
        pose_apply(&b, corner, seen);
        scale3(fit->scale, corner, corner);
        pose_apply(&expected, corner, corner);
        normalize3(corner);
        normalize3(seen);
        sum += pow(distance3(corner, seen), 2);
    }
    return fmin(sqrt(sum / 4), 2);
}

closure close_stations(job *job, const stations *stations, bool trims)
{
    enum { ROUNDS = 3 };
    const size_t n = stations->count, most = trims && n > 5 ? MIN(n / 3, (n - 5) / 2) : 0;
    closure out = {INFINITY, 1, NEW(&job->scratch, double, n)};
    double *sorted = NEW(&job->scratch, double, n), limit = INFINITY;
    pose *a = NEW(&job->scratch, pose, n), *b = NEW(&job->scratch, pose, n);
    for (size_t round = 1; !job->scratch.failed && round <= (most ? ROUNDS + 1 : 1); round++) {
        size_t kept = 0;
        for (size_t i = 0; i < n; i++) {
            a[kept] = stations->a[i];
            b[kept] = stations->b[i];
            kept += out.angles[i] <= limit;
        }
        /* The few views that turn about a second axis are needed, however badly they fit. */
        chain_fit fit;
        if ((round > 1 &&
             handeye_spread(a, kept).angle < handeye_spread(stations->a, n).angle / 4) ||
            !handeye_fit(a, b, kept, &fit))
            break;
        for (size_t i = 0; i < n; i++)
            sorted[i] = out.angles[i] =
                closing_angle(&job->rig->extent, &fit, stations->a[i], stations->b[i]);
        out = (closure){median_of(sorted, n), handeye_scale(a, b, kept, &fit.x), out.angles, fit};
        const size_t dropped = MIN((most * round + ROUNDS - 1) / ROUNDS, most);
        limit = quantile_of(sorted, n, ((double)(n - dropped) - 0.5) / (double)n);
    }
    return out;
}

short_text explain_scale(double scale)
{
    static const struct {
        double scale;
        const char *cause;
    } units[] = {{1000, "give pose_unit mm"},
                 {0.001, "give pose_unit m, or if the board is in millimetres give it in metres"},
                 {100, "convert the positions from centimetres"},
                 {0.01, "convert the board from centimetres"},
                 {1 / 0.0254, "convert the positions from inches"},
                 {0.0254, "convert the board from inches"}};
    short_text out = {""};
    if (fabs(scale - 1) >= POOR_SCALE)
        snprintf(out.text, sizeof out.text,
                 "measure the squares, since the robot's motion implies a board %.4g times the "
                 "given size",
                 scale);
    for (int i = 0; i < COUNT_OF(units); i++)
        if (fabs(scale / units[i].scale - 1) < 0.05)
            snprintf(out.text, sizeof out.text,
                     "%s, since the robot moves %.4g times as far as the board", units[i].cause,
                     scale);
    return out;
}

static bool disagrees(const closure *closure, size_t station)
{
    return closure->angles[station] > fmax(7 * closure->typical, POOR_CHAIN);
}

static rayfit_status refuse(job *job, const stations *stations, const closure *given)
{
    short_text views = {""};
    for (size_t i = 0; i < stations->count; i++)
        if (given->angles[i] > USELESS_CHAIN)
            list_append(&views, job->rig->views[stations->views[i]].name);
    const short_text scale = explain_scale(given->scale);
    const bool mostly_fits = given->typical < USELESS_CHAIN;
    return calibration_fail(
        job->calibration, "robot_mismatch", "The robot's poses do not fit the views%s%s. %s%s%s%s",
        scale.text[0] ? ": " : "", scale.text,
        !views.text[0]  ? ""
        : scale.text[0] ? "Even then, these views disagree with their poses: "
                        : "These views disagree with their poses: ",
        views.text, views.text[0] ? ". " : "",
        !views.text[0] && mostly_fits ? "Then they fit."
        : mostly_fits
            ? "Check that each is paired with its own pose."
            : "No other mount, unit, angle order, direction or pairing fits either. Check that "
              "the board or camera stayed put, and that the poses are of these photos.");
}

rayfit_status screen_stations(job *job, stations *stations)
{
    if (stations->count < 4) return RAYFIT_OK;
    const closure given = close_stations(job, stations, true);
    if (job->scratch.failed) return FAIL_MEMORY(job->error);
    const char *reading = find_other_reading(job, stations, &given);
    if (job->scratch.failed) return FAIL_MEMORY(job->error);
    if (reading)
        return calibration_fail(
            job->calibration, "robot_mismatch",
            "The robot's poses do not fit the views as they were read. %s Nothing was changed.",
            reading);
    if (!(given.typical < 2 * USELESS_CHAIN && fabs(given.scale - 1) < USELESS_SCALE))
        return refuse(job, stations, &given);
    for (size_t i = 0; !screens_corners(job) && stations->count > 6 && i < stations->count; i++)
        if (disagrees(&given, i) && given.angles[i] > 5 * USELESS_CHAIN)
            return refuse(job, stations, &given);
    size_t kept = 0;
    for (size_t i = 0; i < stations->count; i++) {
        rig_view *view = &job->rig->views[stations->views[i]];
        view->misfits_robot = screens_corners(job) && stations->count > 6 && disagrees(&given, i);
        view->is_placed = !view->misfits_robot;
        stations->a[kept] = stations->a[i];
        stations->b[kept] = stations->b[i];
        stations->views[kept] = stations->views[i];
        kept += view->is_placed;
    }
    stations->count = kept;
    return RAYFIT_OK;
}
