/* One job at a time, as a command of the program. What it writes goes to the scratch folder. */
#include "app.h"

#include <fcntl.h>
#include <signal.h>

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORD_LIMIT = 2048, LOG_BYTES = 16 * 1024, FILE_BYTES = 1 << 30 };

static path in_results(const app *app, const char *name)
{
    return join(join(app->scratch.text, "results").text, name);
}

static bool is_running(app *app)
{
    int status = 0;
    if (app->job && waitpid(app->job, &status, WNOHANG) != 0) {
        app->job = 0;
        app->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }
    return app->job != 0;
}

void stop_job(app *app)
{
    if (!is_running(app)) return;
    kill(app->job, SIGTERM);
    waitpid(app->job, NULL, 0);
    app->job = 0;
    app->exit_status = -1;
}

bool set_options(rayfit_options *options, json_t *given, rayfit_error *error)
{
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
        if (rayfit_options_set(options, json_object_iter_key(at),
                               json_string_value(json_object_iter_value(at)) ?: "",
                               error) != RAYFIT_OK)
            return false;
    return true;
}

/* No option names a file, so one that the library takes is safe to pass on. */
static bool add_options(json_t *words, json_t *given, rayfit_error *error)
{
    rayfit_options *trial = rayfit_options_create();
    const bool is_valid = trial && set_options(trial, given, error);
    rayfit_options_destroy(trial);
    for (void *at = json_object_iter(given); is_valid && at;
         at = json_object_iter_next(given, at)) {
        char name[64];
        snprintf(name, sizeof name, "%s", json_object_iter_key(at));
        for (char *mark = name; (mark = strchr(mark, '_'));)
            *mark = '-';
        json_array_append_new(
            words,
            json_sprintf("--%s=%s", name, json_string_value(json_object_iter_value(at)) ?: ""));
    }
    return is_valid;
}

static bool add_files(const app *app, json_t *words, const char *flag, json_t *names,
                      rayfit_error *error)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i)) ?: "";
        const char *guard = name[0] == '-' ? "./" : "";
        /* After a flag, CAMERA=FILE would name another file. */
        if (*flag && strchr(name, '='))
            return refuse(error, "%.900s: rename it without the =", name);
        if (!is_confined(app, name, error)) return false;
        json_array_append_new(words, json_sprintf("%s%s%s", flag, guard, name));
    }
    return true;
}

/* An output is a new name in the folder itself, so nothing is replaced and no link is followed. */
static bool add_output(json_t *words, const char *name, rayfit_error *error)
{
    struct stat kind;
    if (strchr(name, '/') || lstat(name, &kind) == 0)
        return refuse(error, "%.900s exists or has a /; save under a new name", name);
    return json_array_append_new(words, json_sprintf("--output=%s", name)) == 0;
}

