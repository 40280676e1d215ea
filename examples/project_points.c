/* Projects points through a calibrated camera, and back to rays.
 * Usage: project_points result.json < lines of "x y z". Prints "u v x y z" for each. */
#include <rayfit/rayfit.h>

#include <stdio.h>

int main(int count, char **arguments)
{
    if (count != 2) return 2;
    rayfit_error error;
    rayfit_result *result = NULL;
    rayfit_status status =
        rayfit_cameras_read((const char *[]){arguments[1]}, 1, NULL, &result, &error);
    double point[3], pixel[2], ray[3];
    while (status == RAYFIT_OK && scanf("%lf %lf %lf", &point[0], &point[1], &point[2]) == 3) {
        const rayfit_camera *camera = &result->cameras[0].camera;
        status = rayfit_camera_project(camera, 1, point, pixel, &error);
        if (status == RAYFIT_OK) status = rayfit_camera_unproject(camera, 1, pixel, ray, &error);
        if (status == RAYFIT_OK)
            printf("%.17g %.17g %.17g %.17g %.17g\n", pixel[0], pixel[1], ray[0], ray[1], ray[2]);
    }
    if (status != RAYFIT_OK) fprintf(stderr, "%s\n", error.message);
    rayfit_result_destroy(result);
    return status != RAYFIT_OK;
}
