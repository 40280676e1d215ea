/* A reconstruction that a team shares. Every rank has all cameras, images and priors, and its own
 * points with their observations. */
#pragma once

#include "base/team.h"
#include "model/reconstruction.h"

/* Of all ranks together. */
#define SHARED_POINT_LIMIT 4000000000U
#define SHARED_OBSERVATION_LIMIT 1000000000000ULL

/* See team_open(). NULL unless the scene is a share. */
static inline team *scene_team(const rayfit_reconstruction *scene, team *storage)
{
    return scene && scene->source ? team_open(&scene->source->team, storage) : NULL;
}

static inline bool is_share(const rayfit_reconstruction *scene)
{
    return scene->source && scene->source->team.size > 1;
}

/* A point's place in the file, whichever rank has it. */
static inline uint32_t point_order(const rayfit_reconstruction *scene, size_t point)
{
    return is_share(scene) ? scene->source->point_order[point] : (uint32_t)point;
}

/* These work on a copy of a share's struct, and give it and `*order` new arrays in `arena`. Each
 * point goes with its observations to another rank. They fail by `arena->failed`. */

/* Neighbours in space go to one rank, so that few cameras are shared by several. */
void regroup_by_place(rayfit_reconstruction *scene, uint32_t **order, team *team, arena *arena);

/* The ranks get consecutive points, in the order of the file. */
void regroup_as_filed(rayfit_reconstruction *scene, uint32_t **order, team *team, arena *arena);

/* The leader gets every `stride`th point, and its nine `*covariances` if those are given. */
void sample_for_leader(rayfit_reconstruction *scene, const double **covariances, size_t stride,
                       team *team, arena *arena);
