/* A laser stripe on the board: one centre on each row or column that it crosses.
 *
 * The stripe is what the board's own photo does not explain. Where there is only one photo, it is
 * what has colour or is lighter than the paper. On a flat board it is a line that only the lens
 * bends, so centres off one smooth curve are dropped. */
#include "base/quantile.h"
#include "detect/find_board.h"
#include "detect/stripe_profile.h"

enum { MOST_LINES = 1024, TRIAL_LINES = 48, LEAST_CENTRES = 12 };

/* In cells from the outermost nodes: the pattern, and the bare paper about it, which is searched
 * only if the stripe barely crosses the pattern. */
#define PATTERN_MARGIN 1.0
#define PAPER_MARGIN 3.5

typedef struct scan {
    const search *search;
    const lattice *lattice;
    const image *photo, *background; /* the latter is NULL where there is only one photo */
    double gain, white, cell;
    bool takes_straddlers; /* for a stripe that runs along an edge all the way */
    int axis;              /* along which a line runs: 0 for rows */
    float (*spans)[2];     /* of the mask on each line */
    double *signal;        /* with room for a line and its sums */
} scan;

static int side_of(const image *image, int axis)
{
    return axis ? image->height : image->width;
}

static void read_pixel(const image *image, int x, int y, int colour[3])
{
    for (int c = 0; c < 3; c++)
        colour[c] = image_sample(image, image_row(image, y),
                                 x * image->channels + (image->channels > 1 ? c : 0));
}

static double signal_at(const scan *scan, int x, int y)
{
    int lit[3], unlit[3];
    read_pixel(scan->photo, x, y, lit);
    if (!scan->background) {
        const int darkest = MIN(MIN(lit[0], lit[1]), lit[2]);
        return MAX(MAX(lit[0], lit[1]), lit[2]) - MIN(darkest, scan->white);
    }
    read_pixel(scan->background, x, y, unlit);
    return fabs(lit[0] - scan->gain * unlit[0]) + fabs(lit[1] - scan->gain * unlit[1]) +
           fabs(lit[2] - scan->gain * unlit[2]);
}

/* The paper's level in the laser photo, and its ratio to that in the board's. */
static void measure_paper(scan *scan, const image *board_photo)
{
    enum { SAMPLES = 256 };
    const lattice *lattice = scan->lattice;
    double ratios[SAMPLES], whites[SAMPLES], pixel[2], cells = 0;
    int count = 0, seen = 0;
    EACH_NODE (lattice, i, j) {
        local_map map;
        if (seen++ * SAMPLES < count * lattice->count || count == SAMPLES ||
            !lattice_fit(lattice, i, j, &map))
            continue;
        double clearance[2];
        corner_clearance(scan->search->target, clearance);
        const double out = lattice->radius > 0 ? 0.5 : clearance[1] / 2;
        map_apply(&map, out,
                  lattice->radius > 0 || ((i + j) & 1) == (lattice->polarity > 0) ? out : -out,
                  pixel);
        if (!is_in_image(board_photo, pixel, 0)) continue;
        int lit[3], unlit[3];
        read_pixel(scan->photo, (int)pixel[0], (int)pixel[1], lit);
        read_pixel(board_photo, (int)pixel[0], (int)pixel[1], unlit);
        whites[count] = MIN(MIN(lit[0], lit[1]), lit[2]);
        ratios[count++] = (lit[0] + lit[1] + lit[2]) / (unlit[0] + unlit[1] + unlit[2] + 0.1);
        cells += map_cell_size(&map);
    }
    scan->gain = median_of(ratios, (size_t)count);
    const double middle = median_of(whites, (size_t)count);
    for (int k = 0; k < count; k++)
        whites[k] = fabs(whites[k] - middle);
    scan->white = middle + 3 * median_of(whites, (size_t)count);
    scan->cell = cells / count;
}

static void widen_spans(const scan *scan, const double from[2], const double to[2])
{
    const int along = scan->axis, across = !along;
    const double first = fmax(ceil(fmin(from[across], to[across])), 0),
                 last = fmin(fmax(from[across], to[across]), side_of(scan->photo, across) - 1);
    for (int line = (int)fmin(first, last + 1); line <= last && from[across] != to[across];
         line++) {
        const float place =
            (float)(from[along] + (to[along] - from[along]) * (line - from[across]) /
                                      (to[across] - from[across]));
        scan->spans[line][0] = MIN(scan->spans[line][0], place);
        scan->spans[line][1] = MAX(scan->spans[line][1], place);
    }
}

