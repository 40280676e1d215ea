/* The steps of layout_build(), in their order. Each returns early once `arena->failed`. */
#pragma once

#include "solver/layout/layout.h"

/* Decides which blocks are eliminated, and places the kept ones in the state vector. */
void place_blocks(layout *layout, bool eliminate, arena *arena);

/* Forms groups, stations and nodes, and numbers the reduced system's columns. */
void form_stations(layout *layout, bool keep_empty_batches, arena *arena);

/* Orders the eliminated blocks and lists their links. `link_station` holds groups for now.
 * Returns each link's row in its batch's tables. */
const uint32_t *list_links(layout *layout, thread_pool *pool, arena *arena);

/* Cuts chunks and runs, and packs the factors' data into lanes. */
void pack_runs(layout *layout, const uint32_t *link_row, thread_pool *pool, arena *arena);

void cut_waves(layout *layout, arena *arena);
