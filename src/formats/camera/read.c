/* Which format a camera file is in, and the checks that all share. */
#include "formats/camera/formats.h"
#include "formats/scene/scene_files.h"
#include "formats/source.h"
#include "formats/table.h"
#include "model/capture.h"

#include <rayfit/camera_files.h>
#include <stdlib.h>
#include <sys/stat.h>

rayfit_status add_camera(camera_reader *reader, const char *name, lens_type lens,
                         const double *params, const double size[2], pose cam_from_rig)
{
    result *result = reader->result;
    const size_t index = result->shown.camera_count;
    double matrix[4];
    lens_matrix(lens, params, matrix);
    if (index == CAMERA_LIMIT) return REJECT(reader->error, "more than %d cameras", CAMERA_LIMIT);
    if (!(MIN(matrix[FX], matrix[FY]) > 0))
        return REJECT(reader->error,
                      "its focal length is not positive, so the camera is not calibrated");
    if (!(MIN(size[0], size[1]) >= 0 && MAX(size[0], size[1]) <= 1e6) ||
        (size[0] >= 1) != (size[1] >= 1) || size[0] != floor(size[0]) || size[1] != floor(size[1]))
        return REJECT(reader->error, "the image's size of %gx%g is impossible", size[0], size[1]);
    name = check_name(name, "", NULL) == RAYFIT_OK           ? name
           : check_name(reader->stem, "", NULL) == RAYFIT_OK ? reader->stem
                                                             : "camera";
    for (size_t c = 0; name && c < index; c++)
        if (strcmp(reader->cameras[c].name, name) == 0)
            name = arena_format(&result->memory, "%.200s_%zu", name, index);
    GROW(&result->memory, reader->cameras, index);
    if (result->memory.failed) return FAIL_MEMORY(reader->error);
    const rule *given =
        size[0] ? NULL : options_camera_rule(reader->options, RULE_SIZE, name, (uint32_t)index);
    if (given) size = given->values;
    reader->cameras[index] = (rayfit_camera_result){
        arena_string(&result->memory, name),
        {lens_describe(lens)->name, (int)size[0], (int)size[1], .tilted = lens.tilted},
        .cam_from_rig = cam_from_rig};
    memcpy(reader->cameras[index].camera.params, params, lens_size(lens) * sizeof *params);
    result->shown.cameras = reader->cameras;
    result->shown.camera_count++;
    return RAYFIT_OK;
}

rayfit_status params_of_matrix(const double k[9], double params[4], rayfit_error *error)
{
    memcpy(params, (double[]){k[0], k[4], k[2], k[5]}, 4 * sizeof *params);
    if (k[0] != 0 && (k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1))
        return REJECT(error, "the camera matrix must be fx 0 cx, 0 fy cy, 0 0 1, by rows");
    return k[1] == 0 ? RAYFIT_OK
                     : REJECT(error, "rayfit lacks lenses with skew, and this has %g", k[1]);
}

rayfit_status read_camera_matrix(camera_reader *reader, json_t *node, const char *names,
                                 double params[4])
{
    double matrix[9];
    TRY(tree_numbers(node, names, 9, 9, matrix, NULL, reader->error));
    return params_of_matrix(matrix, params, reader->error);
}

rayfit_status pose_from_rows(const double rotation[9], const double translation[3], pose *out,
                             rayfit_error *error)
{
    pose found = {{0}, {translation[0], translation[1], translation[2]}};
    if (!rotation_from_rounded_matrix(rotation, found.rotation))
        return REJECT(error, "a camera's pose has a matrix that is not a rotation");
    *out = found;
    return RAYFIT_OK;
}

static rayfit_status read_colmap_file(camera_reader *reader, const char *path)
{
    rayfit_reconstruction *scene = reconstruction_create(NULL);
    rayfit_status status =
        scene ? read_colmap_cameras(path, scene, reader->error) : FAIL_MEMORY(reader->error);
    for (size_t c = 0; status == RAYFIT_OK && c < scene->camera_count; c++) {
        const rayfit_camera *camera = &scene->cameras[c];
        status =
            add_camera(reader, id_label(scene->camera_ids, c).text, camera_lens(camera),
                       camera->params, (double[]){camera->width, camera->height}, POSE_UNKNOWN);
    }
    rayfit_reconstruction_destroy(scene);
    return status;
}

