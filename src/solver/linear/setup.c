/* Everything that the equations allocate. */
#include "solver/linear/plan.h"
#include "solver/linear/schur.h"

/* Below this many observations, single precision would save too little to be worth its rounding. */
enum { SINGLE_PRECISION_LINKS = 5000 };

/* A buffer must hold either precision: floats come 8 to a vector, and doubles 4. Pages that single
 * precision leaves alone cost nothing. */
#define EITHER_PRECISION(size, ...) \
    MAX((size_t)size(__VA_ARGS__, 8) * sizeof(float), (size_t)size(__VA_ARGS__, 4) * sizeof(double))

static void init_workers(equations *equations, backend backend, arena *arena)
{
    const layout *layout = &equations->layout;
    const int width = layout->station_width, size = layout->eliminated_size;
    size_t blocks = 0, packs = 0, pairs = 0;
    for (uint32_t c = 0; c < layout->chunk_count; c++) {
        blocks = MAX(blocks, layout->chunks[c].blocks);
        packs = MAX(packs, layout->chunks[c].packs);
    }
    for (uint32_t s = 0; s < layout->station_count; s++)
        pairs = MAX(pairs, equations->pairs.begin[s + 1] - equations->pairs.begin[s]);
    const size_t spread = equations->linear_solver == LINEAR_SCHUR_PCG ? layout->station_count : 0;

    equations->workers = NEW(arena, worker, pool_size(equations->pool));
    for (int i = 0; i < pool_size(equations->pool) && !arena->failed; i++) {
        worker *worker = &equations->workers[i];
        evaluator_init(&worker->evaluator, layout, backend, arena);
        worker->sums.blocks = NEW(arena, double, blocks *block_sums_size(size));
        worker->sums.couplings = NEW(arena, lanes, packs * size * width);
        worker->block_products = NEW(arena, double, blocks *size);
        worker->link_scratch =
            NEW(arena, lanes, width + link_size(width, size, 8) + link_size(width, size, 4));
        worker->sums_scratch = NEW(arena, char,
                                   MAX(pairs * EITHER_PRECISION(pair_sum_size, width),
                                       spread * EITHER_PRECISION(link_column_stride, width)));
        worker->sums_of_station = NEW(arena, void *, layout->station_count);
    }
}

static void allocate(equations *equations, arena *arena)
{
    const layout *layout = &equations->layout;
    const int width = layout->station_width, size = layout->eliminated_size;
    const size_t column_bytes = EITHER_PRECISION(link_column_stride, width);
    equations->chunk_results = NEW(arena, chunk_result, layout->chunk_count);
    equations->state = NEW(arena, double, layout->state_size);
    equations->trial = NEW(arena, double, layout->state_size);
    equations->blocked = NEW(arena, bool, layout->state_size);
    equations->run_records = NEW(arena, double, layout->run_records_size);
    equations->station_records = NEW(arena, double, layout->station_records_size);
    equations->block_records =
        NEW(arena, double, (size_t)layout->eliminated_count *block_record_size(size));
    equations->block_scales = NEW(arena, double, (size_t)layout->eliminated_count *size);
    double **vectors[] = {&equations->gradient, &equations->diagonal, &equations->scales,
                          &equations->damping,  &equations->right,    &equations->step,
                          &equations->taken};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = NEW(arena, double, layout->column_count);
    equations->held = NEW(arena, bool, layout->column_count);
    equations->station_vector =
        arena_array(arena, layout->eliminated_count ? layout->station_count : 0, column_bytes);
    if (equations->linear_solver == LINEAR_SCHUR_PCG) {
        equations->run_products = arena_array(arena, layout->run_count, column_bytes);
        equations->station_products = NEW(arena, double, (size_t)layout->station_count *width);
        equations->pcg_vectors = NEW(arena, double, (size_t)4 * layout->column_count);
    }
    equations->pair_blocks =
        NEW(arena, double, (size_t)equations->pairs.begin[layout->station_count] * width * width);
    equations->links = arena_array(arena, layout->link_begin[layout->eliminated_count],
                                   EITHER_PRECISION(link_size, width, size));
}

/* A guess at the memory to come. It need only be near, since the arena grows. */
static size_t expected_bytes(const problem *problem)
{
    size_t bytes = 0;
    for (uint32_t b = 0; b < problem->batch_count; b++)
        bytes += (size_t)problem->batches[b].count * (problem->batches[b].own ? 450 : 48) + 2048;
    return bytes;
}

rayfit_status equations_init(equations *equations, const problem *problem,
                             const solver_settings *settings, arena *arena, rayfit_error *error)
{
    const linear_solver wanted = settings->linear_solver;
    *equations = (struct equations){.pool = settings->pool,
                                    .isa = settings->isa,
                                    .curvature_floor = 1,
                                    .lost_column = NO_COLUMN,
                                    .backend = ISA_PICK(backend_kernels, settings->isa)};
    arena_expect(arena, expected_bytes(problem));
    layout_build(&equations->layout, problem, wanted != LINEAR_DENSE && wanted != LINEAR_SPARSE,
                 settings->pool, arena);
    if (arena->failed) return FAIL_MEMORY(error);
    TRY(plan_linear_solver(equations, settings, arena, error));
    init_workers(equations, settings->backend, arena);
    allocate(equations, arena);
    if (arena->failed) return FAIL_MEMORY(error);

    const layout *layout = &equations->layout;
    equations->loose_pcg = equations->linear_solver == LINEAR_SCHUR_PCG;
    equations->single_precision =
        !settings->double_only && settings->backend == BACKEND_STATIC &&
        layout->links_each_factor &&
        layout->link_begin[layout->eliminated_count] >= SINGLE_PRECISION_LINKS;
    return RAYFIT_OK;
}

void equations_release(equations *equations)
{
    for (int i = 0; equations->workers && i < pool_size(equations->pool); i++)
        arena_release(&equations->workers[i].evaluator.store.memory);
}
