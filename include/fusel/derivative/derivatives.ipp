#pragma once

#include <fusel/derivative/backward_sweep.hpp>
#include <fusel/derivative/derivatives.hpp>
#include <fusel/derivative/forward_mode.hpp>
#include <fusel/derivative/recording.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace fusel::detail {
namespace derivative {

inline void check_inputs(const context_state& ctx, std::span<const differentiated_array> inputs) {
    for (const differentiated_array& input : inputs)
        if (input.data->ctx && input.data->ctx.get() != &ctx)
            fail<context_mismatch>({"the inputs and the result of a derivative must be of one context"});
}

/// All processes must come to the same limit, since it decides which statements they run again.
inline std::size_t tape_limit_of(const context_state& ctx) {
    if (ctx.tape_limit != 0) return ctx.tape_limit;
    std::array<std::int64_t, 1> free_bytes{};
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        if (!ctx.is_here(d)) continue;
        std::size_t sharers = ctx.parts[d]->about.sharers, in_use = 0;
        for (std::size_t other = 0; other < ctx.size(); ++other) {
            if (!ctx.is_here(other) || ctx.parts[other]->device() != ctx.parts[d]->device()) continue;
            in_use += ctx.parts[other]->pool.used().in_use;
            if (other != d) ++sharers;
        }
        const std::size_t capacity = ctx.parts[d]->pool.capacity;
        free_bytes[0] += static_cast<std::int64_t>((capacity - std::min(capacity, in_use)) / sharers);
    }
    ctx.add_up(free_bytes);
    return static_cast<std::size_t>(free_bytes[0]) / 2;
}

inline adjoint_cache& adjoints_of(context_state& ctx) {
    const std::lock_guard lock(ctx.windows_mutex);
    if (!ctx.adjoints) {
        pin_module();
        ctx.adjoints = std::make_shared<adjoint_cache>();
    }
    return *static_cast<adjoint_cache*>(ctx.adjoints.get());
}

inline storage zeros_like(const storage& data, type of) {
    array_form form(data);
    form.learn_number(real_part(of));
    return form.zeros();
}

} // namespace derivative

FUSEL_DETAIL_API storage uninitialised_like(const storage& model) { return derivative::array_form(model).make(); }

template <class Index>
void run_reverse_mode(context_state& ctx, std::span<differentiated_array> inputs, differentiated_array& result,
                      action_ref body, action_ref seed) {
    using namespace derivative;
    check_inputs(ctx, inputs);
    tape recorded(tape_limit_of(ctx));
    std::vector<value_number> input_values;
    value_number result_value = no_taped_value;
    {
        recording recorder(recorded, adjoints_of(ctx), locate_entries<Index>);
        for (differentiated_array& input : inputs) {
            input_values.push_back(recorder.add_input(*input.data, input.of));
            if (input.data->size() == 0) input.derivative = uninitialised_like(*input.data);
        }
        run_watched(ctx, recorder, body);
        check_inputs(ctx, {&result, 1});
        result_value = recorder.value_in(*result.data);
    }

    seed();
    backward_sweep sweep(recorded, ctx);
    if (result_value != no_taped_value)
        recorded.values[result_value].adjoint = std::make_unique<storage>(std::move(result.derivative));
    sweep.run();
    for (std::size_t k = 0; k < inputs.size(); ++k)
        if (input_values[k] != no_taped_value) inputs[k].derivative = sharing(sweep.adjoint_of(input_values[k]));
}

template <class Index>
void run_forward_mode(context_state& ctx, std::span<differentiated_array> inputs, differentiated_array& result,
                      action_ref body) {
    using namespace derivative;
    check_inputs(ctx, inputs);
    forward_mode tangents(locate_entries<Index>);
    for (differentiated_array& input : inputs) tangents.add_input(*input.data, input.of, std::move(input.derivative));
    run_watched(ctx, tangents, body);
    check_inputs(ctx, {&result, 1});
    const storage* found = tangents.find_tangent(*result.data);
    result.derivative = found != nullptr ? sharing(*found) : zeros_like(*result.data, result.of);
}

#ifdef FUSEL_COMPILED
template void run_reverse_mode<>(context_state&, std::span<differentiated_array>, differentiated_array&, action_ref,
                                 action_ref);
template void run_forward_mode<>(context_state&, std::span<differentiated_array>, differentiated_array&, action_ref);
#endif

} // namespace fusel::detail
