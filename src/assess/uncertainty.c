/* The labelled covariance of a calibration, and the findings that follow from it. */
#include "assess/assess.h"
#include "factors/reprojection.h"
#include "factors/stripe.h"
#include "lie/sphere.h"
#include "model/constraints.h"
#include "solver/backend/loss.h"

/* Shares of the focal length, for its own sigma and the principal point's; radians for rotations.
 */
#define WEAK_SIGMA 0.02
#define USELESS_SIGMA 0.2

typedef struct name_list {
    const char **names;
    size_t count;
    short_text text;
} name_list;

/* A free value, as a weighted sum of its block's tangent coordinates. Only a normal needs two. */
typedef struct free_value {
    block_ref block;
    int first, count;
    double weights[2];
} free_value;

typedef struct survey {
    const assessment *assessment;
    const solved_problem *solved;
    double variance;
    name_list free, held, started, undetermined, at_bound, useless, weak;
    free_value *values;
} survey;

static void add_name(name_list *list, arena *arena, const char *name)
{
    GROW(arena, list->names, list->count);
    if (arena->failed) return;
    list->names[list->count++] = name;
    list_append(&list->text, name);
}

static double between(const survey *survey, const free_value *a, const free_value *b)
{
    if (!survey->solved->covariance) return NAN;
    double sum = 0;
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            sum += a->weights[i] * b->weights[j] *
                   covariance_between(survey->solved->covariance, a->block, a->first + i, b->block,
                                      b->first + j);
    return survey->variance * sum;
}

/* A sigma on the scale where WEAK_SIGMA applies, or 0 for parameters that have none. */
static double sigma_share(const rig *rig, uint32_t block, int index, double sigma)
{
    if (block_is(block, PART_LENS))
        return index <= CY ? sigma / fabs(rig->blocks[block].values[FX]) : 0;
    return index < 3 && !block_is(block, PART_DISTANCE) ? sigma : 0;
}

static void survey_value(survey *survey, uint32_t block, int index)
{
    const rig *rig = survey->assessment->rig;
    arena *arena = &survey->assessment->result->memory;
    const char *owner = block < FIRST_CAMERA_BLOCK ? NULL : rig->cameras[block_camera(block)].name;
    const char *name = arena_format(arena, "%s%s%s", owner ? owner : "", owner ? "." : "",
                                    parameter_name(rig, block, index).text);
    if (!name) return;
    if (rig->blocks[block].is_given[index]) add_name(&survey->started, arena, name);
    free_value value = {{block, 0}, index, 1, {1}};
    if (block_is(block, PART_NORMAL)) {
        double basis[2][3];
        sphere_basis(rig->blocks[block].values, basis);
        value = (free_value){{block, 0}, 0, 2, {basis[0][index], basis[1][index]}};
    }
    const covariance *covariance = survey->solved->covariance;
    if (set_is_fixed(&survey->solved->problem->sets[block], 0, value.first) ||
        (covariance && !covariance_covers(covariance, value.block))) {
        add_name(&survey->held, arena, name);
        return;
    }
    survey->values[survey->free.count] = value;
    add_name(&survey->free, arena, name);
    const double sigma = sqrt(between(survey, &value, &value)),
                 share = sigma_share(rig, block, index, sigma);
    const bool at_bound =
        covariance && covariance_is_at_bound(covariance, value.block, value.first);
    if (block_is(block, PART_LENS))
        survey->assessment->cameras[block_camera(block)].sigma[index] = at_bound ? NAN : sigma;
    if (at_bound)
        add_name(&survey->at_bound, arena, name);
    else if (!covariance || covariance_is_undetermined(covariance, value.block, value.first) ||
             covariance_is_undetermined(covariance, value.block, value.first + value.count - 1))
        add_name(&survey->undetermined, arena, name);
    /* Distortion coefficients may trade against each other freely without changing the lens. */
    const bool is_coefficient =
        block_is(block, PART_LENS) &&
        lens_parameter_is(rig->cameras[block_camera(block)].lens, index, "distortion");
    const bool is_free_direction =
        survey->undetermined.count &&
        survey->undetermined.names[survey->undetermined.count - 1] == name;
    if (!at_bound && !is_coefficient &&
        (is_free_direction || !(share < USELESS_SIGMA) || isnan(sigma)))
        add_name(&survey->useless, arena, name);
    else if (share > WEAK_SIGMA || is_free_direction)
        add_name(&survey->weak, arena, name);
}

static void fill_covariances(const survey *survey)
{
    const assessment *assessment = survey->assessment;
    const rig *rig = assessment->rig;
    const size_t n = survey->free.count;
    double *matrix = NEW(&assessment->result->memory, double, n *n);
    for (size_t i = 0; matrix && i < n * n; i++)
        matrix[i] =
            between(survey, &survey->values[MAX(i / n, i % n)], &survey->values[MIN(i / n, i % n)]);
    assessment->result->shown.uncertainty.covariance = matrix;
    const bool by_board = assessment->stage == STAGE_INTRINSICS;
    if (by_board && rig->camera_count > 1) return;
    for (uint32_t i = 0; i < survey->solved->problem->sets[rig->block_count].count; i++) {
        const uint32_t view = by_board ? rig->boards[i].view : i;
        double *out = assessment->views[view].covariance;
        if (rig->views[view].is_placed)
            covariance_of_block(survey->solved->covariance, (block_ref){rig->block_count, i}, out);
        for (int k = 0; k < TWIST_SIZE * TWIST_SIZE; k++)
            out[k] *= survey->variance;
    }
}

