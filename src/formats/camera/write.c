/* Which format to write cameras in, and what to do about lenses that it cannot hold. */
#include "base/decimal.h"
#include "formats/camera/formats.h"
#include "formats/scene/colmap.h"
#include "model/refit.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <rayfit/camera_files.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MODEL_LIMIT = 20 };

typedef struct camera_format {
    const char *name, *ending;
    sink_writer write;
    bool holds_one, holds_poses;
    int model_count;
    lens_type models[MODEL_LIMIT]; /* those that a lens is refitted to, the plainest first */
} camera_format;

static const camera_format formats[] = {
    [FORMAT_COLMAP] =
        {"COLMAP",
         ".txt",
         write_colmap_cameras,
         false,
         false,
         4,
         {{LENS_OPENCV4}, {LENS_RATIONAL}, {LENS_FISHEYE}, {LENS_THIN_PRISM_FISHEYE}}},
    [FORMAT_OPENCV] = {"OpenCV",
                       ".yml",
                       write_opencv,
                       false,
                       true,
                       7,
                       {{LENS_OPENCV5},
                        {LENS_RATIONAL},
                        {LENS_FISHEYE},
                        {LENS_THIN_PRISM},
                        {LENS_OPENCV5, true},
                        {LENS_RATIONAL, true},
                        {LENS_THIN_PRISM, true}}},
    [FORMAT_ROS] = {"ROS",
                    ".yaml",
                    write_ros,
                    true,
                    false,
                    3,
                    {{LENS_OPENCV5}, {LENS_RATIONAL}, {LENS_FISHEYE}}},
    [FORMAT_KALIBR] =
        {"Kalibr", ".yaml", write_kalibr, false, true, 2, {{LENS_OPENCV4}, {LENS_FISHEYE}}},
    [FORMAT_MRCAL] =
        {"mrcal",
         ".cameramodel",
         write_mrcal,
         true,
         true,
         5,
         {{LENS_PINHOLE}, {LENS_OPENCV4}, {LENS_OPENCV5}, {LENS_RATIONAL}, {LENS_THIN_PRISM}}},
    [FORMAT_RAYFIT] = {"rayfit", ".json", NULL, false, true}};

static bool holds_as_it_is(file_format format, lens_type lens)
{
    return format == FORMAT_RAYFIT || (format == FORMAT_COLMAP && colmap_model_number(lens) >= 0) ||
           (format == FORMAT_KALIBR && (lens.model == LENS_FOV || lens.model == LENS_EUCM));
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static file_format format_by_name(const char *path)
{
    if (has_suffix(path, ".yaml") || has_suffix(path, ".yml"))
        return strcasestr(file_name(path), "camchain")                             ? FORMAT_KALIBR
               : strcasestr(file_name(path), "opencv") || has_suffix(path, ".yml") ? FORMAT_OPENCV
                                                                                   : FORMAT_ROS;
    if (has_suffix(path, "result.json")) return FORMAT_RAYFIT;
    if (has_suffix(path, ".xml") || has_suffix(path, ".json")) return FORMAT_OPENCV;
    if (has_suffix(path, "cameras.txt") || has_suffix(path, "cameras.bin")) return FORMAT_COLMAP;
    return has_suffix(path, ".cameramodel") ? FORMAT_MRCAL : FORMAT_NONE;
}

int rayfit_is_camera_file(const char *path, const rayfit_options *options)
{
    return (options && options->to >= FORMAT_OPENCV) ||
           (path && format_by_name(path) != FORMAT_NONE);
}

void put_format(sink *sink, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sink_text(sink, text);
}

void put_reals(sink *sink, const double *values, int count, const char *separator)
{
    for (int i = 0; i < count; i++) {
        char text[DECIMAL_ROOM + 1];
        *decimal_print(text, values[i] + 0.0) = 0;
        const int digits = (int)strcspn(text, ".e");
        put_format(sink, "%s%.*s%s%s", i ? separator : "", digits, text,
                   text[digits] == '.' ? "" : ".0", text + digits);
    }
}

void matrix_of_camera(const rayfit_camera *camera, double matrix[9])
{
    const double *k = camera->params;
    memcpy(matrix, (double[]){k[FX], 0, k[CX], 0, k[FY], k[CY], 0, 0, 1}, 9 * sizeof *matrix);
}

void projection_of_ideal(const rayfit_ideal *ideal, const double shift[3], double matrix[12])
{
    const double *k = ideal->camera.params;
    memcpy(matrix,
           (double[]){k[FX], 0, k[CX], k[FX] * shift[0], 0, k[FY], k[CY], k[FY] * shift[1], 0, 0, 1,
                      0},
           12 * sizeof *matrix);
}

static short_text plain_text(const char *name)
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%.100s", name ?: "");
    for (char *at = out.text; *at; at++)
        if (!isascii(*at) || !isalnum(*at)) *at = '_';
    return out;
}

