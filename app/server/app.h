/* The app's server. It uses the public API alone, and runs jobs as the program's own commands. */
#pragma once

#include <jansson.h>
#include <limits.h>
#include <rayfit/rayfit.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/types.h>

enum { TOKEN_DIGITS = 32, REQUEST_LIMIT = 64 * 1024 };

typedef struct path {
    char text[PATH_MAX];
} path;

/* One thread answers all requests, so nothing here is locked. */
typedef struct app {
    path root;    /* the chosen folder, which is also the working one, with links resolved */
    path scratch; /* private, for the results */
    path program;
    char token[TOKEN_DIGITS + 1];
    pid_t job; /* 0 unless one runs */
    int exit_status;
} app;

/* Gives its answer, or NULL and a message. */
typedef json_t *handler(app *app, json_t *request, rayfit_error *error);

json_t *refuse(rayfit_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* http.c */
struct MHD_Daemon *start_server(app *app, int port);

/* files.c */
handler list_folder;
path join(const char *folder, const char *name);

/* Whether this exists, and it and all in it lie in the chosen folder, wherever links lead. */
bool is_confined(const app *app, const char *name, rayfit_error *error);

/* The last `most` bytes at most; NULL if it cannot be read. */
json_t *read_tail(const char *file, long most);
void remove_tree(const char *folder);

/* jobs.c */
handler start_job, job_state, cancel_job, job_report, export_cameras;
void stop_job(app *app);

/* As posix_spawnp(), with the signals that the server blocks let through. */
int start_program(pid_t *out, const char *program, const posix_spawn_file_actions_t *files,
                  char *const *arguments);

/* Sets an object of names and texts. */
bool set_options(rayfit_options *options, json_t *given, rayfit_error *error);

/* sandbox.c */
handler solve_sandbox;
