#include "solver/linear/pairs.h"

/* `seen` holds, for each station, the last row that listed it, plus one. */
static uint32_t linked_stations(const layout *layout, uint32_t station, uint32_t *seen,
                                uint32_t *out)
{
    uint32_t count = 0;
    const row_link *links = layout->row_links + layout->stations[station].first_link;
    for (uint32_t i = 0; i < layout->stations[station].links; i++) {
        for (uint32_t link = links[i].begin; link < links[i].end; link++) {
            const uint32_t other = layout->link_station[link];
            if (seen[other] == station + 1) continue;
            seen[other] = station + 1;
            out[count++] = other;
        }
    }
    return count;
}

enum { BANDS = 32, STATIONS_PER_BAND = 32, SAMPLED_STATIONS = 48 };

/* Consecutive stations, which one task lists. */
typedef struct band {
    arena memory;
    uint32_t *items, count;
} band;

typedef struct lister {
    const layout *layout;
    pair_rule rule;
    uint32_t *lengths;
    size_t band_size;
    band bands[BANDS];
} lister;

static void list_band(void *context, size_t task, int worker)
{
    (void)worker;
    lister *self = context;
    band band = {0};
    const uint32_t stations = self->layout->station_count;
    uint32_t *seen = NEW(&band.memory, uint32_t, stations),
             *row = NEW(&band.memory, uint32_t, stations);
    for (uint32_t s = task * self->band_size;
         s < MIN((task + 1) * self->band_size, stations) && !band.memory.failed; s++) {
        uint32_t count =
            self->rule == PAIRS_LINKED ? linked_stations(self->layout, s, seen, row) : 0;
        for (uint32_t other = self->rule == PAIRS_ALL ? 0 : s;
             self->rule != PAIRS_LINKED && other <= s; other++)
            row[count++] = other;
        for (uint32_t i = 0; i < count && !band.memory.failed; i++) {
            GROW(&band.memory, band.items, band.count);
            band.memory.failed |= band.count == PROBLEM_SIZE_LIMIT / 8;
            if (!band.memory.failed) band.items[band.count++] = row[i];
        }
        self->lengths[s] = count;
    }
    self->bands[task] = band;
}

buckets list_pairs(const layout *layout, pair_rule rule, thread_pool *pool, arena *arena)
{
    const uint32_t stations = layout->station_count;
    buckets pairs = {NEW(arena, uint32_t, stations + 1), NULL};
    if (arena->failed) return pairs;
    lister self = {layout, rule, pairs.begin + 1, MAX(stations / BANDS + 1, STATIONS_PER_BAND)};
    const size_t bands = (stations + self.band_size - 1) / self.band_size;
    pool_run(rule == PAIRS_LINKED ? pool : NULL, bands, list_band, &self);
    for (uint32_t s = 0; s < stations; s++)
        pairs.begin[s + 1] += pairs.begin[s];
    pairs.items = NEW(arena, uint32_t, pairs.begin[stations]);
    for (size_t b = 0; b < bands; b++) {
        arena->failed |= self.bands[b].memory.failed;
        if (!arena->failed && self.bands[b].count)
            memcpy(pairs.items + pairs.begin[b * self.band_size], self.bands[b].items,
                   self.bands[b].count * sizeof *pairs.items);
        arena_release(&self.bands[b].memory);
    }
    return pairs;
}

double estimate_pairs(const layout *layout, arena *arena)
{
    const size_t stations = layout->station_count, sampled = MIN(stations, SAMPLED_STATIONS);
    uint32_t *seen = NEW(arena, uint32_t, stations), *row = NEW(arena, uint32_t, stations);
    double count = 0;
    for (size_t k = 0; k < sampled && !arena->failed; k++)
        count += linked_stations(layout, (2 * k + 1) * stations / (2 * sampled), seen, row);
    return count * (double)stations / (double)MAX(sampled, 1);
}

typedef struct edge_list {
    struct edge {
        uint32_t from, to;
    } *edges;
    size_t count;
} edge_list;

static void add_edge(edge_list *list, uint32_t from, uint32_t to, arena *arena)
{
    if (from == to) return;
    GROW(arena, list->edges, list->count);
    arena->failed |= list->count == PROBLEM_SIZE_LIMIT;
    if (!arena->failed) list->edges[list->count++] = (struct edge){from, to};
}

static void join_stations(edge_list *list, const station *a, const station *b, arena *arena)
{
    for (uint32_t i = 0; i < a->node_count; i++)
        for (uint32_t j = 0; j < (a == b ? i : b->node_count); j++)
            add_edge(list, a->nodes[i], b->nodes[j], arena);
}

static node_graph graph_of(const layout *layout, const edge_list *list, arena *arena)
{
    const node_graph graph = {
        layout->node_count, layout->node_first,
        BUCKETS_BY(arena, list->edges, from, arena->failed ? 0 : list->count, layout->node_count)};
    for (uint32_t e = 0; e < list->count && !arena->failed; e++)
        graph.edges.items[e] = list->edges[graph.edges.items[e]].to;
    return graph;
}

node_graph sparse_graph(const layout *layout, const buckets *pairs, team *team, arena *arena)
{
    edge_list list = {0};
    for (uint32_t s = 0; s < layout->station_count && !arena->failed; s++) {
        join_stations(&list, &layout->stations[s], &layout->stations[s], arena);
        for (uint32_t pair = pairs->begin[s]; pair < pairs->begin[s + 1]; pair++)
            if (pairs->items[pair] != s)
                join_stations(&list, &layout->stations[s], &layout->stations[pairs->items[pair]],
                              arena);
    }
    list.edges = team_gather(team, list.edges, &list.count, sizeof *list.edges, arena);
    arena->failed |= list.count > PROBLEM_SIZE_LIMIT;
    return graph_of(layout, &list, arena);
}

/* A first node that neighbours all the others fills the whole factor. */
node_graph plain_graph(const layout *layout, bool is_full, arena *arena)
{
    edge_list list = {0};
    for (uint32_t n = 1; is_full && n < layout->node_count; n++)
        add_edge(&list, 0, n, arena);
    return graph_of(layout, &list, arena);
}

/* Relaxes the distances from the first station. */
double hops_across(const layout *layout, const buckets *pairs, arena *arena)
{
    enum { ROUNDS = 8 };
    uint32_t *hops = NEW(arena, uint32_t, layout->station_count), most = 0;
    if (arena->failed) return 0;
    for (uint32_t s = 1; s < layout->station_count; s++)
        hops[s] = layout->station_count;
    for (uint32_t visit = 0; visit < ROUNDS * layout->station_count; visit++) {
        const uint32_t s = visit % layout->station_count;
        for (uint32_t pair = pairs->begin[s]; pair < pairs->begin[s + 1]; pair++) {
            uint32_t *other = &hops[pairs->items[pair]];
            *other = MIN(*other, hops[s] + 1);
            hops[s] = MIN(hops[s], *other + 1);
        }
    }
    for (uint32_t s = 0; s < layout->station_count; s++)
        most = MAX(most, hops[s]);
    return most;
}
