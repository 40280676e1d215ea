/* A result for a person to read. */
#include "lie/vec3.h"

#include <rayfit/result.h>
#include <stdio.h>
#include <stdlib.h>

/* Two digits, and never an exponent for a large one. */
static int print_sigma(FILE *out, const char *before, double sigma, const char *after)
{
    return fprintf(out, sigma < 10 ? "%s%.2g%s" : "%s%.0f%s", before, sigma, after);
}

static void print_pose(FILE *out, const char *name, const rayfit_pose *pose,
                       const rayfit_pose_sigma *sigma)
{
    const double *t = pose->translation, *q = pose->rotation;
    if (isnan(t[0]) || (norm3(t) == 0 && norm3(q) == 0)) return;
    fprintf(out, "  %s: xyz %.5f %.5f %.5f m", name, t[0], t[1], t[2]);
    if (norm3(sigma->translation_mm) > 0)
        print_sigma(out, " +- ", norm3(sigma->translation_mm), " mm");
    fprintf(out, "\n  %*s  xyzw %.5f %.5f %.5f %.5f", (int)strlen(name), "", q[0], q[1], q[2],
            q[3]);
    if (norm3(sigma->rotation_deg) > 0)
        print_sigma(out, " +- ", norm3(sigma->rotation_deg), " deg");
    fputc('\n', out);
}

static void print_parameters(FILE *out, const rayfit_camera_result *result)
{
    enum { PER_LINE = 4, WIDTH = 24 };
    const rayfit_camera *camera = &result->camera;
    for (int i = 0; rayfit_camera_parameter_name(camera, i); i++) {
        int width = fprintf(out, "  %s %.*f", rayfit_camera_parameter_name(camera, i),
                            i < 4 ? 2 : 5, camera->params[i]);
        if (result->sigma[i] > 0) width += print_sigma(out, " +- ", result->sigma[i], "");
        if (i % PER_LINE == PER_LINE - 1 || !rayfit_camera_parameter_name(camera, i + 1))
            fputc('\n', out);
        else
            fprintf(out, "%*s", width < WIDTH ? WIDTH - width : 0, "");
    }
}

/* Each model once: in the form that was chosen, or else in the first that was tried. */
static void print_trials(FILE *out, const rayfit_camera_result *result)
{
    const rayfit_model_trial *end = result->trials + result->trial_count;
    int width = fprintf(out, "  held-out px:");
    for (const rayfit_model_trial *trial = result->trials; trial < end; trial++) {
        const bool is_chosen = trial->outcome == RAYFIT_TRIAL_CHOSEN;
        bool is_shown = true;
        for (const rayfit_model_trial *other = result->trials; !is_chosen && other < end; other++)
            is_shown &= strcmp(other->camera.model, trial->camera.model) != 0 ||
                        (other >= trial && other->outcome != RAYFIT_TRIAL_CHOSEN);
        if (!is_shown) continue;
        if (width > 76) width = fprintf(out, "\n%14s", "");
        width += fprintf(out, is_chosen ? "  [%s %.3f%s]" : "  %s %.3f%s", trial->camera.model,
                         trial->held_out_px, trial->is_one_to_one ? "" : " folds");
    }
    fputc('\n', out);
}

static void print_projection(FILE *out, const rayfit_projection_map *map, bool advises)
{
    print_sigma(out, "  projection: +- ", map->seen_px, " px where corners were seen");
    if (isinf(map->worst_px))
        fputs(", and unknown in places\n", out);
    else
        print_sigma(out, ", and ", map->worst_px, " px at worst\n");
    if (map->next_view && advises) fprintf(out, "  %s\n", map->next_view);
}

static void print_laser(FILE *out, const rayfit_laser_result *laser)
{
    const double *normal = laser->in_camera.normal;
    fprintf(out, "  laser: normal %.5f %.5f %.5f, distance %.5f m; RMS %.3f mm, %.3f px\n",
            normal[0], normal[1], normal[2], laser->in_camera.distance, 1e3 * laser->rms_m,
            laser->rms_px);
    if (!(laser->range[0].distance_m > 0)) return;
    fprintf(out, "  heights: RMS %.3f mm", 1e3 * laser->height_rms_m);
    for (int i = 0; i < 3; i++) {
        print_sigma(out, i ? ", " : "; +- ", 1e3 * laser->range[i].sigma_m, " mm");
        fprintf(out, " at %.3g m", laser->range[i].distance_m);
    }
    fputc('\n', out);
}

