#include "model/share.h"

#include "base/space_split.h"

/* What goes with the points or with the observations. */
typedef struct column {
    void **array;
    size_t size;
} column;

enum { POINT_COLUMNS = 6, OBSERVATION_COLUMNS = 5 };

typedef struct tables {
    column of_points[POINT_COLUMNS], of_observations[OBSERVATION_COLUMNS];
} tables;

static tables tables_of(rayfit_reconstruction *scene, uint32_t **order, const double **covariances)
{
#define COLUMN(pointer, width) {(void **)(pointer), (width) * sizeof **(pointer)}
    return (tables){{COLUMN(&scene->points, 3), COLUMN(&scene->point_ids, 1),
                     COLUMN(&scene->point_colours, 3), COLUMN(&scene->point_errors, 1),
                     COLUMN(order, 1), COLUMN(covariances, 9)},
                    {COLUMN(&scene->observation_point, 1), COLUMN(&scene->observation_image, 1),
                     COLUMN(&scene->observation_pixel, 2), COLUMN(&scene->observation_keypoint, 1),
                     COLUMN(&scene->observation_covariance, 3)}};
}

static void *pick_rows(const void *from, size_t size, const uint32_t *rows, size_t count,
                       arena *arena)
{
    char *to = arena_array(arena, count, size);
    for (size_t i = 0; to && i < count; i++) {
        /* Constant sizes for the common rows, which are copied without a call. */
        const char *row = (const char *)from + rows[i] * size;
        if (size == 4)
            memcpy(to + i * size, row, 4);
        else if (size == 16)
            memcpy(to + i * size, row, 16);
        else
            memcpy(to + i * size, row, size);
    }
    return to;
}

/* Bucket r of `rows` goes to rank r. Returns where each sender's rows start. */
static size_t *deal_columns(const column *columns, int count, buckets rows, team *team,
                            arena *scratch, arena *arena)
{
    size_t *begin = NEW(scratch, size_t, team_size(team) + 1),
           *came = NEW(scratch, size_t, team_size(team) + 1);
    arena->failed |= scratch->failed;
    for (int rank = 0; !arena->failed && rank <= team_size(team); rank++)
        begin[rank] = rows.begin[rank];
    for (const column *at = columns; at < columns + count && !arena->failed; at++) {
        /* A rank that read no point lacks arrays that the others have. */
        if (!team_any(team, *at->array != NULL)) continue;
        struct arena passing = {0};
        const void *sorted =
            pick_rows(*at->array, at->size, rows.items, begin[team_size(team)], &passing);
        arena->failed |= passing.failed;
        *at->array = team_deal(team, sorted, begin, at->size, came, arena);
        arena_release(&passing);
    }
    return came;
}

/* A destination equal to the team's size drops the point. */
static void regroup(rayfit_reconstruction *scene, const tables *all, const uint32_t *destinations,
                    team *team, arena *scratch, arena *arena)
{
    const int ranks = team_size(team);
    uint32_t *places = NEW(scratch, uint32_t, scene->point_count),
             *keys = NEW(scratch, uint32_t, scene->observation_count);
    const buckets points = buckets_sort(scratch, destinations, sizeof *destinations,
                                        scene->point_count, (size_t)ranks + 1);
    if ((arena->failed |= scratch->failed)) return;
    for (size_t i = 0; i < scene->point_count; i++)
        places[points.items[i]] = (uint32_t)i - points.begin[destinations[points.items[i]]];
    for (size_t i = 0; i < scene->observation_count; i++)
        keys[i] = destinations[scene->observation_point[i]];
    const buckets observations =
        buckets_sort(scratch, keys, sizeof *keys, scene->observation_count, (size_t)ranks + 1);
    /* On its way, an observation names its point among those from the same sender. */
    for (size_t i = 0; i < scene->observation_count; i++)
        keys[i] = places[scene->observation_point[i]];
    scene->observation_point = keys;
    const size_t *first_points =
                     deal_columns(all->of_points, POINT_COLUMNS, points, team, scratch, arena),
                 *first_rows = deal_columns(all->of_observations, OBSERVATION_COLUMNS, observations,
                                            team, scratch, arena);
    if (arena->failed) return;
    scene->point_count = first_points[ranks];
    scene->observation_count = first_rows[ranks];
    arena->failed = MAX(scene->point_count, scene->observation_count) > RECONSTRUCTION_LIMIT;
    for (int rank = 0; rank < ranks; rank++)
        for (size_t i = first_rows[rank]; i < first_rows[rank + 1]; i++)
            scene->observation_point[i] += (uint32_t)first_points[rank];
}

/* Cuts the order of the cells into equal parts. A point weighs as much as its observations and
 * itself, and within a cell the lower ranks' points come first. */
