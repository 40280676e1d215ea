/* From a config's JSON values to settings of options. */
#pragma once

#include "formats/config_keys.h"

/* Where in a config a value stands. */
typedef struct config_place {
    rayfit_options *options;
    unsigned stages;
    const char *camera; /* NULL for all */
    rayfit_error *error;
} config_place;

/* Sets an option for the place's stages and camera, as far as the option can differ by those. */
rayfit_status config_set_text(const config_place *place, const char *name, const char *text);
rayfit_status config_set(const config_place *place, const option *option, json_t *value);

/* A number or a string as text; empty for anything else. */
short_text config_scalar(const json_t *value);

/* Refuses an object with a key that is not among `known`, suggesting the nearest. */
rayfit_status config_check_keys(json_t *object, const char *const *known, rayfit_error *error);
