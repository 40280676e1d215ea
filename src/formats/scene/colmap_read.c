#include "formats/scene/colmap.h"

#include "model/id_index.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct track_entry {
    uint32_t point, image_id, keypoint;
} track_entry;

typedef struct reader {
    cursor in;
    rayfit_reconstruction *scene;
    colmap_rest *rest;
    arena *scratch;
    id_index cameras, images, points, rigs;
    uint64_t *rig_ids;
    track_entry *tracks;
    size_t track_count;
} reader;

/* Bytes give a list's length first, and text ends it with the line. */
static uint64_t begin_list(cursor *in)
{
    return in->is_binary ? take_integer(in, 8) : 0;
}

static bool list_goes_on(cursor *in, uint64_t taken, uint64_t count)
{
    return in->is_binary ? taken < count && cursor_is_sound(in) : line_goes_on(in);
}

static pose take_pose(cursor *in)
{
    pose out;
    take_quaternion(in, true, out.rotation);
    take_reals(in, 3, out.translation);
    return out;
}

static uint32_t find_id(cursor *in, const id_index *index, uint64_t id, const char *what)
{
    const uint32_t found = cursor_is_sound(in) ? id_index_find(index, id) : NOT_FOUND;
    if (found == NOT_FOUND && cursor_is_sound(in))
        cursor_fail(in, "there is no %s %llu", what, (unsigned long long)id);
    return found;
}

static void read_camera(reader *self)
{
    cursor *in = &self->in;
    rayfit_reconstruction *scene = self->scene;
    GROW(in->memory, scene->cameras, scene->camera_count);
    GROW(in->memory, scene->camera_ids, scene->camera_count);
    if (in->memory->failed) return;
    scene->camera_ids[scene->camera_count] = take_integer(in, 4);
    uint64_t model = in->is_binary ? take_integer(in, 4) : 0;
    while (!in->is_binary && model < COUNT_OF(colmap_models) &&
           !take_keyword(in, colmap_models[model].name))
        model++;
    if (model >= COUNT_OF(colmap_models)) {
        cursor_fail(in, "the camera model %s is unknown",
                    in->is_binary ? id_label(&model, 0).text
                                  : excerpt(in->at, strcspn(in->at, " \t\r\n")).text);
        return;
    }
    const lens_type lens = {colmap_models[model].lens};
    rayfit_camera *camera = &scene->cameras[scene->camera_count++];
    camera->model = lens_describe(lens)->name;
    camera->width = (int)take_below(in, 8, INT32_MAX, "the width");
    camera->height = (int)take_below(in, 8, INT32_MAX, "the height");
    take_reals(in, lens_size(lens), camera->params);
    shift_centre(lens, camera->params, -0.5);
}

static void read_point(reader *self)
{
    cursor *in = &self->in;
    rayfit_reconstruction *scene = self->scene;
    const size_t p = scene->point_count++;
    GROW(in->memory, scene->point_ids, p);
    GROW(in->memory, scene->point_errors, p);
    GROW_ROWS(in->memory, scene->points, p, 3);
    GROW_ROWS(in->memory, scene->point_colours, p, 3);
    if (in->memory->failed) return;
    scene->point_ids[p] = take_integer(in, 8);
    take_reals(in, 3, scene->points + 3 * p);
    for (int k = 0; k < 3; k++)
        scene->point_colours[3 * p + k] = (uint8_t)take_integer(in, 1);
    /* The error is only a remark, and other tools leave anything there. */
    if (in->is_binary)
        memcpy(&scene->point_errors[p], &(uint64_t){take_integer(in, 8)}, sizeof(double));
    else if (take_keyword(in, "nan") || take_keyword(in, "-nan") || take_keyword(in, "inf"))
        scene->point_errors[p] = -1;
    else
        take_reals(in, 1, &scene->point_errors[p]);
    for (uint64_t k = 0, count = begin_list(in); list_goes_on(in, k, count); k++) {
        GROW(self->scratch, self->tracks, self->track_count);
        in->memory->failed |= self->scratch->failed;
        if (self->scratch->failed) return;
        const uint32_t image = (uint32_t)take_integer(in, 4);
        self->tracks[self->track_count++] =
            (track_entry){(uint32_t)p, image, (uint32_t)take_integer(in, 4)};
    }
}

