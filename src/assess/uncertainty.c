/* The labelled covariance of a calibration, and the findings that follow from it. */
#include "assess/assessment.h"

#include "lie/sphere.h"
#include "model/constraints.h"

/* Shares of the focal length or of the working distance; radians for rotations. */
#define WEAK_SIGMA 0.02
#define WEAK_OFFSET_SIGMA 0.01 /* of a hand-eye */
#define USELESS_SIGMA 0.2

typedef struct name_list {
    const char **names;
    size_t count;
    short_text text;
    uint32_t first_block;
    bool has_robot;
} name_list;

/* A free value, as a weighted sum of the spread's columns. */
typedef struct free_value {
    int count, columns[3];
    double weights[3];
} free_value;

typedef struct survey {
    const assessment *assessment;
    const covariance *covariance;
    double distance;
    name_list free, held, started, undetermined, at_bound, useless, weak;
    free_value *values;
} survey;

static void add_name(name_list *list, arena *arena, const char *name, uint32_t block)
{
    GROW(arena, list->names, list->count);
    if (arena->failed) return;
    list->has_robot |= block <= TARGET_BLOCK;
    if (list->count == 0 || (list->first_block < FIRST_CAMERA_BLOCK && block >= FIRST_CAMERA_BLOCK))
        list->first_block = block;
    list->names[list->count++] = name;
    list_append(&list->text, name);
}

static void add_term(const survey *survey, free_value *value, uint32_t block, int coordinate,
                     double weight)
{
    const int column = survey->covariance ? covariance_column(survey->covariance,
                                                              (block_ref){block, 0}, coordinate)
                                          : -1;
    if (column < 0) return;
    value->columns[value->count] = column;
    value->weights[value->count++] = weight;
}

