/* The shape of Z in this precision, as compile-time constants for the common cameras. */
#pragma once

#include "base/real.h"
#include "solver/linear/schur.h"

typedef struct link_shape {
    int width, size;  /* of a station, and of an eliminated block */
    int stride, body; /* a column of Z, and its part in whole vectors */
    bool has_edge;
    size_t record;
} link_shape;

KERNEL link_shape shape_of(int width, int size)
{
    const int stride = link_column_stride(width, WIDE);
    return (link_shape){width,
                        size,
                        stride,
                        stride - stride % WIDE,
                        stride % WIDE != 0,
                        link_size(width, size, WIDE)};
}

KERNEL link_shape shape_in(const equations *equations)
{
    return shape_of(equations->layout.station_width, equations->layout.eliminated_size);
}

/* Indexed by the links' numbers, of which only those of the current wave are there. */
KERNEL real *links_of(const worker *worker, link_shape shape)
{
    return (real *)worker->links - worker->first_link * shape.record;
}

/* Calls kernel(shape, ...), specialised for a pose with no, two or three lens parameters. */
#define WITH_SHAPE(equations, kernel, ...)                               \
    do {                                                                 \
        const int width = (equations)->layout.station_width;             \
        if ((equations)->layout.eliminated_size != 3)                    \
            kernel(shape_of(width, ELIMINATED_SIZE_LIMIT), __VA_ARGS__); \
        else if (width == 9)                                             \
            kernel(shape_of(9, 3), __VA_ARGS__);                         \
        else if (width == 8)                                             \
            kernel(shape_of(8, 3), __VA_ARGS__);                         \
        else if (width == 6)                                             \
            kernel(shape_of(6, 3), __VA_ARGS__);                         \
        else                                                             \
            kernel(shape_of(width, 3), __VA_ARGS__);                     \
    } while (0)
