#pragma once

#include <fusel/expr/views/member.hpp>
#include <fusel/interop/fft.hpp>
#include <vexcl/vector.hpp>

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <ostream>
#include <vector>

namespace vex {
namespace fft {

enum direction : std::uint8_t { forward, inverse, none };

struct planner {
    /// The least length from `n` on that has no prime factor above 13, and so is fast.
    static std::size_t best_size(std::size_t n) {
        for (n = std::max<std::size_t>(n, 1);; ++n) {
            std::size_t rest = n;
            for (const std::size_t prime : {2U, 3U, 5U, 7U, 11U, 13U})
                while (rest % prime == 0) rest /= prime;
            if (rest == 1) return n;
        }
    }
};

/// What a transform does along each axis.
struct plan {
    std::vector<std::size_t> sizes;
    std::vector<direction> directions;
    profiler<>* profile = nullptr; ///< gets no intervals, since the steps of a transform are VkFFT's own

    /// Prints `FFT(3 none, 8 forward)`.
    friend std::ostream& operator<<(std::ostream& out, const plan& p) {
        constexpr std::array names{"forward", "inverse", "none"};
        out << "FFT(";
        for (std::size_t k = 0; k < p.sizes.size(); ++k)
            out << (k > 0 ? ", " : "") << p.sizes[k] << ' ' << names.at(p.directions[k]);
        return out << ')';
    }
};

} // namespace fft

namespace detail {

/// Complex numbers, as pairs of one of OpenCL's vector types.
template <class Pair, class Complex> struct pairs_leaf {
    using value_type = Pair;
    static constexpr fusel::detail::properties traits{.rank = 1};

    Complex numbers;

    fusel::detail::node_id lower(fusel::detail::statement& s) const {
        return s.chosen_member() == 0 ? fusel::detail::lower(fusel::real(numbers), s)
                                      : fusel::detail::lower(fusel::imag(numbers), s);
    }

    /// Has the transform write a vector of its size directly.
    bool store_in(fusel::vector<Pair>& target) const {
        if (target.size() != numbers.size()) return false;
        target.template reinterpret<typename Complex::value_type>() = numbers;
        return true;
    }
};

} // namespace detail

/// Transforms a row-major array along each axis in its own direction. A complex number is a `cl_float2` or a
/// `cl_double2`, a real `Out` keeps the real part, and an inverse divides by its length.
template <class In, class Out = In, class Planner = fft::planner> class FFT { // NOLINT(*-identifier-naming)
    using real = fusel::detail::lane_of<In>;
    using complex = std::complex<real>;
    using queues = std::vector<command_queue>;
    using lengths = std::vector<std::size_t>;
    using directions = std::vector<fft::direction>;

public:
    fft::plan plan;

    /// Throws `fusel::size_mismatch` unless each length has a direction.
    FFT(const queues& on, lengths sizes, directions ways, const Planner& /*planner*/ = {})
        : plan{std::move(sizes), std::move(ways)}, context_(fusel_context(on)) {
        check_plan();
    }

    FFT(const queues& on, const lengths& sizes, fft::direction way = fft::forward, const Planner& /*planner*/ = {})
        : FFT(on, sizes, directions(sizes.size(), way)) {}
    FFT(const queues& on, std::initializer_list<std::size_t> sizes, fft::direction way = fft::forward)
        : FFT(on, lengths(sizes), way) {}
    FFT(const queues& on, std::size_t n, fft::direction way = fft::forward, const Planner& /*planner*/ = {})
        : FFT(on, lengths{n}, way) {}

    /// On the queues of `current_context()`.
    FFT(const lengths& sizes, const directions& ways) : FFT(current_context(), sizes, ways) {}
    FFT(const lengths& sizes, fft::direction way = fft::forward) : FFT(current_context(), sizes, way) {}
    FFT(std::size_t n, fft::direction way = fft::forward) : FFT(current_context(), n, way) {}

    /// The expression of the transform. Throws `fusel::size_mismatch`.
    template <fusel::operand E> auto operator()(const E& e) const {
        using namespace fusel::detail;
        const auto numbers = compose<complex, 1>(
            [self = *this](statement& s, node_id given) { return self.add_to(s, given); }, as_complex(e));
        if constexpr (fusel::element<Out>)
            return fusel::cast<Out>(fusel::real(numbers));
        else
            return make_terminal(detail::pairs_leaf<Out, std::remove_const_t<decltype(numbers)>>{numbers});
    }

private:
    fusel::context context_;

    void check_plan() const {
        if (plan.sizes.size() != plan.directions.size())
            fusel::detail::fail<fusel::size_mismatch>(
                {"a transform has ", plan.sizes.size(), " lengths and ", plan.directions.size(), " directions"});
    }

    /// Whether all axes go in one direction, and are few enough for VkFFT to take them together.
    [[nodiscard]] bool is_one_transform() const {
        constexpr std::size_t most_axes = 3;
        if (plan.sizes.empty() || plan.sizes.size() > most_axes) return false;
        const fft::direction first = plan.directions[0];
        return first != fft::none && plan.directions == directions(plan.sizes.size(), first);
    }

    template <class E> static auto as_complex(const E& e) {
        using namespace fusel::detail;
        if constexpr (fusel::element<In>)
            return fusel::cast<complex>(as_tree(e));
        else if constexpr (std::derived_from<E, fusel::vector<In>>)
            return static_cast<const fusel::vector<In>&>(e).template reinterpret<complex>();
        else
            return apply<make_complex>(fusel::component<0>(fusel::cast<In>(as_tree(e))),
                                       fusel::component<1>(fusel::cast<In>(as_tree(e))));
    }

    fusel::detail::node_id add_to(fusel::detail::statement& s, fusel::detail::node_id values) const {
        using namespace fusel::detail;
        check_plan(); // it is public, and may have changed
        if (s.ctx == nullptr) s.join(&state_of(context_));
        const std::size_t count =
            std::accumulate(plan.sizes.begin(), plan.sizes.end(), std::size_t{1}, std::multiplies());
        values = s.reshape(detail::with_size(s, values, count), shape::line(count));
        if (count == 0) return values;
        if (is_one_transform()) {
            shape size;
            for (const std::size_t n : plan.sizes) size.add_axis(n);
            return s.flatten(add_transform(s, s.reshape(values, size), no_axis, plan.directions[0] == fft::inverse));
        }
        for (std::size_t k = 0, before = 1; k < plan.sizes.size(); before *= plan.sizes[k++]) {
            if (plan.directions[k] == fft::none) continue;
            shape size{2, {before, plan.sizes[k]}};
            if (size.count() < count) size.add_axis(count / size.count());
            values = add_transform(s, s.reshape(values, size), 1, plan.directions[k] == fft::inverse);
        }
        return s.flatten(values);
    }
};

} // namespace vex
