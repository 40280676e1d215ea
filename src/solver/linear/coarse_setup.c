/* Which cameras form a cluster, and the sparsity of the coarse system. */
#include "solver/linear/equations.h"

#include "base/intern.h"
#include "base/quantile.h"
#include "base/space_split.h"

/* Smaller clusters save iterations, but a point's cost grows as the square of those that see it. */
enum { LEAST_STATIONS = 64, LEAST_CLUSTER = 12, DEPTH_LIMIT = 12, CLUSTERS_PER_CHUNK = 8 };

/* The station's camera pose among the kept blocks, or NOT_FOUND. */
static uint32_t pose_of(const layout *layout, const station *station)
{
    for (uint32_t k = 0; k < station->block_count; k++)
        if (layout->problem->sets[layout->kept[station->blocks[k]].ref.set].views_points)
            return station->blocks[k];
    return NOT_FOUND;
}

bool coarse_level_applies(const layout *layout)
{
    uint32_t poses = 0;
    for (const kept_block *block = layout->kept; block < layout->kept + layout->kept_count; block++)
        poses += block->width && layout->problem->sets[block->ref.set].views_points;
    return poses >= LEAST_STATIONS && layout->links_each_factor && layout->eliminated_stride == 3;
}

/* Adds the middle of the points that a station sees, weighted by their number in `sum[3]`. */
static void add_place(const layout *layout, uint32_t station, double sum[4])
{
    enum { SAMPLE = 15 };
    const uint32_t first = layout->station_runs.begin[station],
                   runs = layout->station_runs.begin[station + 1] - first;
    double sample[3][SAMPLE];
    size_t count = 0;
    for (uint32_t k = 0; runs && k < SAMPLE; k++) {
        const run *run =
            &layout->runs[layout->station_runs.items[first + (size_t)k * runs / SAMPLE]];
        if (run->links == 0) continue;
        const double *point = layout_given_values(
            layout,
            layout->slot_block[(size_t)run->first_pack * LANES + (size_t)k * run->links / SAMPLE]);
        for (int axis = 0; axis < 3; axis++)
            sample[axis][count] = point[axis];
        count += all_finite(point, 3);
    }
    for (int axis = 0; count && axis < 4; axis++)
        sum[axis] +=
            layout->stations[station].links * (axis < 3 ? median_of(sample[axis], count) : 1);
}

/* The clusters of a chunk's stations, ascending, with all numbers halved `shift` times. */
static uint32_t clusters_of_chunk(const equations *equations, const chunk *chunk, int shift,
                                  uint32_t *out)
{
    uint64_t present[(1 << DEPTH_LIMIT) / 64] = {0};
    for (uint32_t r = 0; r < chunk->runs; r++) {
        const run *run = &equations->layout.runs[chunk->first_run + r];
        const uint32_t cluster = equations->coarse.of_station[run->station];
        if (run->links && cluster != NOT_FOUND)
            present[(cluster >> shift) / 64] |= 1ULL << (cluster >> shift) % 64;
    }
    uint32_t count = 0;
    for (int word = 0; word < COUNT_OF(present); word++)
        for (uint64_t bits = present[word]; bits; bits &= bits - 1)
            out[count++] = 64 * word + __builtin_ctzll(bits);
    return count;
}

static bool are_too_fine(const equations *equations, int shift)
{
    const layout *layout = &equations->layout;
    uint32_t list[1 << DEPTH_LIMIT], most = 0;
    size_t total = 0;
    for (uint32_t c = 0; c < layout->chunk_count; c++) {
        const uint32_t count = clusters_of_chunk(equations, &layout->chunks[c], shift, list);
        most = MAX(most, count);
        total += count;
    }
    return team_any(equations->team, most > CHUNK_CLUSTER_LIMIT ||
                                         total > (size_t)CLUSTERS_PER_CHUNK * layout->chunk_count);
}

static void label_stations(equations *equations)
{
    const layout *layout = &equations->layout;
    for (uint32_t s = 0; s < layout->station_count; s++) {
        const uint32_t pose = pose_of(layout, &layout->stations[s]);
        equations->coarse.of_station[s] =
            pose == NOT_FOUND ? pose : equations->coarse.of_kept[pose];
    }
}

