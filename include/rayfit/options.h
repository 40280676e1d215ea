/** Options for every job, set by name. The program's flags are these names with dashes. */
#ifndef RAYFIT_OPTIONS_H
#define RAYFIT_OPTIONS_H

#include <rayfit/progress.h>
#include <rayfit/status.h>

#include <stddef.h>

typedef struct rayfit_options rayfit_options;

/** The defaults, or NULL without memory. Jobs also take NULL for the defaults. */
RAYFIT_API rayfit_options *rayfit_options_create(void);
RAYFIT_API void rayfit_options_destroy(rayfit_options *options);

/** As in ("loss", "huber:1") or ("max_iters", "50"). A stage's name before it, as in
 *  "joint.backend", sets it for that stage of a calibration alone. Of two settings the later wins,
 *  except that one for a single camera beats one for all. Both strings are copied.
 *  @return RAYFIT_ERR_ARGUMENT for an unknown name or a bad value, which change nothing. */
RAYFIT_API rayfit_status rayfit_options_set(rayfit_options *options, const char *name,
                                            const char *value, rayfit_error *error);

/** Sets all that a JSON config holds. After a failure only some of it is set. */
RAYFIT_API rayfit_status rayfit_options_read(rayfit_options *options, const char *path,
                                             rayfit_error *error);

/** The same for a config in memory. */
RAYFIT_API rayfit_status rayfit_options_parse(rayfit_options *options, const char *json,
                                              rayfit_error *error);

/** The JSON Schema of a config, to be released with free(); NULL without memory. */
RAYFIT_API char *rayfit_options_schema(void);

RAYFIT_API void rayfit_options_set_progress(rayfit_options *options,
                                            rayfit_progress_function function, void *context);

enum {
    RAYFIT_JOB_CALIBRATE = 1,
    RAYFIT_JOB_ADJUST = 2,
    RAYFIT_JOB_SIMULATE = 4,
    RAYFIT_JOB_DETECT = 8,
    RAYFIT_JOB_TARGET = 16,
    RAYFIT_JOB_CONVERT = 32,
    RAYFIT_JOB_PLAN = 64,
    RAYFIT_JOB_UNDISTORT = 128,
    RAYFIT_JOB_COMPARE = 256,
    RAYFIT_JOB_REPORT = 512
};

typedef struct rayfit_option_info {
    const char *name;
    unsigned jobs;             /**< the RAYFIT_JOB_ bits of those that read it */
    const char *form;          /**< what a value looks like; NULL for "true" or "false" */
    const char *default_value; /**< NULL if it is unset by default */
    const char *help;
} rayfit_option_info;

/** The options one by one; NULL past the last. */
RAYFIT_API const rayfit_option_info *rayfit_option_at(size_t index);

/** The option whose name is most like `name`, among those of `jobs`. */
RAYFIT_API const rayfit_option_info *rayfit_option_nearest(const char *name, unsigned jobs);

#endif
