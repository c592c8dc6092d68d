#pragma once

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
#include <utility>

namespace fusel::detail {

struct built_kernel : generated_kernel {
    graph code;
    variant form;
    cl::Kernel handle;
    std::size_t allowed_group = 0, source_hash = 0;
    struct set_value {
        std::array<std::uint64_t, 2> bits;
        bool is_set;
    };
    small_vector<set_value> values; ///< that the arguments have now
    small_vector<char> agreed;      ///< by part: all processes know that it was built there
    std::atomic<bool> ready = false;
    std::mutex mutex; ///< held while building, and from setting the arguments to enqueueing
};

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

    /// It may not be built yet.
    FUSEL_DETAIL_NOINLINE built_kernel& entry(const graph& code, const variant& form) {
        const std::size_t hash = code.hash();
        const std::lock_guard lock(mutex_);
        stable_list<built_kernel>& candidates = kernels_.with_hash(hash);
        for (built_kernel& kernel : candidates)
            if (kernel.form == form && kernel.code == code) return kernel;
        built_kernel& added = candidates.emplace_back();
        added.code = code;
        added.form = form;
        return added;
    }

    /// A kernel may then allow smaller groups than its own, and cannot be launched.
    FUSEL_DETAIL_COLD void build(built_kernel& kernel, generator generate, const device_traits& limits) {
        const std::lock_guard lock(kernel.mutex);
        if (kernel.ready) return;
        static_cast<generated_kernel&>(kernel) = generate_for_device(kernel, generate, limits);
        kernel.allowed_group = limits.max_group;
        kernel.source_hash = std::hash<std::string>{}(kernel.source);
        if (kernel.group > std::max<std::size_t>(limits.max_group, 1))
            fail<unsupported>(
                {kernel.name, " needs work-groups of ", kernel.group, ", and the driver allows ", limits.max_group});
        if (device_() != nullptr) {
            const std::string& functions = kernel.user_functions;
            kernel.handle = programs.make_kernel(
                kernel.source, kernel.name, concat({"a statement", functions.empty() ? "" : " that calls ", functions}),
                kernel.options);
            const auto ask = [&](cl_kernel_work_group_info name, auto& answer) {
                check(clGetKernelWorkGroupInfo(kernel.handle(), device_(), name, sizeof answer, &answer, nullptr),
                      "clGetKernelWorkGroupInfo");
            };
            cl_ulong local_bytes = 0;
            ask(CL_KERNEL_WORK_GROUP_SIZE, kernel.allowed_group);
            ask(CL_KERNEL_LOCAL_MEM_SIZE, local_bytes);
            if (local_bytes > device_property<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE))
                kernel.allowed_group = std::min(kernel.allowed_group, kernel.group / 2);
        }
        kernel.allowed_group = std::max<std::size_t>(kernel.allowed_group, 1);
        if (is_mirrored && kernel.group > kernel.allowed_group)
            fail<unsupported>({"under MPI, a kernel must allow the work-groups that its device does"});
        kernel.values.resize(kernel.arguments.size());
        kernel.ready = true;
    }

private:
    cl::Device device_;
    std::mutex mutex_;
    hashed_lists<built_kernel> kernels_;

    /// The generator knows only a device's traits, so the device's name is added here to what it refuses.
    FUSEL_DETAIL_COLD generated_kernel generate_for_device(const built_kernel& kernel, generator generate,
                                                           const device_traits& limits) const {
        try {
            return generate(kernel.code, kernel.form, limits);
        } catch (const unsupported& refusal) {
            if (device_() == nullptr) throw;
            std::string_view cause = refusal.what();
            take_until(cause, ' '); // the prefix that every error has
            fail<unsupported>({"on ", device_text(device_, CL_DEVICE_NAME), ": ", cause});
        }
    }
};

} // namespace fusel::detail
