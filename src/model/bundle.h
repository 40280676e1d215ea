/* An adjustment under way: what takes part, what is held, and how it hangs together. */
#pragma once

#include "base/buckets.h"
#include "model/options.h"
#include "model/result.h"
#include "model/share.h"

enum { POINT_SET, POSE_SET, SENSOR_SET, FIRST_LENS_SET };

typedef enum point_role {
    POINT_CARRIED, /* seen too seldom to be placed, and left as it is */
    POINT_SOLVED,
    POINT_WEAK,       /* solved, but with too little parallax to tell its depth */
    POINT_CONTROLLED, /* a prior says where it is */
    POINT_FIXED
} point_role;

/* The first is also for what a rebuild did not place. */
enum { BARRED_BEHIND = 1, BARRED_OUTLIER = 2 };

/* Frames that points or edges tie together, and the similarities that nothing keeps them from. */
typedef struct part {
    uint32_t first_frame, frame_count;
    bool shifts, scales;
    int turns; /* 3, 0, or 1 about `axis` */
    double axis[3];
    double pivot[3];   /* what it turns and scales about unless it shifts */
    bool is_pinned;    /* by a fixed frame or point */
    bool knows_length; /* from an edge or a rig's baseline */
} part;

static inline int part_freedoms(const part *part)
{
    return 3 * part->shifts + part->turns + part->scales;
}

/* The flags are by block and tangent coordinate. */
typedef struct holds {
    bool *points, *frames, *sensors;
    bool (*lenses)[LENS_SIZE_LIMIT];
} holds;

/* Counts over all ranks. */
typedef struct tally {
    size_t points, observations, used;
    double *in_image, *used_in_image;
} tally;

/* A prior's first point, as the rank that has it last told the others. */
typedef struct prior_site {
    double place[3];
    uint64_t id;
    uint32_t part;
} prior_site;

/* Of a shared scene, all that goes by point or observation is this rank's alone. */
typedef struct bundle {
    rayfit_reconstruction *scene;
    const rayfit_options *options;
    arena *arena;
    result *result;
    solver_settings settings;
    loss loss;
    double sigma_px; /* weighs priors and edges against pixels */

    holds held;
    uint8_t *roles;     /* a point_role for each point */
    uint8_t *is_barred; /* by observation */
    buckets seen;       /* the observations in use by image, then the others */
    size_t used;
    tally all;
    prior_site *sites; /* by prior */

    step_function after_step; /* for the solves whose steps are kept */
    void *step_context;
    int screenings;             /* for outliers, that are done */
    const bool *saved_outliers; /* by observation, until a resumed job has set them aside */

    part *parts;
    uint32_t part_count;
    uint32_t *frame_part, *point_part; /* or RAYFIT_NONE */
} bundle;

/* BAL's cost counts a point behind its camera, as that camera's mirror image. */
static inline bool sees_only_ahead(lens_type lens)
{
    return lens_describe(lens)->projection == PERSPECTIVE && lens.model != LENS_BAL;
}

static inline bool frame_is_fixed(const bundle *self, size_t frame)
{
    return self->held.frames[TWIST_SIZE * frame];
}

static inline bool observation_is_used(const bundle *self, size_t observation)
{
    return !self->is_barred[observation] &&
           self->roles[self->scene->observation_point[observation]] != POINT_CARRIED;
}

static inline bool prior_is_on_image(const rayfit_prior *prior)
{
    return prior->kind == RAYFIT_PRIOR_POSITION || prior->kind == RAYFIT_PRIOR_GRAVITY;
}

static inline bool prior_is_on_place(const rayfit_prior *prior)
{
    return prior->kind == RAYFIT_PRIOR_POSITION || prior->kind == RAYFIT_PRIOR_CONTROL_POINT;
}

static inline const prior_site *site_of(const bundle *self, const rayfit_prior *prior)
{
    return &self->sites[prior - self->scene->priors];
}

/* The part that a prior bears on. RAYFIT_NONE means that it is left out. */
static inline uint32_t prior_part(const bundle *self, const rayfit_prior *prior)
{
    return prior_is_on_image(prior) ? self->frame_part[frame_of(self->scene, prior->first)]
                                    : site_of(self, prior)->part;
}

short_text prior_label(const bundle *self, const rayfit_prior *prior);

/* Tells every rank where the priors' points are now. */
void locate_priors(const bundle *self);

static inline size_t bundle_freedoms(const bundle *self)
{
    size_t count = 0;
    for (uint32_t k = 0; k < self->part_count; k++)
        count += (size_t)part_freedoms(&self->parts[k]);
    return count;
}
