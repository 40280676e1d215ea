/* The steps of a bundle adjustment. Those that return nothing fail by `arena->failed`. */
#pragma once

#include "assess/assess.h"
#include "assess/outliers.h"
#include "formats/scene/snapshot.h"
#include "geometry/similarity.h"
#include "model/bundle.h"

#include <rayfit/adjust.h>

/* select.c. `self` needs its scene, options and arena; this adds what the options hold. */
rayfit_status bundle_open(bundle *self, rayfit_error *error);
void bar_points_behind(bundle *self);

/* Settles which points and observations take part, given those that are barred. */
void bundle_select(bundle *self, arena *arena);

/* parts.c */
void find_parts(bundle *self);

static inline uint32_t find_root(uint32_t *parents, uint32_t item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

/* bundle_problem.c. The blocks are the scene's own arrays. */
problem bundle_problem(const bundle *self, const holds *held, arena *arena);

void set_image_loss(problem *problem, loss loss);

/* refine.c */

/* The selection and its parts; fails if there are none. */
rayfit_status select_all(bundle *self, rayfit_error *error);
rayfit_status refine(bundle *self, const rayfit_reconstruction *start, bundle_errors *errors,
                     rayfit_error *error);

/* checkpoint.c */
typedef struct checkpoint {
    const bundle *bundle;
    snapshot start;
    double due;
} checkpoint;

/* Resumes and arranges for saving, as the options say. `self` must outlive the solves. */
rayfit_status checkpoint_open(checkpoint *self, bundle *bundle, const rayfit_reconstruction *given,
                              rayfit_error *error);

/* screen.c */
noise_level bundle_noise(const bundle *self, const bundle_errors *errors, double spare);

/* Whether an observation in use is this many times past its limit. */
bool has_outliers(const bundle *self, const bundle_errors *errors, noise_level noise,
                  double factor);

/* Whether many of those that were set aside fit well now. */
bool has_false_outliers(const bundle *self, const bundle_errors *errors, noise_level noise);

/* Judges every observation afresh, or bars only the folded ones. Returns whether anything changed.
 */
bool set_outliers_aside(bundle *self, const bundle_errors *errors, noise_level noise,
                        bool only_folded);
bool *points_in_doubt(const bundle *self, const bundle_errors *errors, noise_level noise);

/* consensus.c */
void place_by_consensus(bundle *self, const rayfit_reconstruction *start, const bool *is_in_doubt,
                        double limit_px);

/* gauge.c */

/* Everything with its priors, by a move that does not scale. */
void move_scene(bundle *self, const similarity *move);

/* Each part by its own move, unless that has a scale of zero. */
void move_parts(bundle *self, const similarity *moves, bool with_unsolved);

/* What it turns and scales about. */
void part_centre(const rayfit_reconstruction *scene, const part *part, double out[3]);

#define FOREIGN_POINT (RAYFIT_NONE - 1) /* another rank has it */

/* What sets a part's scale in a fixed gauge: a second frame, or else a point. */
typedef struct yardstick {
    uint32_t frame, point;
} yardstick;

yardstick part_yardstick(const bundle *self, uint32_t part);
rayfit_status check_gauge(const bundle *self, rayfit_error *error);

/* Takes each part to the gauge of the options, with the values that `start` has. */
void impose_gauge(bundle *self, const rayfit_reconstruction *start);

/* The bundle's holds, and as many more as stop each part's freedoms. */
holds hold_gauge(const bundle *self, arena *arena);

/* priors.c */

/* Drops those that are grossly wrong, and notes where the rest cannot settle the frame. */
void screen_priors(bundle *self);

/* Brings each part near its priors. */
void meet_priors(bundle *self);

/* Priors can pull the scene far, so an unsolved point follows an image that sees it. */
void carry_points_along(bundle *self, const rayfit_reconstruction *start);

/* pure_rotation.c. After a solve of one part with all seven freedoms. */
rayfit_status try_one_centre(bundle *self, const rayfit_reconstruction *start, bool *is_kept,
                             rayfit_error *error);

/* rebuild.c. Replaces poses and points, and bars what it could not place. */
rayfit_status rebuild_from_tracks(bundle *self, rayfit_error *error);

/* analysis.c */
enum { WANTS_COVARIANCE = 1, WANTS_SPECTRUM = 2, WANTS_INFORMATION = 4, WANTS_POSE_GRAPH = 8 };

rayfit_status wanted_analyses(const rayfit_options *options, unsigned *wanted, rayfit_error *error);
rayfit_status analyse(bundle *self, unsigned wanted, rayfit_error *error);
