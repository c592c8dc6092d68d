// Transforms by fusel, and by VkFFT called directly. Both leave their input as it is.
#include "device_data.hpp"

#include <fusel/interop/fft.hpp>

namespace {

using number = std::complex<float>;

struct samples {
    fusel::context ctx;
    fusel::vector<number> in, out;

    explicit samples(std::size_t n) : in(fusel::iota(ctx, n) == impulse), out(ctx, n) {}
};

struct direct_plan : samples {
    cl_device_id device = ctx.device(0)();
    cl_command_queue queue = ctx.queue(0)();
    cl_context context = ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>()();
    cl_mem from = in.buffer(0)(), to = out.buffer(0)();
    std::uint64_t bytes = sizeof(number) * in.size();
    VkFFTApplication application{};

    direct_plan(std::size_t n, std::size_t rank) : samples(n) {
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

trial trial_of(const std::shared_ptr<samples>& s, std::function<void()> run) {
    return {std::move(run), [s] { s->ctx.finish(); }, [s](std::size_t i) { return std::as_const(s->out)[i].real(); }};
}

const contender_file file([] {
    for (const std::size_t rank : {1, 2})
        enter(rank == 1 ? "fft of one axis/float" : "fft of two axes/float", "VkFFT", [rank](std::size_t n) {
            const auto s = std::make_shared<direct_plan>(n, rank);
            return trial_of(s, [s] { s->run(); });
        });
    enter("fft of one axis/float", "fusel", [](std::size_t n) {
        const auto s = std::make_shared<samples>(n);
        return trial_of(s, [s] { s->out = fft(s->in); });
    });
    enter("rfft of one axis/float", "fusel", [](std::size_t n) {
        const auto s = std::make_shared<samples>(n);
        const auto numbers = std::make_shared<const fusel::vector<float>>(real(s->in));
        return trial_of(s, [=] { s->out = rfft(*numbers); });
    });
    enter("rfft of two axes/float", "fusel", [](std::size_t n) {
        const auto a =
            std::make_shared<const fusel::matrix<float>>(reshape(real(samples(n).in), fft_side(), fft_side()));
        const auto b = std::make_shared<fusel::matrix<number>>(rfft(*a));
        return trial{[=] { *b = rfft(*a); }, [b] { b->context().finish(); },
                     [b](std::size_t i) { return flatten(*b)[i].real(); }};
    });
    enter("fft of two axes/float", "fusel", [](std::size_t n) {
        const auto a = std::make_shared<const fusel::matrix<number>>(reshape(samples(n).in, fft_side(), fft_side()));
        const auto b = std::make_shared<fusel::matrix<number>>(*a);
        return trial{[=] { *b = fft(*a); }, [b] { b->context().finish(); },
                     [b](std::size_t i) { return flatten(*b)[i].real(); }};
    });
});

} // namespace
