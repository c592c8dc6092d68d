// What it costs to split an array. One device does the same work as 1, 2 and 4 parts, so the ideal ratio of the times
// is 1. The parts either share an OpenCL context, as the devices of one platform do, or each has its own, as the
// devices of different vendors do.
//
//     parts [PATTERN]
//
// With a pattern, which is a regular expression, it runs only the rows whose names have a match, in either case.
#include <fusel/fusel.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iomanip>
#include <iostream>
#include <regex>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace {

struct cost {
    double seconds;
    std::size_t waits, bytes;
};

/// The median of five runs, after one that builds the kernels.
cost cost_of(const fusel::context& ctx, const std::function<void()>& run) {
    run();
    ctx.finish();
    std::vector<cost> runs;
    for (int k = 0; k < 5; ++k) {
        const fusel::statistics before = ctx.stats();
        const auto start = std::chrono::steady_clock::now();
        run();
        const fusel::statistics after = ctx.stats();
        ctx.finish();
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        runs.push_back(
            {time.count(), after.host_waits - before.host_waits, after.bytes_exchanged - before.bytes_exchanged});
    }
    std::ranges::sort(runs, {}, &cost::seconds);
    return runs[2];
}

fusel::context in_one_opencl_context(const cl::Device& device, std::size_t parts) {
    return fusel::context(std::vector(parts, device), fusel::equal_weights);
}

fusel::context in_separate_opencl_contexts(const cl::Device& device, std::size_t parts) {
    std::vector<cl::Context> contexts; // Intel's driver refuses a context that only its queue holds
    std::vector<cl::CommandQueue> queues;
    queues.reserve(parts);
    for (std::size_t d = 0; d < parts; ++d) queues.emplace_back(contexts.emplace_back(device), device);
    return fusel::context(queues, fusel::equal_weights);
}

template <class Grid> auto laplacian(const Grid& u) {
    return 4 * u - shift(u, {1, 0}) - shift(u, {-1, 0}) - shift(u, {0, 1}) - shift(u, {0, -1});
}

fusel::vector<unsigned> random_keys(const fusel::context& ctx, std::size_t side) {
    return fusel::random_bits<unsigned>(1, fusel::iota(ctx, side * side));
}

fusel::matrix<double> random_grid(const fusel::context& ctx, std::size_t side) {
    return reshape(random_keys(ctx, side), side, side);
}

cost heat_step(const fusel::context& ctx, std::size_t side) {
    const fusel::matrix<double> a = random_grid(ctx, side);
    fusel::matrix<double> b = a;
    return cost_of(ctx, [&] { b = a - laplacian(a) / 8; });
}

/// Each step needs the halo that the one before wrote, and the host waits only at the end.
cost heat_steps(const fusel::context& ctx, std::size_t side) {
    fusel::matrix<double> a = random_grid(ctx, side), b = a;
    return cost_of(ctx, [&] {
        for (int step = 0; step < 32; step += 2) {
            b = a - laplacian(a) / 8;
            a = b - laplacian(b) / 8;
        }
    });
}

/// The operator is a stencil, on a grid of half the side.
cost cg_iterations(const fusel::context& ctx, std::size_t side) {
    const std::size_t half = side / 2;
    const fusel::vector<double> ones(ctx, half * half, 1.0);
    const auto poisson = [&](const auto& v) { return flatten(laplacian(reshape(v, half, half))); };
    return cost_of(ctx, [&] {
        fusel::vector<double> x;
        std::ignore = fusel::cg(poisson, ones, x, {.max_iterations = 32});
    });
}

cost transposition(const fusel::context& ctx, std::size_t side) {
    const fusel::matrix<double> a = random_grid(ctx, side);
    fusel::matrix<double> b = a;
    return cost_of(ctx, [&] { b = transpose(a); });
}

cost scan(const fusel::context& ctx, std::size_t side) {
    const fusel::vector<unsigned> keys = random_keys(ctx, side);
    fusel::vector<unsigned> totals = keys;
    return cost_of(ctx, [&] { fusel::inclusive_scan(keys, totals); });
}