static void share_out_cells(const rayfit_reconstruction *scene, uint32_t *cells, size_t cell_count,
                            team *team, arena *scratch)
{
    const size_t ranks = (size_t)team_size(team), rank = (size_t)team_rank(team);
    uint32_t *weights = NEW(scratch, uint32_t, scene->point_count),
             *table = NEW(scratch, uint32_t, cell_count *ranks);
    uint64_t *before = NEW(scratch, uint64_t, cell_count), total = 0;
    if (scratch->failed) return;
    for (size_t i = 0; i < scene->observation_count; i++)
        weights[scene->observation_point[i]]++;
    for (size_t p = 0; p < scene->point_count; p++)
        table[cells[p] * ranks + rank] += ++weights[p];
    team_merge(team, table, cell_count * ranks * sizeof *table);
    for (size_t cell = 0; cell < cell_count; cell++)
        for (size_t other = 0; other < ranks; total += table[cell * ranks + other++])
            if (other == rank) before[cell] = total;
    for (size_t p = 0; p < scene->point_count; p++) {
        uint64_t *place = &before[cells[p]];
        cells[p] = (uint32_t)(*place * ranks / MAX(total, 1));
        *place += weights[p];
    }
}

void regroup_by_place(rayfit_reconstruction *scene, uint32_t **order, team *team, arena *arena)
{
    enum { CELLS_PER_RANK = 8 };
    const int depth = split_depth((size_t)2 * CELLS_PER_RANK * team_size(team) - 1, 1);
    struct arena scratch = {0};
    uint32_t *cells = split_space((const double(*)[3])scene->points, scene->point_count, depth,
                                  team, NULL, &scratch);
    share_out_cells(scene, cells, (size_t)1 << depth, team, &scratch);
    const double *none = NULL;
    const tables all = tables_of(scene, order, &none);
    regroup(scene, &all, cells, team, &scratch, arena);
    arena_release(&scratch);
}

static void reorder_columns(const column *columns, int count, const uint32_t *rows,
                            size_t row_count, arena *arena)
{
    for (const column *at = columns; at < columns + count && !arena->failed; at++)
        if (*at->array) *at->array = pick_rows(*at->array, at->size, rows, row_count, arena);
}

/* The points are those from `first` on, in any order. */
static void sort_as_filed(rayfit_reconstruction *scene, const tables *all, const uint32_t *order,
                          size_t first, arena *scratch, arena *arena)
{
    uint32_t *rows = NEW(scratch, uint32_t, scene->point_count);
    if ((arena->failed |= scratch->failed)) return;
    for (size_t p = 0; p < scene->point_count; p++)
        rows[order[p] - first] = (uint32_t)p;
    for (size_t i = 0; i < scene->observation_count; i++)
        scene->observation_point[i] = order[scene->observation_point[i]] - (uint32_t)first;
    const buckets tracks = observations_by_point(scene, scratch);
    arena->failed |= scratch->failed;
    reorder_columns(all->of_points, POINT_COLUMNS, rows, scene->point_count, arena);
    reorder_columns(all->of_observations, OBSERVATION_COLUMNS, tracks.items,
                    scene->observation_count, arena);
}

void regroup_as_filed(rayfit_reconstruction *scene, uint32_t **order, team *team, arena *arena)
{
    const size_t each = team_count(team, scene->point_count) / (size_t)team_size(team) + 1;
    struct arena scratch = {0}, unsorted = {0};
    uint32_t *destinations = NEW(&scratch, uint32_t, scene->point_count);
    for (size_t p = 0; destinations && p < scene->point_count; p++)
        destinations[p] = (uint32_t)MIN((*order)[p] / each, (size_t)team_size(team));
    const double *none = NULL;
    const tables all = tables_of(scene, order, &none);
    regroup(scene, &all, destinations, team, &scratch, &unsorted);
    arena_release(&scratch);
    arena->failed |= unsorted.failed;
    sort_as_filed(scene, &all, *order, each * (size_t)team_rank(team), &scratch, arena);
    arena_release(&scratch);
    arena_release(&unsorted);
}

void sample_for_leader(rayfit_reconstruction *scene, const double **covariances, size_t stride,
                       team *team, arena *arena)
{
    struct arena scratch = {0};
    uint32_t *destinations = NEW(&scratch, uint32_t, scene->point_count), *order = NULL;
    for (size_t p = 0; destinations && p < scene->point_count; p++)
        destinations[p] = point_order(scene, p) % stride ? (uint32_t)team_size(team) : 0;
    const tables all = tables_of(scene, &order, covariances);
    regroup(scene, &all, destinations, team, &scratch, arena);
    arena_release(&scratch);
}
