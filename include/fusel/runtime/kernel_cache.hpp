#pragma once

#include <fusel/codegen/program_text.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/plan/steps.hpp>
#include <fusel/runtime/program_cache.hpp>
#include <fusel/runtime/traits_of.hpp>

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

namespace fusel::detail {

struct built_kernel : generated_kernel {
    graph code;
    variant form;
    cl::Kernel handle;
    std::vector<std::optional<std::array<std::uint64_t, 2>>>
        values;               ///< that the arguments which are no buffers have now
    std::vector<char> agreed; ///< by part: all processes know that it was built there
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
    built_kernel& entry(const graph& code, const variant& form) {
        const std::size_t hash = code.hash();
        const std::lock_guard lock(mutex_);
        std::list<built_kernel>& candidates = by_hash_[hash];
        for (built_kernel& kernel : candidates)
            if (kernel.form == form && kernel.code == code) return kernel;
        built_kernel& added = candidates.emplace_back();
        added.code = code;
        added.form = form;
        return added;
    }

    /// A built kernel may allow smaller groups than its device does; it is then generated again.
    FUSEL_DETAIL_COLD void build(built_kernel& kernel, generator generate) {
        const std::lock_guard lock(kernel.mutex);
        if (kernel.ready) return;
        for (device_traits limits = traits;;) {
            static_cast<generated_kernel&>(kernel) = generate(kernel.code, kernel.form, limits);
            if (kernel.group > std::max<std::size_t>(limits.max_group, 1))
                fail<unsupported>({kernel.name, " needs work-groups of ", kernel.group, ", and the driver allows ",
                                   limits.max_group});
            if (device_() == nullptr) break;
            const std::string& functions = kernel.user_functions;
            kernel.handle =
                programs.make_kernel(kernel.source, kernel.name,
                                     concat({"a statement", functions.empty() ? "" : " that calls ", functions}));
            check(clGetKernelWorkGroupInfo(kernel.handle(), device_(), CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof limits.max_group, &limits.max_group, nullptr),
                  "clGetKernelWorkGroupInfo");
            if (kernel.group <= std::max<std::size_t>(limits.max_group, 1)) break;
            if (is_mirrored) fail<unsupported>({"under MPI, a kernel must allow the work-groups that its device does"});
        }
        kernel.values.resize(kernel.arguments.size());
        kernel.ready = true;
    }

private:
    cl::Device device_;
    std::mutex mutex_;
    std::unordered_map<std::size_t, std::list<built_kernel>> by_hash_;
};

} // namespace fusel::detail
