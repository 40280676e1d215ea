/* A model that is in the folder already must not outlive ours: COLMAP prefers bytes to text, and
 * takes poses from any frames that it finds. So every form that is there is written anew. */
#include "formats/scene/colmap.h"

#include "base/decimal.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct model {
    const rayfit_reconstruction *scene;
    const colmap_rest *rest; /* NULL where it no longer describes the scene */
    buckets tracks, views;   /* observations by point, and by image */
    uint32_t *keypoint_of;   /* by observation */
    keypoint *keypoints;     /* room for twice any one image's */
    team *team;
    size_t registered;
} model;

typedef struct writer {
    const model *model;
    int file;
    bool is_binary, is_in_line;
    sink *sink;
} writer;

static void put_word(writer *out, const char *word)
{
    if (out->is_in_line) sink_bytes(out->sink, " ", 1);
    sink_text(out->sink, word);
    out->is_in_line = true;
}

static void put_integer(writer *out, uint64_t value, size_t bytes)
{
    if (out->is_binary) {
        sink_bytes(out->sink, &value, bytes);
        return;
    }
    char text[DECIMAL_ROOM + 1];
    *decimal_print_integer(text, value) = 0;
    put_word(out, value == NO_POINT ? "-1" : text);
}

static void put_reals(writer *out, const double *values, size_t count)
{
    if (out->is_binary) sink_bytes(out->sink, values, count * sizeof *values);
    for (size_t k = 0; !out->is_binary && k < count; k++) {
        char text[DECIMAL_ROOM + 1];
        *decimal_print(text, values[k]) = 0;
        put_word(out, text);
    }
}

static void put_pose(writer *out, pose value)
{
    put_reals(out, value.rotation + 3, 1);
    put_reals(out, value.rotation, 3);
    put_reals(out, value.translation, 3);
}

static void begin_list(writer *out, size_t count)
{
    if (out->is_binary) put_integer(out, count, 8);
}

static void finish_line(writer *out)
{
    if (!out->is_binary) sink_bytes(out->sink, "\n", 1);
    out->is_in_line = false;
}

static void begin_file(writer *out, size_t count, const char *fields)
{
    if (!out->is_binary) sink_text(out->sink, fields);
    begin_list(out, count);
}

/* COLMAP counts from 1. */
static uint64_t id_of(const uint64_t *ids, size_t index)
{
    return ids ? ids[index] : index + 1;
}

static void write_cameras(writer *out)
{
    const rayfit_reconstruction *scene = out->model->scene;
    begin_file(out, scene->camera_count, "# CAMERA_ID, MODEL, WIDTH, HEIGHT, PARAMS[]\n");
    for (size_t c = 0; c < scene->camera_count; c++) {
        rayfit_camera camera = scene->cameras[c];
        const lens_type lens = camera_lens(&camera);
        put_integer(out, id_of(scene->camera_ids, c), 4);
        if (out->is_binary)
            put_integer(out, (uint64_t)colmap_model_number(lens), 4);
        else
            put_word(out, colmap_models[colmap_model_number(lens)].name);
        put_integer(out, (uint64_t)camera.width, 8);
        put_integer(out, (uint64_t)camera.height, 8);
        shift_centre(lens, camera.params, 0.5);
        put_reals(out, camera.params, (size_t)lens_size(lens));
        finish_line(out);
    }
}

static void write_some_points(sink *sink, const void *context, size_t first, size_t end)
{
    writer own = *(const writer *)context, *out = &own;
    own.sink = sink;
    const model *model = out->model;
    const rayfit_reconstruction *scene = model->scene;
    for (size_t p = first; p < end; p++) {
        put_integer(out, id_of(scene->point_ids, p), 8);
        put_reals(out, scene->points + 3 * p, 3);
        for (int k = 0; k < 3; k++)
            put_integer(out, scene->point_colours ? scene->point_colours[3 * p + k] : UINT8_MAX, 1);
        put_reals(out,
                  &(double){scene->point_errors && isfinite(scene->point_errors[p])
                                ? scene->point_errors[p]
                                : -1},
                  1);
        begin_list(out, model->tracks.begin[p + 1] - model->tracks.begin[p]);
        for (uint32_t k = model->tracks.begin[p]; k < model->tracks.begin[p + 1]; k++) {
            put_integer(
                out, id_of(scene->image_ids, scene->observation_image[model->tracks.items[k]]), 4);
            put_integer(out, model->keypoint_of[model->tracks.items[k]], 4);
        }
        finish_line(out);
    }
}

static void write_points(writer *out)
{
    const size_t count = out->model->scene->point_count;
    begin_file(out, team_count(out->model->team, count),
               "# POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n");
    sink_items(out->sink, count, write_some_points, out);
}

static size_t keypoint_count(const model *model, size_t image)
{
    return model->rest ? model->rest->keypoints[image].count
                       : model->views.begin[image + 1] - model->views.begin[image];
}

