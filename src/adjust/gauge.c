/* Choosing among the similar solutions. A free solve converges fastest, so a gauge is imposed after
 * it. */
#include "adjust/adjust.h"

#include "model/id_index.h"

static pose world_from_frame(const rayfit_reconstruction *scene, size_t frame)
{
    return pose_inverse(scene_frames(scene)[frame]);
}

void move_scene(bundle *self, const similarity *move)
{
    const rayfit_reconstruction *scene = self->scene;
    for (size_t f = 0; f < scene_frame_count(scene); f++)
        scene_frames(scene)[f] = similarity_carry(move, scene_frames(scene)[f]);
    for (size_t p = 0; p < scene->point_count; p++)
        similarity_apply(move, point_at(scene, p), point_at(scene, p));
    for (size_t k = 0; k < scene->prior_count; k++)
        if (prior_is_on_place(&scene->priors[k]))
            similarity_apply(move, scene->priors[k].value, scene->priors[k].value);
    for (uint32_t k = 0; k < self->part_count; k++)
        similarity_apply(move, self->parts[k].pivot, self->parts[k].pivot);
}

static const similarity *move_of(const bundle *self, const similarity *moves, uint32_t part,
                                 bool with_unsolved)
{
    if (with_unsolved && self->part_count == 1) part = 0;
    return part != RAYFIT_NONE && moves[part].scale > 0 ? &moves[part] : NULL;
}

void move_parts(bundle *self, const similarity *moves, bool with_unsolved)
{
    const rayfit_reconstruction *scene = self->scene;
    for (size_t f = 0; f < scene_frame_count(scene); f++) {
        const similarity *move = move_of(self, moves, self->frame_part[f], with_unsolved);
        if (move) scene_frames(scene)[f] = similarity_carry(move, scene_frames(scene)[f]);
    }
    for (size_t p = 0; p < scene->point_count; p++) {
        const similarity *move = move_of(self, moves, self->point_part[p], with_unsolved);
        if (move && (with_unsolved || self->roles[p] != POINT_CARRIED))
            similarity_apply(move, point_at(scene, p), point_at(scene, p));
    }
    for (size_t s = 0; self->part_count == 1 && moves->scale > 0 && s < scene->sensor_count; s++)
        scale3(moves->scale, scene->sensor_from_rig[s].translation,
               scene->sensor_from_rig[s].translation);
}

static uint32_t named_gauge_point(const bundle *self)
{
    const char *name = self->options->adjustment.gauge_point;
    if (!name) return NOT_FOUND;
    const id_index index =
        id_index_of(self->scene->point_ids, self->scene->point_count, self->arena);
    return self->arena->failed ? NOT_FOUND : id_index_find_text(&index, name);
}

rayfit_status check_gauge(const bundle *self, rayfit_error *error)
{
    const char *name = self->options->adjustment.gauge_point;
    if (!name) return RAYFIT_OK;
    if (self->options->adjustment.gauge != GAUGE_POINT_DEPTH)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "gauge_point needs the gauge point-depth");
    const uint32_t point = named_gauge_point(self);
    if (team_any(self->settings.team, point != NOT_FOUND && self->roles[point] != POINT_CARRIED))
        return RAYFIT_OK;
    return FAIL(error, RAYFIT_ERR_ARGUMENT,
                "gauge_point: there is no point \"%s\" that two images see", name);
}

/* The named point, or else the first sound one that the part's first frame sees. */
static uint32_t gauge_point(const bundle *self, uint32_t part)
{
    const rayfit_reconstruction *scene = self->scene;
    const uint32_t named = named_gauge_point(self);
    const bool is_named = named != NOT_FOUND && self->point_part[named] == part;
    uint32_t point = is_named ? named : RAYFIT_NONE;
    double order = is_named ? -1 : INFINITY;
    for (size_t i = 0; !is_named && i < scene->observation_count; i++) {
        const uint32_t seen = scene->observation_point[i];
        if (frame_of(scene, scene->observation_image[i]) != self->parts[part].first_frame ||
            !observation_is_used(self, i) || self->roles[seen] != POINT_SOLVED ||
            point_order(scene, seen) >= order)
            continue;
        point = seen;
        order = point_order(scene, seen);
    }
    return -team_most(self->settings.team, -order) == order ? point : FOREIGN_POINT;
}

void part_centre(const rayfit_reconstruction *scene, const part *part, double out[3])
{
    const pose first = world_from_frame(scene, part->first_frame);
    memcpy(out, part->shifts ? first.translation : part->pivot, 3 * sizeof *out);
}

/* The first frame whose baseline is at least `share` of the longest. */
static uint32_t frame_with_baseline(const bundle *self, uint32_t part, double share)
{
    double centre[3], longest = 0;
    part_centre(self->scene, &self->parts[part], centre);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t f = self->parts[part].first_frame; f < scene_frame_count(self->scene); f++) {
            const double baseline =
                self->frame_part[f] == part && !frame_is_fixed(self, f)
                    ? distance3(world_from_frame(self->scene, f).translation, centre)
                    : 0;
            if (pass && baseline > 0 && baseline >= share * longest) return f;
            longest = fmax(longest, baseline);
        }
    }
    return RAYFIT_NONE;
}

