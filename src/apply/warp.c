#include "apply/apply.h"

#include "camera/project.h"

enum { ROWS_PER_TASK = 16, PIXELS_PER_THREAD = 100000 };

struct rayfit_warp {
    arena memory;
    rayfit_camera camera;
    warp_geometry geometry;
    const warp_kernels *kernels;
    int width, height, threads;
    size_t stride;
    warp_row first;
};

typedef struct warp_job {
    const rayfit_warp *warp;
    const image *photo; /* NULL to make the map */
    uint8_t *out;
} warp_job;

static void do_rows(void *context, size_t task, int worker)
{
    (void)worker;
    const warp_job *job = context;
    const rayfit_warp *warp = job->warp;
    for (size_t y = task * ROWS_PER_TASK; y < MIN((task + 1) * ROWS_PER_TASK, (size_t)warp->height);
         y++) {
        const warp_row row = {warp->first.places + y * warp->stride,
                              warp->first.shares + y * warp->stride};
        if (job->photo)
            warp->kernels->sample_row(job->photo, row, warp->width,
                                      job->out + y * warp->width * job->photo->channels *
                                                     job->photo->bits / 8);
        else
            warp->kernels->map_row(&warp->geometry, (int)y, warp->width, row);
    }
}

static void run(warp_job *job, int threads)
{
    const rayfit_warp *warp = job->warp;
    thread_pool *pool =
        pool_create(MAX(1, MIN(threads, warp->width * warp->height / PIXELS_PER_THREAD)));
    pool_run(pool, (warp->height + ROWS_PER_TASK - 1) / ROWS_PER_TASK, do_rows, job);
    pool_destroy(pool);
}

/* A little past the widest ray that any pixel has. */
static double least_cosine(const rayfit_camera *camera)
{
    enum { STEPS = 32 };
    double pixels[8 * STEPS][2], rays[8 * STEPS][3], least = 1;
    for (int i = 0; i < 8 * STEPS; i++) {
        const int spoke = i / STEPS + (i / STEPS >= 4), row = spoke / 3;
        const double share = (i % STEPS + 1.0) / STEPS;
        pixels[i][0] = camera->width * (0.5 + share * (spoke % 3 - 1) / 2) - 0.5;
        pixels[i][1] = camera->height * (0.5 + share * (row - 1) / 2) - 0.5;
    }
    lens_unproject(camera_lens(camera), camera->params, COUNT_OF(rays), (const double *)pixels,
                   (double *)rays, NULL);
    for (int i = 0; i < COUNT_OF(rays); i++)
        least = fmin(least, rays[i][2] / norm3(rays[i]));
    const double angle = 1.02 * acos(least);
    return cos(fmin(angle, lens_describe(camera_lens(camera))->projection == PERSPECTIVE ? M_PI / 2
                                                                                         : M_PI));
}

rayfit_status rayfit_warp_create(const rayfit_camera *camera, const rayfit_ideal *ideal,
                                 const rayfit_options *options, rayfit_warp **out,
                                 rayfit_error *error)
{
    if (!out) return REFUSE(error, "a null argument");
    *out = NULL;
    rayfit_ideal to;
    rayfit_options defaults;
    options = options_or_defaults(options, &defaults);
    TRY(ideal_or_own(camera, ideal, &to, error));
    if (MIN(camera->width, camera->height) < 2)
        return REFUSE(error, "the camera has no image size: give size");
    TRY(image_check_size(camera->width, camera->height, error));
    TRY(image_check_size(to.camera.width, to.camera.height, error));
    rayfit_warp *warp = calloc(1, sizeof *warp);
    if (!warp) return FAIL_MEMORY(error);
    *warp = (rayfit_warp){{0},
                          *camera,
                          {&warp->camera, .least_cosine = least_cosine(camera)},
                          ISA_PICK(warp_kernels, options->portable ? ISA_PORTABLE : isa_fastest()),
                          to.camera.width,
                          to.camera.height,
                          options->threads ?: available_cores(),
                          ROUND_UP(to.camera.width, PROJECTION_BATCH)};
    warp->camera.model = lens_describe(camera_lens(camera))->name;
    const double *k = to.camera.params, *q = to.ideal_from_cam;
    rotation_to_matrix((double[]){q[0], q[1], q[2], -q[3]}, warp->geometry.ray_from_pixel);
    matrix3_multiply(
        warp->geometry.ray_from_pixel,
        (double[]){1 / k[FX], 0, -k[CX] / k[FX], 0, 1 / k[FY], -k[CY] / k[FY], 0, 0, 1},
        warp->geometry.ray_from_pixel);
    const size_t entries = warp->stride * warp->height;
    uint32_t *memory = NEW(&warp->memory, uint32_t, entries + entries / 2);
    if (!memory) {
        rayfit_warp_destroy(warp);
        return FAIL_MEMORY(error);
    }
    warp->first = (warp_row){memory, (uint16_t *)(memory + entries)};
    run(&(warp_job){warp}, warp->threads);
    *out = warp;
    return RAYFIT_OK;
}

void rayfit_warp_destroy(rayfit_warp *warp)
{
    if (warp) arena_release(&warp->memory);
    free(warp);
}

rayfit_status warp_photo(const rayfit_warp *warp, const rayfit_image *photo, int threads, void *out,
                         rayfit_error *error)
{
    if (!photo || !photo->pixels || !out) return REFUSE(error, "a null argument");
    image own = *photo;
    if (!own.stride) own.stride = image_row_bytes(&own);
    if ((own.channels != 1 && own.channels != 3 && own.channels != 4) ||
        (own.bits != 8 && own.bits != 16) || own.stride < image_row_bytes(&own))
        return REFUSE(
            error, "a photo has 1, 3 or 4 channels of 8 or 16 bits, in rows that do not overlap");
    /* Some cameras give a frame with one more row and column now and then. */
    if (own.width < warp->camera.width || own.height < warp->camera.height ||
        own.width > warp->camera.width + 1 || own.height > warp->camera.height + 1)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "the photo is %dx%d, and its camera was calibrated at %dx%d", own.width,
                    own.height, warp->camera.width, warp->camera.height);
    run(&(warp_job){warp, &own, out}, threads);
    return RAYFIT_OK;
}

rayfit_status rayfit_warp_apply(const rayfit_warp *warp, const rayfit_image *photo, void *out,
                                rayfit_error *error)
{
    return warp ? warp_photo(warp, photo, warp->threads, out, error)
                : REFUSE(error, "a null argument");
}
