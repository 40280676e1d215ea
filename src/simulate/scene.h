/* Cameras on an arc of radius 5 around points in a cube of side 2. */
#pragma once

#include "base/common.h"

#include <rayfit/adjust.h>

typedef struct scene_recipe {
    uint64_t seed;
    uint32_t cameras, points;
    size_t observations; /* at least two, and at most `cameras`, for each point */
    double arc;          /* radians */
    double noise_px, outliers;
} scene_recipe;

/* The textbook scene: with f known it has 120 unknowns. */
#define TEXTBOOK_SCENE ((scene_recipe){1, 5, 30, 111, M_PI / 3, 0.5, 0})

/* The truth with noisy observations, or NULL without memory. Neighbouring cameras share points. */
rayfit_reconstruction *scene_simulate(const scene_recipe *recipe);

/* Disturbs poses and points, as a front end's estimate would be. */
void scene_disturb(rayfit_reconstruction *scene, uint64_t seed);