/* Some rank has each keypoint as it was read, and perhaps another has it as an observation. */
static void collect_keypoints(const model *model, size_t image, size_t count)
{
    const rayfit_reconstruction *scene = model->scene;
    const struct keypoint_list list =
        model->rest ? model->rest->keypoints[image] : (struct keypoint_list){0};
    keypoint *written = model->keypoints,
             *observed = written + count; /* the latter's ids plus one */
    memset(written, 0, 2 * count * sizeof *written);
    for (uint32_t k = 0; k < list.held; k++)
        written[keypoint_number(&list, k)] = list.items[k];
    for (uint32_t k = model->views.begin[image]; k < model->views.begin[image + 1]; k++) {
        const size_t at = model->views.items[k];
        const double *pixel = scene->observation_pixel + 2 * at;
        observed[model->keypoint_of[at]] = (keypoint){
            {pixel[0], pixel[1]}, id_of(scene->point_ids, scene->observation_point[at]) + 1};
    }
    team_merge(model->team, written, 2 * count * sizeof *written);
    for (size_t k = 0; k < count; k++) {
        written[k].point = observed[k].point - 1;
        /* Taking a half off and adding it again can round a coordinate near zero. */
        for (int axis = 0; observed[k].point && axis < 2; axis++)
            if (!model->rest || written[k].pixel[axis] - 0.5 != observed[k].pixel[axis])
                written[k].pixel[axis] = observed[k].pixel[axis] + 0.5;
    }
}

static void write_keypoints(writer *out, size_t image)
{
    const model *model = out->model;
    const size_t count = keypoint_count(model, image);
    collect_keypoints(model, image, count);
    if (!team_leads(model->team)) return;
    begin_list(out, count);
    if (out->is_binary) sink_bytes(out->sink, model->keypoints, count * sizeof(keypoint));
    for (size_t k = 0; !out->is_binary && k < count; k++) {
        put_reals(out, model->keypoints[k].pixel, 2);
        put_integer(out, model->keypoints[k].point, 8);
    }
    finish_line(out);
}

static void write_images(writer *out)
{
    const rayfit_reconstruction *scene = out->model->scene;
    begin_file(out, out->model->registered,
               "# IMAGE_ID, QW, QX, QY, QZ, TX, TY, TZ, CAMERA_ID, NAME\n# POINTS2D[] as (X, Y, "
               "POINT3D_ID)\n");
    for (size_t i = 0; i < scene->image_count; i++) {
        if (!is_registered(scene, i)) continue;
        short_text room;
        const char *name = image_file_name(scene, i, &room);
        put_integer(out, id_of(scene->image_ids, i), 4);
        put_pose(out, image_pose(scene, i));
        put_integer(out, id_of(scene->camera_ids, scene->image_camera[i]), 4);
        if (out->is_binary)
            sink_bytes(out->sink, name, strlen(name) + 1);
        else
            put_word(out, name);
        finish_line(out);
        write_keypoints(out, i);
    }
}

static void put_sensor(writer *out, uint32_t type, uint64_t id)
{
    if (out->is_binary)
        put_integer(out, type, 4);
    else
        put_word(out, type == SENSOR_IMU ? "IMU" : "CAMERA");
    put_integer(out, id, 4);
}

static bool has_rigs(const model *model)
{
    return model->rest && model->rest->frame_count;
}

/* Without rigs of the file's own, each camera is one, and each image a frame. */
static void write_rigs(writer *out)
{
    const model *model = out->model;
    const size_t count = has_rigs(model) ? model->rest->rig_count : model->scene->camera_count;
    begin_file(out, count,
               "# RIG_ID, NUM_SENSORS, REF_SENSOR_TYPE, REF_SENSOR_ID, SENSORS[] as (SENSOR_TYPE, "
               "SENSOR_ID, HAS_POSE, [QW, QX, QY, QZ, TX, TY, TZ])\n");
    for (size_t r = 0; r < count; r++) {
        colmap_sensor alone = {SENSOR_CAMERA,
                               has_rigs(model) ? 0 : (uint32_t)id_of(model->scene->camera_ids, r)};
        const colmap_group rig =
            has_rigs(model) ? model->rest->rigs[r] : (colmap_group){alone.id, 0, 1, &alone};
        put_integer(out, rig.id, 4);
        put_integer(out, rig.count, 4);
        for (uint32_t k = 0; k < rig.count; k++) {
            put_sensor(out, rig.sensors[k].type, rig.sensors[k].id);
            if (k == 0) continue;
            put_integer(out, rig.sensors[k].place != RAYFIT_NONE, 1);
            if (rig.sensors[k].place != RAYFIT_NONE)
                put_pose(out, model->scene->sensor_from_rig[rig.sensors[k].place]);
        }
        finish_line(out);
    }
}

