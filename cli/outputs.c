/* Where results go. */
#include "cli.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static rayfit_status unwritable(invocation *call, const char *path, int cause)
{
    return complain(call, RAYFIT_ERR_OUTPUT, "%s: cannot write: %s", path, strerror(cause));
}

static path in_folder(const char *folder, const char *name)
{
    path out;
    snprintf(out.text, sizeof out.text, "%s/%s", folder, name);
    return out;
}

path in_output_folder(const invocation *call, const char *name)
{
    return in_folder(call->output, name);
}

static bool is_same_file(const char *file, const struct stat *other)
{
    struct stat status;
    return stat(file, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

static bool is_in_model(const char *folder, const struct stat *other)
{
    static const char *const parts[] = {"cameras", "images", "points3D", "rigs", "frames", NULL};
    bool found = false;
    for (int k = 0; parts[k / 2]; k++) {
        path file;
        snprintf(file.text, sizeof file.text, "%s/%s.%s", folder, parts[k / 2],
                 k % 2 ? "txt" : "bin");
        found |= is_same_file(file.text, other);
    }
    return found;
}

bool is_same_output(const char *first, const char *second)
{
    struct stat status;
    if (stat(first, &status) == 0) return is_same_file(second, &status);
    path copies[4];
    for (int k = 0; k < 4; k++)
        snprintf(copies[k].text, sizeof copies[k].text, "%s", k & 1 ? second : first);
    return strcmp(basename(copies[0].text), basename(copies[1].text)) == 0 &&
           stat(dirname(copies[2].text), &status) == 0 &&
           is_same_file(dirname(copies[3].text), &status);
}

bool is_photo_input(const char *input)
{
    static const char *const endings[] = {".jpg", ".jpeg", ".png", ".tif", ".tiff",
                                          ".pgm", ".ppm",  ".pnm", NULL};
    struct stat status;
    bool found = stat(input, &status) == 0 && S_ISDIR(status.st_mode);
    for (const char *const *ending = endings; *ending && strrchr(input, '.'); ending++)
        found |= strcasecmp(strrchr(input, '.'), *ending) == 0;
    return found;
}

rayfit_status check_output_file(invocation *call, const char *file)
{
    struct stat output;
    if (stat(file, &output) != 0) {
        path copy;
        snprintf(copy.text, sizeof copy.text, "%s", file);
        return errno == ENOENT && access(dirname(copy.text), W_OK) == 0
                   ? RAYFIT_OK
                   : unwritable(call, file, errno);
    }
    if (S_ISDIR(output.st_mode)) return unwritable(call, file, EISDIR);
    bool is_input = is_photo_input(file); /* no output is a photo, and folders of them are read */
    for (int i = 0; i < call->input_count; i++)
        is_input |= is_same_file(call->inputs[i], &output) || is_in_model(call->inputs[i], &output);
    for (int i = 0; i < call->flag_count; i++)
        is_input |=
            call->flags[i].names_input && is_same_file(flag_file(call->flags[i].value), &output);
    if (is_input && !call->overwrite)
        return complain(call, RAYFIT_ERR_ARGUMENT, "%s is an input; add --overwrite to replace it",
                        file);
    return access(file, W_OK) == 0 ? RAYFIT_OK : unwritable(call, file, errno);
}

rayfit_status check_output_folder(invocation *call, const char *folder, const char *const *names)
{
    struct stat kind;
    if (stat(folder, &kind) != 0)
        return errno == ENOENT ? RAYFIT_OK : unwritable(call, folder, errno);
    if (!S_ISDIR(kind.st_mode)) return unwritable(call, folder, ENOTDIR);
    rayfit_status status = RAYFIT_OK;
    for (; *names && status == RAYFIT_OK; names++)
        status = check_output_file(call, in_folder(folder, *names).text);
    return status;
}

rayfit_status check_camera_files(invocation *call, const rayfit_result *cameras, const char *path,
                                 const rayfit_options *options)
{
    struct path file;
    rayfit_status status = RAYFIT_OK;
    for (size_t k = 0; status == RAYFIT_OK &&
                       rayfit_cameras_file(cameras, path, options, k, file.text, sizeof file.text);
         k++)
        if (access(file.text, F_OK) == 0) status = check_output_file(call, file.text);
    return status;
}

rayfit_status make_folder(invocation *call, const char *name)
{
    path folder = in_folder(name, "");
    for (char *slash = strchr(folder.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (mkdir(folder.text, 0777) != 0 && errno != EEXIST)
            return unwritable(call, folder.text, errno);
        *slash = '/';
    }
    return RAYFIT_OK;
}
