/* Walks outward from the axis toward each corner and side, for as long as the pixel moves on. */
#include "camera/field.h"

#include "camera/project.h"

#define STEP 1.03
#define STEEPEST_TANGENT 12.0

/* A pole and a zero can lie closer together than a step, but the denominator shows them. */
static bool is_near_pole(lens_type lens, const double *params, double tangent)
{
    if (lens.model != LENS_RATIONAL) return false;
    const double *k = params + FIRST_COEFFICIENT + 5, s = tangent * tangent;
    return 1 + s * (k[0] + s * (k[1] + s * k[2])) < 0.05;
}

/* The radius at which the walk toward `goal`, a pixel less the principal point, came to a stop. */
static double walk(lens_type lens, const double *params, const double goal[2], double far_enough)
{
    enum { BATCH = PROJECTION_BATCH / 2 };
    const bool by_angle = lens_describe(lens)->projection != PERSPECTIVE;
    const double x = goal[0] / params[FX], y = goal[1] / params[FY], length = hypot(x, y),
                 wanted = fmin(hypot(goal[0], goal[1]), far_enough);
    if (!(length > 1e-9 && length < 1e3)) return length <= 1e-9 ? INFINITY : 0;
    double along[BATCH], rays[BATCH][3], pixels[BATCH][2], next = 0.1 * fmin(length, 1),
                                                           reached = 0;
    for (;;) {
        for (int i = 0; i < BATCH; i++) {
            along[i] = next;
            next *= STEP;
            const double out = (by_angle ? sin(along[i]) : along[i]) / length;
            memcpy(rays[i], (double[]){out * x, out * y, by_angle ? cos(along[i]) : 1},
                   sizeof rays[i]);
        }
        lens_project(lens, params, BATCH, (const double *)rays, (double *)pixels);
        for (int i = 0; i < BATCH; i++) {
            const double u = pixels[i][0] - params[CX], v = pixels[i][1] - params[CY],
                         radius = sqrt(u * u + v * v);
            if (!(radius > reached) || u * x + v * y < 0 || is_near_pole(lens, params, along[i]) ||
                along[i] > (by_angle ? M_PI : STEEPEST_TANGENT))
                return reached;
            if (radius >= wanted) return INFINITY;
            reached = radius;
        }
    }
}

double lens_picture_radius(lens_type lens, const double *params, double seen_radius_px)
{
    if (lens_describe(lens)->projection == PERSPECTIVE) return INFINITY;
    double rim[2];
    lens_project(lens, params, 1, (double[]){1, 0, 0}, rim);
    /* A lens that has folded by then must not shrink its own picture. */
    return fmax(fmax(rim[0] - params[CX], M_SQRT2 * params[FX]), seen_radius_px);
}

double lens_valid_radius(lens_type lens, const double *params, int width, int height,
                         double seen_radius_px)
{
    const double far_enough = lens_picture_radius(lens, params, seen_radius_px);
    double valid = INFINITY;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column += row == 1 ? 2 : 1) {
            const double goal[2] = {column * (width - 1) / 2.0 - params[CX],
                                    row * (height - 1) / 2.0 - params[CY]};
            valid = fmin(valid, walk(lens, params, goal, far_enough));
        }
    }
    return valid;
}
