#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/random.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace fusel {
namespace detail {

/// A work-item takes `chunk` rows in turn. It sees its own new results, and those of the sweep before for other rows.
/// So one chunk is the sequential method, and chunks of one row are the fixed-point sweeps of Chow and Patel (2015).
inline constexpr std::string_view ilu_source = R"(
    kernel void factor(long rows, long chunk, global const long* starts, global const long* columns, global const long* pivots,
                       global const value* a, global const value* old, global value* fresh) {
        const long first = get_global_id(0) * chunk;
        for (long row = first; row < min(rows, first + chunk); ++row) {
            const long end = starts[row + 1];
            for (long e = starts[row]; e < end; ++e) fresh[e] = a[e];
            for (long e = starts[row]; e < pivots[row]; ++e) {
                const long k = columns[e];
                global const value* upper = k < first ? old : fresh;
                const value factor = fresh[e] = over(fresh[e], upper[pivots[k]]);
                for (long f = pivots[k] + 1, to = e + 1; f < starts[k + 1] && to < end; ++f) {
                    for (long high = end; to < high;) {
                        const long middle = (to + high) >> 1;
                        if (columns[middle] < columns[f]) to = middle + 1;
                        else high = middle;
                    }
                    if (to < end && columns[to] == columns[f]) fresh[to] -= times(factor, upper[f]);
                }
            }
        }
    }

    kernel void substitute(long rows, long chunk, int is_upper, global const long* starts, global const long* columns,
                           global const long* pivots, global const value* factors, global const value* b,
                           global const value* old, global value* fresh) {
        const long first = get_global_id(0) * chunk, last = min(rows, first + chunk);
        for (long turn = first; turn < last; ++turn) {
            const long row = is_upper ? first + last - 1 - turn : turn, pivot = pivots[row];
            value rest = b[row];
            for (long e = is_upper ? pivot + 1 : starts[row], end = is_upper ? starts[row + 1] : pivot; e < end; ++e) {
                const long k = columns[e];
                rest -= times(factors[e], k >= first && k < last ? fresh[k] : old[k]);
            }
            fresh[row] = is_upper ? over(rest, factors[pivot]) : rest;
        }
    })";

/// The incomplete factors of one part's own block. Where rows depend on each other over too long a way for sweeps, one
/// work-item takes them all, as on a CPU.
template <class T, class I = std::int64_t> class block_factors {
public:
    /// Throws `invalid_argument` for a zero pivot.
    block_factors(const local_rows<T, I>& whole, std::size_t first_row)
        : lu_(kept_entries(whole, whole.columns < as_index(whole.rows()))), pivots_(lu_.starts.context(), rows(), -1),
          substitute_(lu_.starts.context(), type_of<T>, ilu_source, "substitute") {
        const auto refuse = [&](const auto& is_bad, const char* cause) {
            if (const I row = evaluate_tree(first_where(is_bad)); row != nowhere)
                fail<invalid_argument>({"ilu0 has ", cause, " in row ", as_index(first_row) + row});
        };
        const vector<I> row = owners_of(lu_.starts, lu_.columns.size());
        fusel::permute(pivots_, fusel::where(lu_.columns == row, row, constant<-1>), boundary::zero) = element_index();
        refuse(pivots_ < 0, "a zero pivot: there is no diagonal entry");
        factor();
        const auto pivot = picked(lu_.values, pivots_);
        refuse(pivot == 0 || !fusel::isfinite(pivot), "a zero pivot, or one that is not finite,");
        for (const int is_upper : {0, 1}) measure_sweeps(is_upper);
    }

    /// Takes the fewest sweeps whose error is within `tolerance`.
    void allow(double tolerance) {
        const auto enough =
            std::find_if(errors_.begin(), errors_.end(), [&](double error) { return error <= tolerance; });
        sweeps_ = enough == errors_.end() ? 0 : static_cast<std::size_t>(enough - errors_.begin()) + 1;
    }

    [[nodiscard]] vector<T> solve(const vector<T>& b) const { return substitute(1, substitute(0, b)); }

private:
    static constexpr double rounding = 64 * std::numeric_limits<real_t<T>>::epsilon();

    local_rows<T, I> lu_;
    vector<I> pivots_;
    row_kernel substitute_;
    std::vector<double> errors_; // of the substitutions, after each sweep
    std::size_t sweeps_ = 0;     // 0 for the sequential method

    [[nodiscard]] std::size_t rows() const { return lu_.rows(); }

    [[nodiscard]] std::size_t most_sweeps() const {
        return traits_of(pivots_.context()).gpu_schedule ? std::clamp<std::size_t>(rows() / 8, 32, 4096) : 0;
    }

    void check_sequential() const {
        if (const std::size_t most = traits_of(pivots_.context()).most_iterations;
            most != 0 && lu_.columns.size() > most / 16)
            fail<unsupported>({"the driver limits loops to ", most, " iterations, which is too few for ilu0"});
    }

    void factor() {
        const row_kernel sweep(pivots_.context(), type_of<T>, ilu_source, "factor");
        const vector<T> a = lu_.values;
        vector<T> old = a;
        const auto run = [&](std::size_t chunk) {
            old.swap(lu_.values);
            sweep(rows() / chunk, as_index(rows()), as_index(chunk), lu_.starts, lu_.columns, pivots_, a, old,
                  lu_.values);
        };
        for (std::size_t k = 0; k < most_sweeps(); ++k) {
            run(1);
            if (fusel::all_of(fusel::abs(lu_.values - old) <= rounding * fusel::abs(old))) return;
        }
        check_sequential();
        run(rows());
    }

    void sweep(int is_upper, std::size_t chunk, const vector<T>& b, vector<T>& old, vector<T>& x) const {
        old.swap(x);
        substitute_(rows() / chunk, as_index(rows()), as_index(chunk), is_upper, lu_.starts, lu_.columns, pivots_,
                    lu_.values, b, old, x);
    }

    /// From a first iterate near 1, the change of the next sweep is the residual of this one.
    void measure_sweeps(int is_upper) {
        vector<T> b = 1 - fusel::random_uniform<real_t<T>>(1, positions_of(pivots_)) / 2, x(b.context(), rows()),
                  old = x;
        if (is_upper != 0) b *= picked(lu_.values, pivots_);
        sweep(is_upper, 1, b, old, x);
        for (std::size_t k = 0; k < most_sweeps(); ++k) {
            sweep(is_upper, 1, b, old, x);
            const double change = fusel::norm_inf(x - old),
                         error = is_finite(change) ? change : std::numeric_limits<double>::max();
            errors_.resize(std::max(errors_.size(), k + 1));
            errors_[k] = std::max(errors_[k], error);
            if (error <= rounding) break;
        }
    }

    [[nodiscard]] vector<T> substitute(int is_upper, const vector<T>& b) const {
        vector<T> x(b.context(), rows()), old(b.context(), rows(), uninitialized);
        if (sweeps_ == 0) {
            check_sequential();
            sweep(is_upper, rows(), b, old, x);
        }
        for (std::size_t k = 0; k < sweeps_; ++k) sweep(is_upper, 1, b, old, x);
        return x;
    }
};

} // namespace detail

