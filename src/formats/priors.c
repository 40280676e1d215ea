/* Tables of what is known about a reconstruction. Images go by name or id, and points by id. */
#include "base/buckets.h"
#include "formats/table.h"
#include "model/id_index.h"
#include "model/share.h"

typedef struct prior_reader {
    rayfit_reconstruction *scene;
    rayfit_prior_kind kind;
    image_index images;
    id_index points;
    buckets tracks;
    rayfit_prior *priors;
    size_t count;
    /* A share cannot tell another rank's point from one that none has. So it notes which rows it
     * knew, and reads the table again to name a row that no rank did. */
    bool *is_known, is_repeating;
    size_t rows;
    arena scratch;
} prior_reader;

static rayfit_status find(prior_reader *self, const table_row *row, int column, bool is_image,
                          uint32_t *out, rayfit_error *error)
{
    const char *name = table_name(row, column);
    *out =
        is_image ? image_index_find(&self->images, name) : id_index_find_text(&self->points, name);
    if (!is_image && is_share(self->scene) && !self->is_repeating) {
        GROW(&self->scratch, self->is_known, self->rows);
        if (self->scratch.failed) return FAIL_MEMORY(error);
        self->is_known[self->rows++] = *out != NOT_FOUND;
        return RAYFIT_OK;
    }
    if (!is_image && self->is_repeating ? self->rows-- > 0 : *out != NOT_FOUND) return RAYFIT_OK;
    return FAIL(error, RAYFIT_ERR_INPUT, "the model has no %s \"%s\"",
                is_image ? "image with the name or id" : "point with the id",
                excerpt(name, strlen(name)).text);
}

static rayfit_status read_values(prior_reader *self, table_row *row, rayfit_prior *prior,
                                 rayfit_error *error)
{
    const bool is_distance = self->kind == RAYFIT_PRIOR_DISTANCE;
    TRY(find(self, row, 0, self->kind <= RAYFIT_PRIOR_GRAVITY, &prior->first, error));
    if (is_distance) TRY(find(self, row, 1, false, &prior->second, error));
    TRY(table_numbers(row, is_distance ? 2 : 1, is_distance ? 1 : 3, prior->value, error));
    TRY(table_numbers(row, is_distance ? 3 : 4, 1, prior->sigma, error));
    prior->sigma[1] = prior->sigma[2] = prior->sigma[0];
    if (!is_distance) TRY(table_numbers(row, 5, 1, prior->sigma + 2, error));
    if (!(fmin(prior->sigma[0], prior->sigma[2]) > 0))
        return FAIL(error, RAYFIT_ERR_INPUT, "a sigma must be positive");
    if (is_distance && (prior->first == prior->second || !(prior->value[0] > 0)))
        return FAIL(error, RAYFIT_ERR_INPUT, "a distance must be positive, and between two points");
    if (self->kind != RAYFIT_PRIOR_GRAVITY) return RAYFIT_OK;
    normalize3(prior->value);
    return all_finite(prior->value, 3) ? RAYFIT_OK
                                       : FAIL(error, RAYFIT_ERR_INPUT, "gravity needs a direction");
}

static rayfit_status read_prior(void *context, table_row *row, rayfit_error *error)
{
    prior_reader *self = context;
    rayfit_prior prior = {self->kind};
    TRY(read_values(self, row, &prior, error));
    GROW(&self->scene->source->memory, self->priors, self->count);
    if (self->scene->source->memory.failed) return FAIL_MEMORY(error);
    self->priors[self->count++] = prior;
    return RAYFIT_OK;
}

static rayfit_status read_covariance(void *context, table_row *row, rayfit_error *error)
{
    prior_reader *self = context;
    uint32_t image = 0, point = 0;
    double values[3];
    TRY(find(self, row, 0, true, &image, error));
    TRY(find(self, row, 1, false, &point, error));
    TRY(table_numbers(row, 2, 3, values, error));
    if (!(values[0] > 0 && values[0] * values[2] > values[1] * values[1]))
        return FAIL(error, RAYFIT_ERR_INPUT, "the covariance is not positive definite");
    if (point == NOT_FOUND) return RAYFIT_OK;
    bool is_seen = false;
    for (uint32_t k = self->tracks.begin[point]; k < self->tracks.begin[point + 1]; k++) {
        const size_t at = self->tracks.items[k];
        if (self->scene->observation_image[at] != image) continue;
        memcpy(self->scene->observation_covariance + 3 * at, values, sizeof values);
        is_seen = true;
    }
    return is_seen ? RAYFIT_OK
                   : FAIL(error, RAYFIT_ERR_INPUT, "that image does not see that point");
}

