/* Stripes on the static backend. Duals give the derivatives along the ray and both planes. The ray
 * keeps its pixel, so dq/d lens = -(dq/d pixel)(d pixel/d lens). A left twist (w, v) moves the
 * board's plane by dm = w x m and de = -m . v. */
#include "base/num_static.h"
#include "camera/project.h"
#include "factors/stripe_formula.h"
#include "lie/sphere.h"

enum {
    RAY = 0,
    BOARD = 3,
    BOARD_DISTANCE = 6,
    LASER = 7,
    LASER_DISTANCE = 10,
    FOCAL = 11,
    PARTIALS
};

KERNEL void plane_variables(const double normal[3], lanes distance, int first, num_plane *out)
{
    UNROLL
    for (int i = 0; i < 3; i++)
        out->normal[i] = num_variable(splat(normal[i]), first + i);
    out->distance = num_variable(distance, first + 3);
}

KERNEL lanes along(const lanes *partials, const double direction[3])
{
    return partials[0] * direction[0] + partials[1] * direction[1] + partials[2] * direction[2];
}

KERNEL void evaluate(const lane_call *call, stripe_measure measure)
{
    enum { STRIDE = 2 * CALL_PACKS + 1 };
    const stripe *self = call->context;
    const double *params = call->blocks[0].values, *normal = call->blocks[1].values;
    lanes rays[3 * CALL_PACKS], by_pixel[6 * CALL_PACKS], pixel_by_lens[LENS_SIZE_LIMIT * STRIDE];
    lanes pixels[2 * CALL_PACKS];
    for (int i = 0; i < 2 * call->packs; i++)
        pixels[i] = call->data[i / 2 * 3 + i % 2];
    VARIANT(unproject_lanes)(self->lens, &(unprojection_job){params, pixels, call->packs, rays,
                                                             by_pixel, pixel_by_lens, STRIDE});

    const pose cam_from_target = chain_product(&self->chain, call->blocks + 3);
    double m[3], basis[2][3];
    rotation_apply(cam_from_target.rotation, (double[]){0, 0, 1}, m);
    sphere_basis(normal, basis);
    const double board_distance = -dot3(m, cam_from_target.translation),
                 laser_distance = call->blocks[2].values[0];
    const double focal = sqrt(params[FX] * params[FY]);
    const int size = lens_size(self->lens);
    const size_t stride = call->stride;

    for (int p = 0; p < call->packs; p++) {
        num ray[3];
        num_plane board, laser;
        plane_variables(m, board_distance - call->data[3 * p + 2], BOARD, &board);
        plane_variables(normal, splat(laser_distance), LASER, &laser);
        UNROLL
        for (int i = 0; i < 3; i++)
            ray[i] = num_variable(rays[3 * p + i], RAY + i);
        const num r =
            stripe_formula(measure, ray, &board, &laser, num_variable(splat(focal), FOCAL));
        lanes d[PARTIALS];
        UNROLL
        for (int i = 0; i < PARTIALS; i++)
            d[i] = r.partial[i];
        call->rows[p] = r.value;
        if (!call->derivatives) continue;
        lanes *by_lens = call->rows + stride + p, *by_laser = by_lens + size * stride,
              *by_twist = by_laser + 3 * stride;
        const lanes *slope = by_pixel + 6 * p;
        const lanes by_u = d[RAY] * slope[0] + d[RAY + 1] * slope[1] + d[RAY + 2] * slope[2];
        const lanes by_v = d[RAY] * slope[3] + d[RAY + 1] * slope[4] + d[RAY + 2] * slope[5];
        for (int k = 0; k < size; k++)
            by_lens[k * stride] = -by_u * pixel_by_lens[k * STRIDE + 2 * p] -
                                  by_v * pixel_by_lens[k * STRIDE + 2 * p + 1];
        UNROLL
        for (int k = 0; k < 2; k++) {
            by_lens[(FX + k) * stride] += d[FOCAL] * (focal / (2 * params[FX + k]));
            by_laser[k * stride] = along(d + LASER, basis[k]);
        }
        by_laser[2 * stride] = d[LASER_DISTANCE];
        UNROLL
        for (int k = 0; k < 3; k++) {
            by_twist[k * stride] =
                m[(k + 1) % 3] * d[BOARD + (k + 2) % 3] - m[(k + 2) % 3] * d[BOARD + (k + 1) % 3];
            by_twist[(3 + k) * stride] = -m[k] * d[BOARD_DISTANCE];
        }
    }
}

void VARIANT(stripe_lanes)(const lane_call *call)
{
    const stripe_measure measure = ((const stripe *)call->context)->measure;
    if (measure == STRIPE_PIXELS) evaluate(call, STRIPE_PIXELS);
    if (measure == STRIPE_METRES) evaluate(call, STRIPE_METRES);
    if (measure == STRIPE_RADIANS) evaluate(call, STRIPE_RADIANS);
}