static void read_image(reader *self)
{
    cursor *in = &self->in;
    rayfit_reconstruction *scene = self->scene;
    const size_t i = scene->image_count++;
    GROW(in->memory, scene->image_ids, i);
    GROW(in->memory, scene->cam_from_world, i);
    GROW(in->memory, scene->image_camera, i);
    GROW(in->memory, scene->image_names, i);
    GROW(in->memory, self->rest->keypoints, i);
    if (in->memory->failed) return;
    scene->image_ids[i] = take_integer(in, 4);
    scene->cam_from_world[i] = take_pose(in);
    scene->image_camera[i] = find_id(in, &self->cameras, take_integer(in, 4), "camera");
    scene->image_names[i] = take_text(in, true);
    end_line(in);
    uint64_t count = begin_list(in);

    const size_t room = in->is_binary
                            ? MIN(count, (size_t)(in->end - in->at) / sizeof(keypoint) + 1)
                            : count_words(in) / 3 + 1;
    struct keypoint_list *list = &self->rest->keypoints[i];
    *list = (struct keypoint_list){0, NEW(in->memory, keypoint, room)};
    for (; list->count < room && list_goes_on(in, list->count, count); list->count++) {
        take_reals(in, 2, list->items[list->count].pixel);
        list->items[list->count].point = take_integer(in, 8);
    }
}

static colmap_sensor take_sensor(cursor *in)
{
    const uint32_t type = in->is_binary             ? (uint32_t)take_integer(in, 4)
                          : take_keyword(in, "IMU") ? SENSOR_IMU
                                                    : SENSOR_CAMERA;
    if (in->is_binary ? type > SENSOR_IMU : type == SENSOR_CAMERA && !take_keyword(in, "CAMERA"))
        cursor_fail(in, "a sensor must be CAMERA or IMU");
    return (colmap_sensor){type, (uint32_t)take_integer(in, 4), RAYFIT_NONE};
}

static void read_rig(reader *self)
{
    cursor *in = &self->in;
    rayfit_reconstruction *scene = self->scene;
    GROW(in->memory, self->rest->rigs, self->rest->rig_count);
    GROW(in->memory, self->rig_ids, self->rest->rig_count);
    if (in->memory->failed) return;
    colmap_group *rig = &self->rest->rigs[self->rest->rig_count];
    self->rig_ids[self->rest->rig_count++] = rig->id = (uint32_t)take_integer(in, 4);
    for (const uint64_t count = take_integer(in, 4); rig->count < count && cursor_is_sound(in);
         rig->count++) {
        colmap_sensor sensor = take_sensor(in);
        const bool has_pose = rig->count > 0 && take_below(in, 1, 2, "the flag for a pose");
        GROW(in->memory, rig->sensors, rig->count);
        if (has_pose) GROW(in->memory, scene->sensor_from_rig, scene->sensor_count);
        if (in->memory->failed) return;
        if (has_pose) sensor.place = (uint32_t)scene->sensor_count++;
        if (has_pose) scene->sensor_from_rig[sensor.place] = take_pose(in);
        rig->sensors[rig->count] = sensor;
    }
}

static void join_frame(reader *self, const colmap_group *rig, colmap_sensor data)
{
    const uint32_t image = find_id(&self->in, &self->images, data.data, "image");
    uint32_t k = 0;
    while (k < rig->count &&
           !(rig->sensors[k].type == SENSOR_CAMERA && rig->sensors[k].id == data.id))
        k++;
    if (k == rig->count || (k > 0 && rig->sensors[k].place == RAYFIT_NONE))
        cursor_fail(&self->in, "rig %u does not place camera %u", rig->id, data.id);
    if (!cursor_is_sound(&self->in)) return;
    self->scene->image_frame[image] = (uint32_t)self->scene->frame_count;
    self->scene->image_sensor[image] = rig->sensors[k].place;
}

static void read_frame(reader *self)
{
    cursor *in = &self->in;
    rayfit_reconstruction *scene = self->scene;
    GROW(in->memory, self->rest->frames, scene->frame_count);
    GROW(in->memory, scene->rig_from_world, scene->frame_count);
    if (in->memory->failed) return;
    colmap_group *frame = &self->rest->frames[scene->frame_count];
    frame->id = (uint32_t)take_integer(in, 4);
    frame->rig = find_id(in, &self->rigs, take_integer(in, 4), "rig");
    scene->rig_from_world[scene->frame_count] = take_pose(in);
    for (const uint64_t count = take_integer(in, 4); frame->count < count && cursor_is_sound(in);
         frame->count++) {
        colmap_sensor data = take_sensor(in);
        data.data = take_integer(in, 8);
        GROW(in->memory, frame->sensors, frame->count);
        if (!cursor_is_sound(in)) return;
        frame->sensors[frame->count] = data;
        if (data.type == SENSOR_CAMERA) join_frame(self, &self->rest->rigs[frame->rig], data);
    }
    scene->frame_count++;
}

