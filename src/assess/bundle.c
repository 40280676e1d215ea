/* The checks on an adjusted reconstruction. */
#include "assess/assess.h"

#include "assess/offenders.h"
#include "assess/outliers.h"
#include "base/small_matrix.h"
#include "factors/relative_pose.h"
#include "factors/scene_prior.h"
#include "geometry/absolute_pose.h"

static void note_points(bundle *self, const bundle_errors *errors)
{
    const rayfit_reconstruction *scene = self->scene;
    /* Two sigmas of the difference between two rays. The RMS of a scene that is far off says
     * nothing of its noise. */
    const double least = 2 * M_SQRT2 * fmin(fmax(errors->sigma, 1e-3), 1);
    offenders carried = {0}, weak = {0};
    for (size_t p = 0; p < scene->point_count; p++) {
        if (self->roles[p] == POINT_SOLVED &&
            !(errors->of_points[p].parallax_squared > least * least))
            self->roles[p] = POINT_WEAK;
        if (self->roles[p] == POINT_CARRIED)
            ADD_OFFENDER(&carried, id_label(scene->point_ids, p).text);
        if (self->roles[p] == POINT_WEAK) ADD_OFFENDER(&weak, id_label(scene->point_ids, p).text);
    }
    pool_offenders(&carried, self->settings.team, self->arena);
    pool_offenders(&weak, self->settings.team, self->arena);
    const rayfit_verdict verdict =
        2 * (carried.count + weak.count) > self->all.points ? RAYFIT_WEAK : RAYFIT_GOOD;
    if (carried.count)
        result_note(self->result, verdict, "points_not_placed",
                    "%zu points have a usable observation in fewer than two images, and were "
                    "carried through unsolved: %s.",
                    carried.count, carried.list.text);
    if (errors->turns_only)
        result_note(self->result, RAYFIT_WEAK, "pure_rotation",
                    "The cameras only turn. Their rotations are solved, but every depth is "
                    "undetermined and was left as it came. Add images from another place.");
    else if (weak.count)
        result_note(
            self->result, verdict, "points_without_parallax",
            "%zu points have less parallax than the noise, so their depth is undetermined: %s.",
            weak.count, weak.list.text);
}

static void note_behind(const bundle *self, const bundle_errors *errors)
{
    const rayfit_reconstruction *scene = self->scene;
    offenders barred = {0};
    /* What a rebuild left out still has its old place, which means nothing. */
    for (size_t i = 0; !self->options->adjustment.from_tracks && i < scene->observation_count; i++)
        if (self->is_barred[i] == BARRED_BEHIND && errors->of_observations[i] == BEHIND_CAMERA)
            ADD_OFFENDER(&barred, id_label(scene->point_ids, scene->observation_point[i]).text);
    pool_offenders(&barred, self->settings.team, self->arena);
    const rayfit_verdict verdict =
        errors->behind + barred.count > self->all.observations / 20 ? RAYFIT_WEAK : RAYFIT_GOOD;
    if (barred.count)
        result_note(self->result, verdict, "points_behind_camera",
                    "%zu observations are of points behind their camera. They stay in the model, "
                    "but not in the cost. The points: %s.",
                    barred.count, barred.list.text);
    if (errors->behind)
        result_note(self->result, verdict, "points_behind_camera",
                    "%zu observations are of points behind their camera. They are kept, and count "
                    "in the cost.",
                    errors->behind);
}

static void note_folded(const bundle *self, const bundle_errors *errors)
{
    const rayfit_reconstruction *scene = self->scene;
    offenders folded = {0};
    for (size_t i = 0; i < scene->observation_count; i++)
        if (errors->is_folded[i] && observation_is_used(self, i))
            ADD_OFFENDER(&folded, id_label(scene->point_ids, scene->observation_point[i]).text);
    pool_offenders(&folded, self->settings.team, self->arena);
    if (folded.count)
        result_note(
            self->result, RAYFIT_WEAK, "folded_projection",
            "%zu observations are of points far outside the field of view, which fit only "
            "because the distortion folds back there. They are wrong matches, and they "
            "bend the lens and slow the solve. Use the loss auto, or delete the points: %s.",
            folded.count, folded.list.text);
}

