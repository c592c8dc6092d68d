// Fourier transforms. The input is 1 at one place and 0 elsewhere, and the real parts of the output are checked.
// fusel needs VkFFT for them; without it, only the peers run these rows.
#include "rows/fft_data.hpp"
#include "rows/rows.hpp"

#ifdef FUSEL_BENCHMARK_FFT
#include <fusel/interop/fft.hpp>
#endif

#include <cmath>
#include <numbers>

row fft_row(int axes) {
    const std::size_t n = algorithm_size() / 16, length = axes == 1 ? n : fft_side();
    const auto wave = [=](std::size_t k) {
        return std::cos(2 * std::numbers::pi * static_cast<double>(k * impulse % length) / static_cast<double>(length));
    };
    return {.name = axes == 1 ? "fft of one axis/float" : "fft of two axes/float", .n = n, .expected = wave};
}

#ifdef FUSEL_BENCHMARK_FFT
namespace {

using complex_matrix = fusel::matrix<std::complex<float>>;

row rfft_row(int axes) {
    row job = fft_row(axes);
    job.baseline = job.name;
    job.name = "r" + job.name;
    job.results = axes == 1 ? job.n / 2 : fft_side() / 2;
    return job;
}

trial matrix_fft_trial(const std::shared_ptr<complex_matrix>& out, std::function<void()> run) {
    return {std::move(run), [out] { out->context().finish(); },
            [out](std::size_t i) { return flatten(*out)[i].real(); }};
}

const registration transforms([] {
    enter(fft_row(1), "fusel", [](std::size_t n) {
        const auto d = std::make_shared<fft_data>(n);
        return fft_trial(d, [d] { d->out = fft(d->in); });
    });
    enter(rfft_row(1), "fusel", [](std::size_t n) {
        const auto d = std::make_shared<fft_data>(n);
        const auto numbers = std::make_shared<const fusel::vector<float>>(real(d->in));
        return fft_trial(d, [=] { d->out = rfft(*numbers); });
    });
    enter(fft_row(2), "fusel", [](std::size_t n) {
        const auto a = std::make_shared<const complex_matrix>(reshape(fft_data(n).in, fft_side(), fft_side()));
        const auto b = std::make_shared<complex_matrix>(*a);
        return matrix_fft_trial(b, [=] { *b = fft(*a); });
    });
    enter(rfft_row(2), "fusel", [](std::size_t n) {
        const auto a =
            std::make_shared<const fusel::matrix<float>>(reshape(real(fft_data(n).in), fft_side(), fft_side()));
        const auto b = std::make_shared<complex_matrix>(rfft(*a));
        return matrix_fft_trial(b, [=] { *b = rfft(*a); });
    });
});

} // namespace
#endif
