/* A problem rearranged for the solver, once for each solve.
 *
 *   eliminated block  a point or view pose that the Schur complement removes
 *   kept block        any other; its free coordinates are columns of the reduced system
 *   station           a tuple of kept blocks that factors share, such as one image's lens and pose
 *   node              kept blocks that always appear together: a block row of the reduced system
 *   link              couples an eliminated block to a station: an observation, or a whole board
 *   group             the factors of one batch that have the same station
 *   chunk             consecutive eliminated blocks with all their factors: one task for a thread
 *   run               a group's factors inside one chunk, packed into lanes
 *   wave              consecutive chunks whose Z is in memory together: one task in a large problem
 */
#pragma once

#include "base/buckets.h"
#include "base/threads.h"
#include "solver/kind.h"

enum { ELIMINATED_SIZE_LIMIT = 6, NO_COLUMN = -1 };

typedef struct kept_block {
    block_ref ref;
    uint32_t value; /* where it lies in the state vector */
    uint32_t first_column, width;
    uint32_t node;
} kept_block;

typedef struct station {
    const uint32_t *blocks; /* kept blocks with something free */
    uint32_t *nodes;
    uint32_t *columns; /* of the reduced system, `width` of them */
    uint32_t block_count, node_count, width;
    uint32_t first_link, links; /* in `row_links` */
    size_t record;              /* its sums; see gram_record */
} station;

/* A link with its partners: its block's links from `begin` up to `end`, which are those to the same
 * station or an earlier one. An image may see a point twice, so `own` need not be the last. */
typedef struct row_link {
    uint32_t own, begin, end;
} row_link;

enum { ROW_LINK_SLACK = 8 };

typedef enum link_mode {
    LINK_NONE,
    LINK_EACH_FACTOR, /* the own blocks are eliminated */
    LINK_WHOLE_BATCH  /* a shared block is */
} link_mode;

/* Where a batch's shared block lies in the state vector. */
typedef struct shared_block {
    size_t value;
    manifold manifold;
} shared_block;

typedef struct group {
    const batch *batch;
    link_mode mode;
    uint32_t station;
    uint32_t first_factor, factors; /* of the batch; one factor if its own block is kept */
    uint32_t block;                 /* the number of the kept own or eliminated shared block */
    /* The Gram matrix has the station's columns, then those of an eliminated shared block. Each
     * is one of the factor's tangent coordinates, the own block's counted first, or NO_COLUMN. */
    int column_count;
    int *columns;
    /* What each run would otherwise look up in several tables. */
    int own_size, own_tangent, shared_tangent;
    shared_block *shared;
} group;

typedef struct run {
    uint32_t group, station;
    uint32_t first_factor, factors;
    uint32_t first_link, links; /* in `row_links` */
    uint32_t first_pack;        /* of its links, in the slot arrays */
    size_t data;                /* in `layout.data` */
    size_t record;              /* its sums among those of its wave; see gram_record */
    size_t mask;                /* in `layout.mask` */
} run;

typedef struct chunk {
    uint32_t first_block, blocks;
    uint32_t first_run, runs;
    uint32_t first_pack, packs;
} chunk;

/* A station's runs in one wave. */
typedef struct row_part {
    uint32_t station;
    uint32_t first_run, runs;   /* in `station_runs` */
    uint32_t first_link, links; /* in `row_links` */
    uint32_t turn;              /* among the parts of its station */
} row_part;

typedef struct wave {
    uint32_t first_chunk, chunks;
    uint32_t first_link, row_count;
    row_part *rows;
} wave;

