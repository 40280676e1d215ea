/* What the commands share. The program uses the public API alone. */
#pragma once

#include <rayfit/rayfit.h>

#include <stdbool.h>

enum { EXIT_SOLVED = 0, EXIT_FILES = 1, EXIT_USAGE = 2, EXIT_NO_RESULT = 3 };
enum { PATH_ROOM = 4096 };

/* A flag that belongs to a command, and is no option of the library. */
typedef struct own_flag {
    const char *name, *form, *help;
    bool names_input;
} own_flag;

typedef struct given_flag {
    const char *name, *value;
    bool names_input;
} given_flag;

typedef struct invocation {
    const char **inputs;
    int input_count;
    given_flag *flags;
    int flag_count;
    const char *output;
    bool json, overwrite;
    const rayfit_team *team; /* NULL in the plain program */
    rayfit_options *options;
    rayfit_report *report; /* NULL unless one is to be written */
    rayfit_error error;
    rayfit_timing timing;
    double lap_start;
} invocation;

typedef struct command {
    const char *name;
    unsigned job;
    const char *summary, *usage, *output_help, *examples;
    const own_flag *flags; /* ended by a NULL name; may be NULL */
    int least_inputs, most_inputs;
    /* May set `*result` whatever it returns. */
    rayfit_status (*run)(invocation *call, rayfit_result **result);
} command;

extern const command adjust_command, app_command, calibrate_command, compare_command,
    convert_command, detect_command, undistort_command, plan_command, report_command,
    simulate_command, target_command;

rayfit_status complain(invocation *call, rayfit_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* run.c. `presets` are options that the arguments may override, as names and values ended by NULL.
 * Of a team, only the first rank prints. */
int run_command(const command *command, int count, char **arguments, const rayfit_team *team,
                const char *const *presets);
bool asks_for_help(const char *argument);

static inline bool is_leader(const invocation *call)
{
    return !call->team || call->team->rank == 0;
}

/* arguments.c */
rayfit_status parse_arguments(const command *command, int count, char **arguments,
                              invocation *call);
void print_help(const command *command);

/* The last value given for a flag of the command, or NULL. */
const char *flag_value(const invocation *call, const char *name);

/* The file in FILE or CAMERA=FILE. */
const char *flag_file(const char *value);

/* detect.c */
#define LASER_IMAGES_FLAG                 \
    {"--laser-images", "[CAMERA=]FOLDER", \
     "photos of the laser stripe, which may be the board's own", true}

/* Adds what the folders among the inputs show. */
rayfit_status detect_photos(invocation *call, rayfit_capture *capture, rayfit_result **result);

/* outputs.c */

/* A folder, or a file named as a photo. */
bool is_photo_input(const char *input);

/* Whether two paths, which need not exist, lead to one file. */
bool is_same_output(const char *first, const char *second);

/* Refuses, before any work is done, a file that is an input or could not be written. */
rayfit_status check_output_file(invocation *call, const char *file);
rayfit_status check_output_folder(invocation *call, const char *folder, const char *const *names);
rayfit_status check_camera_files(invocation *call, const rayfit_result *cameras, const char *path,
                                 const rayfit_options *options);
rayfit_status make_folder(invocation *call, const char *name);

typedef struct path {
    char text[PATH_ROOM];
} path;

path in_output_folder(const invocation *call, const char *name);

/* terminal.c */

/* Seconds since the last call. */
double lap(invocation *call);
void watch_progress(invocation *call);
void clear_progress(void);

/* Ctrl-C ends the program at once, except between these two, while files are being replaced. */
void hold_interrupts(void);
void release_interrupts(void);
