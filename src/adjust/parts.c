/* Connected parts, and which similarities each is free to undergo. */
#include "adjust/adjust.h"

static void hold_direction(part *part, const double direction[3])
{
    double across[3];
    cross3(part->axis, direction, across);
    if (part->turns == 3) {
        scale3(1 / norm3(direction), direction, part->axis);
        part->turns = 1;
    } else if (norm3(across) > 1e-6 * norm3(direction)) {
        part->turns = 0;
    }
}

static void hold_place(part *part, const double place[3])
{
    if (part->shifts) memcpy(part->pivot, place, sizeof part->pivot);
    part->shifts = false;
    double arm[3];
    add_scaled3(place, -1, part->pivot, arm);
    if (norm3(arm) <= 1e-13 * norm3(place)) return;
    part->scales = false;
    hold_direction(part, arm);
}

static void hold_by_priors(bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    for (const rayfit_prior *prior = scene->priors;
         prior && prior < scene->priors + scene->prior_count; prior++) {
        if (prior_part(self, prior) == RAYFIT_NONE) continue;
        part *part = &self->parts[prior_part(self, prior)];
        if (prior->kind == RAYFIT_PRIOR_GRAVITY) {
            hold_direction(part, (double[]){0, 0, 1});
            continue;
        }
        part->scales &= part->shifts && prior->kind != RAYFIT_PRIOR_DISTANCE;
        if (prior->kind != RAYFIT_PRIOR_DISTANCE) hold_place(part, prior->value);
    }
}

/* Parts that share free sensors can only scale together, which one held coordinate stops. */
static void hold_shared_scales(bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    uint32_t *parents = NEW(self->arena, uint32_t, self->part_count + scene->sensor_count);
    bool *is_settled = NEW(self->arena, bool, self->part_count + scene->sensor_count);
    if (self->arena->failed) return;
    for (uint32_t k = 0; k < self->part_count + scene->sensor_count; k++)
        parents[k] = k;
    for (size_t i = 0; i < scene->image_count; i++)
        if (sensor_of(scene, i) != RAYFIT_NONE && self->all.used_in_image[i] > 0)
            parents[find_root(parents, self->part_count + sensor_of(scene, i))] =
                find_root(parents, self->frame_part[frame_of(scene, i)]);
    for (uint32_t k = 0; k < self->part_count; k++)
        is_settled[find_root(parents, k)] |= !self->parts[k].scales;
    for (uint32_t s = 0; s < scene->sensor_count; s++)
        is_settled[find_root(parents, self->part_count + s)] |=
            memchr(self->held.sensors + (size_t)TWIST_SIZE * s, true, TWIST_SIZE) != NULL;
    for (uint32_t s = 0; s < scene->sensor_count; s++) {
        const double *arm = scene->sensor_from_rig[s].translation;
        bool *settled = &is_settled[find_root(parents, self->part_count + s)];
        if (*settled || norm3(arm) == 0) continue;
        self->held.sensors[TWIST_SIZE * s + 3 + largest_coordinate3(arm)] = *settled = true;
    }
}

typedef struct pin {
    double place[3];
    size_t part;
} pin;

static bool take_pin(part *parts, const pin *pin)
{
    part *own = &parts[pin->part];
    const int before = part_freedoms(own) + !own->is_pinned;
    hold_place(own, pin->place);
    own->is_pinned = true;
    return part_freedoms(own) < before;
}

/* Few of a rank's fixed points take a freedom away, and the others need hear only of those. */
static void hold_by_fixed_points(bundle *self)
{
    part *trial = COPY_OF(self->arena, self->parts, self->part_count);
    pin *pins = NULL;
    size_t count = 0;
    for (size_t p = 0; p < self->scene->point_count && !self->arena->failed; p++) {
        if (self->roles[p] != POINT_FIXED || self->point_part[p] == RAYFIT_NONE) continue;
        const double *place = point_at(self->scene, p);
        const pin own = {{place[0], place[1], place[2]}, self->point_part[p]};
        if (!take_pin(trial, &own)) continue;
        GROW(self->arena, pins, count);
        if (!self->arena->failed) pins[count++] = own;
    }
    pins = team_gather(self->settings.team, pins, &count, sizeof *pins, self->arena);
    for (size_t k = 0; k < count && !self->arena->failed; k++)
        take_pin(self->parts, &pins[k]);
}

