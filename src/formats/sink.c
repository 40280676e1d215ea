/* Bytes and numbers on their way into a file, from several threads and ranks. */
#include "formats/sink_state.h"

#include "base/decimal.h"

#include <archive.h>
#include <fcntl.h>
#include <stdlib.h>

static void keep(sink *sink, const void *bytes, size_t size)
{
    if (sink->failure || size == 0) return;
    if (sink->kept_size + size > sink->kept_room) {
        char *larger = realloc(sink->kept, 2 * (sink->kept_size + size));
        if (!larger) {
            note_failure(sink, ENOMEM);
            return;
        }
        sink->kept = larger;
        sink->kept_room = 2 * (sink->kept_size + size);
    }
    memcpy(sink->kept + sink->kept_size, bytes, size);
    sink->kept_size += size;
}

/* Starting the disk early leaves little for the final sync to wait for. */
static void put(sink *sink, const void *bytes, size_t size)
{
    enum { WRITEBACK_BYTES = 512 << 10 };
    if (sink->keeps) keep(sink, bytes, size);
    if (!sink->archive) return;
    if (!sink->failure && archive_write_data(sink->archive, bytes, size) < 0)
        note_failure(sink, archive_errno(sink->archive));
    sink->unstarted += size;
    if (sink->unstarted < WRITEBACK_BYTES) return;
    sync_file_range(sink->file, 0, 0, SYNC_FILE_RANGE_WRITE);
    sink->unstarted = 0;
}

void sink_flush(sink *sink)
{
    put(sink, sink->buffer, sink->used);
    sink->used = 0;
}

void sink_bytes(sink *sink, const void *bytes, size_t size)
{
    if (sink->used + size > sizeof sink->buffer) sink_flush(sink);
    if (size > sizeof sink->buffer) {
        put(sink, bytes, size);
    } else if (size) {
        memcpy(sink->buffer + sink->used, bytes, size);
        sink->used += size;
    }
}

void sink_text(sink *sink, const char *text)
{
    sink_bytes(sink, text, strlen(text));
}

static char *number_room(sink *sink)
{
    if (sink->used + DECIMAL_ROOM + 1 > sizeof sink->buffer) sink_flush(sink);
    return sink->buffer + sink->used;
}

static void end_number(sink *sink, char *end, char after)
{
    *end = after;
    sink->used = (size_t)(end + 1 - sink->buffer);
}

void sink_number(sink *sink, double value, char after)
{
    end_number(sink, decimal_print(number_room(sink), value), after);
}

void sink_integer(sink *sink, uint64_t value, char after)
{
    end_number(sink, decimal_print_integer(number_room(sink), value), after);
}

enum { ITEMS_PER_PIECE = 4096, PIECES_PER_THREAD = 8 };

/* While one round's pieces are formed, the first task passes on those of the round before. */
typedef struct list_job {
    sink *out, *forming, *formed;
    size_t pieces, first, count;
    item_writer write;
    const void *context;
} list_job;

static void write_piece(void *context, size_t task, int worker)
{
    (void)worker;
    const list_job *job = context;
    for (sink *piece = job->formed; task == 0 && piece < job->formed + job->pieces; piece++) {
        if (piece->failure) note_failure(job->out, piece->failure);
        sink_bytes(job->out, piece->kept, piece->kept_size);
        piece->kept_size = 0;
    }
    if (task == 0) return;
    sink *piece = &job->forming[task - 1];
    const size_t first = MIN(job->first + (task - 1) * ITEMS_PER_PIECE, job->count);
    piece->keeps = true;
    job->write(piece, job->context, first, MIN(first + ITEMS_PER_PIECE, job->count));
    sink_flush(piece);
}

static void write_own_items(sink *out, size_t count, item_writer write, const void *context)
{
    const size_t pieces = (size_t)PIECES_PER_THREAD * pool_size(out->pool);
    sink *all = pool_size(out->pool) > 1 && count > (size_t)2 * ITEMS_PER_PIECE
                    ? calloc(2 * pieces, sizeof *all)
                    : NULL;
    if (!all) {
        write(out, context, 0, count);
        return;
    }
    list_job job = {out, all, all + pieces, pieces, 0, count, write, context};
    for (; job.first < count + pieces * ITEMS_PER_PIECE; job.first += pieces * ITEMS_PER_PIECE) {
        pool_run(out->pool, 1 + pieces, write_piece, &job);
        sink *done = job.forming;
        job.forming = job.formed;
        job.formed = done;
    }
    for (size_t i = 0; i < 2 * pieces; i++)
        free(all[i].kept);
    free(all);
}

void sink_items(sink *sink, size_t count, item_writer write, const void *context)
{
    team *team = sink->team;
    sink_flush(sink);
    sink->keeps = !team_leads(team);
    write_own_items(sink, count, write, context);
    sink_flush(sink);
    sink->keeps = false;
    for (int rank = 1; rank < team_size(team); rank++) {
        const bool sends = rank == team_rank(team);
        const size_t size = team_count(team, sends ? sink->kept_size : 0);
        for (size_t done = 0; done < size && (sends || team_leads(team));
             done += sizeof sink->buffer) {
            const size_t part = MIN(size - done, sizeof sink->buffer);
            team_hand_in(team, rank, sends ? sink->kept + done : sink->buffer, part);
            put(sink, sink->buffer, part);
        }
    }
    free(sink->kept);
    sink->kept = NULL;
    sink->kept_size = sink->kept_room = 0;
}
