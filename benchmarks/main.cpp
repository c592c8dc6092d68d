#include "harness.hpp"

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

auto& entries() {
    static std::multimap<std::string, std::pair<std::string, std::function<trial(std::size_t)>>> by_work;
    return by_work;
}

/// Compares results from the first to the last with the host's, and describes the first that is wrong.
std::string check(const work& job, const trial& attempt) {
    const std::size_t count = std::min(job.results, checked_results);
    for (std::size_t k = 0; k < count; ++k) {
        const std::size_t i = count == 1 ? 0 : k * (job.results - 1) / (count - 1);
        const double got = attempt.result(i), expected = job.expected(i);
        if (!(std::abs(got - expected) <= job.tolerance * std::max(1.0, std::abs(expected))))
            return "result " + std::to_string(i) + " is " + std::to_string(got) + ", not " + std::to_string(expected);
    }
    return {};
}

double time_batch(const work& job, const trial& attempt) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < job.batch; ++k) attempt.run();
    attempt.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / job.batch;
}

void measure(benchmark::State& state, const work& job, const std::function<trial(std::size_t)>& make) try {
    const trial attempt = make(job.n);
    attempt.run();
    attempt.finish();
    if (const std::string wrong = check(job, attempt); !wrong.empty()) throw std::runtime_error(wrong);
    // The device has idled during the check, and its clocks have dropped.
    for (double warm = 0; warm < 0.05;) warm += time_batch(job, attempt) * job.batch;

    std::vector<double> times;
    for ([[maybe_unused]] auto batch : state) state.SetIterationTime(times.emplace_back(time_batch(job, attempt)));
    std::ranges::sort(times);
    state.counters["median_us"] = times[times.size() / 2] * 1e6 / job.steps;
    state.counters["GB/s"] = job.bytes / times[times.size() / 2] / 1e9;
} catch (const std::exception& e) {
    state.SkipWithError(e.what());
}

} // namespace

contender_file::contender_file(void (*enter_all)()) noexcept { files().push_back(enter_all); }

bool on_gpu() { return (fusel::context().device(0).getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0; }

void enter(const std::string& name, const std::string& contender, std::function<trial(std::size_t)> make) {
    const bool is_peer = contender == "Thrust" || contender == "CUB" || contender == "cuBLAS";
    for (int k = 10; k <= 30 && is_swept(name) && on_gpu() && (contender == "fusel" || is_peer); k += 2)
        entries().emplace(std::string(name).insert(name.find('/'), " at 2^" + std::to_string(k)),
                          std::pair(contender, make));
    entries().emplace(name, std::pair(contender, std::move(make)));
}

int main(int argc, char** argv) try {
    benchmark::Initialize(&argc, argv);
    fusel::context::set_default(fusel::context(std::vector{fusel::context().device(0)}));
    std::ostringstream device;
    device << fusel::context();
    benchmark::AddCustomContext("device", device.str());
    benchmark::AddCustomContext("kind", on_gpu() ? "gpu" : "cpu");

    for (const auto enter_all : files()) enter_all();
    for (const auto& [name, entry] : entries()) {
        const auto run = [job = find_work(name), make = entry.second](benchmark::State& state) {
            measure(state, job, make);
        };
        benchmark::RegisterBenchmark((name + "/" + entry.first).c_str(), run)
            ->Iterations(timed_batches)
            ->UseManualTime()
            ->Unit(benchmark::kMicrosecond);
    }
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
