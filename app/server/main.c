/* What `rayfit app` starts. Usage: rayfit-app FOLDER PORT OPENS_BROWSER */
#include "app.h"

#include <errno.h>
#include <libgen.h>
#include <microhttpd.h>
#include <signal.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static int fail(const char *what)
{
    fprintf(stderr, "rayfit: %s: %s\n", what, strerror(errno));
    return 1;
}

/* Through a private file, since every user of the machine can read a command line. */
static void open_browser(const app *app, const char *address)
{
    path page = join(app->scratch.text, "open.html");
    FILE *file = fopen(page.text, "w");
    if (!file) return;
    fprintf(file, "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">", address);
    fclose(file);
    pid_t opener = 0;
    if (getenv("DISPLAY") || getenv("WAYLAND_DISPLAY"))
        start_program(&opener, "xdg-open", NULL, (char *[]){"xdg-open", page.text, NULL});
}

static int serve(app *app, int port, bool opens_browser)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    struct MHD_Daemon *server = start_server(app, port);
    if (!server) return fail("cannot listen on that port");
    char address[128];
    snprintf(address, sizeof address, "http://127.0.0.1:%d/?token=%s",
             MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port, app->token);
    printf("%s\nserves %s. Ctrl-C stops it.\n", address, app->root.text);
    fflush(stdout);
    if (opens_browser) open_browser(app, address);
    sigwait(&endings, &(int){0});
    MHD_stop_daemon(server);
    stop_job(app);
    return 0;
}

int main(int count, char **arguments)
{
    static app app;
    path own, temporary;
    unsigned char secret[TOKEN_DIGITS / 2];
    if (count != 4) return fputs("Start it as 'rayfit app'.\n", stderr), 2;
    if (!realpath("/proc/self/exe", own.text)) return fail("cannot find the program");
    app.program = join(dirname(own.text), "rayfit");
    if (!realpath(getenv("TMPDIR") ?: "/tmp", temporary.text)) return fail("no temporary folder");
    if (!realpath(arguments[1], app.root.text) || chdir(app.root.text) != 0)
        return fail(arguments[1]);
    if (getrandom(secret, sizeof secret, 0) != sizeof secret) return fail("cannot make a token");
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(app.token + 2 * i, 3, "%02x", secret[i]);
    app.scratch = join(temporary.text, "rayfit-XXXXXX");
    if (!mkdtemp(app.scratch.text)) return fail(app.scratch.text);
    const int status = serve(&app, (int)strtol(arguments[2], NULL, 10), arguments[3][0] == '1');
    remove_tree(app.scratch.text);
    return status;
}
