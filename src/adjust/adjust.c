/* The order of an adjustment. It works on a copy, and stores that only once all has gone well. */
#include "adjust/adjust.h"

#include <unistd.h>

/* Far from the origin, as in UTM, a step is lost in the rounding of the values. */
static similarity move_to_origin(const bundle *self)
{
    pairs centres = {0};
    for (size_t f = 0; f < scene_frame_count(self->scene); f++) {
        const pose place = pose_inverse(scene_frames(self->scene)[f]);
        if (self->frame_part[f] != RAYFIT_NONE)
            pairs_add(&centres, place.translation, place.translation);
    }
    similarity move = SIMILARITY_IDENTITY;
    if (dot3(centres.from, centres.from) > 1e4 * centres.from_squared / centres.count)
        memcpy(move.from, centres.from, sizeof move.from);
    return move;
}

static bool has_moved(const bundle *self)
{
    return self->result->shown.solve.num_iters > 0 || self->options->resume;
}

/* What was neither solved nor taken to another frame keeps its exact bits. */
static void store(const bundle *self, const bundle_errors *errors, bool has_new_frame,
                  rayfit_reconstruction *out)
{
    const rayfit_reconstruction *scene = self->scene;
    const bool moved = has_new_frame || has_moved(self);
    for (size_t c = 0; c < scene->camera_count; c++)
        out->cameras[c] = scene->cameras[c];
    for (size_t s = 0; s < scene->sensor_count; s++)
        out->sensor_from_rig[s] = scene->sensor_from_rig[s];
    for (size_t f = 0; moved && f < scene_frame_count(scene); f++)
        if (!frame_is_fixed(self, f) && (has_new_frame || self->frame_part[f] != RAYFIT_NONE))
            scene_frames(out)[f] = scene_frames(scene)[f];
    for (size_t i = 0; scene->frame_count && i < scene->image_count; i++)
        out->cam_from_world[i] = image_pose(out, i);
    for (size_t p = 0; p < scene->point_count; p++) {
        if (moved && self->roles[p] != POINT_FIXED &&
            (has_new_frame || self->roles[p] != POINT_CARRIED))
            memcpy(point_at(out, p), point_at(scene, p), 3 * sizeof(double));
        if (out->point_errors && errors->of_points[p].count)
            out->point_errors[p] = errors->of_points[p].sum / errors->of_points[p].count;
    }
}

static rayfit_status adjust(bundle *self, rayfit_reconstruction *given, rayfit_error *error)
{
    unsigned wanted = 0;
    TRY(wanted_analyses(self->options, &wanted, error));
    TRY(bundle_open(self, error));
    const bool rebuilds = self->options->adjustment.from_tracks;
    if (rebuilds) TRY(rebuild_from_tracks(self, error));
    bar_points_behind(self);
    TRY(select_all(self, error));
    TRY(check_gauge(self, error));
    const bool has_priors = self->scene->prior_count && self->settings.max_iters > 0,
               has_new_frame = has_priors || rebuilds;
    if (has_priors) {
        screen_priors(self);
        TRY(select_all(self, error));
        meet_priors(self);
    }
    similarity shift = move_to_origin(self);
    const bool is_far = norm3(shift.from) > 0;
    if (is_far) move_scene(self, &shift);
    const rayfit_reconstruction start =
        is_far || has_new_frame ? reconstruction_fork(self->scene, self->arena) : *given;
    if (self->arena->failed) return FAIL_MEMORY(error);

    checkpoint saved;
    TRY(checkpoint_open(&saved, self, given, error));
    bundle_errors errors;
    TRY(refine(self, &start, &errors, error));
    assess_bundle(self, &errors);
    if (self->all.used && has_moved(self)) impose_gauge(self, &start);
    if (has_priors) carry_points_along(self, &start);
    TRY(analyse(self, wanted, error));
    memcpy(shift.to, shift.from, sizeof shift.to);
    set3(shift.from, 0, 0, 0);
    if (is_far) move_scene(self, &shift);
    if (self->arena->failed || self->result->memory.failed) return FAIL_MEMORY(error);
    team_any(self->settings.team, false); /* a rank that failed shows now, before any has stored */
    TRY(team_status(self->settings.team, error));
    store(self, &errors, has_new_frame, given);
    return RAYFIT_OK;
}

