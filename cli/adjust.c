/* The commands on reconstructions: adjust and convert. */
#include "cli.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first four are in the order of rayfit_prior_kind. */
static const own_flag adjust_flags[] = {
    {"--positions", "TABLE", "camera centres: image, x, y, z, sigma", true},
    {"--gravity", "TABLE", "which way is down in each image's frame: image, x, y, z, sigma", true},
    {"--control-points", "TABLE", "known points: point, x, y, z, sigma", true},
    {"--distances", "TABLE", "between points: first, second, distance, sigma", true},
    {"--pixel-covariances", "TABLE", "of observations: image, point, uu, uv, vv", true},
    {"--covariance", "FOLDER", "write the covariance and ellipsoid of every pose and point"},
    {"--information", "FILE", "write the cameras' information matrix, as Matrix Market"},
    {"--pose-graph", "FILE", "write the adjusted scene as a g2o pose graph"},
    {"--report", "FILE", "write a web page with the verdict, the residuals and the scene"},
    {"--checkpoint", "FILE", "save the state from time to time, and when the solve stops"},
    {"--resume", "FILE", "go on from a checkpoint of the same input", true},
    {NULL},
};

enum { PIXEL_COVARIANCES = 4, COVARIANCE, INFORMATION, POSE_GRAPH, REPORT, CHECKPOINT, RESUME };

static const char *value_of(const invocation *call, int flag)
{
    return flag_value(call, adjust_flags[flag].name);
}

static rayfit_status check_scene_output(invocation *call)
{
    struct stat status;
    if (!call->output) return RAYFIT_OK;
    if (stat(call->output, &status) != 0 || !S_ISDIR(status.st_mode))
        return check_output_file(call, call->output);
    if (!is_same_output(call->output, call->inputs[0]) || call->overwrite) return RAYFIT_OK;
    return complain(call, RAYFIT_ERR_ARGUMENT, "%s is an input; add --overwrite to replace it",
                    call->output);
}

/* A checkpoint is of no use without the input, so not even --overwrite lets it replace that. */
static rayfit_status check_checkpoint(invocation *call, const char *file)
{
    static const char *const stems[] = {"cameras", "images", "points3D",   "rigs", "frames",
                                        "poses",   "points", "intrinsics", NULL};
    const char *name = strrchr(file, '/') ? strrchr(file, '/') + 1 : file,
               *ending = strrchr(name, '.') ?: "";
    for (const char *const *stem = stems; *stem; stem++)
        if (strncmp(name, *stem, strlen(*stem)) == 0 && name + strlen(*stem) == ending &&
            strstr(".txt.bin.csv", ending))
            return complain(
                call, RAYFIT_ERR_ARGUMENT,
                "--checkpoint: %s is the name of a model's or a covariance's file; choose another",
                name);
    if (value_of(call, RESUME) && is_same_output(file, value_of(call, RESUME))) return RAYFIT_OK;
    invocation strict = *call;
    strict.overwrite = false;
    const rayfit_status status = check_output_file(&strict, file);
    call->error = strict.error;
    return status == RAYFIT_ERR_ARGUMENT
               ? complain(call, status, "--checkpoint: %s is an input; choose another name", file)
               : status;
}

static rayfit_status check_outputs(invocation *call)
{
    const char *folder = value_of(call, COVARIANCE), *saved = value_of(call, CHECKPOINT),
               *files[] = {value_of(call, INFORMATION), value_of(call, POSE_GRAPH),
                           value_of(call, REPORT), saved, call->output};
    rayfit_status status = check_scene_output(call);
    for (int k = 0; k < 4 && status == RAYFIT_OK; k++) {
        for (int other = k + 1; files[k] && other < 5; other++)
            if (files[other] && is_same_output(files[k], files[other]))
                return complain(call, RAYFIT_ERR_ARGUMENT, "%s is named for two outputs", files[k]);
        if (files[k])
            status = k == 3 ? check_checkpoint(call, saved) : check_output_file(call, files[k]);
    }
    if (folder && status == RAYFIT_OK)
        status = check_output_folder(
            call, folder, (const char *const[]){"poses.csv", "points.csv", "intrinsics.csv", NULL});
    return status;
}

