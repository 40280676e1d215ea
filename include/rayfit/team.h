/** Several processes that share one reconstruction. The library sends nothing itself: the program
 *  lends it two operations, as rayfit-mpi does from MPI. See docs/large-scenes.md. */
#ifndef RAYFIT_TEAM_H
#define RAYFIT_TEAM_H

#include <rayfit/status.h>

#include <stddef.h>

typedef enum rayfit_reduction {
    RAYFIT_SUM_OF_DOUBLES,
    RAYFIT_SUM_OF_FLOATS,
    RAYFIT_MAX_OF_DOUBLES,
    RAYFIT_OR_OF_BYTES
} rayfit_reduction;

/** Both operations are called on the job's calling thread alone. */
typedef struct rayfit_team {
    int rank, size;
    void *context;

    /** Combines `count` items of all ranks in place. Every rank must get the same bits. */
    void (*reduce)(void *context, void *items, size_t count, rayfit_reduction how);

    /** Sends to one rank while it receives from another. Either size may be zero. */
    void (*exchange)(void *context, int to, const void *out, size_t out_size, int from, void *in,
                     size_t in_size);
} rayfit_team;

/** For a program's own steps: all ranks call it, and all get the status and the message of the
 *  first that failed. A NULL team gives `status` back. */
RAYFIT_API rayfit_status rayfit_team_agree(const rayfit_team *team, rayfit_status status,
                                           rayfit_error *error);

#endif
