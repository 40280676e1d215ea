/* Exact places for a lattice's nodes. A corner or dot is symmetric about its centre on the sheet.
 * In the photo, perspective and the lens bend it, which the neighbours measure and this undoes. */
#include "base/quantile.h"
#include "detect/features.h"

/* Across an edge blurred by sigma, a step t from 0 to 1 has an integral of t (1 - t) that is
 * sigma / sqrt(pi). */
static double edge_blur(const search *search, const lattice *lattice, const local_map *map)
{
    enum { MOST = 24 };
    double clearance[2] = {lattice->radius, 0.5 - lattice->radius}, middle[2], values[2 * MOST + 1],
           sum = 0;
    const bool has_dots = target_has_dots(search->target);
    if (!has_dots) corner_clearance(search->target, clearance);
    map_apply(map, has_dots ? 0 : (1 - lattice->stagger) / 3, has_dots ? lattice->radius : 0,
              middle);
    const double *u = map->terms[BY_U], length = norm2(u);
    const int half =
        (int)MIN(MAX(0.7 * MIN(clearance[0], clearance[1]) * map_cell_size(map), 2), MOST);
    for (int k = -half; k <= half; k++)
        values[half + k] =
            pyramid_at(search->pyramid, 0,
                       (double[]){middle[0] - k * u[1] / length, middle[1] + k * u[0] / length});
    const double rise = values[2 * half] - values[0];
    for (int k = 1; k < 2 * half && rise != 0; k++)
        sum += (values[k] - values[0]) * (values[2 * half] - values[k]) / (rise * rise);
    return sum * sqrt(M_PI);
}

static double typical_blur(const search *search, const lattice *lattice)
{
    enum { EDGES = 9 };
    double blurs[EDGES];
    int seen = 0, count = 0;
    EACH_NODE (lattice, i, j) {
        local_map map;
        if (seen++ * EDGES >= count * lattice->count && count < EDGES &&
            lattice_fit(lattice, i, j, &map))
            blurs[count++] = edge_blur(search, lattice, &map);
    }
    return fmax(median_of(blurs, (size_t)count), 0.5);
}

/* As wide as the pattern stays symmetric, and as coarse as the blur allows. */
static symmetry_window window_for(const search *search, const lattice *lattice,
                                  const local_map *map, double blur)
{
    symmetry_window window = {.band = {INFINITY, INFINITY}};
    map_inverse(map, window.to_cells);
    const double *u = map->terms[BY_U], *v = map->terms[BY_V], cell = map_cell_size(map),
                 gap = 1 - lattice->stagger,
                 extent = fmax(norm2((double[]){u[0], v[0]}), norm2((double[]){u[1], v[1]})),
                 sharpest_bin = blur / 1.2;
    if (target_has_dots(search->target)) {
        window.reach = fmin(1.2 * lattice->radius + (3 * blur + 2) / cell, 0.9 - lattice->radius);
        window.bin =
            (int)fmin(fmax(sharpest_bin, ceil(window.reach * extent / WINDOW_LIMIT)), BIN_LIMIT);
        return window;
    }
    /* The bend is only partly undone, so a strong one gets a small window. */
    const double bend = fmax(fabs(cross2(u, map->terms[BY_UU])) / norm2(u),
                             fabs(cross2(v, map->terms[BY_VV])) / norm2(v));
    window.reach = fmin(fmin(0.42, 0.8 * gap), sqrt(0.08 * fmax(blur, 0.8) / bend));
    window.reach = fmax(window.reach, fmin((2.5 * blur + 2) / cell, 0.8 * gap));
    window.bin =
        (int)fmin(fmax(fmax(sharpest_bin, 1), window.reach * extent / WINDOW_LIMIT / 2), BIN_LIMIT);
    window.reach = fmin(window.reach, WINDOW_LIMIT * window.bin / extent);
    /* Away from the edges there is only noise, and what else is printed in the squares. */
    for (int k = 0; k < 2; k++)
        window.band[k] =
            (2.5 * norm2((double[]){blur, 0.6 * window.bin}) + 1.5) * norm2(window.to_cells[k]);
    return window;
}

static void undo_bend(const local_map *map, const symmetry *found, double pixel[2])
{
    for (int k = 0; k < 2; k++) {
        pixel[k] = found->centre[k];
        for (int t = 0; t < 3; t++)
            pixel[k] -= found->pull[t][k][0] * map->terms[BY_UU + t][0] +
                        found->pull[t][k][1] * map->terms[BY_UU + t][1];
    }
}

