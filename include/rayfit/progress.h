/** Watching and stopping a job. */
#ifndef RAYFIT_PROGRESS_H
#define RAYFIT_PROGRESS_H

typedef struct rayfit_progress {
    int iteration; /**< accepted steps so far in this solve */
    double cost;
    double seconds;          /**< since the job began */
    const char *termination; /**< set in the last call for each solve */
    const char *stage;       /**< of a calibration, or NULL */
    int verbosity;           /**< the option of that name, for the caller to act on */
} rayfit_progress;

/** Called on the job's calling thread, at the start of a solve and after each accepted step.
 *  A non-zero return ends the job with RAYFIT_ERR_CANCELLED. */
typedef int (*rayfit_progress_function)(void *context, const rayfit_progress *progress);

#endif
