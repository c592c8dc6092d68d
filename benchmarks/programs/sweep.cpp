// Looks for cliffs: random shapes, types, layouts and views for each family of operations, each as a multiple of the
// time that its bytes or its arithmetic need. The tests check results; this only times.
//
//     sweep [SEED [CASES OF A FAMILY [CHART.svg]]]
#include <fusel/fusel.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

namespace {

using fusel::axis, fusel::keepdims;
using findings = std::map<std::string, std::vector<std::pair<double, std::string>>>;

template <class Numbers> std::string listed(const Numbers& numbers, const char* between = " x ") {
    std::string text;
    for (const auto n : numbers) text += (text.empty() ? "" : between) + std::to_string(n);
    return text;
}

template <class T> class sweep {
public:
    sweep(const fusel::context& ctx, std::mt19937& bits, findings& found)
        : ctx_(ctx), bits_(bits), found_(found),
          size_(std::size_t{1} << (ctx.device(0).getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_GPU ? 26U : 23U)),
          in_(100 * fusel::random_uniform<float>(1, fusel::iota(ctx, size_))), out_(in_) {
        an_element_ = seconds_of([&] { out_ = +in_; }) / 2 / static_cast<double>(size_);
        constexpr double side = 1024;
        const auto square = shaped(in_, std::array<std::size_t, 2>{1024, 1024});
        a_product_ = seconds_of([&] { shaped(out_, square.shape()) = prod(square, square); }) / (side * side * side);
    }

    void one_of_each() {
        strided();
        transposed();
        reduced();
        stencil();
        arranged();
        scattered();
        multiplied();
        contracted();
    }

private:
    fusel::context ctx_;
    std::mt19937& bits_;
    findings& found_;
    std::size_t size_;
    fusel::vector<T> in_, out_;
    double an_element_ = 0, a_product_ = 0; // the seconds of moving one, and of one product in a large matrix product

    std::size_t below(std::size_t n) { return bits_() % n; }

    /// Extents of any orders of magnitude, whose product is near the size.
    template <std::size_t N> std::array<std::size_t, N> extents(std::size_t least = 1) {
        std::array<std::size_t, N> all{};
        std::size_t left = size_;
        for (std::size_t k = 0; k < N; left /= all[k++]) {
            const double share =
                k + 1 == N ? 1 : std::uniform_real_distribution(0.0, 1.6 / static_cast<double>(N - k))(bits_);
            all[k] = std::max(least, static_cast<std::size_t>(std::pow(static_cast<double>(left), share)));
        }
        std::shuffle(all.begin(), all.end(), bits_);
        return all;
    }

    template <std::size_t N> static auto shaped(fusel::vector<T>& x, const std::array<std::size_t, N>& size) {
        return reshape(slice(x, 0, fusel::detail::to_shape<N>(size).count()), size);
    }

    template <class Run> double seconds_of(Run run) {
        std::array<double, 4> times{};
        for (double& time : times) {
            const auto start = std::chrono::steady_clock::now();
            run();
            ctx_.finish();
            time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        }
        return std::ranges::min(times);
    }

    template <class Run>
    void time(const char* family, const std::string& work, std::size_t moved, Run run, double products = 0) {
        const double needed = std::max(an_element_ * static_cast<double>(moved), a_product_ * products);
        found_[family].emplace_back(seconds_of(run) / needed, work + (std::integral<T> ? ", int"
                                                                      : sizeof(T) == 4 ? ", float"
                                                                                       : ", double"));
    }

    void strided() {
        const auto size = extents<3>(2);
        const std::size_t k = below(3), step = 1 + below(2);
        const auto source = flip(slice(shaped(in_, size), 1, size[0], step), axis(k));
        time("views", listed(size) + ", step " + std::to_string(step) + ", flipped along " + std::to_string(k),
             2 * source.size(), [&] { shaped(out_, source.shape()) = 2 * source; });
    }

    void transposed() {
        const auto size = extents<5>();
        std::array<std::size_t, 5> o{0, 1, 2, 3, 4};
        std::shuffle(o.begin(), o.end(), bits_);
        const auto source = transpose(shaped(in_, size), {o[0], o[1], o[2], o[3], o[4]});
        time("transpose", listed(size) + " by " + listed(o, " "), 2 * source.size(),
             [&] { shaped(out_, source.shape()) = source; });
    }

    void reduced() {
        const auto size = extents<3>();
        const auto a = shaped(in_, size);
        const axis k(below(3));
        const std::string work = listed(size) + " along " + std::to_string(k.value);
        auto totals = shaped(out_, sum(a, k).shape());
        time("sum", work, a.size() + totals.size(), [&] { totals = fusel::sum<T>(a, k); });
        time("argmax", work, a.size() + totals.size(), [&] { totals = argmax(a, k); });
        time("var", work, a.size() + totals.size(), [&] { totals = var(a, k); });
        time("subtracting the maximum", work, 2 * a.size(), [&] { shaped(out_, size) = a - max(a, k, keepdims); });
    }

    void stencil() {
        const auto size = extents<3>(3);
        const auto at = [&](int i, int j, int k) {
            return shift(shaped(in_, size), {i, j, k}, fusel::boundary::clamp);
        };
        time("stencil", listed(size), 2 * at(0, 0, 0).size(), [&] {
            shaped(out_, size) = at(1, 0, 0) + at(-1, 0, 0) + at(0, 1, 0) + at(0, -1, 0) + at(0, 0, 1) + at(0, 0, -1);
        });
    }

    void arranged() {
        const auto size = extents<2>(2);
        const auto a = shaped(in_, size);
        const auto half = shaped(in_, std::array{size[0] / 2, size[1] / 2});
        const axis k(below(2));
        const std::string work = listed(size) + " along " + std::to_string(k.value);
        const auto joined = concat(half, 2 * half, k);
        time("concat", work, 2 * joined.size(), [&] { shaped(out_, joined.shape()) = joined; });
        time("roll", work, 2 * a.size(), [&] { shaped(out_, size) = roll(a, size[k.value] / 3, k); });
        const fusel::vector<int> rows = fusel::random_bits<unsigned>(2, fusel::iota(ctx_, size[0])) % size[0];
        time("take of rows", listed(size), 2 * a.size(), [&] { shaped(out_, size) = take(a, rows, axis(0)); });
        time("scan", work, 2 * a.size(), [&] { fusel::inclusive_scan(a, shaped(out_, size), k); });
    }

    void scattered() {
        const std::size_t bins = extents<2>()[0], skew = below(2);
        const auto u = fusel::random_uniform<float>(3, fusel::iota(ctx_, size_));
        const fusel::vector<int> places = min(fusel::cast<int>(pow(u, 1 + 3 * skew) * bins), bins - 1);
        time("scatter_add", std::to_string(bins) + (skew != 0 ? " skewed bins" : " bins"), 2 * size_,
             [&] { scatter_add(slice(out_, 0, bins), places, in_); });
    }

    void multiplied() {
        auto size = extents<3>();
        // It grows until an array has the size of the others' works, or the arithmetic takes as long as they do.
        for (int k = 0; k < 2 && 4 * std::max({size[0] * size[1], size[1] * size[2], size[0] * size[2]}) <= size_; ++k)
            for (std::size_t& extent : size) extent = 2 * extent - below(2);
        const std::size_t m = size[0], k = size[1], n = size[2];
        time(
            "prod", listed(size), m * k + k * n + m * n,
            [&] {
                shaped(out_, std::array{m, n}) = prod(shaped(in_, std::array{m, k}), shaped(in_, std::array{k, n}));
            },
            static_cast<double>(m * k * n));
    }

    /// An array whose axes have these extents, and lie in memory in a random order, which `work` is told.
    auto shuffled(fusel::vector<T>& x, const std::array<std::size_t, 3>& size, std::string& work) {
        std::array<std::size_t, 3> o{0, 1, 2}, in_memory{};
        std::shuffle(o.begin(), o.end(), bits_);
        for (std::size_t k = 0; k < o.size(); ++k) in_memory.at(o.at(k)) = size.at(k);
        work += ", by " + listed(o, " ");
        return transpose(shaped(x, in_memory), {o[0], o[1], o[2]});
    }

    /// The extents grow as those of `multiplied` do, and all three arrays fit.
    void contracted() {
        std::array<std::size_t, 4> size = extents<4>(2);
        const auto [i, j, k, l] = std::tie(size[0], size[1], size[2], size[3]);
        for (int turn = 0; turn < 2 && 8 * std::max({i * j * k, i * j * l, j * k * l}) <= size_; ++turn)
            for (std::size_t& extent : size) extent = 2 * extent - below(2);
        while (std::max({i * j * k, i * j * l, j * k * l}) > size_) *std::ranges::max_element(size) /= 2;
        const auto products = static_cast<double>(i * j * k * l);

        std::string work = listed(size);
        const auto a = shuffled(in_, {i, j, k}, work), b = shuffled(in_, {j, k, l}, work);
        time(
            "einsum over two axes", work, a.size() + b.size() + i * l,
            [&] { shaped(out_, std::array{i, l}) = fusel::einsum<"ijk,jkl->il">(a, b); }, products);
        auto result = shuffled(out_, {i, j, l}, work);
        const std::size_t moved = a.size() + b.size() + result.size();
        time("einsum of stacks", work, moved, [&] { result = fusel::einsum<"ijk,jkl->ijl">(a, b); }, products);
        time(
            "min-plus product", work, moved,
            [&] { result = min(expand_dims(a, axis(3)) + expand_dims(b, axis(0)), axis(2)); }, 2 * products);
    }
};

/// A dot for each case, on a logarithmic scale.
void draw(std::ostream& out, const std::vector<findings::value_type*>& families) {
    const auto across = [](double ratio) { return std::lround(200 + 80 * std::log2(std::clamp(ratio, 0.5, 50.0))); };
    const std::size_t height = 22 * families.size() + 10;
    out << "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='" << height + 25
        << "' font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n";
    for (const int ratio : {1, 3, 10, 30})
        out << "<path d='M" << across(ratio) << " 0v" << height << "' stroke='#ccc'/><text x='" << across(ratio) - 8
            << "' y='" << height + 16 << "'>" << ratio << " x</text>\n";
    for (std::size_t k = 0; k < families.size(); ++k) {
        out << "<text x='5' y='" << 22 * k + 19 << "'>" << families[k]->first
            << "</text><g fill='#1f6feb' fill-opacity='.4'>";
        for (const auto& each : families[k]->second)
            out << "<circle cx='" << across(each.first) << "' cy='" << 22 * k + 15 << "' r='4'/>";
        out << "</g>\n";
    }
    out << "</svg>\n";
}

} // namespace

