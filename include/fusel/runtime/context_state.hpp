#pragma once

#include <fusel/base/action_ref.hpp>
#include <fusel/runtime/counters.hpp>
#include <fusel/runtime/fault_reports.hpp>
#include <fusel/runtime/part.hpp>
#include <fusel/runtime/plan_cache.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/queues.hpp>
#include <fusel/runtime/transport.hpp>
#include <fusel/runtime/weights.hpp>
#include <fusel/runtime/windows.hpp>

#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace fusel::detail {

/// What the handles of one context, and all its containers, share.
struct context_state : std::enable_shared_from_this<context_state> {
    const std::shared_ptr<context_state> whole{}; ///< if this is one part of that, on its own
    counters own_counts;
    counters& counts = whole ? whole->counts : own_counts;
    std::vector<std::shared_ptr<part>> parts;
    std::vector<cl::CommandQueue> queues; ///< those of the parts
    fault_reports own_faults;
    fault_reports& faults = whole ? whole->faults : own_faults;
    device_weights weights;
    std::size_t lead = 0;               ///< the heaviest part: it holds scalars and finishes reductions
    std::unique_ptr<transport> network; ///< if the parts lie in several processes
    plan_cache plans;
    std::atomic<bool> reproducible = switched_on("FUSEL_REPRODUCIBLE");
    mutable std::exception_ptr deferred;            ///< what failed in this process alone, until the others can be told
    std::atomic<std::uint64_t> sparse_patterns = 0; ///< made so far
    const bool shows_plans = switched_on("FUSEL_SHOW_KERNELS");
    bool checks_statements = switched_on("FUSEL_CHECK");

    /// If not 0, its data may be a guest in the statements of another such context. No two have one number.
    std::uint64_t guest_number = 0;

    std::mutex windows_mutex; ///< held while the first `fuse` makes them
    std::unique_ptr<open_windows> own_windows;
    std::atomic<open_windows*> known_windows = nullptr;

    std::shared_ptr<void> adjoints;          ///< made and understood by `derivative/`, under `windows_mutex`
    std::atomic<std::size_t> tape_limit = 0; ///< 0 for the default

    std::mutex alone_mutex;
    std::vector<std::weak_ptr<context_state>> parts_alone; ///< the contexts whose `whole` this is

    explicit context_state(std::shared_ptr<context_state> outer = nullptr) : whole(std::move(outer)) {}

    [[nodiscard]] std::size_t size() const { return parts.size(); }

    [[nodiscard]] bool is_here(std::size_t d) const { return parts[d]->is_here(); }

    /// Null unless some thread is within `fuse`. A part on its own has those of its whole, since they share blocks.
    [[nodiscard]] open_windows* windows() const {
        open_windows* all = (whole ? whole->known_windows : known_windows).load(std::memory_order_acquire);
        return all != nullptr && all->are_any_open() ? all : nullptr;
    }

    /// Whether this thread's statements wait in a window.
    [[nodiscard]] bool is_collecting() const {
        open_windows* all = windows();
        return all != nullptr && all->is_collecting(*this);
    }

    void run_window() const {
        if (open_windows* all = windows()) all->run_own(*this);
    }

    /// Whether each part can use the other's buffers.
    [[nodiscard]] bool can_host(const context_state& other) const {
        return guest_number != 0 && other.guest_number != 0 &&
               std::equal(parts.begin(), parts.end(), other.parts.begin(), other.parts.end(),
                          [](const auto& a, const auto& b) { return a->context() == b->context(); });
    }

    /// Has each part run after the other's part of the same number.
    FUSEL_DETAIL_NOINLINE void run_after(const context_state& other) const {
        for (std::size_t d = 0; d < size(); ++d) parts[d]->run_after(*other.parts[d]);
    }

    /// The first part of this process, and the one after its last.
    [[nodiscard]] std::pair<std::size_t, std::size_t> own_parts() const {
        std::size_t first = 0, last = size();
        while (!is_here(first)) ++first;
        while (!is_here(last - 1)) --last;
        return {first, last};
    }

    /// Runs an action that talks to no other process. If it throws in any, or they differ in `size`, all throw.
    FUSEL_DETAIL_NOINLINE void together(std::size_t size, action_ref action) const {
        if (!network) {
            action();
            return;
        }
        attempt(action);
        network->agree(std::exchange(deferred, nullptr), size);
    }

