/* The coarse system P' S P, always in double precision: it is what is left of S after nearly all of
 * it cancels. */
#include "solver/linear/schur.h"

#include "base/intern.h"

/* A cluster's similarities need not be independent, as where it has one camera. */
#define SINGLE_REGULARISATION 1e-9
#define DOUBLE_REGULARISATION 1e-13

/* The twists on the left of cam_from_world by which the world turns about `centre`, shifts, and
 * grows from there. */
static void find_modes(const pose *cam_from_world, const double centre[3],
                       double twists[MODES][TWIST_SIZE])
{
    double local[3];
    pose_apply(cam_from_world, centre, local);
    memset(twists, 0, MODES * sizeof *twists);
    for (int k = 0; k < 3; k++) {
        rotation_apply(cam_from_world->rotation, (double[]){k == 0, k == 1, k == 2}, twists[k]);
        cross3(local, twists[k], twists[k] + 3);
        memcpy(twists[3 + k] + 3, twists[k], sizeof local);
    }
    memcpy(twists[6] + 3, local, sizeof local);
}

void coarse_begin(equations *equations)
{
    const layout *layout = &equations->layout;
    const coarse_level *self = &equations->coarse;
    for (uint32_t k = 0; k < layout->kept_count; k++) {
        if (self->of_kept[k] == NOT_FOUND) continue;
        const kept_block *block = &layout->kept[k];
        const pose cam_from_world = pose_load(equations->state + block->value);
        double twists[MODES][TWIST_SIZE];
        find_modes(&cam_from_world, self->centres[self->of_kept[k]], twists);
        mode_row *row = self->modes + block->first_column;
        for (int i = 0; i < TWIST_SIZE; i++) {
            if (set_is_fixed(&layout->problem->sets[block->ref.set], block->ref.index, i)) continue;
            for (int mode = 0; mode < MODES; mode++) /* exact in either precision */
                (*row)[mode] = (float)twists[mode][i];
            row++;
        }
    }
    equations->schur->spread_modes(equations);
    memset(self->sums, 0, self->factor.value_count * sizeof *self->sums);
}

/* The block between two clusters += share a b'. */
static void add_outer(const coarse_level *self, double *values, uint32_t cluster, double share,
                      const double *a, const double *b)
{
    size_t stride = 0;
    values += cholesky_locate(&self->factor, cluster, cluster, &stride);
    for (int c = 0; c < MODES; c++)
        for (int r = c; r < MODES; r++)
            values[c * stride + r] += share * a[r] * b[c];
}

static void subtract_chunks(const equations *equations)
{
    const coarse_level *self = &equations->coarse;
    for (uint32_t chunk = 0; chunk < equations->layout.chunk_count; chunk++) {
        const uint32_t *clusters = self->of_chunk.items + self->of_chunk.begin[chunk],
                       count = self->of_chunk.begin[chunk + 1] - self->of_chunk.begin[chunk];
        const double *block = self->blocks + self->chunk_block[chunk];
        for (uint32_t a = 0; a < count; a++) {
            for (uint32_t b = 0; b <= a; b++, block += COARSE_BLOCK) {
                size_t steps[2];
                double *out = self->sums + cholesky_locate_either(&self->factor, clusters[a],
                                                                  clusters[b], steps);
                for (int c = 0; c < MODES; c++)
                    for (int r = 0; r < MODES; r++)
                        out[r * steps[0] + c * steps[1]] -= block[c * MODE_STRIDE + r];
            }
        }
    }
}

/* Leaving out what an edge of a pose graph puts between two clusters keeps the sum definite. */
void coarse_finish(equations *equations)
{
    const layout *layout = &equations->layout;
    const coarse_level *self = &equations->coarse;
    subtract_chunks(equations);
    for (const station *at = layout->stations; at < layout->stations + layout->station_count;
         at++) {
        const double *gram = station_record(equations, at).gram;
        for (uint32_t i = 0; i < at->width; i++) {
            const uint32_t cluster = self->of_column[at->columns[i]];
            if (cluster == NOT_FOUND) continue;
            mode_row product = {0};
            for (uint32_t j = 0; j < at->width; j++)
                for (int mode = 0; self->of_column[at->columns[j]] == cluster && mode < MODE_STRIDE;
                     mode++)
                    product[mode] +=
                        gram[symmetric_index(i, j)] * self->modes[at->columns[j]][mode];
            add_outer(self, self->sums, cluster, 1, self->modes[at->columns[i]], product);
        }
    }
    team_sum(equations->team, self->sums, self->factor.value_count);
}

static bool factorize_with(equations *equations, double regularisation)
{
    const coarse_level *self = &equations->coarse;
    double *values = self->factor.values, *diagonal = self->vector;
    memcpy(values, self->sums, self->factor.value_count * sizeof *values);
    memset(diagonal, 0, self->factor.size * sizeof *diagonal);
    for (uint32_t c = 0; c < equations->layout.column_count; c++) {
        const uint32_t cluster = self->of_column[c];
        if (cluster == NOT_FOUND) continue;
        add_outer(self, values, cluster, equations->damping[c], self->modes[c], self->modes[c]);
        for (int mode = 0; mode < MODES; mode++)
            diagonal[MODES * cluster + mode] +=
                equations->diagonal[c] * self->modes[c][mode] * self->modes[c][mode];
    }
    for (uint32_t cluster = 0; cluster < self->cluster_count; cluster++) {
        size_t stride = 0;
        double *block = values + cholesky_locate(&self->factor, cluster, cluster, &stride);
        for (int mode = 0; mode < MODES; mode++, diagonal++)
            block[mode * (stride + 1)] += *diagonal > 0 ? regularisation * *diagonal : 1;
    }
    return ISA_PICK(cholesky_double, equations->isa)->factorize(&self->factor, equations->pool);
}

void coarse_factorize(equations *equations)
{
    const double least =
        equations->single_precision ? SINGLE_REGULARISATION : DOUBLE_REGULARISATION;
    equations->coarse.is_factored =
        factorize_with(equations, least) || factorize_with(equations, 1e3 * least);
}

void coarse_correct(const equations *equations, const double *residual, double *out)
{
    const coarse_level *self = &equations->coarse;
    const uint32_t columns = equations->layout.column_count;
    memset(self->vector, 0, (self->factor.size + 1) * sizeof *self->vector);
    /* The last mode is followed by a zero, which meets the next cluster's first value harmlessly.
     */
    for (uint32_t c = 0; c < columns;) {
        const uint32_t cluster = self->of_column[c];
        lanes sums[2] = {0};
        for (; c < columns && self->of_column[c] == cluster; c++)
            for (int half = 0; half < 2; half++)
                sums[half] += *(const lanes *)(self->modes[c] + half * LANES) * residual[c];
        for (int half = 0; cluster != NOT_FOUND && half < 2; half++)
            *(lanes *)(self->vector + MODES * cluster + half * LANES) += sums[half];
    }
    ISA_PICK(cholesky_double, equations->isa)->solve(&self->factor, self->vector, self->vector);
    for (uint32_t c = 0; c < columns; c++) {
        if (self->of_column[c] == NOT_FOUND) continue;
        const lanes *modes = (const lanes *)self->modes[c],
                    *values = (const lanes *)(self->vector + MODES * self->of_column[c]);
        out[c] += lanes_sum(modes[0] * values[0] + modes[1] * values[1]);
    }
}
