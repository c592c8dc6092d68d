#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <type_traits>

/// One contender's way to do one work, with its data in place.
struct trial {
    std::function<void()> run;
    std::function<void()> finish;              ///< waits for all runs
    std::function<double(std::size_t)> result; ///< an element of the output, after one run
};

/// A job that several contenders do, and what its output must be.
struct work {
    std::size_t n;
    double bytes; ///< read and written by one run; 0 for a work that is given by its time
    std::size_t results;
    std::function<double(std::size_t)> expected;
    double tolerance;
    int batch;     ///< the runs between two waits
    int steps = 1; ///< the time of a run is divided by this
};

std::map<std::string, work> sparse_works();
std::map<std::string, work> algorithm_works(std::size_t n);
work find_work(const std::string& name);

/// Whether the default context's first device, which the OpenCL contenders use, is a GPU.
bool on_gpu();

/// Of the square matrices, and of the cube.
inline std::size_t side() { return on_gpu() ? 16384 : 4096; }
inline std::size_t fft_side() { return side() / 4; }
inline std::size_t cube_side() { return on_gpu() ? 640 : 256; }

/// The works of the sweep over sizes are these, with " at 2^k" before the type.
inline bool is_swept(const std::string& name) {
    return name == "triad/float" || name == "dot/float" || name == "scan/float" || name == "sort/int";
}

/// Enters a contender. `make` gets the work's `n`, and is called only if the trial is to run.
void enter(const std::string& name, const std::string& contender, std::function<trial(std::size_t)> make);

/// Has `enter_all` called once `main` has started.
struct contender_file {
    explicit contender_file(void (*enter_all)()) noexcept;
};

template <class T> std::string of(const std::string& name) {
    return name + (std::is_same_v<T, float> ? "/float" : "/double");
}
