#include "model/option_table.h"

#include <limits.h>

enum {
    CALIBRATE = RAYFIT_JOB_CALIBRATE,
    SIMULATE = RAYFIT_JOB_SIMULATE,
    SOLVING = RAYFIT_JOB_CALIBRATE | RAYFIT_JOB_ADJUST
};

#define AT(field) offsetof(rayfit_options, field)

/* clang-format off */
const option option_table[] = {
    {{"size", CALIBRATE, "WxH", NULL, "image size in pixels"}, OPTION_SIZE, AT(camera.size), 1, 1e6},
    {{"model", CALIBRATE | SIMULATE, "MODEL", "auto", "pinhole, radial2 or opencv5; auto is opencv5"},
     OPTION_MODEL, AT(camera.model)},
    {{"fix", SOLVING, "NAMES", NULL, "lens parameters to hold at their start, as in k3,p1,p2"},
     OPTION_WORDS, AT(camera.fix)},

    {{"loss", SOLVING, "LOSS", "auto", "none, huber:PX, cauchy:PX or arctan:S; auto is none"},
     OPTION_LOSS, AT(solver.loss)},
    {{"max_iters", SOLVING, "N", "200", "most accepted steps in a solve"},
     OPTION_INTEGER, AT(solver.max_iters), 0, 1e6},
    {{"backend", SOLVING, "static|dynamic", "static", "how derivatives are taken"},
     OPTION_CHOICE, AT(solver.backend)},
    {{"linear_solver", SOLVING, "auto|dense|sparse|schur-dense|schur-sparse|schur-pcg", "auto", "how each step is solved"},
     OPTION_CHOICE, AT(solver.linear_solver)},
    {{"damping", SOLVING, "adaptive|fixed", "adaptive", "how the damping changes between steps"},
     OPTION_CHOICE, AT(solver.damping)},
    {{"precision", SOLVING, "auto|double", "auto", "auto forms large reduced systems in single precision while that is safe"},
     OPTION_CHOICE, AT(solver.precision)},
    {{"min_error", SOLVING, "F", "1e-10", "stop when the cost is below this"},
     OPTION_NUMBER, AT(solver.min_error), 0, INFINITY},
    {{"min_abs_decrease", SOLVING, "F", NULL, "stop when a step lowers the cost by less, in place of the default rule"},
     OPTION_NUMBER, AT(solver.min_abs_decrease), 0, INFINITY},
    {{"min_rel_decrease", SOLVING, "SHARE", NULL, "likewise, as a share of the cost"},
     OPTION_NUMBER, AT(solver.min_rel_decrease), 0, 1},
    {{"portable", SOLVING, NULL, "false", "use the portable kernels even where AVX2 is present"},
     OPTION_FLAG, AT(portable)},

    {{"seed", SIMULATE, "N", "1", "picks the scene"}, OPTION_INTEGER, AT(simulation.seed), 0, INT_MAX},
    {{"noise", SIMULATE, "PX", "0.3", "standard deviation of each pixel coordinate"},
     OPTION_NUMBER, AT(simulation.noise_px), 0, 100},
    {{"outliers", SIMULATE, "SHARE", "0", "share of observations that are grossly wrong"},
     OPTION_NUMBER, AT(simulation.outliers), 0, 1},
    {{"views", SIMULATE, "N", "20", "views of the board"}, OPTION_INTEGER, AT(simulation.views), 1, 1e5},
    {{"cameras", SIMULATE, "N", "20", "cameras of a scene"}, OPTION_INTEGER, AT(simulation.cameras), 2, 1e5},
    {{"points", SIMULATE, "N", "5000", "points of a scene"}, OPTION_INTEGER, AT(simulation.points), 1, 5e7},

    {{"threads", SOLVING | SIMULATE, "N", "0", "0 uses every core; results are the same bits on any number"},
     OPTION_INTEGER, AT(threads), 0, 1024},
};
/* clang-format on */

const size_t option_count = COUNT_OF(option_table);
