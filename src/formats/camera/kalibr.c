/* Kalibr's camchain. Each camera's T_cn_cnm1 maps from the one before it. */
#include "formats/camera/formats.h"

#include <stdio.h>

typedef struct kalibr_model {
    const char *projection, *distortion;
    lens_model lens;
} kalibr_model;

/* Its "equi" is its "equidistant". */
static const kalibr_model models[] = {
    {"pinhole", "radtan", LENS_OPENCV4}, {"pinhole", "equidistant", LENS_FISHEYE},
    {"pinhole", "equi", LENS_FISHEYE},   {"pinhole", "none", LENS_PINHOLE},
    {"pinhole", "fov", LENS_FOV},        {"eucm", "none", LENS_EUCM}};

static rayfit_status read_camera(camera_reader *reader, json_t *node, const char *name,
                                 pose *cam_from_rig)
{
    rayfit_error *error = reader->error;
    const char *projection = tree_text(node, "camera_model"),
               *distortion = tree_text(node, "distortion_model");
    const kalibr_model *model = models;
    while (model < models + COUNT_OF(models) &&
           !(same_word(projection, model->projection) && same_word(distortion, model->distortion)))
        model++;
    if (model == models + COUNT_OF(models))
        return REJECT(error,
                      "rayfit lacks the camera_model \"%s\" with the distortion_model \"%s\"",
                      excerpt(projection, strlen(projection)).text,
                      excerpt(distortion, strlen(distortion)).text);
    /* The unified model has its two numbers before the focal length. */
    const int own = lens_descriptions[model->lens].coefficients,
              before = model->lens == LENS_EUCM ? own : 0;
    double intrinsics[6], params[LENS_SIZE_LIMIT] = {0}, size[2], m[16];
    TRY(tree_numbers(node, "intrinsics", 4 + before, 4 + before, intrinsics, NULL, error));
    TRY(tree_numbers(node, "distortion_coeffs", own - before, own - before,
                     params + FIRST_COEFFICIENT, NULL, error));
    TRY(tree_numbers(node, "resolution", 2, 2, size, NULL, error));
    memcpy(params, intrinsics + before, 4 * sizeof *params);
    memcpy(params + FIRST_COEFFICIENT, intrinsics, before * sizeof *params);
    pose step = strcmp(name, "cam0") == 0 ? POSE_IDENTITY : POSE_UNKNOWN;
    if (tree_find(node, "T_cn_cnm1")) {
        TRY(tree_numbers(node, "T_cn_cnm1", 16, 16, m, NULL, error));
        if (!rayfit_pose_from_matrix(m, &step))
            return REJECT(error, "T_cn_cnm1 is not a rigid motion");
    }
    *cam_from_rig = pose_multiply(step, *cam_from_rig);
    return add_camera(reader, name, (lens_type){model->lens}, params, size, *cam_from_rig);
}

rayfit_status read_kalibr(camera_reader *reader, json_t *tree)
{
    pose cam_from_rig = POSE_IDENTITY;
    char name[24] = "cam0";
    for (int next = 1; tree_find(tree, name); snprintf(name, sizeof name, "cam%d", next++)) {
        const rayfit_status status =
            read_camera(reader, tree_find(tree, name), name, &cam_from_rig);
        if (status != RAYFIT_OK) error_prefix(reader->error, "%s", name);
        TRY(status);
    }
    return RAYFIT_OK;
}

static void put_step(sink *sink, pose step)
{
    double matrix[4][4];
    rayfit_pose_to_matrix(&step, (double *)matrix);
    sink_text(sink, "  T_cn_cnm1:\n");
    for (int row = 0; row < 4; row++) {
        sink_text(sink, "  - [");
        put_reals(sink, matrix[row], 4, ", ");
        sink_text(sink, "]\n");
    }
}

rayfit_status write_kalibr(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const camera_output *output = context;
    for (size_t c = 0; c < output->count; c++) {
        const rayfit_camera *camera = &output->cameras[c].camera;
        const kalibr_model *model = models;
        while (model < models + COUNT_OF(models) - 1 && model->lens != camera_lens(camera).model)
            model++;
        const int own = lens_descriptions[model->lens].coefficients,
                  before = model->lens == LENS_EUCM ? own : 0;
        put_format(sink, "cam%zu:\n", c);
        const pose step =
            c ? pose_between(&output->cameras[c], &output->cameras[c - 1]) : POSE_UNKNOWN;
        if (pose_is_valid(&step)) put_step(sink, step);
        put_format(sink, "  camera_model: %s\n  intrinsics: [", model->projection);
        put_reals(sink, camera->params + FIRST_COEFFICIENT, before, ", ");
        sink_text(sink, before ? ", " : "");
        put_reals(sink, camera->params, 4, ", ");
        put_format(sink, "]\n  distortion_model: %s\n  distortion_coeffs: [", model->distortion);
        put_reals(sink, camera->params + FIRST_COEFFICIENT, own - before, ", ");
        put_format(sink, "]\n  resolution: [%d, %d]\n  rostopic: /%s/image_raw\n", camera->width,
                   camera->height, plain_name(output, c).text);
    }
    return RAYFIT_OK;
}
