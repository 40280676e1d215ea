/* The closed form for hand-eye calibration: X and Y with A_i X B_i = Y for every view.
 *
 * The rotations come from the largest singular vector of sum A_i (x) B_i' (Shah, 2013). It works on
 * matrices, so there is no quaternion sign to get wrong at any angle, and on single views, so its
 * cost is linear in them. The translations are then linear. */
#pragma once

#include "lie/pose.h"

typedef struct motion_spread {
    double angle;   /* how far A turns its steadiest direction, as an RMS in radians */
    double axis[3]; /* that direction, in the frame that X maps into */
} motion_spread;

/* X is determined only if the spread is well above zero: rotation about two axes. */
motion_spread handeye_spread(const pose *a, size_t count);

bool handeye_solve(const pose *a, const pose *b, size_t count, pose *x);

/* For a robot that turns about one axis or none, X's rotation comes from the translations too. Its
 * position along what is free is the one nearest the origin. */
bool handeye_solve_degenerate(const pose *a, const pose *b, size_t count, pose *x);

typedef struct chain_fit {
    pose x, y;
    double scale; /* on B's translations */
} chain_fit;

/* The closed form with the scale free. False unless it comes out positive. */
bool handeye_fit(const pose *a, const pose *b, size_t count, chain_fit *out);

/* The factor on B's translations that fits best, given X's rotation. It is 1 where robot and board
 * agree on the metre, and also unless it is beyond doubt: motion about one point leaves it open.
 */
double handeye_scale(const pose *a, const pose *b, size_t count, const pose *x);

/* The same where it is merely likely. */
double handeye_likely_scale(const pose *a, const pose *b, size_t count, const pose *x);
