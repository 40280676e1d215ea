#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const own_flag flags[] = {{"--port", "N", "on 127.0.0.1; any free one unless given"},
                                 {"--no-browser", NULL, "only print the address"},
                                 {NULL}};

/* The server is the program beside this one. */
static rayfit_status run(invocation *call, rayfit_result **result)
{
    (void)result;
    const char *port = flag_value(call, "--port") ?: "0";
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX)
        return complain(call, RAYFIT_ERR_ARGUMENT, "--port needs a number up to 65535");
    path server = {""};
    const ssize_t length = readlink("/proc/self/exe", server.text, sizeof server.text - 16);
    char *name = length > 0 ? strrchr(server.text, '/') + 1 : server.text;
    snprintf(name, 16, "rayfit-app");
    execl(server.text, name, call->input_count ? call->inputs[0] : ".", port,
          flag_value(call, "--no-browser") ? "0" : "1", (char *)NULL);
    return complain(
        call, RAYFIT_ERR_OUTPUT,
        "cannot start %s, which is built only where npm and libmicrohttpd are installed",
        server.text);
}

const command app_command = {
    .name = "app",
    .summary = "calibrate and adjust in the browser",
    .usage = "[FOLDER] [--port N]",
    .examples = "  rayfit app captures\n"
                "  ssh -t -L 8080:127.0.0.1:8080 robot rayfit app captures --port 8080\n"
                "\nThe app can read what is in FOLDER, and nothing else.\n",
    .flags = flags,
    .most_inputs = 1,
    .run = run,
};
