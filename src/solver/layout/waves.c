/* Waves: the chunks whose Z and run records are in memory together. */
#include "solver/layout/steps.h"

/* Enough chunks to share among many threads, and few enough links to stay near the cache. */
enum { CHUNK_MULTIPLE = 4, WAVE_LINKS = 20000, MOST_WAVES = 24 };

static void list_rows(layout *layout, wave *wave, uint32_t *next_run, arena *arena)
{
    const chunk *last = &layout->chunks[wave->first_chunk + wave->chunks - 1];
    const bool is_first = wave == layout->waves;
    /* The longest rows go first. A station without runs still needs its sums cleared. */
    for (uint32_t s = layout->station_count; s-- > 0;) {
        const uint32_t begin = layout->station_runs.begin[s],
                       end = layout->station_runs.begin[s + 1];
        row_part part = {s, begin + next_run[s], .is_first = next_run[s] == 0};
        while (part.first_run + part.runs < end &&
               layout->station_runs.items[part.first_run + part.runs] <
                   last->first_run + last->runs)
            part.links +=
                layout->runs[layout->station_runs.items[part.first_run + part.runs++]].links;
        if (part.runs == 0 && !(is_first && begin == end)) continue;
        if (part.runs)
            part.first_link = layout->runs[layout->station_runs.items[part.first_run]].first_link;
        next_run[s] += part.runs;
        GROW(arena, wave->rows, wave->row_count);
        if (arena->failed) return;
        wave->rows[wave->row_count++] = part;
    }
}

static void place_records(layout *layout, const wave *wave)
{
    const chunk *last = &layout->chunks[wave->first_chunk + wave->chunks - 1];
    size_t size = 0;
    for (uint32_t r = layout->chunks[wave->first_chunk].first_run; r < last->first_run + last->runs;
         r++) {
        layout->runs[r].record = size;
        size += gram_record_size(layout->groups[layout->runs[r].group].column_count);
    }
    layout->run_records_size = MAX(layout->run_records_size, size);
}

void cut_waves(layout *layout, arena *arena)
{
    const uint32_t wanted = MAX(layout_links(layout) / MOST_WAVES, WAVE_LINKS);
    uint32_t *next_run = NEW(arena, uint32_t, layout->station_count);
    layout->waves = NEW(arena, wave, MOST_WAVES + 1);
    for (uint32_t c = 0; c < layout->chunk_count && !arena->failed;) {
        wave *wave = &layout->waves[layout->wave_count++];
        *wave = (struct wave){c, .first_link = layout->link_begin[layout->chunks[c].first_block]};
        uint32_t links = 0;
        do {
            links = layout->link_begin[layout->chunks[c].first_block + layout->chunks[c].blocks] -
                    wave->first_link;
            wave->chunks++;
        } while (++c < layout->chunk_count &&
                 (!layout->streams || links <= wanted || wave->chunks % CHUNK_MULTIPLE));
        layout->wave_links = MAX(layout->wave_links, links);
        place_records(layout, wave);
        list_rows(layout, wave, next_run, arena);
    }
}
