/* The covariance that a result states. It starts from each family's own noise, grows where the
 * views disagree by more than that explains, and takes in what a simpler lens model left out. */
#include "assess/assessment.h"
#include "base/small_matrix.h"
#include "factors/pose_prior.h"
#include "factors/stripe.h"
#include "model/constraints.h"
#include "solver/backend/loss.h"

/* In sigmas: how unlikely the views' scatter must be under independent errors. */
#define EVIDENCE 2.6

/* How much counts of the variance that a chosen model's omitted coefficients would add. With all of
 * it, intervals are too wide for lenses that lack them; with none, far too narrow for the others.
 */
#define OMITTED_SHARE 0.15

/* With fewer, the scatter cannot show that a stripe's points err together. */
enum { STRIPES_TO_COMPARE = 6 };

typedef struct family {
    double cost, residuals, batches;
} family;

static bool is_corners(const batch *batch)
{
    return batch->kind != &stripe_factor && batch->kind != &pose_prior_factor;
}

/* Corners and stripes for each camera, then the robot. */
static size_t family_of(const rig *rig, const batch *batch)
{
    if (batch->kind == &pose_prior_factor) return (size_t)2 * rig->camera_count;
    return (size_t)2 * block_camera(batch->blocks[0].set) + !is_corners(batch);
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

static family *sum_families(const assessment *assessment)
{
    const problem *problem = assessment->solved->problem;
    const double *costs =
        covariance_batch_costs(assessment->solved->covariance, assessment->scratch);
    family *families = NEW(assessment->scratch, family, 2 * assessment->rig->camera_count + 1);
    for (uint32_t b = 0; !assessment->scratch->failed && b < problem->batch_count; b++) {
        const batch *batch = &problem->batches[b];
        family *sum = &families[family_of(assessment->rig, batch)];
        sum->cost += costs[b];
        sum->batches++;
        for (uint32_t i = 0; i < batch->count; i++)
            if (!batch->weights || batch->weights[batch_row(batch, i)] > 0)
                sum->residuals += batch->kind->residuals;
    }
    return families;
}

/* A variance that is estimated from few residuals gives intervals with Student's longer tails. */
static double student_factor(double freedoms)
{
    return 1 + 2.5 / freedoms + 6 / (freedoms * freedoms);
}

/* The variance of each batch's weighted residuals. NULL without redundancy. */
static double *batch_noise(assessment *assessment)
{
    const rig *rig = assessment->rig;
    const problem *problem = assessment->solved->problem;
    const family *families = sum_families(assessment);
    double *noise = NEW(assessment->scratch, double, problem->batch_count);
    if (assessment->scratch->failed) return NULL;
    const family *robot = &families[(size_t)2 * rig->camera_count];
    const double of_robot = rig->noise.pixels * rig->noise.pixels;
    family corners = {0};
    double spare = -(double)assessment->solved->unknowns;
    for (const family *own = families; own < robot; own += 2) {
        corners.cost += own[0].cost;
        corners.residuals += own[0].residuals;
        spare += own[0].residuals + fmin(own[1].residuals, 3);
    }
    if (robot->residuals > 0) spare += fmax(robot->residuals - 2 * robot->cost / of_robot, 0);
    if (corners.residuals > 0 && spare < 0.5) return NULL;
    const double gain = corners.residuals / spare * student_factor(spare);
    double robust = NAN;
    assessment->spread.variance =
        corners.residuals > 0 ? 2 * corners.cost * gain / corners.residuals : 0;
    for (uint32_t b = 0; b < problem->batch_count; b++) {
        const batch *batch = &problem->batches[b];
        const family *own = &families[family_of(rig, batch)];
        if (own == robot) {
            noise[b] = of_robot * student_factor(fmax(own->residuals / 2 - 6, 2));
        } else if (!is_corners(batch)) {
            noise[b] = 2 * own->cost / fmax(own->residuals - 3, 1);
            if (own->batches < STRIPES_TO_COMPARE)
                noise[b] *= fmax(own->residuals / own->batches / 2, 1);
        } else if (batch->loss.kind == LOSS_NONE) {
            noise[b] = 2 * own->cost * gain / fmax(own->residuals, 1);
        } else {
            if (isnan(robust)) robust = robust_variance(assessment, batch) * gain;
            noise[b] = assessment->spread.variance = robust;
        }
    }
    return noise;
}

/* How many sigmas a ratio of variances lies above one (Wilson and Hilferty, 1931). */
static double surprise(double ratio, double freedoms)
{
    const double variance = 2 / (9 * freedoms);
    return (cbrt(ratio) - 1 + variance) / sqrt(variance);
}

/* The mean ratio of observed to modelled variance over the independent directions of a block. */
static double block_ratio(const influence *influence, size_t first, int count)
{
    double modelled[LENS_SIZE_LIMIT * LENS_SIZE_LIMIT], observed[LENS_SIZE_LIMIT * LENS_SIZE_LIMIT],
        trace = 0;
    for (int k = 0; k < count * count; k++) {
        const size_t entry = (first + k / count) * influence->size + first + k % count;
        modelled[k] = influence->modelled[entry] * (k % (count + 1) ? 1 : 1 + 1e-9);
        observed[k] = influence->observed[entry];
    }
    if (!small_solve_columns(count, modelled, count, observed)) return 1;
    for (int k = 0; k < count; k++)
        trace += observed[k * (count + 1)];
    return trace / count;
}

/* Gives each column its block's ratio, and tells whether the scatter is beyond chance anywhere. */
static bool compare_scatter(const assessment *assessment, const influence *influence,
                            double freedoms, double *ratios)
{
    const problem *problem = assessment->solved->problem;
    bool is_evident = false;
    for (uint32_t block = 0; block < assessment->rig->block_count; block++) {
        int first = -1, count = 0;
        for (int k = 0; k < set_tangent_size(&problem->sets[block]); k++) {
            const int column =
                covariance_column(assessment->solved->covariance, (block_ref){block, 0}, k);
            if (column < 0) continue;
            if (count++ == 0) first = column;
            const size_t entry = (size_t)column * (influence->size + 1);
            is_evident |= surprise(influence->observed[entry] / influence->modelled[entry],
                                   freedoms) > EVIDENCE;
        }
        const double ratio = count ? block_ratio(influence, (size_t)first, count) : 1;
        is_evident |= count && surprise(ratio, freedoms * count) > EVIDENCE;
        for (int k = 0; k < count; k++)
            ratios[first + k] = fmax(ratio, 1);
    }
    return is_evident;
}

static double count_views(const assessment *assessment)
{
    const solved_problem *solved = assessment->solved;
    bool *is_seen = NEW(assessment->scratch, bool, solved->clusters.count);
    double count = 0;
    for (uint32_t b = 0; is_seen && b < solved->problem->batch_count; b++) {
        count += !is_seen[solved->clusters.of_batch[b]];
        is_seen[solved->clusters.of_batch[b]] = true;
    }
    return count;
}

/* The scatter of a few views is itself rough, so it is blended with the modelled covariance at its
 * own size, and never gives a smaller sigma than that. Returns the largest factor on a sigma. */
static double take_in_scatter(const assessment *assessment, const influence *influence,
                              double *matrix)
{
    const size_t n = influence->size;
    /* Views differ in weight, so they count for less than their number. */
    const double freedoms = 0.7 * (count_views(assessment) - 1), share = freedoms / (freedoms + 3);
    double *ratios = NEW(assessment->scratch, double, n),
           *lifts = NEW(assessment->scratch, double, n), largest = 1;
    if (assessment->scratch->failed || freedoms < 1 ||
        !compare_scatter(assessment, influence, freedoms, ratios))
        return 1;
    for (size_t k = 0; k < n * n; k++)
        matrix[k] = student_factor(freedoms / share) *
                    (share * influence->observed[k] +
                     (1 - share) * sqrt(ratios[k / n] * ratios[k % n]) * influence->modelled[k]);
    for (size_t i = 0; i < n; i++) {
        const double ratio = matrix[i * (n + 1)] / influence->modelled[i * (n + 1)];
        lifts[i] = ratio > 0 && ratio < 1 ? 1 / sqrt(ratio) : 1;
        largest = fmax(largest, sqrt(ratio));
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            matrix[i * n + j] *= lifts[i] * lifts[j];
    return largest;
}

/* Holds each coefficient that only the wider model has, and notes the columns of the others. */
static void hold_omitted(const assessment *assessment, size_t n, double *matrix,
                         bool *is_coefficient, double *row)
{
    const rig *rig = assessment->rig;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        const uint32_t block = camera_block(c, PART_LENS);
        for (int i = FIRST_COEFFICIENT;
             rig->cameras[c].trial_count && i < assessment->solved->widened->blocks[block].size;
             i++) {
            const int column =
                covariance_column(assessment->solved->covariance, (block_ref){block, 0}, i);
            if (column < 0) continue;
            is_coefficient[column] = true;
            if (i < rig->blocks[block].size && !lens_omits(&rig->cameras[c], i)) continue;
            memcpy(row, matrix + column * n, n * sizeof *row);
            for (size_t k = 0; row[column] > 0 && k < n * n; k++)
                matrix[k] -= row[k / n] * row[k % n] / row[column];
        }
    }
}

/* `offset` is the step that is left: to a wider lens model's solution, or to that of freed
 * extrinsics. The coefficients that a model has stand in for those it lacks, so they gain neither.
 */
static double *state_covariance(const assessment *assessment, size_t n, const double *wide,
                                const double *offset)
{
    double *stated = COPY_OF(assessment->scratch, (double *)wide, n * n),
           *row = NEW(assessment->scratch, double, n);
    bool *is_coefficient = NEW(assessment->scratch, bool, n);
    if (assessment->scratch->failed) return NULL;
    hold_omitted(assessment, n, stated, is_coefficient, row);
    for (size_t i = 0, k = 0; i < n; i++)
        for (size_t j = 0; j < n; j++, k++)
            if (!is_coefficient[i] && !is_coefficient[j])
                stated[k] += OMITTED_SHARE * (wide[k] - stated[k]) + offset[i] * offset[j];
    return stated;
}

/* Robot and board may disagree on the metre by too little for a finding, yet by many sigmas. */
static void take_in_scale(const assessment *assessment, size_t n, double *matrix)
{
    const double offset = offset_by_scale(assessment);
    for (uint32_t block = HANDEYE_BLOCK; block <= TARGET_BLOCK; block++) {
        for (int k = 3; k < TWIST_SIZE; k++) {
            const int column =
                covariance_column(assessment->solved->covariance, (block_ref){block, 0}, k);
            if (column >= 0) matrix[column * (n + 1)] += offset * offset / 3;
        }
    }
}

void measure_spread(assessment *assessment)
{
    const solved_problem *solved = assessment->solved;
    assessment->spread = (spread){.variance = solved->covariance ? NAN : 0};
    assessment->result->shown.uncertainty.inflation = 1;
    clusters clusters = solved->clusters;
    clusters.noise = solved->covariance ? batch_noise(assessment) : NULL;
    if (!clusters.noise) return;
    const influence influence = influence_of(solved->covariance, &clusters, assessment->scratch);
    const size_t n = influence.size;
    double *matrix = assessment->scratch->failed
                         ? NULL
                         : COPY_OF(assessment->scratch, influence.modelled, n * n);
    if (!matrix) return;
    assessment->result->shown.uncertainty.inflation =
        take_in_scatter(assessment, &influence, matrix);
    if (assessment->result->shown.handeye.mount) take_in_scale(assessment, n, matrix);
    assessment->spread.stated = state_covariance(assessment, n, matrix, influence.offset);
    small_add_row((int)n, influence.offset, 0, matrix, NULL);
    assessment->spread.size = n;
    assessment->spread.matrix = matrix;
}

double spread_between(const assessment *assessment, uint32_t block, int i, uint32_t other, int j)
{
    const spread *spread = &assessment->spread;
    if (!spread->matrix) return NAN;
    const int row = covariance_column(assessment->solved->covariance, (block_ref){block, 0}, i),
              column = covariance_column(assessment->solved->covariance, (block_ref){other, 0}, j);
    return row < 0 || column < 0 ? 0 : spread->matrix[(size_t)row * spread->size + column];
}

bool widen_lenses(rig *fork)
{
    bool changed = false;
    for (uint32_t c = 0; c < fork->camera_count; c++) {
        rig_camera *camera = &fork->cameras[c];
        const lens_model model = camera->lens.model;
        if (camera->trial_count == 0 || model == LENS_DIVISION || model == LENS_THIN_PRISM)
            continue;
        if (model == LENS_RATIONAL) { /* with k5 and k6 too, nothing would be determined */
            const unsigned k3 = 1U << (FIRST_COEFFICIENT + 4);
            changed |= (camera->omitted & k3) != 0;
            camera->omitted &= ~k3;
            continue;
        }
        changed |= camera->omitted || model != LENS_OPENCV5;
        /* Each has the narrower model's coefficients first. A fisheye gains only tangential ones.
         */
        camera->lens.model = model == LENS_FISHEYE ? LENS_FISHEYE624 : LENS_OPENCV5;
        camera->omitted = 0;
        for (int i = lens_size((lens_type){LENS_FISHEYE});
             model == LENS_FISHEYE && i < lens_size(camera->lens); i++)
            camera->omitted |= (unsigned)(lens_parameter_name(camera->lens, i)[0] != 'p') << i;
        fork->blocks[camera_block(c, PART_LENS)].size = lens_size(camera->lens);
    }
    return changed;
}
