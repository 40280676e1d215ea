#include "support/bundle.h"

static double *values_of(const problem *problem, bundle_run *run)
{
    run->count = 0;
    for (uint32_t s = 0; s < problem->set_count; s++)
        run->count += (size_t)problem->sets[s].count * problem->sets[s].size;
    double *values = NEW(&run->memory, double, run->count), *next = values;
    for (const block_set *set = problem->sets; set < problem->sets + problem->set_count; set++) {
        if (set->count) memcpy(next, set->values, sizeof(double) * set->count * set->size);
        next += (size_t)set->count * set->size;
    }
    return values;
}

problem problem_of(rayfit_reconstruction *scene, const rayfit_options *options, arena *memory)
{
    bundle all = {scene, options, memory};
    assert_ok(bundle_open(&all, &error));
    bundle_select(&all, memory);
    return bundle_problem(&all, &all.held, memory);
}

bundle_run bundle_solve(const bundle_case *test, const solver_settings *settings)
{
    rayfit_reconstruction *scene = scene_simulate(&test->recipe);
    scene_disturb(scene, test->recipe.seed);
    for (size_t i = 0; i < scene->image_count; i++) {
        if (test->shared_lens) scene->image_camera[i] = i % test->shared_lens;
        if (test->model) scene->cameras[i] = (rayfit_camera){test->model, .params = {500, 500}};
    }
    for (size_t i = 2; test->repeats && i < scene->observation_count; i += 7) {
        if (scene->observation_point[i] != scene->observation_point[i - 2]) continue;
        scene->observation_image[i] = scene->observation_image[i - 2];
        for (int k = 0; k < 2; k++)
            scene->observation_pixel[2 * i + k] = scene->observation_pixel[2 * (i - 2) + k] + 0.5;
    }
    rayfit_options *options = rayfit_options_create();
    options->stages[0].loss.loss = test->loss;
    if (test->known_lens) assert_ok(rayfit_options_set(options, "fix", "f,k1,k2", &error));

    bundle_run run = {0};
    const problem problem = problem_of(scene, options, &run.memory);
    run.start = values_of(&problem, &run);
    assert_ok(solve(&problem, settings, &run.memory, &run.report, &error));
    run.end = values_of(&problem, &run);
    rayfit_options_destroy(options);
    rayfit_reconstruction_destroy(scene);
    return run;
}

double bundle_disagreement(const bundle_run *a, const bundle_run *b)
{
    const double moved = distance(a->start, a->end, a->count);
    assert_true(moved > 0);
    return distance(a->end, b->end, a->count) / moved;
}
