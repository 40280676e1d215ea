/* Flags and their help, both from the library's table of options. */
#include "cli.h"

#include <stdio.h>
#include <string.h>

typedef struct flag {
    char text[64];
} flag;

static flag flag_for(const char *name)
{
    flag out;
    snprintf(out.text, sizeof out.text, "--%s", name);
    for (char *at = out.text; *at; at++)
        if (*at == '_') *at = '-';
    return out;
}

typedef struct cursor {
    char **next, **end;
    const char *attached; /* the value in --flag=value */
} cursor;

static rayfit_status take_value(cursor *cursor, const char *flag, const char **value,
                                invocation *call)
{
    if (!cursor->attached && cursor->next == cursor->end)
        return complain(call, RAYFIT_ERR_ARGUMENT, "%s needs a value", flag);
    *value = cursor->attached ? cursor->attached : *cursor->next++;
    return RAYFIT_OK;
}

static rayfit_status parse_flag(const command *command, const char *argument, cursor *cursor,
                                invocation *call)
{
    flag given;
    const size_t length = strcspn(argument, "=");
    snprintf(given.text, sizeof given.text, "%.*s", (int)length, argument);
    cursor->attached = argument[length] ? argument + length + 1 : NULL;
    if (strcmp(given.text, "-o") == 0 || strcmp(given.text, "--output") == 0)
        return take_value(cursor, given.text, &call->output, call);

    const rayfit_option_info *option =
        rayfit_option_nearest(given.text + strspn(given.text, "-"), command->job);
    if (strcmp(flag_for(option->name).text, given.text) != 0)
        return complain(call, RAYFIT_ERR_ARGUMENT, "unknown option %s; did you mean %s?",
                        given.text, flag_for(option->name).text);
    const char *value = "true";
    if ((option->form || cursor->attached) &&
        take_value(cursor, given.text, &value, call) != RAYFIT_OK)
        return RAYFIT_ERR_ARGUMENT;
    return rayfit_options_set(call->options, given.text, value, &call->error);
}

rayfit_status parse_arguments(const command *command, int count, char **arguments, invocation *call)
{
    bool flags_ended = false;
    for (cursor cursor = {arguments, arguments + count, NULL}; cursor.next < cursor.end;) {
        const char *argument = *cursor.next++;
        rayfit_status status = RAYFIT_OK;
        if (flags_ended || argument[0] != '-')
            call->inputs[call->input_count++] = argument;
        else if (strcmp(argument, "--") == 0)
            flags_ended = true;
        else if (strcmp(argument, "--json") == 0)
            call->json = true;
        else if (strcmp(argument, "--overwrite") == 0)
            call->overwrite = true;
        else
            status = parse_flag(command, argument, &cursor, call);
        if (status != RAYFIT_OK) return status;
    }
    if (call->output && (!call->output[0] || strlen(call->output) > PATH_ROOM - 64))
        return complain(call, RAYFIT_ERR_ARGUMENT, "-o needs a path of ordinary length");
    if (call->input_count >= 1 && call->input_count <= command->most_inputs) return RAYFIT_OK;
    return complain(call, RAYFIT_ERR_ARGUMENT, "usage: rayfit %s %s", command->name,
                    command->usage);
}

static void print_option(const char *flag, const char *form, const char *help,
                         const char *default_value)
{
    enum { HELP_COLUMN = 28 };
    const int used = printf("  %s %s", flag, form ? form : "");
    if (used >= HELP_COLUMN) putchar('\n');
    printf("%*s%s", used >= HELP_COLUMN ? HELP_COLUMN : HELP_COLUMN - used, "", help);
    if (default_value && form) printf(" (default %s)", default_value);
    putchar('\n');
}

void print_help(const command *command)
{
    printf("rayfit %s: %s\n\nUsage: rayfit %s %s\n\nExamples:\n%s\nOptions:\n", command->name,
           command->summary, command->name, command->usage, command->examples);
    print_option("-o, --output", "PATH", command->output_help, NULL);
    print_option("--overwrite", NULL, "allow the output to replace an input", NULL);
    print_option("--json", NULL, "print the report as JSON, and nothing else", NULL);
    for (size_t i = 0; rayfit_option_at(i); i++) {
        const rayfit_option_info *option = rayfit_option_at(i);
        if (option->jobs & command->job)
            print_option(flag_for(option->name).text, option->form, option->help,
                         option->default_value);
    }
}
