#include "solver/manifold.h"

#include "lie/sphere.h"

static bool is_zero(const double *step, int count)
{
    for (int i = 0; i < count; i++)
        if (step[i] != 0) return false;
    return true;
}

static void retract_pose(manifold space, const double *from, const double *step, double *to)
{
    const pose old = pose_load(from), change = pose_exp(step);
    pose moved =
        space == MANIFOLD_POSE_LEFT ? pose_multiply(change, old) : pose_multiply(old, change);
    rotation_normalize(moved.rotation);
    if (!is_zero(step, 3)) memcpy(to, moved.rotation, sizeof moved.rotation);
    for (int i = 0; i < 3; i++)
        if (moved.translation[i] != old.translation[i]) to[4 + i] = moved.translation[i];
}

void manifold_retract(manifold space, int size, const double *from, const double *step, double *to)
{
    if (space == MANIFOLD_VECTOR) {
        for (int i = 0; i < size; i++)
            to[i] = step[i] == 0 ? from[i] : from[i] + step[i];
        return;
    }
    memcpy(to, from, (size_t)size * sizeof *to);
    if (is_zero(step, size - 1)) return;
    if (space == MANIFOLD_SPHERE)
        sphere_exp(from, step, to);
    else
        retract_pose(space, from, step, to);
}

/* The derivative of the seven values along tangent coordinate k. */
static pose pose_tangent(manifold space, const pose *at, int k)
{
    pose slope = {0};
    double axis[4] = {0};
    axis[k % 3] = 1;
    if (k >= 3) {
        memcpy(slope.translation, axis, sizeof slope.translation);
        if (space == MANIFOLD_POSE_RIGHT) rotation_apply(at->rotation, axis, slope.translation);
        return slope;
    }
    if (space == MANIFOLD_POSE_LEFT) cross3(axis, at->translation, slope.translation);
    axis[k] = 0.5;
    if (space == MANIFOLD_POSE_LEFT)
        rotation_multiply(axis, at->rotation, slope.rotation);
    else
        rotation_multiply(at->rotation, axis, slope.rotation);
    return slope;
}

static void seed_column(rayfit_dual *duals, int size, int partial, const double *slopes)
{
    for (int i = 0; i < size; i++)
        duals[i].partials->slope[partial] = slopes[i];
}

void manifold_seed(manifold space, int size, const double *values, dual_store *store, int first,
                   rayfit_dual *out)
{
    for (int i = 0; i < size; i++)
        out[i] = dual_variable(store, values[i]);
    if (store->memory.failed) return;

    if (space == MANIFOLD_VECTOR) {
        for (int i = 0; i < size; i++)
            out[i].partials->slope[first + i] = 1;
    } else if (space == MANIFOLD_SPHERE) {
        double basis[2][3];
        sphere_basis(values, basis);
        for (int k = 0; k < 2; k++)
            seed_column(out, 3, first + k, basis[k]);
    } else {
        const pose at = pose_load(values);
        for (int k = 0; k < TWIST_SIZE; k++) {
            const pose slope = pose_tangent(space, &at, k);
            seed_column(out, 4, first + k, slope.rotation);
            seed_column(out + 4, 3, first + k, slope.translation);
        }
    }
}
