/* What is held, and what takes part. */
#include "adjust/adjust.h"

#include "base/decimal.h"
#include "model/id_index.h"

/* As COLMAP does: views of a scene seldom tell the principal point. */
static bool is_held_by_default(lens_type lens, int index)
{
    const int centre = lens_centre_index(lens);
    return lens_describe(lens)->projection == SPHERICAL ||
           (centre >= 0 && (index == centre || index == centre + 1));
}

static bool set_lenses(bundle *self, const rule *rule, bool is_held)
{
    bool found = false;
    for (uint32_t c = 0; c < self->scene->camera_count; c++) {
        const lens_type lens = camera_lens(&self->scene->cameras[c]);
        if (rule->camera && !rule_names_camera(rule, id_label(self->scene->camera_ids, c).text, c))
            continue;
        for (int i = 0; i < lens_size(lens); i++) {
            if (!lens_parameter_is(lens, i, rule->name)) continue;
            self->held.lenses[c][i] = is_held || lens_describe(lens)->projection == SPHERICAL;
            found = true;
        }
    }
    return found;
}

static rayfit_status apply_rule(bundle *self, const rule *rule, rayfit_error *error)
{
    const rayfit_reconstruction *scene = self->scene;
    if (!rule->camera && same_word(rule->name, "points"))
        memset(self->held.points, true, 3 * scene->point_count);
    else if (!rule->camera && same_word(rule->name, "poses"))
        memset(self->held.frames, true, TWIST_SIZE * scene_frame_count(scene));
    else if (!rule->camera && same_word(rule->name, "extrinsics"))
        memset(self->held.sensors, true, TWIST_SIZE * scene->sensor_count);
    else if (!set_lenses(self, rule, true))
        return REFUSE(error, "fix: no such camera has a parameter \"%s\"", rule->name);
    return RAYFIT_OK;
}

static rayfit_status apply_rules(bundle *self, rayfit_error *error)
{
    for (size_t c = 0; c < self->scene->camera_count; c++) {
        const lens_type lens = camera_lens(&self->scene->cameras[c]);
        for (int i = 0; i < lens_size(lens); i++)
            self->held.lenses[c][i] = is_held_by_default(lens, i);
    }
    for (size_t i = 0; i < self->options->rule_count; i++)
        if (self->options->rules[i].kind == RULE_FIX)
            TRY(apply_rule(self, &self->options->rules[i], error));
    short_text item;
    for (const char *rest = self->options->adjustment.free; rest;) {
        rest = split_text(rest, ",", &item);
        if (item.text[0] && !set_lenses(self, &(rule){.name = item.text}, false))
            return REFUSE(error, "free: no camera has a parameter \"%s\"", item.text);
    }
    return RAYFIT_OK;
}

/* Marks those whose ids lie in a range such as 10-20, and tells whether there are any. */
static bool mark_range(const char *text, const id_index *index, uint8_t *marks)
{
    short_text first;
    const char *last = split_text(text, "-", &first);
    double low = 0, high = 0;
    bool found = false;
    if (!last || !decimal_parse(first.text, &low) || !decimal_parse(last, &high)) return false;
    for (size_t i = 0; i < index->count; i++)
        if ((double)id_at(index->ids, i) >= low && (double)id_at(index->ids, i) <= high)
            marks[i] = found = true;
    return found;
}

/* A flag for each image, or each point, that a list names. */
static rayfit_status mark_list(bundle *self, const char *option, const char *list, bool of_images,
                               uint8_t **marks, rayfit_error *error)
{
    if (!list) return RAYFIT_OK;
    const rayfit_reconstruction *scene = self->scene;
    const image_index index =
        of_images ? image_index_of(scene, self->arena)
                  : (image_index){id_index_of(scene->point_ids, scene->point_count, self->arena)};
    *marks = NEW(self->arena, uint8_t, index.ids.count);
    if (self->arena->failed) return FAIL_MEMORY(error);
    short_text item;
    for (const char *rest = list; rest;) {
        rest = split_text(rest, ",", &item);
        if (!item.text[0]) continue;
        const uint32_t found = of_images ? image_index_find(&index, item.text)
                                         : id_index_find_text(&index.ids, item.text);
        if (found != NOT_FOUND) (*marks)[found] = true;
        if (!team_any(self->settings.team,
                      found != NOT_FOUND || mark_range(item.text, &index.ids, *marks)))
            return REFUSE(error, "%s: there is no %s \"%s\"", option, of_images ? "image" : "point",
                          item.text);
    }
    return RAYFIT_OK;
}

