/* A scene small enough to watch: cameras on an arc round 30 points. Each call solves it afresh. */
#include "app.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS = 30, MOST_CAMERAS = 16, MOST_OBSERVATIONS = POINTS * MOST_CAMERAS };

typedef struct settings {
    int cameras, outliers;
    double arc_deg, noise_px, spoil;
} settings;

typedef struct scene {
    rayfit_reconstruction shown;
    rayfit_camera camera;
    rayfit_pose poses[MOST_CAMERAS];
    double points[POINTS][3], pixels[MOST_OBSERVATIONS][2];
    uint32_t image_camera[MOST_CAMERAS], images[MOST_OBSERVATIONS], seen[MOST_OBSERVATIONS];
} scene;

static double uniform(unsigned short stream[3])
{
    return 2 * erand48(stream) - 1;
}

static double normal(unsigned short stream[3])
{
    const double length = sqrt(-2 * log(1 - erand48(stream)));
    return length * cos(M_PI * uniform(stream));
}

static void project(const scene *self, size_t observation, double pixel[2])
{
    double matrix[4][4], local[3];
    const double *point = self->points[self->seen[observation]];
    rayfit_pose_to_matrix(&self->poses[self->images[observation]], (double *)matrix);
    for (int k = 0; k < 3; k++)
        local[k] = matrix[k][0] * point[0] + matrix[k][1] * point[1] + matrix[k][2] * point[2] +
                   matrix[k][3];
    rayfit_camera_project(&self->camera, 1, local, pixel, NULL);
}

/* Each thing has its own stream, so that one slider leaves the rest of the scene as it is. */
static void observe(scene *self, const settings *given)
{
    unsigned short layout[3] = {1, 2, 3}, noise[3] = {4, 5, 6}, slips[3] = {7, 8, 9};
    size_t count = 0;
    for (uint32_t p = 0; p < POINTS; p++) {
        for (int k = 0; k < 3; k++)
            self->points[p][k] = uniform(layout);
        /* Tracks have gaps, but at least two views. With five cameras 111 observations remain. */
        const int missing = (int)fmin(p < 9 ? 2 : 1, given->cameras - 2);
        for (int image = missing; image < given->cameras; image++, count++) {
            self->images[count] = (image + p) % given->cameras;
            self->seen[count] = p;
            project(self, count, self->pixels[count]);
            for (int k = 0; k < 2; k++)
                self->pixels[count][k] += given->noise_px * normal(noise);
        }
    }
    for (int k = 0; k < given->outliers; k++) {
        const double angle = M_PI * uniform(slips), length = 35 + 55 * erand48(slips);
        double *pixel = self->pixels[(size_t)(5 + 37 * k) % count];
        pixel[0] += length * cos(angle);
        pixel[1] += length * sin(angle);
    }
    self->shown.observation_count = count;
}

static void build(scene *self, const settings *given)
{
    *self = (scene){{1, (size_t)given->cameras, POINTS, 0, &self->camera, self->image_camera,
                     self->poses, (double *)self->points, self->images, self->seen,
                     (double *)self->pixels},
                    {"pinhole", 480, 360, {500, 500, 239.5, 179.5}}};
    for (int c = 0; c < given->cameras; c++) {
        const double half = given->arc_deg * M_PI / 360 * (c / (given->cameras - 1.0) - 0.5);
        self->poses[c] = (rayfit_pose){{0, sin(half), 0, cos(half)}, {0, 0, 5}};
    }
    observe(self, given);
    unsigned short guess[3] = {10, 11, 12};
    for (int k = 0; k < 3 * POINTS; k++)
        self->points[k / 3][k % 3] += given->spoil * normal(guess);
    for (int k = 3; k < 3 * given->cameras; k++)
        self->poses[k / 3].translation[k % 3] += given->spoil * normal(guess);
}

static json_t *describe(const scene *self, const rayfit_result *result, rayfit_error *error)
{
    rayfit_report *report = NULL;
    char *text = rayfit_report_create(&report, error) == RAYFIT_OK &&
                         rayfit_report_add_result(report, result, &self->shown, error) == RAYFIT_OK
                     ? rayfit_report_json(report)
                     : NULL;
    json_t *observations = json_array();
    for (size_t i = 0; i < self->shown.observation_count; i++) {
        double pixel[2];
        project(self, i, pixel);
        json_array_append_new(observations,
                              json_pack("[iffff]", (int)self->images[i], self->pixels[i][0],
                                        self->pixels[i][1], pixel[0], pixel[1]));
    }
    json_t *answer = json_pack("{so so}", "observations", observations, "report",
                               text ? json_loads(text, 0, NULL) : NULL);
    free(text);
    rayfit_report_destroy(report);
    return answer;
}

json_t *solve_sandbox(app *app, json_t *request, rayfit_error *error)
{
    (void)app;
    settings given;
    if (json_unpack(request, "{si si sF sF sF}", "cameras", &given.cameras, "outliers",
                    &given.outliers, "arc_deg", &given.arc_deg, "noise_px", &given.noise_px,
                    "spoil", &given.spoil) != 0 ||
        given.cameras < 2 || given.cameras > MOST_CAMERAS || given.outliers > POINTS)
        return refuse(error, "the sandbox takes 2 to %d cameras, and up to %d outliers",
                      MOST_CAMERAS, POINTS);
    scene made;
    build(&made, &given);
    rayfit_options *options = rayfit_options_create();
    rayfit_result *result = NULL;
    if (options &&
        rayfit_options_parse(options,
                             "{\"fix\": \"intrinsics\", \"analyse\": \"spectrum,covariance\"}",
                             error) == RAYFIT_OK &&
        set_options(options, json_object_get(request, "options"), error))
        rayfit_adjust(&made.shown, options, &result, error);
    json_t *answer = result ? describe(&made, result, error) : NULL;
    rayfit_result_destroy(result);
    rayfit_options_destroy(options);
    return answer;
}
