/* Usage: calibrate_camera corners.csv 1280x960 */
#include <rayfit/rayfit.h>

#include <stdio.h>

int main(int count, char **arguments)
{
    if (count != 3) return 2;
    rayfit_error error;
    rayfit_result *result = NULL;
    rayfit_capture *capture = rayfit_capture_create();
    rayfit_options *options = rayfit_options_create();

    rayfit_status status = rayfit_options_set(options, "size", arguments[2], &error);
    if (status == RAYFIT_OK)
        status = rayfit_capture_read_corners(capture, arguments[1], options, &error);
    if (status == RAYFIT_OK) status = rayfit_calibrate(capture, options, &result, &error);
    if (status == RAYFIT_OK)
        printf("%s: fx %.1f +- %.1f px\n", rayfit_verdict_name(result->verdict),
               result->cameras[0].camera.params[0], result->cameras[0].sigma[0]);
    else
        fprintf(stderr, "%s\n", error.message);

    rayfit_result_destroy(result);
    rayfit_options_destroy(options);
    rayfit_capture_destroy(capture);
    return status != RAYFIT_OK;
}
