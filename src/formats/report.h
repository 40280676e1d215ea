/* The JSON report, which docs/files.md describes. */
#pragma once

#include "formats/json.h"

#include <rayfit/result.h>

#define REPORT_FORMAT "rayfit-result"
enum { REPORT_VERSION = 1 };

json_t *report_json(const rayfit_result *result, const rayfit_timing *timing);

/* A stage's entry in the log, without times. */
json_t *stage_json(const rayfit_stage_report *stage);

static const char *const outcome_names[] = {"chosen", "better", "as_good", "worse", NULL};

json_t *trials_json(const rayfit_model_trial *trials, size_t count);

/* The keys of the two hand-eye poses, which depend on the mount. */
static inline const char *handeye_key(const char *mount, bool of_target)
{
    static const char *const keys[2][2] = {{"rig_from_base", "gripper_from_target"},
                                           {"gripper_from_rig", "base_from_target"}};
    return keys[strcmp(mount, "eye-in-hand") == 0][of_target];
}
