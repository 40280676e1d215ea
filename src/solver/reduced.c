#include "solver/reduced.h"

#include "solver/internal.h"

reduced_system reduced_system_of(solver *solver, arena *arena)
{
    equations *equations = solver_at_rest(solver);
    const layout *layout = &equations->layout;
    const cholesky *factor = &equations->factor;
    equations_assemble(equations, NEGLIGIBLE_DAMPING);
    arena->failed |= equations_lack_memory(equations);
    reduced_system out = {.columns = NEW(arena, reduced_column, layout->column_count)};
    uint32_t *number = NEW(arena, uint32_t, layout->column_count);
    for (uint32_t b = 0; b < layout->kept_count && !arena->failed; b++) {
        const block_ref block = layout->kept[b].ref;
        for (int k = 0; k < set_tangent_size(&layout->problem->sets[block.set]); k++) {
            const int column = layout_column(layout, block, k);
            if (column == NO_COLUMN) continue;
            number[column] = out.size;
            out.columns[out.size++] = (reduced_column){block, k};
        }
    }
    for (const panel *panel = factor->panels; panel < factor->panels + factor->panel_count;
         panel++) {
        for (uint32_t c = 0; c < panel->width; c++) {
            const double *values =
                (const double *)factor->values + panel->offset + (size_t)c * panel->stride;
            for (uint32_t r = c; r < panel->height; r++) {
                if (values[r] == 0) continue;
                GROW(arena, out.entries, out.count);
                if (arena->failed) return out;
                const uint32_t a = number[factor->column_order[panel->rows[r]]],
                               b = number[factor->column_order[panel->first + c]];
                out.entries[out.count++] = (rayfit_matrix_entry){MAX(a, b), MIN(a, b), values[r]};
            }
        }
    }
    return out;
}
