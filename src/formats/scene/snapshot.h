/* An adjustment's checkpoint: the values so far, without the observations. Any number of ranks can
 * resume from it. docs/large-scenes.md gives the format. */
#pragma once

#include "base/threads.h"
#include "model/share.h"

typedef struct snapshot {
    uint64_t fingerprint; /* of the job's input */
    uint64_t steps;
    uint64_t screenings; /* for outliers, that were done */
    double damping;
    uint64_t *outliers; /* a key for each. Written: this rank's. Read: those of all */
    size_t outlier_count;
} snapshot;

rayfit_status snapshot_write(const char *path, const snapshot *header,
                             const rayfit_reconstruction *scene, team *team, rayfit_error *error);

/* Replaces the scene's values and the rest of `header`, if the file has its fingerprint. */
rayfit_status snapshot_read(const char *path, snapshot *header, rayfit_reconstruction *scene,
                            arena *arena, rayfit_error *error);
