/* Who may ask, and what. */
#include "app.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char app_script[], app_style[];

typedef struct MHD_Connection connection;

typedef struct body {
    size_t size;
    char text[REQUEST_LIMIT];
} body;

json_t *refuse(rayfit_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return NULL;
}

static json_t *list_options(app *app, json_t *request, rayfit_error *error)
{
    (void)app, (void)request, (void)error;
    char *text = rayfit_options_schema();
    json_t *schema = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return schema;
}

static const struct route {
    const char *path;
    handler *answer;
} routes[] = {
    {"/api/schema", list_options},   {"/api/list", list_folder},      {"/api/run", start_job},
    {"/api/state", job_state},       {"/api/cancel", cancel_job},     {"/api/report", job_report},
    {"/api/export", export_cameras}, {"/api/sandbox", solve_sandbox}, {NULL}};

static enum MHD_Result reply(connection *to, unsigned status, const char *type, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'self'; img-src data:; frame-ancestors 'none'");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "same-origin");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    const enum MHD_Result result = MHD_queue_response(to, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result reply_text(connection *to, unsigned status, const char *text)
{
    return reply(to, status, "text/plain; charset=utf-8", text);
}

static const char *header(connection *from, const char *name)
{
    return MHD_lookup_connection_value(from, MHD_HEADER_KIND, name);
}

/* Another site's page can reach loopback, also under a name of its own. A tunnel changes the port.
 */
static bool is_from_own_page(connection *from)
{
    const char *host = header(from, "Host") ?: "", *origin = header(from, "Origin");
    const size_t name = strcspn(host, ":");
    return name == 9 &&
           (strncmp(host, "127.0.0.1", name) == 0 || strncmp(host, "localhost", name) == 0) &&
           (!origin || (strncmp(origin, "http://", 7) == 0 && strcmp(origin + 7, host) == 0));
}

/* In the same time, however many digits agree. */
static bool has_token(const app *app, connection *from)
{
    const char *given = MHD_lookup_connection_value(from, MHD_GET_ARGUMENT_KIND, "token");
    if (!given || strlen(given) != TOKEN_DIGITS) return false;
    int difference = 0;
    for (int i = 0; i < TOKEN_DIGITS; i++)
        difference |= given[i] ^ app->token[i];
    return difference == 0;
}

static enum MHD_Result serve_page(const app *app, connection *to, const char *url)
{
    if (strcmp(url, "/app.js") == 0)
        return reply(to, MHD_HTTP_OK, "text/javascript; charset=utf-8", app_script);
    if (strcmp(url, "/app.css") == 0)
        return reply(to, MHD_HTTP_OK, "text/css; charset=utf-8", app_style);
    if (strcmp(url, "/") != 0) return reply_text(to, MHD_HTTP_NOT_FOUND, "There is no such page.");
    char page[512];
    snprintf(page, sizeof page,
             "<!doctype html><html lang=\"en\"><meta name=\"viewport\" "
             "content=\"width=device-width, initial-scale=1\">"
             "<title>rayfit</title><link rel=\"icon\" href=\"data:,\"><link rel=\"stylesheet\" "
             "href=\"app.css?token=%s\">"
             "<body><script src=\"app.js?token=%s\"></script></html>",
             app->token, app->token);
    return reply(to, MHD_HTTP_OK, "text/html; charset=utf-8", page);
}

static enum MHD_Result serve_call(app *app, connection *to, const char *url, const body *body)
{
    const struct route *route = routes;
    while (route->path && strcmp(route->path, url) != 0)
        route++;
    if (!route->path) return reply_text(to, MHD_HTTP_NOT_FOUND, "There is no such call.");
    rayfit_error error = {"out of memory"};
    json_t *request = json_loadb(body->text, body->size, 0, NULL),
           *answer = json_is_object(request) ? route->answer(app, request, &error)
                                             : refuse(&error, "the request is no JSON object");
    char *text = answer ? json_dumps(answer, JSON_COMPACT) : NULL;
    const enum MHD_Result result = text ? reply(to, MHD_HTTP_OK, "application/json", text)
                                        : reply_text(to, MHD_HTTP_BAD_REQUEST, error.message);
    free(text);
    json_decref(answer);
    json_decref(request);
    return result;
}

/* Called once with the headers, then with each piece of the body, and then with none. */
static enum MHD_Result on_request(void *context, connection *from, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *size, void **state)
{
    (void)version;
    body *body = *state;
    if (!body) {
        if (!is_from_own_page(from) || !has_token(context, from))
            return reply_text(from, MHD_HTTP_FORBIDDEN,
                              "Open the address that 'rayfit app' printed.");
        if (strcmp(method, "GET") == 0) return serve_page(context, from, url);
        if (strcmp(method, "POST") != 0)
            return reply_text(from, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and POST are served.");
        if (strtoull(header(from, "Content-Length") ?: "0", NULL, 10) > REQUEST_LIMIT)
            return reply_text(from, 413, "A request has at most 64 kB.");
        *state = calloc(1, sizeof *body);
        return *state ? MHD_YES : MHD_NO;
    }
    if (*size == 0) return serve_call(context, from, url, body);
    if (*size > REQUEST_LIMIT - body->size) return MHD_NO;
    memcpy(body->text + body->size, piece, *size);
    body->size += *size;
    *size = 0;
    return MHD_YES;
}

static void on_end(void *context, connection *from, void **state,
                   enum MHD_RequestTerminationCode why)
{
    (void)context, (void)from, (void)why;
    free(*state);
    *state = NULL;
}

struct MHD_Daemon *start_server(app *app, int port)
{
    const struct sockaddr_in loopback = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    return MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, (uint16_t)port, NULL, NULL, on_request,
                            app, MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_NOTIFY_COMPLETED,
                            on_end, NULL, MHD_OPTION_CONNECTION_TIMEOUT, 60U, MHD_OPTION_END);
}
