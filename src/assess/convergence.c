#include "assess/assess.h"

void assess_convergence(const solve_report *report, result *result)
{
    if (report->converged) return;
    const bool out_of_steps = strcmp(report->termination, "max_iters") == 0;
    result_note(result, RAYFIT_WEAK, "not_converged",
                "The solve stopped after %d steps without converging. %s", report->num_iters,
                out_of_steps ? "Raise max_iters."
                : strcmp(report->termination, "time_limit") == 0
                    ? "Raise time_limit, or resume from a checkpoint."
                    : "No step lowered the cost: check the starting values.");
}
