#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/action_ref.hpp>
#include <fusel/runtime/bandwidth.hpp>
#include <fusel/runtime/exit.hpp>
#include <fusel/runtime/filter.hpp>
#include <fusel/runtime/queues.hpp>
#include <fusel/runtime/statistics.hpp>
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

struct context_state;

std::shared_ptr<context_state> share(context_state& ctx);
const std::vector<cl::CommandQueue>& queues_of(const context_state& ctx);
void set_guest_number(context_state& ctx, std::uint64_t number);
/// A program for part `d`, from its caches or newly built. Throws `build_error`.
cl::Program build_program(context_state& ctx, std::size_t d, const std::string& source, const std::string& options);
/// Whether every device has it.
bool has_double(const context_state& ctx);
/// The bytes of all devices; under MPI, no limit.
std::size_t capacity_of(const context_state& ctx);

/// Runs an action that talks to no other process. If it throws in any, or they differ in `size`, all throw. There may
/// be no context.
void together(const context_state* ctx, std::size_t size, action_ref action);

device_list select_devices(const filter::selector& wanted);

} // namespace detail

/// How a new context gets its weights: one of the two above, a list, or a callable on `cl::CommandQueue`.
class weighting {
public:
    weighting(measured_weights_t /*tag*/ = {}) { list_.measured = true; }
    weighting(equal_weights_t /*tag*/);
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
    void weigh_all(detail::context_state& state) const;

    void apply_to(detail::context_state& state) const;
};

/// A handle to a set of devices, with their queues, kernels and memory. Copies share all of it.
class context {
public:
    /// The process's default context, made on first use. Throws `no_device`.
    context();

    /// A new context on the devices that pass the filter. Throws `no_device`.
    explicit context(const filter::selector& wanted, const weighting& weights = {});

    /// A new context on these devices, which may be sub-devices or repeat.
    explicit context(const std::vector<cl::Device>& devices, const weighting& weights = {});

    /// A new context on the caller's own in-order queues.
    explicit context(const std::vector<cl::CommandQueue>& queues, const weighting& weights = {});

    context(std::shared_ptr<detail::context_state> state, const weighting& weights);

    explicit context(std::shared_ptr<detail::context_state> state) : state_(std::move(state)) {}

    // A handle is never empty, so moving one copies it.
    context(const context& other);
    context& operator=(const context& other);
    ~context();

    /// Makes `other` the default context. Containers of the old one keep it.
    static void set_default(const context& other);

    /// The number of devices.
    [[nodiscard]] std::size_t size() const;
    /// Whether device `d` is this process's, as all are without MPI. Another's device and queue are null here.
    [[nodiscard]] bool is_local(std::size_t d) const;
    [[nodiscard]] cl::Device device(std::size_t d) const;
    [[nodiscard]] cl::CommandQueue queue(std::size_t d) const;
    [[nodiscard]] device_weights weights() const;

    /// The `size() + 1` offsets at which a new vector of `n` elements is cut.
    [[nodiscard]] std::vector<std::size_t> partition(std::size_t n) const;

    /// Waits for all that is queued.
    void finish(detail::source_line line = detail::here()) const;

    [[nodiscard]] statistics stats() const;

    /// Has arithmetic, sums, norms, sparse products and solvers give the same bits on any devices and any split.
    void set_reproducible(bool on) const;
    [[nodiscard]] bool reproducible() const;

    /// Sets the most device memory that a gradient may take for saved values, over all devices. Past it, values are
    /// computed again from checkpoints. 0 restores the default, which is half of what is free when the gradient begins.
    void set_tape_limit(std::size_t bytes) const;

    friend bool operator==(const context&, const context&) = default;

    /// The devices' names, separated by commas.
    friend std::ostream& operator<<(std::ostream& out, const context& ctx) { return ctx.print(out); }

    friend detail::context_state& state_of(const context& ctx) { return *ctx.state_; }

private:
    std::shared_ptr<detail::context_state> state_;

    std::ostream& print(std::ostream& out) const;

    static std::shared_ptr<detail::context_state> default_state(std::shared_ptr<detail::context_state> replacement);
};

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/runtime/context.ipp>
#endif

#include <fusel/base/pop_macros.inc>
