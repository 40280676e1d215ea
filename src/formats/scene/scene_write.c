/* Writing in any format, and saying what that format cannot hold. */
#include "formats/scene/colmap.h"
#include "model/lens_change.h"
#include "model/options.h"
#include "model/result.h"

enum {
    IDS = 1,
    NAMES = 2,
    COLOURS = 4,
    KEYPOINTS = 8,
    SIZES = 16,
    SHARING = 32,
    POINTS = 64,
    VIEWS = 128,
    EDGES = 256,
    FIXED = 512
};

static const struct format {
    const char *name, *ending;
    sink_writer write;
    unsigned holds;
} formats[] = {
    [FORMAT_COLMAP] = {"COLMAP", NULL, NULL,
                       IDS | NAMES | COLOURS | SIZES | SHARING | POINTS | VIEWS},
    [FORMAT_COLMAP_TEXT] = {"COLMAP", NULL, NULL,
                            IDS | NAMES | COLOURS | SIZES | SHARING | POINTS | VIEWS},
    [FORMAT_BUNDLER] = {"Bundler", ".out", write_bundler,
                        NAMES | COLOURS | KEYPOINTS | POINTS | VIEWS},
    [FORMAT_NVM] = {"NVM", ".nvm", write_nvm, NAMES | COLOURS | KEYPOINTS | POINTS | VIEWS},
    [FORMAT_BAL] = {"BAL", ".bal", write_bal, POINTS | VIEWS},
    [FORMAT_G2O] = {"g2o", ".g2o", write_g2o, IDS | EDGES | FIXED},
    [FORMAT_PLY] = {"PLY", ".ply", write_ply, COLOURS | POINTS},
};

typedef struct conversion {
    rayfit_reconstruction scene; /* with arrays of its own where they must change */
    file_format format;
    const rayfit_options *options;
    result *report;
    arena scratch;
    bool has_own_centres;
    team *team;
    thread_pool *pool;
} conversion;

static bool is_colmap(file_format format)
{
    return format == FORMAT_COLMAP || format == FORMAT_COLMAP_TEXT;
}

static file_format choose_format(const rayfit_reconstruction *scene, const char *path,
                                 const rayfit_options *options)
{
    if (options->to != FORMAT_NONE) return (file_format)options->to;
    for (file_format format = FORMAT_BUNDLER; format <= FORMAT_PLY; format++)
        if (has_suffix(path, formats[format].ending)) return format;
    if (scene->source && scene->source->format != FORMAT_NONE) return scene->source->format;
    bool is_bal = true;
    for (size_t c = 0; c < scene->camera_count; c++)
        is_bal &= camera_lens(&scene->cameras[c]).model == LENS_BAL;
    return !scene->image_camera ? FORMAT_G2O : is_bal ? FORMAT_BAL : FORMAT_COLMAP;
}

static void note_losses(const conversion *self)
{
    const rayfit_reconstruction *scene = &self->scene;
    const colmap_rest *rest = colmap_rest_of(scene);
    const bool keeps_rest = rest && is_colmap(self->format);
    const unsigned lacks = ~formats[self->format].holds;
    bool has_spaces = false, has_unplaced = false;
    for (size_t i = 0; i < scene->image_count; i++) {
        has_spaces |= scene->image_names && strchr(scene->image_names[i], ' ');
        has_unplaced |= !is_registered(scene, i);
    }
    const struct {
        bool is_lost;
        const char *what;
    } losses[] = {
        {lacks & POINTS && scene->point_count, "points"},
        {lacks & VIEWS && scene->camera_count, "cameras and observations"},
        {lacks & EDGES && scene->edge_count, "edges"},
        {lacks & IDS && (scene->image_ids || (scene->point_ids && !is_share(scene))), "ids"},
        {lacks & NAMES && scene->image_names, "names"},
        {has_spaces && (self->format == FORMAT_BUNDLER || self->format == FORMAT_COLMAP_TEXT),
         "names with spaces (its own reader stops at them)"},
        {lacks & COLOURS && scene->point_colours, "colours"},
        {lacks & KEYPOINTS && scene->observation_keypoint && !keeps_rest, "the keypoints' numbers"},
        {rest && rest->unmatched && !keeps_rest, "unmatched keypoints"},
        {lacks & SIZES && scene->camera_count && scene->cameras[0].width,
         "image sizes and principal points"},
        {lacks & SHARING && scene->camera_count && scene->camera_count < scene->image_count,
         "which images share a camera"},
        {scene->sensor_count && !keeps_rest, "rigs"},
        {has_unplaced && (is_colmap(self->format) || self->format == FORMAT_G2O),
         "images that were not placed"},
        {scene->source && scene->source->nvm_trailer && self->format != FORMAT_NVM,
         "the further models"},
    };
    short_text lost = {""};
    for (int k = 0; k < COUNT_OF(losses); k++)
        if (losses[k].is_lost) list_append(&lost, losses[k].what);
    if (lost.text[0])
        result_note(self->report, RAYFIT_GOOD, "lost_in_conversion",
                    "Not kept in the %s output: %s.", formats[self->format].name, lost.text);
}

