/* Supernodal Cholesky over a graph of nodes, each a few columns wide. A dense matrix, a sparse one
 * and a block diagonal are the same code on different graphs.
 *
 * Columns are grouped into panels, which are dense and stored by column. A panel is cut into tiles
 * of rows; each tile has one writer and takes its updates in a fixed order, so the factor has the
 * same bits on any number of threads. */
#pragma once

#include "base/buckets.h"
#include "base/isa.h"
#include "base/threads.h"

/* Node n neighbours the nodes in bucket n. Each edge is listed from at least one end. */
typedef struct node_graph {
    uint32_t count;
    const uint32_t *first_column; /* count + 1 entries */
    buckets edges;
} node_graph;

enum { ROW_UNIT = 24, TILE_ROWS = 4 * ROW_UNIT };

typedef struct panel {
    uint32_t first, width; /* columns, in elimination order */
    uint32_t height;       /* rows, its own columns first */
    uint32_t stride;       /* from one column to the next, padded */
    const uint32_t *rows;
    size_t offset; /* in the factor's values */
} panel;

/* The rows from `begin` up to `end` of an earlier panel, which are columns of a later one. */
typedef struct panel_update {
    uint32_t source, target, begin, end;
} panel_update;

typedef struct tile {
    uint32_t panel, level, begin, end;
} tile;

typedef struct cholesky {
    uint32_t size;
    double multiplications; /* in one factorisation */
    uint32_t *node_column;  /* each node's first column in elimination order */
    uint32_t *node_panel;
    uint32_t *column_order; /* the matrix column that each eliminated column is */

    panel *panels;
    uint32_t panel_count;
    panel_update *updates;
    buckets panel_updates;
    tile *tiles;
    buckets level_tiles; /* a level needs only the levels before it */
    uint32_t level_count;

    /* Floats or doubles, as the kernels in use decide. The diagonal of L is stored inverted. */
    size_t value_count;
    void *values, *vector, *panel_vector;
} cholesky;

typedef enum ordering { ORDER_AS_GIVEN, ORDER_FOR_FILL } ordering;

/* The elimination tree, which is enough to predict the work. */
typedef struct elimination_tree {
    const node_graph *graph;
    uint32_t *order; /* the node at each position */
    buckets earlier; /* by position: the neighbours that come before it */
    uint32_t *parent;
    uint32_t *below; /* rows of L under each position's diagonal block */
    double multiplications, entries;
} elimination_tree;

void cholesky_analyze(elimination_tree *tree, const node_graph *graph, ordering ordering,
                      arena *arena);
void cholesky_prepare(cholesky *factor, const elimination_tree *tree, arena *arena);

/* Where the block of two nodes starts in the values, and its stride. The row node must not come
 * before the column node, and must be it or a neighbour of it. */
size_t cholesky_locate(const cholesky *factor, uint32_t row_node, uint32_t column_node,
                       size_t *stride);

/* The same for nodes in either order. `steps` leads to the next row and to the next column. */
static inline size_t cholesky_locate_either(const cholesky *factor, uint32_t row_node,
                                            uint32_t column_node, size_t steps[2])
{
    const bool is_lower = factor->node_column[row_node] >= factor->node_column[column_node];
    steps[!is_lower] = 1;
    return is_lower ? cholesky_locate(factor, row_node, column_node, &steps[1])
                    : cholesky_locate(factor, column_node, row_node, &steps[0]);
}

typedef struct cholesky_kernels {
    void (*clear)(const cholesky *factor, thread_pool *pool);
    bool (*factorize)(const cholesky *factor,
                      thread_pool *pool); /* false if not positive definite */
    void (*solve)(const cholesky *factor, const double *right, double *solution);
    /* The same for a graph without edges, in the given order. */
    void (*solve_diagonal)(const cholesky *factor, thread_pool *pool, const double *right,
                           double *solution);
} cholesky_kernels;

ISA_DECLARE(const cholesky_kernels, cholesky_single);
ISA_DECLARE(const cholesky_kernels, cholesky_double);