short_text plain_name(const camera_output *output, size_t camera)
{
    short_text out = plain_text(output->cameras[camera].name);
    bool is_taken = !out.text[0];
    for (size_t other = 0; other < output->count; other++)
        is_taken |= other != camera &&
                    strcasecmp(out.text, plain_text(output->cameras[other].name).text) == 0;
    if (is_taken) snprintf(out.text + strlen(out.text), 32, "_%zu", camera);
    return out;
}

rayfit_status write_colmap_cameras(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const camera_output *output = context;
    sink_text(sink, "# CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]\n");
    for (size_t c = 0; c < output->count; c++) {
        rayfit_camera camera = output->cameras[c].camera;
        const lens_type lens = camera_lens(&camera);
        shift_centre(lens, camera.params, 0.5);
        put_format(sink, "%zu %s %d %d ", c + 1, colmap_models[colmap_model_number(lens)].name,
                   camera.width, camera.height);
        put_reals(sink, camera.params, lens_size(lens), " ");
        sink_text(sink, "\n");
    }
    return RAYFIT_OK;
}

typedef struct export
{
    const rayfit_options *options;
    file_format format;
    camera_output output;
    size_t first, files; /* where each camera has its own, the one that the first file holds */
    result *report;
    arena scratch;
}
export;

static rayfit_status begin(const rayfit_result *cameras, const char *path,
                           const rayfit_options *options, export *self, rayfit_error *error)
{
    if (!cameras || !path || cameras->camera_count == 0)
        return REFUSE(error, "there are no cameras to write");
    *self = (export){options,
                     options->to ? (file_format)options->to : format_by_name(path),
                     {cameras->cameras, cameras->camera_count, .path = path},
                     .files = 1};
    if (self->format == FORMAT_COLMAP_TEXT) self->format = FORMAT_COLMAP;
    if (!formats[self->format].name)
        return REFUSE(error,
                      "%s: for cameras, give to as opencv, ros, kalibr, mrcal, colmap or rayfit",
                      path);
    if (has_suffix(path, ".bin"))
        return REFUSE(error, "%s: COLMAP's cameras are written as text; name the file cameras.txt",
                      path);
    if (formats[self->format].holds_one && !options->camera) self->files = cameras->camera_count;
    if (!options->camera) return RAYFIT_OK;
    TRY(result_find_camera(cameras, options->camera, &self->first, error));
    /* One camera of a ROS pair is still rectified with the other. */
    if (!formats[self->format].holds_one)
        self->output = (camera_output){cameras->cameras + self->first, 1, .path = path};
    return RAYFIT_OK;
}

static bool is_folder(const export *self)
{
    struct stat kind;
    const char *path = self->output.path;
    return stat(path, &kind) == 0 ? S_ISDIR(kind.st_mode)
                                  : !strchr(file_name(path), '.') &&
                                        (self->files > 1 || self->format == FORMAT_COLMAP);
}

