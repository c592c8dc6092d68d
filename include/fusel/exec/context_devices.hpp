#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/steps.hpp>
#include <fusel/runtime/context_state.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// A built kernel allows smaller groups than its device does. The statement must be planned again, with those.
struct groups_shrunk {};

/// A context's parts, as the planner sees them.
class context_devices final : public planned_devices {
public:
    explicit context_devices(context_state& ctx) : ctx_(ctx) {
        size = ctx.size();
        lead = ctx.lead;
        reproducible = ctx.reproducible;
    }

    [[nodiscard]] const device_traits& traits(std::size_t d) const override {
        return shrunk_.empty() ? ctx_.parts[d]->kernels->traits : shrunk_[d];
    }
    [[nodiscard]] int rank(std::size_t d) const override { return ctx_.parts[d]->about.rank; }
    [[nodiscard]] std::vector<std::size_t> split(std::size_t n, std::size_t length) const override {
        return detail::split(ctx_.weights, n, length);
    }

    /// All processes ask for the same kernels, and all throw if the one that has the part cannot build one.
    const generated_kernel& kernel(std::size_t d, const graph& code, variant form, generator generate) override {
        kernel_cache& cache = *ctx_.parts[d]->kernels;
        if (traits(d).max_group != cache.traits.max_group) form.max_group = traits(d).max_group;
        form.reproducible = reproducible;
        built_kernel& found = cache.entry(code, form);
        if (ctx_.network) found.agreed.resize(size);
        if (!found.ready.load(std::memory_order_acquire) || (ctx_.network && found.agreed[d] == 0))
            ctx_.together(0, [&] { cache.build(found, generate, traits(d)); });
        if (ctx_.network) found.agreed[d] = 1;
        if (found.group <= found.allowed_group) return found;
        for (std::size_t k = shrunk_.size(); k < size; ++k) shrunk_.push_back(ctx_.parts[k]->kernels->traits);
        shrunk_[d].max_group = found.allowed_group;
        throw groups_shrunk{};
    }

private:
    context_state& ctx_;
    small_vector<device_traits> shrunk_;
};

} // namespace fusel::detail
