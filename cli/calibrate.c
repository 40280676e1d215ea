#include "cli.h"

#include <limits.h>

static const char *const output_names[] = {"result.json", NULL};

static rayfit_status write_outputs(invocation *call, const rayfit_result *result)
{
    rayfit_status status = make_output_folder(call);
    if (status == RAYFIT_OK)
        status =
            rayfit_result_write(result, in_output_folder(call, output_names[0]).text, &call->error);
    return status;
}

static rayfit_status run(invocation *call, rayfit_result **result)
{
    rayfit_capture *capture = rayfit_capture_create();
    if (!capture) return complain(call, RAYFIT_ERR_MEMORY, "out of memory");
    rayfit_status status = call->output ? check_output_folder(call, output_names) : RAYFIT_OK;
    for (int i = 0; i < call->input_count && status == RAYFIT_OK; i++)
        status = rayfit_capture_read_corners(capture, call->inputs[i], &call->error);
    const double read = lap(call);
    if (status == RAYFIT_OK)
        status = rayfit_calibrate(capture, call->options, result, &call->error);
    if (*result) call->timing = (*result)->timing;
    call->timing.read = read;
    lap(call);
    hold_interrupts();
    if (status == RAYFIT_OK && call->output) status = write_outputs(call, *result);
    release_interrupts();
    rayfit_capture_destroy(capture);
    call->timing.write = lap(call);
    return status;
}

const command calibrate_command = {
    .name = "calibrate",
    .job = RAYFIT_JOB_CALIBRATE,
    .summary = "calibrate a camera from the corners of a board",
    .usage = "CORNERS.csv... --size WxH [-o FOLDER] [OPTIONS]",
    .output_help = "the folder for result.json",
    .examples =
        "  rayfit calibrate corners.csv --size 1280x720 -o calibration\n"
        "  rayfit calibrate corners.csv --size 640x480 --model radial2 --loss huber:1 --json\n"
        "\nThe table has the columns camera,view,point,X,Y,Z,u,v: a board point in metres and its "
        "pixel.\n",
    .most_inputs = INT_MAX,
    .run = run,
};
