/* One command, from its arguments to its exit status. */
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rayfit_status complain(invocation *call, rayfit_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->error.message, sizeof call->error.message, format, arguments);
    va_end(arguments);
    return status;
}

bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static rayfit_status report(invocation *call, const rayfit_result *result)
{
    char *text = (call->json ? rayfit_result_json : rayfit_result_summary)(result, &call->timing);
    if (!text) return complain(call, RAYFIT_ERR_MEMORY, "out of memory");
    printf("%s%s", text, call->json ? "\n" : "");
    free(text);
    return RAYFIT_OK;
}

static int exit_status(rayfit_status status)
{
    if (status == RAYFIT_OK) return EXIT_SOLVED;
    if (status == RAYFIT_ERR_ARGUMENT) return EXIT_USAGE;
    return status == RAYFIT_ERR_DATA ? EXIT_NO_RESULT : EXIT_FILES;
}

static rayfit_status print_outcome(const command *command, invocation *call,
                                   const rayfit_result *result, rayfit_status status)
{
    const bool has_failed = status == RAYFIT_ERR_DATA && result && result->verdict == RAYFIT_FAILED;
    if (result && (status == RAYFIT_OK || (has_failed && call->json)) &&
        report(call, result) != RAYFIT_OK)
        status = RAYFIT_ERR_MEMORY;
    if (fflush(stdout) != 0)
        status = complain(call, RAYFIT_ERR_OUTPUT, "cannot write to standard output");
    if (has_failed && status == RAYFIT_ERR_DATA) {
        for (size_t i = 0; i < result->finding_count; i++)
            fprintf(stderr, "rayfit: %s: %s\n",
                    call->input_count == 1 ? call->inputs[0] : command->name,
                    result->findings[i].message);
    } else if (status != RAYFIT_OK) {
        fprintf(stderr, "rayfit: %s\n", call->error.message);
    }
    if (status == RAYFIT_ERR_ARGUMENT) fprintf(stderr, "See 'rayfit %s --help'.\n", command->name);
    return status;
}

int run_command(const command *command, int count, char **arguments, const rayfit_team *team,
                const char *const *presets)
{
    invocation call = {.team = team};
    for (int i = 0; i < count; i++) {
        if (!asks_for_help(arguments[i])) continue;
        if (is_leader(&call)) print_help(command);
        return EXIT_SOLVED;
    }
    call.options = rayfit_options_create();
    call.inputs = (const char **)calloc((size_t)(unsigned)count + 1, sizeof(char *));
    call.flags = calloc((size_t)(unsigned)count + 1, sizeof(given_flag));
    lap(&call);
    watch_progress(&call);
    rayfit_result *result = NULL;
    rayfit_status status = call.options && call.inputs && call.flags
                               ? RAYFIT_OK
                               : complain(&call, RAYFIT_ERR_MEMORY, "out of memory");
    for (; presets && *presets && status == RAYFIT_OK; presets += 2)
        status = rayfit_options_set(call.options, presets[0], presets[1], &call.error);
    if (status == RAYFIT_OK) status = parse_arguments(command, count, arguments, &call);
    status = rayfit_team_agree(team, status, &call.error);
    if (status == RAYFIT_OK) status = command->run(&call, &result);
    clear_progress();
    if (is_leader(&call)) status = print_outcome(command, &call, result, status);
    rayfit_result_destroy(result);
    rayfit_report_destroy(call.report);
    rayfit_options_destroy(call.options);
    free((void *)call.inputs);
    free(call.flags);
    return exit_status(status);
}
