/* The keys of a config beyond the options' own names. Most come from calibration-rs, whose configs
 * load as they are. The reader and the schema both work from this table. */
#pragma once

#include "formats/json.h"
#include "model/option_table.h"

typedef enum key_kind {
    KEY_GROUP,      /* more keys, for `stages` if that is not 0 */
    KEY_STAGES,     /* a group for each stage, by name */
    KEY_CAMERAS,    /* a group for each camera, by name */
    KEY_OVERRIDES,  /* a list of groups, each with its camera's index */
    KEY_SYNONYM,    /* for the option `target` */
    KEY_FIX_IF,     /* true fixes `target` */
    KEY_FIX_UNLESS, /* false does */
    KEY_FIX_VIEWS,  /* a list of indices or names */
    KEY_UNUSED      /* tunes a method that rayfit has replaced */
} key_kind;

typedef struct config_key {
    const char *name;
    key_kind kind;
    unsigned stages;
    const char *target;
} config_key;

/* In the order in which they apply; ends with a NULL name. "solver" applies before the options. */
extern const config_key config_keys[];

/* Pairs of calibration-rs's name for a distortion and our model, ended by NULL. */
extern const char *const distortion_names[];

static inline bool option_is_in_config(const option *option)
{
    return option->info.jobs & (RAYFIT_JOB_CALIBRATE | RAYFIT_JOB_ADJUST | RAYFIT_JOB_DETECT);
}
