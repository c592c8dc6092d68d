#pragma once

// A kernel goes through two stages. The planner has it *generated*, which gives its source and touches no driver.
// Before a plan first runs, the kernels that it launches are *built*. One that the planner only considered is never
// built.

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/program_text.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/plan/steps.hpp>
#include <fusel/runtime/program_cache.hpp>
#include <fusel/runtime/traits_of.hpp>

#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <utility>

namespace fusel::detail {

/// A generated kernel of one device, with what the driver has made of it.
struct cached_kernel : generated_kernel {
    graph code;
    variant form;
    bool is_generated = false;

    std::atomic<bool> is_built = false;
    cl::Kernel handle;
    std::size_t identity = 0;      ///< equal for two kernels only if the driver takes them for the same
    std::size_t allowed_group = 0; ///< by the driver; if that is less than `group`, the kernel cannot be launched
    small_vector<char> agreed;     ///< by part: all processes know that it was built there

    struct set_value {
        std::array<std::uint64_t, 2> bits;
        bool is_set;
    };
    small_vector<set_value> values; ///< that the arguments have now

    /// Held while the source is generated, and from setting the arguments to enqueueing. No build holds it.
    std::mutex mutex;

    /// Sets argument `k`, which has this `place` among the kernel's parameters, unless it has that value already.
    void set_argument(std::size_t k, cl_uint place, const set_value& value) {
        if (value.is_set && values[k].is_set && values[k].bits == value.bits) return;
        check(clSetKernelArg(handle(), place, arguments[k].bytes, value.bits.data()), "clSetKernelArg");
        values[k] = value;
    }
};

/// The plans of a context hold only kernels of its caches.
inline cached_kernel& as_cached(const generated_kernel& kernel) {
    return const_cast<cached_kernel&>(static_cast<const cached_kernel&>(kernel));
}

/// The generated kernels of one device, by the pass that they run.
class kernel_cache {
public:
    device_traits traits;
    program_cache programs;
    bool is_mirrored = false; ///< other processes generate the same kernels, and cannot learn of a change

    FUSEL_DETAIL_COLD kernel_cache(const cl::Context& context, const cl::Device& device, counters& counts)
        : traits(traits_of(device)), programs(context, device, counts), device_(device) {}

    /// For a device of another process. Its kernels are only generated, which is enough to plan their launches.
    FUSEL_DETAIL_COLD kernel_cache(const device_traits& remote, counters& counts)
        : traits(remote), programs({}, {}, counts) {}

    /// The kernel of a pass, which is generated within `limits` if it is new. It may not be built yet.
    FUSEL_DETAIL_NOINLINE cached_kernel& generated(const graph& code, const variant& form, generator generate,
                                                   const device_traits& limits) {
        cached_kernel& kernel = entry(code, form);
        const std::lock_guard lock(kernel.mutex);
        if (!kernel.is_generated) generate_source(kernel, generate, limits);
        return kernel;
    }

    /// Builds kernels of this cache. One may then allow smaller groups than its own.
    FUSEL_DETAIL_COLD void build(std::span<cached_kernel* const> kernels) {
        if (kernels.empty()) return;
        const host_span building(host_activity::build, is_remote() ? 0 : kernels.size());
        if (kernels.size() > 1 && !is_remote()) {
            small_vector<const generated_kernel*> sources;
            for (const cached_kernel* kernel : kernels) sources.push_back(kernel);
            programs.build_together(sources);
        }
        for (cached_kernel* kernel : kernels)
            finish_build(*kernel, is_remote() ? cl::Kernel() : programs.make_kernel(*kernel));
    }

private:
    cl::Device device_;
    std::mutex mutex_;
    hashed_lists<cached_kernel> kernels_;

    [[nodiscard]] bool is_remote() const { return device_() == nullptr; }

    cached_kernel& entry(const graph& code, const variant& form) {
        const std::size_t hash = code.hash();
        const std::lock_guard lock(mutex_);
        stable_list<cached_kernel>& candidates = kernels_.with_hash(hash);
        for (cached_kernel& kernel : candidates)
            if (kernel.form == form && kernel.code == code) return kernel;
        cached_kernel& added = candidates.emplace_back();
        added.code = code;
        added.form = form;
        return added;
    }

    FUSEL_DETAIL_COLD void generate_source(cached_kernel& kernel, generator generate,
                                           const device_traits& limits) const {
        try {
            static_cast<generated_kernel&>(kernel) = generate(kernel.code, kernel.form, limits);
        } catch (const unsupported& refusal) {
            // The generator knows only a device's traits, so the device's name is added here.
            if (is_remote()) throw;
            std::string_view cause = refusal.what();
            take_until(cause, ' '); // the prefix that every error has
            fail<unsupported>({"on ", device_text(device_, CL_DEVICE_NAME), ": ", cause});
        }
        if (kernel.group > std::max<std::size_t>(limits.max_group, 1))
            fail<unsupported>(
                {kernel.name, " needs work-groups of ", kernel.group, ", and the driver allows ", limits.max_group});
        kernel.is_generated = true;
    }

    /// The largest work-group with which the driver would launch a kernel that asks for `wanted`.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t group_allowed_for(const cl::Kernel& handle, std::size_t wanted) const {
        const auto ask = [&](cl_kernel_work_group_info name, auto& answer) {
            check(clGetKernelWorkGroupInfo(handle(), device_(), name, sizeof answer, &answer, nullptr),
                  "clGetKernelWorkGroupInfo");
        };
        std::size_t allowed = 0;
        cl_ulong local_bytes = 0;
        ask(CL_KERNEL_WORK_GROUP_SIZE, allowed);
        ask(CL_KERNEL_LOCAL_MEM_SIZE, local_bytes);
        if (local_bytes > device_property<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE))
            allowed = std::min(allowed, wanted / 2);
        return std::max<std::size_t>(allowed, 1);
    }

    FUSEL_DETAIL_COLD void finish_build(cached_kernel& kernel, const cl::Kernel& handle) {
        const std::size_t allowed = is_remote() ? kernel.group : group_allowed_for(handle, kernel.group);
        if (is_mirrored && kernel.group > allowed)
            fail<unsupported>({"under MPI, a kernel must allow the work-groups that its device does"});
        const std::lock_guard lock(kernel.mutex);
        if (kernel.is_built) return; // another thread was quicker, and may be launching it
        kernel.handle = handle;
        kernel.identity = std::hash<std::string>{}(programs.shared_program_of(kernel) + kernel.source);
        kernel.allowed_group = allowed;
        kernel.values.resize(kernel.arguments.size());
        kernel.is_built = true;
    }
};

} // namespace fusel::detail
