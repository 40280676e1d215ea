/* The views that have both a whole board and a robot pose. */
#pragma once

#include "calibrate/stage.h"
#include "geometry/handeye.h"

/* Both mounts as A_i W B_i = Y, with B_i = rig_from_target. Eye-in-hand has A = base_from_gripper
 * and W = X; eye-to-hand has their inverses. */
typedef struct stations {
    pose *a, *b;
    uint32_t *views;
    size_t count;
    bool in_hand;
} stations;

static inline pose flipped_unless(bool keep, pose value)
{
    return keep ? value : pose_inverse(value);
}

/* How well the chain closes, as the angle by which the cameras see the board away from where the
 * robot puts it. The board's scale is left free, and the worst views have no part in the fit. */
typedef struct closure {
    double typical; /* the median; INFINITY if the chain has no solution */
    double scale;   /* on the board's size */
    double *angles; /* for each station */
    chain_fit fit;
} closure;

/* Check `job->scratch.failed`. */
closure close_stations(job *job, const stations *stations, bool trims);

/* A clause for each way in which the poses should be read differently, if that fits far better than
 * `given`; else NULL. */
const char *find_other_reading(job *job, const stations *stations, const closure *given);

/* Says what a scale far from 1 means. Empty if it is near. */
short_text explain_scale(double scale);

/* Fails poses that cannot belong to these views, and under the loss "auto" sets single ones aside.
 */
rayfit_status screen_stations(job *job, stations *stations);
