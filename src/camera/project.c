#include "camera/project.h"

#include "base/num_dynamic.h"
#include "camera/formula.h"

void lens_project_dual(lens_type lens, const rayfit_dual *params, const rayfit_dual point[3],
                       rayfit_dual pixel[2])
{
#define AS_POINTER(id, ...) project_##id,
    static void (*const formulas[])(const num *, const num *, num *) = {LENS_MODELS(AS_POINTER)};
    formulas[lens.model](params, point, pixel);
}

void lens_project(lens_type lens, const double *params, size_t count, const double *points_xyz,
                  double *pixels_uv)
{
    enum { PACKS = PROJECTION_BATCH / LANES };
    const lens_kernels *kernels = ISA_PICK(lens_kernels, isa_fastest());
    for (size_t first = 0; first < count; first += PROJECTION_BATCH) {
        const int here = (int)MIN(count - first, PROJECTION_BATCH),
                  packs = ROUND_UP(here, LANES) / LANES;
        lanes points[3 * PACKS], pixels[2 * PACKS];
        for (int i = 0; i < packs * LANES; i++)
            for (int axis = 0; axis < 3; axis++)
                points[i / LANES * 3 + axis][i % LANES] =
                    points_xyz[3 * (first + MIN(i, here - 1)) + axis];
        kernels->project(lens,
                         &(projection_job){
                             .params = params, .points = points, .packs = packs, .pixels = pixels});
        for (int i = 0; i < here; i++)
            for (int axis = 0; axis < 2; axis++)
                pixels_uv[2 * (first + i) + axis] = pixels[i / LANES * 2 + axis][i % LANES];
    }
}
