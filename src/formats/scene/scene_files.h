/* The readers and writers of reconstructions. A reader fills an empty one that the library made; a
 * writer is given one whose lenses its format can hold. */
#pragma once

#include "base/buckets.h"
#include "camera/lens.h"
#include "formats/number_stream.h"
#include "formats/scene/cursor.h"
#include "formats/sink.h"
#include "model/share.h"

/* Far above what fits a machine's memory once parsed. */
#define SCENE_FILE_LIMIT ((size_t)64 << 30)

/* Under a team, a reader keeps about an equal share of the points, and notes their order.
 * These add the path to their messages, and the others leave that to the caller. */
rayfit_status read_colmap(const char *folder, team *team, rayfit_reconstruction *scene,
                          rayfit_error *error);
rayfit_status write_colmap(const char *folder, const rayfit_reconstruction *scene, bool is_binary,
                           team *team, thread_pool *pool, arena *scratch, rayfit_error *error);
rayfit_status read_bundler_names(const char *path, rayfit_reconstruction *scene,
                                 rayfit_error *error);
rayfit_status write_bundler_names(const char *path, const rayfit_reconstruction *scene,
                                  arena *scratch, rayfit_error *error);

/* Of a model's folder, or of its cameras.txt or cameras.bin under any name. */
rayfit_status read_colmap_cameras(const char *path, rayfit_reconstruction *scene,
                                  rayfit_error *error);

rayfit_status read_bal(number_stream *stream, const team *team, thread_pool *pool,
                       rayfit_reconstruction **out, rayfit_error *error);
void read_bundler(cursor *cursor, rayfit_reconstruction *scene);
void read_nvm(cursor *cursor, rayfit_reconstruction *scene);
void read_g2o(cursor *cursor, rayfit_reconstruction *scene);

/* The context of these is a scene_output. */
typedef struct scene_output {
    const rayfit_reconstruction *scene;
    buckets tracks; /* observations by point */
    team *team;     /* for BAL and PLY; the scene is then regrouped as filed */
} scene_output;

rayfit_status write_bal(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_bundler(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_nvm(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_g2o(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_ply(sink *sink, const void *context, rayfit_error *error);

/* BAL and Bundler look down -z with y up. This takes a pose there, or back. */
static inline pose flip_axes(pose cam_from_world)
{
    const double *q = cam_from_world.rotation, *t = cam_from_world.translation;
    return (pose){{q[3], -q[2], q[1], -q[0]}, {t[0], -t[1], -t[2]}};
}

/* What Bundler and NVM share. An image has its own camera; a point is its place, its colour, and a
 * count of views, each an image, a keypoint, x and y. `y_sign` is -1 where y runs up. */
void add_own_camera(cursor *cursor, rayfit_reconstruction *scene, rayfit_camera camera,
                    pose cam_from_world);
void read_tracks(cursor *cursor, rayfit_reconstruction *scene, uint32_t count, double y_sign);
void write_tracks(sink *sink, const scene_output *output, double y_sign, char separator);

/* The image's own name, or one made from its id. */
const char *image_file_name(const rayfit_reconstruction *scene, size_t image, short_text *room);
