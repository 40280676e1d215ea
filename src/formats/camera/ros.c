/* ROS's camera_info. R turns the camera to its rectified frame, and P has the baseline there, so
 * the first rectified camera serves as the rig's frame. */
#include "formats/camera/formats.h"

rayfit_status read_ros(camera_reader *reader, json_t *tree)
{
    double params[LENS_SIZE_LIMIT] = {0}, list[OPENCV_COEFFICIENTS], size[2] = {0}, r[9] = {0},
           p[12] = {0};
    int count = 0;
    rayfit_error *error = reader->error;
    const char *model = tree_text(tree, "distortion_model");
    const bool by_angle = same_word(model, "equidistant") || same_word(model, "fisheye");
    if (*model && !by_angle && !same_word(model, "plumb_bob") &&
        !same_word(model, "rational_polynomial"))
        return REJECT(error, "rayfit lacks the distortion model %s",
                      excerpt(model, strlen(model)).text);
    TRY(read_camera_matrix(reader, tree, "camera_matrix|K", params));
    TRY(tree_numbers(tree, "distortion_coefficients|D", by_angle ? 4 : 0,
                     by_angle ? 5 : OPENCV_COEFFICIENTS, list, &count, error));
    TRY(tree_numbers(tree, "image_width|width", 1, 1, &size[0], NULL, error));
    TRY(tree_numbers(tree, "image_height|height", 1, 1, &size[1], NULL, error));
    TRY(tree_numbers(tree, "rectification_matrix|R", 0, 9, r, NULL, error));
    TRY(tree_numbers(tree, "projection_matrix|P", 0, 12, p, NULL, error));
    if (by_angle && count == 5 && list[4] != 0)
        return REJECT(error, "an equidistant lens has four coefficients, and this has five");
    if (!tree_find(tree, "distortion_coefficients|D"))
        return REJECT(error, "it has no distortion_coefficients");
    lens_type lens = {LENS_FISHEYE};
    if (by_angle)
        memcpy(params + FIRST_COEFFICIENT, list, 4 * sizeof *list);
    else
        TRY(lens_from_opencv(list, count, &lens, params, error));
    pose rectified_from_cam = POSE_UNKNOWN,
         rectified_from_rig = {{0, 0, 0, 1}, {p[3] / p[0], p[7] / p[5], 0}};
    if (r[0] != 1 || r[4] != 1 || p[3] != 0 || p[7] != 0)
        pose_from_rows(r, (double[3]){0}, &rectified_from_cam, NULL);
    return add_camera(reader, tree_text(tree, "camera_name"), lens, params, size,
                      pose_multiply(pose_inverse(rectified_from_cam), rectified_from_rig));
}

static void put_matrix(sink *sink, const char *name, int rows, int columns, const double *values)
{
    put_format(sink, "%s:\n  rows: %d\n  cols: %d\n  data: [", name, rows, columns);
    put_reals(sink, values, rows * columns, ", ");
    sink_text(sink, "]\n");
}

rayfit_status write_ros(sink *sink, const void *context, rayfit_error *error)
{
    const camera_output *output = context;
    const rayfit_camera *camera = &output->cameras[output->own].camera;
    rayfit_ideal ideals[2], *ideal = &ideals[output->own % 2];
    double shift[3] = {0}, matrix[12], list[OPENCV_COEFFICIENTS];
    if (output->count != 2 ||
        rayfit_rectify(output->cameras, output->cameras + 1, ideals, shift, NULL) != RAYFIT_OK)
        TRY(rayfit_ideal_of(camera, ideal, error));
    const lens_model model = camera_lens(camera).model;
    put_format(sink, "image_width: %d\nimage_height: %d\ncamera_name: \"%s\"\n", camera->width,
               camera->height, plain_name(output, output->own).text);
    matrix_of_camera(camera, matrix);
    put_matrix(sink, "camera_matrix", 3, 3, matrix);
    put_format(sink, "distortion_model: %s\n",
               model == LENS_FISHEYE    ? "equidistant"
               : model == LENS_RATIONAL ? "rational_polynomial"
                                        : "plumb_bob");
    put_matrix(sink, "distortion_coefficients", 1, lens_to_opencv(camera, list), list);
    rotation_to_matrix(ideal->ideal_from_cam, matrix);
    put_matrix(sink, "rectification_matrix", 3, 3, matrix);
    projection_of_ideal(ideal, output->own ? shift : (double[3]){0}, matrix);
    put_matrix(sink, "projection_matrix", 3, 4, matrix);
    return RAYFIT_OK;
}