typedef struct layout {
    const problem *problem;
    size_t residuals, unknowns;

    /* The state vector holds the kept blocks, then the eliminated ones `eliminated_stride` apart.
     */
    size_t state_size, eliminated_base;
    uint32_t *set_first; /* numbers the blocks of all sets in one sequence */
    uint32_t *place;     /* by that number: the eliminated block, or KEPT + the kept block */

    kept_block *kept;
    uint32_t kept_count, column_count;
    uint32_t *node_first; /* node n has the columns from node_first[n] up to node_first[n + 1] */
    uint32_t node_count;
    bool stations_share_nodes;
    station *stations;
    uint32_t station_count;
    int station_width; /* the largest */
    /* The first columns of every linked station, where those are one block's: a lens that all
     * images share. Z keeps their sum in each eliminated block's first link, and zeros in the
     * others. */
    int common_width;

    block_ref *eliminated;
    uint32_t eliminated_count;
    int eliminated_size; /* 3 or 6; smaller tangents are padded */
    int eliminated_stride;
    bool links_each_factor;
    bool streams;              /* otherwise there is one wave, whose Z stays */
    bool eliminated_are_plain; /* all are unconstrained vectors of that size */

    /* Block b has the links from link_begin[b] up to link_begin[b + 1], by ascending station. */
    uint32_t *link_begin, *link_station;

    row_link *row_links; /* the same links by station, with ROW_LINK_SLACK spare at the end */

    group *groups;
    uint32_t group_count;
    chunk *chunks;
    uint32_t chunk_count;
    run *runs;
    uint32_t run_count;
    buckets station_runs;

    wave *waves;
    uint32_t wave_count, wave_links; /* the most of any */

    /* A slot is a link's lane in its run. Spare lanes repeat the run's last link. */
    uint32_t *slot_block;
    uint32_t pack_count;
    lanes *data; /* for each run: every pack's data, then every pack's weights if it has them */
    const uint32_t *link_row; /* in its batch's tables */
    lanes *mask;              /* a factor on the weights of each run's packs, or NULL */
    size_t run_records_size, station_records_size;
} layout;

#define KEPT 0x80000000U

typedef struct layout_wishes {
    bool eliminate;          /* otherwise every block is kept */
    bool stream;             /* granted where points are eliminated */
    bool keep_empty_batches; /* whose factors other ranks have */
} layout_wishes;

/* Check `arena->failed` afterwards. */
void layout_build(layout *layout, const problem *problem, layout_wishes wishes, thread_pool *pool,
                  arena *arena);

/* See solver_mask(). */
void layout_mask(layout *layout, const bool *is_off, thread_pool *pool, arena *arena);

void layout_load_state(const layout *layout, double *state);
void layout_store_state(const layout *layout, const double *state);

static inline uint32_t layout_place(const layout *layout, block_ref block)
{
    return layout->place[layout->set_first[block.set] + block.index];
}

/* The reduced system's column for a tangent coordinate, or NO_COLUMN. */
int layout_column(const layout *layout, block_ref block, int coordinate);

static inline size_t layout_value(const layout *layout, uint32_t place)
{
    if (place & KEPT) return layout->kept[place - KEPT].value;
    return layout->eliminated_base + (size_t)place * layout->eliminated_stride;
}

static inline const double *layout_given_values(const layout *layout, uint32_t eliminated)
{
    const block_ref block = layout->eliminated[eliminated];
    const block_set *set = &layout->problem->sets[block.set];
    return set->values + (size_t)block.index * set->size;
}

static inline uint32_t layout_links(const layout *layout)
{
    return layout->link_begin[layout->eliminated_count];
}

static inline uint32_t packs_for(uint32_t factors)
{
    return (factors + LANES - 1) / LANES;
}

/* Sums over the factors of a run or of a station, with J their Jacobian along its columns. */
typedef struct gram_record {
    double *gradient;   /* J'r */
    double *correction; /* what elimination adds to the right-hand side */
    double *gram;       /* J'J: the lower triangle, by row */
} gram_record;

enum { GRAM_TILE = 3 };

/* Of a vector with an entry for each column of a station. */
static inline size_t product_stride(const layout *layout)
{
    return ROUND_UP(layout->station_width, GRAM_TILE);
}

static inline size_t triangle(size_t rows)
{
    return rows * (rows + 1) / 2;
}

static inline size_t symmetric_index(size_t i, size_t j)
{
    return i > j ? triangle(i) + j : triangle(j) + i;
}

static inline size_t gram_record_size(int columns)
{
    const size_t padded = ROUND_UP(columns, GRAM_TILE);
    return 2 * padded + triangle(padded);
}

static inline gram_record gram_record_at(double *record, int columns)
{
    const size_t padded = ROUND_UP(columns, GRAM_TILE);
    return (gram_record){record, record + padded, record + 2 * padded};
}
