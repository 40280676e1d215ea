#include "adjust/uncertainty.h"

enum { K = PRODUCT_COLUMNS };

static uint32_t part_of(const bundle *self, block_ref block)
{
    return (block.set == POINT_SET ? self->point_part : self->frame_part)[block.index];
}

static int size_of(block_ref block)
{
    return block.set == POINT_SET ? 3 : TWIST_SIZE;
}

static part_gauge list_motions(const bundle *self, const part *part)
{
    part_gauge out = {0};
    part_centre(self->scene, part, out.centre);
    if (part->turns == 1) memcpy(out.motions[out.count++], part->axis, sizeof part->axis);
    for (int k = 0; k < 7; k++)
        if (k < 3 ? part->turns == 3 : k < 6 ? part->shifts : part->scales)
            out.motions[out.count++][k] = 1;
    return out;
}

/* A block's rows of N. */
static void motion_rows(const bundle *self, const part_gauge *gauge, block_ref block,
                        product_row *rows)
{
    const bool is_point = block.set == POINT_SET;
    const pose *frame = is_point ? NULL : &scene_frames(self->scene)[block.index];
    const pose place = is_point ? POSE_IDENTITY : pose_inverse(*frame);
    double arm[3], step[TWIST_SIZE];
    add_scaled3(is_point ? point_at(self->scene, block.index) : place.translation, -1,
                gauge->centre, arm);
    memset(rows, 0, size_of(block) * sizeof *rows);
    for (int k = 0; k < gauge->count; k++) {
        const double *motion = gauge->motions[k];
        cross3(motion, arm, step);
        add_scaled3(step, 1, motion + 3, step);
        add_scaled3(step, motion[6], arm, step);
        if (!is_point) {
            rotation_apply(frame->rotation, step, step + 3);
            rotation_apply(frame->rotation, motion, step);
        }
        for (int i = 0; i < size_of(block); i++)
            rows[i][k] = is_point ? step[i] : -step[i];
    }
}

typedef struct constraint_rows {
    product_row *of[POSE_SET + 1];
    size_t counts[POSE_SET + 1];
} constraint_rows;

static product_row *rows_of(product_row *const *by_set, block_ref block)
{
    return by_set[block.set] + (size_t)block.index * size_of(block);
}

/* The first frame stays, and so does the yardstick's length. */
static void fixed_constraints(const bundle *self, uint32_t number, const part_gauge *gauge,
                              const constraint_rows *w)
{
    const part *part = &self->parts[number];
    const block_ref first = {POSE_SET, part->first_frame};
    product_row *rows = rows_of(w->of, first);
    motion_rows(self, gauge, first, rows);
    for (int i = 3; i < TWIST_SIZE; i++)
        for (int k = 0; k < K; k++)
            if (k < part->turns || (part->scales && k == gauge->count - 1)) rows[i][k] = 0;
    const yardstick stick =
        part->scales ? part_yardstick(self, number) : (yardstick){RAYFIT_NONE, RAYFIT_NONE};
    double axis[3];
    rotation_apply(pose_inverse(scene_frames(self->scene)[first.index]).rotation,
                   (double[]){0, 0, 1}, axis);
    product_row second[TWIST_SIZE];
    if (stick.frame != RAYFIT_NONE)
        motion_rows(self, gauge, (block_ref){POSE_SET, stick.frame}, second);
    for (int i = 0; i < 3; i++) {
        if (stick.point < FOREIGN_POINT)
            rows_of(w->of, (block_ref){POINT_SET, stick.point})[i][gauge->count - 1] = axis[i];
        if (stick.frame != RAYFIT_NONE)
            rows_of(w->of, (block_ref){POSE_SET, stick.frame})[3 + i][gauge->count - 1] =
                second[3 + i][gauge->count - 1];
    }
}

/* The sound points do not move as a whole. Without enough of them, the frames do not. */
static void least_trace_constraints(const bundle *self, uint32_t part, const part_gauge *gauge,
                                    const constraint_rows *w)
{
    size_t sound = 0;
    for (block_ref block = {POINT_SET, 0}; block.index < w->counts[POINT_SET]; block.index++) {
        if (part_of(self, block) != part || self->roles[block.index] == POINT_CARRIED ||
            self->roles[block.index] == POINT_WEAK)
            continue;
        motion_rows(self, gauge, block, rows_of(w->of, block));
        sound++;
    }
    sound = team_count(self->settings.team, sound);
    for (block_ref block = {POSE_SET, 0}; sound < 4 && block.index < w->counts[POSE_SET];
         block.index++)
        if (part_of(self, block) == part) motion_rows(self, gauge, block, rows_of(w->of, block));
}

static void add_outer(int rows, const product_row *a, const product_row *b, double sum[K][K])
{
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < K; i++)
            for (int j = 0; j < K; j++)
                sum[i][j] += a[r][i] * b[r][j];
}

