#pragma once

#include <fusel/exec/library_call.hpp>
#include <fusel/interop/vkfft.hpp>
#include <fusel/plan/transform.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

namespace fusel::detail {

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
        const classic_locale numbers;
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

/// Enqueues a transform on a part. That keeps its latest plans; each may hold a buffer as large as its data.
inline void call_vkfft(const library_call& call) {
    constexpr std::size_t most_plans = 16;
    fft_problem problem = call.problem.fft;
    problem.in_place = call.buffers.input == call.buffers.output;
    part& where = *call.ctx->parts[call.part];
    const std::lock_guard lock(where.fft_mutex);
    if (!where.fft_plans) {
        pin_module();
        where.fft_plans = std::make_shared<std::list<vkfft_plan>>();
    }
    auto& plans = *static_cast<std::list<vkfft_plan>*>(where.fft_plans.get());
    const auto found =
        std::find_if(plans.begin(), plans.end(), [&](const vkfft_plan& p) { return p.problem == problem; });
    if (found != plans.end()) {
        plans.splice(plans.begin(), plans, found);
    } else {
        plans.emplace_front(where, problem);
        call.ctx->counts.kernels_built += 1;
        if (plans.size() > most_plans) plans.pop_back();
    }
    plans.front().enqueue(call.buffers.input, call.buffers.output);
    where.after_enqueue();
}

} // namespace fusel::detail
