#pragma once

#include <fusel/expr/aggregate.hpp>
#include <fusel/ir/builtin.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace fusel::detail {

/// What is known of an expression at compile time, besides its element type.
struct properties {
    std::size_t rank = 0;
    std::size_t components = 0; ///< of a multivector; 0 fits any number
    bool weak = false;          ///< it is made of host scalars, and takes the precision of what it meets
    bool symbolic = false;      ///< it belongs to a function that is being traced
    bool valid = true;
    bool adopts_rank = false; ///< it is made of positions, and takes the rank of what it meets

    /// The properties of an operation on both. Whether that is weak is for the operation to say.
    friend constexpr properties operator|(properties a, properties b) {
        const auto fit = [](std::size_t x, std::size_t y) { return x == 0 || y == 0 || x == y; };
        const bool rank_is_fixed = (!a.adopts_rank && a.rank != 0) || (!b.adopts_rank && b.rank != 0);
        if (a.adopts_rank && rank_is_fixed) a.rank = 0;
        if (b.adopts_rank && rank_is_fixed) b.rank = 0;
        properties both{std::max(a.rank, b.rank), std::max(a.components, b.components), false,
                        a.symbolic || b.symbolic};
        both.valid = a.valid && b.valid && fit(a.rank, b.rank) && fit(a.components, b.components) &&
                     (!both.symbolic || both.rank + both.components == 0);
        both.adopts_rank = (a.adopts_rank || b.adopts_rank) && !rank_is_fixed;
        return both;
    }
};

/// An operand, as far as types go.
template <class T, bool Weak> struct typed {
    using whole = T;
    using value_type = std::conditional_t<user_struct<T>, int, computed<lane_of<T>>>; ///< of a lane
    static constexpr bool weak = Weak;
};

/// `T`, in single precision if `Narrow`.
template <class T, bool Narrow>
using single_if = with_lanes<
    T, std::conditional_t<Narrow && floating_element<lane_of<T>>,
                          std::conditional_t<complex_element<lane_of<T>>, std::complex<float>, float>, lane_of<T>>>;

/// The precision that the host scalars among these operands take: that of the floating others, or `void`.
template <class... Operand>
using precision_of = std::conditional_t<
    ((!Operand::weak && std::same_as<real_of<typename Operand::value_type>, double>) || ...), double,
    std::conditional_t<((!Operand::weak && floating_element<typename Operand::value_type>) || ...), float, void>>;

/// The real type that an operand brings to an operation of that precision.
template <class Operand, class Precision>
using brought =
    std::conditional_t<Operand::weak && !std::is_void_v<Precision>, Precision, real_of<typename Operand::value_type>>;

template <class T> using promoted = decltype(+std::declval<T>());
template <class T>
using as_floating = with_lanes<T, std::conditional_t<std::integral<lane_of<T>>, double, computed<lane_of<T>>>>;

template <operand_rule Rule, class First, class... Real> auto shared_real() {
    using common = std::common_type_t<First, Real...>;
    if constexpr (Rule == operand_rule::promoted)
        return promoted<common>{};
    else if constexpr (Rule == operand_rule::first)
        return std::conditional_t<std::integral<common>, promoted<First>, common>{};
    else if constexpr (Rule == operand_rule::floating)
        return std::common_type_t<as_floating<First>, as_floating<Real>...>{};
    else if constexpr (Rule == operand_rule::single)
        return float{};
    else if constexpr (Rule == operand_rule::word)
        return std::conditional_t<std::integral<common>,
                                  std::conditional_t<std::is_signed_v<promoted<common>>, int, unsigned>, common>{};
    else
        return common{};
}

/// What decides whether an integer operand can make a result negative.
struct operand_sign {
    bool is_signed;
    bool is_host_scalar;
};

/// Whether a built-in can have a negative result, though the common type of its operands is unsigned. A signed host
/// scalar, as in `where(c, unsigned_values, 0)`, does not make a choice or a quotient signed.
constexpr bool may_be_negative(sign_rule rule, std::initializer_list<operand_sign> operands) {
    bool any_signed = false, any_signed_array = false, any_array = false;
    for (const operand_sign& one : operands) {
        any_signed = any_signed || one.is_signed;
        any_signed_array = any_signed_array || (one.is_signed && !one.is_host_scalar);
        any_array = any_array || !one.is_host_scalar;
    }
    const operand_sign* listed = operands.begin();
    switch (rule) {
    case sign_rule::takes_least: return any_signed;
    case sign_rule::clamps: return (listed[0].is_signed && listed[1].is_signed) || listed[2].is_signed;
    case sign_rule::selects:
    case sign_rule::takes_modulus:
    case sign_rule::divides_down: return any_array ? any_signed_array : any_signed;
    default: return false;
    }
}

/// The operands' common type, or a signed one in its place where the result may be negative.
template <sign_rule Rule, class Common, bool MayBeNegative> auto holding_sign() {
    if constexpr (!MayBeNegative || !std::unsigned_integral<Common>)
        return Common{};
    else if constexpr (Rule == sign_rule::takes_least || Rule == sign_rule::clamps)
        return std::make_signed_t<Common>{};
    else
        return std::int64_t{};
}

template <class T> struct unsigned_version {
    using result = T;
};
template <std::integral T>
    requires(!std::same_as<T, bool>)
struct unsigned_version<T> {
    using result = std::make_unsigned_t<T>;
};

