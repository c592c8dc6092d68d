// Work of many steps: dense factorisations, recurrences, and statements within `fuse`.
#include "corpus.hpp"

#if __has_include(<fusel/linalg/dense.hpp>)

#include <tuple>

namespace {

namespace linalg = fusel::linalg;

template <class T> void add_factorisations(const corpus& cases, const std::string& type) {
    // One fits a single panel, and the other takes several.
    for (const std::size_t side : {20, 300}) {
        const std::string details = " of " + std::to_string(side) + ", " + type;
        const auto add = [&](const std::string& name, void (*factor)(const fusel::matrix<T>&)) {
            cases.add(name + details, [=] { factor(fusel::matrix<T>(side, side)); });
        };
        add("dense solve", [](const auto& a) { std::ignore = linalg::solve(a, a); });
        add("determinant", [](const auto& a) { std::ignore = linalg::determinant(a); });
        add("Cholesky factor", [](const auto& a) { std::ignore = linalg::cholesky(a); });
        add("triangular solve", [](const auto& a) { std::ignore = linalg::solve_triangular(a, a, linalg::lower); });
        add("QR factors", [](const auto& a) { std::ignore = linalg::qr(a).q(); });
        add("eigenvectors", [](const auto& a) { std::ignore = linalg::eigh(a); });
    }
    cases.add("QR factors of a tall matrix, " + type,
              [] { std::ignore = linalg::qr(fusel::matrix<T>(50000, 40)).q(); });
    cases.add("tridiagonal systems, " + type, [] {
        const fusel::matrix<T> bands(3000, 100);
        std::ignore = linalg::solve_tridiagonal(bands, bands, bands, bands);
    });
}

void add_recurrences(const corpus& cases) {
    for (const int k : {0, 1}) {
        cases.add("recurrence along " + std::to_string(k), [=] {
            const auto average = [](auto before, auto x) { return 0.5 * before + 0.5 * x; };
            const fusel::matrix<double> signal(3000, 1000);
            const fusel::matrix<double> smooth = recurrence(0.0, average, fusel::axis(k), signal);
        });
    }
}

void add_fused_steps(const corpus& cases) {
    // The small grid's steps join in a sequence, and the large one's share passes over memory.
    for (const std::size_t side : {16, 4096}) {
        cases.add("fused steps on " + extents{side, side}.name(), [=] {
            fusel::matrix<float> u(side, side);
            fusel::fuse(u.context(), [&] {
                for (int step = 0; step < 40; ++step) u = (shift(u, {1, 0}) + shift(u, {0, -1})) / 2;
            });
        });
    }
}

} // namespace

void add_programs(const corpus& cases) {
    add_factorisations<float>(cases, "float");
    add_factorisations<double>(cases, "double");
    add_recurrences(cases);
    add_fused_steps(cases);
}

#else

/// The corpus is also built against versions that have none of these.
void add_programs(const corpus&) {}

#endif
