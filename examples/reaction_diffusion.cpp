// The Gray-Scott model on a torus: two chemicals react and diffuse, and a few drops grow into a maze.
// It writes the second one's concentration as a greyscale picture.
#include <fusel/fusel.hpp>

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

int main(int argc, char** argv) try {
    constexpr int rows = 192, cols = 384, steps = 6000;
    constexpr double feed = 0.037, kill = 0.06;
    const std::string path = argc > 1 ? argv[1] : "reaction_diffusion.pgm";
    const auto laplacian = [](const auto& c) {
        constexpr auto around = fusel::boundary::periodic;
        return shift(c, {-1, 0}, around) + shift(c, {1, 0}, around) + shift(c, {0, -1}, around) +
               shift(c, {0, 1}, around) - 4 * c;
    };

    const fusel::context ctx;
    fusel::matrix<float> u(ctx, rows, cols, 1.0F), v(ctx, rows, cols);
    for (int drop = 1; drop <= 12; ++drop)
        v.block(drop * 67 % (rows - 9), drop * drop * 53 % (cols - 9), 5 + drop % 4, 8) = 0.5;

    fusel::fuse(ctx, [&] {
        for (int step = 0; step < steps; ++step) {
            const auto reaction = u * v * v;
            fusel::tie(u, v) = std::tuple(u + 0.2 * laplacian(u) - reaction + feed * (1 - u),
                                          v + 0.1 * laplacian(v) + reaction - (feed + kill) * v);
        }
    });

    const std::vector<unsigned char> pixels =
        fusel::to_host(fusel::cast<unsigned char>(255 * (1 - v / fusel::lazy::max(v))));
    std::ofstream picture(path, std::ios::binary);
    picture << "P5\n" << cols << ' ' << rows << "\n255\n" << std::string(pixels.begin(), pixels.end());
    if (!picture.flush()) throw std::runtime_error("cannot write " + path);
    std::cout << "wrote " << path << "; the mean concentration is " << fusel::mean(v) << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
