#pragma once

#include <fusel/plan/steps.hpp>
#include <fusel/runtime/context_state.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// A context's parts, as the planner sees them.
class context_devices final : public planned_devices {
public:
    explicit context_devices(context_state& ctx) : ctx_(ctx) {
        size = ctx.size();
        lead = ctx.lead;
    }

    [[nodiscard]] const device_traits& traits(std::size_t d) const override { return ctx_.parts[d]->kernels->traits; }
    [[nodiscard]] int rank(std::size_t d) const override { return ctx_.parts[d]->about.rank; }
    [[nodiscard]] std::vector<std::size_t> split(std::size_t n, std::size_t length) const override {
        return detail::split(ctx_.weights, n, length);
    }

    /// All processes ask for the same kernels, and all throw if the one that has the part cannot build one.
    const generated_kernel& kernel(std::size_t d, const graph& code, variant form, generator generate) override {
        kernel_cache& cache = *ctx_.parts[d]->kernels;
        built_kernel& found = cache.entry(code, form);
        if (ctx_.network) found.agreed.resize(size);
        if (!found.ready.load(std::memory_order_acquire) || (ctx_.network && found.agreed[d] == 0))
            ctx_.together(0, [&] { cache.build(found, generate); });
        if (ctx_.network) found.agreed[d] = 1;
        return found;
    }

private:
    context_state& ctx_;
};

} // namespace fusel::detail
