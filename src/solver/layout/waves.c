/* Waves: the chunks whose Z and run records are in memory together. */
#include "solver/layout/steps.h"

/* Enough links to repay a visit to each station's row, and few enough to stay in a core's caches.
 */
enum { WAVE_LINKS = 20000, WAVE_BITS = 7, MOST_WAVES = 1 << WAVE_BITS };

static uint32_t end_run(const layout *layout, const wave *wave)
{
    const chunk *last = &layout->chunks[wave->first_chunk + wave->chunks - 1];
    return last->first_run + last->runs;
}

/* The longest rows go first. `turns` counts the parts that each station has so far. */
static void list_rows(const layout *layout, wave *wave, uint32_t *turns, row_part *scratch,
                      arena *arena)
{
    const uint32_t first = layout->chunks[wave->first_chunk].first_run, end = end_run(layout, wave);
    for (uint32_t s = layout->station_count; s-- > 0;) {
        const uint32_t begin = layout->station_runs.begin[s],
                       *runs = layout->station_runs.items + begin,
                       high = lower_bound(runs, layout->station_runs.begin[s + 1] - begin, end),
                       low = lower_bound(runs, high, first);
        if (low == high) continue;
        const run *front = &layout->runs[runs[low]], *back = &layout->runs[runs[high - 1]];
        scratch[wave->row_count++] = (row_part){s,
                                                begin + low,
                                                high - low,
                                                front->first_link,
                                                back->first_link + back->links - front->first_link,
                                                turns[s]++};
    }
    wave->rows = COPY_OF(arena, scratch, wave->row_count);
}

static void place_records(layout *layout, const wave *wave)
{
    size_t size = 0;
    for (uint32_t r = layout->chunks[wave->first_chunk].first_run; r < end_run(layout, wave); r++) {
        layout->runs[r].record = size;
        size += gram_record_size(layout->groups[layout->runs[r].group].column_count);
    }
    layout->run_records_size = MAX(layout->run_records_size, size);
}

static uint32_t reverse_bits(uint32_t number)
{
    uint32_t out = 0;
    for (int bit = 0; bit < WAVE_BITS; bit++)
        out = out << 1 | (number >> bit & 1);
    return out;
}

void cut_waves(layout *layout, arena *arena)
{
    const uint32_t wanted = MAX(layout_links(layout) / (MOST_WAVES - 1), WAVE_LINKS);
    wave cut[MOST_WAVES];
    uint32_t count = 0;
    for (uint32_t c = 0, links = 0; c < layout->chunk_count; count++) {
        cut[count] = (wave){c, .first_link = layout->link_begin[layout->chunks[c].first_block]};
        do {
            links = layout->link_begin[layout->chunks[c].first_block + layout->chunks[c].blocks] -
                    cut[count].first_link;
            cut[count].chunks++;
        } while (++c < layout->chunk_count && (!layout->streams || links <= wanted));
        layout->wave_links = MAX(layout->wave_links, links);
    }
    uint32_t *turns = NEW(arena, uint32_t, layout->station_count);
    row_part *scratch = NEW(arena, row_part, layout->station_count);
    layout->waves = NEW(arena, wave, count);
    /* Waves that run at the same time lie far apart, and so seldom wait for one another's rows. */
    for (uint32_t k = 0; k < MOST_WAVES && !arena->failed; k++) {
        if (reverse_bits(k) >= count) continue;
        wave *wave = &layout->waves[layout->wave_count++];
        *wave = cut[reverse_bits(k)];
        place_records(layout, wave);
        list_rows(layout, wave, turns, scratch, arena);
    }
}
