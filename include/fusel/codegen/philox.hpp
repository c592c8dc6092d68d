#pragma once

#include <fusel/codegen/skeleton.hpp>

#include <array>

namespace fusel::detail {

/// Philox4x32-10, after Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
///
/// The stream of a key is the words of the blocks 0, 1, 2 and so on. A `word` is number `i` of it, and a `pair` the
/// words `2 i` and `2 i + 1`. Lanes that lie in one block share its rounds.
inline constexpr auto philox_table = std::to_array<helper>({
    {"philox_ulong16_", R"(
        ulong16 philox_ulong16_${P}(ulong16 key, ulong16 i) {
            return (ulong16)(philox_ulong8_${P}(key.lo, i.lo), philox_ulong8_${P}(key.hi, i.hi));
        })"},
    {"philox_ulong8_", R"(
        ulong8 philox_ulong8_${P}(ulong8 key, ulong8 i) {
            return (ulong8)(philox_ulong4_${P}(key.lo, i.lo), philox_ulong4_${P}(key.hi, i.hi));
        })"},
    {"philox_ulong4_word", R"(
        ulong4 philox_ulong4_word(ulong4 key, ulong4 i) {
            if (i.s0 % 4 == 0 && i.s1 == i.s0 + 1 && i.s2 == i.s0 + 2 && i.s3 == i.s0 + 3 &&
                key.s1 == key.s0 && key.s2 == key.s0 && key.s3 == key.s0) return convert_ulong4(philox_block(key.s0, i.s0 / 4));
            return (ulong4)(philox_ulong2_word(key.lo, i.lo), philox_ulong2_word(key.hi, i.hi));
        })"},
    {"philox_ulong4_pair", R"(
        ulong4 philox_ulong4_pair(ulong4 key, ulong4 i) {
            return (ulong4)(philox_ulong2_pair(key.lo, i.lo), philox_ulong2_pair(key.hi, i.hi));
        })"},
    {"philox_ulong2_word", R"(
        ulong2 philox_ulong2_word(ulong2 key, ulong2 i) {
            return (ulong2)(philox_ulong_word(key.s0, i.s0), philox_ulong_word(key.s1, i.s1));
        })"},
    {"philox_ulong2_pair", R"(
        ulong2 philox_ulong2_pair(ulong2 key, ulong2 i) {
            if (i.s0 % 2 != 0 || i.s1 != i.s0 + 1 || key.s1 != key.s0) return (ulong2)(philox_ulong_pair(key.s0, i.s0), philox_ulong_pair(key.s1, i.s1));
            const uint4 words = philox_block(key.s0, i.s0 / 2);
            return upsample(words.odd, words.even);
        })"},
    {"philox_ulong_word", R"(
        ulong philox_ulong_word(ulong key, ulong i) {
            const uint4 words = philox_block(key, i / 4);
            return i & 2 ? (i & 1 ? words.s3 : words.s2) : (i & 1 ? words.s1 : words.s0);
        })"},
    // Told that an odd number has the block of the one before it, a compiler computes that once.
    {"philox_ulong_pair", R"(
        ulong philox_ulong_pair(ulong key, ulong i) {
            const uint4 words = philox_block(key, i & 1 ? (i - 1) / 2 : i / 2);
            return i & 1 ? upsample(words.s3, words.s2) : upsample(words.s1, words.s0);
        })"},
    {"philox_block", R"(
        uint4 philox_block(ulong key, ulong block) {
            const uint2 keys = (uint2)((uint)key, (uint)(key >> 32));
            uint4 x = (uint4)((uint)block, (uint)(block >> 32), 0, 0);
            x = philox_round(philox_round(philox_round(philox_round(philox_round(x, keys, 0), keys, 1), keys, 2), keys, 3), keys, 4);
            return philox_round(philox_round(philox_round(philox_round(philox_round(x, keys, 5), keys, 6), keys, 7), keys, 8), keys, 9);
        })"},
    {"philox_round", R"(
        uint4 philox_round(uint4 x, uint2 keys, uint round) {
            const ulong first = philox_product(x.s0, 0xd2511f53U), second = philox_product(x.s2, 0xcd9e8d57U);
            return (uint4)((uint)(second >> 32) ^ x.s1 ^ (keys.s0 + round * 0x9e3779b9U), (uint)second,
                           (uint)(first >> 32) ^ x.s3 ^ (keys.s1 + round * 0xbb67ae85U), (uint)first);
        })"},
    // NVIDIA's compiler would multiply all 64 bits.
    {"philox_product", R"(
        ulong philox_product(uint a, uint b) { return ${has_ptx} ? upsample(mul_hi(a, b), a * b) : (ulong)a * b; })"},
});

} // namespace fusel::detail