static void hold_frame(bundle *self, size_t image)
{
    memset(self->held.frames + (size_t)TWIST_SIZE * frame_of(self->scene, image), true, TWIST_SIZE);
}

/* A local adjustment moves some images, and the points and lenses that only concern them. */
static void hold_all_but(bundle *self, const uint8_t *is_free)
{
    const rayfit_reconstruction *scene = self->scene;
    uint8_t *is_near = NEW(self->arena, uint8_t, scene->point_count),
            *frame_is_free = NEW(self->arena, uint8_t, scene_frame_count(scene));
    if (self->arena->failed) return;
    for (size_t i = 0; i < scene->image_count; i++)
        frame_is_free[frame_of(scene, i)] |= is_free[i];
    for (size_t i = 0; i < scene->image_count; i++) {
        if (frame_is_free[frame_of(scene, i)]) continue;
        hold_frame(self, i);
        if (scene->image_camera)
            memset(self->held.lenses[scene->image_camera[i]], true, LENS_SIZE_LIMIT);
    }
    for (size_t i = 0; i < scene->observation_count; i++)
        is_near[scene->observation_point[i]] |=
            frame_is_free[frame_of(scene, scene->observation_image[i])];
    for (size_t p = 0; p < scene->point_count; p++)
        if (!is_near[p]) memset(self->held.points + 3 * p, true, 3);
}

static rayfit_status apply_lists(bundle *self, rayfit_error *error)
{
    const rayfit_reconstruction *scene = self->scene;
    const adjustment_options *lists = &self->options->adjustment;
    uint8_t *images = NULL, *free_images = NULL, *points = NULL;
    TRY(mark_list(self, "fix_images", lists->fix_images, true, &images, error));
    TRY(mark_list(self, "free_images", lists->free_images, true, &free_images, error));
    TRY(mark_list(self, "fix_points", lists->fix_points, false, &points, error));
    if (free_images) hold_all_but(self, free_images);
    for (size_t i = 0; i < scene->image_count; i++) {
        if (!(images && images[i]) && !(scene->image_is_fixed && scene->image_is_fixed[i]))
            continue;
        hold_frame(self, i);
    }
    /* A held image would still move with its sensor. */
    for (size_t i = 0; i < scene->image_count; i++)
        if (frame_is_fixed(self, frame_of(scene, i)) && sensor_of(scene, i) != RAYFIT_NONE)
            memset(self->held.sensors + (size_t)TWIST_SIZE * sensor_of(scene, i), true, TWIST_SIZE);
    for (size_t p = 0; (points || scene->point_is_fixed) && p < scene->point_count; p++)
        if ((points && points[p]) || (scene->point_is_fixed && scene->point_is_fixed[p]))
            memset(self->held.points + 3 * p, true, 3);
    return RAYFIT_OK;
}

