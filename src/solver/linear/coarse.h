/* The second level of PCG's preconditioner.
 *
 * Along a trajectory, neighbouring cameras can shift, turn and grow together at almost no cost, and
 * the diagonal blocks of S know nothing of that: PCG then needs hundreds of iterations. So cameras
 * that see the same place form a cluster, P holds each cluster's seven similarities, and
 * P (P' S P)^-1 P' is added to the preconditioner (Nicolaides 1987; Vanek, Mandel and Brezina
 * 1996). */
#pragma once

#include "solver/layout/layout.h"
#include "solver/linear/cholesky.h"

enum { MODES = 7, MODE_STRIDE = 8, COARSE_BLOCK = MODES * MODE_STRIDE, CHUNK_CLUSTER_LIMIT = 64 };

typedef double mode_row[MODE_STRIDE];

typedef struct coarse_level {
    uint32_t cluster_count;                     /* 0 where there is no such level */
    uint32_t *of_kept, *of_column, *of_station; /* the cluster, or NOT_FOUND */
    double (*centres)[3];
    mode_row *modes;     /* P, by column */
    void *station_modes; /* the same by station, in the working precision */

    buckets of_chunk;    /* the clusters that each touches, ascending */
    size_t *chunk_block; /* where its triangle of blocks starts in `blocks` */
    double *blocks;      /* each chunk's part of P' Z Z' P */
    double *sums;        /* P' (B - Z Z') P, laid out as the factor */
    cholesky factor;
    double *vector;
    bool is_factored;
} coarse_level;

typedef struct equations equations;

/* coarse_setup.c */
bool coarse_level_applies(const layout *layout);
void coarse_level_init(equations *equations, arena *arena);

/* coarse.c: before the elimination, after it, and for each damping. */
void coarse_begin(equations *equations);

void coarse_finish(equations *equations);
void coarse_factorize(equations *equations);

/* out += P (P' S P)^-1 P' residual */
void coarse_correct(const equations *equations, const double *residual, double *out);
