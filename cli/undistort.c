/* The commands that use a calibration: undistort and compare. */
#include "cli.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const own_flag flags[] = {
    {"--poses", "PATH", "the robot's pose in each view, for a frame that moves against the camera",
     true},
    {NULL}};

/* Here an output is a photo, which elsewhere is always taken for an input. */
static rayfit_status check_photo(void *context, const char *file)
{
    invocation *call = context;
    path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s", (int)(strrchr(file, '/') - file), file);
    for (int i = 1; i < call->input_count && !call->overwrite; i++)
        if (is_same_output(call->inputs[i], folder.text) || is_same_output(call->inputs[i], file))
            return complain(call, RAYFIT_ERR_ARGUMENT,
                            "%s is among the inputs; add --overwrite to write there", file);
    return call->overwrite || access(file, F_OK) != 0
               ? RAYFIT_OK
               : complain(call, RAYFIT_ERR_ARGUMENT, "%s exists; add --overwrite to replace photos",
                          file);
}

static rayfit_status undistort_table(invocation *call, const rayfit_result *calibration,
                                     size_t *written)
{
    if (call->input_count > 2)
        return complain(call, RAYFIT_ERR_ARGUMENT, "give photos, or one table of pixels");
    rayfit_capture *poses = rayfit_capture_create();
    rayfit_status status = poses ? check_output_file(call, call->output)
                                 : complain(call, RAYFIT_ERR_MEMORY, "out of memory");
    if (status == RAYFIT_OK && flag_value(call, "--poses"))
        status = rayfit_capture_read_poses(poses, flag_value(call, "--poses"), call->options,
                                           &call->error);
    if (status == RAYFIT_OK)
        status = rayfit_undistort_table(calibration, call->inputs[1], call->output, poses,
                                        call->options, written, &call->error);
    rayfit_capture_destroy(poses);
    return status;
}

static rayfit_status run_undistort(invocation *call, rayfit_result **result)
{
    (void)result;
    if (!call->output) return complain(call, RAYFIT_ERR_ARGUMENT, "undistort needs -o");
    const bool has_photos = is_photo_input(call->inputs[1]);
    rayfit_result *calibration = NULL;
    size_t written = 0;
    rayfit_status status =
        rayfit_cameras_read(call->inputs, 1, call->options, &calibration, &call->error);
    if (status == RAYFIT_OK && has_photos) status = make_folder(call, call->output);
    if (status == RAYFIT_OK)
        status = has_photos ? rayfit_undistort_photos(calibration, call->inputs + 1,
                                                      (size_t)call->input_count - 1, call->output,
                                                      call->options, check_photo, call, &written,
                                                      &call->error)
                            : undistort_table(call, calibration, &written);
    rayfit_result_destroy(calibration);
    if (status == RAYFIT_OK && call->json)
        printf("{\"%s\": %zu}\n", has_photos ? "photos" : "points", written);
    if (status == RAYFIT_OK && !call->json)
        printf("wrote %zu %s to %s\n", written, has_photos ? "photos" : "points", call->output);
    return status;
}

static rayfit_status run_compare(invocation *call, rayfit_result **result)
{
    (void)result;
    rayfit_result *both[2] = {NULL};
    rayfit_status status = RAYFIT_OK;
    for (int k = 0; k < 2 && status == RAYFIT_OK; k++)
        status = rayfit_cameras_read(call->inputs + k, 1, call->options, &both[k], &call->error);
    char *text = NULL;
    if (status == RAYFIT_OK)
        status =
            rayfit_compare_report(both[0], both[1], call->options, call->json, &text, &call->error);
    if (text) puts(text);
    free(text);
    rayfit_result_destroy(both[0]);
    rayfit_result_destroy(both[1]);
    return status;
}

const command undistort_command = {
    .name = "undistort",
    .job = RAYFIT_JOB_UNDISTORT,
    .summary = "undistort or rectify photos and pixels, or turn a laser's pixels into points",
    .usage = "CALIBRATION (PHOTOS... | PIXELS.csv) -o PATH [OPTIONS]",
    .output_help = "a folder for the photos, or a table",
    .examples = "  rayfit undistort calibration/result.json photos -o straight\n"
                "  rayfit undistort calibration/result.json left right --rectify -o rectified\n"
                "  rayfit undistort camera.yaml pixels.csv -o ideal.csv\n"
                "  rayfit undistort result.json scan.csv --laser --frame base --poses poses.csv -o "
                "points.csv\n"
                "\nCALIBRATION is a result or any camera file. A table has the columns u,v and any "
                "of camera,view,point.\n",
    .flags = flags,
    .least_inputs = 2,
    .most_inputs = INT_MAX,
    .run = run_undistort,
};

const command compare_command = {
    .name = "compare",
    .job = RAYFIT_JOB_COMPARE,
    .summary = "tell whether a camera has drifted between two calibrations",
    .usage = "FIRST SECOND [OPTIONS]",
    .examples = "  rayfit compare january/result.json june/result.json\n"
                "  rayfit compare factory.yaml calibration/result.json --camera left\n",
    .least_inputs = 2,
    .most_inputs = 2,
    .run = run_compare,
};
