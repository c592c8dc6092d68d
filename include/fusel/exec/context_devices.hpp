#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/steps.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusel::detail {

/// A context's parts, as the planner sees them. Nothing here builds a kernel or talks to another process.
class context_devices final : public planned_devices {
public:
    explicit context_devices(context_state& ctx) : ctx_(ctx) {
        size = ctx.size();
        lead = ctx.lead;
        reproducible = ctx.reproducible;
    }

    [[nodiscard]] const device_traits& traits(std::size_t d) const override {
        return limited_.empty() ? ctx_.parts[d]->kernels->traits : limited_[d];
    }
    [[nodiscard]] int rank(std::size_t d) const override { return ctx_.parts[d]->about.rank; }
    [[nodiscard]] std::vector<std::size_t> split(std::size_t n, std::size_t length) const override {
        return detail::split(ctx_.weights, n, length);
    }

    const generated_kernel& kernel(std::size_t d, const graph& code, variant form, generator generate) override {
        kernel_cache& cache = *ctx_.parts[d]->kernels;
        if (traits(d).max_group != cache.traits.max_group) form.max_group = traits(d).max_group;
        form.reproducible = reproducible;
        return cache.generated(code, form, generate, traits(d));
    }

    [[nodiscard]] context_state& context() const { return ctx_; }

    /// Later plans give part `d` work-groups of at most this size.
    FUSEL_DETAIL_COLD void limit_groups(std::size_t d, std::size_t max_group) {
        for (std::size_t k = limited_.size(); k < size; ++k) limited_.push_back(ctx_.parts[k]->kernels->traits);
        limited_[d].max_group = std::min(limited_[d].max_group, max_group);
    }

private:
    context_state& ctx_;
    small_vector<device_traits> limited_; // of all parts, once the groups of any are limited
};

} // namespace fusel::detail
