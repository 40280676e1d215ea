#include "adjust/adjust.h"

#include "base/buckets.h"
#include "factors/reprojection.h"

static rayfit_status add_lenses(rayfit_reconstruction *scene, const word_list *fix, block_set *sets,
                                reprojection *contexts, arena *arena, rayfit_error *error)
{
    bool *known = NEW(arena, bool, fix->count),
         *fixed = NEW(arena, bool, scene->camera_count *LENS_SIZE_LIMIT);
    for (size_t c = 0; c < scene->camera_count && !arena->failed; c++, fixed += LENS_SIZE_LIMIT) {
        const lens_type lens = {lens_find_model(scene->cameras[c].model)};
        contexts[c] = (reprojection){lens, {.count = 1}};
        sets[c] = (block_set){arena_format(arena, "camera %zu", c),
                              MANIFOLD_VECTOR,
                              lens_size(lens),
                              1,
                              scene->cameras[c].params,
                              fixed};
        for (size_t i = 0; i < fix->count; i++) {
            const int parameter = lens_find_parameter(lens, fix->words[i]);
            if (parameter >= 0) fixed[parameter] = known[i] = true;
        }
    }
    if (arena->failed) return FAIL_MEMORY(error);
    for (size_t i = 0; i < fix->count; i++)
        if (!known[i])
            return FAIL(error, RAYFIT_ERR_ARGUMENT, "fix: no camera has a parameter \"%s\"",
                        fix->words[i]);
    return RAYFIT_OK;
}

rayfit_status bundle_problem(rayfit_reconstruction *scene, const rayfit_options *options,
                             arena *arena, problem *out, rayfit_error *error)
{
    const uint32_t images = (uint32_t)scene->image_count;
    const buckets seen = buckets_sort(arena, scene->observation_image, sizeof(uint32_t),
                                      scene->observation_count, images);
    block_set *sets = NEW(arena, block_set, FIRST_LENS_SET + scene->camera_count);
    reprojection *contexts = NEW(arena, reprojection, scene->camera_count);
    batch *batches = NEW(arena, batch, images);
    block_ref *blocks = NEW(arena, block_ref, (size_t)2 * images);
    if (arena->failed) return FAIL_MEMORY(error);

    sets[POINT_SET] = (block_set){"point",       MANIFOLD_VECTOR,  3, (uint32_t)scene->point_count,
                                  scene->points, .eliminate = true};
    sets[POSE_SET] = (block_set){"image", MANIFOLD_POSE_LEFT, POSE_SIZE, images,
                                 (double *)scene->cam_from_world};
    TRY(add_lenses(scene, &options->camera.fix, sets + FIRST_LENS_SET, contexts, arena, error));
    for (uint32_t i = 0; i < images; i++, blocks += 2) {
        blocks[0] = (block_ref){FIRST_LENS_SET + scene->image_camera[i], 0};
        blocks[1] = (block_ref){POSE_SET, i};
        batches[i] = (batch){&point_reprojection,
                             &contexts[scene->image_camera[i]],
                             blocks,
                             2,
                             options->solver.loss,
                             1,
                             .count = seen.begin[i + 1] - seen.begin[i],
                             .rows = seen.items + seen.begin[i],
                             .data = scene->observation_pixel,
                             .own = scene->observation_point,
                             .own_set = POINT_SET};
    }
    *out = (problem){sets, FIRST_LENS_SET + (uint32_t)scene->camera_count, batches, images};
    return RAYFIT_OK;
}
