#pragma once

#include <fusel/runtime/context.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/stored_bandwidth.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <ostream>
#include <utility>
#include <vector>

namespace fusel {

namespace detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API device_list select_devices(const filter::selector& wanted) {
    const device_list found = all_devices();
    device_list chosen = wanted.select(found);
    if (chosen.empty()) fail_to_find(wanted.description(), found);
    return chosen;
}

FUSEL_DETAIL_API std::shared_ptr<context_state> share(context_state& ctx) { return ctx.shared_from_this(); }
FUSEL_DETAIL_API const std::vector<cl::CommandQueue>& queues_of(const context_state& ctx) {
    ctx.run_window();
    return ctx.queues;
}

FUSEL_DETAIL_API void set_guest_number(context_state& ctx, std::uint64_t number) { ctx.guest_number = number; }

FUSEL_DETAIL_API cl::Program build_program(context_state& ctx, std::size_t d, const std::string& source,
                                           const std::string& options) {
    return ctx.parts[d]->kernels->programs.program_of(source, "a program", "a program", options);
}

FUSEL_DETAIL_API bool has_double(const context_state& ctx) {
    return std::all_of(ctx.parts.begin(), ctx.parts.end(), [](const auto& p) { return p->kernels->traits.has_double; });
}

FUSEL_DETAIL_API std::size_t capacity_of(const context_state& ctx) {
    std::size_t bytes = 0;
    for (const auto& p : ctx.parts) bytes += p->pool.capacity;
    return ctx.network ? ~std::size_t{0} : bytes;
}

FUSEL_DETAIL_API void together(const context_state* ctx, std::size_t size, action_ref action) {
    ctx != nullptr ? ctx->together(size, action) : action();
}

inline const part& part_at(const context_state& ctx, std::size_t d) {
    if (d >= ctx.size()) fail<out_of_range>({"there is no device ", d, " in a context of ", ctx.size()});
    return *ctx.parts[d];
}

} // namespace detail

