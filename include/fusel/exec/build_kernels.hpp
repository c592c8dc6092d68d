#pragma once

// The step between planning and running. A plan's kernels are only source at first. This builds those that each part
// lacks, together, and plans again if the driver allows one of them only smaller work-groups.

#include <fusel/base/small_vector.hpp>
#include <fusel/exec/context_devices.hpp>
#include <fusel/plan/steps.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Whether all processes of a context build a plan together, or each builds its own, as it does for a window.
enum class agreement : std::uint8_t { among_processes, none };

/// The kernels that a plan launches on part `d`, and that cannot be used there yet. Under MPI that includes those which
/// this process has built but the others may not know of, so that all processes find the same ones.
FUSEL_DETAIL_NOINLINE inline small_vector<cached_kernel*> lacking_kernels(const context_state& ctx, const plan& steps,
                                                                          std::size_t d, bool must_agree) {
    small_vector<cached_kernel*> lacking;
    for (const step& next : steps.steps) {
        if (next.kernel == nullptr || next.at.part != d) continue;
        cached_kernel& kernel = as_cached(*next.kernel);
        if (must_agree) kernel.agreed.resize(ctx.size());
        bool is_covered = must_agree ? kernel.agreed[d] != 0 : kernel.is_built.load();
        for (const cached_kernel* listed : lacking) is_covered = is_covered || listed == &kernel;
        if (!is_covered) lacking.push_back(&kernel);
    }
    return lacking;
}

enum class build_outcome : std::uint8_t {
    ready,      ///< the plan can run
    plan_again, ///< a kernel allows smaller groups than the plan has; `devices` now offers only those
};

/// Builds the kernels that a plan lacks. Throws `build_error`, in all processes if one of them cannot build a kernel.
[[nodiscard]] FUSEL_DETAIL_NOINLINE inline build_outcome build_kernels(context_devices& devices, const plan& steps,
                                                                       agreement wanted) {
    const context_state& ctx = devices.context();
    const bool must_agree = ctx.network && wanted == agreement::among_processes;
    const auto lacking_on = [&](std::size_t d) { return lacking_kernels(ctx, steps, d, must_agree); };
    const auto build = [&] {
        for (std::size_t d = 0; d < ctx.size(); ++d) ctx.parts[d]->kernels->build(lacking_on(d));
    };

    bool lacks_any = false;
    for (std::size_t d = 0; d < ctx.size(); ++d) lacks_any = lacks_any || !lacking_on(d).empty();
    if (lacks_any && must_agree) ctx.together(0, build);
    if (lacks_any && !must_agree) build();

    build_outcome outcome = build_outcome::ready;
    for (const step& next : steps.steps) {
        if (next.kernel == nullptr) continue;
        cached_kernel& kernel = as_cached(*next.kernel);
        if (must_agree) kernel.agreed[next.at.part] = 1;
        if (kernel.group <= kernel.allowed_group) continue;
        devices.limit_groups(next.at.part, kernel.allowed_group);
        outcome = build_outcome::plan_again;
    }
    return outcome;
}

/// A plan that can run. It calls `make_plan()` until the driver allows the work-groups of all the plan's kernels.
template <class MakePlan> plan plan_and_build(context_devices& devices, agreement wanted, const MakePlan& make_plan) {
    for (;;) {
        plan steps = make_plan();
        if (build_kernels(devices, steps, wanted) == build_outcome::ready) return steps;
    }
}

} // namespace fusel::detail
