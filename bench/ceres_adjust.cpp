// The peer for race_adjust.py: Ceres on a plain BAL file, with automatic derivatives and the points
// eliminated first. Prints "seconds cost" at the start and after each accepted step, on a clock
// that starts once the file has been parsed. Usage: ceres_adjust FILE CONFIGURATION THREADS
// HUBER_PX SECONDS
#include <ceres/ceres.h>
#include <ceres/rotation.h>

#include <array>
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>

struct Sighting {
    size_t camera, point;
    double pixel[2];

    template <class T> bool operator()(const T *lens_and_pose, const T *position, T *error) const
    {
        T local[3];
        ceres::AngleAxisRotatePoint(lens_and_pose, position, local);
        const T depth = -(local[2] + lens_and_pose[5]);
        const T plane[2] = {(local[0] + lens_and_pose[3]) / depth,
                            (local[1] + lens_and_pose[4]) / depth};
        const T s = plane[0] * plane[0] + plane[1] * plane[1];
        const T scale = lens_and_pose[6] * (1.0 + s * (lens_and_pose[7] + s * lens_and_pose[8]));
        for (int i = 0; i < 2; i++)
            error[i] = scale * plane[i] - pixel[i];
        return true;
    }
};

class Stopwatch : public ceres::IterationCallback
{
    const std::chrono::steady_clock::time_point zero = std::chrono::steady_clock::now();

    ceres::CallbackReturnType operator()(const ceres::IterationSummary &summary) override
    {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - zero;
        if (summary.step_is_successful || summary.iteration == 0)
            std::cout << elapsed.count() << ' ' << summary.cost << '\n';
        return ceres::SOLVER_CONTINUE;
    }
};

static ceres::Solver::Options configure(const std::string &name)
{
    const std::map<char, ceres::LinearSolverType> by_initial = {
        {'d', ceres::DENSE_SCHUR}, {'s', ceres::SPARSE_SCHUR}, {'p', ceres::ITERATIVE_SCHUR}};
    ceres::Solver::Options options;
    options.linear_solver_type = by_initial.at(name.at(0));
    options.dense_linear_algebra_library_type = ceres::LAPACK;
    options.use_mixed_precision_solves = name == "dense-mixed";
    options.use_explicit_schur_complement = name == "pcg-explicit";
    options.preconditioner_type =
        name == "pcg-power" ? ceres::SCHUR_POWER_SERIES_EXPANSION : ceres::SCHUR_JACOBI;
    options.max_num_iterations = 50;
    options.logging_type = ceres::SILENT;
    options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
    return options;
}

int main(int count, char **arguments)
{
    if (count != 6) return 2;
    std::ifstream file(arguments[1]);
    size_t sizes[3] = {};
    file >> sizes[0] >> sizes[1] >> sizes[2];
    std::vector<std::array<double, 9>> cameras(sizes[0]);
    std::vector<std::array<double, 3>> points(sizes[1]);
    std::vector<Sighting> sightings(sizes[2]);
    for (Sighting &seen : sightings)
        file >> seen.camera >> seen.point >> seen.pixel[0] >> seen.pixel[1];
    for (auto &camera : cameras)
        for (double &value : camera)
            file >> value;
    for (auto &point : points)
        file >> point[0] >> point[1] >> point[2];
    if (!file) return 1;

    std::cout.precision(12);
    Stopwatch stopwatch;
    ceres::Solver::Options options = configure(arguments[2]);
    options.num_threads = std::stoi(arguments[3]);
    options.max_solver_time_in_seconds = std::stod(arguments[5]);
    options.callbacks = {&stopwatch};
    const double huber = std::stod(arguments[4]);
    ceres::LossFunction *loss = huber > 0 ? new ceres::HuberLoss(huber) : nullptr;

    ceres::Problem::Options unchecked;
    unchecked.disable_all_safety_checks = true;
    ceres::Problem problem(unchecked);
    for (Sighting &seen : sightings) {
        auto *cost =
            new ceres::AutoDiffCostFunction<Sighting, 2, 9, 3>(&seen, ceres::DO_NOT_TAKE_OWNERSHIP);
        problem.AddResidualBlock(cost, loss, cameras[seen.camera].data(),
                                 points[seen.point].data());
    }
    std::vector<double *> blocks;
    problem.GetParameterBlocks(&blocks);
    for (double *block : blocks)
        options.linear_solver_ordering->AddElementToGroup(block,
                                                          problem.ParameterBlockSize(block) == 9);
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
    return !summary.IsSolutionUsable();
}
