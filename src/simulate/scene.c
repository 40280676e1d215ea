#include "simulate/scene.h"

#include "camera/project.h"
#include "lie/pose.h"
#include "model/options.h"
#include "model/reconstruction.h"
#include "simulate/noise.h"

#include <rayfit/simulate.h>

static void place_cameras(const scene_recipe *recipe, random_source *random,
                          rayfit_reconstruction *scene)
{
    for (uint32_t i = 0; i < recipe->cameras; i++) {
        /* Some pitch, roll and offset: axes that all meet in a plane leave the lens undetermined.
         */
        double turn[3], offset[3];
        random_uniform3(random, 0.15, turn);
        random_uniform3(random, 0.3, offset);
        const double yaw = recipe->arc * ((double)i / (recipe->cameras - 1) - 0.5);
        const pose on_arc = pose_from_vectors((double[]){0, yaw, 0}, (double[]){0, 0, 0});
        turn[1] = 0;
        offset[2] = 5;
        scene->cam_from_world[i] = pose_multiply(pose_from_vectors(turn, offset), on_arc);
        scene->cameras[i] =
            (rayfit_camera){lens_descriptions[LENS_BAL].name, .params = {500, 0, 0}};
        scene->image_camera[i] = i;
    }
}

static void observe(const scene_recipe *recipe, random_source *random, rayfit_reconstruction *scene,
                    size_t at)
{
    const uint32_t image = scene->observation_image[at];
    double local[3], *pixel = scene->observation_pixel + 2 * at;
    pose_apply(&scene->cam_from_world[image],
               scene->points + (size_t)3 * scene->observation_point[at], local);
    lens_project((lens_type){LENS_BAL}, scene->cameras[image].params, 1, local, pixel);
    for (int k = 0; k < 2; k++)
        pixel[k] += random_normal(random, recipe->noise_px);
    if (random_uniform(random, 0, 1) < recipe->outliers) displace_pixel(random, 35, 90, pixel);
}

rayfit_reconstruction *scene_simulate(const scene_recipe *recipe)
{
    rayfit_reconstruction *scene = reconstruction_create(&(rayfit_reconstruction){
        recipe->cameras, recipe->cameras, recipe->points, recipe->observations});
    if (!scene) return NULL;
    random_source random = {recipe->seed};
    place_cameras(recipe, &random, scene);
    for (size_t point = 0, at = 0; point < recipe->points; point++) {
        random_uniform3(&random, 1, scene->points + 3 * point);
        /* Each takes its share of the observations left, from cameras an even step apart. */
        const size_t length = (recipe->observations - at) / (recipe->points - point);
        const size_t step = 1 + random_index(&random, MAX(1, recipe->cameras / (2 * length)));
        const size_t first = random_index(&random, recipe->cameras - (length - 1) * step);
        for (size_t k = 0; k < length; k++, at++) {
            scene->observation_image[at] = (uint32_t)(first + k * step);
            scene->observation_point[at] = (uint32_t)point;
            observe(recipe, &random, scene, at);
        }
    }
    return scene;
}

void scene_disturb(rayfit_reconstruction *scene, uint64_t seed)
{
    random_source random = {hash_mix(seed)};
    for (size_t i = 0; i < scene->image_count; i++) {
        double twist[TWIST_SIZE];
        random_normal3(&random, 0.01, twist);
        random_normal3(&random, 0.05, twist + 3);
        scene->cam_from_world[i] = pose_multiply(pose_exp(twist), scene->cam_from_world[i]);
    }
    for (size_t i = 0; i < 3 * scene->point_count; i++)
        scene->points[i] += random_normal(&random, 0.05);
}

rayfit_status rayfit_simulate_reconstruction(const rayfit_options *options,
                                             rayfit_reconstruction **start,
                                             rayfit_reconstruction **truth, rayfit_error *error)
{
    if (!start || !truth) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    rayfit_options defaults;
    const simulation_options *wanted = &options_or_defaults(options, &defaults)->simulation;
    const double cameras = isnan(wanted->cameras) ? 20 : fmax(2, floor(wanted->cameras));
    const scene_recipe recipe = {
        (uint64_t)wanted->seed,
        (uint32_t)cameras,
        (uint32_t)wanted->points,
        (size_t)(fmin(4.5, fmax(2, 0.74 * cameras)) * wanted->points + 0.5),
        fmin(2 * M_PI / 3, M_PI / 15 * cameras),
        wanted->noise_px,
        wanted->outliers};
    *truth = scene_simulate(&recipe);
    *start = *truth ? reconstruction_copy(*truth) : NULL;
    if (!*start) {
        rayfit_reconstruction_destroy(*truth);
        *truth = NULL;
        return FAIL_MEMORY(error);
    }
    scene_disturb(*start, recipe.seed);
    return RAYFIT_OK;
}
