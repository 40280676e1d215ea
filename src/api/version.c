#include <rayfit/rayfit.h>

const char *rayfit_version(void)
{
    return RAYFIT_VERSION;
}
