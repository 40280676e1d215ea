#include "formats/scene/colmap.h"

#include "base/random.h"
#include "model/id_index.h"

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
    team *team;
    size_t points_passed, point_room;
    keypoint *pending; /* one image's */
    uint32_t *pending_numbers;
    size_t pending_room;
} reader;

static bool is_ours(const reader *self, uint64_t id)
{
    return !self->team ||
           hash_mix(id) % (uint64_t)team_size(self->team) == (uint64_t)team_rank(self->team);
}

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
    const size_t p = scene->point_count;
    arena *bulk = &scene->source->bulk;
    if (p == self->point_room) {
        GROW(bulk, scene->point_ids, p);
        GROW(bulk, scene->point_errors, p);
        GROW_ROWS(bulk, scene->points, p, 3);
        GROW_ROWS(bulk, scene->point_colours, p, 3);
        if (self->team) GROW(bulk, scene->source->point_order, p);
        self->point_room++;
    }
    if ((in->memory->failed |= bulk->failed)) return;
    if (self->points_passed == SHARED_POINT_LIMIT)
        cursor_fail(in, "more than %u points", SHARED_POINT_LIMIT);
    if (self->team) scene->source->point_order[p] = (uint32_t)self->points_passed;
    self->points_passed++;
    scene->point_ids[p] = take_integer(in, 8);
    /* Another rank's point is read all the same, and the next takes its place. */
    const bool is_kept = is_ours(self, scene->point_ids[p]);
    scene->point_count += is_kept;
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
        const uint32_t image = (uint32_t)take_integer(in, 4),
                       number = (uint32_t)take_integer(in, 4);
        if (!is_kept) continue;
        GROW(self->scratch, self->tracks, self->track_count);
        if ((in->memory->failed |= self->scratch->failed)) return;
        self->tracks[self->track_count++] = (track_entry){(uint32_t)p, image, number};
    }
}

static struct keypoint_list read_keypoints(reader *self, size_t image)
{
    cursor *in = &self->in;
    struct keypoint_list list = {0};
    for (const uint64_t count = begin_list(in); list_goes_on(in, list.count, count); list.count++) {
        if (list.count == RECONSTRUCTION_LIMIT)
            cursor_fail(in, "more than %u keypoints", RECONSTRUCTION_LIMIT);
        if (list.held == self->pending_room) {
            GROW(self->scratch, self->pending, self->pending_room);
            GROW(self->scratch, self->pending_numbers, self->pending_room);
            self->pending_room++;
        }
        if ((in->memory->failed |= self->scratch->failed)) return (struct keypoint_list){0};
        keypoint *next = &self->pending[list.held];
        take_reals(in, 2, next->pixel);
        next->point = take_integer(in, 8);
        self->pending_numbers[list.held] = (uint32_t)list.count;
        list.held += is_ours(self, next->point == NO_POINT ? image : next->point);
    }
    list.items = COPY_OF(in->memory, self->pending, list.held);
    if (self->team) list.numbers = COPY_OF(in->memory, self->pending_numbers, list.held);
    return list;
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
    self->rest->keypoints[i] = read_keypoints(self, i);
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
    cursor_open(in, path);
    for (uint64_t k = 0, count = begin_list(in);
         in->is_binary ? k < count && cursor_is_sound(in) : find_record(in); k++) {
        records[file](self);
        end_line(in);
    }
    if (cursor_has_more(in) && cursor_is_sound(in))
        cursor_fail(in, "the file goes on after all that it claims");
    cursor_close(in);
    TRY(cursor_status(in));
    return finish_file(self, file);
}

static void add_observation(reader *self, uint32_t image, uint32_t item, uint32_t point)
{
    rayfit_reconstruction *scene = self->scene;
    const struct keypoint_list *list = &self->rest->keypoints[image];
    const size_t at = scene->observation_count++;
    scene->observation_image[at] = image;
    scene->observation_point[at] = point;
    scene->observation_keypoint[at] = keypoint_number(list, item);
    for (int k = 0; k < 2; k++)
        scene->observation_pixel[2 * at + k] = list->items[item].pixel[k] - 0.5;
    list->items[item].point = NO_POINT;
}

/* Returns how many entries contradict the images. */
static size_t follow_tracks(reader *self)
{
    size_t contradicted = 0;
    for (const track_entry *entry = self->tracks; entry && entry < self->tracks + self->track_count;
         entry++) {
        const uint32_t image = id_index_find(&self->images, entry->image_id);
        const uint64_t id = self->scene->point_ids[entry->point];
        const struct keypoint_list list =
            image == NOT_FOUND ? (struct keypoint_list){0} : self->rest->keypoints[image];
        const uint32_t item =
            list.numbers ? lower_bound(list.numbers, list.held, entry->keypoint) : entry->keypoint;
        const bool agrees = item < list.held && keypoint_number(&list, item) == entry->keypoint &&
                            id != NO_POINT && list.items[item].point == id;
        if (agrees) add_observation(self, image, item, entry->point);
        contradicted += !agrees;
    }
    return contradicted;
}

/* The images say which point each keypoint is, as COLMAP has it. Tracks only give the order. */
static rayfit_status gather_observations(reader *self)
{
    rayfit_reconstruction *scene = self->scene;
    colmap_rest *rest = self->rest;
    size_t matched = 0, orphans = 0;
    for (size_t i = 0; i < scene->image_count; i++)
        for (size_t k = 0; k < rest->keypoints[i].held; k++)
            *(rest->keypoints[i].items[k].point == NO_POINT ? &rest->unmatched : &matched) += 1;
    arena *bulk = &scene->source->bulk;
    scene->observation_image = NEW(bulk, uint32_t, matched);
    scene->observation_point = NEW(bulk, uint32_t, matched);
    scene->observation_keypoint = NEW(bulk, uint32_t, matched);
    scene->observation_pixel = NEW(bulk, double, 2 * matched);
    if (bulk->failed) return FAIL_MEMORY(self->in.error);
    const size_t contradicted = team_count(self->team, follow_tracks(self)),
                 listed = scene->observation_count;
    for (uint32_t i = 0; i < scene->image_count && listed < matched; i++) {
        for (uint32_t k = 0; k < rest->keypoints[i].held; k++) {
            const uint64_t id = rest->keypoints[i].items[k].point;
            const uint32_t point = id == NO_POINT ? NOT_FOUND : id_index_find(&self->points, id);
            if (point != NOT_FOUND) add_observation(self, i, k, point);
            orphans += id != NO_POINT && point == NOT_FOUND;
            rest->keypoints[i].items[k].point = NO_POINT;
        }
    }
    const size_t missing = team_count(self->team, scene->observation_count - listed);
    orphans = team_count(self->team, orphans);
    rest->unmatched = team_count(self->team, rest->unmatched);
    if (contradicted || missing)
        reconstruction_note(scene, "tracks_disagree",
                            "%zu entries of the points' tracks contradict the images, and %zu are "
                            "missing. The images are believed.",
                            contradicted, missing);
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
    if (self->scratch->failed) return FAIL_MEMORY(self->in.error);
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

rayfit_status read_colmap(const char *folder, team *team, rayfit_reconstruction *scene,
                          rayfit_error *error)
{
    arena scratch = {0}, *memory = &scene->source->memory;
    reader self = {{.error = error, .memory = memory},
                   scene,
                   scene->source->colmap = NEW(memory, colmap_rest, 1),
                   &scratch,
                   .team = team};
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
