#pragma once

#include <fusel/codegen/program_text.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/runtime/program_cache.hpp>

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

namespace fusel::detail {

using generator = generated_kernel (*)(const graph&, variant, const device_traits&);

struct built_kernel {
    graph code;
    variant form;
    generator generate = nullptr;
    generated_kernel text;
    cl::Kernel handle;
    std::vector<std::optional<std::array<std::uint64_t, 2>>>
        values; ///< that the arguments which are no buffers have now
    std::atomic<bool> ready = false;
    std::mutex mutex; ///< held while building, and from setting the arguments to enqueueing
};

/// The generated kernels of one device, by the statement that they run.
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

    built_kernel& find(const graph& code, variant form, generator generate) {
        built_kernel& kernel = entry(code, form, generate);
        if (!kernel.ready.load(std::memory_order_acquire)) build(kernel);
        return kernel;
    }

private:
    cl::Device device_;
    std::mutex mutex_;
    std::unordered_map<std::size_t, std::list<built_kernel>> by_hash_;

    built_kernel& entry(const graph& code, variant form, generator generate) {
        const std::size_t hash = code.hash();
        const std::lock_guard lock(mutex_);
        std::list<built_kernel>& candidates = by_hash_[hash];
        for (built_kernel& kernel : candidates)
            if (kernel.generate == generate && kernel.form == form && kernel.code == code) return kernel;
        return add(candidates, code, form, generate);
    }

    FUSEL_DETAIL_COLD static built_kernel& add(std::list<built_kernel>& candidates, const graph& code, variant form,
                                               generator generate) {
        built_kernel& kernel = candidates.emplace_back();
        kernel.code = code;
        kernel.form = form;
        kernel.generate = generate;
        return kernel;
    }

    /// A built kernel may allow smaller groups than its device does; it is then generated again.
    FUSEL_DETAIL_COLD void build(built_kernel& kernel) {
        const std::lock_guard lock(kernel.mutex);
        if (kernel.ready) return;
        for (device_traits limits = traits;;) {
            kernel.text = kernel.generate(kernel.code, kernel.form, limits);
            if (kernel.text.group > std::max<std::size_t>(limits.max_group, 1))
                fail<unsupported>({kernel.text.name, " needs work-groups of ", kernel.text.group,
                                   ", and the driver allows ", limits.max_group});
            if (device_() == nullptr) break;
            const std::string& functions = kernel.text.user_functions;
            kernel.handle =
                programs.make_kernel(kernel.text.source, kernel.text.name,
                                     concat({"a statement", functions.empty() ? "" : " that calls ", functions}));
            check(clGetKernelWorkGroupInfo(kernel.handle(), device_(), CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof limits.max_group, &limits.max_group, nullptr),
                  "clGetKernelWorkGroupInfo");
            if (kernel.text.group <= std::max<std::size_t>(limits.max_group, 1)) break;
            if (is_mirrored) fail<unsupported>({"under MPI, a kernel must allow the work-groups that its device does"});
        }
        kernel.values.resize(kernel.text.arguments.size());
        kernel.ready = true;
    }
};

} // namespace fusel::detail