static void name_file(const export *self, size_t index, char *out, size_t room)
{
    const char *path = self->output.path, *ending = strrchr(file_name(path), '.') ?: "";
    const short_text camera = formats[self->format].holds_one
                                  ? plain_name(&self->output, self->first + index)
                                  : (short_text){"cameras"};
    if (is_folder(self))
        snprintf(out, room, "%s/%s%s", path, camera.text, formats[self->format].ending);
    else if (self->files > 1)
        snprintf(out, room, "%.*s.%s%s", (int)(strlen(path) - strlen(ending)), path, camera.text,
                 ending);
    else
        snprintf(out, room, "%s", path);
}

int rayfit_cameras_file(const rayfit_result *cameras, const char *path,
                        const rayfit_options *options, size_t index, char *out, size_t room)
{
    export self;
    rayfit_options defaults;
    if (!out ||
        begin(cameras, path, options_or_defaults(options, &defaults), &self, NULL) != RAYFIT_OK ||
        index >= self.files)
        return 0;
    name_file(&self, index, out, room);
    return 1;
}

static rayfit_status fit_to_format(export *self, rayfit_camera_result *own, uint32_t index,
                                   rayfit_error *error)
{
    const camera_format *format = &formats[self->format];
    lens_type lens;
    TRY(lens_of_camera(&own->camera, &lens, error));
    const rayfit_camera original = own->camera;
    if (!all_finite(original.params, (size_t)lens_size(lens)))
        return REFUSE(error, "its parameters are not finite");
    if (original.width == 0 && self->format != FORMAT_OPENCV && self->format != FORMAT_RAYFIT)
        return REFUSE(error, "%s needs the image's size: give size", format->name);
    refit named = {original}, held;
    const lens_type wanted = options_lens(self->options, own->name ?: "", index, lens);
    TRY(refit_lens(&original, &wanted, 1, &named, error));
    held = (refit){named.camera};
    if (!holds_as_it_is(self->format, wanted))
        TRY(refit_lens(&named.camera, format->models, format->model_count, &held, error));
    own->camera = held.camera;
    const double worst = named.worst_px + held.worst_px;
    if (worst > self->options->max_refit_px)
        return FAIL(error, RAYFIT_ERR_DATA,
                    "its %s%s lens has no exact form %s %s, and the nearest is up to %.3g px off. "
                    "Calibrate with another model, or accept that with max_refit_px",
                    original.tilted ? "tilted " : "", original.model, held.worst_px ? "in" : "as",
                    held.worst_px ? format->name : named.camera.model, worst);
    if (worst > 0)
        result_note(
            self->report, RAYFIT_GOOD, "lens_changed",
            "In the %s file, the %s lens of camera %s is refitted as %s, to within %.2g px.",
            format->name, original.model, own->name, held.camera.model, worst);
    return RAYFIT_OK;
}

static void note_losses(const export *self)
{
    const camera_output *output = &self->output;
    rayfit_ideal ideals[2];
    double shift[3];
    if (self->format == FORMAT_MRCAL && self->files > 1 &&
        !pose_is_valid(&output->cameras[1].cam_from_rig))
        result_note(self->report, RAYFIT_GOOD, "lost_in_conversion",
                    "The cameras' poses are unknown, which mrcal's files cannot say: their "
                    "extrinsics are zero.");
    if (output->count < 2 || formats[self->format].holds_poses ||
        !pose_is_valid(&output->cameras[1].cam_from_rig) || self->options->camera ||
        (self->format == FORMAT_ROS && output->count == 2 &&
         rayfit_rectify(output->cameras, output->cameras + 1, ideals, shift, NULL) == RAYFIT_OK))
        return;
    result_note(self->report, RAYFIT_GOOD, "lost_in_conversion",
                "The %s files have the lenses, but not the cameras' poses on the rig%s.",
                formats[self->format].name,
                self->format == FORMAT_ROS ? ", which they can hold only for a pair side by side"
                                           : "");
}