cost sort_of_a_copy(const fusel::context& ctx, std::size_t side) {
    const fusel::vector<unsigned> keys = random_keys(ctx, side);
    fusel::vector<unsigned> sorted = keys;
    return cost_of(ctx, [&] { fusel::sort(sorted = keys); });
}

cost small_gather(const fusel::context& ctx, std::size_t side) {
    const fusel::vector<unsigned> keys = random_keys(ctx, side);
    const fusel::vector<unsigned> places = slice(keys, 0, 1000) % keys.size();
    fusel::vector<unsigned> few(ctx, 1000);
    return cost_of(ctx, [&] { few = permute(keys, places); });
}

struct split_row {
    std::string name;
    cost (*measure)(const fusel::context& ctx, std::size_t side);
};

std::vector<split_row> split_rows() {
    return {{"Heat step", heat_step},
            {"32 heat steps", heat_steps},
            {"32 iterations of `cg`", cg_iterations},
            {"`transpose`", transposition},
            {"Scan", scan},
            {"Sort, with a copy", sort_of_a_copy},
            {"Gather of 1,000", small_gather}};
}

void print_table(const std::vector<split_row>& chosen, const cl::Device& device, std::size_t side) {
    std::cout << "The grids are " << side << "², and that of `cg` is " << side / 2
              << "². Each ratio is a time over that of one part.\n\n"
                 "| Work | 1 part | 2 parts, one context | 2 parts, two contexts | 4 parts, one context "
                 "| 4 parts, four contexts | Waits, in that order | Bytes that 4 parts in one context exchange |\n"
                 "|---|---|---|---|---|---|---|---|\n";
    for (const split_row& each : chosen) {
        const cost whole = each.measure(in_one_opencl_context(device, 1), side);
        const cost two = each.measure(in_one_opencl_context(device, 2), side);
        const cost two_separate = each.measure(in_separate_opencl_contexts(device, 2), side);
        const cost four = each.measure(in_one_opencl_context(device, 4), side);
        const cost four_separate = each.measure(in_separate_opencl_contexts(device, 4), side);

        std::cout << "| " << each.name << " | " << std::setprecision(3) << 1e3 * whole.seconds << " ms | "
                  << std::setprecision(2);
        for (const cost& split : {two, two_separate, four, four_separate})
            std::cout << split.seconds / whole.seconds << " | ";
        std::cout << whole.waits;
        for (const cost& split : {two, two_separate, four, four_separate}) std::cout << ", " << split.waits;
        std::cout << " | " << four.bytes << " |\n" << std::flush;
    }
}

void print_reproducible_sum(const cl::Device& device, std::size_t side) {
    const fusel::context ctx(std::vector{device});
    const fusel::vector<float> x = fusel::random_normal<float>(1, fusel::iota(ctx, 4 * side * side));
    fusel::scalar<float> total(ctx);
    const auto seconds_of_sum = [&](bool reproducible) {
        ctx.set_reproducible(reproducible);
        return cost_of(ctx, [&] { total = fusel::lazy::sum(x); }).seconds;
    };
    std::cout << "\nA reproducible sum runs at " << std::setprecision(2) << seconds_of_sum(false) / seconds_of_sum(true)
              << " of the ordinary one's speed.\n";
}

} // namespace

int main(int argc, char** argv) try {
    const std::string wanted = argc > 1 ? argv[1] : "";
    const std::regex pattern(wanted, std::regex::icase);
    std::vector<split_row> chosen = split_rows();
    std::erase_if(chosen, [&](const split_row& each) { return !std::regex_search(each.name, pattern); });
    const bool wants_sum = std::regex_search("Reproducible sum", pattern);
    if (chosen.empty() && !wants_sum) throw std::invalid_argument("no row's name matches '" + wanted + "'");

    const cl::Device device = fusel::context().device(0);
    const std::size_t side = device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_GPU ? 8192 : 4096;
    std::cout << device.getInfo<CL_DEVICE_NAME>() << "\n\n" << std::fixed;
    if (!chosen.empty()) print_table(chosen, device, side);
    if (wants_sum) print_reproducible_sum(device, side);
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
