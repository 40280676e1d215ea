#include "adjust/adjust.h"

#include "base/buckets.h"
#include "factors/reprojection.h"

#include <stdio.h>

static rayfit_status hold_lenses(const rule *rule, const reprojection *contexts, size_t count,
                                 bool (*fixed)[LENS_SIZE_LIMIT], rayfit_error *error)
{
    bool found = false;
    for (size_t c = 0; c < count; c++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", c);
        for (int i = 0;
             rule_names_camera(rule, name, (uint32_t)c) && i < lens_size(contexts[c].lens); i++)
            if (lens_parameter_is(contexts[c].lens, i, rule->name)) fixed[c][i] = found = true;
    }
    return found ? RAYFIT_OK
                 : FAIL(error, RAYFIT_ERR_ARGUMENT, "fix: no such camera has a parameter \"%s\"",
                        rule->name);
}

static rayfit_status add_lenses(rayfit_reconstruction *scene, const rayfit_options *options,
                                block_set *sets, reprojection *contexts, arena *arena,
                                rayfit_error *error)
{
    bool(*fixed)[LENS_SIZE_LIMIT] = arena_array(arena, scene->camera_count, sizeof *fixed);
    for (size_t c = 0; c < scene->camera_count && !arena->failed; c++) {
        const lens_type lens = {lens_find_model(scene->cameras[c].model), scene->cameras[c].tilted};
        contexts[c] = (reprojection){lens, {.count = 1}};
        sets[c] = (block_set){arena_format(arena, "camera %zu", c),
                              MANIFOLD_VECTOR,
                              lens_size(lens),
                              1,
                              scene->cameras[c].params,
                              fixed[c]};
    }
    if (arena->failed) return FAIL_MEMORY(error);
    for (size_t i = 0; i < options->rule_count; i++)
        if (options->rules[i].kind == RULE_FIX)
            TRY(hold_lenses(&options->rules[i], contexts, scene->camera_count, fixed, error));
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
    TRY(add_lenses(scene, options, sets + FIRST_LENS_SET, contexts, arena, error));
    for (uint32_t i = 0; i < images; i++, blocks += 2) {
        blocks[0] = (block_ref){FIRST_LENS_SET + scene->image_camera[i], 0};
        blocks[1] = (block_ref){POSE_SET, i};
        batches[i] = (batch){&point_reprojection,
                             &contexts[scene->image_camera[i]],
                             blocks,
                             2,
                             options->stages[0].loss.loss,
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
