#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/random.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/linalg/solvers/ilu0_kernels.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace fusel {
namespace detail {

/// The incomplete factors of one part's own block. A GPU finds and applies them by sweeps. It takes the sequential
/// form, as a CPU does, if a row is too long for one work-item, or if rows depend on each other over too long a way.
template <class T, class I = std::int64_t> class block_factors {
public:
    /// Throws `invalid_argument` for a zero pivot.
    block_factors(const local_rows<T, I>& whole, std::size_t first_row)
        : lu_(kept_entries(whole, whole.columns < as_index(whole.rows()))), pivots_(lu_.starts.context(), rows(), -1) {
        const auto refuse = [&](const auto& is_bad, const char* cause) {
            if (const I row = evaluate_tree(first_where(is_bad)); row != nowhere)
                fail<invalid_argument>({"ilu0 has ", cause, " in row ", as_index(first_row) + row});
        };
        const vector<I> row = owners_of(lu_.starts, entries());
        fusel::permute(pivots_, fusel::where(lu_.columns == row, row, constant<-1>), boundary::zero) = element_index();
        refuse(pivots_ < 0, "a zero pivot: there is no diagonal entry");
        factor(row);
        const auto pivot = picked(lu_.values, pivots_);
        refuse(pivot == 0 || !fusel::isfinite(pivot), "a zero pivot, or one that is not finite,");
        if (most_sweeps_ == 0) return;
        for (const ilu_triangle side : {lower, upper}) measure_sweeps(side);
    }

    /// Takes the fewest sweeps whose error is within `tolerance`.
    void allow(double tolerance) {
        const auto enough =
            std::find_if(errors_.begin(), errors_.end(), [&](double error) { return error <= tolerance; });
        sweeps_ = enough == errors_.end() ? 0 : static_cast<std::size_t>(enough - errors_.begin()) + 1;
    }

    [[nodiscard]] vector<T> solve(const vector<T>& b) const {
        return sweeps_ > 0 ? substitute_by_sweeps(upper, substitute_by_sweeps(lower, b)) : substitute_in_order(b);
    }

private:
    using enum ilu_triangle;

    static constexpr double rounding = 64 * std::numeric_limits<real_t<T>>::epsilon();

    // A step is an entry, or an update by one: a few dependent loads, which take a GPU's work-item about a microsecond.
    // A display's watchdog ends a launch after two seconds.
    static constexpr std::size_t range_steps = std::size_t{1} << 14U;    // of one launch of the sequential form
    static constexpr std::size_t most_row_steps = std::size_t{1} << 16U; // of one work-item in a sweep

    local_rows<T, I> lu_;
    vector<I> pivots_;
    std::vector<double> errors_;  // of the substitutions, after each sweep
    std::size_t most_sweeps_ = 0; // that are worth a try
    std::size_t sweeps_ = 0;      // 0 for the sequential form

    [[nodiscard]] std::size_t rows() const { return lu_.rows(); }
    [[nodiscard]] std::size_t entries() const { return lu_.columns.size(); }
    [[nodiscard]] const device_traits& device() const { return traits_of(lu_.starts.context()); }

    [[nodiscard]] ilu_arrays arrays() const {
        return {type_of<T>, &storage_of(lu_.starts), &storage_of(lu_.columns), &storage_of(pivots_),
                &storage_of(lu_.values)};
    }

    /// `steps`, or fewer if the driver would end a work-item's loops before that. A step may hold a binary search.
    [[nodiscard]] std::size_t within_loop_limit(std::size_t steps) const {
        return device().most_iterations == 0 ? steps : std::min(steps, device().most_iterations / 32);
    }

    [[nodiscard]] bool limits_launches() const { return device().gpu_schedule || device().most_iterations != 0; }

    /// About how many steps the factorisation takes before each entry, and in all. `row` is that of each entry.
    [[nodiscard]] vector<I> steps_before_entries(const vector<I>& row) const {
        const auto rest_of_own = picked(lu_.starts, row + 1) - element_index() - 1;
        const auto rest_of_earlier = picked(lu_.starts, lu_.columns + 1) - picked(pivots_, lu_.columns) - 1;
        return starts_of(vector<I>(1 + fusel::where(lu_.columns < row, fusel::min(rest_of_own, rest_of_earlier), 0)));
    }

    void factor(const vector<I>& row) {
        if (!limits_launches()) {
            factor_in_order({0, as_index(entries())});
            return;
        }
        const vector<I> before = steps_before_entries(row);
        const vector<I> before_rows = picked(before, lu_.starts);
        const bool suits_sweeps =
            device().gpu_schedule && place_at(fusel::max(lengths_of(before_rows))) <= within_loop_limit(most_row_steps);
        if (suits_sweeps) {
            most_sweeps_ = std::clamp<std::size_t>(rows() / 8, 32, 4096);
            if (factor_by_sweeps()) return;
        }
        const std::size_t most = within_loop_limit(range_steps);
        if (device().most_iterations != 0 && place_at(fusel::max(lengths_of(before))) > most)
            fail<unsupported>({"the driver limits loops to ", device().most_iterations,
                               " iterations, which is too few for ilu0 of rows this long"});
        const std::size_t ranges = (total_of(before) + most - 1) / most;
        index_list cuts = fusel::to_host(fusel::searchsorted(before, iota(before.context(), ranges) * as_index(most)));
        cuts.push_back(as_index(entries()));
        factor_in_order(cuts);
    }

    /// Returns whether the sweeps have settled. If not, the matrix is as it was.
    bool factor_by_sweeps() {
        vector<T> a = lu_.values;
        vector<T> old = a;
        for (std::size_t k = 0; k < most_sweeps_; ++k) {
            old.swap(lu_.values);
            factor_sweep(arrays(), storage_of(a), storage_of(old));
            if (fusel::all_of(fusel::abs(lu_.values - old) <= rounding * fusel::abs(old))) return true;
        }
        lu_.values.swap(a);
        return false;
    }

    /// One launch takes the entries between two cuts.
    void factor_in_order(const index_list& cuts) {
        for (std::size_t k = 0; k + 1 < cuts.size(); ++k)
            if (cuts[k] < cuts[k + 1]) factor_range(arrays(), place_at(cuts[k]), place_at(cuts[k + 1]));
    }

    /// Afterwards `x` is the last iterate, and `old` the one before it.
    void sweep(ilu_triangle side, const vector<T>& b, vector<T>& old, vector<T>& x, std::size_t count = 1) const {
        substitute_sweeps(arrays(), side, count, storage_of(b), storage_of(x), storage_of(old));
        if (count % 2 != 0) old.swap(x);
    }

    /// From a first iterate near 1, the change of the next sweep is the residual of this one.
    void measure_sweeps(ilu_triangle side) {
        vector<T> b = 1 - fusel::random_uniform<real_t<T>>(1, positions_of(pivots_)) / 2;
        if (side == upper) b *= picked(lu_.values, pivots_);
        vector<T> x(b.context(), rows()), old = x;
        sweep(side, b, old, x);
        for (std::size_t k = 0; k < most_sweeps_; ++k) {
            sweep(side, b, old, x);
            const double change = fusel::norm_inf(x - old);
            const double error = is_finite(change) ? change : std::numeric_limits<double>::max();
            errors_.resize(std::max(errors_.size(), k + 1));
            errors_[k] = std::max(errors_[k], error);
            if (error <= rounding) break;
        }
    }

    [[nodiscard]] vector<T> substitute_by_sweeps(ilu_triangle side, const vector<T>& b) const {
        vector<T> x(b.context(), rows()), old(b.context(), rows(), uninitialized);
        sweep(side, b, old, x, sweeps_);
        return x;
    }

    [[nodiscard]] vector<T> substitute_in_order(const vector<T>& b) const {
        const std::size_t most = limits_launches() ? within_loop_limit(range_steps) : entries();
        vector<T> x = b;
        substitute_ranges(arrays(), most, storage_of(x));
        return x;
    }
};

} // namespace detail

