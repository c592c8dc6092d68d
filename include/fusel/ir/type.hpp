#pragma once

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The type of a value in a kernel.
enum class type : std::uint8_t {
    boolean,
    i8,
    u8,
    i16,
    u16,
    i32,
    u32,
    i64,
    u64,
    f32,
    f64,
    c32,
    c64,
    f16,   ///< only moved and converted, as a `ushort`
    bf16,  ///< only moved and converted, as a `ushort`
    index, ///< a signed integer that is as narrow as the launch allows
    own,   ///< no value has it: converting the members of a struct to it leaves each as it is
};

constexpr bool is_small_float(type t) { return t == type::f16 || t == type::bf16; }

/// The type in which arithmetic on a type is done, promotions aside.
constexpr type computed_type(type t) { return is_small_float(t) ? type::f32 : t; }

/// Where in an aggregate element one of its scalars lies.
struct scalar_place {
    type of;
    std::size_t offset;
};

constexpr bool is_complex(type t) { return t == type::c32 || t == type::c64; }
constexpr bool is_floating(type t) { return t == type::f32 || t == type::f64; }
constexpr bool is_double_precision(type t) { return t == type::f64 || t == type::c64; }
constexpr bool is_signed_integer(type t) {
    return t == type::i8 || t == type::i16 || t == type::i32 || t == type::i64 || t == type::index;
}

constexpr type real_part(type t) {
    if (!is_complex(t)) return t;
    return t == type::c32 ? type::f32 : type::f64;
}

constexpr type in_single_if(type t, bool narrow) {
    if (!narrow || !is_double_precision(t)) return t;
    return t == type::f64 ? type::f32 : type::c32;
}

/// A type of single precision in double precision, and any other as it is.
constexpr type in_double(type t) {
    if (real_part(t) != type::f32) return t;
    return t == type::f32 ? type::f64 : type::c64;
}

constexpr std::size_t size_of(type t) {
    switch (t) {
    case type::boolean:
    case type::i8:
    case type::u8: return 1;
    case type::i16:
    case type::u16:
    case type::f16:
    case type::bf16: return 2;
    case type::i32:
    case type::u32:
    case type::f32: return 4;
    case type::c64: return 16;
    default: return 8;
    }
}

/// As a printed graph shows it.
constexpr const char* name_of(type t) {
    switch (t) {
    case type::boolean: return "bool";
    case type::i8: return "int8";
    case type::u8: return "uint8";
    case type::i16: return "int16";
    case type::u16: return "uint16";
    case type::i32: return "int32";
    case type::u32: return "uint32";
    case type::i64: return "int64";
    case type::u64: return "uint64";
    case type::f32: return "float";
    case type::f64: return "double";
    case type::c32: return "complex float";
    case type::c64: return "complex double";
    case type::f16: return "half";
    case type::bf16: return "bfloat16";
    default: return "index";
    }
}

constexpr bool is_integer(type t) { return !is_floating(real_part(t)); }

/// Whether one integer type has every value of another.
constexpr bool holds(type wide, type narrow) {
    if (narrow == type::boolean || wide == narrow) return true;
    if (is_signed_integer(narrow) && !is_signed_integer(wide)) return false;
    return size_of(wide) > size_of(narrow);
}

constexpr type integer_type(std::size_t bytes, bool is_signed) {
    switch (bytes) {
    case 1: return is_signed ? type::i8 : type::u8;
    case 2: return is_signed ? type::i16 : type::u16;
    case 4: return is_signed ? type::i32 : type::u32;
    default: return is_signed ? type::i64 : type::u64;
    }
}

} // namespace fusel::detail
