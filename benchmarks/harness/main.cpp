// Checks and times the trials, under Google Benchmark. Each has the name "ROW/TYPE/CONTENDER".
#include "harness/harness.hpp"

#include <benchmark/benchmark.h>
#include <fusel/runtime/context.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <map>
#include <sstream>
#include <string_view>
#include <vector>

namespace {

constexpr std::size_t checked_results = 9;

std::vector<void (*)()>& files() {
    static std::vector<void (*)()> all;
    return all;
}

struct entry {
    row job;
    std::string contender;
    trial_maker make;
};

/// By the row's name, so that the contenders of a row run one after another.
std::multimap<std::string, entry>& entries() {
    static std::multimap<std::string, entry> all;
    return all;
}

/// Compares `count` results, from the first to the last, with the host's. Throws if one is wrong.
void check(const row& job, const trial& attempt, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
        const std::size_t i = count == 1 ? 0 : k * (job.results - 1) / (count - 1);
        const double got = attempt.result(i), expected = job.expected(i);
        if (!(std::abs(got - expected) <= job.tolerance * std::max(1.0, std::abs(expected))))
            throw std::runtime_error("result " + std::to_string(i) + " is " + std::to_string(got) + ", not " +
                                     std::to_string(expected));
    }
}

/// The time of one of so many runs.
double time_runs(const trial& attempt, int runs) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < runs; ++k) attempt.run();
    attempt.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;
}

/// With `--take_turns`, other processes of the benchmark are alive, and `turns.py` says when this one may go on.
bool takes_turns = false;

void wait_for_turn() {
    if (!takes_turns) return;
    std::cout << "waiting\n" << std::flush;
    std::string line;
    std::getline(std::cin, line);
}

void measure(benchmark::State& state, const row& job, const trial_maker& make) try {
    const trial attempt = make(job.n);
    const double first_call = time_runs(attempt, 1);
    if (attempt.checksum) state.counters["checksum"] = attempt.checksum();
    if (job.small_n == 0) {
        check(job, attempt, std::min(job.results, checked_results));
    } else {
        const trial small = make(job.small_n);
        time_runs(small, 1);
        check(job, small, job.results);
    }

    wait_for_turn();
    // The device has idled during the check, and its clocks have dropped.
    for (double warm = 0; warm < 0.05;) warm += time_runs(attempt, job.batch) * job.batch;

    const std::size_t launches_before = fusel::context().stats().launches;
    std::vector<double> times;
    for ([[maybe_unused]] auto batch : state) state.SetIterationTime(times.emplace_back(time_runs(attempt, job.batch)));
    std::ranges::sort(times);
    const double median = times[times.size() / 2];
    state.counters["median_us"] = median * 1e6 / job.steps;
    state.counters["GB/s"] = job.bytes / median / 1e9;
    if (job.operations > 0) state.counters["GFLOP/s"] = job.operations / median / 1e9;
    state.SetLabel(job.baseline);
    if (takes_turns) { // only then is the process new, with empty caches
        const std::size_t launches = fusel::context().stats().launches - launches_before;
        state.counters["launches"] = static_cast<double>(launches) / (job.batch * job.batches);
        state.counters["first_call_ms"] = first_call * 1e3;
        state.counters["n"] = static_cast<double>(job.n);
        state.counters["steps"] = job.steps;
    }
    wait_for_turn();
} catch (const std::exception& e) {
    state.SkipWithError(e.what());
}

} // namespace

registration::registration(void (*enter_all)()) noexcept { files().push_back(enter_all); }

bool on_gpu() { return (fusel::context().device(0).getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0; }

void add_row(const row& job) { enter(job, "fusel", job.by_fusel); }

void enter(const row& job, const std::string& contender, trial_maker make) {
    entries().emplace(job.name, entry{job, contender, std::move(make)});
}

std::vector<row> over_sizes(row (*of_size)(std::size_t n)) {
    if (!on_gpu()) return {};
    constexpr std::size_t elements_a_batch = std::size_t{1} << 26U;
    std::vector<row> all;
    for (unsigned power = 10; power <= 30; power += 2) {
        row job = of_size(std::size_t{1} << power);
        job.name.insert(job.name.find('/'), " at 2^" + std::to_string(power));
        job.batch = static_cast<int>(std::clamp<std::size_t>(elements_a_batch / job.n, 2, 100));
        all.push_back(std::move(job));
    }
    return all;
}

int main(int argc, char** argv) try {
    benchmark::Initialize(&argc, argv);
    takes_turns = argc > 1 && std::string_view(argv[1]) == "--take_turns";
    fusel::context::set_default(fusel::context(std::vector{fusel::context().device(0)}));
    std::ostringstream device;
    device << fusel::context();
    benchmark::AddCustomContext("device", device.str());
    benchmark::AddCustomContext("kind", on_gpu() ? "gpu" : "cpu");

    for (const auto enter_all : files()) enter_all();
    for (const auto& [name, entered] : entries()) {
        const auto run = [each = entered](benchmark::State& state) { measure(state, each.job, each.make); };
        benchmark::RegisterBenchmark((name + "/" + entered.contender).c_str(), run)
            ->Iterations(entered.job.batches)
            ->UseManualTime()
            ->Unit(benchmark::kMicrosecond);
    }
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
