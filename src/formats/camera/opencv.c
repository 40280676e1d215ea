/* OpenCV's FileStorage. It has no fixed keys, so those of its own samples are read and written. */
#include "formats/camera/formats.h"

#include "model/refit.h"

#include <rayfit/camera_files.h>
#include <stdio.h>

/* The list is k1 k2 p1 p2 k3, k4 k5 k6, s1 s2 s3 s4, and the tilt. */
enum { RATIONAL = 5, PRISM = 8, TILT = 12 };

static bool has_any(const double *list, int first, int end)
{
    bool found = false;
    for (int i = first; i < end; i++)
        found |= list[i] != 0;
    return found;
}

/* Where in the list the lens's coefficient `index` stands. Its tilt follows its own. */
static int place_in_list(lens_type lens, int index)
{
    const int own = lens_describe(lens)->coefficients;
    if (index >= own) return TILT + index - own;
    return lens.model == LENS_THIN_PRISM && index >= RATIONAL ? index + PRISM - RATIONAL : index;
}

rayfit_status lens_from_opencv(const double *list, int count, lens_type *lens, double *params,
                               rayfit_error *error)
{

    if (count != 0 && count != 4 && count != RATIONAL && count != PRISM && count != TILT &&
        count != OPENCV_COEFFICIENTS)
        return REJECT(
            error, "it has %d distortion coefficients, and OpenCV's models have 4, 5, 8, 12 or 14",
            count);
    double all[OPENCV_COEFFICIENTS] = {0};
    if (count) memcpy(all, list, count * sizeof *list);
    const bool is_rational = has_any(all, RATIONAL, PRISM) || count == PRISM,
               has_prism = has_any(all, PRISM, TILT);
    if (is_rational && has_prism)
        return REJECT(error, "rayfit lacks OpenCV's model of 12 coefficients, with both rational "
                             "and thin-prism terms");
    *lens = (lens_type){has_prism     ? LENS_THIN_PRISM
                        : is_rational ? LENS_RATIONAL
                        : count       ? LENS_OPENCV5
                                      : LENS_PINHOLE,
                        has_any(all, TILT, OPENCV_COEFFICIENTS)};
    for (int i = 0; i < lens_size(*lens) - FIRST_COEFFICIENT; i++)
        params[FIRST_COEFFICIENT + i] = all[place_in_list(*lens, i)];
    return RAYFIT_OK;
}

int lens_to_opencv(const rayfit_camera *camera, double list[OPENCV_COEFFICIENTS])
{
    const lens_type lens = camera_lens(camera);
    const int own = lens_describe(lens)->coefficients;
    const bool has_prism = lens.model == LENS_THIN_PRISM;
    memset(list, 0, OPENCV_COEFFICIENTS * sizeof *list);
    for (int i = 0; i < lens_size(lens) - FIRST_COEFFICIENT; i++)
        list[place_in_list(lens, i)] = camera->params[FIRST_COEFFICIENT + i];
    return lens.tilted ? OPENCV_COEFFICIENTS : has_prism ? TILT : own;
}

rayfit_status rayfit_camera_to_opencv(const rayfit_camera *camera, const rayfit_options *options,
                                      double matrix[9], double distortion[14], int *count,
                                      rayfit_error *error)
{
    static const lens_type models[] = {{LENS_OPENCV5},        {LENS_RATIONAL},
                                       {LENS_THIN_PRISM},     {LENS_OPENCV5, true},
                                       {LENS_RATIONAL, true}, {LENS_THIN_PRISM, true}};
    if (!matrix || !distortion || !count) return REFUSE(error, "a null argument");
    lens_type lens;
    refit held;
    rayfit_options defaults;
    TRY(lens_of_camera(camera, &lens, error));
    TRY(refit_lens(camera, models, COUNT_OF(models), &held, error));
    if (!(held.worst_px <= options_or_defaults(options, &defaults)->max_refit_px))
        return FAIL(error, RAYFIT_ERR_DATA,
                    "a %s lens has no exact form in OpenCV's perspective models, and the nearest "
                    "is up to %.3g px off. "
                    "Calibrate with another model, or accept that with max_refit_px",
                    camera->model, held.worst_px);
    matrix_of_camera(&held.camera, matrix);
    *count = lens_to_opencv(&held.camera, distortion);
    return RAYFIT_OK;
}

rayfit_status rayfit_camera_from_opencv(const double matrix[9], const double *distortion, int count,
                                        rayfit_camera *out, rayfit_error *error)
{
    if (!matrix || (count && !distortion) || !out) return REFUSE(error, "a null argument");
    rayfit_camera found = {0};
    lens_type lens;
    TRY(params_of_matrix(matrix, found.params, error));
    TRY(lens_from_opencv(distortion, count, &lens, found.params, error));
    found.model = lens_describe(lens)->name;
    found.tilted = lens.tilted;
    *out = found;
    return RAYFIT_OK;
}

