#include "camera/project.h"

#include "base/num_dynamic.h"
#include "camera/formula.h"
#include "lie/vec3.h"

void lens_project_dual(lens_type lens, const rayfit_dual *params, const rayfit_dual point[3],
                       rayfit_dual pixel[2])
{
#define AS_POINTER(id, ...) project_##id,
    static void (*const formulas[])(const num *, const num *, const num *,
                                    num *) = {LENS_MODELS(AS_POINTER)};
    num tilt[TILT_TERMS];
    if (lens.tilted) tilt_homography(params + lens_size(lens) - 2, tilt);
    formulas[lens.model](params, lens.tilted ? tilt : NULL, point, pixel);
}

enum { PACKS = PROJECTION_BATCH / LANES };

void lens_project(lens_type lens, const double *params, size_t count, const double *points_xyz,
                  double *pixels_uv)
{
    for (size_t first = 0; first < count; first += PROJECTION_BATCH) {
        const int here = (int)MIN(count - first, PROJECTION_BATCH);
        lanes points[3 * PACKS], pixels[2 * PACKS];
        const int packs = lanes_pack(points_xyz + 3 * first, 3, here, points);
        ISA_PICK(project_lanes, isa_fastest())(lens,
                                               &(projection_job){params, points, packs, pixels});
        lanes_unpack(pixels, 2, here, pixels_uv + 2 * first);
    }
}

void lens_project_slopes(lens_type lens, const double *params, size_t count,
                         const double *points_xyz, pixel_slopes *out)
{
    enum { STRIDE = 2 * PACKS };
    const int size = lens_size(lens);
    for (size_t first = 0; first < count; first += PROJECTION_BATCH) {
        const int here = (int)MIN(count - first, PROJECTION_BATCH);
        lanes points[3 * PACKS], pixels[STRIDE], by_params[LENS_SIZE_LIMIT * STRIDE],
            by_point[3 * STRIDE];
        const int packs = lanes_pack(points_xyz + 3 * first, 3, here, points);
        ISA_PICK(project_lanes, isa_fastest())(
            lens, &(projection_job){params, points, packs, pixels, by_params, by_point, STRIDE});
        for (int i = 0; i < 2 * here; i++) {
            const int k = i % 2, lane = i / 2 % LANES, row = i / 2 / LANES * 2 + k;
            pixel_slopes *to = &out[first + i / 2];
            to->pixel[k] = pixels[row][lane];
            for (int p = 0; p < size; p++)
                to->by_params[p][k] = by_params[p * STRIDE + row][lane];
            const double shift[3] = {by_point[row][lane], by_point[STRIDE + row][lane],
                                     by_point[2 * STRIDE + row][lane]};
            double turn[3];
            cross3(points_xyz + 3 * (first + i / 2), shift, turn);
            for (int c = 0; c < 3; c++) {
                to->by_twist[c][k] = turn[c];
                to->by_twist[3 + c][k] = shift[c];
            }
        }
    }
}

void lens_unproject(lens_type lens, const double *params, size_t count, const double *pixels_uv,
                    double *rays_xyz, double *by_pixel)
{
    for (size_t first = 0; first < count; first += PROJECTION_BATCH) {
        const int here = (int)MIN(count - first, PROJECTION_BATCH);
        lanes pixels[2 * PACKS], rays[3 * PACKS], slopes[6 * PACKS],
            unused[LENS_SIZE_LIMIT * 2 * PACKS];
        const int packs = lanes_pack(pixels_uv + 2 * first, 2, here, pixels);
        ISA_PICK(unproject_lanes, isa_fastest())(
            lens,
            &(unprojection_job){params, pixels, packs, rays, slopes, unused, (size_t)2 * packs});
        lanes_unpack(rays, 3, here, rays_xyz + 3 * first);
        if (by_pixel) lanes_unpack(slopes, 6, here, by_pixel + 6 * first);
    }
}
