#pragma once

#include <fusel/runtime/bandwidth.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/filter.hpp>
#include <fusel/runtime/weights.hpp>

#include <bit>
#include <concepts>
#include <functional>
#include <memory>
#include <mutex>
#include <ostream>
#include <type_traits>
#include <vector>

namespace fusel {

struct measured_weights_t {};
struct equal_weights_t {};

/// Split by each device's memory bandwidth. A lone device is not measured.
inline constexpr measured_weights_t measured_weights{};
/// Split evenly.
inline constexpr equal_weights_t equal_weights{};

namespace detail {

FUSEL_DETAIL_COLD inline device_list select_devices(const filter::selector& wanted) {
    const device_list found = all_devices();
    device_list chosen = wanted.select(found);
    if (chosen.empty()) fail_to_find(wanted.description(), found);
    return chosen;
}

} // namespace detail

/// How a new context gets its weights: one of the two above, a list, or a callable on `cl::CommandQueue`.
class weighting {
public:
    weighting(measured_weights_t /*tag*/ = {}) { list_.measured = true; }
    weighting(equal_weights_t /*tag*/) : weigh_([](const cl::CommandQueue&) { return 1.0; }) {}
    weighting(device_weights stored) : list_(std::move(stored)) {}
    weighting(std::vector<double> list) : list_(std::move(list), false) {}
    weighting(std::initializer_list<double> list) : list_(list, false) {}
    template <class Weigh>
        requires std::is_invocable_r_v<double, Weigh&, const cl::CommandQueue&>
    weighting(Weigh weigh) : weigh_(std::move(weigh)) {}

private:
    friend class context;
    device_weights list_;
    std::function<double(const cl::CommandQueue&)> weigh_;

    /// Each process weighs its own parts. Of identical devices, the first is measured.
    FUSEL_DETAIL_COLD void weigh_all(detail::context_state& state) const {
        const auto first_like = [&](std::size_t d) {
            std::size_t first = 0;
            while (state.parts[first]->about.model != state.parts[d]->about.model) ++first;
            return weigh_ ? d : first;
        };
        std::vector<std::int64_t> bits(state.size());
        state.together(0, [&] {
            for (std::size_t d = 0; d < bits.size(); ++d) {
                const detail::part& p = *state.parts[d];
                if (p.is_here() && first_like(d) == d)
                    bits[d] = std::bit_cast<std::int64_t>(weigh_             ? weigh_(p.queue)
                                                          : bits.size() == 1 ? 1.0
                                                                             : detail::stored_bandwidth(p));
            }
        });
        state.add_up(bits);
        for (std::size_t d = 0; d < bits.size(); ++d)
            state.weights[d] = std::bit_cast<double>(bits[first_like(d)]) /
                               static_cast<double>(weigh_ ? 1 : state.parts[d]->about.sharers);
    }

    FUSEL_DETAIL_COLD void apply_to(detail::context_state& state) const {
        device_weights& weights = state.weights = list_;
        if (weigh_ || (list_.measured && list_.empty())) weights.assign(state.size(), 0);
        if (weights.size() > list_.size()) weigh_all(state);
        std::size_t fingerprint = 0;
        for (const double weight : weights) fingerprint = 31 * fingerprint + std::hash<double>{}(weight);
        state.together(fingerprint, [&] { detail::validate(weights, state.size()); });
        state.lead = static_cast<std::size_t>(std::max_element(weights.begin(), weights.end()) - weights.begin());
    }
};

/// A handle to a set of devices, with their queues, kernels and memory. Copies share all of it.
class context {
public:
    /// The process's default context, made on first use. Throws `no_device`.
    context() : state_(default_state(nullptr)) {}

    /// A new context on the devices that pass the filter. Throws `no_device`.
    explicit context(const filter::selector& wanted, const weighting& weights = {})
        : context(detail::select_devices(wanted), weights) {}

    /// A new context on these devices, which may be sub-devices or repeat.
    explicit context(const std::vector<cl::Device>& devices, const weighting& weights = {})
        : context(detail::make_queues(devices), weights) {}

    /// A new context on the caller's own in-order queues.
    explicit context(const std::vector<cl::CommandQueue>& queues, const weighting& weights = {})
        : context(detail::make_state(queues), weights) {}

    context(std::shared_ptr<detail::context_state> state, const weighting& weights) : state_(std::move(state)) {
        weights.apply_to(*state_);
    }

    explicit context(std::shared_ptr<detail::context_state> state) : state_(std::move(state)) {}

    // A handle is never empty, so moving one copies it.
    context(const context&) = default;
    context& operator=(const context&) = default;
    ~context() = default;

    /// Makes `other` the default context. Containers of the old one keep it.
    static void set_default(const context& other) { default_state(other.state_); }

    /// The number of devices.
    [[nodiscard]] std::size_t size() const { return state_->size(); }
    /// Whether device `d` is this process's, as all are without MPI. Another's device and queue are null here.
    [[nodiscard]] bool is_local(std::size_t d) const { return at(d).is_here(); }
    [[nodiscard]] cl::Device device(std::size_t d) const { return at(d).device; }
    [[nodiscard]] cl::CommandQueue queue(std::size_t d) const { return at(d).queue; }
    [[nodiscard]] device_weights weights() const { return state_->weights; }

    /// The `size() + 1` offsets at which a new vector of `n` elements is cut.
    [[nodiscard]] std::vector<std::size_t> partition(std::size_t n) const { return detail::split(state_->weights, n); }

    /// Waits for all that is queued.
    void finish() const {
        for (const auto& p : state_->parts)
            if (p->is_here()) detail::check(clFinish(p->queue()), "clFinish");
        state_->after_wait();
    }

    [[nodiscard]] statistics stats() const {
        const detail::counters& c = state_->counts;
        statistics s{c.kernels_built.get(),  c.disk_cache_hits.get(),  c.launches.get(),       c.host_waits.get(),
                     c.bytes_uploaded.get(), c.bytes_downloaded.get(), c.bytes_exchanged.get()};
        for (const auto& p : state_->parts) {
            const detail::memory_pool::usage used = p->pool.used();
            s.bytes_in_use += used.in_use;
            s.bytes_pooled += used.pooled;
            s.allocations += used.allocations;
        }
        return s;
    }

    friend bool operator==(const context&, const context&) = default;

    /// The devices' names, separated by commas.
    friend std::ostream& operator<<(std::ostream& out, const context& ctx) {
        for (std::size_t d = 0; d < ctx.size(); ++d)
            out << (d > 0 ? ", " : "")
                << (ctx.is_local(d) ? detail::device_text(ctx.at(d).device, CL_DEVICE_NAME)
                                    : detail::concat({"a device of rank ", ctx.at(d).about.rank}));
        return out;
    }

    friend detail::context_state& state_of(const context& ctx) { return *ctx.state_; }

private:
    std::shared_ptr<detail::context_state> state_;

    [[nodiscard]] const detail::part& at(std::size_t d) const {
        if (d >= size()) detail::fail<out_of_range>({"there is no device ", d, " in a context of ", size()});
        return *state_->parts[d];
    }

    FUSEL_DETAIL_COLD static std::shared_ptr<detail::context_state>
    default_state(std::shared_ptr<detail::context_state> replacement) {
        struct slot {
            std::mutex mutex;
            std::shared_ptr<detail::context_state> state;
        };
        static auto& current = *new slot;
        const std::lock_guard lock(current.mutex);
        if (replacement) current.state = std::move(replacement);
        if (!current.state) current.state = context(detail::default_devices()).state_;
        return current.state;
    }
};

} // namespace fusel