/* Each of the names with a camera's number after it; a lone camera has none. */
static short_text numbered(const char *names, int number)
{
    short_text out = {""}, name;
    for (const char *rest = names; rest;) {
        rest = split_text(rest, "|", &name);
        const size_t used = strlen(out.text);
        snprintf(out.text + used, sizeof out.text - used, "%.40s%.0d%s", name.text, number,
                 rest ? "|" : "");
    }
    return out;
}

#define MATRIX_KEYS "camera_matrix|M|K|mtx|intrinsic_matrix|intrinsics"
#define DISTORTION_KEYS \
    "distortion_coefficients|D|dist_coeffs|dist_coeff|dist|distortion|distortion_coeffs"

/* Four coefficients are a fisheye's or a perspective lens's, and nothing else tells which. */
static rayfit_status is_fisheye(const camera_reader *reader, json_t *tree, int number,
                                const char *name, bool *out)
{
    double flag = NAN;
    TRY(tree_numbers(tree, numbered("fisheye_model", number).text, 0, 1, &flag, NULL,
                     reader->error));
    if (isnan(flag)) TRY(tree_numbers(tree, "fisheye_model", 0, 1, &flag, NULL, reader->error));
    const rule *model =
        options_camera_rule(reader->options, RULE_MODEL, name, (uint32_t)MAX(number - 1, 0));
    *out = isnan(flag) ? model && model->values[0] == LENS_FISHEYE : flag != 0;
    if (!isnan(flag) || (model && model->values[0] != MODEL_AUTO)) return RAYFIT_OK;
    return REJECT(reader->error, "its four distortion coefficients may be a fisheye's k1 to k4, or "
                                 "k1 k2 p1 p2; give model fisheye or opencv5");
}

static rayfit_status read_size(camera_reader *reader, json_t *tree, int number, double size[2])
{
    for (int own = 0; own < 2; own++) {
        TRY(tree_numbers(tree, numbered("image_size", own * number).text, 0, 2, size, NULL,
                         reader->error));
        TRY(tree_numbers(tree, numbered("image_width|width", own * number).text, 0, 1, &size[0],
                         NULL, reader->error));
        TRY(tree_numbers(tree, numbered("image_height|height", own * number).text, 0, 1, &size[1],
                         NULL, reader->error));
    }
    return RAYFIT_OK;
}

static rayfit_status read_camera(camera_reader *reader, json_t *tree, int number)
{
    double params[LENS_SIZE_LIMIT] = {0}, list[OPENCV_COEFFICIENTS], size[2] = {0}, rotation[9],
           translation[3];
    int count = 0;
    bool by_angle = false;
    lens_type lens = {LENS_FISHEYE};
    short_text name;
    const char *given = tree_text(tree, numbered("camera_name", number).text);
    split_text(given + (*given == '"'), "\"", &name);
    if (!name.text[0] && number) snprintf(name.text, sizeof name.text, "cam%d", number - 1);
    TRY(read_camera_matrix(reader, tree, numbered(MATRIX_KEYS, number).text, params));
    TRY(tree_numbers(tree, numbered(DISTORTION_KEYS, number).text, 4, OPENCV_COEFFICIENTS, list,
                     &count, reader->error));
    TRY(read_size(reader, tree, number, size));
    if (count == 4) TRY(is_fisheye(reader, tree, number, name.text, &by_angle));
    memcpy(params + FIRST_COEFFICIENT, list, 4 * sizeof *list);
    if (!by_angle) TRY(lens_from_opencv(list, count, &lens, params, reader->error));
    /* R1 and R2 rectify, so the second camera's pose has no number. */
    pose cam_from_rig = number == 1 ? POSE_IDENTITY : POSE_UNKNOWN;
    if (number > 1 && tree_find(tree, numbered("T", number == 2 ? 0 : number).text)) {
        TRY(tree_numbers(tree, numbered("R", number == 2 ? 0 : number).text, 9, 9, rotation, NULL,
                         reader->error));
        TRY(tree_numbers(tree, numbered("T", number == 2 ? 0 : number).text, 3, 3, translation,
                         NULL, reader->error));
        TRY(pose_from_rows(rotation, translation, &cam_from_rig, reader->error));
    }
    return add_camera(reader, name.text, lens, params, size, cam_from_rig);
}

rayfit_status read_opencv(camera_reader *reader, json_t *tree)
{
    if (!tree_find(tree, numbered(MATRIX_KEYS, 1).text)) return read_camera(reader, tree, 0);
    for (int number = 1; tree_find(tree, numbered(MATRIX_KEYS, number).text); number++)
        TRY(read_camera(reader, tree, number));
    return RAYFIT_OK;
}

typedef enum syntax { YAML, XML, JSON } syntax;

typedef struct storage {
    sink *sink;
    syntax syntax;
    bool is_empty;
} storage;

