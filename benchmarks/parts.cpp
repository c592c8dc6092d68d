// One device as 1, 2 and 4 parts. The work is the same, so the ideal ratio of the times is 1.
#include <fusel/fusel.hpp>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace {

struct cost {
    double seconds;
    std::size_t waits, bytes;
};

/// The median of five runs, after one that builds the kernels.
template <class Run> cost cost_of(const fusel::context& ctx, Run run) {
    std::vector<cost> runs;
    for (int k = 0; k < 6; ++k) {
        const fusel::statistics before = ctx.stats();
        const auto start = std::chrono::steady_clock::now();
        run();
        const fusel::statistics after = ctx.stats();
        ctx.finish();
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        if (k > 0)
            runs.push_back(
                {time.count(), after.host_waits - before.host_waits, after.bytes_exchanged - before.bytes_exchanged});
    }
    std::ranges::sort(runs, {}, &cost::seconds);
    return runs[2];
}

void measure_parts(const fusel::context& ctx, std::size_t side, std::map<std::string, std::vector<cost>>& costs) {
    const auto add = [&](const char* name, auto run) { costs[name].push_back(cost_of(ctx, run)); };
    const auto laplacian = [](const auto& u) {
        return 4 * u - shift(u, {1, 0}) - shift(u, {-1, 0}) - shift(u, {0, 1}) - shift(u, {0, -1});
    };
    const fusel::vector<unsigned> keys = fusel::random_bits<unsigned>(1, fusel::iota(ctx, side * side));
    const fusel::matrix<double> a = reshape(keys, side, side);
    fusel::matrix<double> b = a;
    add("Heat step", [&] { b = a - laplacian(a) / 8; });
    add("`transpose`", [&] { b = transpose(a); });

    fusel::vector<unsigned> work = keys, few(ctx, 1000);
    const fusel::vector<unsigned> places = slice(keys, 0, 1000) % keys.size();
    add("Scan", [&] { fusel::inclusive_scan(keys, work); });
    add("Sort, with a copy", [&] { fusel::sort(work = keys); });
    add("Gather of 1,000", [&] { few = permute(keys, places); });

    const fusel::vector<double> ones(ctx, keys.size() / 4, 1.0);
    add("32 iterations of `cg`", [&] {
        fusel::vector<double> x;
        fusel::cg([&](const auto& v) { return flatten(laplacian(reshape(v, side / 2, side / 2))); }, ones, x,
                  {.max_iterations = 32});
    });
}

} // namespace

int main() try {
    const cl::Device device = fusel::context().device(0);
    const std::size_t side = device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_GPU ? 8192 : 4096;
    std::map<std::string, std::vector<cost>> costs;
    for (const std::size_t parts : {1, 2, 4})
        measure_parts(fusel::context(std::vector(parts, device), fusel::equal_weights), side, costs);
    std::cout << "| Work | 1 part | 2 parts, over 1 | 4 parts, over 1 | Waits of 1 and of 4 | Bytes that 4 exchange "
                 "|\n|---|---|---|---|---|---|\n"
              << std::fixed << std::setprecision(2);
    for (const auto& [name, c] : costs)
        std::cout << "| " << name << " | " << 1e3 * c[0].seconds << " ms | " << c[1].seconds / c[0].seconds << " | "
                  << c[2].seconds / c[0].seconds << " | " << c[0].waits << ", " << c[2].waits << " | " << c[2].bytes
                  << " |\n";

    const fusel::context ctx(std::vector{device});
    const fusel::vector<float> x = fusel::random_normal<float>(1, fusel::iota(ctx, 4 * side * side));
    fusel::scalar<float> total(ctx);
    const auto seconds_of_sum = [&](bool reproducible) {
        ctx.set_reproducible(reproducible);
        return cost_of(ctx, [&] { total = fusel::lazy::sum(x); }).seconds;
    };
    std::cout << "\nA reproducible sum runs at " << seconds_of_sum(false) / seconds_of_sum(true)
              << " of the ordinary one's speed.\n";
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
