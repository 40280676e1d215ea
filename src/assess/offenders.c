#include "assess/offenders.h"

void pool_offenders(offenders *own, team *team, arena *arena)
{
    size_t count = 1;
    const offenders *of_ranks = team ? team_gather(team, own, &count, sizeof *own, arena) : NULL;
    if (!of_ranks) return;
    *own = (offenders){0};
    for (const offenders *at = of_ranks; at < of_ranks + count; own->count += at++->count) {
        const bool is_crowded = own->count && own->count + at->count > NAMED_OFFENDERS;
        if (own->count == 0)
            own->list = at->list;
        else if (at->count)
            list_append(&own->list, is_crowded ? "..." : at->list.text);
    }
}
