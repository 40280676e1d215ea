#include "cli.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <unistd.h>

enum { RESULT_FILE, CORNERS_FILE, STRIPES_FILE, OPENCV_FILE, ROS_FILE, REPORT_FILE };
static const char *const output_names[] = {"result.json",
                                           "corner_residuals.csv",
                                           "stripe_residuals.csv",
                                           "opencv.yml",
                                           "ros.yaml",
                                           "report.html",
                                           NULL};

static const own_flag flags[] = {
    {"--poses", "PATH", "robot poses: a table, a file of bare poses, or a folder of them", true},
    {"--stripes", "FILE", "a table of laser stripe centres", true},
    LASER_IMAGES_FLAG,
    {"--init", "[CAMERA=]FILE", "start from a result.json or any camera file; may be repeated",
     true},
    {"--upstream", "FILE", "hold this result's cameras and views, and solve only the lasers", true},
    {"--until", "STAGE", "stop after intrinsics, rig, handeye, laser or joint", false},
    {"--checkpoint", "FILE", "save the state after each stage", false},
    {"--resume", "FILE", "go on from a checkpoint, which holds its input", true},
    {NULL},
};

/* Gives a result only where photos support no calibration. */
static rayfit_status read_corners(invocation *call, rayfit_capture *capture, rayfit_result **result)
{
    int photos = 0;
    for (int i = 0; i < call->input_count; i++)
        photos += is_photo_input(call->inputs[i]);
    if (!photos && flag_value(call, "--laser-images"))
        return complain(call, RAYFIT_ERR_ARGUMENT,
                        "--laser-images needs the board's photos too, to find the stripe on it");
    for (int i = 0; photos && i < call->input_count; i++)
        if (!is_photo_input(call->inputs[i]) && access(call->inputs[i], F_OK) == 0)
            return complain(call, RAYFIT_ERR_ARGUMENT,
                            "%s: give either photos or tables of corners", call->inputs[i]);
    rayfit_status status = photos && call->report ? rayfit_options_set(call->options, "thumbnails",
                                                                       "true", &call->error)
                                                  : RAYFIT_OK;
    if (photos && status == RAYFIT_OK) status = detect_photos(call, capture, result);
    if (photos && call->report && status == RAYFIT_OK)
        status = rayfit_report_add_photos(call->report, *result, &call->error);
    for (int i = 0; !photos && i < call->input_count && status == RAYFIT_OK; i++)
        status = rayfit_capture_read_corners(capture, call->inputs[i], call->options, &call->error);
    if (status == RAYFIT_OK) {
        rayfit_result_destroy(*result);
        *result = NULL;
    }
    return status;
}

static rayfit_status read_capture(invocation *call, rayfit_capture *capture, rayfit_result **result)
{
    rayfit_status status = read_corners(call, capture, result);
    for (const given_flag *flag = call->flags;
         flag < call->flags + call->flag_count && status == RAYFIT_OK; flag++) {
        if (strcmp(flag->name, "--stripes") == 0)
            status = rayfit_capture_read_stripes(capture, flag->value, &call->error);
        if (strcmp(flag->name, "--poses") == 0)
            status = rayfit_capture_read_poses(capture, flag->value, call->options, &call->error);
    }
    return status;
}

static rayfit_status take_start(invocation *call, rayfit_calibration *calibration,
                                const char *value)
{
    const char *file = flag_file(value);
    path camera;
    snprintf(camera.text, sizeof camera.text, "%.*s", file == value ? 0 : (int)(file - value - 1),
             value);
    rayfit_result *start = NULL;
    rayfit_status status = rayfit_cameras_read(&file, 1, call->options, &start, &call->error);
    if (status == RAYFIT_OK)
        status = rayfit_calibration_start_from(calibration, start,
                                               file == value ? NULL : camera.text, &call->error);
    rayfit_result_destroy(start);
    return status;
}

