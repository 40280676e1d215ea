#include "camera/project.h"

#include "base/num_dynamic.h"
#include "camera/formula.h"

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
