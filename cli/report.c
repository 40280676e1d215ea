#include "cli.h"

#include <limits.h>

static rayfit_status run(invocation *call, rayfit_result **result)
{
    (void)result;
    if (!call->output) return complain(call, RAYFIT_ERR_ARGUMENT, "name the page to write with -o");
    rayfit_status status = check_output_file(call, call->output);
    if (status == RAYFIT_OK) status = rayfit_report_create(&call->report, &call->error);
    if (status == RAYFIT_OK)
        status = rayfit_report_read_result(call->report, call->inputs[0], &call->error);
    if (status == RAYFIT_OK && call->input_count > 1)
        status = rayfit_report_read_photos(
            call->report, &(rayfit_photo_folders){call->inputs + 1, (size_t)call->input_count - 1},
            &call->error);
    hold_interrupts();
    if (status == RAYFIT_OK) status = rayfit_report_write(call->report, call->output, &call->error);
    release_interrupts();
    return status;
}

const command report_command = {
    .name = "report",
    .summary = "make a web page of a saved result",
    .usage = "RESULT.json [PHOTOS...] -o FILE.html",
    .output_help = "the page, which needs no other file and no network",
    .examples = "  rayfit report calibration/result.json left right -o report.html\n",
    .least_inputs = 1,
    .most_inputs = INT_MAX,
    .run = run,
};