static void note_outliers(const bundle *self, const bundle_errors *errors)
{
    enum { MOST_SHARED_OUTLIERS = 1000000 }; /* every rank gets the list */
    const rayfit_reconstruction *scene = self->scene;
    if (self->all.used == self->all.observations) return;
    team *team = self->settings.team;
    rayfit_outlier *listed =
        NEW(&self->result->memory, rayfit_outlier, scene->observation_count - self->used);
    double *lost = NEW(self->arena, double, scene->image_count);
    if (!listed || !lost) return;
    offenders points = {0}, images = {0};
    for (size_t i = 0; i < scene->observation_count; i++) {
        if (self->is_barred[i] != BARRED_OUTLIER) continue;
        const uint32_t image = scene->observation_image[i], point = scene->observation_point[i];
        listed[points.count] = (rayfit_outlier){
            i, id_at(scene->image_ids, image), id_at(scene->point_ids, point),
            errors->of_observations[i] == BEHIND_CAMERA ? NAN : errors->of_observations[i]};
        ADD_OFFENDER(&points,
                     arena_format(self->arena, "%s in %s", id_label(scene->point_ids, point).text,
                                  image_label(scene, image).text)
                         ?: "");
        lost[image]++;
    }
    size_t count =
        team ? MIN(points.count, MOST_SHARED_OUTLIERS / (size_t)team_size(team)) : points.count;
    self->result->shown.outliers =
        team_gather(team, listed, &count, sizeof *listed, &self->result->memory);
    self->result->shown.outlier_count = count;
    pool_offenders(&points, team, self->arena);
    team_sum(team, lost, scene->image_count);
    for (size_t i = 0; i < scene->image_count; i++)
        if (2 * lost[i] > self->all.in_image[i]) ADD_OFFENDER(&images, image_label(scene, i).text);
    const bool is_many = (double)points.count > MANY_OUTLIERS * (double)self->all.observations;
    if (points.count)
        result_note(self->result, is_many ? RAYFIT_WEAK : RAYFIT_GOOD, "observations_set_aside",
                    "%zu observations are far off. They stay in the model, but not in the cost. By "
                    "point and image: %s.%s",
                    points.count, points.list.text,
                    is_many ? " That is too many for slips: check the matches and the lens models."
                            : "");
    if (images.count)
        result_note(self->result, RAYFIT_WEAK, "bad_images",
                    "Most observations of %zu images were set aside: %s. Check their matches and "
                    "starting poses.",
                    images.count, images.list.text);
}

/* Whether the image could move although every `step`th of its points stood still, and how. */
static bool find_free_motion(const bundle *self, size_t image, uint32_t step,
                             double twist[TWIST_SIZE])
{
    const rayfit_reconstruction *scene = self->scene;
    const pose seen_from = image_pose(scene, image);
    double normal[TWIST_SIZE * TWIST_SIZE] = {0}, local[3], values[TWIST_SIZE],
                               vectors[TWIST_SIZE * TWIST_SIZE], traces[2] = {0};
    for (uint32_t k = self->seen.begin[image]; k < self->seen.begin[image + 1]; k += step) {
        pose_apply(&seen_from, point_at(scene, scene->observation_point[self->seen.items[k]]),
                   local);
        add_bearing(local, local, normal, NULL);
    }
    team_sum(self->settings.team, normal, COUNT_OF(normal));
    for (size_t k = 0; k < TWIST_SIZE; k++)
        traces[k / 3] += normal[k * (TWIST_SIZE + 1)];
    for (int k = 0; k < TWIST_SIZE * TWIST_SIZE; k++)
        normal[k] /= sqrt(traces[k / 18] * traces[k % 6 / 3]);
    small_eigen(TWIST_SIZE, normal, values, vectors);
    memcpy(twist, vectors, TWIST_SIZE * sizeof *twist);
    return values[0] < 1e-9;
}