/* The size that the option gives, or else the least one about the principal point that holds all
 * pixels. */
static void find_size(const conversion *self, size_t number, const uint32_t *rows, size_t count,
                      double matrix[4], rayfit_camera *out)
{
    const rule *given = options_camera_rule(
        self->options, RULE_SIZE, id_label(self->scene.camera_ids, number).text, (uint32_t)number);
    for (int axis = 0; axis < 2; axis++) {
        double half = fmax(matrix[CX + axis], 1);
        for (size_t k = 0; k < count; k++)
            half = fmax(half, ceil(fabs(self->scene.observation_pixel[(size_t)2 * rows[k] + axis] -
                                        matrix[CX + axis])));
        const double side = given ? given->values[axis] : fmin(round(2 * half), 1e9);
        *(axis ? &out->height : &out->width) = (int)side;
        matrix[CX + axis] = (side - 1) / 2;
    }
}

/* The model and principal point that the format asks of a camera. */
static rayfit_camera wanted_camera(const conversion *self, size_t number, const uint32_t *rows,
                                   size_t count)
{
    const rayfit_camera *from = &self->scene.cameras[number];
    lens_type lens = camera_lens(from);
    double matrix[4];
    lens_matrix(lens, from->params, matrix);
    rayfit_camera out = {.width = from->width, .height = from->height};
    if (!is_colmap(self->format)) {
        lens = (lens_type){self->format == FORMAT_NVM ? LENS_NVM : LENS_BAL};
        matrix[CX] = matrix[CY] = 0;
    } else if (colmap_model_number(lens) < 0) {
        lens = (lens_type){lens_describe(lens)->focal != FX_FY_CX_CY ? LENS_SIMPLE_RADIAL2
                           : lens.model == LENS_RADIAL2              ? LENS_OPENCV4
                                                                     : LENS_RATIONAL};
    }
    if (is_colmap(self->format) && from->width == 0)
        find_size(self, number, rows, count, matrix, &out);
    out.model = lens_describe(lens)->name;
    if (lens_centre_index(lens) >= 0)
        memcpy(out.params + lens_centre_index(lens), matrix + CX, 2 * sizeof *matrix);
    return out;
}

static bool is_held(const conversion *self, const rayfit_camera *camera)
{
    const lens_type lens = camera_lens(camera);
    if (is_colmap(self->format)) return colmap_model_number(lens) >= 0 && camera->width > 0;
    /* NVM has no principal point. Its reader finds one only where all cameras have the same. */
    const double *centre = camera->params + 1;
    if (self->format == FORMAT_NVM && lens.model == LENS_NVM && self->has_own_centres)
        return centre[0] == 0 && centre[1] == 0;
    return !(formats[self->format].holds & VIEWS) ||
           lens.model == (self->format == FORMAT_NVM ? LENS_NVM : LENS_BAL);
}

