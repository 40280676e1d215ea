/* Robust losses rho(s), s = |r|^2, and how each backend folds them into a factor's rows. */
#pragma once

#include "base/lanes.h"
#include "solver/problem.h"

KERNEL lanes loss_value(loss loss, lanes s)
{
    const double c = loss.scale;
    switch (loss.kind) {
    case LOSS_HUBER:
        return lanes_select((lane_mask)(s > c * c), 2 * c * lanes_sqrt(s) - c * c, s);
    case LOSS_CAUCHY:
        return c * c * lanes_map(log1p, s * (1 / (c * c)));
    case LOSS_ARCTAN:
        /* An overflowed residual must stay non-finite, although the loss is bounded. */
        return c * lanes_map(atan, s * (1 / c)) + 0 * s;
    default:
        return s;
    }
}

/* rho' */
KERNEL lanes loss_slope(loss loss, lanes s)
{
    const double c = loss.scale;
    switch (loss.kind) {
    case LOSS_HUBER:
        return lanes_min(c / lanes_sqrt(s), splat(1));
    case LOSS_CAUCHY:
        return c * c / (c * c + s);
    case LOSS_ARCTAN:
        return c * c / (c * c + s * s);
    default:
        return splat(1);
    }
}

/* (rho' + 2 s rho'') / rho': the curvature along r, as a share of that across it. It is zero or
 * negative for outliers, so it gets a floor. */
KERNEL lanes loss_radial_share(loss loss, lanes s, lanes slope, lanes floor)
{
    switch (loss.kind) {
    case LOSS_HUBER:
        return lanes_select((lane_mask)(s > loss.scale * loss.scale), floor, splat(1));
    case LOSS_CAUCHY:
        return lanes_max(2 * slope - 1, floor);
    case LOSS_ARCTAN:
        return lanes_max(4 * slope - 3, floor);
    default:
        return splat(1);
    }
}

/* Triggs et al. (2000), section 4.3: shrinks J along r by sqrt(share) and stretches r by its
 * inverse, which changes J'J and leaves J'r. `rows` points at one pack's residuals. */
KERNEL void triggs_correct(lanes *rows, size_t stride, int columns, int residuals, lanes squared,
                           lanes share)
{
    const lanes root = lanes_sqrt(share);
    const lanes along = lanes_select((lane_mask)(squared > 0), (1 - root) / squared, splat(0));
    for (lanes *column = rows + stride; column <= rows + columns * stride; column += stride) {
        lanes projection = {0};
        for (int i = 0; i < residuals; i++)
            projection += rows[i] * column[i];
        for (int i = 0; i < residuals; i++)
            column[i] -= along * projection * rows[i];
    }
    for (int i = 0; i < residuals; i++)
        rows[i] /= root;
}