static rayfit_status read_tree(camera_reader *reader, json_t *tree)
{
    if (tree_find(tree, "lensmodel|lens_model")) return read_mrcal(reader, tree);
    if (tree_find(tree, "cam0")) return read_kalibr(reader, tree);
    if (tree_find(tree, "distortion_model|rectification_matrix")) return read_ros(reader, tree);
    if (json_is_object(tree)) return read_opencv(reader, tree);
    return REJECT(reader->error,
                  "it is not a camera file of rayfit, OpenCV, ROS, Kalibr, mrcal or COLMAP");
}

static rayfit_status read_file(camera_reader *reader, const char *path)
{
    struct stat kind;
    if ((stat(path, &kind) == 0 && S_ISDIR(kind.st_mode)) || has_suffix(path, ".bin") ||
        has_suffix(path, "cameras.txt"))
        return read_colmap_file(reader, path);
    char *text = NULL;
    size_t size = 0;
    TRY(read_text(path, TEXT_LIMIT, &text, &size, reader->error));
    const char first = text[strspn(text, " \t\r\n")];
    const bool is_ours =
        first == '{' && (strstr(text, "\"format\"") || strstr(text, "\"cameras\""));
    json_t *tree = NULL;
    rayfit_status status =
        is_ours ? json_parse(text, size, &tree, reader->error)
        : size > CAMERA_FILE_LIMIT
            ? REJECT(reader->error, "a camera file has at most %d MB", CAMERA_FILE_LIMIT >> 20)
        : first == '<' ? tree_from_xml(text, &tree, reader->error)
                       : tree_from_yaml(text, &tree, reader->error);
    free(text);
    if (status == RAYFIT_OK)
        status = is_ours ? read_saved_result(reader, tree)
                 : !json_is_object(tree) && has_suffix(path, ".txt")
                     ? read_colmap_file(reader, path)
                     : read_tree(reader, tree);
    json_decref(tree);
    return status;
}

static rayfit_status check_sizes(const camera_reader *reader)
{
    const rayfit_camera_result *differing = NULL;
    for (uint32_t c = 0; c < reader->result->shown.camera_count; c++) {
        const rayfit_camera_result *own = &reader->cameras[c];
        const rule *given = options_camera_rule(reader->options, RULE_SIZE, own->name, c);
        if (given && given->values[0] == own->camera.width &&
            given->values[1] == own->camera.height)
            return RAYFIT_OK;
        if (given) differing = own;
    }
    return differing ? REFUSE(reader->error,
                              "camera %s is %dx%d in its file, and size cannot change that",
                              differing->name, differing->camera.width, differing->camera.height)
                     : RAYFIT_OK;
}

/* A file for a lone camera may have to state a pose, and then has the identity. Two such are no
 * rig. */
static void forget_shared_origins(camera_reader *reader)
{
    bool is_taken = false;
    for (size_t c = 0; c < reader->result->shown.camera_count; c++) {
        pose *own = &reader->cameras[c].cam_from_rig;
        if (!pose_is_valid(own) || norm3(own->translation) != 0 || norm3(own->rotation) != 0)
            continue;
        if (is_taken) *own = POSE_UNKNOWN;
        is_taken = true;
    }
}

rayfit_status rayfit_cameras_read(const char *const *paths, size_t count,
                                  const rayfit_options *options, rayfit_result **out,
                                  rayfit_error *error)
{
    if (out) *out = NULL;
    if (!paths || !count || !out) return REFUSE(error, "there is no file to read");
    rayfit_options defaults;
    camera_reader reader = {result_create("cameras"),
                            .options = options_or_defaults(options, &defaults), .error = error};
    if (!reader.result) return FAIL_MEMORY(error);
    rayfit_status status = RAYFIT_OK;
    for (size_t i = 0; i < count && status == RAYFIT_OK; i++) {
        const char *name = strrchr(paths[i], '/') ? strrchr(paths[i], '/') + 1 : paths[i];
        const size_t before = reader.result->shown.camera_count;
        /* The last word before the ending, as in rig.left.yaml. */
        short_text stem = {""}, word;
        for (const char *rest = name; rest; stem = rest || !stem.text[0] ? word : stem)
            rest = split_text(rest, ".", &word);
        reader.stem = stem.text;
        status = read_file(&reader, paths[i]);
        if (status == RAYFIT_OK && reader.result->shown.camera_count == before)
            status = REJECT(error, "it has no cameras");
        if (status != RAYFIT_OK) error_prefix(error, "%s", paths[i]);
    }
    if (status == RAYFIT_OK) status = check_sizes(&reader);
    if (status == RAYFIT_OK) forget_shared_origins(&reader);
    return result_deliver(reader.result, status, out, error);
}