static void note_images(const bundle *self)
{
    enum { LEAST_OBSERVATIONS = 5, SAMPLE = 16, MOST_NAMED = 5 };
    const rayfit_reconstruction *scene = self->scene;
    uint32_t *images_in = NEW(self->arena, uint32_t, scene_frame_count(scene));
    for (size_t i = 0; images_in && i < scene->image_count; i++)
        images_in[frame_of(scene, i)]++;
    offenders few = {0};
    for (size_t i = 0, named = 0; images_in && i < scene->image_count; i++) {
        const uint32_t count = (uint32_t)self->all.used_in_image[i], frame = frame_of(scene, i);
        const bool has_other_ties =
            self->frame_part[frame] != RAYFIT_NONE && (scene->edge_count || images_in[frame] > 1);
        if (!is_registered(scene, i) || frame_is_fixed(self, frame) || has_other_ties) continue;
        double twist[TWIST_SIZE];
        if (count < LEAST_OBSERVATIONS) {
            ADD_OFFENDER(&few, image_label(scene, i).text);
        } else if (named < MOST_NAMED && find_free_motion(self, i, 1 + count / SAMPLE, twist) &&
                   find_free_motion(self, i, 1, twist)) {
            named++;
            double *axis = norm3(twist) > 0.1 ? twist : twist + 3;
            normalize3(axis);
            result_note(self->result, RAYFIT_WEAK, "singular",
                        "Image %s is free to %s (%.2f, %.2f, %.2f) in its own frame: its points "
                        "lie on one line. Add points off that line.",
                        image_label(scene, i).text, axis == twist ? "turn about" : "move along",
                        axis[0], axis[1], axis[2]);
        }
    }
    if (few.count)
        result_note(self->result, RAYFIT_WEAK, "images_undetermined",
                    "%zu images have fewer than %d observations, too few to place them: %s.",
                    few.count, LEAST_OBSERVATIONS, few.list.text);
}

static void note_parts(const bundle *self)
{
    const uint32_t *images = self->part_count > 1 ? frame_images(self->scene, self->arena) : NULL;
    offenders parts = {0};
    for (const part *part = self->parts; images && part < self->parts + self->part_count; part++)
        ADD_OFFENDER(&parts, arena_format(self->arena, "%u with image %s", part->frame_count,
                                          image_label(self->scene, images[part->first_frame]).text)
                                 ?: "");
    if (parts.count)
        result_note(self->result, bundle_freedoms(self) ? RAYFIT_WEAK : RAYFIT_GOOD, "disconnected",
                    "The poses fall into %zu parts that nothing ties together, and each has its "
                    "own gauge: %s. Add matches between them.",
                    parts.count, parts.list.text);
}

static double misfit_of(const bundle *self, const rayfit_prior *prior)
{
    const rayfit_reconstruction *scene = self->scene;
    const bool on_image = prior_is_on_image(prior), has_two = prior->kind == RAYFIT_PRIOR_DISTANCE;
    const pose seen_from = on_image ? image_pose(scene, prior->first) : POSE_IDENTITY;
    const double *blocks[] = {on_image ? (const double *)&seen_from : site_of(self, prior)->place,
                              has_two ? point_at(scene, prior->second) : NULL};
    return scene_prior_misfit(&(scene_prior){*prior, on_image, 1}, blocks, 1 + has_two);
}

static void note_priors(const bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    locate_priors(self);
    offenders unused = {0};
    const rayfit_prior *worst = NULL;
    size_t far_off = 0;
    for (const rayfit_prior *prior = scene->priors;
         prior && prior < scene->priors + scene->prior_count; prior++) {
        if (prior_part(self, prior) == RAYFIT_NONE) {
            ADD_OFFENDER(&unused, prior_label(self, prior).text);
        } else if (misfit_of(self, prior) > 5) {
            far_off++;
            if (!worst || misfit_of(self, prior) > misfit_of(self, worst)) worst = prior;
        }
    }
    if (worst)
        result_note(self->result, RAYFIT_WEAK, "prior_misfit",
                    "%zu priors are more than 5 sigmas from the solution; the worst is %s, at "
                    "%.0f. Check their values, units and sigmas.",
                    far_off, prior_label(self, worst).text, misfit_of(self, worst));
    if (unused.count)
        result_note(
            self->result, RAYFIT_WEAK, "prior_unused",
            "%zu priors are on images or points that could not be placed, and were left out: %s.",
            unused.count, unused.list.text);
}