static rayfit_status index_ids(reader *self, id_index *index, const uint64_t *ids, size_t count)
{
    if (count > RECONSTRUCTION_LIMIT)
        return FAIL(self->in.error, RAYFIT_ERR_INPUT, "more than %u records", RECONSTRUCTION_LIMIT);
    *index = id_index_of(ids, count, self->scratch);
    if (self->scratch->failed) return FAIL_MEMORY(self->in.error);
    return index->repeated == NOT_FOUND
               ? RAYFIT_OK
               : FAIL(self->in.error, RAYFIT_ERR_INPUT, "id %s is given twice",
                      id_label(ids, index->repeated).text);
}

static rayfit_status finish_file(reader *self, int file)
{
    rayfit_reconstruction *scene = self->scene;
    if (file == CAMERAS_FILE)
        return index_ids(self, &self->cameras, scene->camera_ids, scene->camera_count);
    if (file == POINTS_FILE)
        return index_ids(self, &self->points, scene->point_ids, scene->point_count);
    if (file == IMAGES_FILE)
        return index_ids(self, &self->images, scene->image_ids, scene->image_count);
    if (file == RIGS_FILE) {
        scene->image_frame = NEW(self->in.memory, uint32_t, scene->image_count);
        scene->image_sensor = NEW(self->in.memory, uint32_t, scene->image_count);
        if (self->in.memory->failed) return FAIL_MEMORY(self->in.error);
        memset(scene->image_frame, 0xFF, scene->image_count * sizeof *scene->image_frame);
        return index_ids(self, &self->rigs, self->rig_ids, self->rest->rig_count);
    }
    for (size_t i = 0; i < scene->image_count; i++) {
        if (scene->image_frame[i] == RAYFIT_NONE)
            return FAIL(self->in.error, RAYFIT_ERR_INPUT, "no frame has image %s",
                        image_label(scene, i).text);
        scene->cam_from_world[i] = image_pose(scene, i);
    }
    return RAYFIT_OK;
}

static rayfit_status read_file(reader *self, const char *path, int file)
{
    static void (*const records[COLMAP_FILES])(reader *) = {read_camera, read_point, read_image,
                                                            read_rig, read_frame};
    cursor *in = &self->in;
    char *bytes = NULL;
    size_t size = 0;
    TRY((in->is_binary ? read_bytes : read_text)(path, SCENE_FILE_LIMIT, &bytes, &size, in->error));
    in->start = in->at = bytes;
    in->end = bytes + size;
    for (uint64_t k = 0, count = begin_list(in);
         in->is_binary ? k < count && cursor_is_sound(in) : find_record(in); k++) {
        records[file](self);
        end_line(in);
    }
    if (in->at < in->end && cursor_is_sound(in))
        cursor_fail(in, "the file goes on after all that it claims");
    free(bytes);
    TRY(cursor_status(in));
    return finish_file(self, file);
}

static void add_observation(reader *self, uint32_t image, uint32_t number, uint32_t point)
{
    rayfit_reconstruction *scene = self->scene;
    const size_t at = scene->observation_count++;
    scene->observation_image[at] = image;
    scene->observation_point[at] = point;
    scene->observation_keypoint[at] = number;
    for (int k = 0; k < 2; k++)
        scene->observation_pixel[2 * at + k] =
            self->rest->keypoints[image].items[number].pixel[k] - 0.5;
    self->rest->keypoints[image].items[number].point = NO_POINT;
}

