#include "cli.h"

static rayfit_status run(invocation *call, rayfit_result **result)
{
    rayfit_reconstruction *scene = NULL;
    rayfit_status status = call->output ? check_output_file(call, call->output) : RAYFIT_OK;
    if (status == RAYFIT_OK)
        status = rayfit_reconstruction_read(call->inputs[0], &scene, &call->error);
    const double read = lap(call);
    if (status == RAYFIT_OK) status = rayfit_adjust(scene, call->options, result, &call->error);
    if (*result) call->timing = (*result)->timing;
    call->timing.read = read;
    lap(call);
    hold_interrupts();
    if (status == RAYFIT_OK && call->output)
        status = rayfit_reconstruction_write(scene, call->output, &call->error);
    release_interrupts();
    rayfit_reconstruction_destroy(scene);
    call->timing.write = lap(call);
    return status;
}

const command adjust_command = {
    .name = "adjust",
    .job = RAYFIT_JOB_ADJUST,
    .summary = "refine the cameras and points of a reconstruction",
    .usage = "FILE [-o FILE] [OPTIONS]",
    .output_help = "the adjusted BAL file; .gz, .bz2, .xz or .zst compresses it",
    .examples = "  rayfit adjust problem.txt.bz2 -o adjusted.txt\n"
                "  rayfit adjust problem.txt -o adjusted.txt --loss huber:1 --fix f,k1,k2 --json\n",
    .least_inputs = 1,
    .most_inputs = 1,
    .run = run,
};
