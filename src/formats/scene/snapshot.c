#include "formats/scene/snapshot.h"

#include "formats/scene/scene_files.h"
#include "model/id_index.h"

static const char signature[] = "rayfit-adjustment";
enum { VERSION = 1 };

typedef struct saving {
    const snapshot *header;
    const rayfit_reconstruction *scene;
    uint64_t points, outliers; /* of all ranks */
} saving;

static void write_points(sink *sink, const void *context, size_t first, size_t end)
{
    const rayfit_reconstruction *scene = context;
    for (size_t p = first; p < end; p++) {
        sink_bytes(sink, &(uint64_t){id_at(scene->point_ids, p)}, sizeof(uint64_t));
        sink_bytes(sink, point_at(scene, p), 3 * sizeof(double));
    }
}

static void write_keys(sink *sink, const void *keys, size_t first, size_t end)
{
    if (first < end)
        sink_bytes(sink, (const uint64_t *)keys + first, (end - first) * sizeof(uint64_t));
}

static rayfit_status write_values(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const saving *self = context;
    const rayfit_reconstruction *scene = self->scene;
    sink_bytes(sink, signature, sizeof signature);
    sink_bytes(sink, &(uint32_t){VERSION}, sizeof(uint32_t));
    sink_bytes(sink, self->header, offsetof(snapshot, outliers));
    for (size_t c = 0; c < scene->camera_count; c++)
        sink_bytes(sink, scene->cameras[c].params,
                   lens_size(camera_lens(&scene->cameras[c])) * sizeof(double));
    sink_bytes(sink, scene_frames(scene), scene_frame_count(scene) * sizeof(pose));
    sink_bytes(sink, scene->sensor_from_rig, scene->sensor_count * sizeof(pose));
    sink_bytes(sink, &self->points, sizeof self->points);
    sink_items(sink, scene->point_count, write_points, scene);
    sink_bytes(sink, &self->outliers, sizeof self->outliers);
    sink_items(sink, self->header->outlier_count, write_keys, self->header->outliers);
    return RAYFIT_OK;
}

rayfit_status snapshot_write(const char *path, const snapshot *header,
                             const rayfit_reconstruction *scene, team *team, rayfit_error *error)
{
    saving self = {header, scene, team_count(team, scene->point_count)};
    self.outliers = team_count(team, header->outlier_count);
    return write_files_with(team, NULL, &(file_to_write){path, write_values, &self}, 1, error);
}

static rayfit_status read_header(cursor *in, snapshot *header)
{
    for (size_t k = 0; k < sizeof signature; k++)
        if (take_integer(in, 1) != (uint64_t)signature[k])
            return FAIL(in->error, RAYFIT_ERR_INPUT, "this is not the checkpoint of an adjustment");
    const uint64_t version = take_integer(in, 4), fingerprint = take_integer(in, 8);
    header->steps = take_integer(in, 8);
    header->screenings = take_integer(in, 8);
    take_reals(in, 1, &header->damping);
    TRY(cursor_status(in));
    if (version != VERSION)
        return FAIL(in->error, RAYFIT_ERR_INPUT,
                    "its version is %llu, and this rayfit knows up to %d; use a newer one",
                    (unsigned long long)version, VERSION);
    if (fingerprint != header->fingerprint)
        return FAIL(in->error, RAYFIT_ERR_INPUT,
                    "this checkpoint is of another input, or of one with other priors or other "
                    "things held");
    return header->damping > 0 ? RAYFIT_OK
                               : FAIL(in->error, RAYFIT_ERR_INPUT, "the file is damaged");
}

/* What a job leaves unsolved need not be finite, but then it was not at the start either. */
static void take_values(cursor *in, double *values, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        const bool was_finite = isfinite(values[k]);
        memcpy(values + k, &(uint64_t){take_integer(in, 8)}, sizeof *values);
        if (was_finite && !isfinite(values[k])) cursor_fail(in, "the file is damaged");
    }
}

static rayfit_status read_values(cursor *in, snapshot *header, rayfit_reconstruction *scene,
                                 arena *arena)
{
    TRY(read_header(in, header));
    for (size_t c = 0; c < scene->camera_count; c++)
        take_values(in, scene->cameras[c].params,
                    (size_t)lens_size(camera_lens(&scene->cameras[c])));
    take_values(in, (double *)scene_frames(scene), POSE_SIZE * scene_frame_count(scene));
    take_values(in, (double *)scene->sensor_from_rig, POSE_SIZE * scene->sensor_count);
    const id_index index = id_index_of(scene->point_ids, scene->point_count, in->memory);
    size_t found = 0;
    for (uint64_t left = take_integer(in, 8); left > 0 && cursor_is_sound(in); left--) {
        const uint32_t point = id_index_find(&index, take_integer(in, 8));
        double foreign[3] = {NAN, NAN, NAN};
        take_values(in, point == NOT_FOUND ? foreign : point_at(scene, point), 3);
        found += point != NOT_FOUND;
    }
    for (uint64_t left = take_integer(in, 8); left > 0 && cursor_is_sound(in); left--) {
        GROW(arena, header->outliers, header->outlier_count);
        if (arena->failed) return FAIL_MEMORY(in->error);
        header->outliers[header->outlier_count++] = take_integer(in, 8);
    }
    if (cursor_is_sound(in) && (found != scene->point_count || cursor_has_more(in)))
        cursor_fail(in, "the file is damaged");
    return cursor_status(in);
}

rayfit_status snapshot_read(const char *path, snapshot *header, rayfit_reconstruction *scene,
                            arena *arena, rayfit_error *error)
{
    struct arena scratch = {0};
    cursor in = {.is_binary = true, .error = error, .memory = &scratch};
    cursor_open(&in, path);
    const rayfit_status status =
        in.status == RAYFIT_OK ? read_values(&in, header, scene, arena) : in.status;
    cursor_close(&in);
    arena_release(&scratch);
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    return status;
}
