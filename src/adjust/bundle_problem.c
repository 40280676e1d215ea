#include "adjust/adjust.h"

#include "factors/relative_pose.h"
#include "factors/reprojection.h"
#include "factors/scene_prior.h"

typedef struct builder {
    const bundle *bundle;
    arena *arena;
    batch *next;
    block_ref *blocks; /* room for three in each batch */
} builder;

static void add_block(builder *to, uint32_t set, uint32_t index)
{
    to->next->blocks = to->blocks;
    to->blocks[to->next->block_count++] = (block_ref){set, index};
}

static int add_poses(builder *to, size_t image)
{
    const uint32_t sensor = sensor_of(to->bundle->scene, image);
    if (sensor != RAYFIT_NONE) add_block(to, SENSOR_SET, sensor);
    add_block(to, POSE_SET, frame_of(to->bundle->scene, image));
    return sensor != RAYFIT_NONE ? 2 : 1;
}

static void finish_batch(builder *to)
{
    to->next++;
    to->blocks += 3;
}

/* Each pixel, and the inverse of its covariance's Cholesky factor. */
static const double *whitened_rows(const rayfit_reconstruction *scene, arena *arena)
{
    double *rows = NEW(arena, double, 5 * scene->observation_count);
    for (size_t i = 0; rows && i < scene->observation_count; i++) {
        const double *c = scene->observation_covariance + 3 * i,
                     *pixel = scene->observation_pixel + 2 * i;
        const double last = 1 / sqrt(c[2] - c[1] * c[1] / c[0]);
        memcpy(rows + 5 * i,
               (double[]){pixel[0], pixel[1], 1 / sqrt(c[0]), -last * c[1] / c[0], last},
               5 * sizeof *rows);
    }
    return rows;
}

static void add_images(builder *to)
{
    const bundle *self = to->bundle;
    const rayfit_reconstruction *scene = self->scene;
    const bool whitens = scene->observation_covariance;
    const double *data = whitens ? whitened_rows(scene, to->arena) : scene->observation_pixel;
    reprojection(*contexts)[2] = arena_array(to->arena, scene->camera_count, sizeof *contexts);
    for (size_t i = 0; !to->arena->failed && i < scene->image_count; i++) {
        const uint32_t count = self->seen.begin[i + 1] - self->seen.begin[i];
        if (self->all.used_in_image[i] == 0) continue;
        const uint32_t camera = scene->image_camera[i];
        *to->next = (batch){whitens ? &whitened_reprojection : &point_reprojection,
                            .loss = self->loss,
                            .weight = 1,
                            .count = count,
                            .rows = self->seen.items + self->seen.begin[i],
                            .data = data,
                            .own = scene->observation_point,
                            .own_set = POINT_SET};
        add_block(to, FIRST_LENS_SET + camera, 0);
        const int poses = add_poses(to, i);
        contexts[camera][poses - 1] =
            (reprojection){camera_lens(&scene->cameras[camera]), {.count = poses}};
        to->next->context = &contexts[camera][poses - 1];
        finish_batch(to);
    }
}

static void add_priors(builder *to)
{
    const rayfit_reconstruction *scene = to->bundle->scene;
    scene_prior *contexts = NEW(to->arena, scene_prior, scene->prior_count);
    for (size_t k = 0; contexts && k < scene->prior_count; k++) {
        const rayfit_prior *prior = &scene->priors[k];
        if (prior_part(to->bundle, prior) == RAYFIT_NONE || prior->first == RAYFIT_NONE) continue;
        const bool counts_here = !prior_is_on_image(prior) || team_leads(to->bundle->settings.team);
        *to->next = (batch){&scene_prior_factors[prior->kind], &contexts[k], .weight = 1,
                            .count = counts_here};
        contexts[k] =
            (scene_prior){*prior, prior_is_on_image(prior) ? add_poses(to, prior->first) : 0,
                          to->bundle->sigma_px};
        if (!prior_is_on_image(prior)) add_block(to, POINT_SET, prior->first);
        if (prior->kind == RAYFIT_PRIOR_DISTANCE) add_block(to, POINT_SET, prior->second);
        finish_batch(to);
    }
}

static void add_edges(builder *to)
{
    const bundle *self = to->bundle;
    relative_pose *contexts = NEW(to->arena, relative_pose, self->scene->edge_count);
    for (size_t e = 0; contexts && e < self->scene->edge_count; e++) {
        const rayfit_pose_edge *edge = &self->scene->edges[e];
        relative_pose_init(&contexts[e], edge->first_from_second, edge->information);
        *to->next = (batch){&relative_pose_factor, &contexts[e], .loss = self->loss,
                            .weight = self->sigma_px * self->sigma_px, .count = 1};
        add_block(to, POSE_SET, edge->first);
        add_block(to, POSE_SET, edge->second);
        finish_batch(to);
    }
}

problem bundle_problem(const bundle *self, const holds *held, arena *arena)
{
    const rayfit_reconstruction *scene = self->scene;
    const size_t most = scene->image_count + scene->prior_count + scene->edge_count;
    block_set *sets = NEW(arena, block_set, FIRST_LENS_SET + scene->camera_count);
    batch *batches = NEW(arena, batch, most);
    builder to = {self, arena, batches, NEW(arena, block_ref, 3 * most)};
    if (arena->failed) return (problem){0};

    sets[POINT_SET] =
        (block_set){"point",
                    MANIFOLD_VECTOR,
                    3,
                    (uint32_t)scene->point_count,
                    scene->points,
                    memchr(held->points, true, 3 * scene->point_count) ? held->points : NULL,
                    .eliminate = true};
    sets[POSE_SET] = (block_set){scene->frame_count ? "frame" : "image",
                                 MANIFOLD_POSE_LEFT,
                                 POSE_SIZE,
                                 (uint32_t)scene_frame_count(scene),
                                 (double *)scene_frames(scene),
                                 held->frames,
                                 .views_points = true};
    sets[SENSOR_SET] = (block_set){"sensor",
                                   MANIFOLD_POSE_LEFT,
                                   POSE_SIZE,
                                   (uint32_t)scene->sensor_count,
                                   (double *)scene->sensor_from_rig,
                                   held->sensors};
    for (size_t c = 0; c < scene->camera_count; c++)
        sets[FIRST_LENS_SET + c] =
            (block_set){arena_format(arena, "camera %s", id_label(scene->camera_ids, c).text),
                        MANIFOLD_VECTOR,
                        lens_size(camera_lens(&scene->cameras[c])),
                        1,
                        scene->cameras[c].params,
                        held->lenses[c]};
    add_images(&to);
    add_priors(&to);
    add_edges(&to);
    return (problem){sets, FIRST_LENS_SET + (uint32_t)scene->camera_count, batches,
                     (uint32_t)(to.next - batches)};
}

/* The batches came from this file's arena, and the solver reads their losses afresh in each run. */
void set_image_loss(problem *problem, loss loss)
{
    for (uint32_t b = 0; b < problem->batch_count && problem->batches[b].own; b++)
        ((batch *)problem->batches)[b].loss = loss;
}
