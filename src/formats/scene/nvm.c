/* VisualSFM's NVM_V3. The first model is read, and what follows it is kept as text. */
#include "formats/scene/scene_files.h"

#include "base/quantile.h"
#include "camera/project.h"

static void read_camera(cursor *cursor, rayfit_reconstruction *scene, bool has_matrix)
{
    rayfit_camera camera = {lens_descriptions[LENS_NVM].name};
    pose cam_from_world = POSE_IDENTITY;
    double matrix[9], unused = 0;
    const char *name = take_text(cursor, false);
    take_reals(cursor, 1, camera.params);
    if (has_matrix)
        take_reals(cursor, 9, matrix);
    else
        take_quaternion(cursor, true, cam_from_world.rotation);
    if (has_matrix && !rotation_from_matrix(matrix, cam_from_world.rotation))
        cursor_fail(cursor, "the matrix is no rotation");
    take_reals(cursor, 3, cam_from_world.translation);
    if (!has_matrix) {
        rotation_apply(cam_from_world.rotation, cam_from_world.translation,
                       cam_from_world.translation);
        scale3(-1, cam_from_world.translation, cam_from_world.translation);
    }
    take_reals(cursor, 1, camera.params + F_CX_CY);
    take_reals(cursor, 1, &unused);
    GROW(cursor->memory, scene->image_names, scene->image_count);
    if (!cursor->memory->failed) scene->image_names[scene->image_count] = name;
    add_own_camera(cursor, scene, camera, cam_from_world);
}

/* Pixels should count from the image's centre, but some writers count from its corner, and the file
 * has no image size. Such pixels are all positive, and lie a steady offset from their projections.
 */
static void find_centres(rayfit_reconstruction *scene, arena *arena)
{
    const size_t count = scene->observation_count;
    bool is_positive = count > 0;
    for (size_t k = 0; k < 2 * count; k++)
        is_positive &= scene->observation_pixel[k] > -2;
    if (!is_positive) return;
    const buckets seen =
        buckets_sort(arena, scene->observation_image, sizeof(uint32_t), count, scene->image_count);
    double *offsets = NEW(arena, double, 2 * count),
           (*centres)[2] = arena_array(arena, scene->image_count, sizeof *centres), usual[2];
    if (arena->failed) return;
    for (size_t k = 0; k < count; k++) {
        const size_t at = seen.items[k], image = scene->observation_image[at];
        double local[3], pixel[2];
        pose_apply(&scene->cam_from_world[image],
                   scene->points + (size_t)3 * scene->observation_point[at], local);
        lens_project((lens_type){LENS_NVM}, scene->cameras[image].params, 1, local, pixel);
        for (int axis = 0; axis < 2; axis++)
            offsets[axis * count + k] = scene->observation_pixel[2 * at + axis] - pixel[axis];
    }
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < scene->image_count; i++)
            centres[i][axis] = median_of(offsets + axis * count + seen.begin[i],
                                         seen.begin[i + 1] - seen.begin[i]);
        usual[axis] = median_of(offsets + axis * count, count);
    }
    if (!(fmin(usual[0], usual[1]) > 20 && isfinite(usual[0] + usual[1]))) return;
    /* Images of one size share a centre, which lies on a half pixel. */
    for (size_t i = 0; i < scene->image_count; i++)
        for (int axis = 0; axis < 2; axis++)
            scene->cameras[i].params[1 + axis] =
                round(2 * (fabs(centres[i][axis] - usual[axis]) > 0.05 * usual[axis]
                               ? centres[i][axis]
                               : usual[axis])) /
                2;
    reconstruction_note(scene, "absolute_pixels",
                        "The file counts pixels from the image's corner. The principal point that "
                        "fits, about (%.0f, %.0f), is taken and held.",
                        usual[0], usual[1]);
}

void read_nvm(cursor *cursor, rayfit_reconstruction *scene)
{
    const bool has_matrix = take_keyword(cursor, "NVM_V3_R9T");
    if (!has_matrix && !take_keyword(cursor, "NVM_V3")) cursor_fail(cursor, "only NVM_V3 is read");
    scene->source->nvm_header = line_goes_on(cursor) ? take_text(cursor, true) : "";
    cursor->spans_lines = true;
    for (uint32_t left = take_below(cursor, 4, RECONSTRUCTION_LIMIT, "the number of cameras");
         left > 0 && cursor_is_sound(cursor); left--)
        read_camera(cursor, scene, has_matrix);
    read_tracks(cursor, scene, take_below(cursor, 4, RECONSTRUCTION_LIMIT, "the number of points"),
                1);
    end_line(cursor);
    if (!cursor_is_sound(cursor)) return;
    const char *rest = arena_string(cursor->memory, cursor->at);
    find_centres(scene, cursor->memory);
    if (!find_record(cursor) || take_keyword(cursor, "0")) return;
    scene->source->nvm_trailer = has_matrix ? NULL : rest;
    if (has_matrix) cursor_fail(cursor, "a second model is not read from NVM_V3_R9T");
    reconstruction_note(scene, "more_models",
                        "The file goes on with another model, or with images that were not placed. "
                        "That part is not adjusted, and only NVM keeps it.");
}

rayfit_status write_nvm(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const rayfit_reconstruction *scene = ((const scene_output *)context)->scene;
    const struct rayfit_source *source = scene->source;
    sink_text(sink, "NVM_V3 ");
    sink_text(sink, source && source->nvm_header ? source->nvm_header : "");
    sink_text(sink, "\n\n");
    sink_integer(sink, scene->image_count, '\n');
    for (size_t i = 0; i < scene->image_count; i++) {
        const pose cam_from_world = image_pose(scene, i), place = pose_inverse(cam_from_world);
        const double *q = cam_from_world.rotation, *c = place.translation,
                     *params = scene->cameras[scene->image_camera[i]].params;
        const double values[] = {params[0],       q[3], q[0], q[1], q[2], c[0], c[1], c[2],
                                 params[F_CX_CY], 0};
        short_text room;
        /* VisualSFM writes a space in a name as a quotation mark. */
        for (const char *at = image_file_name(scene, i, &room); *at; at++)
            sink_bytes(sink, *at == ' ' ? "\"" : at, 1);
        sink_text(sink, " ");
        for (int k = 0; k < COUNT_OF(values); k++)
            sink_number(sink, values[k], k + 1 < COUNT_OF(values) ? ' ' : '\n');
    }
    sink_text(sink, "\n");
    sink_integer(sink, scene->point_count, '\n');
    write_tracks(sink, context, 1, ' ');
    sink_text(sink, source && source->nvm_trailer ? source->nvm_trailer : "\n0\n");
    return RAYFIT_OK;
}
