#include "solver/linear/coarse_schur.h"
#include "solver/linear/eliminate.h"
#include "solver/linear/explicit_schur.h"
#include "solver/linear/implicit_schur.h"

const schur_kernels REAL_VARIANT(schur) = {
    .eliminate = eliminate,
    .multiply_pairs = multiply_pairs,
    .assemble = assemble,
    .add_damping = add_damping,
    .spread = spread,
    .multiply_links = multiply_links,
    .multiply_runs = multiply_runs,
    .multiply_rows = multiply_rows,
    .spread_modes = spread_modes,
    .project_chunk = project_chunk,
};
