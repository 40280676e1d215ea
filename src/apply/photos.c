/* Undistorting photo files, several at a time. */
#include "apply/apply.h"

#include "base/intern.h"
#include "base/text.h"
#include "formats/photo/photo.h"
#include "formats/photo_folders.h"
#include "model/result.h"

#include <errno.h>
#include <sys/stat.h>

rayfit_status camera_for_input(const rayfit_result *calibration, const rayfit_options *options,
                               const char *name, size_t *out, rayfit_error *error)
{
    if (!calibration || calibration->camera_count == 0)
        return REFUSE(error, "the calibration has no cameras");
    *out = 0;
    if (!options->camera && calibration->camera_count == 1) return RAYFIT_OK;
    return result_find_camera(calibration, options->camera ?: name, out, error);
}

rayfit_status ideal_for_input(const rayfit_result *calibration, const rayfit_options *options,
                              size_t camera, rayfit_ideal *out, rayfit_error *error)
{
    if (!options->rectify) return rayfit_ideal_of(&calibration->cameras[camera].camera, out, error);
    if (calibration->camera_count != 2)
        return REFUSE(error, "rectify needs two cameras, and the calibration has %zu",
                      calibration->camera_count);
    rayfit_ideal pair[2];
    double shift[3];
    TRY(rayfit_rectify(calibration->cameras, calibration->cameras + 1, pair, shift, error));
    *out = pair[camera];
    return RAYFIT_OK;
}

typedef struct photo_task {
    const char *from, *to;
    size_t camera;
    rayfit_status status;
} photo_task;

typedef struct photo_worker {
    pixel_buffer read, warped;
    rayfit_error error;
    const photo_task *failed; /* the first */
} photo_worker;

typedef struct photo_job {
    const rayfit_result *calibration;
    const rayfit_options *options;
    photo_list list;
    photo_task *tasks;
    photo_worker *workers;
    rayfit_warp **warps;
    int threads_each;
} photo_job;

static bool is_jpeg_name(const char *path)
{
    return has_suffix(path, ".jpg") || has_suffix(path, ".jpeg");
}

static rayfit_status undistort_photo(const photo_job *job, const photo_task *task,
                                     photo_worker *own, rayfit_error *error)
{
    photo_file file = {&own->read, true};
    const rayfit_camera *camera = &job->calibration->cameras[task->camera].camera;
    rayfit_status status = photo_read(task->from, &file, error);
    image out = {NULL, camera->width, camera->height, file.image.channels, file.image.bits};
    out.stride = image_row_bytes(&out);
    void *pixels =
        status == RAYFIT_OK ? buffer_reserve(&own->warped, out.stride * out.height) : NULL;
    if (status == RAYFIT_OK)
        status = pixels ? warp_photo(job->warps[task->camera], &file.image, job->threads_each,
                                     pixels, error)
                        : FAIL_MEMORY(error);
    if (status != RAYFIT_OK) error_prefix(error, "%s", task->from);
    TRY(status);
    out.pixels = pixels;
    return (is_jpeg_name(task->to) ? photo_write_jpeg : photo_write_png)(task->to, &out, error);
}

static void run_task(void *context, size_t number, int worker)
{
    const photo_job *job = context;
    photo_worker *own = &job->workers[worker];
    photo_task *task = &job->tasks[number];
    task->status = undistort_photo(job, task, own, own->failed ? NULL : &own->error);
    if (task->status != RAYFIT_OK && !own->failed) own->failed = task;
}

static rayfit_status plan_tasks(photo_job *job, const char *folder, rayfit_output_check check,
                                void *context, rayfit_error *error)
{
    arena *memory = &job->list.memory;
    const rayfit_photo *photos = job->list.photos;
    const bool has_folders = strcmp(photos[0].camera, photos[job->list.count - 1].camera) != 0;
    intern_table outputs = {0};
    for (size_t i = 0; i < job->list.count; i++) {
        photo_task *task = &job->tasks[i];
        TRY(camera_for_input(job->calibration, job->options, photos[i].camera, &task->camera,
                             error));
        const char *own =
            has_folders ? arena_format(memory, "%s/%s", folder, photos[i].camera) : folder;
        task->from = photos[i].path;
        task->to = arena_format(memory, "%s/%s%s", own ?: "", photos[i].view,
                                is_jpeg_name(task->from) ? strrchr(task->from, '.') : ".png");
        if (memory->failed) return FAIL_MEMORY(error);
        if (intern_name(&outputs, memory, task->to) != i)
            return FAIL(error, RAYFIT_ERR_INPUT, "%s: another photo would also be written as %s",
                        task->from, task->to);
        if (has_folders && mkdir(own, 0777) != 0 && errno != EEXIST)
            return FAIL(error, RAYFIT_ERR_OUTPUT, "%s: cannot write: %s", own, strerror(errno));
        if (check) TRY(check(context, task->to));
        if (job->warps[task->camera]) continue;
        rayfit_ideal ideal;
        TRY(ideal_for_input(job->calibration, job->options, task->camera, &ideal, error));
        TRY(rayfit_warp_create(&job->calibration->cameras[task->camera].camera, &ideal,
                               job->options, &job->warps[task->camera], error));
    }
    return RAYFIT_OK;
}

/* A photo that fails does not stop the others. */
static rayfit_status run_tasks(photo_job *job, size_t *written, rayfit_error *error)
{
    thread_pool *pool = options_task_pool(job->options, job->list.count);
    const int workers = pool_size(pool);
    job->threads_each = job->list.count == 1 ? job->options->threads ?: available_cores() : 1;
    job->workers = NEW(&job->list.memory, photo_worker, workers);
    if (job->workers) pool_run(pool, job->list.count, run_task, job);
    pool_destroy(pool);
    if (!job->workers) return FAIL_MEMORY(error);
    const photo_worker *first = NULL;
    for (const photo_worker *own = job->workers; own < job->workers + workers; own++) {
        free(own->read.bytes);
        free(own->warped.bytes);
        if (own->failed && (!first || own->failed < first->failed)) first = own;
    }
    for (size_t i = 0; i < job->list.count; i++)
        *written += job->tasks[i].status == RAYFIT_OK;
    return first ? FAIL(error, first->failed->status, "%s (%zu of %zu photos were written)",
                        first->error.message, *written, job->list.count)
                 : RAYFIT_OK;
}

rayfit_status rayfit_undistort_photos(const rayfit_result *calibration, const char *const *paths,
                                      size_t count, const char *folder,
                                      const rayfit_options *options, rayfit_output_check check,
                                      void *context, size_t *written, rayfit_error *error)
{
    if (!calibration || !paths || !count || !folder || !written)
        return REFUSE(error, "a null argument");
    rayfit_options defaults;
    photo_job job = {calibration, options_or_defaults(options, &defaults)};
    *written = 0;
    rayfit_status status =
        list_photo_folders(&(rayfit_photo_folders){paths, count}, &job.list, error);
    job.tasks = NEW(&job.list.memory, photo_task, job.list.count);
    job.warps = NEW(&job.list.memory, rayfit_warp *, calibration->camera_count);
    if (status == RAYFIT_OK)
        status = job.list.memory.failed ? FAIL_MEMORY(error)
                                        : plan_tasks(&job, folder, check, context, error);
    if (status == RAYFIT_OK) status = run_tasks(&job, written, error);
    for (size_t c = 0; job.warps && c < calibration->camera_count; c++)
        rayfit_warp_destroy(job.warps[c]);
    arena_release(&job.list.memory);
    return status;
}