int start_program(pid_t *out, const char *program, const posix_spawn_file_actions_t *files,
                  char *const *arguments)
{
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    const int failure = posix_spawnp(out, program, files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool spawn(app *app, json_t *words, rayfit_error *error)
{
    char *arguments[WORD_LIMIT + 1] = {0};
    if (json_array_size(words) > WORD_LIMIT)
        return refuse(error, "there are too many inputs; choose their folders");
    for (size_t i = 0; i < json_array_size(words); i++)
        arguments[i] = (char *)json_string_value(json_array_get(words, i));
    remove_tree(in_results(app, "").text);
    mkdir(in_results(app, "").text, 0700);
    const path log = in_results(app, "log");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.text, O_WRONLY | O_CREAT, 0600);
    const int failure = start_program(&app->job, app->program.text, &files, arguments);
    posix_spawn_file_actions_destroy(&files);
    if (failure) app->job = 0;
    return !failure || refuse(error, "cannot start the program: %s", strerror(failure));
}

/* Answers with the command as a user would type it. */
json_t *start_job(app *app, json_t *request, rayfit_error *error)
{
    static const char *const file_flags[][2] = {{"inputs", ""},
                                                {"poses", "--poses="},
                                                {"stripes", "--stripes="},
                                                {"laser_images", "--laser-images="},
                                                {"init", "--init="},
                                                {"positions", "--positions="}};
    if (is_running(app)) return refuse(error, "a job is running");
    const bool adjusts = json_is_true(json_object_get(request, "adjusts"));
    const char *output = json_string_value(json_object_get(request, "output")) ?: "";
    json_t *words = json_pack("[ss]", "rayfit", adjusts ? "adjust" : "calibrate");
    bool is_valid = words != NULL;
    for (size_t k = 0; is_valid && k < sizeof file_flags / sizeof *file_flags; k++)
        is_valid = add_files(app, words, file_flags[k][1],
                             json_object_get(request, file_flags[k][0]), error);
    is_valid = is_valid && add_options(words, json_object_get(request, "options"), error) &&
               (!adjusts || !*output || add_output(words, output, error));
    json_t *shown = is_valid ? json_pack("{so}", "command", json_copy(words)) : NULL;
    json_array_append_new(words, json_string("--verbosity=2"));
    json_array_append_new(words, json_sprintf(adjusts ? "--report=%sreport.html" : "--output=%s",
                                              in_results(app, "").text));
    if (shown && !spawn(app, words, error)) {
        json_decref(shown);
        shown = NULL;
    }
    json_decref(words);
    return shown;
}

json_t *job_state(app *app, json_t *request, rayfit_error *error)
{
    (void)request, (void)error;
    const bool runs = is_running(app);
    return json_pack("{sb si so?}", "is_running", runs, "exit_status", app->exit_status, "log",
                     read_tail(in_results(app, "log").text, LOG_BYTES));
}

json_t *cancel_job(app *app, json_t *request, rayfit_error *error)
{
    stop_job(app);
    return job_state(app, request, error);
}

json_t *job_report(app *app, json_t *request, rayfit_error *error)
{
    (void)request;
    json_t *page = read_tail(in_results(app, "report.html").text, FILE_BYTES);
    return page ? json_pack("{so}", "report.html", page) : refuse(error, "there is no result");
}

static json_t *convert(const app *app, const rayfit_result *cameras, const char *name,
                       const rayfit_options *options, rayfit_error *error)
{
    const path wanted = in_results(app, name);
    rayfit_result *notes = NULL;
    rayfit_error cause;
    /* The scratch folder's name would mean nothing to the user. */
    if (rayfit_cameras_write(cameras, wanted.text, options, &notes, &cause) != RAYFIT_OK)
        return refuse(error, "%s", strstr(cause.message, name) ?: cause.message);
    json_t *files = json_object(), *remarks = json_array();
    path file;
    for (size_t k = 0;
         rayfit_cameras_file(cameras, wanted.text, options, k, file.text, sizeof file.text); k++)
        json_object_set_new(files, strrchr(file.text, '/') + 1, read_tail(file.text, FILE_BYTES));
    for (size_t k = 0; k < notes->finding_count; k++)
        json_array_append_new(remarks, json_string(notes->findings[k].message));
    rayfit_result_destroy(notes);
    return json_pack("{so so}", "files", files, "remarks", remarks);
}

/* The file's name chooses its format. */
json_t *export_cameras(app *app, json_t *request, rayfit_error *error)
{
    const char *name = json_string_value(json_object_get(request, "name")) ?: "";
    const path saved = in_results(app, "result.json");
    if (strchr(name, '/') || !rayfit_is_camera_file(name, NULL))
        return refuse(error, "that is no name of a camera file");
    if (is_running(app) || access(saved.text, R_OK) != 0)
        return refuse(error, "there is no calibration");
    if (strcmp(name, "result.json") == 0)
        return json_pack("{s{so} s[]}", "files", name, read_tail(saved.text, FILE_BYTES),
                         "remarks");
    rayfit_result *cameras = NULL;
    rayfit_options *options = rayfit_options_create();
    json_t *answer = options && set_options(options, json_object_get(request, "options"), error) &&
                             rayfit_cameras_read((const char *[]){saved.text}, 1, NULL, &cameras,
                                                 error) == RAYFIT_OK
                         ? convert(app, cameras, name, options, error)
                         : NULL;
    rayfit_options_destroy(options);
    rayfit_result_destroy(cameras);
    return answer;
}
