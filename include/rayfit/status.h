/** How calls report failure. */
#ifndef RAYFIT_STATUS_H
#define RAYFIT_STATUS_H

#ifdef __cplusplus
#define RAYFIT_API extern "C" __attribute__((visibility("default")))
#else
#define RAYFIT_API __attribute__((visibility("default")))
#endif

/** Whether a call worked. What a job made of the data is in its result. */
typedef enum rayfit_status {
    RAYFIT_OK = 0,
    RAYFIT_ERR_ARGUMENT, /**< wrong usage: a null pointer, an unknown option, a malformed problem */
    RAYFIT_ERR_INPUT,    /**< input that cannot be read, or that is past a limit */
    RAYFIT_ERR_OUTPUT,   /**< output that cannot be written */
    RAYFIT_ERR_DATA,     /**< readable data that supports no result */
    RAYFIT_ERR_MEMORY,
    RAYFIT_ERR_CANCELLED /**< the progress callback asked to stop */
} rayfit_status;

/** The place and cause of a failure. Every call accepts NULL for it. */
typedef struct rayfit_error {
    char message[1024];
} rayfit_error;

#endif