/// A preconditioner: the LU factors of a square matrix, with no fill. Each part factorises its own block, so the
/// reproducible mode refuses it with `unsupported`.
template <floating_element T> class ilu0 {
public:
    /// From the matrix as it is now. Waits. Throws `size_mismatch`, or `invalid_argument` for a zero pivot.
    explicit ilu0(const sparse_matrix<T>& a)
        : context_(a.context()), cuts_(context_.partition(a.rows())), blocks_(context_.size()) {
        using namespace detail;
        if (a.rows() != a.cols()) fail<size_mismatch>({"ilu0 needs a square matrix, not ", a.rows(), " x ", a.cols()});
        refuse_if_reproducible();
        if (a.rows() == 0) return;
        const rows_by_part<T> parts = local_rows_of<T>(storage_of(a));
        for_own_parts(context_, [&](std::size_t d) {
            if (parts[d].rows() > 0) blocks_[d].emplace(parts[d], cuts_[d]).allow(coarsest);
        });
        choose_sweeps(a);
    }

    /// On one process it does not wait. Throws `size_mismatch`.
    template <vector_expression E>
        requires detail::converts_to<value_t<E>, T>
    [[nodiscard]] vector<T> operator()(const E& r) const {
        refuse_if_reproducible();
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

    /// The substitutions need only be more exact than the factors are, but those may be exact. So this measures the
    /// error of both together and tightens the substitutions' tolerance, for as long as that more than halves it.
    /// Waits.
    void choose_sweeps(const sparse_matrix<T>& a) {
        constexpr double margin = 50; // by which the tolerance stays below the error
        constexpr double finest = 64 * std::numeric_limits<real_t<T>>::epsilon();
        const vector<T> x = fusel::random_uniform<real_t<T>>(2, iota(context_, a.rows()));
        double tolerance = coarsest, previous = 1;
        while (tolerance < previous / 2) {
            const double error = fusel::norm_inf((*this)(a * x) - x);
            const double wanted = detail::is_finite(error) ? error / margin : 0;
            previous = tolerance;
            tolerance = std::clamp(wanted, finest, previous);
            for (auto& block : blocks_)
                if (block) block->allow(tolerance);
        }
    }

    void refuse_if_reproducible() const {
        if (context_.reproducible())
            detail::fail<unsupported>(
                {"ilu0 factorises each device's own block, and so is not reproducible; use amg or jacobi"});
    }
};

} // namespace fusel

#include <fusel/base/pop_macros.inc>
