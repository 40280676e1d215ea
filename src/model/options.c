#include "base/text.h"
#include "model/option_table.h"

#include <limits.h>
#include <stdlib.h>

static void options_init(rayfit_options *options)
{
    *options = (rayfit_options){0};
    for (const option *option = option_table; option < option_table + option_count; option++) {
        void *field = (char *)options + option->offset;
        if (option->info.default_value)
            option_parse(option, option->info.default_value, field, &options->memory, NULL);
        else if (option->type == OPTION_NUMBER)
            *(double *)field = NAN;
    }
}

const rayfit_options *options_or_defaults(const rayfit_options *options, rayfit_options *storage)
{
    if (!options) options_init(storage);
    return options ? options : storage;
}

rayfit_options *rayfit_options_create(void)
{
    rayfit_options *options = malloc(sizeof *options);
    if (options) options_init(options);
    return options;
}

void rayfit_options_destroy(rayfit_options *options)
{
    if (options) arena_release(&options->memory);
    free(options);
}

const rayfit_option_info *rayfit_option_at(size_t index)
{
    return index < option_count ? &option_table[index].info : NULL;
}

const rayfit_option_info *rayfit_option_nearest(const char *name, unsigned jobs)
{
    const rayfit_option_info *nearest = NULL;
    int least = INT_MAX;
    for (const option *option = option_table; name && option < option_table + option_count;
         option++) {
        const int distance =
            same_word(name, option->info.name) ? -1 : edit_distance(name, option->info.name);
        if (!(option->info.jobs & jobs) || distance >= least) continue;
        least = distance;
        nearest = &option->info;
    }
    return nearest;
}

rayfit_status rayfit_options_set(rayfit_options *options, const char *name, const char *value,
                                 rayfit_error *error)
{
    if (!options || !name || !value) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    const option *found = (const option *)rayfit_option_nearest(name, UINT_MAX);
    if (!same_word(name, found->info.name))
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "unknown option \"%s\"; did you mean \"%s\"?", name,
                    found->info.name);
    const rayfit_status status =
        option_parse(found, value, (char *)options + found->offset, &options->memory, error);
    if (status != RAYFIT_OK) error_prefix(error, "%s", name);
    return status;
}

void rayfit_options_set_progress(rayfit_options *options, rayfit_progress_function function,
                                 void *context)
{
    if (!options) return;
    options->progress = function;
    options->progress_context = context;
}

thread_pool *options_pool(const rayfit_options *options, size_t observations)
{
    /* Starting a thread costs about as much as one pass over this many. */
    enum { OBSERVATIONS_PER_THREAD = 2048 };
    const int wanted = options->threads ? options->threads : available_cores();
    return pool_create((int)MAX(1, MIN((size_t)wanted, observations / OBSERVATIONS_PER_THREAD)));
}

solver_settings options_solver_settings(const rayfit_options *options, const solver_options *solver,
                                        bool *has_stopping_rule)
{
    solver_settings settings = solver_defaults();
    settings.backend = (backend)solver->backend;
    settings.linear_solver = (linear_solver)solver->linear_solver;
    if (options->portable) settings.isa = ISA_PORTABLE;
    settings.double_only = solver->precision;
    settings.fixed_damping = solver->damping;
    settings.max_iters = solver->max_iters;
    settings.min_error = solver->min_error;
    settings.min_abs_decrease = fmax(solver->min_abs_decrease, 0);
    settings.min_rel_decrease = fmax(solver->min_rel_decrease, 0);
    settings.progress = options->progress;
    settings.progress_context = options->progress_context;
    *has_stopping_rule = !isnan(solver->min_abs_decrease) || !isnan(solver->min_rel_decrease);
    return settings;
}
