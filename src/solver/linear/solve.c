/* From the current point to the reduced system's step. */
#include "solver/linear/pcg.h"
#include "solver/linear/schur.h"

#include <sched.h>

/* In single precision S is off by about 1e-7 of its diagonal, so the kept blocks need at least this
 * much damping. A step is tight while that floor holds back only a small share of its decrease. */
#define FIRST_DAMPING_FLOOR 3e-7
#define LAST_DAMPING_FLOOR 1e-5
#define TIGHT_SHARE 0.05

/* PCG needs that floor for its preconditioner. In its products the rounding averages out. */
#define PCG_SHARE_OF_FLOOR 0.01

/* Of a column's first squared norm. */
#define LOST_SHARE 1e-16

static void eliminate_chunk(void *context, size_t task, int number)
{
    equations *equations = context;
    const uint32_t own = (uint32_t)task;
    const chunk *chunk = &equations->layout.chunks[own];
    worker *worker = &equations->workers[number];
    /* Couplings of single factors are too many to keep, so a rejected step evaluates them again. */
    const bool current = equations->is_linearized && !equations->layout.links_each_factor;

    equations->backend->linearize(&worker->evaluator, chunk, equations->state, worker->run_records,
                                  current, &worker->sums);
    equations->chunk_results[own].decrement =
        chunk->blocks ? equations->schur->eliminate(equations, chunk, worker) : 0;
    if (equations->coarse.cluster_count) equations->schur->project_chunk(equations, own, worker);
}

static void add_to(double *sum, const double *term, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += term[i];
}

static void add_row_part(equations *equations, const row_part *row, worker *worker)
{
    const layout *layout = &equations->layout;

    const station *station = &layout->stations[row->station];
    const gram_record sum = station_record(equations, station);
    if (row->turn == 0)
        memset(sum.gradient, 0, gram_record_size((int)station->width) * sizeof(double));
    for (uint32_t r = row->first_run; r < row->first_run + row->runs; r++) {
        const run *run = &layout->runs[layout->station_runs.items[r]];
        const gram_record term = gram_record_at(worker->run_records + run->record,
                                                layout->groups[run->group].column_count);
        add_to(sum.gradient, term.gradient, station->width);
        add_to(sum.correction, term.correction, station->width);
        add_to(sum.gram, term.gram, triangle(station->width));
    }
    if (layout->eliminated_count) equations->schur->multiply_pairs(equations, row, worker);
}

static void sum_station(void *context, size_t task, int worker)
{
    equations *equations = context;
    add_row_part(equations, &equations->layout.waves->rows[task], &equations->workers[worker]);
}

/* One thread makes a wave's Z and uses it up, so that it never leaves that core's caches. Waves add
 * to a row in turn, which keeps the bits the same. An earlier wave has always been begun. */
static void pass_wave(void *context, size_t task, int number)
{
    equations *equations = context;
    const wave *wave = &equations->layout.waves[task];
    worker *worker = &equations->workers[number];
    worker->first_link = wave->first_link;
    for (uint32_t c = 0; c < wave->chunks; c++)
        eliminate_chunk(equations, wave->first_chunk + c, number);
    for (const row_part *row = wave->rows; row < wave->rows + wave->row_count; row++) {
        atomic_uint *turn = &equations->turns[row->station];
        while (atomic_load_explicit(turn, memory_order_acquire) != row->turn)
            sched_yield();
        add_row_part(equations, row, worker);
        atomic_store_explicit(turn, row->turn + 1, memory_order_release);
    }
}

static void eliminate_all(equations *equations)
{
    const layout *layout = &equations->layout;
    if (layout->streams) {
        for (uint32_t s = 0; s < layout->station_count; s++)
            atomic_store_explicit(&equations->turns[s], 0, memory_order_relaxed);
        pool_run(equations->pool, layout->wave_count, pass_wave, equations);
    } else if (layout->wave_count) {
        pool_run(equations->pool, layout->chunk_count, eliminate_chunk, equations);
        pool_run(equations->pool, layout->waves->row_count, sum_station, equations);
    }
}

static void hold_at_bounds(equations *equations)
{
    const layout *layout = &equations->layout;
    for (const kept_block *block = layout->kept; block < layout->kept + layout->kept_count;
         block++) {
        const block_set *set = &layout->problem->sets[block->ref.set];
        uint32_t column = block->first_column;
        for (int k = 0; set->lower && block->width && k < set_tangent_size(set); k++) {
            if (set_is_fixed(set, block->ref.index, k)) continue;
            equations->held[column] =
                set_presses_bound(set, block->ref.index, k, equations->state + block->value,
                                  equations->blocked + block->value, equations->gradient[column]);
            if (equations->held[column]) equations->right[column] = 0;
            column++;
        }
    }
}