int main(int argc, char** argv) try {
    std::mt19937 bits(argc > 1 ? static_cast<unsigned>(std::stoul(argv[1])) : 1);
    const int cases = argc > 2 ? std::stoi(argv[2]) : 30;
    const fusel::context ctx(std::vector{fusel::context().device(0)});
    findings found;
    const auto run = [&](auto each) {
        for (int k = 0; k < std::max(cases / 3, 1); ++k) each.one_of_each();
    };
    run(sweep<float>(ctx, bits, found));
    run(sweep<double>(ctx, bits, found));
    run(sweep<int>(ctx, bits, found));

    for (auto& family : found) std::ranges::sort(family.second, std::greater<>());
    std::vector<findings::value_type*> families;
    for (auto& family : found) families.push_back(&family);
    std::ranges::sort(families, std::greater<>(), [](const auto* family) { return family->second[0].first; });
    if (argc > 3) {
        std::ofstream chart(argv[3]);
        draw(chart, families);
    }
    std::cout << "| Family | Median | Ninth decile | Worst | The worst case |\n|---|---|---|---|---|\n"
              << std::fixed << std::setprecision(1);
    for (const auto* family : families) {
        const auto& all = family->second;
        std::cout << "| " << family->first << " | " << all[all.size() / 2].first << " | " << all[all.size() / 10].first
                  << " | " << all[0].first << " | " << all[0].second << " |\n";
    }
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
