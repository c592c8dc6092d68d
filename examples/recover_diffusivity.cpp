// An inverse problem: a camera films how a pattern of heat fades on a plate, and lbfgs recovers from those frames how
// well each point of the plate conducts. It draws the true map beside the recovered one, as a greyscale picture.
#include <fusel/fusel.hpp>

#include <fstream>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using field = fusel::matrix<double>;
constexpr int side = 48, frames = 4, steps_per_frame = 5;

/// Steps the temperatures from one frame to the next. The plate is a torus.
void diffuse(field& u, const field& diffusivity) {
    const auto flow_from = [&](int down, int right) {
        constexpr auto around = fusel::boundary::periodic;
        return (diffusivity + shift(diffusivity, {down, right}, around)) / 2 * (shift(u, {down, right}, around) - u);
    };
    for (int step = 0; step < steps_per_frame; ++step)
        u += flow_from(-1, 0) + flow_from(1, 0) + flow_from(0, -1) + flow_from(0, 1);
}

/// Any number stands for a diffusivity at which the steps are stable.
field diffusivity_of(const field& unknowns) { return 0.25 / (1 + exp(-unknowns)); }

void draw(const std::string& path, const field& left, const field& right) {
    const field both = concat(left, right, fusel::axis(1));
    const std::vector<unsigned char> pixels = fusel::to_host(fusel::cast<unsigned char>(1000 * both));
    std::ofstream picture(path, std::ios::binary);
    picture << "P5\n" << both.cols() << ' ' << both.rows() << "\n255\n" << std::string(pixels.begin(), pixels.end());
    if (!picture.flush()) throw std::runtime_error("cannot write " + path);
}

} // namespace

int main(int argc, char** argv) try {
    const std::string path = argc > 1 ? argv[1] : "diffusivity.pgm";
    const fusel::context ctx;

    // The plate has a crack that insulates, and a patch that conducts well.
    field truth(ctx, side, side, 0.125);
    truth.block(8, 10, 30, 4) = 0.03;
    truth.block(24, 26, 12, 14) = 0.21;

    const fusel::vector<double> angles = fusel::iota(ctx, side) * (2 * std::numbers::pi / side);
    const auto y = expand_dims(angles, fusel::axis(1)), x = expand_dims(angles, fusel::axis(0));
    const field start = sin(5 * x + 2 * y) + cos(3 * x - 7 * y) + sin(11 * x) + cos(2 * y);
    std::vector<field> film;
    for (field u = start; film.size() < frames; film.push_back(u)) diffuse(u, truth);

    field unknowns(ctx, side, side);
    const auto misfit = [&] {
        const field diffusivity = diffusivity_of(unknowns);
        field u = start;
        fusel::scalar<double> total(ctx);
        for (const field& frame : film) {
            diffuse(u, diffusivity);
            total = total + fusel::lazy::sum(square(u - frame));
        }
        return total;
    };
    const auto report = [](std::size_t iterations, double value) {
        if (iterations % 10 == 0) std::cout << "iteration " << iterations << ": misfit " << value << '\n';
    };
    const fusel::lbfgs_result result = fusel::lbfgs(misfit, unknowns, {.tolerance = 1e-3, .progress = report});

    const field found = diffusivity_of(unknowns);
    const double error = fusel::mean(abs(found - truth)) / fusel::mean(truth);
    draw(path, truth, found);
    std::cout << "wrote " << path << "; after " << result.iterations << " iterations the mean error is " << 100 * error
              << "%\n";
    return result.converged && error < 0.05 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
