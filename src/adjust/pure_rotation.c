/* Cameras that all stand in one place. */
#include "adjust/adjust.h"

/* Cameras that only turned let a solve invent baselines and depths to fit the noise. If one centre
 * for all fits as well, that is the answer, and each point keeps the distance that it came with. */
rayfit_status try_one_centre(bundle *self, const rayfit_reconstruction *start, bool *is_kept,
                             rayfit_error *error)
{
    rayfit_reconstruction *scene = self->scene;
    const rayfit_reconstruction solved = reconstruction_fork(scene, self->arena);
    holds held = self->held;
    held.frames = NEW(self->arena, bool, TWIST_SIZE *scene_frame_count(scene));
    if (self->arena->failed) return FAIL_MEMORY(error);
    reconstruction_restore(scene, start);
    const pose first = pose_inverse(scene_frames(start)[self->parts[0].first_frame]);
    for (size_t f = 0; f < scene_frame_count(scene); f++) {
        pose place = pose_inverse(scene_frames(scene)[f]);
        memcpy(place.translation, first.translation, sizeof place.translation);
        scene_frames(scene)[f] = pose_inverse(place);
        memset(held.frames + TWIST_SIZE * f + 3, true, 3);
    }
    solve_report report = {0};
    const problem problem = bundle_problem(self, &held, self->arena);
    if (self->arena->failed) return FAIL_MEMORY(error);
    const rayfit_status status =
        solve(&problem, &self->settings, &self->result->memory, &report, error);
    if (status != RAYFIT_OK && status != RAYFIT_ERR_DATA) return status;

    const solve_report *full = &self->result->shown.solve;
    const double spare = fmax(1, (double)full->residuals - (double)full->unknowns + 7);
    const double more_spare =
        spare + (double)self->all.points + 3.0 * self->parts[0].frame_count - 4;
    *is_kept = status == RAYFIT_OK && report.final_cost / more_spare <=
                                          (1.3 + 4 / sqrt(spare)) * full->final_cost / spare + 1e-8;
    if (!*is_kept) reconstruction_restore(scene, &solved);
    for (size_t p = 0; *is_kept && p < scene->point_count; p++) {
        double now[3], before[3];
        add_scaled3(point_at(scene, p), -1, first.translation, now);
        add_scaled3(point_at(start, p), -1, first.translation, before);
        if (self->roles[p] != POINT_CARRIED)
            add_scaled3(first.translation, norm3(before) / norm3(now), now, point_at(scene, p));
    }
    if (*is_kept) result_extend_solve(self->result, &report);
    self->parts[0].scales = !*is_kept;
    return RAYFIT_OK;
}
