/* Fails each allocation of a job in turn. The job must end in an error or a whole result, and under
 * the sanitizers it must leak nothing. The linker sends the library's calls to the wrappers here.
 */
#include "base/arena.h"
#include "support/check.h"

#include <ftw.h>
#include <rayfit/rayfit.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long countdown = -1;

static bool fails_now(void)
{
    return countdown >= 0 && countdown-- == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
#define WRAP(name, parameters, arguments, on_failure)                \
    void *__real_##name parameters;                                  \
    void *__wrap_##name parameters                                   \
    {                                                                \
        return fails_now() ? (on_failure) : __real_##name arguments; \
    }

WRAP(malloc, (size_t size), (size), NULL)
WRAP(calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(realloc, (void *old, size_t size), (old, size), NULL)
WRAP(arena_array, (arena * from, size_t count, size_t size), (from, count, size),
     (from->failed = true, NULL))
WRAP(arena_copy, (arena * from, const void *items, size_t count, size_t size),
     (from, items, count, size), (from->failed = true, NULL))
/* NOLINTEND(bugprone-reserved-identifier) */

typedef rayfit_status (*job)(const rayfit_options *options, double *outcome, rayfit_error *error);

static rayfit_options *options_of(const char *const *words)
{
    rayfit_options *options = rayfit_options_create();
    assert_ok(rayfit_options_set(options, "threads", "1", &error));
    for (; *words; words += 2)
        assert_ok(rayfit_options_set(options, words[0], words[1], &error));
    return options;
}

#define OPTIONS(...) options_of((const char *const[]){__VA_ARGS__, NULL})

static void fail_each(job run, rayfit_options *options)
{
    double sound = 0, outcome = 0;
    assert_ok(run(options, &sound, &error));
    long place = 0;
    for (bool was_reached = true; was_reached; place++) {
        rayfit_error error = {""};
        countdown = place;
        const rayfit_status status = run(options, &outcome, &error);
        was_reached = countdown < 0;
        countdown = -1;
        if (status == RAYFIT_OK ? outcome != sound : !strstr(error.message, "memory"))
            fail_msg("allocation %ld: status %d, \"%s\", outcome %g for %g", place, status,
                     error.message, outcome, sound);
    }
    assert_true(place > 10);
    rayfit_options_destroy(options);
}

static const char *scene_path;

static rayfit_status adjust_file(const rayfit_options *options, double *outcome,
                                 rayfit_error *error)
{
    rayfit_reconstruction *scene = NULL;
    rayfit_result *result = NULL;
    rayfit_status status = rayfit_reconstruction_read(scene_path, &scene, error);
    if (status == RAYFIT_OK) status = rayfit_adjust(scene, options, &result, error);
    if (status == RAYFIT_OK)
        status = rayfit_reconstruction_write(scene, "/dev/null", options, &result, error);
    if (status == RAYFIT_OK) *outcome = result->solve.final_cost + (double)result->finding_count;
    rayfit_result_destroy(result);
    rayfit_reconstruction_destroy(scene);
    return status;
}

static void write_scene(const char *path, rayfit_options *options)
{
    rayfit_reconstruction *start = NULL, *truth = NULL;
    assert_ok(rayfit_simulate_reconstruction(options, &start, &truth, &error));
    assert_ok(rayfit_reconstruction_write(start, scene_path = path, options, NULL, &error));
    rayfit_reconstruction_destroy(start);
    rayfit_reconstruction_destroy(truth);
    rayfit_options_destroy(options);
}

TEST(adjusting_with_outliers_and_analyses)
{
    write_scene("model",
                OPTIONS("cameras", "5", "points", "60", "outliers", "0.03", "to", "colmap-text"));
    fail_each(adjust_file, OPTIONS("analyse", "covariance,information,pose-graph", "fix",
                                   "intrinsics", "fix_points", "3", "to", "ply"));
}

TEST(adjusting_by_two_level_pcg_with_a_checkpoint)
{
    write_scene("scene.txt", OPTIONS("cameras", "64", "points", "250"));
    rayfit_options *options = OPTIONS("linear_solver", "schur-pcg-explicit", "max_iters", "1",
                                      "fix", "intrinsics", "loss", "none");
    assert_ok(rayfit_options_set_checkpoint(options, "/dev/null", NULL, &error));
    fail_each(adjust_file, options);
}

static rayfit_status calibrate_tables(const rayfit_options *options, double *outcome,
                                      rayfit_error *error)
{
    rayfit_capture *capture = rayfit_capture_create();
    rayfit_result *result = NULL;
    rayfit_status status = capture
                               ? rayfit_capture_read_corners(capture, "corners.csv", options, error)
                               : FAIL_MEMORY(error);
    if (status == RAYFIT_OK)
        status = rayfit_capture_read_poses(capture, "poses.csv", options, error);
    if (status == RAYFIT_OK) status = rayfit_calibrate(capture, options, &result, error);
    if (status == RAYFIT_OK) *outcome = result->cameras[0].sigma[0] + (double)result->finding_count;
    rayfit_result_destroy(result);
    rayfit_capture_destroy(capture);
    return status;
}

TEST(calibrating_a_camera_on_a_robot)
{
    rayfit_options *shape = OPTIONS("views", "6", "grid", "5x4", "pitch", "0.1");
    rayfit_capture *capture = NULL;
    rayfit_result *truth = NULL;
    assert_ok(rayfit_simulate_capture("single_cam_handeye", shape, &capture, &truth, &error));
    assert_ok(rayfit_capture_write_corners(capture, "corners.csv", &error));
    assert_ok(rayfit_capture_write_poses(capture, "poses.csv", &error));
    rayfit_result_destroy(truth);
    rayfit_capture_destroy(capture);
    rayfit_options_destroy(shape);
    fail_each(calibrate_tables, OPTIONS("model", "radial2"));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(adjusting_with_outliers_and_analyses),
                                       CASE(adjusting_by_two_level_pcg_with_a_checkpoint),
                                       CASE(calibrating_a_camera_on_a_robot)};
    char folder[] = "/tmp/rayfit-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0);
}
