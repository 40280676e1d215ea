#include "detect/stripe_profile.h"

#include "base/quantile.h"
#include "base/random.h"
#include "base/small_matrix.h"

#define FURTHEST_PX 2.0

/* The centroid of what rises above the flanks. It holds for a flat, saturated top too. */
static ridge measure_ridge(const double *signal, int count, int first, int width, double base)
{
    int top = first;
    for (int x = first; x < first + width; x++)
        top = signal[x] > signal[top] ? x : top;
    const double level = base + 0.3 * (signal[top] - base);
    int left = top, right = top;
    while (left > 0 && (signal[left] > level || (left > first && width > 4)))
        left--;
    while (right < count - 1 && (signal[right] > level || (right < first + width - 1 && width > 4)))
        right++;
    if (signal[left] > level || signal[right] > level || right - left > 4 * width + 4)
        return (ridge){0};
    double sum = 0, moment = 0;
    for (int x = left; x <= right; x++) {
        sum += MAX(signal[x] - level, 0);
        moment += MAX(signal[x] - level, 0) * x;
    }
    return (ridge){moment / sum, right - left - 1, signal[top] - base};
}

ridge find_ridge(double *signal, int count, const double span[2], double widest)
{
    double *sums = signal + count, best = 0, base = 0;
    int first = 0, chosen = 0;
    sums[0] = 0;
    for (int x = 0; x < count; x++)
        sums[x + 1] = sums[x] + signal[x];
    for (int width = 2; width <= widest; width *= 2) {
        /* Noise averages out over a wide window, so the same height there means more. */
        const double gain = sqrt(sqrt(width)) / width;
        const int gap = width / 2, last = (int)MIN(count - 2 * width - gap, span[1] - gap + 1);
        for (int x = (int)MAX(width + gap, MIN(span[0] - gap, count)); x <= last;
             x += MAX(width / 4, 1)) {
            const double before = sums[x - gap] - sums[x - gap - width],
                         after = sums[x + 2 * width + gap] - sums[x + width + gap],
                         score = gain * (sums[x + width] - sums[x] - MAX(before, after));
            if (score <= best) continue;
            best = score;
            base = MAX(before, after) / width;
            first = x;
            chosen = width;
        }
    }
    const ridge found = chosen ? measure_ridge(signal, count, first, chosen, base) : (ridge){0};
    return found.centre >= span[0] && found.centre <= span[1] ? found : (ridge){0};
}

typedef struct curve {
    double middle, scale, terms[4];
} curve;

static double distance_from(const curve *curve, const double point[2])
{
    const double t = (point[0] - curve->middle) * curve->scale, *c = curve->terms;
    return fabs(point[1] - (c[0] + t * (c[1] + t * (c[2] + t * c[3]))));
}

static void add_point(const curve *curve, int terms, const double point[2], double *normal,
                      double *right)
{
    const double t = (point[0] - curve->middle) * curve->scale;
    small_add_row(terms, (double[]){1, t, t * t, t * t * t}, point[1], normal, right);
}

/* Lines and parabolas through a few points at random; the one that most lie near. */
static curve find_curve(double (*points)[2], int count)
{
    enum { TRIES = 60 };
    curve best = {(points[0][0] + points[count - 1][0]) / 2,
                  2 / (points[count - 1][0] - points[0][0])};
    random_source random = {0};
    double most = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const int terms = 2 + attempt % 2;
        curve tried = {best.middle, best.scale};
        double normal[9] = {0}, support = 0;
        for (int k = 0; k < terms; k++)
            add_point(&tried, terms, points[random_index(&random, (size_t)count)], normal,
                      tried.terms);
        if (!small_solve(terms, normal, tried.terms) || fabs(tried.terms[2]) * tried.scale > 0.5)
            continue;
        for (int k = 0; k < count; k++)
            support += MAX(1 - distance_from(&tried, points[k]) / FURTHEST_PX, 0);
        if (support > most) best = tried;
        most = MAX(most, support);
    }
    return best;
}

int keep_smooth(double (*points)[2], int count, double *scratch)
{
    if (count < 4) return 0;
    curve fitted = find_curve(points, count);
    double furthest = FURTHEST_PX;
    for (int round = 0; round < 3; round++) {
        const int terms = count < 50 ? 3 : 4;
        curve next = {fitted.middle, fitted.scale};
        double normal[16] = {0};
        size_t near = 0;
        for (int k = 0; k < count; k++) {
            scratch[near] = distance_from(&fitted, points[k]);
            if (scratch[near] > furthest) continue;
            add_point(&next, terms, points[k], normal, next.terms);
            near++;
        }
        if (!small_solve(terms, normal, next.terms)) return 0;
        if (round) furthest = fmin(fmax(5 * median_of(scratch, near), 0.15), FURTHEST_PX);
        fitted = next;
    }
    int kept = 0;
    for (int k = 0; k < count; k++)
        if (distance_from(&fitted, points[k]) <= furthest)
            memmove(points[kept++], points[k], sizeof *points);
    return kept;
}