yardstick part_yardstick(const bundle *self, uint32_t part)
{
    const uint32_t frame = frame_with_baseline(self, part, 1e-3);
    const uint32_t point =
        self->options->adjustment.gauge == GAUGE_POINT_DEPTH || frame == RAYFIT_NONE
            ? gauge_point(self, part)
            : RAYFIT_NONE;
    return (yardstick){point == RAYFIT_NONE ? frame : RAYFIT_NONE, point};
}

static double yardstick_length(const rayfit_reconstruction *scene, team *team, const part *part,
                               yardstick stick)
{
    double centre[3];
    part_centre(scene, part, centre);
    if (stick.frame != RAYFIT_NONE)
        return distance3(world_from_frame(scene, stick.frame).translation, centre);
    if (stick.point == RAYFIT_NONE) return 1;
    double arm[3] = {0};
    if (stick.point != FOREIGN_POINT) add_scaled3(point_at(scene, stick.point), -1, centre, arm);
    rotation_apply(scene_frames(scene)[part->first_frame].rotation, arm, arm);
    return team_total(team, arm[2]);
}

/* Over the part's frames, or its first alone: the mean turn, and the centres' shift and scale. */
static similarity back_to_start(const bundle *self, uint32_t number,
                                const rayfit_reconstruction *start, bool by_first)
{
    const part *part = &self->parts[number];
    pairs centres = {0};
    double turns[9] = {0}, matrix[9];
    for (size_t f = part->first_frame; centres.count < (by_first ? 1 : part->frame_count); f++) {
        if (self->frame_part[f] != number) continue;
        pairs_add(&centres, world_from_frame(self->scene, f).translation,
                  world_from_frame(start, f).translation);
        rotation_to_matrix(
            pose_multiply(world_from_frame(start, f), scene_frames(self->scene)[f]).rotation,
            matrix);
        for (int k = 0; k < 9; k++)
            turns[k] += matrix[k];
    }
    similarity move = SIMILARITY_IDENTITY;
    if (part->turns) best_rotation(turns, move.rotation);
    if (part->turns == 1) scale3(dot3(move.rotation, part->axis), part->axis, move.rotation);
    rotation_normalize(move.rotation);
    memcpy(move.from, part->shifts ? centres.from : part->pivot, sizeof move.from);
    memcpy(move.to, part->shifts ? centres.to : part->pivot, sizeof move.to);
    if (!part->scales) return move;

    const yardstick stick = by_first ? part_yardstick(self, number) : (yardstick){0};
    const double before = by_first ? yardstick_length(start, self->settings.team, part, stick) : 0;
    const double scale =
        by_first ? before / yardstick_length(self->scene, self->settings.team, part, stick)
                 : sqrt(centres.to_squared / centres.from_squared);
    /* Cameras that all stood in one place tell no scale. */
    if (scale > 1e-6 && scale < 1e6) move.scale = scale;
    return move;
}

void impose_gauge(bundle *self, const rayfit_reconstruction *start)
{
    const int gauge = self->options->adjustment.gauge;
    similarity *moves = NEW(self->arena, similarity, self->part_count);
    if (gauge == GAUGE_FREE || !moves) return;
    for (uint32_t k = 0; k < self->part_count; k++)
        if (part_freedoms(&self->parts[k]))
            moves[k] = back_to_start(self, k, start, gauge != GAUGE_INPUT);
    move_parts(self, moves, false);
    for (const part *part = self->parts;
         gauge != GAUGE_INPUT && part < self->parts + self->part_count; part++)
        if (part->shifts && part->turns == 3)
            scene_frames(self->scene)[part->first_frame] = scene_frames(start)[part->first_frame];
}

/* The coordinate that a direction of the world moves most, as a frame sees it. */
static int leading_coordinate(const pose *frame, const double direction[3])
{
    double local[3];
    rotation_apply(frame->rotation, direction, local);
    return largest_coordinate3(local);
}

holds hold_gauge(const bundle *self, arena *arena)
{
    const rayfit_reconstruction *scene = self->scene;
    holds out = self->held;
    out.frames = COPY_OF(arena, out.frames, TWIST_SIZE * scene_frame_count(scene));
    out.points = COPY_OF(arena, out.points, 3 * scene->point_count);
    for (uint32_t k = 0; !arena->failed && k < self->part_count; k++) {
        const part *part = &self->parts[k];
        bool *first = out.frames + (size_t)TWIST_SIZE * part->first_frame;
        if (part->shifts) memset(first + 3, true, 3);
        if (part->turns == 3) memset(first, true, 3);
        if (part->turns == 1)
            first[leading_coordinate(&scene_frames(scene)[part->first_frame], part->axis)] = true;
        if (!part->scales) continue;
        double arm[3];
        part_centre(self->scene, part, arm);
        const uint32_t frame = frame_with_baseline(self, k, 1),
                       point = frame == RAYFIT_NONE ? gauge_point(self, k) : RAYFIT_NONE;
        if (frame != RAYFIT_NONE) {
            add_scaled3(world_from_frame(scene, frame).translation, -1, arm, arm);
            out.frames[(size_t)TWIST_SIZE * frame + 3 +
                       leading_coordinate(&scene_frames(scene)[frame], arm)] = true;
        } else if (point < FOREIGN_POINT) {
            add_scaled3(point_at(scene, point), -1, arm, arm);
            out.points[(size_t)3 * point + largest_coordinate3(arm)] = true;
        }
    }
    return out;
}
