/* Priors may be in another frame than the model, and some may be plainly wrong. */
#include "adjust/adjust.h"

#include "assess/offenders.h"
#include "base/quantile.h"
#include "base/random.h"
#include "base/small_matrix.h"

static double largest_sigma(const rayfit_prior *prior)
{
    return fmax(prior->sigma[0], fmax(prior->sigma[1], prior->sigma[2]));
}

/* A prior on a place, and where the model has that place. */
typedef struct anchor {
    rayfit_prior *prior;
    double place[3];
} anchor;

static double gap_after(const similarity *move, const anchor *anchor)
{
    double moved[3];
    similarity_apply(move, anchor->place, moved);
    return distance3(moved, anchor->prior->value);
}

/* Of the similarities through four anchors, the one with the least median gap, which is returned.
 */
static double fit_majority(const anchor *anchors, size_t count, double *gaps, similarity *best)
{
    enum { TRIALS = 100, SAMPLE = 4 };
    random_source random = {count};
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        pairs sums = {0};
        for (size_t k = 0; k < count; k++)
            if (random_uniform(&random, 0, (double)(count - k)) < SAMPLE - sums.count)
                pairs_add(&sums, anchors[k].place, anchors[k].prior->value);
        const similarity move = pairs_fit(&sums);
        for (size_t k = 0; k < count; k++)
            gaps[k] = gap_after(&move, &anchors[k]);
        const double median = median_of(gaps, count);
        if (median < least) *best = move;
        least = fmin(least, median);
    }
    return least;
}

/* A receiver without a fix gives such rows, and one of them would tear the model apart. */
static void mark_gross_errors(const bundle *self, const anchor *anchors, size_t count, double *gaps,
                              offenders *wrong)
{
    similarity move = SIMILARITY_IDENTITY;
    const double typical = count >= 5 ? fit_majority(anchors, count, gaps, &move) : INFINITY;
    for (const anchor *at = anchors; at < anchors + count; at++) {
        if (!(gap_after(&move, at) > 30 * fmax(typical, largest_sigma(at->prior)))) continue;
        ADD_OFFENDER(wrong, prior_label(self, at->prior).text);
        at->prior->sigma[0] = 0;
    }
}

/* Whether the places stand clear of one line, by enough to tell the roll about it to a few degrees.
 */
static bool span_a_plane(const anchor *anchors, size_t count)
{
    pairs sums = {0};
    double noise = 0, values[3], vectors[9];
    for (const anchor *at = anchors; at < anchors + count; at++) {
        if (at->prior->sigma[0] == 0) continue;
        pairs_add(&sums, at->prior->value, at->prior->value);
        noise += pow(largest_sigma(at->prior), 2);
    }
    small_eigen(3, sums.correlation, values, vectors);
    return values[0] + values[1] - 2 * noise > 100 * noise / sums.count;
}

void screen_priors(bundle *self)
{
    rayfit_reconstruction *scene = self->scene;
    anchor *anchors = NEW(self->arena, anchor, scene->prior_count);
    double *gaps = NEW(self->arena, double, scene->prior_count);
    uint32_t *keys = NEW(self->arena, uint32_t, scene->prior_count);
    for (size_t k = 0; keys && k < scene->prior_count; k++)
        keys[k] = MIN(prior_part(self, &scene->priors[k]), self->part_count);
    const buckets by_part =
        buckets_sort(self->arena, keys, sizeof *keys, scene->prior_count, self->part_count + 1);
    if (self->arena->failed) return;
    offenders wrong = {0};
    bool is_loose = false;
    for (uint32_t part = 0; part < self->part_count; part++) {
        size_t count = 0;
        bool has_more = self->parts[part].is_pinned;
        for (uint32_t k = by_part.begin[part]; k < by_part.begin[part + 1]; k++) {
            rayfit_prior *prior = &scene->priors[by_part.items[k]];
            has_more |= prior->kind == RAYFIT_PRIOR_GRAVITY;
            if (!prior_is_on_place(prior)) continue;
            const pose place = prior_is_on_image(prior)
                                   ? pose_inverse(image_pose(scene, prior->first))
                                   : POSE_IDENTITY;
            anchors[count].prior = prior;
            memcpy(anchors[count++].place,
                   prior_is_on_image(prior) ? place.translation : site_of(self, prior)->place,
                   sizeof place.translation);
        }
        mark_gross_errors(self, anchors, count, gaps, &wrong);
        is_loose |= count && !has_more && !span_a_plane(anchors, count);
    }
    size_t kept = 0;
    for (size_t k = 0; k < scene->prior_count; k++)
        if (scene->priors[k].sigma[0] > 0) scene->priors[kept++] = scene->priors[k];
    scene->prior_count = kept;
    if (wrong.count)
        result_note(self->result, RAYFIT_WEAK, "prior_set_aside",
                    "%zu priors are 30 times further off than the others, and were left out: %s. "
                    "Correct or delete them.",
                    wrong.count, wrong.list.text);
    if (is_loose)
        result_note(self->result, RAYFIT_WEAK, "priors_on_a_line",
                    "Within their sigmas the known places lie on one line, so the model's roll "
                    "about it is undetermined. Add a place off that line, or gravity. Coordinates "
                    "must be lengths, not degrees.");
}