static void put_value(storage *out, const char *name, int number, const char *text)
{
    const short_text key = numbered(name, number);
    if (out->syntax == YAML) put_format(out->sink, "%s: %s\n", key.text, text);
    if (out->syntax == XML) put_format(out->sink, "<%s>%s</%s>\n", key.text, text, key.text);
    if (out->syntax == JSON)
        put_format(out->sink, "%s\n  \"%s\": %s", out->is_empty ? "" : ",", key.text, text);
    out->is_empty = false;
}

static void put_integer(storage *out, const char *name, int number, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    put_value(out, name, number, text);
}

/* Without YAML's tag, which OpenCV 4 does not need and other readers refuse. */
static void put_matrix(storage *out, const char *name, int number, int rows, int columns,
                       const double *values)
{
    const short_text key = numbered(name, number);
    put_format(out->sink,
               out->syntax == YAML  ? "%s:\n  rows: %d\n  cols: %d\n  dt: d\n  data: ["
               : out->syntax == XML ? "<%s type_id=\"opencv-matrix\">\n  <rows>%d</rows>\n  "
                                      "<cols>%d</cols>\n  <dt>d</dt>\n  <data>"
                                    : ",\n  \"%s\": {\"type_id\": \"opencv-matrix\", \"rows\": %d, "
                                      "\"cols\": %d, \"dt\": \"d\", \"data\": [",
               key.text, rows, columns);
    put_reals(out->sink, values, rows * columns, out->syntax == XML ? " " : ", ");
    if (out->syntax == XML) put_format(out->sink, "</data></%s>\n", key.text);
    if (out->syntax != XML) sink_text(out->sink, out->syntax == YAML ? "]\n" : "]}");
}

static void put_camera(storage *out, const camera_output *output, size_t index)
{
    const rayfit_camera *camera = &output->cameras[index].camera;
    const int number = output->count > 1 ? (int)index + 1 : 0;
    double matrix[9], list[OPENCV_COEFFICIENTS];
    char name[sizeof(short_text) + 2];
    snprintf(name, sizeof name, "\"%s\"", plain_name(output, index).text);
    put_value(out, "camera_name", number, name);
    if (camera->width) put_integer(out, "image_width", number, camera->width);
    if (camera->width) put_integer(out, "image_height", number, camera->height);
    put_integer(out, "fisheye_model", number, camera_lens(camera).model == LENS_FISHEYE);
    matrix_of_camera(camera, matrix);
    put_matrix(out, number ? "M" : "camera_matrix", number, 3, 3, matrix);
    put_matrix(out, number ? "D" : "distortion_coefficients", number, 1,
               lens_to_opencv(camera, list), list);
    const pose from_first = pose_between(&output->cameras[index], output->cameras);
    if (index == 0 || !pose_is_valid(&from_first)) return;
    rotation_to_matrix(from_first.rotation, matrix);
    put_matrix(out, "R", number == 2 ? 0 : number, 3, 3, matrix);
    put_matrix(out, "T", number == 2 ? 0 : number, 3, 1, from_first.translation);
}

/* As stereoRectify() gives them. */
static void put_rectification(storage *out, const camera_output *output)
{
    rayfit_ideal ideals[2];
    double shift[3], matrix[12];
    if (output->count != 2 ||
        rayfit_rectify(output->cameras, output->cameras + 1, ideals, shift, NULL) != RAYFIT_OK)
        return;
    for (int k = 0; k < 2; k++) {
        rotation_to_matrix(ideals[k].ideal_from_cam, matrix);
        put_matrix(out, "R", k + 1, 3, 3, matrix);
        projection_of_ideal(&ideals[k], k ? shift : (double[3]){0}, matrix);
        put_matrix(out, "P", k + 1, 3, 4, matrix);
    }
    const double *k = ideals[0].camera.params;
    put_matrix(out, "Q", 0, 4, 4,
               (double[]){1, 0, 0, -k[CX], 0, 1, 0, -k[CY], 0, 0, 0, k[FX], 0, 0,
                          -1 / (shift[0] + shift[1]), 0});
}

rayfit_status write_opencv(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    static const char *const ends[][2] = {
        {"%YAML 1.1\n---\n", ""},
        {"<?xml version=\"1.0\"?>\n<opencv_storage>\n", "</opencv_storage>\n"},
        {"{", "\n}\n"}};
    const camera_output *output = context;
    storage out = {sink,
                   has_suffix(output->path, ".xml")    ? XML
                   : has_suffix(output->path, ".json") ? JSON
                                                       : YAML,
                   true};
    sink_text(sink, ends[out.syntax][0]);
    for (size_t c = 0; c < output->count; c++)
        put_camera(&out, output, c);
    put_rectification(&out, output);
    sink_text(sink, ends[out.syntax][1]);
    return RAYFIT_OK;
}
