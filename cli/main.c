#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const command *const commands[] = {&calibrate_command, &detect_command,   &target_command,
                                          &adjust_command,    &convert_command,  &undistort_command,
                                          &compare_command,   &report_command,   &app_command,
                                          &plan_command,      &simulate_command, NULL};

rayfit_status complain(invocation *call, rayfit_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->error.message, sizeof call->error.message, format, arguments);
    va_end(arguments);
    return status;
}

static void print_overview(FILE *stream)
{
    fputs("rayfit: camera calibration and bundle adjustment\n\nUsage: rayfit COMMAND [OPTIONS]\n\n",
          stream);
    for (const command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs(
        "  schema     print the JSON Schema of a config\n"
        "\nExamples:\n"
        "  rayfit calibrate left right --target chessboard:9x6:25mm -o calibration\n"
        "  rayfit calibrate corners.csv --size 1280x720 -o calibration\n"
        "  rayfit adjust sparse/0 -o adjusted\n\n"
        "'rayfit COMMAND --help' lists a command's options; 'rayfit --version' gives the version.\n"
        "Exit status: 0 solved, 1 unreadable input or unwritable output, 2 wrong usage,\n"
        "3 the data does not support a result.\n",
        stream);
}

static bool asks_for_help(const char *argument)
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

static int run(const command *command, int count, char **arguments)
{
    for (int i = 0; i < count; i++) {
        if (!asks_for_help(arguments[i])) continue;
        print_help(command);
        return EXIT_SOLVED;
    }
    invocation call = {.options = rayfit_options_create(),
                       .inputs = (const char **)calloc((size_t)(unsigned)count + 1, sizeof(char *)),
                       .flags = calloc((size_t)(unsigned)count + 1, sizeof(given_flag))};
    lap(&call);
    watch_progress(&call);
    rayfit_result *result = NULL;
    rayfit_status status = call.options && call.inputs && call.flags
                               ? parse_arguments(command, count, arguments, &call)
                               : complain(&call, RAYFIT_ERR_MEMORY, "out of memory");
    if (status == RAYFIT_OK) status = command->run(&call, &result);
    clear_progress();
    if (result &&
        (status == RAYFIT_OK ||
         (status == RAYFIT_ERR_DATA && call.json && result->verdict == RAYFIT_FAILED)) &&
        report(&call, result) != RAYFIT_OK)
        status = RAYFIT_ERR_MEMORY;
    if (fflush(stdout) != 0)
        status = complain(&call, RAYFIT_ERR_OUTPUT, "cannot write to standard output");

    if (status == RAYFIT_ERR_DATA && result && result->verdict == RAYFIT_FAILED) {
        for (size_t i = 0; i < result->finding_count; i++)
            fprintf(stderr, "rayfit: %s: %s\n",
                    call.input_count == 1 ? call.inputs[0] : command->name,
                    result->findings[i].message);
    } else if (status != RAYFIT_OK) {
        fprintf(stderr, "rayfit: %s\n", call.error.message);
    }
    if (status == RAYFIT_ERR_ARGUMENT) fprintf(stderr, "See 'rayfit %s --help'.\n", command->name);
    rayfit_result_destroy(result);
    rayfit_report_destroy(call.report);
    rayfit_options_destroy(call.options);
    free((void *)call.inputs);
    free(call.flags);
    return exit_status(status);
}

static int print_schema(void)
{
    char *schema = rayfit_options_schema();
    const bool printed = schema && puts(schema) >= 0;
    free(schema);
    return printed ? EXIT_SOLVED : EXIT_FILES;
}

int main(int count, char **arguments)
{
    const char *name = count > 1 ? arguments[1] : "";
    for (const command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0) return run(*command, count - 2, arguments + 2);
    if (strcmp(name, "schema") == 0) return print_schema();
    if (strcmp(name, "--version") == 0) {
        printf("rayfit %s\n", rayfit_version());
        return EXIT_SOLVED;
    }
    const bool wanted = asks_for_help(name) || strcmp(name, "help") == 0;
    if (!wanted && count > 1) fprintf(stderr, "rayfit: unknown command \"%s\"\n\n", name);
    print_overview(wanted ? stdout : stderr);
    return wanted ? EXIT_SOLVED : EXIT_USAGE;
}