static void note_edges(const bundle *self)
{
    /* Of chi squared with six degrees of freedom: once in two million. */
    enum { MOST_LIKELY = 40 };
    const rayfit_reconstruction *scene = self->scene;
    const uint64_t *ids = scene->frame_count ? NULL : scene->image_ids;
    const rayfit_pose_edge *worst = NULL;
    size_t indefinite = 0, far_off = 0;
    double largest = MOST_LIKELY, error[TWIST_SIZE];
    for (const rayfit_pose_edge *edge = scene->edges;
         edge && edge < scene->edges + scene->edge_count; edge++) {
        relative_pose factor;
        indefinite += !relative_pose_init(&factor, edge->first_from_second, edge->information);
        relative_pose_error(factor.second_from_first, scene_frames(scene)[edge->first],
                            scene_frames(scene)[edge->second], error, NULL);
        double squared = 0;
        for (int k = 0; k < TWIST_SIZE * TWIST_SIZE; k++)
            squared += error[k / TWIST_SIZE] * edge->information[k] * error[k % TWIST_SIZE];
        far_off += squared > MOST_LIKELY;
        if (squared > largest) worst = edge;
        largest = fmax(largest, squared);
    }
    if (indefinite)
        result_note(
            self->result, RAYFIT_WEAK, "indefinite_information",
            "%zu edges have an information matrix with a negative direction, which was left out.",
            indefinite);
    if (worst)
        result_note(self->result,
                    self->loss.kind != LOSS_NONE && 10 * far_off < scene->edge_count ? RAYFIT_GOOD
                                                                                     : RAYFIT_WEAK,
                    "edge_misfit",
                    "%zu edges are further off than their information allows; the worst is from %s "
                    "to %s, at %.0f sigmas. Check for a false loop closure.",
                    far_off, id_label(ids, worst->first).text, id_label(ids, worst->second).text,
                    sqrt(largest));
}

/* A reconstruction has no image size, so the error is set against the spread of the pixels. Under a
 * loss the median stands for the error, so that outliers do not count. */
static void note_poor_fit(const bundle *self, const bundle_errors *errors)
{
    const rayfit_reconstruction *scene = self->scene;
    const solve_report *solve = &self->result->shown.solve;
    const double count = (double)self->all.used;
    const double squared =
        count * (self->loss.kind == LOSS_NONE || scene->observation_covariance
                     ? fmin(2 * solve->final_cost / count, errors->rms * errors->rms)
                     : 2 * errors->sigma * errors->sigma);
    double spread = 0;
    for (size_t i = 0; i < 2 * scene->observation_count; i++)
        spread += pow(scene->observation_pixel[i] - scene->observation_pixel[i % 2], 2);
    spread = team_total(self->settings.team, spread);
    if (self->all.used && solve->converged && squared > pow(0.02, 2) * spread)
        result_note(
            self->result, RAYFIT_WEAK, "poor_fit",
            "The observations are still %.1f px off. Check for wrong matches%s, or start nearer.",
            sqrt(squared / count), self->loss.kind == LOSS_NONE ? ", use a robust loss" : "");
}

static void note_stuck_images(const bundle *self, const bundle_errors *errors)
{
    const bool *is_stuck =
        self->result->shown.solve.converged ? find_stuck_images(self, errors) : NULL;
    offenders images = {0};
    for (size_t i = 0; is_stuck && i < self->scene->image_count; i++)
        if (is_stuck[i]) ADD_OFFENDER(&images, image_label(self->scene, i).text);
    if (images.count)
        result_note(
            self->result, RAYFIT_WEAK, "bad_images",
            "%zu images fit far worse than the rest, and may bend the whole: %s. Check their "
            "starting poses, or rebuild with from_tracks.",
            images.count, images.list.text);
}

void assess_bundle(bundle *self, const bundle_errors *errors)
{
    static const char *const gauges[] = {"input", "free", "first-camera", "point-depth"};
    rayfit_result *shown = &self->result->shown;
    shown->observations_used = self->all.used;
    shown->observations_rejected = self->all.observations - self->all.used;
    shown->rms_px = errors->rms;
    shown->analysis = (rayfit_analysis){
        gauges[self->all.used ? self->options->adjustment.gauge : GAUGE_FIRST_CAMERA],
        self->part_count, bundle_freedoms(self), self->sigma_px};
    assess_convergence(&shown->solve, self->result);
    note_poor_fit(self, errors);
    note_stuck_images(self, errors);
    note_points(self, errors);
    note_behind(self, errors);
    note_folded(self, errors);
    note_outliers(self, errors);
    note_images(self);
    note_parts(self);
    note_priors(self);
    note_edges(self);
}
