/* The sparsity of the reduced system: which stations share an eliminated block. */
#pragma once

#include "base/team.h"
#include "solver/layout/layout.h"
#include "solver/linear/cholesky.h"

typedef enum pair_rule { PAIRS_ALL, PAIRS_LINKED, PAIRS_DIAGONAL } pair_rule;

/* For each station, those up to itself that the rule pairs it with, by this rank's blocks. */
buckets list_pairs(const layout *layout, pair_rule rule, thread_pool *pool, arena *arena);

/* The number of linked pairs, from a sample of the stations. */
double estimate_pairs(const layout *layout, arena *arena);

/* The nodes' graph by the pairs of all ranks; and one that is full, or has no edges. */
node_graph sparse_graph(const layout *layout, const buckets *pairs, team *team, arena *arena);
node_graph plain_graph(const layout *layout, bool is_full, arena *arena);

/* Roughly the most hops between two stations. */
double hops_across(const layout *layout, const buckets *pairs, arena *arena);
