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
#include <vector>

namespace {

constexpr int timed_batches = 9;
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

/// Compares results from the first to the last with the host's, and describes the first that is wrong.
std::string check(const row& job, const trial& attempt) {
    const std::size_t count = std::min(job.results, checked_results);
    for (std::size_t k = 0; k < count; ++k) {
        const std::size_t i = count == 1 ? 0 : k * (job.results - 1) / (count - 1);
        const double got = attempt.result(i), expected = job.expected(i);
        if (!(std::abs(got - expected) <= job.tolerance * std::max(1.0, std::abs(expected))))
            return "result " + std::to_string(i) + " is " + std::to_string(got) + ", not " + std::to_string(expected);
    }
    return {};
}

double time_batch(const row& job, const trial& attempt) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < job.batch; ++k) attempt.run();
    attempt.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / job.batch;
}

void measure(benchmark::State& state, const row& job, const trial_maker& make) try {
    const trial attempt = make(job.n);
    attempt.run();
    attempt.finish();
    if (const std::string wrong = check(job, attempt); !wrong.empty()) throw std::runtime_error(wrong);
    // The device has idled during the check, and its clocks have dropped.
    for (double warm = 0; warm < 0.05;) warm += time_batch(job, attempt) * job.batch;

    std::vector<double> times;
    for ([[maybe_unused]] auto batch : state) state.SetIterationTime(times.emplace_back(time_batch(job, attempt)));
    std::ranges::sort(times);
    const double median = times[times.size() / 2];
    state.counters["median_us"] = median * 1e6 / job.steps;
    state.counters["GB/s"] = job.bytes / median / 1e9;
    if (job.operations > 0) state.counters["GFLOP/s"] = job.operations / median / 1e9;
    state.SetLabel(job.baseline);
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
    fusel::context::set_default(fusel::context(std::vector{fusel::context().device(0)}));
    std::ostringstream device;
    device << fusel::context();
    benchmark::AddCustomContext("device", device.str());
    benchmark::AddCustomContext("kind", on_gpu() ? "gpu" : "cpu");

    for (const auto enter_all : files()) enter_all();
    for (const auto& [name, entered] : entries()) {
        const auto run = [each = entered](benchmark::State& state) { measure(state, each.job, each.make); };
        benchmark::RegisterBenchmark((name + "/" + entered.contender).c_str(), run)
            ->Iterations(timed_batches)
            ->UseManualTime()
            ->Unit(benchmark::kMicrosecond);
    }
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
