/* The "Bundle Adjustment in the Large" text format: three counts; `camera point x y` for each
 * observation; a rotation vector, translation, f, k1 and k2 for each camera; then the points.
 * Its cameras look down -z with y up, so both axes are flipped on the way in and out. */
#include "formats/scene/scene_files.h"

/* Point p goes to rank p modulo `ranks`. */
typedef struct reader {
    number_stream *stream;
    rayfit_reconstruction *scene;
    uint64_t points;
    uint32_t rank, ranks;
    size_t room; /* for observations */
    thread_pool *pool;
    size_t next; /* the item of the present section */
} reader;

static bool is_index(double value, uint64_t limit)
{
    return value >= 0 && value < (double)limit && value == (double)(int64_t)value;
}

/* The place of a point among this rank's, or NOT_FOUND. */
static uint32_t own_place(const reader *self, uint32_t point)
{
    return self->ranks == 1                    ? point
           : point % self->ranks == self->rank ? point / self->ranks
                                               : NOT_FOUND;
}

static size_t take_observations(void *context, const double *values, size_t count)
{
    const reader *self = context;
    rayfit_reconstruction *scene = self->scene;
    size_t i = 0;
    for (;
         i < count && is_index(values[0], scene->image_count) && is_index(values[1], self->points);
         i++, values += 4) {
        const uint32_t own = own_place(self, (uint32_t)values[1]);
        if (own == NOT_FOUND) continue;
        if (scene->observation_count == self->room) break;
        const size_t at = scene->observation_count++;
        scene->observation_image[at] = (uint32_t)values[0];
        scene->observation_point[at] = own;
        scene->observation_pixel[2 * at] = values[2];
        scene->observation_pixel[2 * at + 1] = -values[3];
    }

    return i;
}

static size_t take_points(void *context, const double *values, size_t count)
{
    const reader *self = context;
    for (size_t i = 0; i < count; i++) {
        const uint32_t own = own_place(self, (uint32_t)(self->next + i));
        if (own != NOT_FOUND)
            memcpy(point_at(self->scene, own), values + 3 * i, 3 * sizeof *values);
    }
    return count;
}

static rayfit_status read_observation(reader *self, rayfit_error *error)
{
    uint64_t image = 0, point = 0;
    const char *part = "camera index";
    rayfit_status status = stream_index(self->stream, self->scene->image_count, &image, error);
    if (status == RAYFIT_OK) {
        part = "point index";
        status = stream_index(self->stream, self->points, &point, error);
    }
    double values[4] = {(double)image, (double)point};
    if (status == RAYFIT_OK) {
        part = "pixel";
        status = own_place(self, (uint32_t)point) == NOT_FOUND
                     ? stream_skip(self->stream, 2, error)
                     : stream_numbers(self->stream, 2, values + 2, error);
    }
    if (status != RAYFIT_OK) error_prefix(error, "%s", part);
    if (status != RAYFIT_OK || take_observations(self, values, 1)) return status;
    return FAIL(error, RAYFIT_ERR_INPUT, "one rank would have more than %zu; use more", self->room);
}

static rayfit_status read_camera(reader *self, rayfit_error *error)
{
    const size_t i = self->next;
    rayfit_reconstruction *scene = self->scene;
    double values[9];
    TRY(stream_numbers(self->stream, 9, values, error));
    if (!isfinite(dot3(values, values)))
        return FAIL(error, RAYFIT_ERR_INPUT, "the rotation is too large");
    scene->cameras[i] = (rayfit_camera){lens_descriptions[LENS_BAL].name,
                                        .params = {values[6], values[7], values[8]}};
    scene->image_camera[i] = (uint32_t)i;
    scene->cam_from_world[i] = flip_axes(pose_from_vectors(values, values + 3));
    return RAYFIT_OK;
}

static rayfit_status read_point(reader *self, rayfit_error *error)
{
    const uint32_t own = own_place(self, (uint32_t)self->next);
    return own == NOT_FOUND ? stream_skip(self->stream, 3, error)
                            : stream_numbers(self->stream, 3, point_at(self->scene, own), error);
}

/* Threads read the plain stretches, and the rest goes one item at a time. */
static rayfit_status read_section(reader *self, const char *item, size_t count,
                                  rayfit_status (*read)(reader *, rayfit_error *), size_t size,
                                  record_taker take, rayfit_error *error)
{
    enum { WORTH_THREADS = 1000, PAUSE = 20000 };
    size_t try_from = take && pool_size(self->pool) > 1 ? 0 : SIZE_MAX;
    for (self->next = 0; self->next < count; self->next++) {
        if (self->next >= try_from && count - self->next > WORTH_THREADS &&
            self->stream->end - self->stream->at > 32 * WORTH_THREADS) {
            const size_t taken =
                stream_records(self->stream, self->pool, size, count - self->next - 1, take, self);
            self->next += taken;
            try_from = self->next +
                       (self->stream->end - self->stream->at > 32 * WORTH_THREADS ? PAUSE : 0);
        }
        const rayfit_status status = read(self, error);
        if (status == RAYFIT_OK) continue;
        error_prefix(error, "line %zu: %s %zu of the %zu that the header claims",
                     self->stream->line, item, self->next + 1, count);
        return status;
    }
    return RAYFIT_OK;
}