static void print_camera(FILE *out, const rayfit_camera_result *result, bool is_in_rig,
                         bool advises)
{
    const rayfit_camera *camera = &result->camera;
    fprintf(out, "\n%s: %s%s, %dx%d", result->name, camera->model, camera->tilted ? ", tilted" : "",
            camera->width, camera->height);
    if (result->views) fprintf(out, ", %d boards", result->views);
    if (is_in_rig && result->errors.count) fprintf(out, ", RMS %.4f px", result->errors.rms);
    fputc('\n', out);
    print_parameters(out, result);
    if (result->trial_count) print_trials(out, result);
    if (result->projection && result->views) print_projection(out, result->projection, advises);
    if (is_in_rig)
        print_pose(out, "cam_from_rig", &result->cam_from_rig, &result->cam_from_rig_sigma);
    if (result->laser.count) print_laser(out, &result->laser);
}

static void print_handeye(FILE *out, const rayfit_handeye_result *handeye)
{
    const bool in_hand = strcmp(handeye->mount, "eye-in-hand") == 0;
    fprintf(out, "\n%s", handeye->mount);
    if (!isnan(handeye->chain_rms_px))
        fprintf(out, ": RMS %.3f px through the poses as given", handeye->chain_rms_px);
    if (handeye->sigma_px > 0)
        fprintf(out, "; robot noise %.2f mrad, %.2f mm", 1e3 * handeye->rot_sigma,
                1e3 * handeye->trans_sigma);
    fputc('\n', out);
    print_pose(out, in_hand ? "gripper_from_rig" : "rig_from_base", &handeye->rig,
               &handeye->rig_sigma);
    print_pose(out, in_hand ? "base_from_target" : "gripper_from_target", &handeye->target,
               &handeye->target_sigma);
}

static void print_board_and_noise(FILE *out, const rayfit_result *result)
{
    if (result->is_bent) {
        fprintf(out, "the board is bent by %.3g mm along X and %.3g mm along Y",
                1e3 * result->bend_m[0], 1e3 * result->bend_m[1]);
        print_sigma(out, " (+- ", 1e3 * result->bend_sigma_m[0], "");
        print_sigma(out, ", ", 1e3 * result->bend_sigma_m[1], ")\n");
    }
    if (result->uncertainty.inflation > 1.5)
        fprintf(
            out,
            "the views differ by more than their noise, which raised sigmas by up to %.1f times\n",
            result->uncertainty.inflation);
}

static void print_photos(FILE *out, const rayfit_result *result, const rayfit_timing *timing)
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
        fprintf(out, "%s: a board in %zu of %td photos, with %zu points", first->camera, boards,
                photo - first, points);
        fprintf(out, stripes ? " and %zu stripes\n" : "\n", stripes);
    }
    fprintf(out, "read in %.3g s, searched in %.3g s\n", timing->read, timing->detect);
}

static void print_analysis(FILE *out, const rayfit_analysis *analysis)
{
    if (analysis->covariance_gauge)
        fprintf(out, "covariance in the %s gauge, for a noise of %.3g px\n",
                analysis->covariance_gauge, analysis->sigma_px);
    if (analysis->null_count < analysis->eigenvalue_count)
        fprintf(
            out,
            "%zu of the %s system's %zu eigenvalues are zero; the others run from %.3g to %.3g\n",
            analysis->null_count, analysis->spectrum_of, analysis->eigenvalue_count,
            analysis->eigenvalues[analysis->null_count],
            analysis->eigenvalues[analysis->eigenvalue_count - 1]);
}

static void print_summary(FILE *out, const rayfit_result *result, const rayfit_timing *timing)
{
    const rayfit_solve_report *solve = &result->solve;
    if (result->photo_count) print_photos(out, result, timing);
    if (solve->termination) {
        fprintf(out, "%s: %s\n", result->workflow, rayfit_verdict_name(result->verdict));
        if (result->observations_used)
            fprintf(out, "RMS %.4f px over %zu observations", result->rms_px,
                    result->observations_used);
        if (result->observations_rejected)
            fprintf(out, " (%zu set aside)", result->observations_rejected);
        if (result->observations_used) fputc('\n', out);
        fprintf(out, "cost %.7g -> %.7g in %d steps (%s, %s), solved in %.3g s\n",
                solve->initial_cost, solve->final_cost, solve->num_iters, solve->linear_solver,
                solve->termination, timing->solve);
    }
    print_analysis(out, &result->analysis);
    print_board_and_noise(out, result);
    for (size_t i = 0; i < result->finding_count; i++)
        fprintf(out, "%c %s\n", result->findings[i].verdict == RAYFIT_GOOD ? '-' : '!',
                result->findings[i].message);
    for (size_t i = 0; i < result->camera_count; i++)
        print_camera(out, &result->cameras[i], result->camera_count > 1,
                     result->verdict == RAYFIT_GOOD && result->camera_count < 3);
    if (result->handeye.mount) print_handeye(out, &result->handeye);
}

char *rayfit_result_summary(const rayfit_result *result, const rayfit_timing *timing)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = result ? open_memstream(&text, &size) : NULL;
    if (!out) return NULL;
    print_summary(out, result, timing ?: &result->timing);
    const bool has_failed = ferror(out);
    if (fclose(out) == 0 && !has_failed) return text;
    free(text);
    return NULL;
}
