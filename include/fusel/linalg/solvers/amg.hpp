#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/floating.hpp>
#include <fusel/exec/fuse.hpp>
#include <fusel/linalg/multigrid/coarse_inverse.hpp>
#include <fusel/linalg/multigrid/prolongation.hpp>
#include <fusel/linalg/multigrid/scaling.hpp>
#include <fusel/linalg/prod.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <optional>
#include <ostream>
#include <utility>
#include <vector>

namespace fusel {

template <floating_element T> struct amg_options {
    /// An entry is a strong coupling from this share of its row's strongest on.
    double threshold = 0.3;
    std::size_t smoothing_steps = 1; ///< before the coarse correction, and after it; coarse levels take two more
    std::size_t coarse_size = 300;   ///< a level of at most this many unknowns, up to 4,096, is inverted
    std::size_t block_size = 1;      ///< the unknowns of one node, which are neighbours and stay together
    /// Its columns are the vectors that the matrix nearly takes to zero, such as the motions of a rigid body. Without
    /// it, they are a constant in each unknown of a block.
    matrix<T> near_null{};
};

/// A preconditioner: one V-cycle of algebraic multigrid by smoothed aggregation. It is Hermitian and definite if the
/// matrix is. `amg<float>(a)` keeps its levels in `float`, whatever `a` has. Unknowns and equations may differ in their
/// units.
template <floating_element T> class amg {
    using index = std::conditional_t<floating_element<T>, std::int64_t, T>; // as `I` in entries.hpp

public:
    /// From the matrix as it is now. Waits. Throws `size_mismatch` or `invalid_argument`.
    template <detail::converts_to<T> U>
    explicit amg(const sparse_matrix<U>& a, amg_options<T> options = {}) : options_(std::move(options)) {
        using detail::fail;
        const amg_options<T>& o = options_;
        if (a.rows() != a.cols()) fail<size_mismatch>({"amg needs a square matrix, not ", a.rows(), " x ", a.cols()});
        const bool has_bad_threshold = detail::is_nan(o.threshold) || o.threshold < 0 || o.threshold > 1;
        if (has_bad_threshold || o.smoothing_steps == 0 || o.coarse_size > 4096)
            fail<invalid_argument>(
                {"amg needs a threshold from 0 to 1, a smoothing step, and a coarse_size of at most 4096"});
        if (o.block_size == 0 || a.rows() % o.block_size != 0)
            fail<invalid_argument>({a.rows(), " unknowns are no whole blocks of ", o.block_size});
        if (!o.near_null.empty() && o.near_null.rows() != a.rows())
            fail<size_mismatch>(
                {"the near-null vectors have ", o.near_null.rows(), " rows, and the matrix ", a.rows()});
        set_up(sparse_matrix<T>(a));
    }

    /// Takes new values of a matrix of the same size, and keeps the aggregates. Waits. Throws `size_mismatch`.
    template <detail::converts_to<T> U> void update(const sparse_matrix<U>& a) {
        if (a.rows() != unknowns(0) || a.cols() != unknowns(0))
            detail::fail<size_mismatch>(
                {"amg has ", unknowns(0), " unknowns, and cannot take a matrix of ", a.rows(), " x ", a.cols()});
        set_up(sparse_matrix<T>(a));
    }

    /// One cycle from zero. It does not wait. Throws `size_mismatch`.
    template <vector_expression E>
        requires detail::converts_to<value_t<E>, T>
    [[nodiscard]] vector<T> operator()(const E& r) const {
        return fusel::fuse(hierarchy_.levels[0].a.context(), [&]() -> vector<T> {
            if (const auto& scaling = hierarchy_.scaling; !scaling.empty())
                return scaling.columns * cycle(hierarchy_, 0, vector<T>(scaling.rows * r));
            if constexpr (std::derived_from<E, vector<T>>)
                return cycle(hierarchy_, 0, r);
            else
                return cycle(hierarchy_, 0, vector<T>(r));
        });
    }

    [[nodiscard]] std::size_t levels() const { return hierarchy_.levels.size(); }

    /// A line for each level.
    friend std::ostream& operator<<(std::ostream& out, const amg& m) {
        for (std::size_t k = 0; k < m.levels(); ++k) {
            out << "level " << k << ": " << m.unknowns(k) << " unknowns, " << m.hierarchy_.levels[k].a.nonzeros()
                << " entries";
            if (k + 1 == m.levels()) out << (m.hierarchy_.inverse.empty() ? ", smoothed" : ", inverted");
            out << '\n';
        }
        return out;
    }

private:
    struct level {
        sparse_matrix<T> a, prolongation{}, restriction{};
        vector<T> weights{}; ///< of Jacobi's method, for which no eigenvalue exceeds 1
        detail::aggregates<index> found{};
    };

    struct hierarchy {
        detail::matrix_scaling<T> scaling{}; ///< the first level holds the user's matrix times these factors
        std::vector<level> levels{};
        matrix<T> inverse{}; ///< of the last level, unless that is only smoothed
    };

    /// A level that has its weights, and what is needed to make the next.
    struct begun_level {
        level own{};
        detail::rows_by_part<T> rows{}, graph{}, steps{}; ///< all entries, the strong ones, and a step of the smoother
    };

    static constexpr std::size_t any_depth = std::numeric_limits<std::size_t>::max();

    /// What is costly to find out about a matrix that is not Hermitian. It holds while the matrix resembles the sample.
    struct unsymmetric_choices {
        detail::matrix_sample<T> sample;
        vector<real_t<T>> row_factors;
        std::size_t most_levels = any_depth; ///< with more, the cycle diverges
    };

    amg_options<T> options_;
    hierarchy hierarchy_;
    std::optional<unsymmetric_choices> choices_;

    [[nodiscard]] std::size_t unknowns(std::size_t k) const { return hierarchy_.levels[k].a.rows(); }

    /// The near-null vectors of `a`, which is the user's matrix times the factors of `scaling`.
    [[nodiscard]] detail::near_null_space<T> given_space(const sparse_matrix<T>& a,
                                                         const detail::matrix_scaling<T>& scaling) const {
        detail::near_null_space<T> space;
        for (std::size_t c = 0; c < options_.near_null.cols(); ++c) space.emplace_back(options_.near_null.col(c));
        if (!scaling.empty())
            for (vector<T>& given : space) given /= scaling.columns;
        if (space.empty() && options_.block_size > 1)
            for (std::size_t c = 0; c < options_.block_size; ++c)
                space.emplace_back(iota(a.context(), a.rows()) % options_.block_size == c);
        return space;
    }

    void set_up(const sparse_matrix<T>& a) {
        begun_level first = begin_level(a);
        if (a.rows() <= options_.coarse_size) {
            hierarchy_ = build(std::move(first), {}, any_depth);
            return;
        }
        const detail::matrix_properties properties = detail::properties_of(a, first.own.weights);
        const vector<real_t<T>> column_factors = detail::column_factors_of(a, properties);
        if (properties.is_hermitian)
            hierarchy_ = build(std::move(first), detail::scaling_from<T>(column_factors, column_factors), any_depth);
        else
            set_up_unsymmetric(std::move(first), column_factors);
    }

    void set_up_unsymmetric(begun_level first, const vector<real_t<T>>& column_factors) {
        detail::matrix_sample<T> sample(first.own.a, first.own.weights);
        const auto build_with = [&](const unsymmetric_choices& choices) {
            hierarchy made = build(std::move(first), detail::scaling_from<T>(choices.row_factors, column_factors),
                                   choices.most_levels);
            reweigh_undominated_rows(made.levels[0]);
            return made;
        };
        if (choices_ && choices_->sample.resembles(sample)) {
            hierarchy_ = build_with(*choices_);
            return;
        }
        unsymmetric_choices choices{.sample = std::move(sample), .row_factors = detail::row_factors_of(first.own.a)};
        hierarchy made = build_with(choices);
        const std::size_t all_levels = made.levels.size();
        drop_harmful_levels(made);
        if (made.levels.size() < all_levels) choices.most_levels = made.levels.size();
        hierarchy_ = std::move(made);
        choices_ = std::move(choices);
    }

    /// The levels of the matrix of `next`, times the factors of `scaling`. It takes over any aggregates that there are.
    [[nodiscard]] hierarchy build(begun_level next, detail::matrix_scaling<T> scaling, std::size_t most_levels) const {
        const auto go_on_with = [&](sparse_matrix<T> a) {
            next = begun_level(); // frees its memory first
            next = begin_level(std::move(a));
        };
        if (!scaling.empty()) go_on_with(detail::scaled_by(next.own.a, scaling.rows, scaling.columns));
        detail::near_null_space<T> space = given_space(next.own.a, scaling);
        hierarchy made{std::move(scaling)};
        for (std::size_t k = 0;; ++k) {
            if (k < levels())
                next.own.found = {detail::shared(hierarchy_.levels[k].found.labels), hierarchy_.levels[k].found.count};
            const bool is_last = next.own.a.rows() <= options_.coarse_size || k + 1 == most_levels;
            sparse_matrix<T> coarse = is_last ? sparse_matrix<T>() : coarsen(next, k, space);
            made.levels.push_back(std::move(next.own));
            if (coarse.rows() == 0) break;
            go_on_with(std::move(coarse));
        }
        const sparse_matrix<T>& last = made.levels.back().a;
        if (last.rows() > 0 && last.rows() <= options_.coarse_size) made.inverse = detail::coarse_inverse(last);
        return made;
    }

    /// A row's weight is the inverse of its size, which all but stops the smoother in a row that is far from diagonally
    /// dominant. Such a row gets the weight of an ordinary one with its diagonal entry.
    static void reweigh_undominated_rows(level& own) {
        const vector<T> diagonal = own.a.diagonal();
        const auto is_far_from_dominant = diagonal != 0 && 6 * fusel::abs(diagonal * own.weights) < 1;
        own.weights = fusel::where(is_far_from_dominant, 0.5 / diagonal, own.weights);
    }

    /// Where couplings run mostly one way, a coarse correction can amplify errors beyond what a solver can mend.
    /// Smoothing alone then does better.
    void drop_harmful_levels(hierarchy& made) const {
        while (made.levels.size() > 1 && diverges(made)) {
            made.levels.pop_back();
            made.levels.back().prolongation = made.levels.back().restriction = sparse_matrix<T>();
            made.inverse = matrix<T>();
        }
    }

    /// Whether a few cycles in a row make a residual far larger. Waits.
    [[nodiscard]] bool diverges(const hierarchy& made) const {
        constexpr int cycles = 8;
        constexpr double most_growth = 1000;
        const sparse_matrix<T>& a = made.levels[0].a;
        vector<T> r = a * vector<T>(fusel::random_uniform<real_t<T>>(1, iota(a.context(), a.rows())));
        const double before = fusel::norm_2(r);
        for (int k = 0; k < cycles; ++k) r -= a * cycle(made, 0, r);
        const double after = fusel::norm_2(r);
        return !detail::is_finite(after) || after > most_growth * before;
    }

    /// A level that is small enough to invert gets only its matrix.
    [[nodiscard]] begun_level begin_level(sparse_matrix<T> a) const {
        using namespace detail;
        begun_level begun{.own = {std::move(a)}};
        auto& own = begun.own;
        if (own.a.rows() <= options_.coarse_size) return begun;
        const context ctx = own.a.context();
        const bool has_near_null_space = !options_.near_null.empty() || options_.block_size > 1;
        begun.rows = local_rows_of<T>(storage_of(own.a));
        begun.graph.resize(ctx.size());
        begun.steps.resize(ctx.size());
        own.weights = vector_by_part<T>(ctx, [&](std::size_t d) -> vector<T> {
            const local_rows<T>& rows = begun.rows[d];
            const index longest = row_length_bound(rows);
            const couplings<T> coupled(rows, longest, options_.threshold);
            begun.graph[d] = kept_entries(rows, coupled.strong);
            begun.steps[d] = has_near_null_space ? rows : begun.graph[d];
            make_jacobi_step(begun.steps[d], longest, row_sums(rows.starts, longest, rows.values), coupled.phase);
            return fusel::where(coupled.size > 0, 1 / (coupled.size * coupled.phase), 0);
        });
        return begun;
    }

    /// Completes level `k`, and returns the next one's matrix; an empty one if that would not be much smaller.
    sparse_matrix<T> coarsen(begun_level& begun, std::size_t k, detail::near_null_space<T>& space) const {
        using namespace detail;
        auto& [own, rows, graph, steps] = begun;
        const context ctx = own.a.context();
        const sparse_pattern& pattern = *pattern_of(storage_of(own.a));
        const double threshold = options_.threshold;
        const std::size_t block = k == 0 ? options_.block_size : std::max<std::size_t>(space.size(), 1);
        if (own.found.labels.empty())
            own.found = block == 1 ? aggregate(pattern, graph) : aggregate_blocks(own.a, block, threshold);
        graph.clear();
        const std::size_t coarse = own.found.count * std::max<std::size_t>(space.size(), 1);
        const bool is_smaller_by_a_fifth = coarse <= own.a.rows() - own.a.rows() / 5;
        if (coarse == 0 || !is_smaller_by_a_fifth) return {};

        rows_by_part<T> smoothed =
            multiply(pattern, std::exchange(steps, {}), tentative_rows(own.found, space), coarse);
        own.prolongation = sparse_matrix<T>(store_rows(ctx, {own.a.rows(), coarse}, smoothed));
        own.restriction = fusel::conj(transpose(own.prolongation));
        const storage& restriction = storage_of(own.restriction);
        return sparse_matrix<T>(store_rows(ctx, {coarse, coarse},
                                           multiply(*pattern_of(restriction), local_rows_of<T>(restriction),
                                                    multiply(pattern, rows, std::move(smoothed), coarse), coarse)));
    }

    /// The steps of Jacobi's method multiply to Chebyshev's polynomial of the fourth kind. Up to three are
    /// fitted to the eigenvalues below 0.9, as few lie higher, and still damp those; more would not.
    static double step_length(std::size_t step, std::size_t steps) {
        const double root =
            std::sin(std::numbers::pi * static_cast<double>(steps - step) / static_cast<double>(2 * steps + 1));
        return 1 / ((steps <= 3 ? 0.9 : 1) * root * root);
    }

    [[nodiscard]] vector<T> cycle(const hierarchy& made, std::size_t k, const vector<T>& b) const {
        const level& own = made.levels[k];
        if (own.weights.empty())
            return own.a.rows() > 0 ? vector<T>(fusel::prod(made.inverse, b)) : vector<T>(own.a * b);
        const std::size_t steps = options_.smoothing_steps + (k == 0 ? 0 : 2);
        vector<T> x = step_length(0, steps) * own.weights * b;
        const auto smooth = [&](std::size_t step) { x += step_length(step, steps) * own.weights * (b - own.a * x); };
        for (std::size_t step = 1; step < steps; ++step) smooth(step);
        if (k + 1 < made.levels.size())
            x += own.prolongation * cycle(made, k + 1, own.restriction * vector<T>(b - own.a * x));
        for (std::size_t step = 0; step < steps; ++step) smooth(step);
        return x;
    }
};

template <class U> amg(const sparse_matrix<U>&, std::type_identity_t<amg_options<U>> = {}) -> amg<U>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
