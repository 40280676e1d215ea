/* Flags and their help, both from the library's table of options. */
#include "cli.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static const own_flag config_flag = {
    "--config", "FILE", "options as JSON ('rayfit schema' describes it); flags override it", true};

static const own_flag *find_own_flag(const command *command, const char *name)
{
    for (const own_flag *flag = command->flags; flag && flag->name; flag++)
        if (strcmp(flag->name, name) == 0) return flag;
    return command->job &&
                   !(command->job & (RAYFIT_JOB_SIMULATE | RAYFIT_JOB_TARGET | RAYFIT_JOB_PLAN |
                                     RAYFIT_JOB_UNDISTORT | RAYFIT_JOB_COMPARE)) &&
                   strcmp(name, config_flag.name) == 0
               ? &config_flag
               : NULL;
}

const char *flag_value(const invocation *call, const char *name)
{
    for (int i = call->flag_count; i-- > 0;)
        if (strcmp(call->flags[i].name, name) == 0) return call->flags[i].value;
    return NULL;
}

const char *flag_file(const char *value)
{
    const char *equals = strchr(value, '=');
    return equals && access(value, F_OK) != 0 ? equals + 1 : value;
}

static flag nearest_flag(const command *command, const char *given,
                         const rayfit_option_info *option)
{
    for (const own_flag *own = command->flags; own && own->name; own++)
        if (strncmp(own->name, given, strlen(own->name) - 1) == 0) return flag_for(own->name + 2);
    return flag_for(option->name);
}

/* Flags are only listed here, as given, so that they can apply after the config. */
static rayfit_status parse_flag(const command *command, const char *argument, cursor *cursor,
                                invocation *call)
{
    flag given;
    const size_t length = strcspn(argument, "=");
    snprintf(given.text, sizeof given.text, "%.*s", (int)length, argument);
    cursor->attached = argument[length] ? argument + length + 1 : NULL;
    if (strcmp(given.text, "-o") == 0 || strcmp(given.text, "--output") == 0)
        return take_value(cursor, given.text, &call->output, call);

    given_flag *added = &call->flags[call->flag_count++];
    const own_flag *own = find_own_flag(command, given.text);
    if (own) {
        *added = (given_flag){own->name, "", own->names_input};
        if (!own->form && cursor->attached)
            return complain(call, RAYFIT_ERR_ARGUMENT, "%s takes no value", own->name);
        return own->form ? take_value(cursor, own->name, &added->value, call) : RAYFIT_OK;
    }
    const char *dot = strchr(given.text, '.'),
               *plain = dot ? dot + 1 : given.text + strspn(given.text, "-");
    const rayfit_option_info *option = rayfit_option_nearest(plain, command->job);
    if (!command->job) return complain(call, RAYFIT_ERR_ARGUMENT, "unknown option %s", given.text);
    if (strcmp(flag_for(option->name).text, dot ? flag_for(plain).text : given.text) != 0)
        return complain(call, RAYFIT_ERR_ARGUMENT, "unknown option %s; did you mean %s?",
                        given.text, nearest_flag(command, given.text, option).text);
    *added = (given_flag){argument, "true", false};
    return option->form || cursor->attached ? take_value(cursor, given.text, &added->value, call)
                                            : RAYFIT_OK;
}

static rayfit_status apply_options(const command *command, invocation *call)
{
    rayfit_status status = RAYFIT_OK;
    const given_flag *end = call->flags + call->flag_count;
    for (const given_flag *given = call->flags; given < end && status == RAYFIT_OK; given++)
        if (given->name == config_flag.name)
            status = rayfit_options_read(call->options, given->value, &call->error);
    for (const given_flag *given = call->flags; given < end && status == RAYFIT_OK; given++) {
        flag name;
        snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(given->name, "="), given->name);
        if (!find_own_flag(command, name.text))
            status = rayfit_options_set(call->options, name.text, given->value, &call->error);
    }
    return status;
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
    if (call->input_count >= command->least_inputs && call->input_count <= command->most_inputs)
        return apply_options(command, call);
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
    if (command->output_help) {
        print_option("-o, --output", "PATH", command->output_help, NULL);
        print_option("--overwrite", NULL, "allow the output to replace an input", NULL);
    }
    print_option("--json", NULL, "print the report as JSON, and nothing else", NULL);
    if (find_own_flag(command, config_flag.name))
        print_option(config_flag.name, config_flag.form, config_flag.help, NULL);
    for (const own_flag *own = command->flags; own && own->name; own++)
        print_option(own->name, own->form, own->help, NULL);
    for (size_t i = 0; rayfit_option_at(i); i++) {
        const rayfit_option_info *option = rayfit_option_at(i);
        if (option->jobs & command->job)
            print_option(flag_for(option->name).text, option->form, option->help,
                         option->default_value);
    }
}
