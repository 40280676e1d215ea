/* From the reduced system's step to a trial point: back-substitution, retraction and the cost.
 *
 * The model's change g'd + d'J'Jd/2 is summed from the step as it was really taken, after the
 * bounds. With t = Z' d_kept and u = L' d, an eliminated block adds
 * y'u + t'u + u'u/2 - d' lambda D d/2, and its best step is u = -(y + t). */
#include "solver/linear/product.h"

/* u from L^-T u = step, for a step that a bound has changed. */
static void recover_u(int size, const double *inverse, const double *step, double *u)
{
    for (int i = size - 1; i >= 0; i--) {
        double rest = step[i];
        for (int k = i + 1; k < size; k++)
            rest -= inverse[triangle(k) + i] * u[k];
        u[i] = inverse[triangle(i) + i] == 0 ? 0 : rest / inverse[triangle(i) + i];
    }
}

KERNEL trial_result step_blocks(int size, bool plain, const equations *equations,
                                const chunk *chunk, const double *t)
{
    const layout *layout = &equations->layout;
    const double share = equations->share;
    const int stride = block_product_stride(layout);
    trial_result result = {0};
    for (uint32_t b = chunk->first_block; b < chunk->first_block + chunk->blocks;
         b++, t += stride) {
        const double *inverse = equations->block_records + (size_t)b * block_record_size(size);
        const double *y = inverse + triangle(size), *damping = y + size;
        double u[ELIMINATED_SIZE_LIMIT], step[ELIMINATED_SIZE_LIMIT] = {0};
        UNROLL
        for (int i = 0; i < size; i++) {
            u[i] = -(share * y[i] + t[i]);
            UNROLL
            for (int k = 0; k <= i; k++)
                step[k] += inverse[triangle(i) + k] * u[i];
        }
        const size_t at = layout->eliminated_base + (size_t)b * layout->eliminated_stride;
        const double *from = equations->state + at;
        double *to = equations->trial + at;
        if (plain) {
            for (int k = 0; k < size; k++)
                to[k] = from[k] + step[k];
            result.sizes.step_squared += dot3(step, step);
            result.sizes.values_squared += dot3(from, from);
        } else {
            const block_ref block = layout->eliminated[b];
            if (set_retract(&layout->problem->sets[block.set], block.index, from, step, to,
                            equations->blocked + at, &result.sizes))
                recover_u(size, inverse, step, u);
        }
        double change = 0;
        UNROLL
        for (int k = 0; k < size; k++)
            change += u[k] * (y[k] + t[k] + u[k] / 2) - damping[k] * step[k] * step[k] / 2;
        result.predicted_decrease -= change;
    }
    return result;
}

static void try_chunk(void *context, size_t task, int number)
{
    equations *equations = context;
    const layout *layout = &equations->layout;
    const chunk *chunk = &layout->chunks[task];
    worker *worker = &equations->workers[number];
    multiply_by_links(equations, chunk, worker);
    trial_result result =
        layout->eliminated_are_plain
            ? step_blocks(3, true, equations, chunk, worker->block_products)
            : step_blocks(layout->eliminated_size, false, equations, chunk, worker->block_products);
    result.cost = equations->backend->cost(&worker->evaluator, chunk, equations->trial);
    equations->chunk_results[task].trial = result;
}

static void step_kept_block(equations *equations, const kept_block *block, step_sizes *sizes)
{
    const block_set *set = &equations->layout.problem->sets[block->ref.set];
    const double *from = equations->state + block->value;
    double *to = equations->trial + block->value, step[BLOCK_SIZE_LIMIT];
    if (block->width == 0) {
        memcpy(to, from, set->size * sizeof *to);
        return;
    }
    const double *wanted = equations->step + block->first_column;
    double *column = equations->taken + block->first_column;
    for (int k = 0, c = 0; k < set_tangent_size(set); k++)
        step[k] = set_is_fixed(set, block->ref.index, k) ? 0 : equations->share * wanted[c++];
    set_retract(set, block->ref.index, from, step, to, equations->blocked + block->value, sizes);
    for (int k = 0; k < set_tangent_size(set); k++)
        if (!set_is_fixed(set, block->ref.index, k)) *column++ = step[k];
}

static double station_model_change(const equations *equations, const station *station)
{
    const gram_record sums = station_record(equations, station);
    double change = 0;
    for (uint32_t i = 0; i < station->width; i++) {
        const double *row = sums.gram + triangle(i), step = equations->taken[station->columns[i]];
        double slope = sums.gradient[i] + row[i] * step / 2;
        for (uint32_t j = 0; j < i; j++)
            slope += row[j] * equations->taken[station->columns[j]];
        change += slope * step;
    }
    return change;
}

