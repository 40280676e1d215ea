/* A reconstruction's format is told by its content. */
#include "formats/scene/scene_files.h"

#include "base/random.h"
#include "model/options.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

static file_format format_of(const char *text)
{
    if (strncasecmp(text, "# Bundle file", strlen("# Bundle file")) == 0) return FORMAT_BUNDLER;
    arena none = {0};
    cursor first = {text, text, text + strlen(text), .memory = &none};
    find_record(&first);
    if (strncasecmp(first.at, "NVM_", 4) == 0) return FORMAT_NVM;
    if (strncasecmp(first.at, "VERTEX", 6) == 0 || strncasecmp(first.at, "EDGE", 4) == 0 ||
        strncasecmp(first.at, "FIX", 3) == 0)
        return FORMAT_G2O;
    return FORMAT_BAL;
}

static rayfit_status read_stream(number_stream *stream, const char *path,
                                 const rayfit_options *options, const team *team,
                                 rayfit_reconstruction **out, rayfit_error *error)
{
    TRY(stream_open(stream, path, error));
    const file_format format = format_of(stream->at);
    if (strncmp(stream->at, "ply", 3) == 0)
        return FAIL(error, RAYFIT_ERR_INPUT, "a PLY file has no cameras, and can only be written");
    if (format == FORMAT_BAL) {
        rayfit_options defaults;
        thread_pool *pool = options_task_pool(options_or_defaults(options, &defaults),
                                              stream->is_drained ? 1 : STREAM_PIECES);
        const rayfit_status status = read_bal(stream, team, pool, out, error);
        pool_destroy(pool);
        return status;
    }
    if (team)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "several ranks can share only a COLMAP model or a BAL file; convert it first");
    rayfit_reconstruction *scene = *out = reconstruction_create(NULL);
    size_t size = (size_t)(stream->end - stream->at);
    char *text = strdup(stream->at);
    rayfit_status status =
        scene && text ? source_read_rest(&stream->source, SCENE_FILE_LIMIT, &text, &size, error)
                      : FAIL_MEMORY(error);
    if (status == RAYFIT_OK) {
        cursor cursor = {text, text, text + size, .error = error, .memory = &scene->source->memory};
        scene->source->format = format;
        if (format == FORMAT_NVM) find_record(&cursor);
        (format == FORMAT_BUNDLER ? read_bundler
         : format == FORMAT_NVM   ? read_nvm
                                  : read_g2o)(&cursor, scene);
        status = cursor_status(&cursor);
    }
    free(text);
    return status == RAYFIT_OK && format == FORMAT_BUNDLER ? read_bundler_names(path, scene, error)
                                                           : status;
}

static rayfit_status read_file(const char *path, const rayfit_options *options, const team *team,
                               rayfit_reconstruction **out, rayfit_error *error)
{
    number_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return FAIL_MEMORY(error);
    const rayfit_status status = read_stream(stream, path, options, team, out, error);
    source_close(&stream->source);
    free(stream);
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    return status;
}

static bool is_colmap_file(const char *path)
{
    static const char *const names[] = {"cameras.bin",  "cameras.txt",  "images.bin", "images.txt",
                                        "points3D.bin", "points3D.txt", NULL};
    return find_word(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, names) >= 0;
}

static rayfit_status read_any(const char *path, const rayfit_options *options, team *team,
                              rayfit_reconstruction **out, rayfit_error *error)
{
    if (is_colmap_file(path))
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "%s: this is one part of a COLMAP model; give its folder", path);
    struct stat kind;
    if (stat(path, &kind) != 0 || !S_ISDIR(kind.st_mode))
        return read_file(path, options, team, out, error);
    *out = reconstruction_create(NULL);
    return *out ? read_colmap(path, team, *out, error) : FAIL_MEMORY(error);
}

/* Ranks on several machines may have found different files under one name. */
static bool agrees_with_others(const rayfit_reconstruction *scene, team *team)
{
    uint64_t hash = hash_mix(scene->camera_count) + scene->image_count;
    for (size_t i = 0; i < scene->image_count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, scene->cam_from_world[i].translation, sizeof bits);
        hash = hash_mix(hash + bits);
    }
    return !team_any(team, team_most(team, (uint32_t)hash) != (uint32_t)hash);
}

static rayfit_status settle_share(const char *path, rayfit_reconstruction *scene, team *team,
                                  rayfit_error *error)
{
    struct rayfit_source *source = scene->source;
    source->team = team->link;
    if (!agrees_with_others(scene, team))
        return FAIL(error, RAYFIT_ERR_INPUT, "%s: this is not the same on all ranks", path);
    TRY(team_status(team, error));
    arena regrouped = {.is_frugal = true};
    regroup_by_place(scene, &source->point_order, team, &regrouped);
    arena_release(&source->bulk);
    source->bulk = regrouped;
    TRY(team_status(team, error));
    if (regrouped.failed) return FAIL_MEMORY(error);
    return team_any(team, scene->point_count == 0)
               ? REFUSE(error, "%s: it has too few points for %d ranks", path, team_size(team))
               : RAYFIT_OK;
}

rayfit_status rayfit_reconstruction_read_share(const char *path, const rayfit_options *options,
                                               const rayfit_team *team, rayfit_reconstruction **out,
                                               rayfit_error *error)
{
    if (out) *out = NULL;
    if (!path || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    struct team storage, *ranks = team_open(team, &storage);
    rayfit_status status = read_any(path, options, ranks, out, error);
    if (status == RAYFIT_OK && ranks) status = settle_share(path, *out, ranks, error);
    status = team_conclude(ranks, status, error);
    if (status == RAYFIT_OK) return status;
    rayfit_reconstruction_destroy(*out);
    *out = NULL;
    return status;
}

rayfit_status rayfit_reconstruction_read(const char *path, rayfit_reconstruction **out,
                                         rayfit_error *error)
{
    return rayfit_reconstruction_read_share(path, NULL, NULL, out, error);
}