static void mask_board(const scan *scan, double margin)
{
    static const int around[5][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}, {-1, -1}};
    const lattice *lattice = scan->lattice;
    for (int line = 0; line < side_of(scan->photo, !scan->axis); line++)
        memcpy(scan->spans[line], (float[]){INFINITY, -INFINITY}, sizeof *scan->spans);
    EACH_NODE (lattice, i, j) {
        local_map map;
        double corners[5][2];
        if (lattice_neighbours(lattice, i, j) == 4 || !lattice_fit(lattice, i, j, &map)) continue;
        for (int k = 0; k < 5; k++) {
            map_apply(&map, margin * around[k][0], margin * around[k][1], corners[k]);
            if (k) widen_spans(scan, corners[k - 1], corners[k]);
        }
    }
}

/* Whether the paper goes on, with no edge or shadow, from the pattern to just past the stripe. */
static bool lies_on_paper(const scan *scan, const double pixel[2], double width)
{
    const lattice *lattice = scan->lattice;
    double least = INFINITY, to_cells[2][2];
    int site[2] = {0};
    EACH_NODE (lattice, i, j) {
        const double distance = distance2(lattice_node(lattice, i, j)->pixel, pixel);
        if (distance < least) memcpy(site, (int[]){i, j}, sizeof site);
        least = MIN(least, distance);
    }
    local_map map;
    if (!lattice_fit(lattice, site[0], site[1], &map)) return false;
    map_inverse(&map, to_cells);
    const double *from = map.terms[AT],
                 way[2] = {(pixel[0] - from[0]) / least, (pixel[1] - from[1]) / least};
    const double pace = fmax(fabs(to_cells[0][0] * way[0] + to_cells[0][1] * way[1]),
                             fabs(to_cells[1][0] * way[0] + to_cells[1][1] * way[1]));
    const int level = pyramid_level_for(scan->search->pyramid, scan->cell, 16);
    const double glow = scan->background ? 0 : 2 * width + (2 << level);
    double before = NAN;
    for (int step = 12; step / pace / 10 < least + glow + scan->cell / 5; step++) {
        const double out = step / pace / 10,
                     value = pyramid_at(scan->search->pyramid, level,
                                        (double[]){from[0] + out * way[0], from[1] + out * way[1]});
        if (fabs(out - least) < glow) continue;
        if (isnan(before) ? value < pyramid_at(scan->search->pyramid, level, from)
                          : fabs(value - before) > 0.2 * map.contrast)
            return false;
        before = value;
    }
    return true;
}

/* The darkest and the lightest channel, before, on and after a ridge. */
static void read_across(const image *photo, int axis, int line, double place, double width,
                        int darkest[3], int lightest[3])
{
    for (int k = 0; k < 3; k++) {
        int colour[3];
        const int at =
            (int)fmin(fmax(place + 0.5 + (k - 1) * (0.7 * width + 1), 0), side_of(photo, axis) - 1);
        read_pixel(photo, axis ? line : at, axis ? at : line, colour);
        darkest[k] = MIN(MIN(colour[0], colour[1]), colour[2]);
        lightest[k] = MAX(MAX(colour[0], colour[1]), colour[2]);
    }
}

static bool is_clean_stripe(const scan *scan, int line, double place, double width)
{
    int darkest[3], lightest[3];
    read_across(scan->background ? scan->background : scan->photo, scan->axis, line, place, width,
                darkest, lightest);
    /* A laser adds light. Edges have fringes of colour too, and the board's surroundings any
     * colour. */
    if (!scan->background && lightest[1] < 1.15 * MAX(lightest[0], lightest[2]) + 4) return false;
    /* One that lies half on ink and half on paper has its centre drawn to the paper. */
    return scan->takes_straddlers ||
           3 * MIN(darkest[0], darkest[2]) >= 2 * MAX(darkest[0], darkest[2]) - 12;
}

