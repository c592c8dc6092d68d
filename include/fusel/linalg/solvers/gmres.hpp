#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/solvers/grid_unknowns.hpp>
#include <fusel/linalg/solvers/implicit_derivative.hpp>

#include <complex>
#include <limits>
#include <utility>
#include <vector>

namespace fusel {
namespace detail {

/// The least-squares problem of one cycle of GMRES, kept triangular by Givens rotations.
template <class T> class hessenberg_problem {
public:
    [[nodiscard]] std::size_t size() const { return columns_.size(); }
    [[nodiscard]] double residual() const { return std::abs(rhs_.back()); }

    /// Takes the next column, of `size() + 2` numbers. It refuses one that adds nothing but rounding, or is not finite.
    bool add(const T* numbers) {
        std::vector<T> h(numbers, numbers + size() + 2);
        real_of<T> whole = 0;
        for (const T& number : h) whole = std::hypot(whole, std::abs(number));
        for (std::size_t i = 0; i < size(); ++i) rotate(rotations_[i], h[i], h[i + 1]);
        const real_of<T> length = std::hypot(std::abs(h[size()]), std::abs(h.back()));
        if (!is_finite(whole) || !is_finite(length)) return false;
        const bool is_only_rounding = length <= std::numeric_limits<real_of<T>>::epsilon() * whole;
        if (is_only_rounding) return false;

        rotations_.emplace_back(h[size()] / length, h.back() / length);
        rhs_.emplace_back();
        rotate(rotations_.back(), rhs_[size()], rhs_.back());
        h[size()] = length;
        columns_.push_back(std::move(h));
        return true;
    }

    [[nodiscard]] std::vector<T> solution() const {
        std::vector<T> y(rhs_.begin(), rhs_.end() - 1);
        for (std::size_t j = size(); j-- > 0;) {
            y[j] /= columns_[j][j];
            for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
        }
        return y;
    }

private:
    std::vector<std::vector<T>> columns_;
    std::vector<std::pair<T, T>> rotations_;
    std::vector<T> rhs_{T{1}};

    static void rotate(const std::pair<T, T>& by, T& upper, T& lower) {
        const T next_lower = by.first * lower - by.second * upper;
        if constexpr (complex_element<T>)
            upper = std::conj(by.first) * upper + std::conj(by.second) * lower;
        else
            upper = by.first * upper + by.second * lower;
        lower = next_lower;
    }
};

/// One step of Arnoldi's process, by modified Gram-Schmidt. On entry and on return, `w` is orthogonal to the basis, and
/// `h` is its length. The step adds `w` to the basis, and writes a column of the Hessenberg matrix to `columns`, from
/// position `start` on.
template <class A, class M, class T>
void arnoldi_step(const A& a, const M& m, std::vector<vector<T>>& basis, vector<T>& w, scalar<T>& h, vector<T>& columns,
                  std::size_t start, vector<T>& workspace) {
    const auto store = [&](const auto& next_w, const auto& coefficient, std::size_t row) {
        fusel::tie(w, h, columns[start + row]) = std::forward_as_tuple(next_w, coefficient, coefficient);
    };
    basis.emplace_back(w / real(h));
    const auto& image = times(a, precondition(m, basis.back(), workspace));
    store(image, lazy::dot(basis[0], image), 0);

    // Each pass over memory takes off one direction, and measures the next.
    for (std::size_t j = 1; j < basis.size(); ++j) {
        const auto rest = w - h * basis[j - 1];
        store(rest, lazy::dot(basis[j], rest), j);
    }
    const auto rest = w - h * basis.back();
    store(rest, lazy::norm_2(rest), basis.size());
}

/// One cycle of GMRES from the residual `w`. Returns its iterations.
///
/// The device builds the basis, a batch of iterations at a time. At each convergence check the host reads the new
/// columns of the Hessenberg matrix, and its small least-squares problem gives the residual.
template <class A, class M, class T>
std::size_t gmres_cycle(const A& a, const M& m, solver_cycle<T>& cycle, vector<T>& w) {
    vector<T>& x = cycle.x;
    const std::size_t most_iterations = std::min({cycle.options.restart, cycle.budget(), x.size()});
    const std::size_t column_height = most_iterations + 1;
    std::vector<vector<T>> basis;
    vector<T> columns_of_batch(x.context(), std::min(most_iterations, cycle.options.check_interval) * column_height);
    vector<T> workspace;
    scalar<T> h(x.context(), 1);
    hessenberg_problem<T> problem;

    bool has_ended = false;
    while (!has_ended && problem.size() < most_iterations) {
        const std::size_t batch = std::min(cycle.next_batch(problem.size()), most_iterations - problem.size());
        for (std::size_t k = 0; k < batch; ++k)
            arnoldi_step(a, m, basis, w, h, columns_of_batch, k * column_height, workspace);

        const std::vector<T> columns = to_host(columns_of_batch);
        for (std::size_t k = 0; k < batch && !has_ended; ++k) {
            const bool extends_basis = problem.add(&columns[k * column_height]);
            const bool is_unconverged = problem.residual() > cycle.target();
            has_ended = !extends_basis || !is_unconverged;
        }
        cycle.report(problem.size(), problem.residual());
    }

    const std::vector<T> y = problem.solution();
    w = 0;
    for (std::size_t j = 0; j < y.size(); ++j) w += y[j] * basis[j];
    if (!y.empty()) x += cycle.scale * precondition(m, w, workspace);
    return y.size();
}

struct gmres_solver {
    template <class A, class T, class M>
    static solver_result run(const A& a, const vector<T>& b, vector<T>& x, const solver_options& options, const M& m) {
        const auto method = [&](solver_cycle<T>& cycle, vector<T>& r) { return gmres_cycle(a, m, cycle, r); };
        return solve(a, b, x, options, {.has_cheap_iterations = is_cheap<M>}, method);
    }
};

} // namespace detail

/// Solves `a x = b`, for any square matrix, by GMRES, which starts again after `options.restart` iterations and keeps
/// as many vectors. The preconditioner acts from the right. All else is as for `cg`.
template <floating_element T, linear_operator<T> A, vector_expression B, preconditioner<T> M = no_preconditioner>
[[nodiscard]] solver_result gmres(const A& a, const B& b, vector<T>& x, const solver_options& options = {},
                                  const M& m = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const vector<T> rhs = b; // `b` may be made of `x`
    return detail::solve_differentiably<detail::gmres_solver>(a, rhs, x, options, m);
}

/// `gmres` for unknowns that are a matrix or a tensor. A callable gets an expression of their shape.
template <detail::grid_of_unknowns X, class A, array_expression B, class M = no_preconditioner>
    requires(rank_of<B> == rank_of<X>)
[[nodiscard]] solver_result gmres(const A& a, const B& b, X& x, const solver_options& options = {}, const M& m = {},
                                  detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::solve_on_grid(a, b, x, m,
                                 [&](const auto& on_flat, const auto& rhs, auto& flat, const auto& inverse) {
                                     return fusel::gmres(on_flat, rhs, flat, options, inverse);
                                 });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