static rayfit_status write_nothing(sink *sink, const void *context, rayfit_error *error)
{
    (void)sink;
    (void)context;
    (void)error;
    return RAYFIT_OK;
}

/* COLMAP opens a folder only with all three files, and one with images is someone's model. */
static rayfit_status add_empty_model(export *self, file_to_write *files, size_t *count,
                                     rayfit_error *error)
{
    for (int k = 0; k < 4; k++) {
        const char *path = colmap_path(self->output.path, k % 2 ? POINTS_FILE : IMAGES_FILE, k / 2,
                                       &self->scratch);
        struct stat file;
        if (stat(path, &file) == 0 && file.st_size > 0)
            return REFUSE(error, "%s holds a model; write the cameras elsewhere",
                          self->output.path);
        if (k < 2) files[(*count)++] = (file_to_write){path, write_nothing};
    }
    return RAYFIT_OK;
}

static rayfit_status write_all(export *self, const rayfit_result *given, rayfit_error *error)
{
    rayfit_camera_result *cameras =
        arena_copy(&self->scratch, self->output.cameras, self->output.count, sizeof *cameras);
    file_to_write *files = NEW(&self->scratch, file_to_write, self->files + 2);
    camera_output *outputs = NEW(&self->scratch, camera_output, self->files);
    char(*paths)[PATH_MAX] = arena_array(&self->scratch, self->files, sizeof *paths);
    if (self->scratch.failed) return FAIL_MEMORY(error);
    self->output.cameras = cameras;
    const bool holds_one = formats[self->format].holds_one;
    for (size_t c = holds_one ? self->first : 0;
         c < (holds_one ? self->first + self->files : self->output.count); c++) {
        const rayfit_status status = fit_to_format(self, &cameras[c], (uint32_t)c, error);
        if (status != RAYFIT_OK)
            error_prefix(error, "%s: camera %s", self->output.path, cameras[c].name);
        TRY(status);
    }
    note_losses(self);
    for (size_t k = 0; k < self->files; k++) {
        name_file(self, k, paths[k], sizeof paths[k]);
        outputs[k] = (camera_output){cameras, self->output.count, self->first + k, paths[k]};
        files[k] = (file_to_write){paths[k], formats[self->format].write, &outputs[k]};
    }
    size_t count = self->files;
    if (is_folder(self) && self->format == FORMAT_COLMAP)
        TRY(add_empty_model(self, files, &count, error));
    if (is_folder(self) && mkdir(self->output.path, 0777) != 0 && errno != EEXIST)
        return FAIL(error, RAYFIT_ERR_OUTPUT, "%s: cannot write: %s", self->output.path,
                    strerror(errno));
    if (self->format != FORMAT_RAYFIT) return write_files(files, count, error);
    return rayfit_result_write(&(rayfit_result){"cameras", .rms_px = NAN,
                                                .camera_count = self->output.count,
                                                .cameras = cameras, .handeye = given->handeye},
                               paths[0], error);
}

rayfit_status rayfit_cameras_write(const rayfit_result *cameras, const char *path,
                                   const rayfit_options *options, rayfit_result **report,
                                   rayfit_error *error)
{
    export self;
    rayfit_options defaults;
    TRY(begin(cameras, path, options_or_defaults(options, &defaults), &self, error));
    const bool is_new = !report || !*report;
    self.report = is_new ? result_create("convert") : (result *)*report;
    if (!self.report) return FAIL_MEMORY(error);
    rayfit_error cause;
    rayfit_status status = write_all(&self, cameras, &cause);
    if (status == RAYFIT_ERR_DATA && !is_new)
        result_note(self.report, RAYFIT_GOOD, "not_written", "The %s file was not written: %s.",
                    formats[self.format].name, cause.message + strlen(path) + 2);
    if (status != RAYFIT_OK) error_format(error, "%s", cause.message);
    arena_release(&self.scratch);
    return result_hand_back(self.report, is_new, status, report, error);
}
