// Loads the arrays that numpy_oracle.py has saved, and prints for each result its file and NumPy's formula for it.
#include <fusel/fusel.hpp>
#include <fusel/interop/fft.hpp>

#include <iostream>
#include <string>

namespace {

using fusel::axis, fusel::keepdims;

std::string inputs; // the start of their files' names
int results = 0;

template <class Compute> void report(const std::string& formula, Compute compute) {
    std::string file = std::to_string(++results) + ".npy";
    try {
        fusel::save_npy(file, compute());
    } catch (const fusel::error&) {
        file = "raises";
    }
    std::cout << inputs << ' ' << file << ' ' << formula << '\n';
}

#define SAME(formula, ...) report(formula, [&] { return __VA_ARGS__; })

template <class T> fusel::tensor<T, 3> loaded(const fusel::context& ctx, const char* name) {
    fusel::tensor<T, 3> x(ctx, {0, 0, 0});
    fusel::load_npy(inputs + name, x);
    return x;
}

template <class Array> auto sorted(Array x, axis k) {
    fusel::sort(x, k);
    return x;
}

template <class T> void of_one_type(const fusel::context& ctx, const std::string& name) {
    inputs = name;
    const auto a = loaded<T>(ctx, "-a.npy"), b = loaded<T>(ctx, "-b.npy");
    SAME("np.concatenate([np.where(a != b, np.roll(a, 2, 1), np.flip(b)), b], 2)",
         fusel::cast<T>(concat(where(a != b, roll(a, 2, axis(1)), flip(b)), b, axis(2))));
    SAME("a.sum(1, np.float32 if a.dtype == np.float16 else None)", sum(a, axis(1)));
    if constexpr (!fusel::complex_element<T>) SAME("np.sort(a, 1)", sorted(a, axis(1)));
}

void arranging(const fusel::tensor<double, 3>& a, const fusel::tensor<double, 3>& b) {
    namespace boundary = fusel::boundary;
    const fusel::context ctx = a.context();
    const fusel::vector<int> picks(ctx, {2, 0, -1, 0});
    SAME("np.stack([a, b], 1)", stack(a, b, axis(1)));
    SAME("np.pad(a, [(1, 0), (2, 9), (0, 1)], 'reflect') + np.pad(b, [(1, 0), (2, 9), (0, 1)], 'symmetric')",
         pad(a, {1, 2, 0}, {0, 9, 1}, boundary::reflect) + pad(b, {1, 2, 0}, {0, 9, 1}, boundary::symmetric));
    SAME("np.pad(a, (1, 2))", pad(a, 1, 2));
    SAME("np.tile(a, (2, 1, 3)) + np.repeat(np.repeat(b, 2, 0), 3, 2)",
         tile(a, {2, 1, 3}) + repeat(repeat(b, 2, axis(0)), 3, axis(2)));
    SAME("np.moveaxis(a, 0, 2) + np.transpose(b, (1, 2, 0))", moveaxis(a, 0, 2) + transpose(b, {1, 2, 0}));
    SAME("np.diff(a, 2, 1)", diff(a, 2, axis(1)));
    SAME("np.take(a, [2, 0, -1, 0], 2)", take(a, picks, axis(2)));
    SAME("np.take_along_axis(b, np.argsort(a, 1, kind='stable'), 1)", take_along_axis(b, argsort(a, axis(1)), axis(1)));
    SAME("np.tril(a[0], 1) + np.triu(b[0]) + np.eye(a.shape[1], a.shape[2], -1)",
         tril(view(a, 0, fusel::all, fusel::all), 1) + triu(squeeze(slice(b, 0, 1), axis(0))) +
             fusel::eye<double>(ctx, a.extent(1), a.extent(2), -1));
    SAME("np.linspace(-1, 2, 7) * np.arange(1, 20, 3)",
         fusel::linspace(ctx, -1.0, 2.0, 7) * fusel::arange(ctx, 1, 20, 3));
    SAME("np.stack([np.logaddexp(a, b), np.remainder(a, b), np.floor_divide(a, b), np.maximum(a, b), np.clip(a, -1, "
         "2), np.rint(a), np.hypot(a, b), np.arctan2(a, b), np.expm1(a)])",
         stack(logaddexp(a, b), mod(a, b), floor_divide(a, b), max(a, b), clamp(a, -1, 2), rint(a), hypot(a, b),
               atan2(a, b), expm1(a)));
}

void statistics(const fusel::tensor<double, 3>& a, const fusel::tensor<double, 3>& b) {
    SAME("a.var(1, ddof=1) + b.std(1) + a.mean(1)",
         var(a, axis(1), fusel::correction(1)) + stddev(b, axis(1)) + mean(a, axis(1)));
    SAME("a.max((0, 1), keepdims=True) * b.prod((0, 1), keepdims=True)",
         max(a, fusel::axes(0, 1), keepdims) * product(b, fusel::axes(0, 1), keepdims));
    SAME("a.argmax(1) + 100 * a.argmin(1)", fusel::cast<std::int64_t>(argmax(a, axis(1)) + 100 * argmin(a, axis(1))));
    SAME("np.median(a, 1) + np.quantile(b, 0.3, 1)", median(a, axis(1)) + quantile(b, 0.3, axis(1)));
    SAME("np.cumsum(a, 1) + np.cumprod(b, 0)", cumulative_sum(a, axis(1)) + cumulative_prod(b, axis(0)));
    SAME("np.tensordot(a, b, ([1, 0], [1, 0]))", tensordot(a, b, fusel::axes(1, 0), fusel::axes(1, 0)));
    SAME("a @ np.transpose(b, (0, 2, 1))", prod(a, transpose(b, {0, 2, 1})));
    const fusel::vector<double> x = flatten(a), y = flatten(b);
    SAME("np.flatnonzero(a > 0)", nonzero(x > 0));
    SAME("a[b > 0]", compress(x, y > 0));
    SAME("np.unique(b)", unique_counts(y).first);
    SAME("np.unique(b, return_inverse=True)[1].ravel()", fusel::cast<std::int64_t>(unique_inverse(y).second));
    SAME("np.searchsorted(np.unique(b), a.ravel(), 'right')",
         fusel::cast<std::int64_t>(searchsorted(unique_counts(y).first, x, fusel::side::right)));
    SAME("np.histogram(b, 5, (-2, 3))[0]", fusel::cast<std::int64_t>(histogram(y, 5, -2, 3)));
    SAME("np.interp(a.ravel(), [-1, 0, 2], [3, 1, 4])",
         interp(x, fusel::vector<double>(x.context(), {-1, 0, 2}), fusel::vector<double>(x.context(), {3, 1, 4})));
}

/// `a` may have NaN, and the quotients have infinities.
void special_values(const fusel::tensor<double, 3>& a, const fusel::tensor<double, 3>& b) {
    const fusel::context ctx = a.context();
    const fusel::vector<double> places = fusel::linspace(ctx, -3, 3, b.size()), values = flatten(1 / trunc(b));
    SAME("np.interp(a, np.linspace(-3, 3, b.size), 1 / np.trunc(b).ravel())", interp(a, places, values));
    SAME("ndimage.correlate(a, np.trunc(b[:2, :3, :2] / 2))",
         correlate(a, trunc(view(b, fusel::range(0, 2), fusel::range(0, 3), fusel::range(0, 2)) / 2)));
    SAME("ndimage.convolve(a, 1.0 * (b[:3, :5, :3] > 2.5))",
         convolve(a, view(b, fusel::range(0, 3), fusel::range(0, 5), fusel::range(0, 3)) > 2.5));
    SAME("np.sign(a)", sign(a));
    SAME("np.repeat(a, abs(b).astype(int).ravel())", repeat(a, flatten(fusel::cast<int>(abs(b)))));
    SAME("np.concatenate([b.astype(np.int32), abs(b).astype(np.uint32)])",
         concat(fusel::cast<int>(b), fusel::cast<unsigned>(abs(b))));
    SAME("b + np.tril(b.sum(1, keepdims=True), 2)", b + tril(sum(b, axis(1), keepdims), 2));
    SAME("np.arange(*np.float32([0, 1, 0.01])).astype(np.float32)", fusel::arange(ctx, 0.0F, 1.0F, 0.01F));
}

void signals(const fusel::tensor<double, 3>& b) {
    const auto weights = view(b, fusel::range(0, 2), fusel::range(0, 3), fusel::range(0, 2));
    SAME("ndimage.convolve(b, b[:2, :3, :2]) + ndimage.correlate(b, b[:2, :3, :2], mode='wrap')",
         convolve(b, weights) + correlate(b, weights, fusel::boundary::periodic));
    SAME("np.fft.rfftn(b)", rfft(b));
    SAME("np.fft.rfft(b[:4], axis=0)", rfft(slice(b, 0, 4), axis(0)));
    SAME("np.fft.fftshift(np.fft.irfft(b, axis=1))", fftshift(irfft(b, axis(1))));
    SAME("-np.sort(-b, 1)[:, :3]", top_k(b, 3, axis(1)).first);
}

} // namespace

int main() try {
    const fusel::context ctx(std::vector(2, fusel::context().device(0)), fusel::equal_weights);
    [&]<class... T>(std::tuple<T...>, auto... names) {
        (of_one_type<T>(ctx, names), ...);
    }(std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                 std::int64_t, std::uint64_t, fusel::half, float, std::complex<float>, std::complex<double>>(),
      "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32",
      "complex64", "complex128");
    for (const char* name : {"odd", "nan", "empty"}) {
        of_one_type<double>(ctx, name);
        const auto a = loaded<double>(ctx, "-a.npy"), b = loaded<double>(ctx, "-b.npy");
        arranging(a, b);
        statistics(a, b);
        if (inputs == "odd") signals(b);
        if (inputs == "nan") special_values(a, b);
    }
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
