// VkFFT, called directly. Like fusel, it leaves its input as it is.
#include "rows/fft_data.hpp"
#include "rows/rows.hpp"

#include <fusel/interop/fft.hpp>

namespace {

struct direct_plan : fft_data {
    cl_device_id device = ctx.device(0)();
    cl_command_queue queue = ctx.queue(0)();
    cl_context context = ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>()();
    cl_mem from = in.buffer(0)(), to = out.buffer(0)();
    std::uint64_t bytes = sizeof(std::complex<float>) * in.size();
    VkFFTApplication application{};

    direct_plan(std::size_t n, std::size_t rank) : fft_data(n) {
        VkFFTConfiguration settings{};
        settings.FFTdim = rank;
        std::fill_n(std::begin(settings.size), rank, rank == 1 ? n : fft_side());
        settings.device = &device;
        settings.context = &context;
        settings.isInputFormatted = 1;
        settings.inputBuffer = &from;
        settings.buffer = &to;
        settings.bufferSize = settings.inputBufferSize = &bytes;
        if (initializeVkFFT(&application, settings) != VKFFT_SUCCESS) throw std::runtime_error("VkFFT has no plan");
    }
    direct_plan(const direct_plan&) = delete;
    direct_plan& operator=(const direct_plan&) = delete;
    ~direct_plan() { deleteVkFFT(&application); }

    void run() {
        VkFFTLaunchParams launch{};
        launch.commandQueue = &queue;
        if (VkFFTAppend(&application, -1, &launch) != VKFFT_SUCCESS) throw std::runtime_error("VkFFT did not run");
    }
};

const registration vkfft([] {
    for (const int axes : {1, 2})
        enter(fft_row(axes), "VkFFT", [axes](std::size_t n) {
            const auto plan = std::make_shared<direct_plan>(n, axes);
            return fft_trial(plan, [plan] { plan->run(); });
        });
});

} // namespace
