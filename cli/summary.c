/* A result for a person to read. */
#include "cli.h"

#include <stdio.h>

static void print_camera(const rayfit_camera_result *result)
{
    const rayfit_camera *camera = &result->camera;
    printf("\n%s: %s, %dx%d, %d views\n", result->name, camera->model, camera->width,
           camera->height, result->views);
    for (int i = 0; rayfit_camera_parameter_name(camera, i); i++) {
        printf("  %-7s %12.*f", rayfit_camera_parameter_name(camera, i), i < 4 ? 3 : 6,
               camera->params[i]);
        if (result->sigma[i] > 0) printf("  +- %.2g", result->sigma[i]);
        putchar('\n');
    }
}

void print_summary(const rayfit_result *result, const rayfit_timing *timing)
{
    const rayfit_solve_report *solve = &result->solve;
    if (solve->termination) {
        printf("%s: %s\n", result->workflow, rayfit_verdict_name(result->verdict));
        printf("RMS %.4f px over %zu observations", result->rms_px, result->observations_used);
        if (result->observations_rejected)
            printf(" (%zu set aside)", result->observations_rejected);
        printf("\ncost %.7g -> %.7g in %d steps (%s, %s), solved in %.3g s\n", solve->initial_cost,
               solve->final_cost, solve->num_iters, solve->linear_solver, solve->termination,
               timing->solve);
    }
    for (size_t i = 0; i < result->finding_count; i++)
        printf("! %s\n", result->findings[i].message);
    for (size_t i = 0; i < result->camera_count; i++)
        print_camera(&result->cameras[i]);
}