    /// Replaces each number by its sum over the processes.
    void add_up(std::span<std::int64_t> numbers) const {
        if (network) network->add_up(numbers);
    }

    /// Throws in all processes what any has kept.
    void raise_deferred() const {
        together(0, [] {});
    }

    /// Throws `unsupported` if the parts lie in several processes.
    void refuse_ranks(std::string_view what) const {
        if (network) fail<unsupported>({what, " does not work under MPI"});
    }

    /// Runs an action on this process's devices. Under MPI the others go on, and need this one's messages; so a failure
    /// is kept for the next collective step, and no more actions run until then.
    template <class Action> void attempt(Action action) const {
        if (deferred) return;
        try {
            action();
        } catch (...) {
            if (!network) throw;
            deferred = std::current_exception();
        }
    }

    /// Enqueues some `work` on a part: a kernel, told by a hash, over a grid. It runs alone if PoCL needs that.
    template <class Work> void launch(const part& where, std::size_t kernel, std::size_t width, Work work) const {
        const context_state& all = whole ? *whole : *this;
        const bool alone = where.on_pocl && process::get().loaded_by_pocl.is_new(kernel, width) && all.size() > 1;
        if (alone) all.order_around(where, true);
        work();
        if (alone) all.order_around(where, false);
    }

    /// Has a part run after all others that it could disturb, or has those run after it.
    FUSEL_DETAIL_NOINLINE void order_around(const part& center, bool it_follows) const {
        for (const auto& p : parts) {
            const bool is_related = p->context() == center.context() || (p->on_pocl && center.on_pocl);
            if (p.get() != &center && is_related) it_follows ? center.run_after(*p) : p->run_after(center);
        }
    }

    /// Ends a call that waited for this process's devices, and that the others need not make.
    void after_own_wait() {
        if (!network) after_wait();
        if (deferred) std::rethrow_exception(deferred);
        if (network) faults.check(fault_reports::then::stay_open);
    }

    /// Ends every other call that waited. Throws `out_of_range` if a kernel has met a bad index.
    FUSEL_DETAIL_NOINLINE void after_wait() {
        counts.host_waits += 1;
        if (activity_log& log = process::get().activity; log.is_on) log.count_wait();
        if (whole || !faults.concern_this_thread()) return;
        // A rank that has a failure to tell checks too, so that all ranks close their reports at the same call.
        const std::exception_ptr earlier = network ? std::exchange(deferred, nullptr) : nullptr;
        attempt([&] { faults.check(fault_reports::then::close); });
        if (earlier) deferred = earlier;
        raise_deferred();
    }
};

/// A stand-in for a part of another process. Those with equal traits share their kernels.
FUSEL_DETAIL_COLD inline std::unique_ptr<part> make_remote_part(context_state& ctx, const device_traits& traits) {
    for (const auto& earlier : ctx.parts)
        if (!earlier->is_here() && earlier->kernels->traits == traits) return std::make_unique<part>(earlier->kernels);
    return std::make_unique<part>(std::make_shared<kernel_cache>(traits, ctx.counts));
}

inline std::shared_ptr<context_state> new_state(std::shared_ptr<context_state> whole) {
    return {new context_state(std::move(whole)), [](context_state* dead) {
                if (!process::exiting()) delete dead;
            }};
}

/// A state without weights.
FUSEL_DETAIL_COLD inline std::shared_ptr<context_state> make_state(const std::vector<cl::CommandQueue>& queues) {
    if (queues.empty()) fail<no_device>({"a context needs at least one device, and the list is empty"});
    process::refuse_after_fork();
    pin_module();
    std::shared_ptr<context_state> state = new_state(nullptr);
    for (const cl::CommandQueue& queue : queues) {
        if (queue() == nullptr) fail<invalid_argument>({"queue ", state->size(), " is null"});
        if ((query<cl_command_queue_properties>(clGetCommandQueueInfo, queue(), CL_QUEUE_PROPERTIES) &
             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
            fail<invalid_argument>({"queue ", state->size(), " runs out of order; fusel needs in-order queues"});
        auto added = std::make_unique<part>(queue);
        for (const auto& earlier : state->parts)
            if (earlier->context() == added->context() && earlier->device() == added->device())
                added->kernels = earlier->kernels;
        if (!added->kernels)
            added->kernels = std::make_shared<kernel_cache>(added->context, added->device, state->counts);
        state->parts.push_back(std::move(added));
    }
    state->queues = queues;
    return state;
}

} // namespace fusel::detail
