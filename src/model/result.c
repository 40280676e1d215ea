#include "model/result.h"

#include "model/options.h"
#include "model/reconstruction.h"

#include <stdlib.h>

result *result_create(const char *workflow)
{
    result *out = calloc(1, sizeof *out);
    if (out) out->shown = (rayfit_result){.workflow = workflow, .rms_px = NAN};
    return out;
}

void rayfit_result_destroy(rayfit_result *shown)
{
    if (shown) arena_release(&((result *)shown)->memory);
    free(shown);
}

const char *rayfit_verdict_name(rayfit_verdict verdict)
{
    return verdict == RAYFIT_GOOD ? "good" : verdict == RAYFIT_WEAK ? "weak" : "failed";
}

void result_note(result *result, rayfit_verdict verdict, const char *code, const char *format, ...)
{

    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(&result->memory, format, arguments);
    va_end(arguments);

    code = arena_string(&result->memory, code);
    GROW(&result->memory, result->findings, result->shown.finding_count);
    if (result->memory.failed) return;
    size_t place = result->shown.finding_count++;
    for (; place > 0 && result->findings[place - 1].verdict < verdict; place--)
        result->findings[place] = result->findings[place - 1];
    result->findings[place] = (rayfit_finding){code, message, verdict};
    result->shown.findings = result->findings;
    result->shown.verdict = MAX(result->shown.verdict, verdict);
    if (verdict == RAYFIT_FAILED && !result->first_failure) result->first_failure = message;
}

void result_add_source_notes(result *result, const rayfit_reconstruction *scene)
{
    for (size_t i = 0; scene->source && i < scene->source->note_count; i++)
        result_note(result, RAYFIT_GOOD, scene->source->notes[i].code, "%s",
                    scene->source->notes[i].message);
}

rayfit_status result_deliver(result *result, rayfit_status status, rayfit_result **out,
                             rayfit_error *error)
{
    if (result->memory.failed) status = FAIL_MEMORY(error);
    if (status != RAYFIT_OK && status != RAYFIT_ERR_DATA) {
        rayfit_result_destroy(&result->shown);
        return status;
    }
    *out = &result->shown;
    return result->first_failure ? FAIL(error, RAYFIT_ERR_DATA, "%s", result->first_failure)
                                 : RAYFIT_OK;
}

void result_extend_solve(result *result, const rayfit_solve_report *more)
{
    const rayfit_solve_report before = result->shown.solve;
    rayfit_solve_report *out = &result->shown.solve;
    *out = *more;
    if (!before.termination) return;
    rayfit_trace_point *trace =
        NEW(&result->memory, rayfit_trace_point, (size_t)before.num_iters + more->num_iters + 1);
    if (!trace) return;
    memcpy(trace, before.trace, before.num_iters * sizeof *trace);
    memcpy(trace + before.num_iters, more->trace, (more->num_iters + 1) * sizeof *trace);
    out->trace = trace;
    out->num_iters += before.num_iters;
    out->pcg_iterations += before.pcg_iterations;
    out->pcg_seconds += before.pcg_seconds;
    out->reduced_bytes += before.reduced_bytes;
    out->initial_cost = trace[0].cost = before.initial_cost;
}

rayfit_status result_hand_back(result *own, bool is_new, rayfit_status status,
                               rayfit_result **report, rayfit_error *error)
{
    if (status == RAYFIT_OK && own->memory.failed) status = FAIL_MEMORY(error);
    if (is_new && report && status == RAYFIT_OK)
        *report = &own->shown;
    else if (is_new)
        rayfit_result_destroy(&own->shown);
    return status;
}

rayfit_status result_find_camera(const rayfit_result *result, const char *name, size_t *out,
                                 rayfit_error *error)
{
    short_text names = {""};
    for (size_t c = 0; c < result->camera_count; c++) {
        const char *own = result->cameras[c].name ?: "";
        list_append(&names, own);
        if (!name || !rule_names_camera(&(rule){.camera = name}, own, (uint32_t)c)) continue;
        *out = c;
        return RAYFIT_OK;
    }
    return name ? REFUSE(error, "there is no camera \"%s\": give camera, as one of %s",
                         excerpt(name, strlen(name)).text, names.text)
                : REFUSE(error, "give camera, as one of %s", names.text);
}