FUSEL_DETAIL_API weighting::weighting(equal_weights_t /*tag*/) : weigh_([](const cl::CommandQueue&) { return 1.0; }) {}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void weighting::weigh_all(detail::context_state& state) const {
    const auto first_like = [&](std::size_t d) {
        std::size_t first = 0;
        while (state.parts[first]->about.model != state.parts[d]->about.model) ++first;
        return weigh_ ? d : first;
    };
    const auto weight_of = [&](const detail::part& p) -> double {
        if (weigh_) return weigh_(p.queue);
        return state.size() == 1 ? 1.0 : detail::stored_bandwidth(p);
    };
    std::vector<std::int64_t> bits(state.size());
    state.together(0, [&] {
        for (std::size_t d = 0; d < bits.size(); ++d) {
            const detail::part& p = *state.parts[d];
            if (p.is_here() && first_like(d) == d) bits[d] = std::bit_cast<std::int64_t>(weight_of(p));
        }
    });
    state.add_up(bits);
    for (std::size_t d = 0; d < bits.size(); ++d)
        state.weights[d] = std::bit_cast<double>(bits[first_like(d)]) /
                           static_cast<double>(weigh_ ? 1 : state.parts[d]->about.sharers);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void weighting::apply_to(detail::context_state& state) const {
    device_weights& weights = state.weights = list_;
    if (weigh_ || (list_.measured && list_.empty())) weights.assign(state.size(), 0);
    if (weights.size() > list_.size()) weigh_all(state);
    std::size_t fingerprint = 0;
    for (const double weight : weights) fingerprint = 31 * fingerprint + std::hash<double>{}(weight);
    state.together(fingerprint, [&] { detail::validate(weights, state.size()); });
    state.lead = static_cast<std::size_t>(std::max_element(weights.begin(), weights.end()) - weights.begin());
}

FUSEL_DETAIL_API context::context() : state_(default_state(nullptr)) {}

FUSEL_DETAIL_API context::context(const filter::selector& wanted, const weighting& weights)
    : context(detail::select_devices(wanted), weights) {}

FUSEL_DETAIL_API context::context(const std::vector<cl::Device>& devices, const weighting& weights)
    : context(detail::make_queues(devices), weights) {}

FUSEL_DETAIL_API context::context(const std::vector<cl::CommandQueue>& queues, const weighting& weights)
    : context(detail::make_state(queues), weights) {}

FUSEL_DETAIL_API context::context(std::shared_ptr<detail::context_state> state, const weighting& weights)
    : state_(std::move(state)) {
    state_->faults.joins_threads = state_->network != nullptr;
    weights.apply_to(*state_);
}

FUSEL_DETAIL_API void context::set_default(const context& other) { default_state(other.state_); }

FUSEL_DETAIL_API std::size_t context::size() const { return state_->size(); }

FUSEL_DETAIL_API bool context::is_local(std::size_t d) const { return detail::part_at(*state_, d).is_here(); }

FUSEL_DETAIL_API cl::Device context::device(std::size_t d) const { return detail::part_at(*state_, d).device; }

FUSEL_DETAIL_API cl::CommandQueue context::queue(std::size_t d) const {
    state_->run_window();
    return detail::part_at(*state_, d).queue;
}

FUSEL_DETAIL_API device_weights context::weights() const { return state_->weights; }

FUSEL_DETAIL_API std::vector<std::size_t> context::partition(std::size_t n) const {
    return detail::split(state_->weights, n);
}

FUSEL_DETAIL_API void context::finish(detail::source_line line) const {
    const detail::line_scope scope(line);
    detail::process::refuse_after_fork();
    state_->run_window();
    for (const auto& p : state_->parts) {
        if (!p->is_here()) continue;
        const detail::host_span waiting(detail::host_activity::wait);
        p->check(clFinish(p->queue()), "clFinish");
    }
    state_->after_wait();
}

FUSEL_DETAIL_API void context::set_reproducible(bool on) const {
    state_->run_window();
    state_->reproducible = on;
}

FUSEL_DETAIL_API bool context::reproducible() const { return state_->reproducible; }

FUSEL_DETAIL_API void context::set_tape_limit(std::size_t bytes) const { state_->tape_limit = bytes; }

FUSEL_DETAIL_API statistics context::stats() const {
    const detail::counters& c = state_->counts;
    statistics s{c.kernels_built.get(),  c.disk_cache_hits.get(),  c.launches.get(),       c.host_waits.get(),
                 c.bytes_uploaded.get(), c.bytes_downloaded.get(), c.bytes_exchanged.get()};
    for (const auto& p : state_->parts) {
        const detail::memory_pool::usage used = p->pool.used();
        s.bytes_in_use += used.in_use;
        s.bytes_pooled += used.pooled;
        s.allocations += used.allocations;
        s.host_waits += used.waits;
    }
    return s;
}

FUSEL_DETAIL_API std::ostream& context::print(std::ostream& out) const {
    for (std::size_t d = 0; d < size(); ++d)
        out << (d > 0 ? ", " : "")
            << (is_local(d) ? detail::device_text(detail::part_at(*state_, d).device, CL_DEVICE_NAME)
                            : detail::concat({"a device of rank ", detail::part_at(*state_, d).about.rank}));
    return out;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::shared_ptr<detail::context_state>
context::default_state(std::shared_ptr<detail::context_state> replacement) {
    struct slot {
        std::mutex mutex;
        std::shared_ptr<detail::context_state> state;
    };
    static auto& current = detail::process_wide<slot>(detail::singleton::default_context);
    const std::lock_guard lock(current.mutex);
    if (replacement) current.state = std::move(replacement);
    if (!current.state) current.state = context(detail::default_devices()).state_;
    return current.state;
}

FUSEL_DETAIL_API context::context(const context& other) = default;
FUSEL_DETAIL_API context& context::operator=(const context& other) = default;
FUSEL_DETAIL_API context::~context() = default;

} // namespace fusel
