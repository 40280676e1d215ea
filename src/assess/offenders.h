/* How many things a finding is about, and the first few by name. */
#pragma once

#include "base/team.h"
#include "base/text.h"

typedef struct offenders {
    size_t count;
    short_text list;
} offenders;

enum { NAMED_OFFENDERS = 10 };

/* `name` is only evaluated for those that are listed. */
#define ADD_OFFENDER(offenders, name)                                           \
    do {                                                                        \
        if ((offenders)->count++ <= NAMED_OFFENDERS)                            \
            list_append(&(offenders)->list,                                     \
                        (offenders)->count > NAMED_OFFENDERS ? "..." : (name)); \
    } while (0)

/* Makes them those of all ranks. */
void pool_offenders(offenders *own, team *team, arena *arena);