static void gather_vectors(equations *equations)
{
    const layout *layout = &equations->layout;
    memset(equations->gradient, 0, (size_t)3 * layout->column_count * sizeof(double));
    for (const station *station = layout->stations;
         station < layout->stations + layout->station_count; station++) {
        const gram_record sums = station_record(equations, station);
        for (uint32_t i = 0; i < station->width; i++) {
            equations->gradient[station->columns[i]] += sums.gradient[i];
            equations->diagonal[station->columns[i]] += sums.gram[triangle(i) + i];
            equations->right[station->columns[i]] += sums.correction[i] - sums.gradient[i];
        }
    }
    team_sum(equations->team, equations->gradient, (size_t)3 * layout->column_count);
    equations->lost_column = NO_COLUMN;
    for (uint32_t c = 0; c < layout->column_count; c++) {
        double *diagonal = &equations->diagonal[c], *scale = &equations->scales[c];
        if (!equations->has_scales) *scale = (1 + sqrt(*diagonal)) * (1 + sqrt(*diagonal));
        if (*diagonal < LOST_SHARE * (*scale - 1)) equations->lost_column = (int)c;
        *diagonal = fmin(fmax(*diagonal, DIAGONAL_FLOOR * *scale), DIAGONAL_CEILING * *scale);
    }
    hold_at_bounds(equations);
}

static void reduce(equations *equations)
{
    const bool single = equations->single_precision;
    equations->schur =
        single ? ISA_PICK(schur_single, equations->isa) : ISA_PICK(schur_double, equations->isa);
    equations->cholesky = single ? ISA_PICK(cholesky_single, equations->isa)
                                 : ISA_PICK(cholesky_double, equations->isa);
    for (int i = 0; i < pool_size(equations->pool); i++)
        equations->workers[i].evaluator.curvature_floor = equations->curvature_floor;
    const bool has_coarse = equations->coarse.cluster_count;
    if (has_coarse) coarse_begin(equations);
    eliminate_all(equations);
    if (has_coarse) coarse_finish(equations);
    gather_vectors(equations);
    equations->is_linearized = equations->has_scales = true;
}

static void assemble_station(void *context, size_t task, int worker)
{
    (void)worker;
    equations *equations = context;
    equations->schur->assemble(equations, equations->layout.station_count - 1 - (uint32_t)task);
}

static void assemble(equations *equations)
{
    equations->cholesky->clear(&equations->factor, equations->pool);
    pool_run(equations->layout.stations_share_nodes ? NULL : equations->pool,
             equations->layout.station_count, assemble_station, equations);
    team_reduce(equations->team, equations->factor.values, equations->factor.value_count,
                equations->single_precision ? RAYFIT_SUM_OF_FLOATS : RAYFIT_SUM_OF_DOUBLES);
}

void equations_assemble(equations *equations, double lambda)
{
    equations->lambda = lambda;
    reduce(equations);
    assemble(equations);
}

static bool solve_reduced(equations *equations, double floor)
{
    const layout *layout = &equations->layout;
    const double lambda =
        MAX(equations->lambda, floor * (is_iterative(equations) ? PCG_SHARE_OF_FLOOR : 1));
    for (uint32_t c = 0; c < layout->column_count; c++)
        equations->damping[c] = lambda * equations->diagonal[c];
    assemble(equations);
    equations->schur->add_damping(equations, MAX(equations->lambda, floor));
    if (!equations->cholesky->factorize(&equations->factor, equations->pool)) return false;
    if (equations->coarse.cluster_count) coarse_factorize(equations);
    if (is_iterative(equations)) return pcg_solve(equations);
    equations->cholesky->solve(&equations->factor, equations->right, equations->step);
    for (uint32_t c = 0; c < layout->column_count; c++)
        if (equations->held[c]) equations->step[c] = 0;
    return true;
}

static bool solve_in_single(equations *equations)
{
    for (equations->damping_floor = MAX(equations->damping_floor, FIRST_DAMPING_FLOOR);
         equations->damping_floor <= LAST_DAMPING_FLOOR; equations->damping_floor *= 4) {
        if (solve_reduced(equations, equations->damping_floor)) return true;
        equations->damping_floor = MAX(equations->damping_floor, equations->lambda);
    }
    return false;
}

bool equations_solve(equations *equations, double lambda, double *decrement)
{
    equations->lambda = lambda;
    reduce(equations);
    if (equations->single_precision && !solve_in_single(equations)) {
        equations->single_precision = false;
        reduce(equations);
    }
    if (!equations->single_precision && !solve_reduced(equations, 0)) return false;

    double sum = 0, held_back = 0;
    for (uint32_t c = 0; c < equations->layout.chunk_count; c++)
        sum += equations->chunk_results[c].decrement;
    sum = team_total(equations->team, sum);
    for (uint32_t c = 0; c < equations->layout.column_count; c++) {
        const double step = equations->step[c];
        sum += equations->right[c] * step;
        held_back += (equations->damping[c] - lambda * equations->diagonal[c]) * step * step;
    }
    const bool floor_shows = equations->single_precision && held_back > TIGHT_SHARE * sum;
    equations->step_is_tight = !equations->loose_pcg && !floor_shows;
    *decrement = sum;
    return isfinite(sum);
}

bool equations_sharpen(equations *equations)
{
    bool *shortcut = equations->loose_pcg ? &equations->loose_pcg : &equations->single_precision;
    const bool was_taken = *shortcut;
    *shortcut = false;
    return was_taken;
}
