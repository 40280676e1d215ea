/* What can be learnt from the normal equations at the solution. */
#include "adjust/uncertainty.h"

#include "base/eigenvalues.h"
#include "solver/reduced.h"

/* Rows, above which J'J gives way to the reduced system, and that to a refusal. */
enum { WHOLE_SPECTRUM_LIMIT = 1500, SPECTRUM_LIMIT = 4000 };

rayfit_status wanted_analyses(const rayfit_options *options, unsigned *wanted, rayfit_error *error)
{
    static const char *const names[] = {"covariance", "spectrum", "information", "pose-graph",
                                        NULL};

    for (size_t i = 0; i < options->rule_count; i++) {
        if (options->rules[i].kind != RULE_ANALYSE) continue;
        const int found = find_word(options->rules[i].name, names);
        if (found < 0)
            return FAIL(
                error, RAYFIT_ERR_ARGUMENT,
                "analyse: \"%s\" is not one of covariance, spectrum, information, pose-graph",
                options->rules[i].name);
        *wanted |= 1U << found;
    }
    return RAYFIT_OK;
}

static rayfit_status direct_solver(const bundle *self, bool holds_gauge, linear_solver kind,
                                   solver **out, rayfit_error *error)
{
    const holds held = holds_gauge ? hold_gauge(self, self->arena) : self->held;
    problem *whole = NEW(self->arena, problem, 1);
    if (!self->arena->failed) *whole = bundle_problem(self, &held, self->arena);
    if (self->arena->failed) return FAIL_MEMORY(error);
    solver_settings settings = self->settings;
    settings.linear_solver = kind;
    settings.direct_only = settings.double_only = true;
    return solver_create(whole, &settings, out, error);
}

static rayfit_status reduce(const bundle *self, linear_solver kind, arena *arena,
                            reduced_system *out, rayfit_error *error)
{
    solver *solver = NULL;
    TRY(direct_solver(self, self->options->adjustment.gauge >= GAUGE_FIRST_CAMERA, kind, &solver,
                      error));
    *out = reduced_system_of(solver, arena);
    solver_destroy(solver);
    return arena->failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

/* Of the system with its rows and columns multiplied by `scales`, if given. */
static void eigenvalues_of(const reduced_system *system, const double *scales, double *matrix,
                           double *values)
{
    const size_t n = system->size;
    memset(matrix, 0, n * n * sizeof *matrix);
    for (const rayfit_matrix_entry *entry = system->entries;
         entry < system->entries + system->count; entry++)
        matrix[entry->row * n + entry->column] = matrix[entry->column * n + entry->row] =
            entry->value * (scales ? scales[entry->row] * scales[entry->column] : 1);
    symmetric_eigenvalues(n, matrix, values, matrix + n * n);
}

static rayfit_status report_spectrum(const bundle *self, rayfit_error *error)
{
    rayfit_analysis *out = &self->result->shown.analysis;
    const bool is_whole =
        !self->settings.team && self->result->shown.solve.unknowns <= WHOLE_SPECTRUM_LIMIT;
    reduced_system system;
    TRY(reduce(self, is_whole ? LINEAR_DENSE : LINEAR_SCHUR_SPARSE, self->arena, &system, error));
    const size_t n = system.size;
    if (n > SPECTRUM_LIMIT)
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "the spectrum is for at most %d camera unknowns, and there are %zu",
                    SPECTRUM_LIMIT, n);
    double *matrix = NEW(self->arena, double, (n + 2) * n), *scales = NEW(self->arena, double, n),
           *values = NEW(&self->result->memory, double, n);
    if (self->arena->failed || !values) return FAIL_MEMORY(error);
    /* Zeros are counted with a unit diagonal, so that the count does not depend on units. */
    for (const rayfit_matrix_entry *entry = system.entries; entry < system.entries + system.count;
         entry++)
        if (entry->row == entry->column && entry->value > 0)
            scales[entry->row] = 1 / sqrt(entry->value);
    eigenvalues_of(&system, scales, matrix, values);
    while (out->null_count < n && values[out->null_count] < 1e-10)
        out->null_count++;
    eigenvalues_of(&system, NULL, matrix, values);
    out->spectrum_of = is_whole ? "whole" : "reduced";
    out->eigenvalue_count = n;
    out->eigenvalues = values;
    return RAYFIT_OK;
}

