/* The points as a binary PLY cloud, in doubles so that map coordinates keep their digits. A pose
 * graph gives its vertices. */
#include "formats/scene/scene_files.h"

static void write_vertices(sink *sink, const void *context, size_t first, size_t end)
{
    const rayfit_reconstruction *scene = context;
    for (size_t p = first; p < end; p++) {
        const pose place = scene->image_camera ? POSE_IDENTITY : pose_inverse(image_pose(scene, p));
        sink_bytes(sink, scene->image_camera ? scene->points + 3 * p : place.translation,
                   sizeof place.translation);
        sink_bytes(sink,
                   scene->point_colours ? scene->point_colours + 3 * p
                                        : (const uint8_t *)"\xFF\xFF\xFF",
                   3);
    }
}

rayfit_status write_ply(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const rayfit_reconstruction *scene = ((const scene_output *)context)->scene;
    const size_t count = scene->image_camera ? scene->point_count : scene->image_count;
    sink_text(sink, "ply\nformat binary_little_endian 1.0\nelement vertex ");
    sink_integer(sink, team_count(((const scene_output *)context)->team, count), '\n');
    sink_text(sink, "property double x\nproperty double y\nproperty double z\n"
                    "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n");
    sink_items(sink, count, write_vertices, scene);
    return RAYFIT_OK;
}
