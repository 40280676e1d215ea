/* NIST's 27 certified nonlinear regressions, from both starts, through the public solver. */
#include "support/check.h"

#include <ctype.h>
#include <rayfit/rayfit.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Residuals in reverse Polish. a to i are the parameters; y, x and z the data; P is pi. E, L, S, C
 * and N are exp, log, sin, cos and negation. @ is atan2: Roszman1's certified b1 is that of the
 * arctangent's branch between 0 and pi. */
#define RISE "a 1 b x * N E - * y -"
#define CHWIRUT "a x * N E b c x * + / y -"
#define GAUSS "a b x * N E * c x d - e / 2 ^ N E * + f x g - h / 2 ^ N E * + y -"
#define LANCZOS "a b x * N E * c d x * N E * + e f x * N E * + y -"
#define CUBICS "a b c d x * + x * + x * + 1 e f g x * + x * + x * + / y -"
#define WAVE(period, cosine, sine) \
    " 2 P * x * " period " / C " cosine " * + 2 P * x * " period " / S " sine " * +"

static const char *const problems[][2] = {
    {"Bennett5", "a b x + 1 c / N ^ * y -"},
    {"BoxBOD", RISE},
    {"Chwirut1", CHWIRUT},
    {"Chwirut2", CHWIRUT},
    {"DanWood", "a x b ^ * y -"},
    {"ENSO", "a" WAVE("12", "b", "c") WAVE("d", "e", "f") WAVE("g", "h", "i") " y -"},
    {"Eckerle4", "a b / x c - b / 2 ^ 2 / N E * y -"},
    {"Gauss1", GAUSS},
    {"Gauss2", GAUSS},
    {"Gauss3", GAUSS},
    {"Hahn1", CUBICS},
    {"Kirby2", "a b c x * + x * + 1 d e x * + x * + / y -"},
    {"Lanczos1", LANCZOS},
    {"Lanczos2", LANCZOS},
    {"Lanczos3", LANCZOS},
    {"MGH09", "a x b + x * * x c + x * d + / y -"},
    {"MGH10", "a b x c + / E * y -"},
    {"MGH17", "a b x d * N E * + c x e * N E * + y -"},
    {"Misra1a", RISE},
    {"Misra1b", "a 1 1 b x * 2 / + 2 N ^ - * y -"},
    {"Misra1c", "a 1 1 2 b * x * + 0.5 N ^ - * y -"},
    {"Misra1d", "a b * x * 1 b x * + / y -"},
    {"Nelson", "a b x * c z * N E * - y L -"},
    {"Rat42", "a 1 b c x * - E + / y -"},
    {"Rat43", "a 1 b c x * - E + 1 d / ^ / y -"},
    {"Roszman1", "a b x * - c x d - @ P / - y -"},
    {"Thurber", CUBICS},
};

static rayfit_dual apply_function(char name, rayfit_dual a)
{

    if (name == 'N') return rayfit_scale(-1, a);
    return (name == 'E'   ? rayfit_exp
            : name == 'L' ? rayfit_log
            : name == 'S' ? rayfit_sin
                          : rayfit_cos)(a);
}

static void evaluate(const void *formula, const rayfit_dual *const *blocks, const double *row,
                     rayfit_dual *residual)
{
    static rayfit_dual (*const operators[])(rayfit_dual, rayfit_dual) = {
        rayfit_add, rayfit_sub, rayfit_mul, rayfit_div, rayfit_pow, rayfit_atan2};
    static const char symbols[] = "+-*/^@", columns[] = "yxz";
    rayfit_dual stack[16] = {{0}}, *top = stack;
    for (const char *at = formula; *at; at += strcspn(at, " "), at += *at == ' ') {
        if (strchr(symbols, *at)) {
            top--;
            *top = operators[strchr(symbols, *at) - symbols](top[0], top[1]);
        } else if (isupper(*at) && *at != 'P') {
            *top = apply_function(*at, *top);
        } else if (*at >= 'a' && *at <= 'i') {
            *++top = blocks[0][*at - 'a'];
        } else {
            *++top = rayfit_constant(*at == 'P'     ? M_PI
                                     : isdigit(*at) ? strtod(at, NULL)
                                                    : row[strchr(columns, *at) - columns]);
        }
    }
    *residual = *top;
}

typedef struct dataset {
    int size;
    size_t count;
    double starts[2][9], certified[9], rows[300][3];
} dataset;

static const char *data_folder(void)
{
    const char *named = getenv("RAYFIT_DATA");
    return named ? named : "../shared/data";
}

static void load(const char *name, dataset *out)
{
    char line[4096];
    snprintf(line, sizeof line, "%s/nist/strd/%s.dat", data_folder(), name);
    FILE *file = fopen(line, "r");
    assert_non_null(file);
    for (int number = 1; fgets(line, sizeof line, file); number++) {
        double *row = out->rows[out->count];
        if (number > 60)
            out->count += sscanf(line, "%lf %lf %lf", &row[0], &row[1], &row[2]) >= 2;
        else if (number > 40 && out->size < 9)
            out->size += sscanf(line, " b%*d = %lf %lf %lf", &out->starts[0][out->size],
                                &out->starts[1][out->size], &out->certified[out->size]) == 3;
    }
    fclose(file);
    assert_true(out->size >= 2 && out->count >= 6);
}

static double certified_digits(const char *formula, dataset *data, double *values,
                               const rayfit_options *options)
{
    rayfit_problem *problem = rayfit_problem_create();
    rayfit_result *result = NULL;
    const rayfit_residuals residuals = {.blocks = (int[]){0},
                                        .block_count = 1,
                                        .size = 1,
                                        .on_duals = evaluate,
                                        .context = formula,
                                        .count = data->count,
                                        .data = (const double *)data->rows,
                                        .data_size = 3};
    assert_ok(
        rayfit_problem_add_block(problem, &(rayfit_block){"b", values, data->size}, NULL, &error));
    assert_ok(rayfit_problem_add_residuals(problem, &residuals, &error));
    assert_ok(rayfit_solve(problem, options, &result, &error));
    double digits = 11;
    for (int i = 0; i < data->size; i++)
        digits = fmin(digits, -log10(fabs(values[i] / data->certified[i] - 1)));
    rayfit_result_destroy(result);
    rayfit_problem_destroy(problem);
    return digits;
}

TEST(reaches_four_certified_digits)
{
    rayfit_options *options = rayfit_options_create();
    /* Some valleys are long, and one minimum costs 1e-25. */
    assert_ok(rayfit_options_set(options, "max_iters", "20000", &error));
    assert_ok(rayfit_options_set(options, "min_error", "0", &error));
    int reached = 0;
    for (int p = 0; p < COUNT_OF(problems); p++) {
        dataset data = {0};
        load(problems[p][0], &data);
        for (int start = 0; start < 2; start++) {
            const double digits =
                certified_digits(problems[p][1], &data, data.starts[start], options);
            reached += digits >= 4;
            if (digits < 4)
                print_message("%s from start %d: %.1f digits\n", problems[p][0], start + 1, digits);
        }
    }
    print_message("%d of %d reach 4 digits\n", reached, 2 * COUNT_OF(problems));
    assert_true(reached >= 53);
    rayfit_options_destroy(options);
}

int main(void)
{
    if (access(data_folder(), F_OK) != 0) {
        puts("skipped: no real data, see docs/development.md");
        return 77;
    }
    const struct CMUnitTest tests[] = {CASE(reaches_four_certified_digits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
