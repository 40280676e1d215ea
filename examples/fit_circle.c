/* Your own residual, written once on dual numbers: a circle through points, one of them wrong. */
#include <rayfit/rayfit.h>

#include <stdio.h>

static void distance_from_circle(const void *context, const rayfit_dual *const *blocks,
                                 const double *point, rayfit_dual *residual)
{
    (void)context;
    const rayfit_dual *circle = blocks[0];
    const rayfit_dual dx = rayfit_sub(circle[0], rayfit_constant(point[0]));
    const rayfit_dual dy = rayfit_sub(circle[1], rayfit_constant(point[1]));
    *residual =
        rayfit_sub(rayfit_sqrt(rayfit_add(rayfit_mul(dx, dx), rayfit_mul(dy, dy))), circle[2]);
}

int main(void)
{
    static const double points[] = {6, 2, 1, 7, -4, 2, 1, -3, 4, 6, -2, -2, 9, 9};
    double circle[3] = {0, 0, 4};
    const rayfit_block block = {.name = "circle", .values = circle, .size = 3};
    const rayfit_residuals residuals = {.blocks = (int[]){0},
                                        .block_count = 1,
                                        .size = 1,
                                        .on_duals = distance_from_circle,
                                        .count = 7,
                                        .data = points,
                                        .data_size = 2,
                                        .loss = "cauchy:0.1"};
    rayfit_error error;
    rayfit_result *result = NULL;
    rayfit_problem *problem = rayfit_problem_create();
    rayfit_status status = rayfit_problem_add_block(problem, &block, NULL, &error);
    if (status == RAYFIT_OK) status = rayfit_problem_add_residuals(problem, &residuals, &error);
    if (status == RAYFIT_OK) status = rayfit_solve(problem, NULL, &result, &error);
    if (status == RAYFIT_OK)
        printf("centre (%.2f, %.2f), radius %.2f\n", circle[0], circle[1], circle[2]);
    else
        fprintf(stderr, "%s\n", error.message);
    rayfit_result_destroy(result);
    rayfit_problem_destroy(problem);
    return status != RAYFIT_OK;
}