static double between(const survey *survey, const free_value *a, const free_value *b)
{
    const spread *spread = &survey->assessment->spread;
    double sum = spread->matrix ? 0 : NAN;
    for (int i = 0; spread->matrix && i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            sum += a->weights[i] * b->weights[j] *
                   spread->stated[(size_t)a->columns[i] * spread->size + b->columns[j]];
    return sum;
}

static bool is_coefficient(const rig *rig, uint32_t block, int index)
{
    return block_is(block, PART_LENS) &&
           lens_parameter_is(rig->cameras[block_camera(block)].lens, index, "distortion");
}

static free_value value_of(const survey *survey, uint32_t block, int index)
{
    const rig *rig = survey->assessment->rig;
    free_value value = {0};
    if (block_is(block, PART_NORMAL)) {
        double basis[2][3];
        sphere_basis(rig->blocks[block].values, basis);
        for (int k = 0; k < 2; k++)
            add_term(survey, &value, block, k, basis[k][index]);
        return value;
    }
    add_term(survey, &value, block, index, 1);

    return value;
}

/* A sigma on the scale of the limits; 0 for parameters that have none. */
static double sigma_share(const survey *survey, uint32_t block, int index, double sigma)
{
    if (block_is(block, PART_LENS))
        return index <= CY ? sigma / fabs(survey->assessment->rig->blocks[block].values[FX])
                           : 0 * sigma;
    return sigma / (block == BEND_BLOCK || block_is(block, PART_DISTANCE) || index >= 3
                        ? survey->distance
                        : 1);
}

/* A sigma that was raised above what the views' geometry gives must be twice as large to fail. A
 * long lens's principal point can be lost while it is a small angle, and the cost is then far from
 * quadratic. */
static rayfit_verdict judge_sigma(const survey *survey, uint32_t block, int index, double sigma)
{
    const rig *rig = survey->assessment->rig;
    const block_ref ref = {block, 0};
    const double plain = block_is(block, PART_NORMAL) || survey->assessment->spread.variance == 0
                             ? sigma
                             : sqrt(survey->assessment->spread.variance *
                                    covariance_between(survey->covariance, ref, index, ref, index));
    if (isnan(sigma) ||
        sigma_share(survey, block, index, fmax(fmin(plain, sigma), sigma / 2)) > USELESS_SIGMA)
        return RAYFIT_FAILED;
    const bool is_lost =
        block_is(block, PART_LENS) && (index == CX || index == CY) &&
        sigma > WEAK_SIGMA * image_diagonal(rig->cameras[block_camera(block)].size);
    const double limit = block <= TARGET_BLOCK && index >= 3 ? WEAK_OFFSET_SIGMA : WEAK_SIGMA;
    return sigma_share(survey, block, index, sigma) > limit || is_lost ? RAYFIT_WEAK : RAYFIT_GOOD;
}

static void survey_value(survey *survey, uint32_t block, int index)
{
    const assessment *assessment = survey->assessment;
    const rig *rig = assessment->rig;
    arena *arena = &assessment->result->memory;
    const rig_camera *owner =
        block < FIRST_CAMERA_BLOCK ? NULL : &rig->cameras[block_camera(block)];
    const char *name = arena_format(arena, "%s%s%s", owner ? owner->name : "", owner ? "." : "",
                                    parameter_name(rig, block, index).text);
    if (!name) return;
    if (rig->blocks[block].is_given[index]) add_name(&survey->started, arena, name, block);
    const covariance *covariance = survey->covariance;
    const block_ref ref = {block, 0};
    const bool is_normal = block_is(block, PART_NORMAL);
    const int first = is_normal ? 0 : index, last = is_normal ? 1 : index;
    if (set_is_fixed(&assessment->solved->problem->sets[block], 0, first) ||
        (owner && block_is(block, PART_LENS) && lens_omits(owner, index)) ||
        (covariance && !covariance_covers(covariance, ref))) {
        add_name(&survey->held, arena, name, block);
        return;
    }
    const free_value value = survey->values[survey->free.count] = value_of(survey, block, index);
    add_name(&survey->free, arena, name, block);
    const double sigma = sqrt(between(survey, &value, &value));
    const bool at_bound = covariance && covariance_is_at_bound(covariance, ref, first);
    if (block_is(block, PART_LENS))
        assessment->cameras[block_camera(block)].sigma[index] = at_bound ? NAN : sigma;
    if (block == BEND_BLOCK) assessment->result->shown.bend_sigma_m[index] = sigma;
    if (at_bound) {
        add_name(&survey->at_bound, arena, name, block);
        return;
    }
    const bool is_free_direction = !covariance ||
                                   covariance_is_undetermined(covariance, ref, first) ||
                                   covariance_is_undetermined(covariance, ref, last);
    if (is_free_direction) add_name(&survey->undetermined, arena, name, block);
    /* Distortion coefficients may trade against each other freely without changing the lens. */
    const rayfit_verdict verdict = is_coefficient(rig, block, index)
                                       ? (is_free_direction ? RAYFIT_WEAK : RAYFIT_GOOD)
                                   : is_free_direction ? RAYFIT_FAILED
                                                       : judge_sigma(survey, block, index, sigma);
    if (verdict != RAYFIT_GOOD)
        add_name(verdict == RAYFIT_WEAK ? &survey->weak : &survey->useless, arena, name, block);
}

/* A change of the rotation vector turns the pose by its left Jacobian, about the first frame's
 * axes. */
static rayfit_pose_sigma pose_sigma(const survey *survey, uint32_t block)
{
    rayfit_pose_sigma out;
    double jacobian[9];
    rotation_left_jacobian(survey->assessment->rig->blocks[block].values, jacobian);
    for (int axis = 0; axis < 3; axis++) {
        free_value turn = {0}, shift = {0};
        for (int k = 0; k < 3; k++)
            add_term(survey, &turn, block, k, jacobian[3 * axis + k]);
        add_term(survey, &shift, block, 3 + axis, 1);
        out.rotation_deg[axis] = sqrt(between(survey, &turn, &turn)) * 180 / M_PI;
        out.translation_mm[axis] = 1e3 * sqrt(between(survey, &shift, &shift));
    }
    return out;
}

static void fill_pose_sigmas(const survey *survey)
{
    const assessment *assessment = survey->assessment;
    for (uint32_t c = 0; c < assessment->rig->camera_count; c++)
        assessment->cameras[c].cam_from_rig_sigma =
            pose_sigma(survey, camera_block(c, PART_EXTRINSICS));
    assessment->result->shown.handeye.rig_sigma = pose_sigma(survey, HANDEYE_BLOCK);
    assessment->result->shown.handeye.target_sigma = pose_sigma(survey, TARGET_BLOCK);
}

static void fill_covariances(const survey *survey)
{
    const assessment *assessment = survey->assessment;
    const rig *rig = assessment->rig;
    const size_t n = survey->free.count;
    double *matrix = NEW(&assessment->result->memory, double, n *n),
           *correlation = NEW(&assessment->result->memory, double, n *n);
    for (size_t i = 0; correlation && i < n * n; i++)
        matrix[i] =
            between(survey, &survey->values[MAX(i / n, i % n)], &survey->values[MIN(i / n, i % n)]);
    for (size_t i = 0; correlation && i < n * n; i++)
        correlation[i] =
            i % (n + 1) ? matrix[i] / sqrt(matrix[i / n * (n + 1)] * matrix[i % n * (n + 1)]) : 1;
    assessment->result->shown.uncertainty.covariance = matrix;
    assessment->result->shown.uncertainty.correlation = correlation;
    const bool by_board = assessment->stage == STAGE_INTRINSICS;
    if (by_board && rig->camera_count > 1) return;
    for (uint32_t i = 0; i < assessment->solved->problem->sets[rig->block_count].count; i++) {
        const uint32_t view = by_board ? rig->boards[i].view : i;
        double *out = assessment->views[view].covariance;
        if (rig->views[view].is_placed && assessment->views[view].errors.count)
            covariance_of_block(survey->covariance, (block_ref){rig->block_count, i}, out);
        for (int k = 0; k < TWIST_SIZE * TWIST_SIZE; k++)
            out[k] *= assessment->spread.variance;
    }
}

static void note_loose(const assessment *assessment, const name_list *list, rayfit_verdict verdict)
{
    const uint32_t block = list->first_block;
    short_text advice = {""};
    if (block_is(block, PART_LENS)) advice = advise_view(assessment, block_camera(block), false);
    result_note(assessment->result, verdict,
                verdict == RAYFIT_FAILED ? "undetermined" : "uncertain",
                "The views %s determine %s.%s%s%s%s%s",
                verdict == RAYFIT_FAILED ? "do not" : "only loosely", list->text.text,
                advice.text[0] ? " " : "", advice.text,
                block_is(block, PART_EXTRINSICS)
                    ? " Add views that the cameras see together, near and tilted."
                : block_is(block, PART_NORMAL) || block_is(block, PART_DISTANCE)
                    ? " Add stripes with the board nearer and farther."
                : block == BEND_BLOCK ? " Set bend to off."
                                      : "",
                list->has_robot ? " " : "", list->has_robot ? advise_motion(assessment).text : "");
}

void measure_uncertainty(const assessment *assessment)
{
    const rig *rig = assessment->rig;
    result *result = assessment->result;
    survey survey = {
        assessment, assessment->solved->covariance, working_distance(rig),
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
    const char *reason = isnan(assessment->spread.variance) ? "no_redundancy"
                         : survey.undetermined.count || !assessment->spread.matrix
                             ? "rank_deficient"
                         : !result->shown.solve.converged ? "not_converged"
                         : survey.at_bound.count          ? "at_bound"
                                                          : NULL;
    out->status = reason ? reason : "available";
    if (!reason) fill_covariances(&survey);
    if (assessment->spread.matrix) fill_pose_sigmas(&survey);

    if (survey.useless.count) note_loose(assessment, &survey.useless, RAYFIT_FAILED);
    if (survey.weak.count && result->shown.verdict != RAYFIT_FAILED)
        note_loose(assessment, &survey.weak, RAYFIT_WEAK);
    if (survey.at_bound.count)
        result_note(result, RAYFIT_WEAK, "at_bound", "The data pushes %s against a bound.",
                    survey.at_bound.text.text);
}
