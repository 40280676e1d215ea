/* The jobs' entry points: arguments, default options and the result's life. */
#include "adjust/adjust.h"
#include "calibrate/calibrate.h"

#include <rayfit/rayfit.h>

const char *rayfit_version(void)
{
    return RAYFIT_VERSION;
}

static rayfit_status begin(const void *input, const char *workflow, rayfit_result **out,
                           result **result, rayfit_error *error)
{
    if (out) *out = NULL;
    if (!input || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    *result = result_create(workflow);
    return *result ? RAYFIT_OK : FAIL_MEMORY(error);
}

rayfit_status rayfit_adjust(rayfit_reconstruction *reconstruction, const rayfit_options *options,
                            rayfit_result **out, rayfit_error *error)
{
    result *result = NULL;
    TRY(begin(reconstruction, "bundle_adjustment", out, &result, error));
    rayfit_options defaults;
    return result_deliver(
        result, adjust(reconstruction, options_or_defaults(options, &defaults), result, error), out,
        error);
}

rayfit_status rayfit_calibrate(const rayfit_capture *capture, const rayfit_options *options,
                               rayfit_result **out, rayfit_error *error)
{
    result *result = NULL;
    TRY(begin(capture, "planar_intrinsics", out, &result, error));
    rayfit_options defaults;
    return result_deliver(
        result, calibrate(capture, options_or_defaults(options, &defaults), result, error), out,
        error);
}
