// Scans, sorts, searches and sums into bins. A count that the host reads back is 0 here, so an algorithm that goes on
// from one takes the path that it would for no results.
#include "corpus.hpp"

#include <functional>
#include <iostream>
#include <tuple>

namespace {

/// A sort across parts, and `top_k`, read from the device where to cut. The zeros that they get here are no valid
/// answer, so only their steps up to that point are compared.
void until_data_decides(const std::function<void()>& algorithm) {
    try {
        algorithm();
    } catch (const fusel::error&) {
        std::cerr << "// the rest depends on the data\n";
    }
}

template <class T> void add_vector_algorithms(const corpus& cases, const std::string& type) {
    for (const std::size_t n : {std::size_t{1000}, long_vector}) {
        const std::string details = " of " + std::to_string(n) + ", " + type;
        const auto add = [&](const std::string& name, void (*statement)(fusel::vector<T>&, fusel::vector<int>&)) {
            cases.add(name + details, [=] {
                fusel::vector<T> x(n);
                fusel::vector<int> keys(n);
                statement(x, keys);
            });
        };
        add("inclusive scan", [](auto& x, auto&) { fusel::inclusive_scan(x, x); });
        add("exclusive scan by key", [](auto& x, auto& keys) { fusel::exclusive_scan_by_key(keys, x, x); });
        add("reduce_by_key", [](auto& x, auto& keys) { std::ignore = fusel::reduce_by_key(keys, x); });
        add("compress", [](auto& x, auto&) { std::ignore = fusel::compress(x, x > 1); });
        add("radix sort", [](auto& x, auto&) { until_data_decides([&] { fusel::sort(x); }); });
        add("radix sort of pairs",
            [](auto& x, auto& keys) { until_data_decides([&] { fusel::sort_by_key(x, keys, std::greater<>()); }); });
        add("merge sort", [](auto& x, auto&) {
            until_data_decides([&] { fusel::sort(x, [](auto a, auto b) { return a * a < b * b; }); });
        });
        add("searchsorted", [](auto& x, auto& keys) { keys = fusel::searchsorted(x, 2 * x); });
    }
    for (const std::size_t bins : {16, 4096, 1000000}) {
        const std::string into = " into " + std::to_string(bins) + ", " + type;
        cases.add("histogram" + into,
                  [=] { std::ignore = fusel::histogram(fusel::vector<T>(long_vector), bins, 0, 100); });
        cases.add("scatter_add" + into, [=] {
            fusel::vector<T> totals(bins);
            scatter_add(totals, fusel::vector<int>(long_vector), fusel::vector<T>(long_vector));
        });
    }
}

void add_axis_algorithms(const corpus& cases) {
    for (const extents& size : {extents{100000, 32}, extents{3000, 1000}, extents{6, 500000}}) {
        for (const int k : {0, 1}) {
            const std::string of = " of " + size.name() + " along " + std::to_string(k);
            cases.add("scan" + of, [=] {
                fusel::matrix<float> a(size.rows, size.cols), b(size.rows, size.cols);
                fusel::inclusive_scan(a, b, fusel::axis(k));
            });
            cases.add("sort" + of, [=] {
                fusel::matrix<float> a(size.rows, size.cols);
                until_data_decides([&] { fusel::sort(a, fusel::axis(k)); });
            });
        }
    }
    cases.add("top 8 of rows", [] {
        until_data_decides([] { std::ignore = top_k(fusel::matrix<float>(3000, 1000), 8, fusel::axis(1)); });
    });
}

} // namespace

void add_algorithms(const corpus& cases) {
    add_vector_algorithms<int>(cases, "int");
    add_vector_algorithms<float>(cases, "float");
    add_vector_algorithms<double>(cases, "double");
    add_axis_algorithms(cases);
}
