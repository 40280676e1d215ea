/* The rig's parameters by name, and what the rules say about them. */
#pragma once

#include "base/text.h"
#include "model/rig.h"

/* By tangent coordinate, of which a normal has two. */
typedef struct constraints {
    bool fixed[LENS_SIZE_LIMIT];
    double lower[LENS_SIZE_LIMIT], upper[LENS_SIZE_LIMIT];
    bool has_bounds;
} constraints;

static inline bool block_is(uint32_t block, camera_part part)
{
    return block >= FIRST_CAMERA_BLOCK && (block - FIRST_CAMERA_BLOCK) % CAMERA_PARTS == part;
}

static inline uint32_t block_camera(uint32_t block)
{
    return (block - FIRST_CAMERA_BLOCK) / CAMERA_PARTS;
}

/* Whether the workflow has the block at all. */
bool block_is_in_use(const rig *rig, uint32_t block);

/* As the rules spell it, such as "fx" or "handeye.z". */
short_text parameter_name(const rig *rig, uint32_t block, int index);

constraints constraints_of(const rig *rig, const rayfit_options *options, stage stage,
                           uint32_t block);
bool view_is_fixed(const rig *rig, const rayfit_options *options, stage stage, uint32_t view);

/* Before the first stage: whether nothing names the camera's model or any of its coefficients. */
bool model_is_open(const rig *rig, const rayfit_options *options, uint32_t camera);

/* Takes the starting values that the rules give, and refuses rules that name nothing or cannot
 * hold. */
rayfit_status rules_apply(rig *rig, const rayfit_options *options, rayfit_error *error);
rayfit_status rules_check(const rig *rig, const rayfit_options *options, rayfit_error *error);

/* Sets the values that the user did not give, as near as the bounds allow. */
void parameters_suggest(parameters *block, const constraints *limits, const double *values);
