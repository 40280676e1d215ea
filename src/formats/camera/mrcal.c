/* mrcal's cameramodel: a Python literal, with OpenCV's coefficients, and a pose from the reference.
 */
#include "formats/camera/formats.h"

#include <stdio.h>

static short_text model_name(int coefficients)
{
    short_text name = {"LENSMODEL_PINHOLE"};
    if (coefficients) snprintf(name.text, sizeof name.text, "LENSMODEL_OPENCV%d", coefficients);
    return name;
}

rayfit_status read_mrcal(camera_reader *reader, json_t *tree)
{
    enum { MOST = 12 };
    const char *model = tree_text(tree, "lensmodel|lens_model");
    int count = 0;
    while (count <= MOST && strcmp(model, model_name(count).text) != 0)
        count++;
    if (count > MOST)
        return REJECT(reader->error, "rayfit lacks the lens model %s",
                      excerpt(model, strlen(model)).text);
    double intrinsics[4 + MOST], params[LENS_SIZE_LIMIT] = {0}, size[2], rt[TWIST_SIZE];
    lens_type lens;
    TRY(tree_numbers(tree, "intrinsics", 4 + count, 4 + count, intrinsics, NULL, reader->error));
    TRY(tree_numbers(tree, "imagersize", 2, 2, size, NULL, reader->error));
    TRY(tree_numbers(tree, "extrinsics|rt_cam_ref", TWIST_SIZE, TWIST_SIZE, rt, NULL,
                     reader->error));
    memcpy(params, intrinsics, 4 * sizeof *params);
    TRY(lens_from_opencv(intrinsics + 4, count, &lens, params, reader->error));
    return add_camera(reader, "", lens, params, size, pose_from_vectors(rt, rt + 3));
}

rayfit_status write_mrcal(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const camera_output *output = context;
    const rayfit_camera_result *own = &output->cameras[output->own];
    double intrinsics[4 + OPENCV_COEFFICIENTS], rt[TWIST_SIZE] = {0};
    memcpy(intrinsics, own->camera.params, 4 * sizeof(double));
    const int count = lens_to_opencv(&own->camera, intrinsics + 4);
    if (pose_is_valid(&own->cam_from_rig)) pose_to_vectors(own->cam_from_rig, rt);
    put_format(sink, "{\n    'lensmodel': '%s',\n    'intrinsics': [", model_name(count).text);
    put_reals(sink, intrinsics, 4 + count, ", ");
    sink_text(sink, "],\n    'extrinsics': [");
    put_reals(sink, rt, TWIST_SIZE, ", ");
    put_format(sink, "],\n    'imagersize': [%d, %d],\n}\n", own->camera.width, own->camera.height);
    return RAYFIT_OK;
}
