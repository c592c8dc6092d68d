#pragma once

#include <fusel/algorithm/signals.hpp>
#include <fusel/expr/views/shift.hpp>
#include <vexcl/vector.hpp>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace vex {

/// `x * S` is the sum of `w[j] * x[i + j - centre]`, where indices are clamped at the ends.
template <class T> class stencil {
public:
    using value_type = T;

    /// Throws `fusel::out_of_range` unless the centre is one of the weights.
    stencil(const std::vector<command_queue>& queues, const std::vector<T>& weights, std::size_t centre)
        : weights_(fusel_context(queues), weights), centre_(centre) {
        fusel::detail::check_index(centre, weights.size());
    }

    template <std::input_iterator I>
    stencil(const std::vector<command_queue>& queues, I first, I last, std::size_t centre)
        : stencil(queues, std::vector<T>(first, last), centre) {}

    template <fusel::array_expression E> friend auto operator*(const E& x, const stencil& s) {
        return fusel::detail::filter_with(
            x, s.weights_, [centre = s.centre_](std::size_t) { return centre; }, fusel::boundary::clamp);
    }
    template <fusel::array_expression E> friend auto operator*(const stencil& s, const E& x) { return x * s; }

    /// `y = alpha * (x * S)`, or `+=`.
    void apply(const vector<T>& x, vector<T>& y, T alpha = 1, bool append = false) const {
        if (append)
            y += alpha * (x * *this);
        else
            y = alpha * (x * *this);
    }

private:
    fusel::vector<T> weights_;
    std::size_t centre_;
};

/// A stencil whose `Impl::body()` reads `X[k]`, for `k` from `-Centre` to before `Width - Centre`.
template <class T, unsigned Width, unsigned Centre, class Impl> class StencilOperator { // NOLINT(*-identifier-naming)
    static_assert(Centre < Width, "a stencil's centre lies within its width");
    template <int> using tap = T;

public:
    using value_type = T;

    StencilOperator(const std::vector<command_queue>& /*queues*/) {} // NOLINT(*-crtp-constructor-accessibility)

    template <fusel::array_expression E> auto operator()(const E& x) const {
        return of(x, std::make_integer_sequence<int, int{Width}>{});
    }

private:
    template <class E, int... K> static auto of(const E& x, std::integer_sequence<int, K...> /*taps*/) {
        struct with_window : UserFunction<with_window, T(tap<K>...)> {
            static std::string body() {
                std::string taps;
                for (const std::string& name : detail::numbered_parameters(Width))
                    fusel::detail::append_item(taps, {name});
                return fusel::detail::concat({"const ", type_name<T>(), " window[] = {", taps, "}, *X = window + ",
                                              Centre, ";\n", std::string(Impl::body())});
            }
        };
        return with_window()(fusel::shift(x, K - int{Centre}, fusel::boundary::clamp)...);
    }
};

} // namespace vex

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define VEX_STENCIL_OPERATOR_TYPE(name, type, width, centre, text)                                                     \
    struct name : ::vex::StencilOperator<type, width, centre, name> {                                                  \
        name(const ::std::vector<::vex::command_queue>& vex_queues) : name::StencilOperator(vex_queues) {}             \
        static ::std::string body() { return text; }                                                                   \
    }
#define VEX_STENCIL_OPERATOR(name, type, width, centre, text, queues)                                                  \
    VEX_STENCIL_OPERATOR_TYPE(stencil_operator_##name, type, width, centre, text) const name(queues)
// NOLINTEND(bugprone-macro-parentheses)