static rayfit_status change_lenses(conversion *self, rayfit_error *error)
{
    rayfit_reconstruction *scene = &self->scene;
    size_t changed = 0, sized = 0;
    for (size_t c = 0; c < scene->camera_count; c++)
        self->has_own_centres |= scene->cameras[c].params[1] != scene->cameras[0].params[1] ||
                                 scene->cameras[c].params[2] != scene->cameras[0].params[2];
    for (size_t c = 0; c < scene->camera_count; c++)
        changed += !is_held(self, &scene->cameras[c]);
    if (changed == 0) return RAYFIT_OK;
    uint32_t *cameras = NEW(&self->scratch, uint32_t, scene->observation_count);
    scene->cameras = COPY_OF(&self->scratch, scene->cameras, scene->camera_count);
    scene->observation_pixel =
        COPY_OF(&self->scratch, scene->observation_pixel, 2 * scene->observation_count);
    for (size_t i = 0; cameras && i < scene->observation_count; i++)
        cameras[i] = scene->image_camera[scene->observation_image[i]];
    const buckets seen = buckets_sort(&self->scratch, cameras, sizeof *cameras,
                                      scene->observation_count, scene->camera_count);
    double furthest = 0;
    for (size_t c = 0; c < scene->camera_count && !self->scratch.failed; c++) {
        if (is_held(self, &scene->cameras[c])) continue;
        const uint32_t *rows = seen.items + seen.begin[c],
                       count = seen.begin[c + 1] - seen.begin[c];
        rayfit_camera wanted = wanted_camera(self, c, rows, count);
        const double move = change_lens(&scene->cameras[c], &wanted, rows, count,
                                        scene->observation_pixel, &self->scratch);
        if (isnan(move))
            return FAIL(
                error, RAYFIT_ERR_ARGUMENT,
                "%s cannot hold camera %s: some rays of its %s lens have no pixel in a %s one",
                formats[self->format].name, id_label(scene->camera_ids, c).text,
                scene->cameras[c].model, wanted.model);
        furthest = fmax(furthest, move);
        sized += wanted.width != scene->cameras[c].width &&
                 !options_camera_rule(self->options, RULE_SIZE, id_label(scene->camera_ids, c).text,
                                      (uint32_t)c);
        scene->cameras[c] = wanted;
    }
    if (furthest > 0)
        result_note(
            self->report, RAYFIT_GOOD, "lens_changed",
            "%s lacks this lens model. Its nearest was fitted, and the observations were moved by "
            "up to %.2g px to keep their rays, so they differ that much from the photos.",
            formats[self->format].name, furthest);
    if (sized)
        result_note(self->report, RAYFIT_GOOD, "size_guessed",
                    "%zu cameras have no image size, and were given the least that holds their "
                    "pixels. The option size gives the true one.",
                    sized);
    return self->scratch.failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

static rayfit_status convert(conversion *self, const char *path, rayfit_error *error)
{
    const rayfit_reconstruction *scene = &self->scene;
    const struct format *format = &formats[self->format];
    note_losses(self);
    if (self->format == FORMAT_G2O && scene->edge_count == 0)
        result_note(self->report, RAYFIT_GOOD, "lost_in_conversion",
                    "The graph has poses and no edges. An adjustment's pose-graph analysis gives "
                    "edges too.");
    TRY(change_lenses(self, error));
    uint32_t *order = self->team ? scene->source->point_order : NULL;
    if (self->team) regroup_as_filed(&self->scene, &order, self->team, &self->scratch);
    TRY(team_status(self->team, error));
    if (self->scratch.failed) return FAIL_MEMORY(error);
    if (!format->write)
        return write_colmap(path, scene, self->format == FORMAT_COLMAP, self->team, self->pool,
                            &self->scratch, error);
    scene_output output = {scene, .team = self->team};
    if (format->holds & KEYPOINTS) output.tracks = observations_by_point(scene, &self->scratch);
    if (self->scratch.failed) return FAIL_MEMORY(error);
    TRY(write_files_with(self->team, self->pool, &(file_to_write){path, format->write, &output}, 1,
                         error));
    return self->format == FORMAT_BUNDLER ? write_bundler_names(path, scene, &self->scratch, error)
                                          : RAYFIT_OK;
}

rayfit_status rayfit_reconstruction_check_output(const rayfit_reconstruction *reconstruction,
                                                 const char *path, const rayfit_options *options,
                                                 rayfit_error *error)
{
    if (!path || !reconstruction) return REFUSE(error, "the path or the reconstruction is null");
    rayfit_options defaults;
    options = options_or_defaults(options, &defaults);
    if (options->to >= FORMAT_OPENCV)
        return REFUSE(error, "to: that format holds only cameras; use rayfit convert");
    const file_format format = choose_format(reconstruction, path, options);
    if (formats[format].holds & VIEWS && !reconstruction->image_camera &&
        reconstruction->image_count)
        return REFUSE(error, "a pose graph has no cameras, which %s needs", formats[format].name);
    /* Another format may need other lenses, which are fitted to all of a camera's observations. */
    if (is_share(reconstruction) && format != FORMAT_PLY &&
        (is_colmap(reconstruction->source->format) ? !is_colmap(format) : format != FORMAT_BAL))
        return REFUSE(
            error,
            "several ranks write only the input's format or PLY, and not %s; convert it afterwards",
            formats[format].name);
    return RAYFIT_OK;
}

rayfit_status rayfit_reconstruction_write(const rayfit_reconstruction *reconstruction,
                                          const char *path, const rayfit_options *options,
                                          rayfit_result **report, rayfit_error *error)
{
    enum { ITEMS_PER_THREAD = 20000 };
    team storage, *team = scene_team(reconstruction, &storage);
    rayfit_status status = reconstruction_validate(reconstruction, error);
    if (status == RAYFIT_OK)
        status = rayfit_reconstruction_check_output(reconstruction, path, options, error);
    if (status != RAYFIT_OK) return team_conclude(team, status, error);
    rayfit_options defaults;
    options = options_or_defaults(options, &defaults);
    const bool is_new = !report || !*report;
    conversion self = {*reconstruction, choose_format(reconstruction, path, options), options,
                       is_new ? result_create("convert") : (result *)*report, .team = team};
    if (!self.report) return team_conclude(team, FAIL_MEMORY(error), error);
    if (is_new) result_add_source_notes(self.report, reconstruction);
    self.pool = options_task_pool(options, reconstruction->observation_count / ITEMS_PER_THREAD);
    status = convert(&self, path, error);
    if (status == RAYFIT_OK && self.report->memory.failed) status = FAIL_MEMORY(error);
    pool_destroy(self.pool);
    arena_release(&self.scratch);
    return result_hand_back(self.report, is_new, team_conclude(team, status, error), report, error);
}
