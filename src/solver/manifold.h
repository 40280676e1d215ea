/* The spaces that parameter blocks live in. */
#pragma once

#include "base/dual.h"
#include "lie/pose.h"

typedef enum manifold {
    MANIFOLD_VECTOR,
    MANIFOLD_POSE_LEFT,  /* exp(step) T */
    MANIFOLD_POSE_RIGHT, /* T exp(step) */
    MANIFOLD_SPHERE
} manifold;

static inline bool manifold_is_pose(manifold space)
{
    return space != MANIFOLD_VECTOR && space != MANIFOLD_SPHERE;
}

static inline int manifold_tangent_size(manifold space, int size)
{
    return space == MANIFOLD_VECTOR ? size : size - 1;
}

/* Which value a tangent coordinate is simply added to, or -1. Only those can have bounds. */
static inline int manifold_plain_value(manifold space, int coordinate)
{
    return space == MANIFOLD_VECTOR ? coordinate : -1;
}

/* Whatever a zero in `step` leaves in place keeps its exact bits. */
void manifold_retract(manifold space, int size, const double *from, const double *step, double *to);

/* The block's values as duals, whose partials from `first` on are along its tangent. */
void manifold_seed(manifold space, int size, const double *values, dual_store *store, int first,
                   rayfit_dual *out);
