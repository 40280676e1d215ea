/* The "Bundle Adjustment in the Large" text format: three counts; `camera point x y` for each
 * observation; a rotation vector, translation, f, k1 and k2 for each camera; then the points.
 * Its cameras look down -z with y up, so both axes are flipped on the way in and out. */
#include "camera/lens.h"
#include "formats/number_stream.h"
#include "formats/sink.h"
#include "lie/pose.h"
#include "model/reconstruction.h"

#include <stdlib.h>

static pose flip_axes(pose cam_from_world)
{
    const double *q = cam_from_world.rotation, *t = cam_from_world.translation;
    return (pose){{q[3], -q[2], q[1], -q[0]}, {t[0], -t[1], -t[2]}};
}

static rayfit_status read_observation(number_stream *stream, rayfit_reconstruction *scene, size_t i,
                                      rayfit_error *error)
{
    double *pixel = scene->observation_pixel + 2 * i;
    const char *part = "camera index";
    rayfit_status status =
        stream_index(stream, (uint32_t)scene->image_count, &scene->observation_image[i], error);
    if (status == RAYFIT_OK) {
        part = "point index";
        status =
            stream_index(stream, (uint32_t)scene->point_count, &scene->observation_point[i], error);
    }
    if (status == RAYFIT_OK) {
        part = "pixel";
        status = stream_numbers(stream, 2, pixel, error);
        pixel[1] = -pixel[1];
    }
    if (status != RAYFIT_OK) error_prefix(error, "%s", part);
    return status;
}

static rayfit_status read_camera(number_stream *stream, rayfit_reconstruction *scene, size_t i,
                                 rayfit_error *error)
{
    double values[9];
    TRY(stream_numbers(stream, 9, values, error));
    if (!isfinite(dot3(values, values)))
        return FAIL(error, RAYFIT_ERR_INPUT, "the rotation is too large");
    scene->cameras[i] = (rayfit_camera){lens_descriptions[LENS_BAL].name,
                                        .params = {values[6], values[7], values[8]}};
    scene->image_camera[i] = (uint32_t)i;
    scene->cam_from_world[i] = flip_axes(pose_from_vectors(values, values + 3));
    return RAYFIT_OK;
}

static rayfit_status read_point(number_stream *stream, rayfit_reconstruction *scene, size_t i,
                                rayfit_error *error)
{
    return stream_numbers(stream, 3, scene->points + 3 * i, error);
}

static rayfit_status read_section(number_stream *stream, rayfit_reconstruction *scene,
                                  const char *item, size_t count,
                                  rayfit_status (*read)(number_stream *, rayfit_reconstruction *,
                                                        size_t, rayfit_error *),
                                  rayfit_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const rayfit_status status = read(stream, scene, i, error);
        if (status == RAYFIT_OK) continue;
        error_prefix(error, "line %zu: %s %zu of the %zu that the header claims", stream->line,
                     item, i + 1, count);
        return status;
    }
    return RAYFIT_OK;
}

static rayfit_status read_bal(number_stream *stream, rayfit_reconstruction **out,
                              rayfit_error *error)
{
    uint32_t counts[3];
    for (int i = 0; i < 3; i++) {
        const rayfit_status status =
            stream_index(stream, RECONSTRUCTION_LIMIT + 1, &counts[i], error);
        if (status == RAYFIT_OK) continue;
        error_prefix(
            error,
            "line %zu: a BAL file starts with its numbers of cameras, points and observations",
            stream->line);
        return status;
    }
    rayfit_reconstruction *scene = *out =
        reconstruction_create(&(rayfit_reconstruction){counts[0], counts[0], counts[1], counts[2]});
    if (!scene)
        return FAIL(error, RAYFIT_ERR_MEMORY,
                    "line %zu: not enough memory for the %u cameras, %u points and %u observations "
                    "that the header claims",
                    stream->line, counts[0], counts[1], counts[2]);
    TRY(read_section(stream, scene, "observation", scene->observation_count, read_observation,
                     error));
    TRY(read_section(stream, scene, "camera", scene->image_count, read_camera, error));
    TRY(read_section(stream, scene, "point", scene->point_count, read_point, error));
    bool more = false;
    TRY(stream_seek(stream, &more, error));
    if (more)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "line %zu: the file goes on after all that its header claims", stream->line);
    return RAYFIT_OK;
}

rayfit_status rayfit_reconstruction_read(const char *path, rayfit_reconstruction **out,
                                         rayfit_error *error)
{
    if (out) *out = NULL;
    if (!path || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    number_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return FAIL_MEMORY(error);
    rayfit_status status = stream_open(stream, path, error);
    if (status == RAYFIT_OK) status = read_bal(stream, out, error);
    source_close(&stream->source);
    free(stream);
    if (status == RAYFIT_OK) return status;
    error_prefix(error, "%s", path);
    rayfit_reconstruction_destroy(*out);
    *out = NULL;
    return status;
}

static void write_lines(sink *sink, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sink_number(sink, values[i], '\n');
}

static rayfit_status write_bal(sink *sink, const void *context, rayfit_error *error)
{
    const rayfit_reconstruction *scene = context;
    TRY(reconstruction_validate(scene, error));
    for (size_t c = 0; c < scene->camera_count; c++)
        if (lens_find_model(scene->cameras[c].model) != LENS_BAL)
            return FAIL(error, RAYFIT_ERR_ARGUMENT, "BAL cannot hold camera %zu, whose model is %s",
                        c, scene->cameras[c].model);
    sink_integer(sink, scene->image_count, ' ');
    sink_integer(sink, scene->point_count, ' ');
    sink_integer(sink, scene->observation_count, '\n');
    for (size_t i = 0; i < scene->observation_count; i++) {
        sink_integer(sink, scene->observation_image[i], ' ');
        sink_integer(sink, scene->observation_point[i], ' ');
        sink_number(sink, scene->observation_pixel[2 * i], ' ');
        sink_number(sink, -scene->observation_pixel[2 * i + 1], '\n');
    }
    for (size_t i = 0; i < scene->image_count; i++) {
        const pose flipped = flip_axes(scene->cam_from_world[i]);
        double rotation_vector[3];
        rotation_log(flipped.rotation, rotation_vector);
        write_lines(sink, rotation_vector, 3);
        write_lines(sink, flipped.translation, 3);
        write_lines(sink, scene->cameras[scene->image_camera[i]].params, 3);
    }
    write_lines(sink, scene->points, 3 * scene->point_count);
    return RAYFIT_OK;
}

rayfit_status rayfit_reconstruction_write(const rayfit_reconstruction *reconstruction,
                                          const char *path, rayfit_error *error)
{
    return write_file(path, write_bal, reconstruction, error);
}
