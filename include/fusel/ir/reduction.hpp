#pragma once

#include <fusel/ir/type.hpp>

#include <string_view>

namespace fusel::detail {

/// One kind of reduction, as OpenCL C that acts on an accumulator `a`.
///
/// Holes: `${T}` for the element type and `${P}` for one real lane of it, `${lowest}` and `${highest}` for its
/// extremes, `${greatest_finite}` for the greatest finite floating number, `${any}` to turn a comparison of `${T}` into
/// a condition, `${combine}` for the user's operator, `${state}` for the accumulator's type and `${add}` for the
/// function made of `add`.
struct reduction {
    std::string_view fields;      ///< the accumulator's members of type `${T}`, separated by spaces
    std::string_view start;       ///< makes the accumulator of no elements
    std::string_view add;         ///< takes in the element `x` at position `at`; positions rise
    std::string_view merge;       ///< takes in another accumulator `b`
    std::string_view result;      ///< an expression, which may use the statement's value `extra`
    std::string_view constants{}; ///< declarations that all of the above can see
    std::string_view functions{}; ///< definitions that they can call, whose names start with `${state}`
    std::string_view finish{};    ///< statements that come before `result`
    std::string_view changes{};   ///< a condition on `${x}` and `${value}`, without which `add` changes nothing
    std::string_view fold{};      ///< takes in the `${taken}` elements of `x` at once, where `add` cannot
    bool indexed = false;         ///< it has a member `long at` too, and so is never a vector
    /// `add` folds `x` with `${sum}` or `${max}`, and so may get several elements at once, as the type `${X}`.
    bool adds_vectors = false;
    bool additive = false;                 ///< each field is a sum, and `short_form` may add a few elements to them
    const reduction* short_form = nullptr; ///< a cheaper kind that is as good for a few dozen elements
    const reduction* exact_form = nullptr; ///< a kind whose result does not depend on the order of the elements
    /// If not 0, it has `long digits[]` too: `${digits}` for the sum of these powers of each real lane.
    std::size_t power = 0;
    bool composes = true;     ///< the reduction of its results for some rows is that of all their elements
    bool takes_count = false; ///< `extra` is the number of elements
    /// Its floating result changes with the order, and it has no `exact_form`: the reproducible mode refuses it.
    bool depends_on_order = false;
    std::string_view name{}; ///< as a printed graph shows it

    /// Whether its accumulator may have a vector in each field.
    [[nodiscard]] constexpr bool has_vector_form(type element) const {
        return !indexed && power == 0 && !is_complex(element);
    }
};

/// A kind of reduction under a name.
constexpr reduction named(std::string_view name, reduction kind) {
    kind.name = name;
    return kind;
}

} // namespace fusel::detail
