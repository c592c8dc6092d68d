#include "formulas.hpp"
#include "harness.hpp"
#include "particle_formulas.hpp"
#include "shapes.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

namespace {

using formula = std::function<double(std::size_t)>;

double in(std::size_t i, unsigned k) { return input(i, k); }
double triad(std::size_t i) { return in(i, 0) + 0.5 * in(i, 1); }

template <class Term> double total(std::size_t n, Term term) {
    double sum = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+ : sum)
#endif
    for (std::size_t i = 0; i < n; ++i) sum += term(i);
    return sum;
}

double extreme(std::size_t n, double sign) {
    double best = sign * in(0, 0);
#ifdef _OPENMP
#pragma omp parallel for reduction(max : best)
#endif
    for (std::size_t i = 0; i < n; ++i) best = std::max(best, sign * in(i, 0));
    return sign * best;
}

std::map<std::string, work> works_on(std::size_t n, double element) {
    const int batch = on_gpu() ? 10 : 3;
    const double tolerance = element == 4 ? 2e-5 : 1e-12;
    const auto bytes = [=](std::size_t size, int streams) { return static_cast<double>(size) * element * streams; };
    const auto each = [&](int streams, formula expected) {
        return work{n, bytes(n, streams), n, std::move(expected), tolerance, batch};
    };
    // A peer that adds floats one after another is this far off.
    const auto one = [&](int streams, formula expected, double slack = 1e-3) {
        return work{n, bytes(n, streams), 1, std::move(expected), slack, batch};
    };
    const auto transfer = work{n, bytes(n, 1), n, [](std::size_t i) { return in(i, 0); }, 0, 1};
    const auto dot = [](std::size_t size, unsigned k) {
        return total(size, [=](std::size_t i) { return in(i, 0) * in(i, k); });
    };
    const auto triad_of = [&](std::size_t size, int runs) {
        return work{size, bytes(size, 3), size, triad, tolerance, runs};
    };
    const auto before = [](std::size_t i, auto term) { return total(i + 1, term); };
    constexpr std::size_t small = 1024, systems = std::size_t{1} << 20U;
    const int many = on_gpu() ? 2000 : 200;

    return {
        {"copy", each(2, [](std::size_t i) { return in(i, 0); })},
        {"triad", each(3, triad)},
        {"eight operands", each(9,
                                [](std::size_t i) {
                                    return eight_operands(in(i, 0), in(i, 1), in(i, 2), in(i, 3), in(i, 4), in(i, 5),
                                                          in(i, 6), in(i, 7));
                                })},
        {"Black-Scholes", each(4, [](std::size_t i) { return black_scholes<double>(in(i, 0), in(i, 1), in(i, 2)); })},
        {"sin times exp", each(3, [](std::size_t i) { return std::sin(in(i, 0)) * std::exp(0.5 * in(i, 1)); })},
        {"sum", one(1, [=](std::size_t) { return total(n, [](std::size_t i) { return in(i, 0); }); })},
        {"dot", one(
                    2, [=](std::size_t) { return dot(n, 1); }, on_gpu() ? 1e-3 : 0.1)},
        {"min", one(
                    1, [=](std::size_t) { return extreme(n, -1); }, 0)},
        {"max", one(
                    1, [=](std::size_t) { return extreme(n, 1); }, 0)},
        {"norm_2", one(1, [=](std::size_t) { return std::sqrt(dot(n, 0)); })},
        // Its result is the element at the index that was found.
        {"index_norm_inf", one(
                               1, [=](std::size_t) { return extreme(n, 1); }, 0)},
        {"triad of 1024", triad_of(small, many)},
        {"dot of 1024",
         work{small, bytes(small, 2), 1, [=](std::size_t) { return dot(small, 1); }, tolerance, many / 4}},
        {"triad of 2^12", triad_of(std::size_t{1} << 12U, many)},
        {"triad of 2^20", triad_of(systems, many / 4)},
        {"upload", transfer},
        {"download", transfer},
        {"pinned upload", transfer},
        {"pinned download", transfer},
        {"stencil", each(2,
                         [=](std::size_t i) {
                             return (i > 0 ? in(i - 1, 0) : 0) - 2 * in(i, 0) + (i + 1 < n ? in(i + 1, 0) : 0);
                         })},
        {"odd slices", work{n, bytes(n - 4, 2), n - 4, [](std::size_t i) { return in(i + 3, 0); }, 0, batch}},
        {"reverse", each(2, [=](std::size_t i) { return in(n - 1 - i, 0); })},
        {"tie(x, r, rr)", one(6,
                              [=](std::size_t) {
                                  return total(n,
                                               [](std::size_t i) { return std::pow(in(i, 1) - 0.001 * in(i, 3), 2); });
                              })},
        {"eight dots",
         work{n, bytes(n, 9), 8, [=](std::size_t k) { return dot(n, static_cast<unsigned>(k) + 1); }, 1e-3, batch}},
        {"scan/int", work{n, bytes(n, 2), n,
                          [=](std::size_t i) {
                              return before(i,
                                            [](std::size_t j) { return input_bits(static_cast<unsigned>(j), 0) & 7U; });
                          },
                          0, batch}},
        {"scan", work{n, bytes(n, 2), n,
                      [=](std::size_t i) { return before(i, [](std::size_t j) { return in(j, 0); }); }, 1e-3, batch}},
        // A step of the fourth order is this close to one of the fifth.
        {"dopri5 step",
         work{4 * systems, 0, 4 * systems,
              [](std::size_t i) { return lorenz_step(in(i, 0), in(i, 1), in(i, 2), in(i, 3))[0]; }, 2e-6, batch}},
        {"Lorenz step",
         work{systems, bytes(systems, 7), systems,
              [](std::size_t i) { return lorenz_step(in(i, 0), in(i, 1), in(i, 2), in(i, 3))[0]; }, 2e-5, many / 10}},
    };
}

