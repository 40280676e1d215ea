/* A reconstruction's format is told by its content. */
#include "formats/scene/scene_files.h"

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
                                 rayfit_reconstruction **out, rayfit_error *error)
{
    TRY(stream_open(stream, path, error));
    const file_format format = format_of(stream->at);
    if (strncmp(stream->at, "ply", 3) == 0)
        return FAIL(error, RAYFIT_ERR_INPUT, "a PLY file has no cameras, and can only be written");
    if (format == FORMAT_BAL) return read_bal(stream, out, error);
    rayfit_reconstruction *scene = *out = reconstruction_create(NULL);
    size_t size = (size_t)(stream->end - stream->at);
    char *text = strdup(stream->at);
    rayfit_status status = scene && text ? source_read_rest(&stream->source, SCENE_FILE_LIMIT, true,
                                                            &text, &size, error)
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

static rayfit_status read_file(const char *path, rayfit_reconstruction **out, rayfit_error *error)
{
    number_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return FAIL_MEMORY(error);
    const rayfit_status status = read_stream(stream, path, out, error);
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

rayfit_status rayfit_reconstruction_read(const char *path, rayfit_reconstruction **out,
                                         rayfit_error *error)
{
    if (out) *out = NULL;
    if (!path || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    if (is_colmap_file(path))
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "%s: this is one part of a COLMAP model; give its folder", path);
    struct stat kind;
    rayfit_status status = RAYFIT_OK;
    if (stat(path, &kind) == 0 && S_ISDIR(kind.st_mode)) {
        *out = reconstruction_create(NULL);
        status = *out ? read_colmap(path, *out, error) : FAIL_MEMORY(error);
    } else {
        status = read_file(path, out, error);
    }
    if (status == RAYFIT_OK) return status;
    rayfit_reconstruction_destroy(*out);
    *out = NULL;
    return status;
}
