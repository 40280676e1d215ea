#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const command *const commands[] = {&calibrate_command, &detect_command,   &target_command,
                                          &adjust_command,    &convert_command,  &undistort_command,
                                          &compare_command,   &report_command,   &app_command,
                                          &plan_command,      &simulate_command, NULL};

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
        if (strcmp(name, (*command)->name) == 0)
            return run_command(*command, count - 2, arguments + 2, NULL, NULL);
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