/// The sum of an element's neighbours in a cube of `rank` axes, less itself as many times.
double laplacian(std::size_t i, std::size_t extent, int rank) {
    double sum = -2.0 * rank * in(i, 0);
    for (std::size_t step = 1; rank-- > 0; step *= extent) {
        const std::size_t at = i / step % extent;
        sum += (at > 0 ? in(i - step, 0) : 0) + (at + 1 < extent ? in(i + step, 0) : 0);
    }
    return sum;
}

std::map<std::string, work> dense_works() {
    const std::size_t m = side(), n = m * m, c = cube_side(), g = m / 4;
    const auto job = [](std::size_t size, double streams, std::size_t results, formula expected) {
        return work{
            size, 4 * streams * static_cast<double>(size), results, std::move(expected), 1e-4, on_gpu() ? 10 : 3};
    };
    std::map<std::string, work> works{
        {"matrix triad", job(n - 1, 3, n - 1, triad)},
        {"transpose", job(n, 2, n, [=](std::size_t i) { return in(i % m * m + i / m, 0); })},
        {"add transpose", job(n, 3, n, [=](std::size_t i) { return in(i, 0) + in(i % m * m + i / m, 1); })},
        {"prod(A, x)",
         job(n, 1, m,
             [=](std::size_t i) { return total(m, [=](std::size_t k) { return in(i * m + k, 0) * in(k, 1); }); })},
        {"prod(transpose(A), x)",
         job(n, 1, m,
             [=](std::size_t i) { return total(m, [=](std::size_t k) { return in(k * m + i, 0) * in(k, 1); }); })},
        {"five-point stencil", job(n, 2, n, [=](std::size_t i) { return laplacian(i, m, 2); })},
        {"seven-point stencil", job(c * c * c, 2, c * c * c, [=](std::size_t i) { return laplacian(i, c, 3); })},
        // Its "bytes" are floating operations.
        {"prod(A, B)", job(g * g, static_cast<double>(g) / 2, g * g,
                           [=](std::size_t i) {
                               return total(g,
                                            [=](std::size_t k) { return in(i / g * g + k, 0) * in(k * g + i % g, 1); });
                           })},
    };
    for (const auto& [name, height] : {std::pair{"square", m}, {"tall", n / 16}, {"wide", std::size_t{16}}}) {
        const std::size_t rows = height, cols = n / rows;
        const std::string stem = std::string(name) + " sum along ";
        works[stem + "0"] = job(n, 1 + 1.0 / static_cast<double>(rows), cols, [=](std::size_t j) {
            return total(rows, [=](std::size_t i) { return in(i * cols + j, 0); });
        });
        works[stem + "1"] = job(n, 1 + 1.0 / static_cast<double>(cols), rows, [=](std::size_t i) {
            return total(cols, [=](std::size_t j) { return in(i * cols + j, 0); });
        });
    }
    return works;
}

} // namespace

work find_work(const std::string& name) {
    if (const std::size_t at = name.find(" at 2^"); at != std::string::npos) {
        const std::size_t n = std::size_t{1} << std::stoul(name.substr(at + 6));
        work job = name.starts_with("sort") ? algorithm_works(n).at("sort/int") : works_on(n, 4).at(name.substr(0, at));
        job.batch = static_cast<int>(std::clamp<std::size_t>((std::size_t{1} << 26U) / n, 2, 100));
        return job;
    }
    const std::size_t slash = name.rfind('/'), element = name.ends_with("/double") ? 8 : 4;
    const std::size_t bytes = std::size_t{1} << (on_gpu() ? 30U : 27U);
    std::map<std::string, work> works = works_on(bytes / element, static_cast<double>(element));
    works.merge(dense_works());
    works.merge(sparse_works());
    works.merge(everyday_works());
    works.merge(toolbox_works());
    works.merge(particle_works());
    works.merge(algorithm_works(std::size_t{1} << (on_gpu() ? 28U : 24U)));
    return works.at(works.contains(name) ? name : name.substr(0, slash));
}