/* The images say which point each keypoint is, as COLMAP has it. Tracks only give the order. */
static rayfit_status gather_observations(reader *self)
{
    rayfit_reconstruction *scene = self->scene;
    colmap_rest *rest = self->rest;
    size_t matched = 0, contradicted = 0, orphans = 0;
    for (size_t i = 0; i < scene->image_count; i++)
        for (size_t k = 0; k < rest->keypoints[i].count; k++)
            *(rest->keypoints[i].items[k].point == NO_POINT ? &rest->unmatched : &matched) += 1;
    scene->observation_image = NEW(self->in.memory, uint32_t, matched);
    scene->observation_point = NEW(self->in.memory, uint32_t, matched);
    scene->observation_keypoint = NEW(self->in.memory, uint32_t, matched);
    scene->observation_pixel = NEW(self->in.memory, double, 2 * matched);
    if (self->in.memory->failed) return FAIL_MEMORY(self->in.error);
    for (size_t t = 0; t < self->track_count; t++) {
        const track_entry *entry = &self->tracks[t];
        const uint32_t image = id_index_find(&self->images, entry->image_id);
        const bool agrees =
            image != NOT_FOUND && entry->keypoint < rest->keypoints[image].count &&
            scene->point_ids[entry->point] != NO_POINT &&
            rest->keypoints[image].items[entry->keypoint].point == scene->point_ids[entry->point];
        if (agrees) add_observation(self, image, entry->keypoint, entry->point);
        contradicted += !agrees;
    }
    const size_t listed = scene->observation_count;
    for (uint32_t i = 0; i < scene->image_count && listed < matched; i++) {
        for (uint32_t k = 0; k < rest->keypoints[i].count; k++) {
            const uint64_t id = rest->keypoints[i].items[k].point;
            const uint32_t point = id == NO_POINT ? NOT_FOUND : id_index_find(&self->points, id);
            if (point != NOT_FOUND) add_observation(self, i, k, point);
            orphans += id != NO_POINT && point == NOT_FOUND;
            rest->keypoints[i].items[k].point = NO_POINT;
        }
    }
    if (contradicted || listed < scene->observation_count)
        reconstruction_note(scene, "tracks_disagree",
                            "%zu entries of the points' tracks contradict the images, and %zu are "
                            "missing. The images are believed.",
                            contradicted, scene->observation_count - listed);
    if (orphans)
        reconstruction_note(
            scene, "missing_points",
            "%zu keypoints name a point that is not in the model, and are taken as unmatched.",
            orphans);
    return cursor_status(&self->in);
}

static rayfit_status read_model(reader *self, const char *folder)
{
    bool has[2][COLMAP_FILES];
    for (int k = 0; k < 2 * COLMAP_FILES; k++)
        has[k % 2][k / 2] = access(colmap_path(folder, k / 2, k % 2, self->scratch), F_OK) == 0;
    const bool is_binary = self->in.is_binary =
        has[1][CAMERAS_FILE] &&
        (!has[0][CAMERAS_FILE] || (has[1][IMAGES_FILE] && has[1][POINTS_FILE]));
    if (!has[is_binary][CAMERAS_FILE])
        return FAIL(self->in.error, RAYFIT_ERR_INPUT,
                    "%s: the folder has neither cameras.bin nor cameras.txt; a COLMAP model is "
                    "usually in sparse/0",
                    folder);
    self->scene->source->format = is_binary ? FORMAT_COLMAP : FORMAT_COLMAP_TEXT;
    for (int file = 0;
         file <
         (has[is_binary][RIGS_FILE] || has[is_binary][FRAMES_FILE] ? COLMAP_FILES : RIGS_FILE);
         file++) {
        const char *path = colmap_path(folder, file, is_binary, self->scratch);
        const rayfit_status status = read_file(self, path, file);
        if (status == RAYFIT_OK) continue;
        error_prefix(self->in.error, "%s", path);
        return status;
    }
    self->rest->image_count = self->scene->image_count;
    self->rest->frame_count = self->scene->frame_count;
    self->rest->sensor_count = self->scene->sensor_count;
    return gather_observations(self);
}

rayfit_status read_colmap(const char *folder, rayfit_reconstruction *scene, rayfit_error *error)
{
    arena scratch = {0}, *memory = &scene->source->memory;
    reader self = {{.error = error, .memory = memory},
                   scene,
                   scene->source->colmap = NEW(memory, colmap_rest, 1),
                   &scratch};
    const rayfit_status status = self.rest ? read_model(&self, folder) : FAIL_MEMORY(error);
    arena_release(&scratch);
    return status;
}

rayfit_status read_colmap_cameras(const char *path, rayfit_reconstruction *scene,
                                  rayfit_error *error)
{
    arena scratch = {0};
    for (int is_binary = 1; is_binary >= 0; is_binary--)
        if (access(colmap_path(path, CAMERAS_FILE, is_binary, &scratch), F_OK) == 0)
            path = colmap_path(path, CAMERAS_FILE, is_binary, &scratch);
    reader self = {
        {.error = error, .memory = &scene->source->memory, .is_binary = has_suffix(path, ".bin")},
        scene,
        .scratch = &scratch};
    const rayfit_status status = read_file(&self, path, CAMERAS_FILE);
    arena_release(&scratch);
    return status;
}