rayfit_status bundle_open(bundle *self, rayfit_error *error)
{
    const rayfit_reconstruction *scene = self->scene;
    self->loss = self->options->stages[0].loss.loss;
    self->sigma_px = isnan(self->options->adjustment.pixel_sigma) || scene->observation_count == 0
                         ? 1
                         : self->options->adjustment.pixel_sigma;
    self->held = (holds){NEW(self->arena, bool, 3 * scene->point_count),
                         NEW(self->arena, bool, TWIST_SIZE *scene_frame_count(scene)),
                         NEW(self->arena, bool, TWIST_SIZE * scene->sensor_count),
                         arena_array(self->arena, scene->camera_count, sizeof *self->held.lenses)};
    self->roles = NEW(self->arena, uint8_t, scene->point_count);
    self->is_barred = NEW(self->arena, uint8_t, scene->observation_count);
    self->sites = NEW(self->arena, prior_site, scene->prior_count);
    self->all = (tally){team_count(self->settings.team, scene->point_count),
                        team_count(self->settings.team, scene->observation_count)};
    if (self->arena->failed) return FAIL_MEMORY(error);
    TRY(apply_rules(self, error));
    TRY(apply_lists(self, error));
    return self->arena->failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

void bar_points_behind(bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    double(*depth_rows)[4] = arena_array(self->arena, scene->image_count, sizeof *depth_rows);
    bool any = false;
    for (size_t i = 0; depth_rows && scene->image_camera && i < scene->image_count; i++) {
        const pose seen_from = image_pose(scene, i);
        double rotation[9];
        rotation_to_matrix(seen_from.rotation, rotation);
        const bool is_checked =
            sees_only_ahead(camera_lens(&scene->cameras[scene->image_camera[i]]));
        scale3(is_checked, rotation + 6, depth_rows[i]);
        depth_rows[i][3] = is_checked ? seen_from.translation[2] : 1;
        any |= is_checked;
    }
    for (size_t i = 0; any && i < scene->observation_count; i++) {
        const double *row = depth_rows[scene->observation_image[i]];
        self->is_barred[i] |= dot3(row, point_at(scene, scene->observation_point[i])) + row[3] <= 0;
    }
}

static void count_by_image(bundle *self, arena *arena)
{
    const rayfit_reconstruction *scene = self->scene;
    double *used = NEW(arena, double, 2 * scene->image_count), *all = used;
    if (!used) return;
    all += scene->image_count;
    for (size_t i = 0; i < scene->image_count; i++)
        used[i] = all[i] = self->seen.begin[i + 1] - self->seen.begin[i];
    for (size_t k = self->used; k < scene->observation_count; k++)
        all[scene->observation_image[self->seen.items[k]]]++;
    team_sum(self->settings.team, used, 2 * scene->image_count);
    self->all.used = team_count(self->settings.team, self->used);
    self->all.used_in_image = used;
    self->all.in_image = all;
}

void bundle_select(bundle *self, arena *arena)
{
    const rayfit_reconstruction *scene = self->scene;
    struct arena scratch = {0};
    uint32_t *seen_by = NEW(&scratch, uint32_t, scene->point_count); /* an image, plus one */
    if ((arena->failed |= scratch.failed)) {
        arena_release(&scratch);
        return;
    }
    memset(self->roles, POINT_CARRIED, scene->point_count);
    size_t left_out = 0;
    for (size_t i = 0; i < scene->observation_count; i++) {
        const uint32_t point = scene->observation_point[i], mark = scene->observation_image[i] + 1;
        left_out += self->is_barred[i];
        if (self->is_barred[i]) continue;
        self->roles[point] |= seen_by[point] && seen_by[point] != mark;
        seen_by[point] = mark;
    }
    for (const rayfit_prior *prior = scene->priors;
         prior && prior < scene->priors + scene->prior_count; prior++)
        if (prior->kind == RAYFIT_PRIOR_CONTROL_POINT && prior->first != RAYFIT_NONE &&
            seen_by[prior->first])
            self->roles[prior->first] = POINT_CONTROLLED;
    for (size_t p = 0; p < scene->point_count; p++) {
        if (self->held.points[3 * p]) self->roles[p] = POINT_FIXED;
        left_out += self->roles[p] == POINT_CARRIED;
    }
    uint32_t *keys =
        left_out ? NEW(&scratch, uint32_t, scene->observation_count) : scene->observation_image;
    arena->failed |= scratch.failed;
    for (size_t i = 0; left_out && keys && i < scene->observation_count; i++)
        keys[i] = observation_is_used(self, i) ? scene->observation_image[i]
                                               : (uint32_t)scene->image_count;
    self->seen =
        buckets_sort(arena, keys, sizeof *keys, scene->observation_count, scene->image_count + 1);
    self->used = arena->failed ? 0 : self->seen.begin[scene->image_count];
    arena_release(&scratch);
    count_by_image(self, arena);
}
