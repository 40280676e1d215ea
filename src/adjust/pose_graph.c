/* A pose graph that stands in for the adjusted scene: a spanning tree of the frames that share most
 * points, and each frame's best neighbours. */
#include "adjust/uncertainty.h"

#include "base/small_matrix.h"
#include "factors/relative_pose.h"

#include <stdlib.h>

enum { N = TWIST_SIZE, NEIGHBOURS = 4 };

typedef struct overlap {
    uint32_t first, second, points;
} overlap;

static int largest_first(const void *left, const void *right)
{
    const overlap *a = left, *b = right;
    if (a->points != b->points) return a->points > b->points ? -1 : 1;
    return a->first != b->first ? (a->first < b->first ? -1 : 1)
                                : (a->second > b->second) - (a->second < b->second);
}

static overlap *find_overlaps(const bundle *self, size_t *count)
{
    const rayfit_reconstruction *scene = self->scene;
    const size_t frames = scene_frame_count(scene);
    uint32_t *keys = NEW(self->arena, uint32_t, scene->observation_count),
             *shared = NEW(self->arena, uint32_t, frames);
    uint8_t *roles = COPY_OF(self->arena, self->roles, scene->point_count);
    if (self->arena->failed) return NULL;
    /* A point that is not eliminated leaves no entry between its frames. */
    for (size_t k = 0; k < scene->prior_count; k++)
        if (scene->priors[k].kind == RAYFIT_PRIOR_DISTANCE)
            roles[scene->priors[k].first] = roles[scene->priors[k].second] = POINT_FIXED;
    for (size_t i = 0; i < scene->observation_count; i++)
        keys[i] = !self->is_barred[i] && roles[scene->observation_point[i]] == POINT_SOLVED
                      ? frame_of(scene, scene->observation_image[i])
                      : (uint32_t)frames;
    const buckets by_frame = buckets_sort(self->arena, keys, sizeof *keys, scene->observation_count,
                                          frames + 1),
                  tracks = observations_by_point(scene, self->arena);
    overlap *out = NULL;
    for (uint32_t f = 0; f < frames && !self->arena->failed; f++) {
        const size_t first = *count;
        for (uint32_t k = by_frame.begin[f]; k < by_frame.begin[f + 1]; k++) {
            const uint32_t point = scene->observation_point[by_frame.items[k]];
            for (uint32_t t = tracks.begin[point]; t < tracks.begin[point + 1]; t++) {
                const uint32_t other = keys[tracks.items[t]];
                if (other <= f || other == frames || shared[other]++) continue;
                GROW(self->arena, out, *count);
                if (self->arena->failed) return NULL;
                out[(*count)++] = (overlap){f, other};
            }
        }
        for (size_t k = first; k < *count; k++) {
            out[k].points = shared[out[k].second];
            shared[out[k].second] = 0;
        }
    }
    return out;
}

static int by_frames(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(overlap, points));
}

static overlap *sum_over_ranks(const bundle *self, overlap *own, size_t *count)
{
    overlap *all = team_gather(self->settings.team, own, count, sizeof *own, self->arena);
    if (!self->settings.team || !all) return all;
    qsort(all, *count, sizeof *all, by_frames);
    size_t kept = 0;
    for (size_t k = 0; k < *count; k++) {
        if (kept && by_frames(&all[kept - 1], &all[k]) == 0)
            all[kept - 1].points += all[k].points;
        else
            all[kept++] = all[k];
    }
    *count = kept;
    return all;
}

/* The inverse of the covariance of the edge's error. */
static bool measure_edge(const scene_covariance *self, rayfit_pose_edge *edge)
{
    const pose *frames = scene_frames(self->bundle->scene);
    const block_ref ends[2] = {{POSE_SET, edge->first}, {POSE_SET, edge->second}};
    edge->first_from_second =
        pose_multiply(frames[edge->first], pose_inverse(frames[edge->second]));
    double error[N], slopes[2 * N][N], block[N][N], spread[N][N] = {0};
    relative_pose_error(pose_inverse(edge->first_from_second), frames[edge->first],
                        frames[edge->second], error, slopes);
    for (int pair = 0; pair < 4; pair++) {
        scene_covariance_between(self, ends[pair / 2], ends[pair % 2], (double *)block);
        for (int k = 0; k < N * N; k++)
            for (int m = 0; m < N * N; m++)
                spread[m / N][m % N] += slopes[pair / 2 * N + k / N][m / N] * block[k / N][k % N] *
                                        slopes[pair % 2 * N + k % N][m % N];
    }
    for (int k = 0; k < N * N; k++)
        edge->information[k] = k / N == k % N;
    return small_solve_columns(N, (double *)spread, N, edge->information);
}

void report_pose_graph(const scene_covariance *self)
{
    const bundle *bundle = self->bundle;
    const size_t frames = scene_frame_count(bundle->scene);
    size_t count = 0, kept = 0, in_tree = 0;
    overlap *overlaps = sum_over_ranks(bundle, find_overlaps(bundle, &count), &count);
    uint32_t *parents = NEW(bundle->arena, uint32_t, frames),
             *degrees = NEW(bundle->arena, uint32_t, frames);
    rayfit_pose_edge *edges =
        NEW(&bundle->result->memory, rayfit_pose_edge, (NEIGHBOURS + 1) * frames + 1);
    if (bundle->arena->failed || !edges) return;
    for (uint32_t f = 0; f < frames; f++)
        parents[f] = f;
    if (count) qsort(overlaps, count, sizeof *overlaps, largest_first);
    for (size_t k = 0; k < count; k++) {
        const uint32_t first = overlaps[k].first, second = overlaps[k].second,
                       roots[2] = {find_root(parents, first), find_root(parents, second)};
        if (roots[0] == roots[1] && degrees[first] >= NEIGHBOURS && degrees[second] >= NEIGHBOURS)
            continue;
        edges[kept] = (rayfit_pose_edge){first, second};
        if (!measure_edge(self, &edges[kept])) continue;
        kept++;
        in_tree += roots[0] != roots[1];
        parents[roots[0]] = roots[1];
        degrees[first]++;
        degrees[second]++;
    }
    /* Each edge already knows all that the scene does, so together they may weigh only as a tree.
     */
    for (size_t k = 0; k < kept * N * N; k++)
        edges[k / N / N].information[k % ((size_t)N * N)] *= (double)in_tree / (double)kept;
    bundle->result->shown.analysis.edge_count = kept;
    bundle->result->shown.analysis.edges = edges;
}
