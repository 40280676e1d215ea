/* A user's residual, on dual numbers and with its own Jacobian. */
#include "support/check.h"

#include <rayfit/rayfit.h>

/* Rows of a point and where a quarter turn about z and a shift by (1, 2, 3) take it. */
static const double matches[] = {1, 0, 0, 1, 3, 3, 0, 1, 0, 0,  2, 3,
                                 0, 0, 1, 1, 2, 4, 2, 2, 2, -1, 4, 5};

static void align_on_duals(const void *context, const rayfit_dual *const *blocks, const double *row,
                           rayfit_dual *r)
{
    (void)context;
    rayfit_transform_inverse(
        blocks[0],
        (rayfit_dual[]){rayfit_constant(row[3]), rayfit_constant(row[4]), rayfit_constant(row[5])},
        r);
    for (int i = 0; i < 3; i++)
        r[i] = rayfit_sub(r[i], rayfit_constant(row[i]));
}

/* scale * direction - row */
static void scale_with_jacobian(const void *context, const double *const *blocks, const double *row,
                                double *r, double *const *jacobians)
{
    (void)context;
    for (int i = 0; i < 3; i++) {
        r[i] = blocks[0][0] * blocks[1][i] - row[i];
        if (!jacobians) continue;
        jacobians[0][i] = blocks[1][i];
        jacobians[1][i * 3 + i] = blocks[0][0];
    }
}

static rayfit_status solve_one(const rayfit_block *blocks, const rayfit_residuals *residuals,
                               rayfit_error *error)
{
    rayfit_problem *problem = rayfit_problem_create();
    rayfit_result *result = NULL;
    for (int b = 0; b < residuals->block_count; b++)
        assert_int_equal(rayfit_problem_add_block(problem, &blocks[b], NULL, error), RAYFIT_OK);
    rayfit_status status = rayfit_problem_add_residuals(problem, residuals, error);
    if (status == RAYFIT_OK) status = rayfit_solve(problem, NULL, &result, error);
    rayfit_result_destroy(result);
    rayfit_problem_destroy(problem);
    return status;
}

TEST(fits_a_pose_on_either_side)
{
    for (rayfit_manifold side = RAYFIT_POSE_LEFT; side <= RAYFIT_POSE_RIGHT; side++) {
        double pose[7] = {0, 0, 0, 1};
        const rayfit_residuals residuals = {
            "align", (int[]){0}, 1, 3, align_on_duals, .count = 4, .data = matches, .data_size = 6};
        assert_ok(solve_one(&(rayfit_block){"pose", pose, 7, side}, &residuals, &error));
        assert_near(distance(pose, (double[]){0, 0, M_SQRT1_2, M_SQRT1_2, 1, 2, 3}, 7), 0, 1e-5);
    }
}

TEST(maps_a_supplied_jacobian_onto_the_manifold)
{
    double scale = 1, direction[3] = {0, 0, 1};
    const rayfit_block blocks[] = {{"scale", &scale, 1},
                                   {"direction", direction, 3, RAYFIT_SPHERE}};
    const rayfit_residuals residuals = {
        "scale",       (int[]){0, 1},       2,          3,
        NULL,          scale_with_jacobian, .count = 2, .data = (double[]){1, 3, 5, 3, 3, 7},
        .data_size = 3};
    assert_ok(solve_one(blocks, &residuals, &error));
    assert_near(scale, 7, 1e-6); /* the rows' mean is (2, 3, 6) */
    assert_near(distance(direction, (double[]){2.0 / 7, 3.0 / 7, 6.0 / 7}, 3), 0, 1e-6);
}

TEST(refuses_what_is_malformed)
{
    double pose[7] = {0, 0, 0, 1};
    const rayfit_block block = {"pose", pose, 7, RAYFIT_POSE_LEFT};
    rayfit_residuals residuals = {"align",         (int[]){1},    1, 3, align_on_duals, .count = 4,
                                  .data = matches, .data_size = 6};
    assert_fails(solve_one(&block, &residuals, &error), RAYFIT_ERR_ARGUMENT,
                 "batch 0 (align): there is no block 1");
    residuals.blocks = (int[]){0};
    residuals.loss = "huber:-1";
    assert_fails(solve_one(&block, &residuals, &error), RAYFIT_ERR_ARGUMENT, "positive");
    residuals.loss = NULL;
    residuals.size = 4;
    assert_fails(solve_one(&block, &residuals, &error), RAYFIT_ERR_DATA,
                 "pose: the align residual is not finite");
}

static void vanishing(const void *context, const rayfit_dual *const *blocks, const double *row,
                      rayfit_dual *r)
{
    (void)context;
    (void)row;
    r[0] = rayfit_add(rayfit_constant(1e3), rayfit_exp(blocks[0][0]));
}

TEST(a_parameter_that_runs_off_is_reported)
{
    double x = 0;
    rayfit_problem *problem = rayfit_problem_create();
    rayfit_result *result = NULL;
    assert_ok(rayfit_problem_add_block(problem, &(rayfit_block){"rate", &x, 1}, NULL, &error));
    assert_ok(rayfit_problem_add_residuals(
        problem, &(rayfit_residuals){NULL, (int[]){0}, 1, 1, vanishing, .count = 1}, &error));
    assert_ok(rayfit_solve(problem, NULL, &result, &error));
    assert_int_equal(result->verdict, RAYFIT_WEAK);
    assert_contains(result->findings[0].message, "A parameter of rate");
    rayfit_result_destroy(result);
    rayfit_problem_destroy(problem);
}

RUN_TESTS(CASE(a_parameter_that_runs_off_is_reported), CASE(fits_a_pose_on_either_side),
          CASE(maps_a_supplied_jacobian_onto_the_manifold), CASE(refuses_what_is_malformed))
