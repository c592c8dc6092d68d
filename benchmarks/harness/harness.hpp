#pragma once

// A row is one job of one size, with the result that it must give. A contender is fusel or a peer. Each contender that
// enters a row gives a trial, which the harness checks against that result and then times.

#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

/// One contender's way to do one row, with its data in place.
struct trial {
    std::function<void()> run;
    std::function<void()> finish;              ///< waits for all runs
    std::function<double(std::size_t)> result; ///< an element of the output, after one run
    std::function<double()> checksum{};        ///< of the whole output, for the report to compare with a peer's
};

/// It gets the row's `n`, and is called only if the trial is to run.
using trial_maker = std::function<trial(std::size_t n)>;

/// Whether the default context's first device, which the OpenCL contenders use, is a GPU.
bool on_gpu();

struct row {
    std::string name;        ///< as in "triad/float"
    std::size_t n = 0;       ///< the elements of each input
    double bytes = 0;        ///< that one run must read and write; 0 to report only the time
    double operations = 0;   ///< the floating operations of one run, to report those in place of bytes
    std::size_t results = n; ///< the elements of the output, of which some are checked
    std::function<double(std::size_t)> expected{};
    double tolerance = 1e-4;       ///< relative, or absolute for a result below 1
    int batch = on_gpu() ? 10 : 1; ///< the runs between two waits
    int batches = 9;               ///< that are timed
    int steps = 1;                 ///< the time of a run is divided by this
    /// If not 0, a second trial of this size is checked in place of the timed one. `results` and `expected` then
    /// describe that trial, and all of its results are checked.
    std::size_t small_n = 0;
    std::string baseline{}; ///< the `name` of another row, beside which the report shows this one
    trial_maker by_fusel{};
};

/// Adds a row to the benchmark, with fusel as a contender.
void add_row(const row& job);

/// Enters another contender.
void enter(const row& job, const std::string& contender, trial_maker make);

/// A row at each size from 2^10 to 2^30, on a GPU, with names such as "triad at 2^10/float".
std::vector<row> over_sizes(row (*of_size)(std::size_t n));

/// Each file of rows or peers has one, which has `enter_all` called once `main` has chosen the device.
struct registration {
    explicit registration(void (*enter_all)()) noexcept;
};

/// The name of a row on `float` or `double`.
template <class T> std::string of(const std::string& name) {
    return name + (std::is_same_v<T, float> ? "/float" : "/double");
}

template <class T> double bytes_of(std::size_t elements) { return static_cast<double>(elements * sizeof(T)); }