static void find_freedoms(bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    for (size_t i = 0; i < scene->image_count; i++) {
        const uint32_t frame = frame_of(scene, i), sensor = sensor_of(scene, i);
        if (self->frame_part[frame] == RAYFIT_NONE) continue;
        part *part = &self->parts[self->frame_part[frame]];
        /* A free sensor scales along, unless another part may need it as it is. */
        if (sensor != RAYFIT_NONE && self->all.used_in_image[i] > 0 &&
            norm3(scene->sensor_from_rig[sensor].translation) > 0)
            part->knows_length |=
                self->held.sensors[(size_t)TWIST_SIZE * sensor] || self->part_count > 1;
        if (!frame_is_fixed(self, frame)) continue;
        hold_place(part, pose_inverse(scene_frames(scene)[frame]).translation);
        part->turns = 0;
        part->is_pinned = true;
    }
    hold_by_fixed_points(self);
    for (size_t e = 0; e < scene->edge_count; e++)
        self->parts[self->frame_part[scene->edges[e].first]].knows_length = true;
    hold_by_priors(self);
    if (self->part_count > 1 && scene->sensor_count) hold_shared_scales(self);
    for (uint32_t k = 0; k < self->part_count; k++)
        self->parts[k].scales &= !self->parts[k].knows_length;
}

/* The lower root wins, so that a part's root is its first frame. */
static void join(uint32_t *parents, uint32_t a, uint32_t b)
{
    if (parents[a] == RAYFIT_NONE) parents[a] = a;
    if (parents[b] == RAYFIT_NONE) parents[b] = b;
    if (parents[a] == parents[b]) return;
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[MAX(a, b)] = MIN(a, b);
}

/* Each rank joins every frame to the lowest that any rank ties it to, until none learns more. */
static void join_over_ranks(const bundle *self, uint32_t *parents, uint32_t frames)
{
    team *team = self->settings.team;
    double *lowest = team ? NEW(self->arena, double, frames) : NULL; /* negated */
    for (bool has_learnt = lowest; has_learnt; has_learnt = team_any(team, has_learnt)) {
        for (uint32_t f = 0; f < frames; f++)
            lowest[f] = parents[f] == RAYFIT_NONE ? -INFINITY : -(double)find_root(parents, f);
        team_max(team, lowest, frames);
        has_learnt = false;
        for (uint32_t f = 0; f < frames; f++) {
            if (isinf(lowest[f])) continue;
            has_learnt |= parents[f] == RAYFIT_NONE || find_root(parents, f) != -lowest[f];
            join(parents, f, (uint32_t)-lowest[f]);
        }
    }
}

void find_parts(bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    const size_t frames = scene_frame_count(scene);
    uint32_t *parents = NEW(self->arena, uint32_t, frames),
             *seen_from = NEW(self->arena, uint32_t, scene->point_count);
    self->frame_part = NEW(self->arena, uint32_t, frames);
    self->parts = NEW(self->arena, part, frames);
    if (self->arena->failed) return;
    memset(parents, 0xFF, frames * sizeof *parents);
    memset(seen_from, 0xFF, scene->point_count * sizeof *seen_from);
    for (size_t i = 0; i < scene->observation_count; i++) {
        if (self->is_barred[i]) continue;
        const uint32_t point = scene->observation_point[i],
                       frame = frame_of(scene, scene->observation_image[i]);
        if (seen_from[point] == RAYFIT_NONE) seen_from[point] = frame;
        if (self->roles[point] != POINT_CARRIED) join(parents, seen_from[point], frame);
    }
    for (size_t e = 0; e < scene->edge_count; e++)
        join(parents, scene->edges[e].first, scene->edges[e].second);

    join_over_ranks(self, parents, (uint32_t)frames);

    self->part_count = 0;
    for (uint32_t f = 0; f < frames; f++) {
        const uint32_t root = parents[f] == RAYFIT_NONE ? RAYFIT_NONE : find_root(parents, f);
        if (root == f)
            self->parts[self->part_count++] = (part){f, .shifts = true, .scales = true, .turns = 3};
        self->frame_part[f] = root == RAYFIT_NONE ? root
                              : root == f         ? self->part_count - 1
                                                  : self->frame_part[root];
        if (root != RAYFIT_NONE) self->parts[self->frame_part[f]].frame_count++;
    }
    self->point_part = seen_from;
    for (size_t p = 0; p < scene->point_count; p++)
        if (seen_from[p] != RAYFIT_NONE) self->point_part[p] = self->frame_part[seen_from[p]];
    locate_priors(self);
    find_freedoms(self);
}
