#pragma once

#include <vexcl/core/objects.hpp>

#include <chrono>
#include <iomanip>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace vex {

/// Times in seconds. It runs from when it is made.
template <class Clock = std::chrono::steady_clock> class stopwatch {
public:
    void tic() { start_ = Clock::now(); }

    /// The time since the last `tic`, which is added to the total.
    double toc() {
        const double lap = std::chrono::duration<double>(Clock::now() - start_).count();
        total_ += lap;
        ++laps_;
        return lap;
    }

    [[nodiscard]] double total() const { return total_; }
    [[nodiscard]] double average() const { return laps_ > 0 ? total_ / static_cast<double>(laps_) : 0; }
    [[nodiscard]] std::size_t tics() const { return laps_; }

private:
    typename Clock::time_point start_ = Clock::now();
    double total_ = 0;
    std::size_t laps_ = 0;
};

/// Times named intervals, which nest.
template <class Clock = std::chrono::steady_clock> class profiler {
public:
    profiler(std::vector<command_queue> queues = {}, const std::string& name = "Profile")
        : queues_(std::move(queues)), all_{{name}} {}

    void tic_cpu(const std::string& name) { start(name, false); }

    /// This interval waits for the queues at both ends.
    void tic_cl(const std::string& name) { start(name, true); }

    /// Ends the innermost interval, and returns its seconds. Throws `fusel::invalid_argument` if none is open.
    double toc(const std::string& /*name*/ = "") {
        if (open_ == 0) fusel::detail::fail<fusel::invalid_argument>({"a profiler has a toc without a tic"});
        interval& ended = all_[std::exchange(open_, all_[open_].outer)];
        if (ended.waits) finish();
        return ended.watch.toc();
    }

    void reset() {
        all_ = {{all_[0].name}};
        open_ = 0;
    }

    /// A line for each interval, with its seconds and its share of all.
    void print(std::ostream& out) const {
        std::ostringstream text;
        text << std::fixed << '\n';
        print(text, 0, 0, stopwatch<Clock>(all_[0].watch).toc());
        out << text.str();
    }

    friend std::ostream& operator<<(std::ostream& out, const profiler& p) {
        p.print(out);
        return out;
    }

private:
    struct interval {
        std::string name;
        std::size_t outer = 0;
        bool waits = false;
        stopwatch<Clock> watch{};
    };

    std::vector<command_queue> queues_;
    std::vector<interval> all_;
    std::size_t open_ = 0;

    void finish() const {
        for (const command_queue& queue : queues_) fusel::detail::check(clFinish(queue()), "clFinish");
    }

    void start(const std::string& name, bool waits) {
        std::size_t k = 1;
        while (k < all_.size() && (all_[k].outer != open_ || all_[k].name != name)) ++k;
        if (k == all_.size()) all_.push_back({name, open_});
        if (waits) finish();
        open_ = k;
        all_[k].waits = waits;
        all_[k].watch.tic();
    }

    void print(std::ostream& out, std::size_t k, std::size_t depth, double whole) const {
        const double own = k == 0 ? whole : all_[k].watch.total();
        out << '[' << std::left << std::setw(30) << std::string(depth, ' ') + all_[k].name + ':' << std::right
            << std::setw(10) << std::setprecision(3) << own << " sec.] (" << std::setw(6) << std::setprecision(2)
            << 100 * own / whole << "%)\n";
        for (std::size_t inner = k + 1; inner < all_.size(); ++inner)
            if (all_[inner].outer == k) print(out, inner, depth + 1, whole);
    }
};

} // namespace vex