static trial_result over_ranks(team *team, trial_result own)
{
    double sums[] = {own.cost, own.predicted_decrease, own.sizes.step_squared,
                     own.sizes.values_squared},
           most[] = {own.sizes.overshoot, own.sizes.was_blocked};
    team_sum(team, sums, COUNT_OF(sums));
    team_max(team, most, COUNT_OF(most));
    return (trial_result){sums[0], sums[1], {sums[2], sums[3], most[0], most[1] > 0}};
}

trial_result equations_try_step(equations *equations, double share)
{
    equations->share = share;
    const layout *layout = &equations->layout;
    trial_result total = {0};
    for (uint32_t k = 0; k < layout->kept_count; k++)
        step_kept_block(equations, &layout->kept[k], &total.sizes);
    if (!team_leads(equations->team)) total.sizes = (step_sizes){0};
    for (uint32_t s = 0; s < layout->station_count; s++)
        total.predicted_decrease -= station_model_change(equations, &layout->stations[s]);
    product_begin(equations, equations->taken);
    pool_run(equations->pool, layout->chunk_count, try_chunk, equations);
    for (uint32_t c = 0; c < layout->chunk_count; c++) {
        const trial_result *part = &equations->chunk_results[c].trial;
        total.cost += part->cost;
        total.predicted_decrease += part->predicted_decrease;
        total.sizes.step_squared += part->sizes.step_squared;
        total.sizes.values_squared += part->sizes.values_squared;
        total.sizes.overshoot = fmax(total.sizes.overshoot, part->sizes.overshoot);
        total.sizes.was_blocked |= part->sizes.was_blocked;
    }
    return over_ranks(equations->team, total);
}

static double cost_of_chunks(const equations *equations)
{
    double cost = 0;
    for (uint32_t c = 0; c < equations->layout.chunk_count; c++)
        cost += equations->chunk_results[c].trial.cost;
    return team_total(equations->team, cost);
}

typedef struct rein_job {
    equations *equations;
    double tolerance; /* on the rise in one point's cost */
} rein_job;

static void rein_in_chunk(void *context, size_t task, int number)
{
    enum { BEFORE, AFTER, ROUNDS = 4 };
    const rein_job *job = context;
    equations *equations = job->equations;
    const chunk *chunk = &equations->layout.chunks[task];
    evaluator *evaluator = &equations->workers[number].evaluator;
    point_row *costs = (point_row *)equations->workers[number].block_products;
    equations->backend->cost_by_point(evaluator, chunk, equations->state, BEFORE, costs);
    int round = 0;
    for (bool has_strays = true; has_strays && round < ROUNDS; round += has_strays) {
        equations->backend->cost_by_point(evaluator, chunk, equations->trial, AFTER, costs);
        has_strays = false;
        for (uint32_t b = 0; b < chunk->blocks; b++) {
            if (costs[b][AFTER] <= 2 * costs[b][BEFORE] + job->tolerance) continue;
            const size_t at = layout_value(&equations->layout, chunk->first_block + b);
            for (size_t k = at; k < at + 3; k++)
                equations->trial[k] =
                    equations->state[k] + (equations->trial[k] - equations->state[k]) / 3;
            has_strays = true;
        }
    }
    if (round)
        equations->chunk_results[task].trial.cost =
            equations->backend->cost(evaluator, chunk, equations->trial);
}

double equations_rein_in(equations *equations, double predicted_decrease)
{
    pool_run(equations->pool, equations->layout.chunk_count, rein_in_chunk,
             &(rein_job){equations, 0.02 * fmax(predicted_decrease, 0)});
    return cost_of_chunks(equations);
}

void equations_accept(equations *equations)
{
    double *previous = equations->state;
    equations->state = equations->trial;
    equations->trial = previous;
    equations->is_linearized = false;
    memset(equations->blocked, 0, equations->layout.state_size);
}

static void cost_chunk(void *context, size_t task, int worker)
{
    equations *equations = context;
    equations->chunk_results[task].trial.cost = equations->backend->cost(
        &equations->workers[worker].evaluator, &equations->layout.chunks[task], equations->state);
}

double equations_cost(equations *equations)
{
    pool_run(equations->pool, equations->layout.chunk_count, cost_chunk, equations);
    return cost_of_chunks(equations);
}