static void form_clusters(equations *equations, arena *scratch, arena *arena)
{
    const layout *layout = &equations->layout;
    coarse_level *self = &equations->coarse;
    double(*sums)[4] = arena_array(scratch, layout->kept_count, sizeof *sums),
    (*places)[3] = arena_array(scratch, layout->kept_count, sizeof *places);
    uint32_t *poses = NEW(scratch, uint32_t, layout->kept_count), count = 0;
    if (scratch->failed) return;
    for (uint32_t s = 0; s < layout->station_count; s++)
        if (pose_of(layout, &layout->stations[s]) != NOT_FOUND)
            add_place(layout, s, sums[pose_of(layout, &layout->stations[s])]);
    team_sum(equations->team, (double *)sums, (size_t)4 * layout->kept_count);
    for (uint32_t k = 0; k < layout->kept_count; k++) {
        self->of_kept[k] = NOT_FOUND;
        if (sums[k][3] == 0) continue;
        scale3(1 / sums[k][3], sums[k], places[count]);
        poses[count++] = k;
    }
    const int depth = MIN(split_depth(count, LEAST_CLUSTER), DEPTH_LIMIT);
    const uint32_t *cells = split_space(places, count, depth, NULL, NULL, scratch);
    if (scratch->failed) return;
    for (uint32_t i = 0; i < count; i++)
        self->of_kept[poses[i]] = cells[i];
    label_stations(equations);
    int shift = 0;
    while (shift < depth && are_too_fine(equations, shift))
        shift++;
    self->cluster_count = 1U << (depth - shift);
    self->centres = arena_array(arena, self->cluster_count, sizeof *self->centres);
    for (uint32_t i = 0; self->centres && i < count; i++) {
        self->of_kept[poses[i]] = cells[i] >> shift;
        memcpy(self->centres[cells[i] >> shift], places[i],
               sizeof *places); /* any of them serves */
    }
    label_stations(equations);
}

/* Returns a bit for each pair of clusters that share a chunk. */
static uint8_t *list_chunks(equations *equations, arena *scratch, arena *arena)
{
    const layout *layout = &equations->layout;
    coarse_level *self = &equations->coarse;
    const size_t bytes = triangle(self->cluster_count) / 8 + 1;
    uint8_t *are_joined = NEW(scratch, uint8_t, bytes);
    self->of_chunk =
        (buckets){NEW(arena, uint32_t, layout->chunk_count + 1),
                  NEW(arena, uint32_t, (size_t)layout->chunk_count *CHUNK_CLUSTER_LIMIT)};
    self->chunk_block = NEW(arena, size_t, layout->chunk_count);
    if ((scratch->failed |= arena->failed)) return NULL;
    size_t blocks = 0;
    for (uint32_t c = 0; c < layout->chunk_count; c++) {
        uint32_t *list = self->of_chunk.items + self->of_chunk.begin[c];
        const uint32_t count = clusters_of_chunk(equations, &layout->chunks[c], 0, list);
        self->of_chunk.begin[c + 1] = self->of_chunk.begin[c] + count;
        self->chunk_block[c] = blocks * COARSE_BLOCK;
        blocks += triangle(count);
        for (uint32_t a = 0; a < count; a++)
            for (uint32_t b = 0; b < a; b++)
                are_joined[(triangle(list[a]) + list[b]) / 8] |=
                    1 << (triangle(list[a]) + list[b]) % 8;
    }
    self->blocks = NEW(arena, double, blocks *COARSE_BLOCK);
    team_merge(equations->team, are_joined, bytes);
    return are_joined;
}

static void prepare_factor(coarse_level *self, const uint8_t *are_joined, arena *scratch,
                           arena *arena)
{
    uint32_t *first_column = NEW(scratch, uint32_t, self->cluster_count + 1), edges = 0;
    node_graph graph = {
        self->cluster_count, first_column, {NEW(scratch, uint32_t, self->cluster_count + 1)}};
    GROW(scratch, graph.edges.items, edges);
    for (uint32_t a = 0; a < self->cluster_count && !scratch->failed; a++) {
        for (uint32_t b = 0; b < a; b++) {
            if (!(are_joined[(triangle(a) + b) / 8] >> (triangle(a) + b) % 8 & 1)) continue;
            GROW(scratch, graph.edges.items, edges);
            if (scratch->failed) return;
            graph.edges.items[edges++] = b;
        }
        graph.edges.begin[a + 1] = edges;
        first_column[a + 1] = MODES * (a + 1);
    }
    elimination_tree tree;
    if (!scratch->failed) cholesky_analyze(&tree, &graph, ORDER_FOR_FILL, scratch);
    if (!scratch->failed) cholesky_prepare(&self->factor, &tree, arena);
    self->sums = NEW(arena, double, self->factor.value_count);
    self->vector = NEW(arena, double, self->factor.size + 1);
}

void coarse_level_init(equations *equations, arena *arena)
{
    const layout *layout = &equations->layout;
    coarse_level *self = &equations->coarse;
    *self =
        (coarse_level){.of_kept = NEW(arena, uint32_t, layout->kept_count),
                       .of_column = NEW(arena, uint32_t, layout->column_count),
                       .of_station = NEW(arena, uint32_t, layout->station_count),
                       .modes = NEW(arena, mode_row, layout->column_count),
                       .station_modes = NEW(arena, mode_row,
                                            (size_t)layout->station_count * layout->station_width)};
    struct arena scratch = {.failed = arena->failed};
    form_clusters(equations, &scratch, arena);
    const uint8_t *are_joined = list_chunks(equations, &scratch, arena);
    prepare_factor(self, are_joined, &scratch, arena);
    arena->failed |= scratch.failed;
    arena_release(&scratch);
    for (uint32_t k = 0; k < layout->kept_count && !arena->failed; k++)
        for (uint32_t c = 0; c < layout->kept[k].width; c++)
            self->of_column[layout->kept[k].first_column + c] = self->of_kept[k];
}