static rayfit_status read_table(prior_reader *self, const char *path, const table_column *columns,
                                row_handler handler, rayfit_error *error)
{
    const rayfit_reconstruction *scene = self->scene;
    arena *scratch = &self->scratch;
    team storage, *team = scene_team(scene, &storage);
    self->images = image_index_of(scene, scratch);
    self->points = id_index_of(scene->point_ids, scene->point_count, scratch);
    if (handler == read_covariance) self->tracks = observations_by_point(scene, scratch);
    rayfit_status status = scratch->failed || scene->source->memory.failed
                               ? FAIL_MEMORY(error)
                               : table_read(path, columns, handler, self, error);
    if (status == RAYFIT_OK) team_merge(team, self->is_known, self->rows);
    const bool *unknown =
        status == RAYFIT_OK && self->rows ? memchr(self->is_known, false, self->rows) : NULL;
    if (unknown && team_status(team, NULL) == RAYFIT_OK) {
        self->is_repeating = true;
        self->rows = (size_t)(unknown - self->is_known);
        status = table_read(path, columns, handler, self, error);
        if (status == RAYFIT_OK)
            status = FAIL(error, RAYFIT_ERR_INPUT, "%s: the model lacks one of its points", path);
    }
    arena_release(scratch);
    return team_conclude(team, status, error);
}

static rayfit_status check_arguments(const rayfit_reconstruction *scene, const char *path,
                                     rayfit_error *error)
{
    TRY(reconstruction_validate(scene, error));
    return path && scene->source
               ? RAYFIT_OK
               : FAIL(error, RAYFIT_ERR_ARGUMENT,
                      "no path, or a reconstruction that the library did not make");
}

rayfit_status rayfit_reconstruction_read_priors(rayfit_reconstruction *reconstruction,
                                                rayfit_prior_kind kind, const char *path,
                                                rayfit_error *error)
{
    static const table_column of_pairs[] = {{"first"}, {"second"}, {"distance"}, {"sigma"}, {NULL}};
    const table_column of_places[] = {{kind <= RAYFIT_PRIOR_GRAVITY ? "image" : "point"},
                                      {"x"},
                                      {"y"},
                                      {"z"},
                                      {"sigma"},
                                      {"sigma_z", true},
                                      {NULL}};
    TRY(check_arguments(reconstruction, path, error));
    if ((unsigned)kind > RAYFIT_PRIOR_DISTANCE)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "no such kind of prior");
    if (kind == RAYFIT_PRIOR_DISTANCE && is_share(reconstruction))
        return REFUSE(error,
                      "%s: a distance joins points that may lie on two ranks; use one rank, or "
                      "control points",
                      path);
    prior_reader self = {reconstruction, kind};
    for (; self.count < reconstruction->prior_count; self.count++) {
        GROW(&reconstruction->source->memory, self.priors, self.count);
        if (reconstruction->source->memory.failed) return FAIL_MEMORY(error);
        self.priors[self.count] = reconstruction->priors[self.count];
    }
    TRY(read_table(&self, path, kind == RAYFIT_PRIOR_DISTANCE ? of_pairs : of_places, read_prior,
                   error));
    reconstruction->priors = self.priors;
    reconstruction->prior_count = self.count;
    return RAYFIT_OK;
}

rayfit_status rayfit_reconstruction_read_covariances(rayfit_reconstruction *reconstruction,
                                                     const char *path, rayfit_error *error)
{
    static const table_column columns[] = {{"image"}, {"point"}, {"uu"}, {"uv"}, {"vv"}, {NULL}};
    TRY(check_arguments(reconstruction, path, error));
    if (!reconstruction->observation_covariance) {
        double *values =
            NEW(&reconstruction->source->memory, double, 3 * reconstruction->observation_count);
        for (size_t k = 0; values && k < 3 * reconstruction->observation_count; k++)
            values[k] = k % 3 != 1;
        reconstruction->observation_covariance = values;
    }
    return read_table(&(prior_reader){reconstruction}, path, columns, read_covariance, error);
}
