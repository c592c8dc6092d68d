// Loads the arrays that numpy_oracle.py has saved, and prints for each result its file and NumPy's formula for it.
#include <fusel/fusel.hpp>
#include <fusel/interop/fft.hpp>

#include <cstdint>
#include <iostream>
#include <random>
#include <string>
#include <vector>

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
    SAME("np.einsum('ijk,ljk->li', a, b)", fusel::einsum<"ijk,ljk->li">(a, b));
    SAME("np.einsum('i...,k...,klm->...il', a, b, a)", fusel::einsum<"i...,k...,klm->...il">(a, b, a));
    SAME("np.lib.stride_tricks.sliding_window_view(a, (2, 3), (2, 0))", sliding_window(a, {2, 3}, fusel::axes(-1, 0)));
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

/// Applies random indices one after another, and spells each as NumPy does.
class index_chain {
public:
    index_chain(const fusel::tensor<double, 3>& start, unsigned seed) : ctx_(start.context()), bits_(seed) {
        extend<3>(start, 1 + seed % 4);
    }

private:
    template <std::size_t Rank> using array = fusel::any_expression<double, Rank>;

    fusel::context ctx_;
    std::mt19937 bits_;
    std::string formula_ = "a";

    std::int64_t below(std::int64_t n) { return static_cast<std::int64_t>(bits_() % static_cast<std::uint64_t>(n)); }
    template <std::size_t Rank> static std::int64_t extent(const array<Rank>& e, int k) {
        return static_cast<std::int64_t>(e.extent(k));
    }

    /// Calls `use` with index `i` of `n`, counted from the start or from `last`.
    template <class Use> auto with_index(std::int64_t i, std::int64_t n, Use use) {
        const bool is_from_last = i < n && below(2) == 0;
        formula_ += std::to_string(is_from_last ? i - n : i);
        return is_from_last ? use(fusel::last - (n - 1 - i)) : use(i);
    }

    /// A range that is not empty.
    fusel::range random_range(std::int64_t n) {
        const std::int64_t start = below((n + 1) / 2), stop = n - below((n - start + 1) / 2), step = 1 + below(2);
        const fusel::range chosen = with_index(start, n, [&](auto first) -> fusel::range {
            formula_ += ':';
            if (stop == n) return fusel::from(first, step);
            return with_index(stop, n, [&](auto end) { return fusel::range(first, end, step); });
        });
        formula_ += ':' + std::to_string(step) + ',';
        return chosen;
    }

    template <std::size_t Rank> array<Rank> sliced(const array<Rank>& e) {
        formula_ += '[';
        std::vector<fusel::range> ranges;
        ranges.reserve(Rank);
        for (int k = 0; k < static_cast<int>(Rank); ++k) ranges.push_back(random_range(extent(e, k)));
        formula_ += ']';
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return e(ranges[K]...);
        }(std::make_index_sequence<Rank>{});
    }

    template <std::size_t Rank> array<Rank> gathered(const array<Rank>& e) {
        const std::int64_t n = extent(e, 0), first = below(2 * n) - n, second = below(2 * n) - n;
        formula_ += "[[" + std::to_string(first) + ',' + std::to_string(second) + "]]";
        return e[fusel::vector<std::int64_t>(ctx_, {first, second})];
    }

    /// Adds one index along a random axis, with an extent of 1 that must stretch.
    template <std::size_t Rank> array<Rank> stretched(const array<Rank>& e) {
        const std::int64_t k = -1 - below(Rank);
        formula_ = "(lambda e: e + 2 * e.take([0], " + std::to_string(k) + "))(" + formula_ + ')';
        return e + 2 * take(e, fusel::vector<int>(ctx_, 1), axis(k));
    }

    template <std::size_t Rank> array<Rank - 1> indexed(const array<Rank>& e) {
        formula_ += '[';
        const array<Rank - 1> one =
            with_index(below(extent(e, 0)), extent(e, 0), [&](auto i) { return array<Rank - 1>(e[i]); });
        formula_ += ']';
        return one;
    }

    template <std::size_t Rank> void extend(const array<Rank>& e, unsigned links) {
        if (links == 0) return report(formula_, [&] { return e; });
        const std::int64_t choice = below(6);
        if constexpr (Rank > 1) {
            if (choice == 0) return extend(indexed(e), links - 1);
            if (choice == 1) return extend(stretched(e), links - 1);
        }
        if constexpr (Rank < 4) {
            if (choice == 2) {
                formula_ += "[None]";
                return extend<Rank + 1>(e[fusel::newaxis], links - 1);
            }
        }
        extend(choice == 3 ? gathered(e) : sliced(e), links - 1);
    }
};

void indexing(const fusel::tensor<double, 3>& a, const fusel::tensor<double, 3>& b) {
    using fusel::all, fusel::from, fusel::last, fusel::newaxis, fusel::range;
    constexpr unsigned chains = 60;
    for (unsigned seed = 0; seed < chains; ++seed) index_chain(a, seed);
    SAME("a[:, -2, None, 1:-1] * b[2, None, :, -4:]",
         a(all, last - 1, newaxis, range(1, last)) * b(2, newaxis, all, from(last - 3)));
    SAME("np.concatenate([np.roll(np.diff(a, 1, -2), 1, -3), np.repeat(b[:, 1:], 2, -1)], -1)",
         concat(roll(diff(a, axis(-2)), 1, axis(-3)), repeat(b(all, from(1), all), 2, axis(-1)), axis(-1)));
    SAME("np.moveaxis(np.cumsum(a, -2), -1, 0) + np.transpose(np.sort(b, -3), (-1, 0, -2))",
         moveaxis(cumulative_sum(a, axis(-2)), -1, 0) + transpose(sorted(b, axis(-3)), {-1, 0, -2}));
    SAME("np.expand_dims(np.median(a, -2), -1) + np.tensordot(a[0, 0], b, (-1, -1))[:, None] + np.arange(7)",
         expand_dims(median(a, axis(-2)), axis(-1)) + tensordot(a(0, 0, all), b, -1, -1)(all, newaxis, all) +
             fusel::axis_index(-1));
    SAME("np.fft.ifft(np.fft.rfft(a[:4], axis=-3), axis=-1)", ifft(rfft(a[range(0, 4)], axis(-3)), axis(-1)));
    const fusel::vector<int> picks(a.context(), {2, 0, -1});
    SAME("a[1:4, [2, 0, -1], 3] + b[[2, 0, -1], :3, -1] + a[[2, 0, -1], [3, 1, 0], [2, 0, -1]]",
         a(range(1, 4), picks, 3) + b(picks, range(0, 3), last) + a(picks, picks + 1, picks)[newaxis]);
    SAME("np.histogram(a, 5, (-2, 3), weights=b)[0]", histogram(a, 5, -2, 3, b));
    SAME("signal.lfilter([0.5], [1, -0.25], a, 1)",
         recurrence(0.0, [](auto before, auto x) { return 0.5 * x + 0.25 * before; }, axis(1), a));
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
        if (inputs == "odd") indexing(a, b);
        if (inputs == "nan") special_values(a, b);
    }
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
