#include "assess/residuals.h"
#include "base/quantile.h"
#include "calibrate/screen.h"

enum { ROUNDS = 6, LEAST_CORNERS = 4 };

typedef struct sieve {
    job *job;
    problem_plan plan;
    board *first, *end;
    double *errors; /* of all those boards' corners in turn, weighted */
    double *scratch;
    bool *passes;
    double spare;
    noise_level noise;
    double drag; /* the share of the squared errors that lies past the limit */
} sieve;

bool keep_rows(job *job, subset *kept, const bool *passes, uint32_t count)
{
    uint32_t passed = 0, same = 0;
    for (uint32_t i = 0; i < count; i++) {
        same += passes[i] && passed < kept->count && subset_row(*kept, passed) == i;
        passed += passes[i];
    }
    if (same == passed && passed == kept->count) return false;
    uint32_t *rows = passed < count ? NEW(&job->calibration->memory, uint32_t, passed + 1) : NULL;
    for (uint32_t i = 0, next = 0; rows && i < count; i++)
        if (passes[i]) rows[next++] = i;
    *kept = (subset){rows ? passed : count, rows};
    return true;
}

static void measure(sieve *self)
{
    const rig *rig = self->job->rig;
    double *errors = self->errors, sum = 0;
    size_t count = 0;
    for (const board *board = self->first; board < self->end; errors += board++->seen->count) {
        if (!board->is_placed) continue;
        board_errors(rig, board, &rig->cam_from_target[board - rig->boards], errors);
        for (uint32_t i = 0; i < board->seen->count; i++) {
            if (board->seen->weights) errors[i] *= sqrt(board->seen->weights[i]);
            if (errors[i] > 0) self->scratch[count++] = errors[i];
            sum += errors[i] * errors[i];
        }
    }
    self->noise = noise_level_of(self->scratch, count, 2, self->spare, LEAST_OUTLIER_PX);
    self->drag = 0;
    for (size_t i = 0; i < count; i++)
        if (self->scratch[i] > self->noise.limit) self->drag += pow(self->scratch[i], 2) / sum;
}

static bool judge_board(const sieve *self, board *board, const double *errors)
{
    const uint32_t count = board->seen->count;
    const bool stands_alone = self->plan.poses == POSE_OF_BOARD;
    double largest = 0, sigma = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX(largest, self->scratch[i] = errors[i]);
    if (largest > self->noise.limit)
        sigma = SIGMAS_PER_MEDIAN_RADIUS * median_of(self->scratch, count);
    uint32_t passed = 0;
    for (uint32_t i = 0; i < count; i++)
        passed += self->passes[i] = errors[i] <= limit_in_view(self->noise, sigma);
    if (!is_bad_view(self->noise, sigma) && passed >= MIN(count, stands_alone ? LEAST_CORNERS : 1))
        return keep_rows(self->job, &board->kept, self->passes, count);
    board->misfit = stands_alone ? MISFIT_LENS : MISFIT_RIG;
    board->is_placed = false;
    return true;
}

static bool judge(const sieve *self)
{
    const double *errors = self->errors;
    bool changed = false;
    for (board *board = self->first; board < self->end; errors += board++->seen->count)
        if (board->is_placed) changed |= judge_board(self, board, errors);
    return changed;
}

static rayfit_status solve_and_measure(sieve *self, const solver_settings *settings,
                                       solve_report *report)
{
    TRY(stage_solve(self->job, &self->plan, settings, report));
    if (self->plan.poses == POSE_OF_VIEW) rig_place_boards(self->job->rig);
    self->spare = 1 - (double)report->unknowns / (double)report->residuals;
    measure(self);
    return RAYFIT_OK;
}

/* A loss whose scale follows the noise down frees the fit from what dragged it. */
static rayfit_status resist(sieve *self)
{
    const solver_settings settings = trial_settings(self->job, 25);
    solve_report report;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const double before = self->noise.sigma;
        self->plan.resisted_px = fmax(2.5 * before, LEAST_OUTLIER_PX / 3);
        TRY(solve_and_measure(self, &settings, &report));
        if (self->noise.sigma > 0.8 * before || before < LEAST_OUTLIER_PX / 8) break;
    }
    self->plan.resisted_px = 0;
    return RAYFIT_OK;
}

rayfit_status solve_screened(job *job, const problem_plan *plan, solve_report *report)
{
    const solver_settings settings = stage_settings(job);
    if (!screens_corners(job)) return stage_solve(job, plan, &settings, report);
    rig *rig = job->rig;
    sieve self = {job, *plan, rig->boards + rig->cameras[plan->first_camera].first_board,
                  rig->boards + rig->cameras[plan->end_camera - 1].end_board};
    size_t corners = 0;
    for (const board *board = self.first; board < self.end; board++)
        corners += board->seen->count;
    self.errors = NEW(&job->scratch, double, corners);
    self.scratch = NEW(&job->scratch, double, corners);
    self.passes = NEW(&job->scratch, bool, corners);
    const struct rig start = rig_fork(rig, &job->scratch);
    if (job->scratch.failed) return FAIL_MEMORY(job->error);

    TRY(solve_and_measure(&self, &settings, report));
    const double diagonal = image_diagonal(rig->cameras[plan->first_camera].size);
    const bool is_dragged = self.drag > 0.2 || self.noise.sigma > POOR_RMS * diagonal;
    if (is_dragged) {
        const struct rig plain = rig_fork(rig, &job->scratch);
        const double plain_sigma = self.noise.sigma;
        if (job->scratch.failed) return FAIL_MEMORY(job->error);
        rig_adopt(rig, &start);
        measure(&self);
        if (self.noise.sigma > plain_sigma) rig_adopt(rig, &plain);
        measure(&self);
        TRY(resist(&self));
    }
    for (int round = 0; round < ROUNDS && (judge(&self) || (is_dragged && round == 0)); round++)
        TRY(solve_and_measure(&self, &settings, report));
    return RAYFIT_OK;
}