static rayfit_status begin(invocation *call, rayfit_capture *capture,
                           rayfit_calibration **calibration, rayfit_result **result)
{
    const char *resume = flag_value(call, "--resume");
    if (resume && (call->input_count || flag_value(call, "--poses") ||
                   flag_value(call, "--stripes") || flag_value(call, "--laser-images")))
        return complain(call, RAYFIT_ERR_ARGUMENT,
                        "a checkpoint holds its own input; new input needs a fresh start");
    for (int i = 0; resume && i < call->flag_count; i++)
        if (strncmp(call->flags[i].name, "--pose-", strlen("--pose-")) == 0)
            return complain(call, RAYFIT_ERR_ARGUMENT,
                            "a checkpoint holds its poses as they were read; reading them "
                            "otherwise needs a fresh start");
    if (resume) return rayfit_calibration_load(resume, call->options, calibration, &call->error);
    if (call->input_count == 0 && !flag_value(call, "--upstream"))
        return complain(call, RAYFIT_ERR_ARGUMENT, "usage: rayfit calibrate %s",
                        calibrate_command.usage);

    rayfit_status status =
        flag_value(call, "--upstream")
            ? rayfit_options_set(call->options, "fix", "intrinsics,extrinsics,views", &call->error)
            : RAYFIT_OK;
    if (status == RAYFIT_OK) status = read_capture(call, capture, result);
    call->timing.read += lap(call);
    if (status == RAYFIT_OK)
        status = rayfit_calibration_create(capture, call->options, calibration, &call->error);
    lap(call);
    return status;
}

static int stage_number(const char *name)
{
    int number = 0;
    while (rayfit_stage_name(number) && strcmp(rayfit_stage_name(number), name) != 0)
        number++;
    return number;
}

static rayfit_status run_stages(invocation *call, rayfit_calibration *calibration)
{
    const char *checkpoint = flag_value(call, "--checkpoint"), *until = flag_value(call, "--until");
    if (until && !rayfit_stage_name(stage_number(until)))
        return complain(call, RAYFIT_ERR_ARGUMENT,
                        "--until: the stages are intrinsics, rig, handeye, laser and joint");
    rayfit_status status = RAYFIT_OK;
    for (const given_flag *flag = call->flags;
         flag < call->flags + call->flag_count && status == RAYFIT_OK; flag++)
        if (strcmp(flag->name, "--init") == 0 || strcmp(flag->name, "--upstream") == 0)
            status = take_start(call, calibration, flag->value);
    call->timing.read += lap(call);
    for (const char *next;
         status == RAYFIT_OK && (next = rayfit_calibration_next_stage(calibration));) {
        if (until && stage_number(next) > stage_number(until)) break;
        status = rayfit_calibration_step(calibration, &call->error);
        lap(call);
        hold_interrupts();
        if (status == RAYFIT_OK && checkpoint)
            status = rayfit_calibration_save(calibration, checkpoint, &call->error);
        release_interrupts();
        call->timing.write += lap(call);
    }
    return status;
}

/* A lens that a format cannot hold gets a finding, and an earlier run's file must not pass for it.
 */
static rayfit_status write_camera_files(invocation *call, rayfit_result *result, const char *name)
{
    const path wanted = in_output_folder(call, name);
    const rayfit_status status =
        rayfit_cameras_write(result, wanted.text, NULL, &result, &call->error);
    path file;
    for (size_t k = 0;
         status == RAYFIT_ERR_DATA &&
         rayfit_cameras_file(result, wanted.text, NULL, k, file.text, sizeof file.text);
         k++)
        unlink(file.text);
    return status == RAYFIT_ERR_DATA ? RAYFIT_OK : status;
}

typedef struct page_job {
    rayfit_report *report;
    const rayfit_result *result;
    path file;
    rayfit_status status;
    rayfit_error error;
} page_job;

static void *write_page(void *context)
{
    page_job *job = context;
    if (!job->report) { /* without the viewer, an earlier run's page must not pass for this one's */
        unlink(job->file.text);
        return NULL;
    }
    job->status = rayfit_report_add_result(job->report, job->result, NULL, &job->error);
    if (job->status == RAYFIT_OK)
        job->status = rayfit_report_write(job->report, job->file.text, &job->error);
    return NULL;
}

static rayfit_status write_tables(invocation *call, const rayfit_result *result)
{
    const path stripes = in_output_folder(call, output_names[STRIPES_FILE]);
    rayfit_status status = rayfit_result_write_corners(
        result, in_output_folder(call, output_names[CORNERS_FILE]).text, &call->error);
    /* An earlier run's stripes must not pass for this one's. */
    if (status == RAYFIT_OK && (result->stripe_point_count || access(stripes.text, F_OK) == 0))
        status = rayfit_result_write_stripes(result, stripes.text, &call->error);
    if (status == RAYFIT_OK)
        status = rayfit_result_write(result, in_output_folder(call, output_names[RESULT_FILE]).text,
                                     &call->error);
    return status;
}