/* Gives each centre as its line and its place along that. */
static int scan_lines(const scan *scan, double margin, int most, double (*centres)[2])
{
    const int lines = side_of(scan->photo, !scan->axis), length = side_of(scan->photo, scan->axis);
    const double widest = fmax(4, fmin(scan->cell / (scan->background ? 1 : 2), length / 16.0));
    int masked = 0, count = 0;
    mask_board(scan, margin);
    for (int line = 0; line < lines; line++)
        masked += scan->spans[line][0] < scan->spans[line][1];
    for (int line = 0; line < lines && count < most; line += masked / most + 1) {
        const float *span = scan->spans[line];
        if (!(span[0] < span[1])) continue;
        const int first = (int)fmin(fmax(span[0] - 2 * widest, 0), length),
                  end = (int)fmax(fmin(span[1] + 2 * widest, length), first);
        for (int k = first; k < end; k++)
            scan->signal[k - first] =
                scan->axis ? signal_at(scan, line, k) : signal_at(scan, k, line);
        const ridge found = find_ridge(scan->signal, end - first,
                                       (double[]){span[0] - first, span[1] - first}, widest);
        const double place = first + found.centre,
                     pixel[2] = {scan->axis ? line : place, scan->axis ? place : line};
        if (found.height > fmax((scan->background ? 0.15 : 0.25) * scan->white, 6) &&
            found.width < widest + 2 && is_clean_stripe(scan, line, place, found.width) &&
            (margin <= PATTERN_MARGIN || lies_on_paper(scan, pixel, found.width)))
            memcpy(centres[count++], (double[]){line, place}, sizeof *centres);
    }
    return count;
}

static int trace(scan *scan, double margin, double (*centres)[2])
{
    /* The stripe is crossed by the lines of the axis along which it runs least. */
    double lengths[2];
    for (int axis = 0; axis < 2; axis++) {
        scan->axis = axis;
        const int count =
            keep_smooth(centres, scan_lines(scan, margin, TRIAL_LINES, centres), scan->signal);
        lengths[axis] =
            count < 4 ? 0 : (centres[count - 1][0] - centres[0][0]) * (count - 3.0) / count;
    }
    scan->axis = lengths[1] > lengths[0];
    const int found = scan_lines(scan, margin, MOST_LINES, centres),
              count = keep_smooth(centres, found, scan->signal);
    if (count < LEAST_CENTRES || 3 * count < found ||
        distance2(centres[0], centres[count - 1]) < scan->cell)
        return 0;
    for (int k = 0; k < count && scan->axis == 0; k++)
        memcpy(centres[k], (double[]){centres[k][1], centres[k][0]}, sizeof *centres);
    return count;
}

int find_stripe(const search *search, const lattice *lattice, const image *board_photo,
                const image *laser_photo, workspace *workspace, double (**centres)[2])
{
    const size_t side = (size_t)MAX(MAX(laser_photo->width, laser_photo->height), MOST_LINES) + 1;
    *centres = buffer_reserve(&workspace->scratch, 5 * side * sizeof(double));
    if (!*centres) return -1;
    scan scan = {search, lattice, laser_photo, .spans = (float(*)[2])(*centres + side),
                 .signal = (double *)*centres + 3 * side};
    measure_paper(&scan, board_photo);
    if (isnan(scan.white)) return 0;
    const double pattern = lattice->radius > 0 ? 0.6 : PATTERN_MARGIN - lattice->stagger;
    int count = 0;
    /* A laser photo may be a copy of the board's, and then their difference shows nothing. */
    const bool is_alone = board_photo->pixels == laser_photo->pixels;
    for (int attempt = is_alone; attempt < (is_alone ? 2 : 3) && count == 0; attempt++) {
        scan.background = attempt & 1 ? NULL : board_photo;
        scan.takes_straddlers = attempt >= 2;
        count = trace(&scan, pattern, *centres);
        /* A plate of dots ends close to them. */
        if (lattice->radius > 0 ||
            (count && distance2((*centres)[0], (*centres)[count - 1]) > 3 * scan.cell))
            continue;
        const int wider = trace(&scan, PAPER_MARGIN, *centres);
        count = wider < count ? trace(&scan, pattern, *centres) : wider;
    }
    return count;
}