typedef struct prior_sums {
    pairs places;
    double down[3];
    double lengths[2]; /* as they are, and as they should be */
    bool any;
} prior_sums;

static void add_prior(const bundle *self, const rayfit_prior *prior, prior_sums *sums)
{
    const rayfit_reconstruction *scene = self->scene;
    sums->any = true;
    if (prior->kind == RAYFIT_PRIOR_CONTROL_POINT)
        pairs_add(&sums->places, site_of(self, prior)->place, prior->value);
    if (prior->kind == RAYFIT_PRIOR_DISTANCE) {
        sums->lengths[0] +=
            distance3(point_at(scene, prior->first), point_at(scene, prior->second));
        sums->lengths[1] += prior->value[0];
    }
    if (!prior_is_on_image(prior)) return;
    const pose world_from_cam = pose_inverse(image_pose(scene, prior->first));
    double down[3];
    rotation_apply(world_from_cam.rotation, prior->value, down);
    if (prior->kind == RAYFIT_PRIOR_GRAVITY)
        add_scaled3(sums->down, 1, down, sums->down);
    else
        pairs_add(&sums->places, world_from_cam.translation, prior->value);
}

void meet_priors(bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    prior_sums *all = NEW(self->arena, prior_sums, self->part_count);
    similarity *moves = NEW(self->arena, similarity, self->part_count);
    if (self->arena->failed) return;
    for (size_t k = 0; k < scene->prior_count; k++)
        if (prior_part(self, &scene->priors[k]) != RAYFIT_NONE)
            add_prior(self, &scene->priors[k], &all[prior_part(self, &scene->priors[k])]);

    for (uint32_t k = 0; k < self->part_count; k++) {
        if (!all[k].any || self->parts[k].is_pinned) continue;
        pairs *places = &all[k].places;
        const double spread = sqrt(places->from_squared * places->to_squared);
        if (norm3(all[k].down) > 0)
            add_scaled3(places->correlation + 6, -(spread > 0 ? spread : 1) / norm3(all[k].down),
                        all[k].down, places->correlation + 6);
        similarity move = pairs_fit(places);
        if (spread == 0 && all[k].lengths[0] > 0)
            move.scale = all[k].lengths[1] / all[k].lengths[0];
        if (self->parts[k].knows_length) move.scale = 1;
        moves[k] = move;
    }
    move_parts(self, moves, true);
}

void carry_points_along(bundle *self, const rayfit_reconstruction *start)
{
    const rayfit_reconstruction *scene = self->scene;
    for (size_t i = 0; i < scene->observation_count; i++) {
        const uint32_t point = scene->observation_point[i], image = scene->observation_image[i];
        if (self->roles[point] != POINT_CARRIED) continue;
        const pose move =
            pose_multiply(pose_inverse(image_pose(scene, image)), image_pose(start, image));
        pose_apply(&move, point_at(start, point), point_at(scene, point));
    }
}
