/* The chosen folder, and nothing outside it. */
#include "app.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_LISTED = 2000, DEPTH_LIMIT = 8 };

path join(const char *folder, const char *name)
{
    path out;
    if (snprintf(out.text, sizeof out.text, "%s/%s", folder, name) >= PATH_MAX) out.text[0] = 0;
    return out;
}

static bool is_inside(const app *app, const char *name)
{
    path real;
    const size_t length = strcmp(app->root.text, "/") == 0 ? 0 : strlen(app->root.text);
    return realpath(name, real.text) && strncmp(real.text, app->root.text, length) == 0 &&
           (real.text[length] == '/' || !real.text[length]);
}

static bool is_confined_at(const app *app, const char *name, int depth,
                           rayfit_error *error) // NOLINT(misc-no-recursion)
{
    if (!is_inside(app, name))
        return refuse(error, "%.900s is not in the app's folder, or is a link out of it", name);
    DIR *folder = opendir(name);
    if (!folder) return true;
    bool is_safe = depth < DEPTH_LIMIT ||
                   refuse(error, "%.900s lies more than %d folders deep", name, DEPTH_LIMIT);
    for (const struct dirent *entry; is_safe && (entry = readdir(folder));)
        if (entry->d_type != DT_REG && strcmp(entry->d_name, ".") != 0 &&
            strcmp(entry->d_name, "..") != 0)
            is_safe = is_confined_at(app, join(name, entry->d_name).text, depth + 1, error);
    closedir(folder);
    return is_safe;
}

bool is_confined(const app *app, const char *name, rayfit_error *error)
{
    return is_confined_at(app, name, 0, error);
}

json_t *list_folder(app *app, json_t *request, rayfit_error *error)
{
    const char *name = json_string_value(json_object_get(request, "path")) ?: ".";
    DIR *folder = is_inside(app, name) ? opendir(name) : NULL;
    if (!folder) return refuse(error, "%.900s is no folder in the app's own", name);
    json_t *entries = json_array();
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const path file = join(name, entry->d_name);
        struct stat kind;
        if (entry->d_name[0] == '.' || stat(file.text, &kind) != 0 || !is_inside(app, file.text))
            continue;
        if (S_ISDIR(kind.st_mode) || ++count <= MOST_LISTED)
            json_array_append_new(entries, json_pack("{ss sb}", "name", entry->d_name, "is_folder",
                                                     S_ISDIR(kind.st_mode)));
    }
    closedir(folder);
    return json_pack("{so sb}", "entries", entries, "is_cut", count > MOST_LISTED);
}

json_t *read_tail(const char *file, long most)
{
    FILE *stream = fopen(file, "re");
    if (!stream) return NULL;
    char *text = NULL;
    size_t room = 0;
    /* From the start of a line, and so of a character. */
    const bool is_ready = fseek(stream, -most, SEEK_END) != 0 || getline(&text, &room, stream) >= 0;
    const ssize_t size = is_ready ? getdelim(&text, &room, 0, stream) : 0;
    json_t *content = json_stringn(size > 0 ? text : "", size > 0 ? (size_t)size : 0);
    free(text);
    fclose(stream);
    return content;
}

static int remove_entry(const char *name, const struct stat *kind, int flag, struct FTW *place)
{
    (void)kind, (void)flag, (void)place;
    return remove(name);
}

void remove_tree(const char *folder)
{
    nftw(folder, remove_entry, DEPTH_LIMIT, FTW_DEPTH | FTW_PHYS);
}