/* Under a loss F mostly measures the outliers. This is Huber's asymptotic variance instead,
 * E[psi^2] / E[psi']^2, times the mean weight, which the covariance already has as a divisor. */
static double robust_variance(const assessment *assessment, const batch *corners)
{
    const rayfit_result *shown = &assessment->result->shown;
    const rayfit_corner_residual *residual = shown->corners;
    double weight = 0, influence = 0, curvature = 0;
    for (const board *board = assessment->rig->boards;
         board < assessment->rig->boards + assessment->rig->board_count; board++) {
        for (uint32_t i = 0; i < board->seen->count; i++, residual++) {
            if (!residual->used) continue;
            const lanes s =
                splat(corners->weight * (board->seen->weights ? board->seen->weights[i] : 1) *
                      residual->error_px * residual->error_px);
            const lanes slope = loss_slope(corners->loss, s);
            weight += slope[0];
            influence += slope[0] * slope[0] * s[0] / 2;
            curvature += slope[0] *
                         (1 + loss_radial_share(
                                  corners->loss, s, slope,
                                  splat(corners->loss.kind == LOSS_HUBER ? 0 : -INFINITY))[0]) /
                         2;
        }
    }
    /* No loss beats least squares on clean noise, though a scale far below the noise seems to. */
    const double least = corners->weight * pow(shown->uncertainty.corner_noise_px, 2) * weight /
                         (double)shown->errors.count;
    return fmax(influence * weight / (curvature * curvature), 0.5 * least);
}

/* sigma^2 = 2F / redundancy over the last stage's solves. A stripe's points count by their weight
 * where they have the default 2/N, since they add only that much to F. */
static double unit_variance(const assessment *assessment, const problem *problem)
{
    const rayfit_result *shown = &assessment->result->shown;
    double cost = 0, redundancy = 0, unknowns = 0;
    for (size_t i = 0; i < shown->stage_count; i++) {
        if (shown->stages[i].stage != stage_names[assessment->stage]) continue;
        cost += shown->stages[i].solve.final_cost;
        unknowns += (double)shown->stages[i].solve.unknowns;
        redundancy +=
            (double)shown->stages[i].solve.residuals - (double)shown->stages[i].solve.unknowns;
    }
    for (const batch *batch = problem->batches; batch < problem->batches + problem->batch_count;
         batch++) {
        if (batch->kind == &stripe_factor && batch->count > 2 &&
            batch->weight == 2.0 / batch->count)
            redundancy -= batch->count - 2;
        for (uint32_t i = 0; batch->weights && batch->kind != &stripe_factor && i < batch->count;
             i++)
            redundancy -= 2 * (batch->weights[batch_row(batch, i)] == 0);
    }
    if (redundancy <= 0) return NAN;
    const batch *first = problem->batches;
    while (first < problem->batches + problem->batch_count - 1 &&
           first->kind != &corner_reprojection)
        first++;
    if (first->kind != &corner_reprojection || first->loss.kind == LOSS_NONE)
        return 2 * cost / redundancy;
    return robust_variance(assessment, first) * (redundancy + unknowns) / redundancy;
}

void measure_uncertainty(const assessment *assessment, const solved_problem *solved)
{
    const rig *rig = assessment->rig;
    result *result = assessment->result;
    survey survey = {
        assessment, solved, unit_variance(assessment, solved->problem),
        .values = NEW(assessment->scratch, free_value, (size_t)rig->block_count * LENS_SIZE_LIMIT)};
    for (uint32_t block = 0; survey.values && block < rig->block_count; block++)
        for (int i = 0; block_is_in_use(rig, block) && i < rig->blocks[block].size; i++)
            survey_value(&survey, block, i);

    rayfit_uncertainty *out = &result->shown.uncertainty;
    const name_list *culprits = survey.undetermined.count ? &survey.undetermined : &survey.at_bound;
    out->free = (rayfit_names){survey.free.count, survey.free.names};
    out->held = (rayfit_names){survey.held.count, survey.held.names};
    out->started = (rayfit_names){survey.started.count, survey.started.names};
    out->culprits = (rayfit_names){culprits->count, culprits->names};
    const char *reason = isnan(survey.variance)                             ? "no_redundancy"
                         : survey.undetermined.count || !solved->covariance ? "rank_deficient"
                         : !result->shown.solve.converged                   ? "not_converged"
                         : survey.at_bound.count                            ? "at_bound"
                                                                            : NULL;
    out->status = reason ? reason : "available";
    if (!reason) fill_covariances(&survey);

    const char *advice = "Add views with the board tilted by 30 degrees or more in different "
                         "directions, across the whole image.";
    if (survey.useless.count)
        result_note(result, RAYFIT_FAILED, "undetermined", "The views do not determine %s. %s",
                    survey.useless.text.text, advice);
    if (survey.weak.count && !survey.useless.count)
        result_note(result, RAYFIT_WEAK, "uncertain", "The views only loosely determine %s. %s",
                    survey.weak.text.text, advice);
    if (survey.at_bound.count)
        result_note(result, RAYFIT_WEAK, "at_bound", "The data pushes %s against a bound.",
                    survey.at_bound.text.text);
}
