/* With few views, one wrong match can hold a point where a right one looks wrong. So such a point
 * is put where most of its rays meet, by trying pairs of them. */
#include "adjust/adjust.h"

#include "camera/project.h"

/* A point with more views is not at the mercy of one. */
enum { MOST_RAYS = 10, POINTS_PER_TASK = 1024 };

typedef struct sight {
    double centre[3], ray[3]; /* in the world */
    double tolerance;         /* the square of an angle */
} sight;

typedef struct vote {
    const bundle *bundle;
    const rayfit_reconstruction *start;
    const bool *is_in_doubt;
    buckets tracks;
    pose *world_from_cam;
    lens_type *lenses;
    double limit_px;
} vote;

static unsigned supporters(const sight *sights, int count, const double point[3])
{
    unsigned found = 0;
    for (int k = 0; k < count; k++) {
        double arm[3];
        add_scaled3(point, -1, sights[k].centre, arm);
        const double along = dot3(arm, sights[k].ray);
        found |= (unsigned)(along > 0 && dot3(arm, arm) < along * along * (1 + sights[k].tolerance))
                 << k;
    }
    return found;
}

/* The point nearest to these rays. */
static bool meet(const sight *sights, int count, unsigned chosen, double point[3])
{
    double normal[9] = {0}, right[3] = {0}, cofactors[9];
    for (int k = 0; k < count; k++) {
        for (int entry = 0; chosen >> k & 1 && entry < 9; entry++) {
            const double across =
                (entry % 4 == 0) - sights[k].ray[entry / 3] * sights[k].ray[entry % 3];
            normal[entry] += across;
            right[entry / 3] +=
                across * (sights[k].centre[entry % 3] - sights[0].centre[entry % 3]);
        }
    }
    const double determinant = matrix3_cofactors(normal, cofactors);
    matrix3_apply(cofactors, right, right);
    add_scaled3(sights[0].centre, 1 / determinant, right, point);
    return determinant > 1e-10;
}

static int gather_sights(const vote *self, size_t point, sight *sights)
{
    const rayfit_reconstruction *scene = self->bundle->scene;
    int count = 0;
    for (uint32_t at = self->tracks.begin[point]; at < self->tracks.begin[point + 1]; at++) {
        const uint32_t row = self->tracks.items[at], image = scene->observation_image[row],
                       camera = scene->image_camera[image];
        double ray[3], by_pixel[6];
        lens_unproject(self->lenses[camera], scene->cameras[camera].params, 1,
                       scene->observation_pixel + (size_t)2 * row, ray, by_pixel);
        if (isnan(ray[0]) || self->bundle->is_barred[row] & BARRED_BEHIND) continue;
        sight *sight = &sights[count++];
        sight->tolerance = pow(self->limit_px * norm3(by_pixel) / norm3(ray), 2);
        normalize3(ray);
        rotation_apply(self->world_from_cam[image].rotation, ray, sight->ray);
        memcpy(sight->centre, self->world_from_cam[image].translation, sizeof sight->centre);
    }
    return count;
}

/* Between places with equal support, the input decides. */
static void place_point(const vote *self, size_t point)
{
    sight sights[MOST_RAYS];
    const int count = gather_sights(self, point, sights);
    double *place = point_at(self->bundle->scene, point), found[3];
    const double *given = point_at(self->start, point);
    unsigned best = supporters(sights, count, place);
    double nearest = distance3(place, given);
    for (int pair = 0; pair < count * count && __builtin_popcount(best) < MAX(count - 1, 3);
         pair++) {
        const unsigned both = 1U << pair / count | 1U << pair % count;
        if (pair / count >= pair % count || (best & both) == both ||
            !meet(sights, count, both, found))
            continue;
        const unsigned support = supporters(sights, count, found);
        const int gain = __builtin_popcount(support) - __builtin_popcount(best);
        if ((support & both) != both || gain < 0 || !meet(sights, count, support, found) ||
            (gain == 0 && distance3(found, given) > nearest))
            continue;
        best = support;
        nearest = distance3(found, given);
        memcpy(place, found, sizeof found);
    }
}

static void place_points(void *context, size_t task, int worker)
{
    (void)worker;
    const vote *self = context;
    for (size_t p = task * POINTS_PER_TASK;
         p < MIN((task + 1) * POINTS_PER_TASK, self->bundle->scene->point_count); p++) {
        const uint32_t rays = self->tracks.begin[p + 1] - self->tracks.begin[p];
        if (self->is_in_doubt[p] && self->bundle->roles[p] == POINT_SOLVED && rays > 2 &&
            rays <= MOST_RAYS)
            place_point(self, p);
    }
}

void place_by_consensus(bundle *self, const rayfit_reconstruction *start, const bool *is_in_doubt,
                        double limit_px)
{
    const rayfit_reconstruction *scene = self->scene;
    const vote job = {self,
                      start,
                      is_in_doubt,
                      observations_by_point(scene, self->arena),
                      NEW(self->arena, pose, scene->image_count),
                      NEW(self->arena, lens_type, scene->camera_count),
                      limit_px};
    if (self->arena->failed) return;
    for (size_t i = 0; i < scene->image_count; i++)
        job.world_from_cam[i] = pose_inverse(image_pose(scene, i));
    for (size_t c = 0; c < scene->camera_count; c++)
        job.lenses[c] = camera_lens(&scene->cameras[c]);
    pool_run(self->settings.pool, (scene->point_count + POINTS_PER_TASK - 1) / POINTS_PER_TASK,
             place_points, (void *)&job);
}
