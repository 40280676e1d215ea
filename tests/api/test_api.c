/* The public interface, used as a program would. */
#include "support/check.h"

#include <rayfit/rayfit.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(sigmas_match_the_spread_over_repeats)
{
    enum { REPEATS = 150, PARAMETERS = 9 };
    double squared[PARAMETERS] = {0};
    rayfit_options *options = rayfit_options_create();
    assert_ok(rayfit_options_set(options, "views", "8", &error));
    assert_ok(rayfit_options_set(options, "model", "opencv5", &error));
    for (int seed = 0; seed < REPEATS; seed++) {
        char text[16];
        snprintf(text, sizeof text, "%d", seed);
        assert_ok(rayfit_options_set(options, "seed", text, &error));
        rayfit_capture *capture = NULL;
        rayfit_result *truth = NULL, *result = NULL;
        assert_ok(rayfit_simulate_capture("camera", options, &capture, &truth, &error));
        assert_ok(rayfit_calibrate(capture, options, &result, &error));
        /* With so few views, k3 may fold the lens in the image's corners. */
        assert_int_equal(result->verdict,
                         result->cameras[0].valid_radius_px ? RAYFIT_WEAK : RAYFIT_GOOD);
        for (int i = 0; i < PARAMETERS; i++)
            squared[i] +=
                pow((result->cameras[0].camera.params[i] - truth->cameras[0].camera.params[i]) /
                        result->cameras[0].sigma[i],
                    2);
        rayfit_result_destroy(result);
        rayfit_result_destroy(truth);
        rayfit_capture_destroy(capture);
    }
    /* The RMS of 150 standard normals has a sigma of 0.058. */
    for (int i = 0; i < PARAMETERS; i++)
        assert_near(sqrt(squared[i] / REPEATS), 1, 0.2);
    rayfit_options_destroy(options);
}

static double adjusted_rms(void)
{
    rayfit_reconstruction *start = NULL, *truth = NULL;
    rayfit_result *result = NULL;
    assert_ok(rayfit_simulate_reconstruction(NULL, &start, &truth, &error));
    assert_ok(rayfit_adjust(start, NULL, &result, &error));
    const double rms = result->rms_px;
    rayfit_result_destroy(result);
    rayfit_reconstruction_destroy(start);
    rayfit_reconstruction_destroy(truth);
    return rms;
}

TEST(a_forked_child_can_adjust)
{
    const double rms = adjusted_rms();
    const pid_t child = fork();
    if (child == 0) _exit(adjusted_rms() != rms);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

TEST(misuse_is_an_error)
{
    rayfit_result *result = (rayfit_result *)&result;
    assert_fails(rayfit_calibrate(NULL, NULL, &result, &error), RAYFIT_ERR_ARGUMENT, "null");
    assert_null(result);

    rayfit_options *options = rayfit_options_create();
    assert_fails(rayfit_options_set(options, "max_iter", "5", &error), RAYFIT_ERR_ARGUMENT,
                 "did you mean \"max_iters\"");
    assert_fails(rayfit_options_set(options, "loss", "huber:0", &error), RAYFIT_ERR_ARGUMENT,
                 "positive");
    rayfit_options_destroy(options);

    rayfit_capture *capture = rayfit_capture_create();
    assert_fails(rayfit_capture_add_corners(capture, "a", "b", 1, (double[]){0, 0, 0},
                                            (double[]){NAN, 0}, NULL, &error),
                 RAYFIT_ERR_INPUT, "corner 0");
    assert_fails(rayfit_calibrate(capture, NULL, &result, &error), RAYFIT_ERR_DATA, "no corners");
    assert_int_equal(result->verdict, RAYFIT_FAILED);
    rayfit_result_destroy(result);
    rayfit_capture_destroy(capture);

    rayfit_reconstruction *start = NULL, *truth = NULL;
    assert_ok(rayfit_simulate_reconstruction(NULL, &start, &truth, &error));
    start->observation_point[3] = 5000;
    assert_fails(rayfit_adjust(start, NULL, &result, &error), RAYFIT_ERR_ARGUMENT,
                 "observation 3 names point 5000");
    truth->cameras[1].model = "tele";
    assert_fails(rayfit_adjust(truth, NULL, &result, &error), RAYFIT_ERR_ARGUMENT,
                 "camera 1: unknown lens model");
    rayfit_reconstruction_destroy(start);
    rayfit_reconstruction_destroy(truth);
}

RUN_TESTS(CASE(sigmas_match_the_spread_over_repeats), CASE(a_forked_child_can_adjust),
          CASE(misuse_is_an_error))