static rayfit_status read_counts(number_stream *stream, uint64_t ranks, uint64_t counts[3],
                                 rayfit_error *error)
{
    const uint64_t limits[3] = {RECONSTRUCTION_LIMIT,
                                MIN(ranks * RECONSTRUCTION_LIMIT, SHARED_POINT_LIMIT),
                                MIN(ranks * RECONSTRUCTION_LIMIT, SHARED_OBSERVATION_LIMIT)};
    for (int i = 0; i < 3; i++) {
        const rayfit_status status = stream_index(stream, limits[i] + 1, &counts[i], error);
        if (status == RAYFIT_OK) continue;
        error_prefix(
            error,
            "line %zu: a BAL file starts with its numbers of cameras, points and observations",
            stream->line);
        return status;
    }
    return RAYFIT_OK;
}

/* A share's points go by their numbers in the file. */
static rayfit_status number_points(const reader *self, rayfit_error *error)
{
    rayfit_reconstruction *scene = self->scene;
    scene->point_ids = NEW(&scene->source->bulk, uint64_t, scene->point_count);
    scene->source->point_order = NEW(&scene->source->bulk, uint32_t, scene->point_count);
    if (scene->source->bulk.failed) return FAIL_MEMORY(error);
    for (uint32_t p = 0; p < scene->point_count; p++)
        scene->point_ids[p] = scene->source->point_order[p] = p * self->ranks + self->rank;
    return RAYFIT_OK;
}

rayfit_status read_bal(number_stream *stream, const team *team, thread_pool *pool,
                       rayfit_reconstruction **out, rayfit_error *error)
{
    const uint32_t rank = (uint32_t)team_rank(team), ranks = (uint32_t)team_size(team);
    uint64_t counts[3];
    TRY(read_counts(stream, ranks, counts, error));
    /* Room that stays empty takes no memory. */
    const size_t room = MIN(counts[2], RECONSTRUCTION_LIMIT);
    rayfit_reconstruction *scene = *out = reconstruction_create(&(rayfit_reconstruction){
        counts[0], counts[0], (counts[1] + ranks - 1 - rank) / ranks, room});
    if (!scene)
        return FAIL(
            error, RAYFIT_ERR_MEMORY,
            "line %zu: not enough memory for the %zu cameras, %zu points and %zu observations "
            "that the header claims",
            stream->line, (size_t)counts[0], (size_t)counts[1], (size_t)counts[2]);
    scene->source->format = FORMAT_BAL;
    scene->observation_count = 0;
    reader self = {stream, scene, counts[1], rank, ranks, room, pool};
    TRY(read_section(&self, "observation", counts[2], read_observation, 4, take_observations,
                     error));
    TRY(read_section(&self, "camera", counts[0], read_camera, 0, NULL, error));
    TRY(read_section(&self, "point", counts[1], read_point, 3, take_points, error));
    if (team) TRY(number_points(&self, error));
    bool more = false;
    TRY(stream_seek(stream, &more, error));
    if (more)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "line %zu: the file goes on after all that its header claims", stream->line);
    return RAYFIT_OK;
}

static void write_lines(sink *sink, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sink_number(sink, values[i], '\n');
}

static void write_observations(sink *sink, const void *context, size_t first, size_t end)
{
    const rayfit_reconstruction *scene = context;
    const uint64_t first_point = is_share(scene) && scene->point_count ? scene->point_ids[0] : 0;
    for (size_t i = first; i < end; i++) {
        sink_integer(sink, scene->observation_image[i], ' ');
        sink_integer(sink, first_point + scene->observation_point[i], ' ');
        sink_number(sink, scene->observation_pixel[2 * i], ' ');
        sink_number(sink, -scene->observation_pixel[2 * i + 1], '\n');
    }
}

static void write_points(sink *sink, const void *scene, size_t first, size_t end)
{
    if (first < end) write_lines(sink, point_at(scene, first), 3 * (end - first));
}

rayfit_status write_bal(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const scene_output *output = context;
    const rayfit_reconstruction *scene = output->scene;
    sink_integer(sink, scene->image_count, ' ');
    sink_integer(sink, team_count(output->team, scene->point_count), ' ');
    sink_integer(sink, team_count(output->team, scene->observation_count), '\n');
    sink_items(sink, scene->observation_count, write_observations, scene);
    for (size_t i = 0; i < scene->image_count; i++) {
        const pose flipped = flip_axes(image_pose(scene, i));
        double rotation_vector[3];
        rotation_log(flipped.rotation, rotation_vector);
        write_lines(sink, rotation_vector, 3);
        write_lines(sink, flipped.translation, 3);
        write_lines(sink, scene->cameras[scene->image_camera[i]].params, 3);
    }
    sink_items(sink, scene->point_count, write_points, scene);
    return RAYFIT_OK;
}
