/* A result for a person to read. */
#include "cli.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double length_of(const double v[3])
{
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

/* Two digits, and never an exponent for a large one. */
static int print_sigma(const char *before, double sigma, const char *after)
{
    return printf(sigma < 10 ? "%s%.2g%s" : "%s%.0f%s", before, sigma, after);
}

static void print_pose(const char *name, const rayfit_pose *pose, const rayfit_pose_sigma *sigma)
{
    const double *t = pose->translation, *q = pose->rotation;
    if (isnan(t[0]) || (length_of(t) == 0 && length_of(q) == 0)) return;
    printf("  %s: xyz %.5f %.5f %.5f m", name, t[0], t[1], t[2]);
    if (length_of(sigma->translation_mm) > 0)
        print_sigma(" +- ", length_of(sigma->translation_mm), " mm");
    printf("\n  %*s  xyzw %.5f %.5f %.5f %.5f", (int)strlen(name), "", q[0], q[1], q[2], q[3]);
    if (length_of(sigma->rotation_deg) > 0)
        print_sigma(" +- ", length_of(sigma->rotation_deg), " deg");
    putchar('\n');
}

static void print_parameters(const rayfit_camera_result *result)
{
    enum { PER_LINE = 4, WIDTH = 24 };
    const rayfit_camera *camera = &result->camera;
    for (int i = 0; rayfit_camera_parameter_name(camera, i); i++) {
        int width = printf("  %s %.*f", rayfit_camera_parameter_name(camera, i), i < 4 ? 2 : 5,
                           camera->params[i]);
        if (result->sigma[i] > 0) width += print_sigma(" +- ", result->sigma[i], "");
        if (i % PER_LINE == PER_LINE - 1 || !rayfit_camera_parameter_name(camera, i + 1))
            putchar('\n');
        else
            printf("%*s", width < WIDTH ? WIDTH - width : 0, "");
    }
}

/* Each model once: in the form that was chosen, or else in the first that was tried. */
static void print_trials(const rayfit_camera_result *result)
{
    const rayfit_model_trial *end = result->trials + result->trial_count;
    int width = printf("  held-out px:");
    for (const rayfit_model_trial *trial = result->trials; trial < end; trial++) {
        const bool is_chosen = trial->outcome == RAYFIT_TRIAL_CHOSEN;
        bool is_shown = true;
        for (const rayfit_model_trial *other = result->trials; !is_chosen && other < end; other++)
            is_shown &= strcmp(other->camera.model, trial->camera.model) != 0 ||
                        (other >= trial && other->outcome != RAYFIT_TRIAL_CHOSEN);
        if (!is_shown) continue;
        if (width > 76) width = printf("\n%14s", "");
        width += printf(is_chosen ? "  [%s %.3f%s]" : "  %s %.3f%s", trial->camera.model,
                        trial->held_out_px, trial->is_one_to_one ? "" : " folds");
    }
    putchar('\n');
}

static void print_projection(const rayfit_projection_map *map, bool advises)
{
    print_sigma("  projection: +- ", map->seen_px, " px where corners were seen");
    if (isinf(map->worst_px))
        puts(", and unknown in places");
    else
        print_sigma(", and ", map->worst_px, " px at worst\n");
    if (map->next_view && advises) printf("  %s\n", map->next_view);
}

static void print_laser(const rayfit_laser_result *laser)
{
    const double *normal = laser->in_camera.normal;
    printf("  laser: normal %.5f %.5f %.5f, distance %.5f m; RMS %.3f mm, %.3f px\n", normal[0],
           normal[1], normal[2], laser->in_camera.distance, 1e3 * laser->rms_m, laser->rms_px);
    if (!(laser->range[0].distance_m > 0)) return;
    printf("  heights: RMS %.3f mm", 1e3 * laser->height_rms_m);
    for (int i = 0; i < 3; i++) {
        print_sigma(i ? ", " : "; +- ", 1e3 * laser->range[i].sigma_m, " mm");
        printf(" at %.3g m", laser->range[i].distance_m);
    }
    putchar('\n');
}

static void print_camera(const rayfit_camera_result *result, bool is_in_rig, bool advises)
{
    const rayfit_camera *camera = &result->camera;
    printf("\n%s: %s%s, %dx%d, %d boards", result->name, camera->model,
           camera->tilted ? ", tilted" : "", camera->width, camera->height, result->views);
    if (is_in_rig && result->errors.count) printf(", RMS %.4f px", result->errors.rms);
    putchar('\n');
    print_parameters(result);
    if (result->trial_count) print_trials(result);
    if (result->projection) print_projection(result->projection, advises);
    if (is_in_rig) print_pose("cam_from_rig", &result->cam_from_rig, &result->cam_from_rig_sigma);
    if (result->laser.count) print_laser(&result->laser);
}

static void print_handeye(const rayfit_handeye_result *handeye)
{
    const bool in_hand = strcmp(handeye->mount, "eye-in-hand") == 0;
    printf("\n%s", handeye->mount);
    if (!isnan(handeye->chain_rms_px))
        printf(": RMS %.3f px through the poses as given", handeye->chain_rms_px);
    if (handeye->sigma_px > 0)
        printf("; robot noise %.2f mrad, %.2f mm", 1e3 * handeye->rot_sigma,
               1e3 * handeye->trans_sigma);
    putchar('\n');
    print_pose(in_hand ? "gripper_from_rig" : "rig_from_base", &handeye->rig, &handeye->rig_sigma);
    print_pose(in_hand ? "base_from_target" : "gripper_from_target", &handeye->target,
               &handeye->target_sigma);
}

static void print_board_and_noise(const rayfit_result *result)
{
    if (result->is_bent) {
        printf("the board is bent by %.3g mm along X and %.3g mm along Y", 1e3 * result->bend_m[0],
               1e3 * result->bend_m[1]);
        print_sigma(" (+- ", 1e3 * result->bend_sigma_m[0], "");
        print_sigma(", ", 1e3 * result->bend_sigma_m[1], ")\n");
    }
    if (result->uncertainty.inflation > 1.5)
        printf(
            "the views differ by more than their noise, which raised sigmas by up to %.1f times\n",
            result->uncertainty.inflation);
}

static void print_photos(const rayfit_result *result, const rayfit_timing *timing)
{
    const rayfit_photo_result *end = result->photos + result->photo_count;
    for (const rayfit_photo_result *first = result->photos, *photo = first; first < end;
         first = photo) {
        size_t boards = 0, points = 0, stripes = 0;
        for (; photo < end && strcmp(photo->camera, first->camera) == 0; photo++) {
            boards += photo->points > 0;
            stripes += photo->stripe_points > 0;
            points += (size_t)photo->points;
        }
        printf("%s: a board in %zu of %td photos, with %zu points", first->camera, boards,
               photo - first, points);
        printf(stripes ? " and %zu stripes\n" : "\n", stripes);
    }
    printf("read in %.3g s, searched in %.3g s\n", timing->read, timing->detect);
}

static void print_analysis(const rayfit_analysis *analysis)
{
    if (analysis->covariance_gauge)
        printf("covariance in the %s gauge, for a noise of %.3g px\n", analysis->covariance_gauge,
               analysis->sigma_px);
    if (analysis->null_count < analysis->eigenvalue_count)
        printf(
            "%zu of the %s system's %zu eigenvalues are zero; the others run from %.3g to %.3g\n",
            analysis->null_count, analysis->spectrum_of, analysis->eigenvalue_count,
            analysis->eigenvalues[analysis->null_count],
            analysis->eigenvalues[analysis->eigenvalue_count - 1]);
}

void print_summary(const rayfit_result *result, const rayfit_timing *timing)
{
    const rayfit_solve_report *solve = &result->solve;
    if (result->photo_count) print_photos(result, timing);
    if (solve->termination) {
        printf("%s: %s\n", result->workflow, rayfit_verdict_name(result->verdict));
        if (result->observations_used)
            printf("RMS %.4f px over %zu observations", result->rms_px, result->observations_used);
        if (result->observations_rejected)
            printf(" (%zu set aside)", result->observations_rejected);
        if (result->observations_used) putchar('\n');
        printf("cost %.7g -> %.7g in %d steps (%s, %s), solved in %.3g s\n", solve->initial_cost,
               solve->final_cost, solve->num_iters, solve->linear_solver, solve->termination,
               timing->solve);
    }
    print_analysis(&result->analysis);
    print_board_and_noise(result);
    for (size_t i = 0; i < result->finding_count; i++)
        printf("%c %s\n", result->findings[i].verdict == RAYFIT_GOOD ? '-' : '!',
               result->findings[i].message);
    for (size_t i = 0; i < result->camera_count; i++)
        print_camera(&result->cameras[i], result->camera_count > 1,
                     result->verdict == RAYFIT_GOOD && result->camera_count < 3);
    if (result->handeye.mount) print_handeye(&result->handeye);
}