template <result_rule Rule, class Shared> auto result_of_rule() {
    if constexpr (Rule == result_rule::boolean)
        return bool{};
    else if constexpr (Rule == result_rule::real)
        return real_of<Shared>{};
    else if constexpr (Rule == result_rule::complex)
        return std::complex<real_of<Shared>>{};
    else if constexpr (Rule == result_rule::integer)
        return int{};
    else if constexpr (Rule == result_rule::unsigned_same)
        return typename unsigned_version<Shared>::result{};
    else if constexpr (Rule == result_rule::floating)
        return std::conditional_t<sizeof(Shared) == 4, float, double>{};
    else if constexpr (Rule == result_rule::twice_as_wide) {
        using wide = std::conditional_t<sizeof(Shared) == 1, std::int16_t,
                                        std::conditional_t<sizeof(Shared) == 2, std::int32_t, std::int64_t>>;
        return std::conditional_t<std::is_signed_v<Shared>, wide, std::make_unsigned_t<wide>>{};
    } else
        return Shared{};
}

/// The first type that is not `void`.
template <class... T> struct first_given {
    using result = bool;
};
template <class T, class... Rest> struct first_given<T, Rest...> {
    using result = std::conditional_t<std::is_void_v<T>, typename first_given<Rest...>::result, T>;
};

/// The type that has the lanes `R` and the shape of the operands, and whether they agree on that.
template <class R, bool Chooses, class... T> struct shaped {
    using result = R;
    static constexpr bool valid = true;
};

template <class R, bool Chooses, class... T>
    requires(!element<T> || ...)
struct shaped<R, Chooses, T...> {
    using first = typename first_given<std::conditional_t<element<T>, void, T>...>::result;
    using result = std::conditional_t<user_struct<first>, first, with_lanes<first, R>>;
    static constexpr bool valid = user_struct<first> ? Chooses && (0 + ... + int{std::same_as<T, first>}) == 2
                                                     : ((element<T> || same_lanes<T, first>) && ...);
};

/// Whether a built-in has code for operands of this kind.
constexpr bool is_defined_on(const builtin& row, bool is_complex, bool is_integer) {
    if (is_complex) return !row.complex.empty();
    return !(is_integer ? row.integer : row.floating).empty();
}

template <const builtin& Row, class Places, class... Operand> struct typing_at;

/// The types in a built-in's application to `typed` operands.
template <const builtin& Row, std::size_t... K, class... Operand>
struct typing_at<Row, std::index_sequence<K...>, Operand...> {
private:
    static constexpr bool shares(std::size_t k) { return Row.signature[k] == 'x' || Row.signature[k] == 's'; }
    static constexpr bool any_strong = ((shares(K) && !Operand::weak) || ...);

    /// An integer from the host, such as the 1 in `rotate(bytes, 1)`, must not widen a function of the device's own.
    template <class O>
    static constexpr bool must_not_widen =
        Row.operands == operand_rule::device && any_strong && O::weak && std::integral<typename O::value_type>;
    template <std::size_t Place, class O> static constexpr bool decides_type = shares(Place) && !must_not_widen<O>;

    // An operand that does not decide the shared type stands in as the first one that does.
    using precision = precision_of<std::conditional_t<shares(K), Operand, typed<bool, true>>...>;
    using first_deciding_type = typename first_given<
        std::conditional_t<decides_type<K, Operand>, brought<Operand, precision>, void>...>::result;
    using common =
        decltype(shared_real<Row.operands, std::conditional_t<decides_type<K, Operand>, brought<Operand, precision>,
                                                              first_deciding_type>...>());
    static constexpr bool keeps_sign = may_be_negative(
        Row.signs,
        {operand_sign{shares(K) && std::is_signed_v<typename Operand::value_type>, !shares(K) || Operand::weak}...});
    using real = decltype(holding_sign<Row.signs, common, keeps_sign>());
    static constexpr bool is_complex = ((shares(K) && complex_element<typename Operand::value_type>) || ...);

public:
    using shared = std::conditional_t<is_complex, std::complex<as_floating<real>>, real>;
    using lane = decltype(result_of_rule<Row.result, shared>());
    using whole = shaped<lane, Row.signature == "bxx", typename Operand::whole...>;
    using result = typename whole::result;

    /// What an operand of type `T` is converted to.
    template <std::size_t Place, class T>
    using operand = std::conditional_t<
        Row.signature[Place] == 'b', bool,
        std::conditional_t<Row.signature[Place] == 'i', int,
                           std::conditional_t<Row.signature[Place] == 'u', typename unsigned_version<shared>::result,
                                              std::conditional_t<Row.signature[Place] == 's' && !complex_element<T>,
                                                                 real_of<shared>, shared>>>>;

    static constexpr bool weak =
        !any_strong && !std::same_as<lane, bool> && ((Row.signature[K] == 'b' || Operand::weak) && ...);

    // An operand that does not share the common type is a condition, or an integer such as an exponent.
    static constexpr bool structs_are_shared = ((shares(K) || !user_struct<typename Operand::whole>) && ...);
    static constexpr bool other_operands_fit =
        ((shares(K) || (Row.signature[K] == 'b' ? !complex_element<typename Operand::value_type>
                                                : std::integral<typename Operand::value_type>)) &&
         ...);
    static constexpr bool result_type_exists = (Row.result != result_rule::twice_as_wide || sizeof(shared) < 8) &&
                                               (Row.result != result_rule::floating || sizeof(shared) >= 4);

    static constexpr bool valid = whole::valid && structs_are_shared && other_operands_fit && result_type_exists &&
                                  is_defined_on(Row, is_complex, std::integral<shared>);
};

template <const builtin& Row, class... Operand>
using typing = typing_at<Row, std::index_sequence_for<Operand...>, Operand...>;

} // namespace fusel::detail
