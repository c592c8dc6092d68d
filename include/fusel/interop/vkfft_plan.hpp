#pragma once

#include <fusel/interop/vkfft.hpp>
#include <fusel/runtime/storage.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

namespace fusel::detail {

/// Transforms of dense complex data, in VkFFT's terms: the first axis is the fastest.
struct fft_problem {
    type of;
    bool inverse;
    std::size_t rank = 0;
    std::array<std::size_t, 3> extents{1, 1, 1};
    bool skips_first = false; ///< the first axis is not transformed
    std::size_t batches = 1;
    bool in_place = true;

    bool operator==(const fft_problem&) const = default;

    /// Whether no length needs Bluestein's algorithm.
    [[nodiscard]] bool is_smooth() const {
        for (std::size_t axis = skips_first ? 1 : 0; axis < rank; ++axis) {
            std::size_t rest = extents.at(axis);
            for (const std::size_t prime : {2U, 3U, 5U, 7U, 11U, 13U})
                while (rest % prime == 0) rest /= prime;
            if (rest > 1) return false;
        }
        return true;
    }
};

/// VkFFT keeps the addresses of what it is given, so a plan never moves.
class vkfft_plan {
public:
    const fft_problem problem;

    FUSEL_DETAIL_COLD vkfft_plan(const part& where, const fft_problem& wanted)
        : problem(wanted), device_(where.device()), context_(where.context()), queue_(where.queue()),
          bytes_(size_of(wanted.of) * wanted.extents[0] * wanted.extents[1] * wanted.extents[2] * wanted.batches) {
        VkFFTConfiguration settings{};
        settings.FFTdim = wanted.rank;
        std::copy(wanted.extents.begin(), wanted.extents.end(), std::begin(settings.size));
        settings.omitDimension[0] = wanted.skips_first ? 1 : 0;
        settings.numberBatches = wanted.batches;
        settings.doublePrecision = is_double_precision(wanted.of) ? 1 : 0;
        settings.normalize = 1;
        (wanted.inverse ? settings.makeInversePlanOnly : settings.makeForwardPlanOnly) = 1;
        settings.device = &device_;
        settings.context = &context_;
        settings.buffer = &output_;
        settings.bufferSize = &bytes_;
        settings.isInputFormatted = wanted.in_place ? 0 : 1;
        settings.inputBuffer = &input_;
        settings.inputBufferSize = &bytes_;
        succeed(initializeVkFFT(&application_, settings), "initializeVkFFT");
    }

    vkfft_plan(const vkfft_plan&) = delete;
    vkfft_plan& operator=(const vkfft_plan&) = delete;

    ~vkfft_plan() {
        if (!process::exiting()) deleteVkFFT(&application_);
    }

    void enqueue(cl_mem from, cl_mem to) {
        input_ = from;
        output_ = to;
        VkFFTLaunchParams launch{};
        launch.commandQueue = &queue_;
        succeed(VkFFTAppend(&application_, problem.inverse ? 1 : -1, &launch), "VkFFTAppend");
        if (process::exiting()) clFinish(queue_);
    }

private:
    cl_device_id device_;
    cl_context context_;
    cl_command_queue queue_;
    cl_mem input_ = nullptr, output_ = nullptr;
    std::uint64_t bytes_;
    VkFFTApplication application_{};

    static void succeed(VkFFTResult result, const char* call) {
        if (result == VKFFT_SUCCESS) return;
        const std::string cause = concat({call, " failed with VkFFT's error ", static_cast<int>(result)});
        if (result == VKFFT_ERROR_FAILED_TO_ALLOCATE || result == VKFFT_ERROR_MALLOC_FAILED) throw out_of_memory(cause);
        throw unsupported(cause);
    }
};

/// Enqueues a transform on part `d`. The part keeps its latest plans; each may hold a buffer as large as its data.
inline void run_fft(context_state& ctx, std::size_t d, const fft_problem& problem, cl_mem from, cl_mem to) {
    constexpr std::size_t most_plans = 16;
    part& where = *ctx.parts[d];
    if (is_double_precision(problem.of) && !where.kernels->traits.has_double) fail_without_double();
    if (!where.is_here()) return;
    const std::lock_guard lock(where.fft_mutex);
    if (!where.fft_plans) where.fft_plans = std::make_shared<std::list<vkfft_plan>>();
    auto& plans = *static_cast<std::list<vkfft_plan>*>(where.fft_plans.get());
    const auto found =
        std::find_if(plans.begin(), plans.end(), [&](const vkfft_plan& p) { return p.problem == problem; });
    if (found != plans.end()) {
        plans.splice(plans.begin(), plans, found);
    } else {
        plans.emplace_front(where, problem);
        ctx.counts.kernels_built += 1;
        if (plans.size() > most_plans) plans.pop_back();
    }
    plans.front().enqueue(from, to);
    ctx.counts.launches += 1;
}

} // namespace fusel::detail
