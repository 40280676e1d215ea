/* The factorisation on random graphs, against a product computed entry by entry. */
#include "base/random.h"
#include "solver/linear/cholesky.h"
#include "support/check.h"

static node_graph random_graph(random_source *random, uint32_t nodes, size_t widest, double density,
                               arena *arena)
{
    uint32_t *first = NEW(arena, uint32_t, nodes + 1);
    const buckets edges = {NEW(arena, uint32_t, nodes + 1),
                           NEW(arena, uint32_t, (size_t)nodes *nodes)};
    for (uint32_t n = 0, count = 0; n < nodes; n++) {
        first[n + 1] = first[n] + 1 + (uint32_t)random_index(random, widest);
        for (uint32_t other = 0; other < n; other++)
            if (random_uniform(random, 0, 1) < density) edges.items[count++] = other;
        edges.begin[n + 1] = count;
    }
    return (node_graph){nodes, first, edges};
}

typedef struct filler {
    const cholesky *factor;
    const node_graph *graph;
    bool single;
    double diagonal;
    const double *x;
    double *product;
} filler;

static void fill_block(const filler *fill, uint32_t a, uint32_t b, random_source *random)
{
    const bool swap = fill->factor->node_column[a] < fill->factor->node_column[b];
    const uint32_t *rows = fill->graph->first_column + (swap ? b : a),
                   *columns = fill->graph->first_column + (swap ? a : b);
    size_t stride = 0;
    const size_t start = cholesky_locate(fill->factor, swap ? b : a, swap ? a : b, &stride);
    for (uint32_t c = columns[0]; c < columns[1]; c++) {
        for (uint32_t r = a == b ? c : rows[0]; r < rows[1]; r++) {
            const double value = r == c ? fill->diagonal : (float)random_uniform(random, -1, 1);
            const size_t at = start + (c - columns[0]) * stride + (r - rows[0]);
            if (fill->single)
                ((float *)fill->factor->values)[at] = (float)value;
            else
                ((double *)fill->factor->values)[at] = value;
            fill->product[r] += value * fill->x[c];
            if (r != c) fill->product[c] += value * fill->x[r];
        }
    }
}

static void check(uint64_t seed, bool definite)
{
    static const double densities[] = {0, 0.03, 0.1, 1};
    arena memory = {0};
    random_source random = {seed};
    const bool single = seed & 1;
    const isa set = seed & 2 ? isa_fastest() : ISA_PORTABLE;
    const cholesky_kernels *kernels =
        single ? ISA_PICK(cholesky_single, set) : ISA_PICK(cholesky_double, set);
    const bool wide_nodes = seed % 5 == 0;
    const node_graph graph =
        random_graph(&random, 2 + (uint32_t)random_index(&random, wide_nodes ? 6 : 70),
                     wide_nodes ? 130 : 11, densities[seed / 4 % 4], &memory);
    elimination_tree tree;
    cholesky factor;
    cholesky_analyze(&tree, &graph, seed & 16 ? ORDER_FOR_FILL : ORDER_AS_GIVEN, &memory);
    cholesky_prepare(&factor, &tree, &memory);

    double *x = NEW(&memory, double, factor.size), *product = NEW(&memory, double, factor.size);
    for (uint32_t i = 0; i < factor.size; i++)
        x[i] = random_uniform(&random, -1, 1);
    /* Such a matrix has its eigenvalues within about 1.2 sqrt(size) of the diagonal. */
    const filler fill = {&factor, &graph, single, definite ? ceil(3 * sqrt(factor.size)) : -1,
                         x,       product};
    kernels->clear(&factor, NULL);
    for (uint32_t n = 0; n < graph.count; n++) {
        fill_block(&fill, n, n, &random);
        for (uint32_t e = graph.edges.begin[n]; e < graph.edges.begin[n + 1]; e++)
            fill_block(&fill, n, graph.edges.items[e], &random);
    }
    assert_true(kernels->factorize(&factor, NULL) == definite);
    if (definite) {
        kernels->solve(&factor, product, product);
        assert_near(distance(product, x, factor.size), 0, single ? 1e-4 : 1e-12);
    }
    arena_release(&memory);
}

TEST(solves_random_systems)
{
    for (uint64_t seed = 0; seed < 160; seed++)
        check(seed, true);
}

TEST(reports_an_indefinite_matrix)
{
    for (uint64_t seed = 0; seed < 8; seed++)
        check(seed, false);
}

RUN_TESTS(CASE(solves_random_systems), CASE(reports_an_indefinite_matrix))
