#include "camera/project.h"

#include "base/num_static.h"
#include "camera/formula.h"

KERNEL void load_params(const double *values, int size, bool derivatives, num *params)
{
    UNROLL
    for (int i = 0; i < size; i++)
        params[i] = derivatives ? num_variable(splat(values[i]), 3 + i) : constant(values[i]);
}

KERNEL void load_point(const lanes *xyz, bool derivatives, num point[3])
{
    UNROLL
    for (int i = 0; i < 3; i++)
        point[i] = derivatives ? num_variable(xyz[i], i) : num_value(xyz[i]);
}

KERNEL void store_row(const projection_job *job, int row, int size, bool derivatives, num pixel)
{
    job->pixels[row] = pixel.value;
    if (!derivatives) return;
    UNROLL
    for (int i = 0; i < 3; i++)
        job->by_point[i * job->column_stride + row] = pixel.partial[i];
    UNROLL
    for (int i = 0; i < size; i++)
        job->by_params[i * job->column_stride + row] = pixel.partial[3 + i];
}

#define DEFINE_LOOP(function, formula, size, derivatives)               \
    SEPARATE_KERNEL void function(projection_job job)                   \
    {                                                                   \
        num params[size];                                               \
        load_params(job.params, size, derivatives, params);             \
        for (int pack = 0; pack < job.packs; pack++) {                  \
            num point[3], pixel[2];                                     \
            load_point(job.points + 3 * pack, derivatives, point);      \
            formula(params, point, pixel);                              \
            store_row(&job, 2 * pack, size, derivatives, pixel[0]);     \
            store_row(&job, 2 * pack + 1, size, derivatives, pixel[1]); \
        }                                                               \
    }

#define AS_LOOPS(id, name, projection, distort, focal, coefficients, ...)   \
    DEFINE_LOOP(values_##id, project_##id, (focal) + (coefficients), false) \
    DEFINE_LOOP(derivatives_##id, project_##id, (focal) + (coefficients), true)
LENS_MODELS(AS_LOOPS)

static void project(lens_type lens, const projection_job *job)
{
#define AS_ROW(id, ...) {values_##id, derivatives_##id},
    static void (*const loops[][2])(projection_job) = {LENS_MODELS(AS_ROW)};
    loops[lens.model][job->by_params != NULL](*job);
}

const lens_kernels VARIANT(lens_kernels) = {project};