static const char *column_name(const rayfit_reconstruction *scene, reduced_column column,
                               const uint32_t *images, arena *arena)
{
    static const char *const twist[] = {"rx", "ry", "rz", "x", "y", "z"};
    const uint32_t set = column.block.set, index = column.block.index;
    if (set >= FIRST_LENS_SET)
        return arena_format(arena, "camera %s %s",
                            id_label(scene->camera_ids, set - FIRST_LENS_SET).text,
                            lens_parameter_name(camera_lens(&scene->cameras[set - FIRST_LENS_SET]),
                                                column.coordinate));
    if (set == POINT_SET)
        return arena_format(arena, "point %s %s", id_label(scene->point_ids, index).text,
                            twist[3 + column.coordinate]);
    if (set == SENSOR_SET)
        return arena_format(arena, "sensor %u %s", index, twist[column.coordinate]);
    return arena_format(arena, "image %s %s", id_label(scene->image_ids, images[index]).text,
                        twist[column.coordinate]);
}

static rayfit_status report_information(const bundle *self, rayfit_error *error)
{
    const rayfit_reconstruction *scene = self->scene;
    arena *memory = &self->result->memory;
    reduced_system system;
    TRY(reduce(self, LINEAR_SCHUR_SPARSE, memory, &system, error));
    const char **names = NEW(memory, const char *, system.size);
    const uint32_t *images = frame_images(scene, self->arena);
    if (!names || !images) return FAIL_MEMORY(error);
    for (uint32_t k = 0; k < system.size; k++)
        names[k] = column_name(scene, system.columns[k], images, memory);
    rayfit_analysis *out = &self->result->shown.analysis;
    out->columns = (rayfit_names){system.size, names};
    out->entry_count = system.count;
    out->entries = system.entries;
    return RAYFIT_OK;
}

static rayfit_status report_uncertainty(const bundle *self, unsigned wanted, rayfit_error *error)
{
    solver *solver = NULL;
    TRY(direct_solver(self, true, LINEAR_AUTO, &solver, error));
    const bool is_fixed = self->options->adjustment.covariance_gauge == COVARIANCE_FIXED;
    scene_covariance spread;
    bool exists = true;
    if (wanted & WANTS_COVARIANCE) {
        exists = scene_covariance_create(&spread, self, solver, is_fixed);
        if (exists) report_covariance(&spread);
        if (exists)
            self->result->shown.analysis.covariance_gauge = is_fixed ? "fixed" : "minimum-trace";
    }
    /* A fixed gauge would make one baseline certain. */
    if (exists && wanted & WANTS_POSE_GRAPH) {
        if (is_fixed || !(wanted & WANTS_COVARIANCE))
            exists = scene_covariance_create(&spread, self, solver, false);
        if (exists) report_pose_graph(&spread);
    }
    solver_destroy(solver);
    if (self->arena->failed) return FAIL_MEMORY(error);
    return exists ? RAYFIT_OK
                  : RESULT_FAIL(self->result, "singular",
                                "There is no covariance: the normal equations are singular beyond "
                                "the gauge. Add images from another place.");
}

rayfit_status analyse(bundle *self, unsigned wanted, rayfit_error *error)
{
    if (wanted & WANTS_POSE_GRAPH && self->all.used == 0)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "the input is a pose graph already");
    if (wanted & WANTS_SPECTRUM) TRY(report_spectrum(self, error));
    if (wanted & WANTS_INFORMATION) TRY(report_information(self, error));
    return wanted & (WANTS_COVARIANCE | WANTS_POSE_GRAPH) ? report_uncertainty(self, wanted, error)
                                                          : RAYFIT_OK;
}