static rayfit_status write_outputs(invocation *call, rayfit_result *result)
{
    rayfit_status status =
        check_camera_files(call, result, in_output_folder(call, output_names[ROS_FILE]).text, NULL);
    if (status == RAYFIT_OK) status = make_folder(call, call->output);
    for (int file = OPENCV_FILE; file <= ROS_FILE && status == RAYFIT_OK; file++)
        status = write_camera_files(call, result, output_names[file]);
    if (status != RAYFIT_OK) return status;
    /* The page takes as long as all other files, so it is written beside them. */
    page_job page = {call->report, result, in_output_folder(call, output_names[REPORT_FILE])};
    pthread_t thread;
    const bool is_beside = pthread_create(&thread, NULL, write_page, &page) == 0;
    status = write_tables(call, result);
    if (is_beside)
        pthread_join(thread, NULL);
    else
        write_page(&page);
    if (status == RAYFIT_OK && page.status != RAYFIT_OK) call->error = page.error;
    return status == RAYFIT_OK ? page.status : status;
}

/* It may lie in the output folder, but must not be one of the outputs. */
static rayfit_status check_checkpoint(invocation *call, const char *file)
{
    const char *name = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    for (const char *const *output = output_names; call->output && *output; output++)
        if (strcmp(name, *output) == 0)
            return complain(call, RAYFIT_ERR_ARGUMENT,
                            "--checkpoint: %s is the name of an output; choose another", name);
    const rayfit_status status = call->output ? make_folder(call, call->output) : RAYFIT_OK;
    return status == RAYFIT_OK ? check_output_file(call, file) : status;
}

static rayfit_status run(invocation *call, rayfit_result **result)
{
    rayfit_capture *capture = rayfit_capture_create();
    if (!capture) return complain(call, RAYFIT_ERR_MEMORY, "out of memory");
    rayfit_calibration *calibration = NULL;
    const char *checkpoint = flag_value(call, "--checkpoint");
    rayfit_status status =
        call->output ? check_output_folder(call, call->output, output_names) : RAYFIT_OK;
    if (status == RAYFIT_OK && checkpoint) status = check_checkpoint(call, checkpoint);
    if (status == RAYFIT_OK && call->output &&
        rayfit_report_create(&call->report, &call->error) != RAYFIT_OK)
        fprintf(stderr, "rayfit: there will be no report.html: %s\n", call->error.message);
    if (status == RAYFIT_OK) status = begin(call, capture, &calibration, result);
    if (status == RAYFIT_OK) status = run_stages(call, calibration);
    if (calibration && (status == RAYFIT_OK || status == RAYFIT_ERR_DATA))
        status = rayfit_calibration_result(calibration, result, &call->error);
    if (*result) {
        call->timing.solve = (*result)->timing.solve;
        call->timing.assess = (*result)->timing.assess;
    }
    lap(call);
    hold_interrupts();
    if (status == RAYFIT_OK && call->output) status = write_outputs(call, *result);
    release_interrupts();
    rayfit_calibration_destroy(calibration);
    rayfit_capture_destroy(capture);
    call->timing.write += lap(call);
    return status;
}

const command calibrate_command = {
    .name = "calibrate",
    .job = RAYFIT_JOB_CALIBRATE,
    .summary = "calibrate cameras, rigs, robot hand-eye and laser planes",
    .usage = "(PHOTOS... --target BOARD | CORNERS.csv... --size WxH) [-o FOLDER] [OPTIONS]",
    .output_help =
        "the folder for result.json, report.html, the OpenCV and ROS files, and the residuals",
    .examples =
        "  rayfit calibrate left right --target chessboard:9x6:25mm -o calibration\n"
        "  rayfit calibrate photos --target circles:7x7:30mm --laser-images laser\n"
        "  rayfit calibrate corners.csv --size 1280x720 -o calibration\n"
        "  rayfit calibrate corners.csv --size 640x480 --model left=fisheye --loss huber:1\n"
        "  rayfit calibrate corners.csv --init lenses/result.json --fix intrinsics\n"
        "  rayfit calibrate corners.csv --size 1280x720 --poses poses.txt --pose-format kuka\n"
        "  rayfit calibrate corners.csv --size 1280x720 --stripes stripes.csv\n"
        "\nPHOTOS is a folder for each camera. A table has the columns "
        "camera,view,point,X,Y,Z,u,v: a\n"
        "board point in metres and its pixel. The workflow follows from the number of cameras, "
        "and\n"
        "from poses and stripes.\n",
    .flags = flags,
    .most_inputs = INT_MAX,
    .run = run,
};