/* Adds what the flags ask for to the options. */
static rayfit_status prepare_job(invocation *call)
{
    const char *folder = value_of(call, COVARIANCE), *matrix = value_of(call, INFORMATION),
               *graph = value_of(call, POSE_GRAPH);
    rayfit_status status = rayfit_options_set_checkpoint(call->options, value_of(call, CHECKPOINT),
                                                         value_of(call, RESUME), &call->error);
    if (status == RAYFIT_OK && value_of(call, REPORT))
        status = rayfit_report_create(&call->report, &call->error);
    const char *names[] = {folder ? "covariance" : "", matrix ? "information" : "",
                           graph ? "pose-graph" : ""};
    for (int k = 0; k < 3 && status == RAYFIT_OK; k++)
        if (names[k][0])
            status = rayfit_options_set(call->options, "analyse", names[k], &call->error);
    return status;
}

static rayfit_status read_inputs(invocation *call, rayfit_reconstruction **scene)
{
    rayfit_status status = rayfit_reconstruction_read_share(call->inputs[0], call->options,
                                                            call->team, scene, &call->error);
    if (status == RAYFIT_OK && call->output)
        status =
            rayfit_reconstruction_check_output(*scene, call->output, call->options, &call->error);
    for (const given_flag *given = call->flags; given < call->flags + call->flag_count; given++)
        for (int k = 0; k <= PIXEL_COVARIANCES && status == RAYFIT_OK; k++)
            if (given->name == adjust_flags[k].name)
                status =
                    k == PIXEL_COVARIANCES
                        ? rayfit_reconstruction_read_covariances(*scene, given->value, &call->error)
                        : rayfit_reconstruction_read_priors(*scene, (rayfit_prior_kind)k,
                                                            given->value, &call->error);
    return status;
}

static rayfit_status write_outputs(invocation *call, const rayfit_reconstruction *scene,
                                   rayfit_result **result)
{
    const char *folder = value_of(call, COVARIANCE), *matrix = value_of(call, INFORMATION),
               *graph = value_of(call, POSE_GRAPH);
    hold_interrupts();
    rayfit_status status =
        call->output
            ? rayfit_reconstruction_write(scene, call->output, call->options, result, &call->error)
            : RAYFIT_OK;
    if (folder && status == RAYFIT_OK)
        status = rayfit_team_agree(call->team, is_leader(call) ? make_folder(call, folder) : status,
                                   &call->error);
    if (folder && status == RAYFIT_OK)
        status = rayfit_analysis_write_covariance(*result, scene, folder, &call->error);
    if (call->report && status == RAYFIT_OK)
        status = rayfit_report_add_result(call->report, *result, scene, &call->error);
    if (matrix && status == RAYFIT_OK && is_leader(call))
        status = rayfit_analysis_write_information(*result, matrix, &call->error);
    if (graph && status == RAYFIT_OK && is_leader(call))
        status = rayfit_analysis_write_pose_graph(*result, scene, graph, &call->error);
    if (call->report && status == RAYFIT_OK && is_leader(call))
        status = rayfit_report_write(call->report, value_of(call, REPORT), &call->error);
    release_interrupts();
    return status;
}

static rayfit_status process(invocation *call, bool adjusts, rayfit_result **result)
{
    rayfit_reconstruction *scene = NULL;
    rayfit_status status = is_leader(call) ? check_outputs(call) : RAYFIT_OK;
    if (status == RAYFIT_OK) status = prepare_job(call);
    status = rayfit_team_agree(call->team, status, &call->error);
    if (status == RAYFIT_OK) status = read_inputs(call, &scene);
    if (status == RAYFIT_OK && call->report)
        status = rayfit_report_add_start(call->report, scene, &call->error);
    const double read = lap(call);
    if (status == RAYFIT_OK && adjusts)
        status = rayfit_adjust(scene, call->options, result, &call->error);
    if (*result) call->timing = (*result)->timing;
    call->timing.read = read;
    lap(call);
    if (status == RAYFIT_OK) status = write_outputs(call, scene, result);
    rayfit_reconstruction_destroy(scene);
    call->timing.write = lap(call);
    return status;
}

