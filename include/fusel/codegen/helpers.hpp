#pragma once

#include <fusel/base/text.hpp>
#include <fusel/codegen/complex_helpers.hpp>
#include <fusel/codegen/exact_helpers.hpp>
#include <fusel/codegen/philox.hpp>
#include <fusel/codegen/skeleton.hpp>

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Each helper comes before those that it calls.
inline constexpr auto helper_table = std::to_array<helper>({
    // NVIDIA's OpenCL has a slower erfc than its CUDA. These have no branch, and stay within OpenCL's 16 ulp: p is
    // the Chebyshev interpolant of erfc(a) exp(a^2) (a + k) in t = (a - k) / (a + k), up to where erfc underflows.
    {"erfc_float", R"(
        float${P} erfc_float${P}(float${P} x) {
            const float${P} a = fabs(x) > 10.1f ? (float${P})10.1f : fabs(x), u = 1 / (a + 2), t = (a - 2) * u;
            float${P} p = -7.22638467e-05f;
            p = ((p * t - 0.000563434307f) * t - 0.000707082202f) * t + 0.00307681041f;
            p = ((p * t + 0.00643105644f) * t - 0.0215135476f) * t - 0.036435608f;
            p = ((p * t + 0.279472628f) * t - 0.687160938f) * t + 1.0215827f;
            const float${P} square = a * a, tail = p * u * (1 - fma(a, a, -square)) * exp(-square);
            return x < 0 ? 2 - tail : x == 0 ? (float${P})1 : tail;
        })"},
    {"erfc_double", R"(
        double${P} erfc_double${P}(double${P} x) {
            const double${P} a = fabs(x) > 27.3 ? (double${P})27.3 : fabs(x), u = 1 / (a + 4), t = (a - 4) * u;
            double${P} p = -3.2935294818640302e-9;
            p = ((p * t - 1.5114167367923331e-8) * t + 1.0239305427585202e-8) * t + 1.2783129390278685e-7;
            p = ((p * t - 8.6293659491882616e-8) * t - 8.525842337339482e-7) * t + 1.4309369258020255e-6;
            p = ((p * t + 4.6993780958509662e-6) * t - 1.8863385851451652e-5) * t - 3.637365139750899e-6;
            p = ((p * t + 0.00017681337316081979) * t - 0.00045505209844141609) * t - 0.00028095893616146941;
            p = ((p * t + 0.0061120555615200282) * t - 0.026370053335792152) * t + 0.076381514917986552;
            p = ((p * t - 0.17401093724002411) * t + 0.33085158787760496) * t - 0.54085383131323727;
            p = ((p * t + 0.77320870226524455) * t - 0.97654872908088194) * t + 1.0959956610004911;
            const double${P} square = a * a, tail = p * u * (1 - fma(a, a, -square)) * exp(-square);
            return x < 0 ? 2 - tail : x == 0 ? (double${P})1 : tail;
        })"},
    // Of `u` and `v` in [0, 1), which need none of the special cases of `log` and `cospi`. The polynomials are
    // Chebyshev
    // interpolants; each factor is within 2e-7, the first relatively.
    {"box_muller_float", R"(
        float${P} box_muller_float${P}(float${P} u, float${P} v) {
            const int${P} bits = as_int${P}(1 - u), exponent = (bits - 0x3f2aaaab) & ~0x7fffff;
            const float${P} f = as_float${P}(bits - exponent) - 1, t = fabs(v - 0.5f) - 0.25f, s = t * t;
            float${P} p = ((-0.268515f * f + 0.30081528f) * f - 0.2823662f) * f + 0.32966036f;
            p = (((p * f - 0.4000756f) * f + 0.5000829f) * f - 0.6666664f) * f + 0.9999997f;
            const float${P} square = convert_float${P}(exponent) * (-1.3862944f * 0x1p-23f) + (p * f - 2) * f;
            p = (((39.759827f * s - 76.58117f) * s + 81.60248f) * s - 41.341682f) * s + 6.2831855f;
            return square * rsqrt(square + 0x1p-100f) * (p * t);
        })"},
    // Numbers of 16 bits, with no extension.
    {"from_half_ushort", "float${P} from_half_ushort${P}(ushort${P} x) { return vload_half${P}(0, (const half*)&x); }"},
    {"to_half_float", R"(
        ushort${P} to_half_float${P}(float${P} x) {
            ushort${P} bits;
            vstore_half${P}_rte(x, 0, (half*)&bits);
            return bits;
        })"},
    {"from_bfloat16_ushort",
     "float${P} from_bfloat16_ushort${P}(ushort${P} x) { return as_float${P}(convert_uint${P}(x) << 16); }"},
    {"to_bfloat16_float", R"(
        ushort${P} to_bfloat16_float${P}(float${P} x) {
            const uint${P} bits = as_uint${P}(x);
            return convert_ushort${P}((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
        })"},
    {"rounded_to_tf32_float", R"(
        float${P} rounded_to_tf32_float${P}(float${P} x) {
            const uint${P} bits = as_uint${P}(x);
            return as_float${P}((x != x ? bits | 0x400000 : bits + 0x1000) & 0xffffe000);
        })"},
    {"set_last_bit_float", R"(
        float${P} set_last_bit_float${P}(float${P} x, float${P} sets) {
            return sets != 0 ? as_float${P}(as_uint${P}(x) | 1) : x;
        })"},
    // For a CPU. PoCL makes many narrow moves of `vload` and `vstore`.
    {"load_unaligned_", R"(
        ${P} load_unaligned_${P}(global const void* at) {
            typedef struct __attribute__((packed)) { ${P} lanes; } unaligned;
            return ((global const unaligned*)at)->lanes;
        })"},
    {"store_unaligned_", R"(
        void store_unaligned_${P}(${P} lanes, global void* at) {
            typedef struct __attribute__((packed)) { ${P} lanes; } unaligned;
            ((global unaligned*)at)->lanes = lanes;
        })"},
    // A CPU traps on a divisor of 0, and on the least integer over -1.
    {"integer_mod_", "${P} integer_mod_${P}(${P} a, ${P} b) { return b == 0 ? b : a - integer_floor_${P}(a, b) * b; }"},
    {"integer_floor_", R"(
${P} integer_floor_${P}(${P} a, ${P} b) {
    const ${P} one = 1, safe = b == 0 || (b < 0 && b == -one) ? one : b, whole = a / safe;
    return safe != b ? a * b : whole * b != a && (a < 0) != (b < 0) ? whole - one : whole;
})"},
    {"floating_mod_", R"(
${P} floating_mod_${P}(${P} a, ${P} b) {
    const ${P} rest = fmod(a, b);
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
})"},
    {"floating_floor_", R"(
${P} floating_floor_${P}(${P} a, ${P} b) {
    const ${P} rest = fmod(a, b), whole = rint((a - rest) / b);
    return b == 0 ? a / b : rest != 0 && (rest < 0) != (b < 0) ? whole - 1 : copysign(whole, a / b);
})"},
    {"clamp_floating_", R"(
${P} clamp_floating_${P}(${P} x, ${P} low, ${P} high) {
    const ${P} raised = low > x || low != low ? low : x;
    return high < raised || high != high ? high : raised;
})"},
    // As in `pow`, a zero and an infinity have no sign under a root.
    {"half_power_", R"(
        ${P} half_power_${P}(${P} x, ${P} exponent) {
            const ${P} base = x == 0 || x == -INFINITY ? fabs(x) : x;
            const ${P} power = whole_power_${P}(base, (exponent < 0 ? -exponent : exponent) - 0.5f) * sqrt(base);
            return exponent < 0 ? 1 / power : power;
        })"},
    // Each bit of the exponent's magnitude brings one of the repeated squares.
    {"whole_power_", R"(
        ${P} whole_power_${P}(${P} x, ${P} exponent) {
            const ${P} x2 = x * x, x4 = x2 * x2, one = 1;
            const ${P} below_16 = exponent < 0 ? -exponent : exponent, below_8 = below_16 < 8 ? below_16 : below_16 - 8;
            const ${P} below_4 = below_8 < 4 ? below_8 : below_8 - 4, below_2 = below_4 < 2 ? below_4 : below_4 - 2;
            const ${P} low = (below_2 < 1 ? one : x) * (below_4 < 2 ? one : x2);
            const ${P} power = low * (below_8 < 4 ? one : x4) * (below_16 < 8 ? one : x4 * x4);
            return exponent < 0 ? 1 / power : power;
        })"},
    {"smooth_", "${P} smooth_${P}(${P} t) { return t * t * (3 - 2 * t); }"},
    {"lane_sum16_", "${P} lane_sum16_${P}(${P}16 x) { return lane_sum8_${P}(x.lo + x.hi); }"},
    {"lane_sum8_", "${P} lane_sum8_${P}(${P}8 x) { return lane_sum4_${P}(x.lo + x.hi); }"},
    {"lane_sum4_", "${P} lane_sum4_${P}(${P}4 x) { return lane_sum2_${P}(x.lo + x.hi); }"},
    {"lane_sum2_", "${P} lane_sum2_${P}(${P}2 x) { return x.lo + x.hi; }"},
    {"lane_max16_", "${P} lane_max16_${P}(${P}16 x) { return lane_max8_${P}(fmax(x.lo, x.hi)); }"},
    {"lane_max8_", "${P} lane_max8_${P}(${P}8 x) { return lane_max4_${P}(fmax(x.lo, x.hi)); }"},
    {"lane_max4_", "${P} lane_max4_${P}(${P}4 x) { return lane_max2_${P}(fmax(x.lo, x.hi)); }"},
    {"lane_max2_", "${P} lane_max2_${P}(${P}2 x) { return fmax(x.lo, x.hi); }"},
    // NVIDIA's own addition takes a subnormal `float` for zero.
    {"native_accumulate_", R"(
void native_accumulate_${P}(global ${P}* sum, ${P} x) {
    if (sizeof(x) == 4 && x != 0 && fabs(x) < 0x1p-100f) atomic_accumulate_${P}(sum, x);
    else asm volatile("red.global.add.${ptx} [%0], %1;" :: "l"(sum), "${register}"(x) : "memory");
})"},
    {"shared_accumulate_", R"(
void shared_accumulate_${P}(local ${P}* sum, ${P} x) {
    asm volatile("red.shared.add.${ptx} [%0], %1;" :: "r"((uint)(size_t)sum), "${register}"(x) : "memory");
})"},
    {"local_accumulate_", R"(
void local_accumulate_${P}(volatile local ${P}* sum, ${P} x) {
    volatile local ${W}* word = (volatile local ${W}*)sum;
    for (${W} expected = 0, seen; true; expected = seen) {
        seen = ${exchange}(word, expected, as_${W}(as_${P}(expected) + x));
        if (seen == expected) return;
    }
})"},
    {"atomic_accumulate_", R"(
        void atomic_accumulate_${P}(volatile global ${P}* sum, ${P} x) {
            volatile global ${W}* word = (volatile global ${W}*)sum;
            for (${W} expected = 0, seen; true; expected = seen) {
                seen = ${exchange}(word, expected, as_${W}(as_${P}(expected) + x));
                if (seen == expected) return;
            }
        })"},
    // The first bad index wins the right to describe itself.
    {"checked_index_", R"(
        ${P} checked_index_${P}(${P} i, ${P} extent, global long* fault) {
            if ((u${P})i < (u${P})extent) return i;
            if (atomic_cmpxchg((volatile global int*)fault, 0, 1) == 0) {
                fault[1] = i;
                fault[2] = extent;
            }
            return 0;
        })"},
});

/// The different calls that `source` has of one family of helpers, as lines such as `erfc_float4(`.
FUSEL_DETAIL_COLD inline std::string calls_of(const helper& family, std::string_view source) {
    std::string calls;
    for (std::size_t at = source.find(family.prefix); at != std::string_view::npos;
         at = source.find(family.prefix, at + 1)) {
        const std::string_view call = source.substr(at, source.find('(', at) + 1 - at);
        if (source.find(call) == at) append(calls, {call, "\n"});
    }
    return calls;
}

/// The calls that `source` has of any helper. For `helpers_for`, they stand for the whole source.
FUSEL_DETAIL_COLD inline std::string helper_calls_in(std::string_view source) {
    using table = std::span<const helper>;
    std::string calls;
    for (const table families : {table(complex_table), table(helper_table), table(philox_table), table(exact_table)})
        for (const helper& family : families) calls += calls_of(family, source);
    return calls;
}

/// The helper of a family whose name ends in `ending`, which is usually a type.
FUSEL_DETAIL_COLD inline std::string define_helper(const helper& family, std::string_view ending) {
    const bool single = ending == "float";
    return fill_holes(family.source, {{"P", ending},
                                      {"ptx", single ? "f32" : "f64"},
                                      {"register", single ? "f" : "d"},
                                      {"W", single ? "uint" : "ulong"},
                                      {"exchange", single ? "atomic_cmpxchg" : "atom_cmpxchg"}});
}

/// The definitions of those helpers of a table that `source` calls, directly or not.
FUSEL_DETAIL_COLD inline std::string helpers_for(std::string_view source, std::span<const helper> table) {
    std::string text;
    for (const helper& family : table) {
        const std::string calls = calls_of(family, concat({source, text}));
        for (std::string_view rest = calls; !rest.empty();) {
            std::string_view call = take_until(rest, '\n');
            call.remove_prefix(family.prefix.size());
            text.insert(0, define_helper(family, take_until(call, '(')) + "\n");
        }
    }
    return indent(text);
}

inline std::string helpers_for(std::string_view source) {
    return helpers_for(source, complex_table) + helpers_for(source, helper_table) + helpers_for(source, philox_table) +
           helpers_for(source, exact_table);
}

} // namespace fusel::detail