/// A preconditioner: the LU factors of a square matrix, with no fill. Each part factorises its own block.
template <floating_element T> class ilu0 {
public:
    /// From the matrix as it is now. Waits. Throws `size_mismatch`, or `invalid_argument` for a zero pivot.
    explicit ilu0(const sparse_matrix<T>& a)
        : context_(a.context()), cuts_(context_.partition(a.rows())), blocks_(context_.size()) {
        using namespace detail;
        if (a.rows() != a.cols()) fail<size_mismatch>({"ilu0 needs a square matrix, not ", a.rows(), " x ", a.cols()});
        if (a.rows() == 0) return;
        const rows_by_part<T> parts = local_rows_of<T>(values_of(a));
        for_own_parts(context_, [&](std::size_t d) {
            if (parts[d].rows() > 0) blocks_[d].emplace(parts[d], cuts_[d]).allow(coarsest);
        });
        // The substitutions need only be more exact than the factors are. Those may be exact.
        const vector<T> x = fusel::random_uniform<real_t<T>>(2, iota(context_, a.rows()));
        for (double tolerance = coarsest, last = 1; tolerance < last / 2;) {
            const double error = fusel::norm_inf((*this)(a * x) - x);
            last =
                std::exchange(tolerance, std::clamp<double>(is_finite(error) ? error / 50 : 0,
                                                            64 * std::numeric_limits<real_t<T>>::epsilon(), tolerance));
            for (auto& block : blocks_)
                if (block) block->allow(tolerance);
        }
    }

    /// On one process it does not wait. Throws `size_mismatch`.
    template <vector_expression E>
        requires detail::converts_to<value_t<E>, T>
    [[nodiscard]] vector<T> operator()(const E& r) const {
        vector<T> b(context_, cuts_.back(), uninitialized);
        detail::assign(detail::as_tree(b), detail::borrow_tree(r));
        return detail::vector_by_part<T>(context_, [&](std::size_t d) {
            return blocks_[d] ? blocks_[d]->solve(detail::part_of(b, d)) : vector<T>();
        });
    }

private:
    static constexpr double coarsest = 0.02;

    context context_;
    std::vector<std::size_t> cuts_;
    std::vector<std::optional<detail::block_factors<T>>> blocks_;
};

} // namespace fusel

#include <fusel/base/pop_macros.inc>