static rayfit_status run_adjust(invocation *call, rayfit_result **result)
{
    return process(call, true, result);
}

/* With no output, it only shows them. */
static rayfit_status convert_cameras(invocation *call, rayfit_result **result)
{
    rayfit_status status = rayfit_cameras_read(call->inputs, (size_t)call->input_count,
                                               call->options, result, &call->error);
    call->timing.read = lap(call);
    if (status != RAYFIT_OK || !call->output) return status;
    status = check_camera_files(call, *result, call->output, call->options);
    hold_interrupts();
    if (status == RAYFIT_OK)
        status = rayfit_cameras_write(*result, call->output, call->options, result, &call->error);
    release_interrupts();
    call->timing.write = lap(call);
    if (status != RAYFIT_OK || call->json) return status;
    /* The summary would show the lenses as they were read. */
    path file;
    for (size_t k = 0;
         rayfit_cameras_file(*result, call->output, call->options, k, file.text, sizeof file.text);
         k++)
        printf("wrote %s\n", file.text);
    for (size_t k = 0; k < (*result)->finding_count; k++)
        printf("- %s\n", (*result)->findings[k].message);
    rayfit_result_destroy(*result);
    *result = NULL;
    return status;
}

static rayfit_status run_convert(invocation *call, rayfit_result **result)
{
    const bool ends_with_output = !call->output && call->input_count == 2;
    if (ends_with_output) call->output = call->inputs[--call->input_count];
    /* It may be the second camera of a pair, with -o forgotten. */
    if (ends_with_output && !call->overwrite && rayfit_is_camera_file(call->output, NULL) &&
        access(call->output, F_OK) == 0)
        return complain(call, RAYFIT_ERR_ARGUMENT,
                        "%s exists. If it is an input, name the output with -o; to replace it, put "
                        "-o before it",
                        call->output);
    if (rayfit_is_camera_file(call->inputs[0], call->options) ||
        rayfit_is_camera_file(call->output, NULL))
        return call->output || call->input_count == 1
                   ? convert_cameras(call, result)
                   : complain(call, RAYFIT_ERR_ARGUMENT,
                              "with several inputs, name the output with -o");
    if (!call->output || call->input_count > 1)
        return complain(call, RAYFIT_ERR_ARGUMENT, "name one output, after the input or with -o");
    return process(call, false, result);
}

#define OUTPUT_HELP "a file, which .gz, .bz2, .xz or .zst compresses, or for COLMAP a folder"

const command adjust_command = {
    .name = "adjust",
    .job = RAYFIT_JOB_ADJUST,
    .summary = "refine a reconstruction (COLMAP, Bundler, NVM, BAL) or a g2o pose graph",
    .usage = "INPUT [-o PATH] [OPTIONS]",
    .output_help = OUTPUT_HELP,
    .examples =
        "  rayfit adjust sparse/0 -o adjusted --covariance uncertainty\n"
        "  rayfit adjust sparse/0 -o placed --positions gps.csv --loss cauchy:2\n"
        "  rayfit adjust city.txt -o adjusted.txt --time-limit 3600 --checkpoint city.state\n"
        "  rayfit adjust problem.txt.bz2 -o adjusted.txt --fix intrinsics --json\n",
    .flags = adjust_flags,
    .least_inputs = 1,
    .most_inputs = 1,
    .run = run_adjust,
};

const command convert_command = {
    .name = "convert",
    .job = RAYFIT_JOB_CONVERT,
    .summary = "write cameras or a reconstruction in another format",
    .usage = "INPUT OUTPUT [--to FORMAT]",
    .output_help = OUTPUT_HELP,
    .examples = "  rayfit convert calibration/result.json camchain.yaml --to kalibr\n"
                "  rayfit convert left.yaml right.yaml -o stereo.xml\n"
                "  rayfit convert sparse/0 points.ply\n"
                "  rayfit convert bundle.out model --to colmap --size 640x480\n",
    .least_inputs = 1,
    .most_inputs = INT_MAX,
    .run = run_convert,
};
