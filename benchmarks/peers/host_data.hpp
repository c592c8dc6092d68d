#pragma once

#include "harness/harness.hpp"
#include "harness/inputs.hpp"

#include <memory>
#include <vector>

struct host_data {
    std::vector<float> a, b, c;

    explicit host_data(std::size_t n) : a(n), b(n), c(n) {
        for (std::size_t i = 0; i < n; ++i) {
            b[i] = input(i, 0);
            c[i] = input(i, 1);
        }
    }
};

/// Enters a peer that runs on the host and leaves its results in `a`, if the OpenCL device is the host too.
inline void enter_on_host(const row& job, const std::string& contender, void (*run)(host_data&)) {
    if (on_gpu()) return;
    enter(job, contender, [run](std::size_t n) {
        const auto d = std::make_shared<host_data>(n);
        return trial{[=] { run(*d); }, [] {}, [d](std::size_t i) { return d->a[i]; }};
    });
}
