/* An adjustment's checkpoint: the values so far, without the observations. Any number of ranks can
 * resume from it. docs/large-scenes.md gives the format. */
#pragma once

#include "base/threads.h"
#include "model/share.h"

typedef struct snapshot {
    uint64_t fingerprint; /* of the job's input */
    uint64_t steps;
    double damping;
} snapshot;

rayfit_status snapshot_write(const char *path, const snapshot *header,
                             const rayfit_reconstruction *scene, team *team, rayfit_error *error);

/* Replaces the scene's values and the rest of `header`, if the file has its fingerprint. */
rayfit_status snapshot_read(const char *path, snapshot *header, rayfit_reconstruction *scene,
                            rayfit_error *error);