/* Replaces the motions by those mixtures of them for which W' N = I. */
static bool normalise(part_gauge *gauge, double wn[K][K])
{
    const int n = gauge->count;
    /* Gauss-Jordan on the columns of W' N, which is triangular or positive definite. */
    for (int c = 0; c < n; c++) {
        const double pivot = wn[c][c];
        if (!(fabs(pivot) > 0)) return false;
        for (int i = 0; i < n; i++)
            wn[i][c] /= pivot;
        for (int i = 0; i < 7; i++)
            gauge->motions[c][i] /= pivot;
        for (int j = 0; j < n; j++) {
            if (j == c) continue;
            const double factor = wn[c][j];
            for (int i = 0; i < n; i++)
                wn[i][j] -= factor * wn[i][c];
            for (int i = 0; i < 7; i++)
                gauge->motions[j][i] -= factor * gauge->motions[c][i];
        }
    }
    return true;
}

static bool transform_part(scene_covariance *self, uint32_t part, bool is_fixed_gauge,
                           arena *scratch)
{
    const bundle *bundle = self->bundle;
    part_gauge *gauge = &self->gauges[part];
    constraint_rows w = {.counts = {bundle->scene->point_count, scene_frame_count(bundle->scene)}};
    product_row **product =
        NEW(scratch, product_row *, FIRST_LENS_SET + bundle->scene->camera_count);
    for (uint32_t set = POINT_SET; set <= POSE_SET; set++)
        w.of[set] = NEW(scratch, product_row, w.counts[set] * size_of((block_ref){set}));
    if (scratch->failed) return false;
    (is_fixed_gauge ? fixed_constraints : least_trace_constraints)(bundle, part, gauge, &w);
    for (uint32_t set = POINT_SET; set <= POSE_SET; set++)
        product[set] = arena_copy(scratch, w.of[set], w.counts[set] * size_of((block_ref){set}),
                                  sizeof(product_row));
    if (scratch->failed || !covariance_multiply(self->held, product))
        return !(scratch->failed = true);

    double wn[K][K] = {0};
    for (uint32_t set = POINT_SET; set <= POSE_SET; set++) {
        for (block_ref block = {set, 0}; block.index < w.counts[set]; block.index++) {
            if (part_of(bundle, block) != part) continue;
            product_row motions[TWIST_SIZE];
            motion_rows(bundle, gauge, block, motions);
            const int rows =
                set == POINT_SET || team_leads(bundle->settings.team) ? size_of(block) : 0;
            add_outer(rows, rows_of(w.of, block), motions, wn);
            add_outer(rows, rows_of(w.of, block), rows_of(product, block), gauge->middle);
            memcpy(rows_of(self->products, block), rows_of(product, block),
                   size_of(block) * sizeof(product_row));
        }
    }
    team_sum(bundle->settings.team, (double *)wn, (size_t)K * K);
    team_sum(bundle->settings.team, (double *)gauge->middle, (size_t)K * K);
    return normalise(gauge, wn);
}

bool scene_covariance_create(scene_covariance *out, const bundle *bundle, solver *solver,
                             bool is_fixed_gauge)
{
    arena *memory = bundle->arena;
    const double sigma = bundle->result->shown.analysis.sigma_px;
    *out = (scene_covariance){
        bundle,
        covariance_create(solver, memory),
        NEW(memory, part_gauge, bundle->part_count),
        {NEW(memory, product_row, 3 * bundle->scene->point_count),
         NEW(memory, product_row, TWIST_SIZE * scene_frame_count(bundle->scene))},
        sigma * sigma};
    bool is_done = out->held && !memory->failed;
    for (uint32_t k = 0; is_done && k < bundle->part_count; k++) {
        arena scratch = {0};
        out->gauges[k] = list_motions(bundle, &bundle->parts[k]);
        if (out->gauges[k].count) is_done = transform_part(out, k, is_fixed_gauge, &scratch);
        memory->failed |= scratch.failed;
        arena_release(&scratch);
    }
    return is_done;
}

void scene_covariance_between(const scene_covariance *self, block_ref a, block_ref b, double *out)
{
    const int n = size_of(a);
    if (a.index == b.index) covariance_of_block(self->held, a, out);
    for (int k = 0; a.index != b.index && k < n * n; k++)
        out[k] = covariance_between(self->held, a, k / n, b, k % n);
    const part_gauge *gauge = &self->gauges[part_of(self->bundle, a)];
    product_row left[TWIST_SIZE], right[TWIST_SIZE];
    motion_rows(self->bundle, gauge, a, left);
    motion_rows(self->bundle, gauge, b, right);
    const product_row *left_product = rows_of(self->products, a),
                      *right_product = rows_of(self->products, b);
    for (int i = 0; i < n; i++) {
        product_row through = {0};
        for (int k = 0; k < K; k++)
            for (int m = 0; m < K; m++)
                through[m] += left[i][k] * gauge->middle[k][m];
        for (int j = 0; j < n; j++) {
            double sum = out[i * n + j];
            for (int k = 0; k < K; k++)
                sum += (through[k] - left_product[i][k]) * right[j][k] -
                       left[i][k] * right_product[j][k];
            out[i * n + j] = self->variance * sum;
        }
    }
}