static void write_frames(writer *out)
{
    const model *model = out->model;
    const rayfit_reconstruction *scene = model->scene;
    const bool is_own = has_rigs(model);
    begin_file(out, is_own ? scene->frame_count : model->registered,
               "# FRAME_ID, RIG_ID, RIG_FROM_WORLD[QW, QX, QY, QZ, TX, TY, TZ], NUM_DATA_IDS, "
               "DATA_IDS[] as (SENSOR_TYPE, SENSOR_ID, DATA_ID)\n");
    for (size_t f = 0; f < (is_own ? scene->frame_count : scene->image_count); f++) {
        if (!is_own && !is_registered(scene, f)) continue;
        colmap_sensor alone = {0};
        if (!is_own)
            alone = (colmap_sensor){SENSOR_CAMERA,
                                    (uint32_t)id_of(scene->camera_ids, scene->image_camera[f]),
                                    .data = id_of(scene->image_ids, f)};
        const colmap_group frame =
            is_own ? model->rest->frames[f] : (colmap_group){(uint32_t)alone.data, 0, 1, &alone};
        put_integer(out, frame.id, 4);
        put_integer(out, is_own ? model->rest->rigs[frame.rig].id : alone.id, 4);
        put_pose(out, is_own ? scene->rig_from_world[f] : image_pose(scene, f));
        put_integer(out, frame.count, 4);
        for (uint32_t k = 0; k < frame.count; k++) {
            put_sensor(out, frame.sensors[k].type, frame.sensors[k].id);
            put_integer(out, frame.sensors[k].data, 8);
        }
        finish_line(out);
    }
}

static rayfit_status write_part(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    static void (*const parts[COLMAP_FILES])(writer *) = {write_cameras, write_points, write_images,
                                                          write_rigs, write_frames};
    writer out = *(const writer *)context;
    out.sink = sink;
    parts[out.file](&out);
    return RAYFIT_OK;
}

const struct colmap_rest *colmap_rest_of(const rayfit_reconstruction *scene)
{
    const colmap_rest *rest = scene->source ? scene->source->colmap : NULL;
    bool holds = rest && scene->observation_keypoint && rest->image_count == scene->image_count &&
                 rest->frame_count == scene->frame_count &&
                 rest->sensor_count == scene->sensor_count;
    for (size_t i = 0; holds && i < scene->observation_count; i++)
        holds = scene->observation_keypoint[i] < rest->keypoints[scene->observation_image[i]].count;
    return holds ? rest : NULL;
}

static model describe(const rayfit_reconstruction *scene, arena *scratch)
{
    const size_t count = scene->observation_count;
    model out = {scene, colmap_rest_of(scene),
                 buckets_sort(scratch, scene->observation_point, sizeof(uint32_t), count,
                              scene->point_count),
                 buckets_sort(scratch, scene->observation_image, sizeof(uint32_t), count,
                              scene->image_count)};
    out.keypoint_of = out.rest ? scene->observation_keypoint : NEW(scratch, uint32_t, count);
    size_t most = 0;
    for (size_t i = 0; i < scene->image_count && !scratch->failed; i++) {
        most = MAX(most, keypoint_count(&out, i));
        out.registered += is_registered(scene, i);
        for (uint32_t k = out.views.begin[i]; !out.rest && k < out.views.begin[i + 1]; k++)
            out.keypoint_of[out.views.items[k]] = k - out.views.begin[i];
    }
    out.keypoints = NEW(scratch, keypoint, 2 * most);
    return out;
}

rayfit_status write_colmap(const char *folder, const rayfit_reconstruction *scene, bool is_binary,
                           team *team, thread_pool *pool, arena *scratch, rayfit_error *error)
{
    model model = describe(scene, scratch);
    model.team = team;
    writer writers[2 * COLMAP_FILES];
    file_to_write files[2 * COLMAP_FILES];
    size_t count = 0;
    for (int form = 0; form < 2; form++) {
        bool is_there[COLMAP_FILES];
        for (int file = 0; file < COLMAP_FILES; file++)
            is_there[file] =
                team_leads(team) && access(colmap_path(folder, file, form, scratch), F_OK) == 0;
        team_merge(team, is_there, sizeof is_there);
        const int end = has_rigs(&model) || is_there[RIGS_FILE] || is_there[FRAMES_FILE]
                            ? COLMAP_FILES
                            : RIGS_FILE;
        for (int file = 0; (form == is_binary || is_there[CAMERAS_FILE]) && file < end;
             file++, count++) {
            writers[count] = (writer){&model, file, form};
            files[count] = (file_to_write){colmap_path(folder, file, form, scratch), write_part,
                                           &writers[count]};
        }
    }
    if (scratch->failed) return FAIL_MEMORY(error);
    if (team_leads(team) && mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL(error, RAYFIT_ERR_OUTPUT, "%s: cannot write: %s", folder, strerror(errno));
    return write_files_with(team, pool, files, count, error);
}
