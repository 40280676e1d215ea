/* A libFuzzer harness for each reader of files. RAYFIT_FUZZ names the reader; see tests/fuzz/run.
 */
#include "formats/photo/photo.h"

#include <rayfit/rayfit.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct input {
    const uint8_t *bytes;
    size_t size;
    rayfit_options *options;
    rayfit_capture *capture;
} input;

static const char *save(const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) abort();
    return name;
}

static const char *file_of(const input *in)
{
    return save("input", in->bytes, in->size);
}

/* What a reader accepts, the writer must take too. */
static void read_scene_at(const char *path)
{
    rayfit_reconstruction *scene = NULL;
    if (rayfit_reconstruction_read(path, &scene, NULL) == RAYFIT_OK)
        rayfit_reconstruction_write(scene, "/dev/null", NULL, NULL, NULL);
    rayfit_reconstruction_destroy(scene);
}

static void read_scene(const input *in)
{
    read_scene_at(file_of(in));
}

/* The model's files follow one another, with "@@@@" between them. */
static void read_model(const input *in, const char *ending)
{
    static const char *const parts[] = {"cameras", "points3D", "images", "rigs", "frames"};
    mkdir("model", 0700);
    const uint8_t *at = in->bytes, *end = at + in->size;
    for (int k = 0; k < COUNT_OF(parts); k++) {
        char name[32];
        snprintf(name, sizeof name, "model/%s.%s", parts[k], ending);
        const uint8_t *stop = at ? memmem(at, (size_t)(end - at), "@@@@", 4) : NULL;
        if (at)
            save(name, at, (size_t)((stop ?: end) - at));
        else
            unlink(name);
        at = stop ? stop + 4 : NULL;
    }
    read_scene_at("model");
}

static void read_colmap_text(const input *in)
{
    read_model(in, "txt");
}

static void read_colmap_bytes(const input *in)
{
    read_model(in, "bin");
}

static void read_cameras(const input *in)
{
    rayfit_result *result = NULL;
    rayfit_cameras_read(&(const char *){file_of(in)}, 1, NULL, &result, NULL);
    rayfit_result_destroy(result);
}

static void read_corners(const input *in)
{
    rayfit_options_set(in->options, "target", "chessboard:4x3:1", NULL);
    rayfit_capture_read_corners(in->capture, file_of(in), in->options, NULL);
    rayfit_capture_read_stripes(in->capture, "input", NULL);
}

static void read_poses(const input *in)
{
    static const char *const formats[] = {"auto", "xyzw", "matrix", "kuka", "abb", "ur"};
    rayfit_options_set(in->options, "pose_format", formats[in->size % COUNT_OF(formats)], NULL);
    rayfit_capture_read_poses(in->capture, file_of(in), in->options, NULL);
}

static void read_config(const input *in)
{
    rayfit_options_read(in->options, file_of(in), NULL);
}

static void read_checkpoint(const input *in)
{
    rayfit_calibration *calibration = NULL;
    rayfit_calibration_load(file_of(in), NULL, &calibration, NULL);
    rayfit_calibration_destroy(calibration);
}

static void read_photo(const input *in)
{
    pixel_buffer memory = {0};
    photo_read(file_of(in), &(photo_file){&memory}, &(rayfit_error){""});
    free(memory.bytes);
}

static const struct reader {
    const char *name;
    void (*read)(const input *in);
} readers[] = {
    {"scene", read_scene},     {"colmap-text", read_colmap_text}, {"colmap", read_colmap_bytes},
    {"cameras", read_cameras}, {"corners", read_corners},         {"poses", read_poses},
    {"config", read_config},   {"checkpoint", read_checkpoint},   {"photo", read_photo}};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const struct reader *reader = readers;
    while (strcmp(reader->name, getenv("RAYFIT_FUZZ") ?: "") != 0)
        if (++reader == readers + COUNT_OF(readers)) abort();
    const input in = {bytes, size, rayfit_options_create(), rayfit_capture_create()};
    reader->read(&in);
    rayfit_options_destroy(in.options);
    rayfit_capture_destroy(in.capture);
    return 0;
}
