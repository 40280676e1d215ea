/* The clock, the progress line and Ctrl-C. */
#include "cli.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 0.5
#define REDRAW_SECONDS 0.1

static volatile sig_atomic_t progress_is_shown, interrupts_are_held, held_signal;

double lap(invocation *call)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double before = call->lap_start;
    call->lap_start = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    return call->lap_start - before;
}

static int show_progress(void *context, const rayfit_progress *progress)
{
    (void)context;
    if (progress->photo_count && progress->verbosity >= 2) {
        clear_progress();
        fprintf(stderr, "photo %zu of %zu\n", progress->photos_done, progress->photo_count);
    } else if (progress->verbosity >= (progress->termination ? 1 : 2)) {
        clear_progress();
        fprintf(stderr, "%s: step %d, cost %.9g%s%s\n", progress->stage ? progress->stage : "solve",
                progress->iteration, progress->cost, progress->termination ? ", stopped by " : "",
                progress->termination ? progress->termination : "");
    }
    static double next_draw = QUIET_SECONDS;
    if (progress->seconds < next_draw || !isatty(STDERR_FILENO)) return 0;
    next_draw = progress->seconds + REDRAW_SECONDS;
    progress_is_shown = true;
    if (progress->photo_count)
        fprintf(stderr, "\rphoto %zu of %zu, %.1f s\033[K", progress->photos_done,
                progress->photo_count, progress->seconds);
    else
        fprintf(stderr, "\rstep %d, cost %.7g, %.1f s\033[K", progress->iteration, progress->cost,
                progress->seconds);
    return 0;
}

void clear_progress(void)
{
    static const char erase[] = "\r\033[K";
    if (progress_is_shown && write(STDERR_FILENO, erase, sizeof erase - 1) > 0)
        progress_is_shown = false;
}

/* Dying by the signal itself tells a calling script to stop too. */
static void on_interrupt(int number)
{
    held_signal = number;
    if (interrupts_are_held) return;
    static const char message[] = "rayfit: interrupted\n";
    clear_progress();
    if (write(STDERR_FILENO, message, sizeof message - 1) < 0) _exit(128 + number);
    signal(number, SIG_DFL);
    raise(number);
}

void watch_progress(invocation *call)
{
    if (!is_leader(call)) return; /* it writes no file, and may end at any moment */
    rayfit_options_set_progress(call->options, show_progress, NULL);
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], on_interrupt) == SIG_IGN) signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past the size limit then fails like one to a full disk */
}

void hold_interrupts(void)
{
    interrupts_are_held = true;
}

void release_interrupts(void)
{
    interrupts_are_held = false;
    if (held_signal) raise(held_signal);
}
