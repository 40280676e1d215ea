/* rayfit-mpi: the command adjust on several ranks. All that it adds is a team made of MPI's calls.
 */
#include "cli.h"

#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* MPI counts in ints, and takes room for a whole message in a reduction. */
enum { PIECE = 1 << 22 };

static int piece_at(size_t done, size_t count)
{
    return done >= count ? 0 : count - done < PIECE ? (int)(count - done) : PIECE;
}

static void reduce(void *context, void *items, size_t count, rayfit_reduction how)
{
    (void)context;
    MPI_Datatype type = how == RAYFIT_OR_OF_BYTES     ? MPI_UNSIGNED_CHAR
                        : how == RAYFIT_SUM_OF_FLOATS ? MPI_FLOAT
                                                      : MPI_DOUBLE;
    MPI_Op operation = how == RAYFIT_OR_OF_BYTES      ? MPI_BOR
                       : how == RAYFIT_MAX_OF_DOUBLES ? MPI_MAX
                                                      : MPI_SUM;
    int size = 0;
    MPI_Type_size(type, &size);
    for (size_t done = 0; done < count; done += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)items + done * size, piece_at(done, count), type,
                      operation, MPI_COMM_WORLD);
}

static void exchange(void *context, int to, const void *out, size_t out_size, int from, void *in,
                     size_t in_size)
{
    (void)context;
    for (size_t done = 0; done < out_size || done < in_size; done += PIECE) {
        const int sent = piece_at(done, out_size), received = piece_at(done, in_size);
        MPI_Sendrecv(sent ? (const char *)out + done : NULL, sent, MPI_BYTE,
                     sent ? to : MPI_PROC_NULL, 0, received ? (char *)in + done : NULL, received,
                     MPI_BYTE, received ? from : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

typedef struct allowance {
    char threads[16], megabytes[32];
} allowance;

/* The ranks on one machine share its cores and its memory. */
static allowance share_machine(void)
{
    MPI_Comm machine;
    int ranks = 1;
    cpu_set_t own, all;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &ranks);
    MPI_Allreduce(&own, &all, sizeof own, MPI_UNSIGNED_CHAR, MPI_BOR, machine);
    MPI_Comm_free(&machine);
    const int fair = CPU_COUNT(&all) / ranks,
              threads = CPU_COUNT(&own) < fair ? CPU_COUNT(&own) : fair;
    allowance out;
    snprintf(out.threads, sizeof out.threads, "%d", threads ?: 1);
    snprintf(out.megabytes, sizeof out.megabytes, "%ld",
             sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1000000 / ranks);
    return out;
}

int main(int count, char **arguments)
{
    int threading = 0;
    rayfit_team team = {.reduce = reduce, .exchange = exchange};
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    const allowance own = share_machine();
    const char *name = count > 1 ? arguments[1] : "";
    int status = asks_for_help(name) ? EXIT_SOLVED : EXIT_USAGE;
    if (strcmp(name, adjust_command.name) == 0)
        status = run_command(
            &adjust_command, count - 2, arguments + 2, &team,
            (const char *const[]){"threads", own.threads, "max_memory", own.megabytes, NULL});
    else if (team.rank == 0)
        fputs("Usage: mpirun -n N rayfit-mpi adjust INPUT [-o PATH] [OPTIONS]\n\n"
              "INPUT is a COLMAP folder or a BAL file. 'rayfit adjust --help' lists the options.\n",
              status == EXIT_SOLVED ? stdout : stderr);
    signal(SIGTERM, SIG_DFL); /* mpirun sends it once a rank has failed, and all has been said */
    MPI_Finalize();
    return status;
}
