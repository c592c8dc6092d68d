#pragma once

// VexCL names a context by a list of queues. Equal lists get one fusel::context, which is made when data first needs
// it.

#include <fusel/runtime/process_wide.hpp>
#include <vexcl/core/objects.hpp>
#include <vexcl/core/show_kernels.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace vex {
namespace detail {

using queue_list = std::vector<command_queue>;

inline bool same_queues(const queue_list& a, const queue_list& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) { return x() == y(); });
}

/// What the copies of a `Context` share. It keeps the kernels of any list of its queues while that has no data.
struct queue_set {
    queue_list queues;
    std::vector<backend::context> contexts{};
    std::vector<fusel::context> made{};

    [[nodiscard]] bool has_all(const queue_list& some) const {
        return std::all_of(some.begin(), some.end(), [&](const command_queue& q) {
            return std::any_of(queues.begin(), queues.end(), [&](const command_queue& own) { return own() == q(); });
        });
    }
};

/// It is never destroyed, so static destructors may use it.
struct registry {
    std::mutex mutex;
    fusel::weighting weights;
    std::vector<std::weak_ptr<queue_set>> sets;
    std::vector<std::weak_ptr<fusel::detail::context_state>> contexts;
    std::uint64_t contexts_made = 0;

    static registry& get() {
        static auto& only = fusel::detail::process_wide<registry>(fusel::detail::singleton::vex_registry);
        return only;
    }

    fusel::context find(const queue_list& queues) {
        std::erase_if(contexts, [](const auto& known) { return known.expired(); });
        for (const auto& known : contexts)
            if (const auto state = known.lock(); state && same_queues(queues_of(*state), queues))
                return fusel::context(state);
        show_kernels_if_environment_asks();
        const fusel::context made(queues, weights);
        set_guest_number(state_of(made), ++contexts_made);
        contexts.push_back(share(state_of(made)));
        return made;
    }
};

} // namespace detail

/// The fusel context of a `Context` or a list of queues, for code that uses both interfaces.
inline fusel::context fusel_context(const std::vector<command_queue>& queues) {
    detail::registry& all = detail::registry::get();
    const std::lock_guard lock(all.mutex);
    const fusel::context found = all.find(queues);
    std::erase_if(all.sets, [](const auto& known) { return known.expired(); });
    for (const auto& known : all.sets) {
        const auto set = known.lock();
        if (!set || !set->has_all(queues)) continue;
        const bool is_kept = std::find(set->made.begin(), set->made.end(), found) != set->made.end();
        if (!is_kept) set->made.push_back(found);
    }
    return found;
}

inline double equal_weights(const command_queue& /*queue*/) { return 1; }
inline double device_vector_perf(const command_queue& queue) { return fusel::measure_bandwidth(queue); }

/// How the devices of lists that have had no data yet are weighed.
inline void set_partitioning(std::function<double(const command_queue&)> weigh) {
    const std::lock_guard lock(detail::registry::get().mutex);
    detail::registry::get().weights = std::move(weigh);
}

/// The offsets at which a vector of `n` elements is cut.
inline std::vector<std::size_t> partition(std::size_t n, const std::vector<command_queue>& queues) {
    return fusel_context(queues).partition(n);
}

} // namespace vex
