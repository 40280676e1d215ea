/* The job: photos in parallel, each thread with one photo's memory at a time. */
#include "base/threads.h"
#include "detect/judge.h"
#include "formats/photo_folders.h"
#include "model/options.h"

#include <stdatomic.h>

typedef struct worker {
    workspace workspace;
    arena kept;
} worker;

typedef struct detector {
    photo_set set;
    const rayfit_options *options;
    target target;
    bool is_repeating; /* only the photos that fit both layouts */
    worker *workers;
    double start;
    atomic_size_t done;
    atomic_bool is_cancelled;
} detector;

static void run_photo(void *context, size_t task, int number)
{
    detector *self = context;
    photo_outcome *outcome = &self->set.outcomes[task];
    const rayfit_options *options = self->options;
    if (atomic_load(&self->is_cancelled) ||
        (self->is_repeating && !outcome->placement.fits_both_layouts))
        return;
    examine_photo(&self->set.photos[task], &self->target,
                  options->portable ? ISA_PORTABLE : isa_fastest(),
                  options->thumbnails * self->set.count, &self->workers[number].workspace,
                  &self->workers[number].kept, outcome);
    if (self->is_repeating) return;
    const rayfit_progress progress = {.seconds = clock_seconds() - self->start,
                                      .stage = "detect",
                                      .verbosity = options->stages[0].verbosity,
                                      .photos_done = atomic_fetch_add(&self->done, 1) + 1,
                                      .photo_count = self->set.count};
    if (number == 0 && options->progress && options->progress(options->progress_context, &progress))
        atomic_store(&self->is_cancelled, true);
}

/* Whether the photos that can tell mostly show the layout that was not given. */
static bool shows_other_layout(const photo_set *set)
{
    ptrdiff_t lead = 0;
    for (const photo_outcome *outcome = set->outcomes; outcome < set->outcomes + set->count;
         outcome++)
        if (outcome->placement.match == MATCH_FULL && !outcome->placement.fits_both_layouts)
            lead += outcome->placement.is_legacy != set->target->is_legacy ? 1 : -1;
    return lead > 0;
}

static rayfit_status check_image(const rayfit_image *image, rayfit_error *error)
{
    const bool is_known = (image->channels == 1 || image->channels == 3 || image->channels == 4) &&
                          (image->bits == 8 || image->bits == 16);
    if (!image->pixels || !is_known)
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "it needs a path, or pixels of 1, 3 or 4 channels and 8 or 16 bits");
    TRY(image_check_size(image->width, image->height, error));
    if ((image->stride && image->stride < image_row_bytes(image)) ||
        (image->stride | (uintptr_t)image->pixels) % (image->bits / 8))
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "its rows overlap, or do not start on a whole sample");
    return RAYFIT_OK;
}

static rayfit_status check_photo(const rayfit_photo *photo, rayfit_error *error)
{
    if (!photo->camera || !photo->view)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "a photo lacks its camera or view");
    TRY(check_name(photo->camera, "camera", error));
    rayfit_status status = check_name(photo->view, "view", error);
    if (status == RAYFIT_OK && !photo->path) status = check_image(&photo->image, error);
    if (status == RAYFIT_OK && !photo->laser_path && photo->laser_image.pixels)
        status = check_image(&photo->laser_image, error);
    if (status != RAYFIT_OK)
        error_prefix(error, "%s/%s", photo->camera, excerpt(photo->view, strlen(photo->view)).text);
    return status;
}

static rayfit_status run(detector *self, thread_pool *pool, rayfit_capture *capture,
                         rayfit_error *error)
{
    const photo_set *set = &self->set;
    pool_run(pool, set->count, run_photo, self);
    self->is_repeating = shows_other_layout(set);
    self->target.is_legacy = !self->target.is_legacy;
    if (self->is_repeating) pool_run(pool, set->count, run_photo, self);
    if (atomic_load(&self->is_cancelled)) return FAIL(error, RAYFIT_ERR_CANCELLED, "cancelled");
    for (int k = 0; k < pool_size(pool); k++)
        if (self->workers[k].kept.failed) return FAIL_MEMORY(error);
    return judge_photos(set, capture, error);
}

/* Threads decode and detect at the same time, so the clock is shared out by the time of each. */
static void share_time(const detector *self)
{
    double reading = 0, detecting = 1e-12;
    for (size_t i = 0; i < self->set.count; i++) {
        reading += self->set.outcomes[i].read_seconds;
        detecting += self->set.outcomes[i].detect_seconds;
    }
    const double scale = (clock_seconds() - self->start) / (reading + detecting);
    self->set.result->shown.timing =
        (rayfit_timing){.read = scale * reading, .detect = scale * detecting};
}

rayfit_status rayfit_detect(const rayfit_photo *photos, size_t count, const rayfit_options *options,
                            rayfit_capture *capture, rayfit_result **out, rayfit_error *error)
{
    if (out) *out = NULL;
    if (!photos || !count || !capture || !out)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument, or no photos");
    if (count > PHOTO_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %d photos", PHOTO_LIMIT);
    TRY(options_require_target(options, error));
    for (size_t i = 0; i < count; i++)
        TRY(check_photo(&photos[i], error));
    result *result = result_create("detect");
    if (!result) return FAIL_MEMORY(error);
    const double start = clock_seconds();
    arena scratch = {0};
    thread_pool *pool = options_task_pool(options, count);
    detector self = {{photos, NEW(&scratch, photo_outcome, count), count, &options->target, result},
                     options,
                     options->target,
                     .workers = NEW(&scratch, worker, pool_size(pool)),
                     .start = start};
    const rayfit_status status =
        scratch.failed ? FAIL_MEMORY(error) : run(&self, pool, capture, error);
    for (int k = 0; !scratch.failed && k < pool_size(pool); k++) {
        workspace_release(&self.workers[k].workspace);
        arena_release(&self.workers[k].kept);
    }
    pool_destroy(pool);
    if (!scratch.failed) share_time(&self);
    arena_release(&scratch);
    return result_deliver(result, status, out, error);
}

rayfit_status rayfit_detect_folders(const rayfit_photo_folders *folders,
                                    const rayfit_options *options, rayfit_capture *capture,
                                    rayfit_result **out, rayfit_error *error)
{
    if (out) *out = NULL;
    if (!folders || !folders->paths || (folders->laser_count && !folders->laser_paths))
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    TRY(options_require_target(options, error));
    photo_list list = {0};
    rayfit_status status = list_photo_folders(folders, &list, error);
    if (status == RAYFIT_OK)
        status = rayfit_detect(list.photos, list.count, options, capture, out, error);
    arena_release(&list.memory);
    return status;
}