/* Leaves each node's symmetry in `found`, in the order of EACH_NODE. */
static void find_centres(const search *search, lattice *lattice, symmetry *found)
{
    const double blur = typical_blur(search, lattice);
    symmetry *next = found;
    EACH_NODE (lattice, i, j) {
        local_map map;
        node *node = lattice_node(lattice, i, j);
        memcpy(next->centre, node->pixel, sizeof node->pixel);
        bool is_sound = lattice_fit(lattice, i, j, &map) && map_cell_size(&map) > 1;
        if (is_sound) {
            const symmetry_window window = window_for(search, lattice, &map, blur);

            is_sound =
                (*ISA_PICK(find_symmetry, search->isa))(&search->pyramid->grey, &window, next) &&
                distance2(next->centre, node->pixel) <
                    0.25 * (1 - lattice->stagger) * map_cell_size(&map) + 1;
        }
        if (is_sound) memcpy(node->pixel, next->centre, sizeof node->pixel);
        if (!is_sound) next->asymmetry = INFINITY;
        next++;
    }
}

/* Removes the nodes whose `faults`, in the order of EACH_NODE, are past a limit that is `times`
 * their median and at least `least`. Returns the median. `faults` has room for twice as many. */
static double remove_faulty(lattice *lattice, symmetry *found, double *faults, double times,
                            double least)
{
    const size_t count = (size_t)lattice->count;
    const double usual = median_of(memcpy(faults + count, faults, count * sizeof *faults), count);
    size_t taken = 0, kept = 0;
    EACH_NODE (lattice, i, j) {
        if (faults[taken++] < fmax(times * usual, least))
            found[kept++] = found[taken - 1];
        else
            lattice_remove(lattice, i, j);
    }
    lattice_shrink(lattice);
    return usual;
}

/* A stripe right through a corner is symmetric too, but makes its middle lighter than the others'.
 * Motion blur lightens every other corner, so each is set against those of its own kind. */
static void remove_lit_corners(lattice *lattice, symmetry *found, double *faults)
{
    double *kinds[2] = {faults, faults + lattice->count}, usual[2];
    size_t counts[2] = {0}, k = 0;
    EACH_NODE (lattice, i, j)
        kinds[(i + j) & 1][counts[(i + j) & 1]++] = found[k++].middle;
    for (int kind = 0; kind < 2; kind++)
        usual[kind] = median_of(kinds[kind], counts[kind]);
    k = 0;
    EACH_NODE (lattice, i, j) {
        faults[k] = fabs(found[k].middle - usual[(i + j) & 1]);
        k++;
    }
    remove_faulty(lattice, found, faults, 8, 0.2);
}

bool refine_lattice(const search *search, lattice *lattice, pixel_buffer *memory)
{
    const size_t count = (size_t)lattice->count;
    symmetry *found = buffer_reserve(memory, count * (sizeof *found + 2 * sizeof(double)) + 1);
    if (!found) return false;
    double *faults = (double *)(found + count);
    find_centres(search, lattice, found);
    /* A stripe, a finger or glare on a node shows as more asymmetry than the others have. */
    for (size_t k = 0; k < count; k++)
        faults[k] = found[k].asymmetry;
    const double asymmetry = remove_faulty(lattice, found, faults, 2.5, 0.15);
    if (!target_has_dots(search->target)) remove_lit_corners(lattice, found, faults);
    size_t k = 0;
    EACH_NODE (lattice, i, j) {
        local_map map;
        const bool is_fitted = lattice_fit_closely(lattice, i, j, &map);
        faults[k] = is_fitted ? distance2(map.terms[AT], found[k].centre) / sqrt(1 - map.leverage) /
                                    fabs(map_cell_size(&map))
                              : INFINITY;
        if (is_fitted) undo_bend(&map, &found[k], found[k].centre);
        k++;
    }
    const double roughness = remove_faulty(lattice, found, faults, 20, 0.06);
    EACH_NODE (lattice, i, j)
        memcpy(lattice_node(lattice, i, j)->pixel, found++->centre, sizeof found->centre);
    /* The tips of an asymmetric grid have one neighbour. */
    lattice_prune(lattice, search->target->kind == TARGET_ACIRCLES ? 1 : 2);
    /* Keyboards and fabrics have grids of a kind, but ragged ones with gaps. */
    const int points = target_point_count(search->target),
              sites = (lattice->high[0] - lattice->low[0] + 1) *
                      (lattice->high[1] - lattice->low[1] + 1);
    const bool is_filled =
        lattice->count >= MIN(20, points) &&
        lattice->count > 0.85 * (search->target->kind == TARGET_ACIRCLES ? points : sites);
    if (!(asymmetry < 0.4 && roughness < (is_filled ? 0.04 : 0.011))) lattice->count = 0;
    return true;
}