/* Beside the solver: the program, the scene, and an adjustment's lists and copy of the values. */
static double held_bytes(const rayfit_reconstruction *scene)
{
    const double per_observation = 34 + (scene->observation_keypoint ? 36 : 0) +
                                   (scene->observation_covariance ? 68 : 0),
                 per_point = 64 + (scene->point_ids ? 60 : 0);
    return 7e6 + per_observation * (double)scene->observation_count +
           per_point * (double)scene->point_count + 1200.0 * (double)scene->image_count;
}

static rayfit_status join_team(bundle *self, team *team, rayfit_error *error)
{
    solver_settings *settings = &self->settings;
    settings->team = team;
    /* Ranks repeat some sums, and must get the same bits. */
    if (team_any(team, settings->isa == ISA_PORTABLE)) settings->isa = ISA_PORTABLE;
    settings->memory_limit = -team_most(team, -settings->memory_limit);
    if (team && self->options->adjustment.from_tracks)
        return REFUSE(error, "from_tracks adds one image at a time, and runs on one rank alone");
    if (team &&
        (settings->linear_solver == LINEAR_DENSE || settings->linear_solver == LINEAR_SPARSE))
        return REFUSE(error,
                      "linear solver %s needs all points in one place; with several ranks use auto "
                      "or a schur one",
                      linear_solver_names[settings->linear_solver]);
    return RAYFIT_OK;
}

static rayfit_status adjust_copy(rayfit_reconstruction *given, const rayfit_options *options,
                                 team *team, result *result, rayfit_error *error)
{
    bool has_stopping_rule = false;
    arena memory = {0};
    bundle self = {.options = options,
                   .arena = &memory,
                   .result = result,
                   .settings =
                       options_solver_settings(options, STAGE_INTRINSICS, &has_stopping_rule)};
    if (!has_stopping_rule) self.settings.settled_decrease = 1e-6;
    const double megabytes = options->adjustment.max_memory;
    self.settings.memory_limit =
        isnan(megabytes) ? (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)
                         : 1e6 * megabytes;
    if (!isnan(options->adjustment.time_limit))
        self.settings.deadline = self.settings.clock_start + options->adjustment.time_limit;
    TRY(reconstruction_validate(given, error));
    TRY(join_team(&self, team, error));
    self.settings.held_bytes = held_bytes(given);
    result_add_source_notes(result, given);

    memory.is_frugal = given->observation_count >= self.settings.streamed_from;
    rayfit_reconstruction scene = reconstruction_fork(given, &memory);
    scene.priors = COPY_OF(&memory, given->priors, given->prior_count);
    self.scene = &scene;
    self.settings.pool = options_pool(options, scene.observation_count + 4 * scene.edge_count);
    const rayfit_status status = memory.failed ? FAIL_MEMORY(error) : adjust(&self, given, error);
    pool_destroy(self.settings.pool);
    arena_release(&memory);
    result->shown.timing.assess =
        clock_seconds() - self.settings.clock_start - result->shown.timing.solve;
    return status;
}

rayfit_status rayfit_adjust(rayfit_reconstruction *reconstruction, const rayfit_options *options,
                            rayfit_result **out, rayfit_error *error)
{
    if (out) *out = NULL;
    if (!reconstruction || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    result *result = result_create("bundle_adjustment");
    rayfit_options defaults;
    team storage, *team = scene_team(reconstruction, &storage);
    rayfit_status status =
        result ? adjust_copy(reconstruction, options_or_defaults(options, &defaults), team, result,
                             error)
               : FAIL_MEMORY(error);
    if (result && result->memory.failed) status = FAIL_MEMORY(error);
    status = team_conclude(team, status, error);
    return result ? result_deliver(result, status, out, error) : status;
}
