#pragma once

// One pass of a radix sort by eight bits. Each group has a chunk of the keys. It counts their digits; a scan of all
// counts gives it its places; and it moves its keys there, in their order.

#include <fusel/codegen/custom_kernel.hpp>
#include <fusel/codegen/sort_buffers.hpp>
#include <fusel/codegen/sub_group.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline constexpr std::size_t radix = 256;

/// The keys of each work-item of a group of `radix`; 0 where groups of one must do.
inline std::size_t radix_run(const device_traits& device, std::size_t widest) {
    const std::size_t tables = (sub_groups::votes(device) ? 12 : 20) * std::size_t{1024};
    if (!device.gpu_schedule || device.max_group < radix || device.local_bytes < tables) return 0;
    return std::min(tuning::gpu_radix_run, (device.local_bytes - tables) / (radix * widest));
}

inline constexpr std::string_view digit_skeleton = R"(
    uint digit_of(${K} key, index shift) {
        const ${K} sign = (${K})1 << (8 * sizeof key - 1), magnitude = key & ~sign;
        const ${K} rank = ${rank};
        return (uint)((${K})(${directed}) >> shift) & 255;
    })";

inline constexpr std::string_view serial_count_skeleton = R"(
    const index group = get_group_id(0), end = min(n, (group + 1) * chunk);
    index tallies[256] = {0};
    for (index i = group * chunk; i < end; ++i) ++tallies[digit_of(keys[i], shift)];
    for (index digit = 0; digit < 256; ++digit) counts[digit * get_num_groups(0) + group] = tallies[digit];)";

inline constexpr std::string_view serial_scatter_skeleton = R"(
    const index group = get_group_id(0), end = min(n, (group + 1) * chunk);
    index next[256];
    for (index digit = 0; digit < 256; ++digit) next[digit] = places[digit * get_num_groups(0) + group];
    for (index i = group * chunk; i < end; ++i) {
        const index to = next[digit_of(keys[i], shift)]++;
        sorted_keys[to] = keys[i];
        if (${paired}) sorted_values[to] = values[i];
    })";

inline constexpr std::string_view group_count_skeleton = R"(
    local uint tallies[256];
    const index local_id = get_local_id(0), group = get_group_id(0), end = min(n, (group + 1) * chunk);
    tallies[local_id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    index i = group * chunk + local_id;
    for (; i + 15 * 256 < end; i += 16 * 256) {
        ${K} batch[16];
        #pragma unroll
        for (int k = 0; k < 16; ++k) batch[k] = keys[i + k * 256];
        #pragma unroll
        for (int k = 0; k < 16; ++k) atomic_inc(&tallies[digit_of(batch[k], shift)]);
    }
    for (; i < end; i += 256) atomic_inc(&tallies[digit_of(keys[i], shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[${few} ? group * 256 + local_id : local_id * get_num_groups(0) + group] = tallies[local_id];)";

inline constexpr std::string_view place_from_scan = "index next = places[local_id * get_num_groups(0) + group];";

/// Where groups are few, each adds up the counts for itself, which costs less than the launch of a scan.
inline constexpr std::string_view place_from_counts = R"(
    index next = 0, of_digit = 0;
    #pragma unroll 16
    for (index other = 0; other < get_num_groups(0); ++other) {
        const index tally = places[other * 256 + local_id];
        next += other < group ? tally : 0;
        of_digit += tally;
    }
    targets[local_id] = of_digit;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = 0; digit < local_id; ++digit) next += targets[digit];)";

/// `peers` gets a bit for each of a run of `sub_groups::voters` that has the same digit.
inline constexpr std::string_view peers_by_vote = R"(
    uint peers = ~0U;
    #pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
        uint same;
        ${vote}
        peers &= same;
    })";

inline constexpr std::string_view peers_in_memory = R"(
    atomic_xchg(&masks[sub_group][digit], 0);
    ${sub_group_barrier}
    atomic_or(&masks[sub_group][digit], 1U << lane);
    ${sub_group_barrier}
    const uint peers = masks[sub_group][digit];)";

/// Each tile is sorted by its digit in local memory, so that its stores are runs. Work-item `d` keeps the books of
/// digit `d`. Past the end, keys are `last`, which stays at the back.
inline constexpr std::string_view group_scatter_skeleton = R"(
    local union { ${K} keys[256 * ${run}]; ${V} values[256 * ${run}]; } staged;
    local uint tallies[8][256], sums[256]${masks};
    local index targets[256];
    const uint local_id = get_local_id(0), sub_group = local_id / 32, lane = local_id % 32, own = sub_group * 32 * ${run} + lane;
    const index group = get_group_id(0), end = min(n, (group + 1) * chunk);
    ${first_place}
    for (index start = group * chunk; start < end; start += 256 * ${run}) {
        const uint size = min(end - start, (index)256 * ${run});
        ${K} mine[${run}];
        uint ranks[${run}];
        ${unroll}
        for (int k = 0; k < ${run}; ++k) mine[k] = own + k * 32 < size ? (keys + start + own)[k * 32] : ${last};
        for (int k = 0; k < 8; ++k) tallies[sub_group][k * 32 + lane] = 0;
        ${sub_group_barrier}
        ${unroll}
        for (int k = 0; k < ${run}; ++k) {
            const uint digit = digit_of(mine[k], shift);
            ${peers}
            const uint earlier = tallies[sub_group][digit];
            ranks[k] = earlier + popcount(peers & ((1U << lane) - 1));
            ${sub_group_barrier}
            if (peers >> lane == 1) tallies[sub_group][digit] = ranks[k] + 1;
            ${sub_group_barrier}
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        uint total = 0;
        for (int t = 0; t < 8; ++t) total += tallies[t][local_id];
        uint through = sums[local_id] = total;
        ${unroll}
        for (uint reach = 1; reach < 32; reach *= 2) {
            ${sub_group_barrier}
            through += lane >= reach ? sums[local_id - reach] : 0;
            ${sub_group_barrier}
            sums[local_id] = through;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        uint first = through - total;
        for (int t = 0; t < 7; ++t) first += t < sub_group ? sums[t * 32 + 31] : 0;
        targets[local_id] = next - first;
        next += total;
        for (int t = 0; t < 8; ++t) {
            const uint tally = tallies[t][local_id];
            tallies[t][local_id] = first;
            first += tally;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        ${unroll}
        for (int k = 0; k < ${run}; ++k) staged.keys[ranks[k] += tallies[sub_group][digit_of(mine[k], shift)]] = mine[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        uint digits[(${run} + 3) / 4] = {0};
        ${unroll}
        for (int k = 0; k < ${run}; ++k) {
            const uint at = k * 256 + local_id, digit = digit_of(staged.keys[at], shift);
            digits[k / 4] |= digit << k % 4 * 8;
            if (at < size) sorted_keys[targets[digit] + (index)at] = staged.keys[at];
        }
        ${move_values}
    })";

inline constexpr std::string_view scatter_values_skeleton = R"(
    ${V} carried[${run}];
    ${unroll}
    for (int k = 0; k < ${run}; ++k) carried[k] = own + k * 32 < size ? (values + start + own)[k * 32] : (${V})0;
    barrier(CLK_LOCAL_MEM_FENCE);
    ${unroll}
    for (int k = 0; k < ${run}; ++k) staged.values[ranks[k]] = carried[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    ${unroll}
    for (int k = 0; k < ${run}; ++k) {
        const uint at = k * 256 + local_id;
        if (at < size) sorted_values[targets[digits[k / 4] >> k % 4 * 8 & 255] + (index)at] = staged.values[at];
    })";

/// What both kernels of a pass are built for.
struct radix_settings {
    type key;   ///< the keys' real type; the kernels load their bits
    type place; ///< of the counts, and of the places that they become
    bool descending;
    std::size_t keys_per_item; ///< as `radix_run` gives it
    bool has_few_groups;       ///< each group then adds up the counts for itself

    bool operator==(const radix_settings&) const = default;

    [[nodiscard]] type key_bits() const { return integer_type(size_of(key), false); }
    [[nodiscard]] bool is_serial() const { return keys_per_item == 0; }
    [[nodiscard]] std::size_t group() const { return is_serial() ? 1 : radix; }
};

/// Defines `digit_of`. The keys' bits rank as the numbers do, with both zeros equal and NaN last in either direction.
FUSEL_DETAIL_COLD inline void define_digit(program_text& program, const radix_settings& settings) {
    std::string rank = is_signed_integer(settings.key) ? "key ^ sign" : "key";
    std::string directed = settings.descending ? "~rank" : "rank";
    if (is_floating(settings.key)) {
        const char* infinity = settings.key == type::f32 ? "0x7f800000U" : "0x7ff0000000000000UL";
        rank = "key > sign ? sign - magnitude : sign | key";
        directed = concat({"magnitude > ", infinity, " ? ~0UL : ", directed});
    }
    program.definitions +=
        fill_holes(digit_skeleton, {{"K", type_name(settings.key_bits())}, {"rank", rank}, {"directed", directed}});
}

/// The bits of a key that no other ranks after.
inline std::uint64_t last_key(const radix_settings& settings) {
    const std::uint64_t ones = ~std::uint64_t{0} >> (64 - 8 * size_of(settings.key)), sign = ones ^ (ones >> 1U);
    if (is_floating(settings.key)) return ones;
    const std::uint64_t last_unsigned = settings.descending ? 0 : ones;
    return is_signed_integer(settings.key) ? last_unsigned ^ sign : last_unsigned;
}

/// The keys that one pass sorts, and the digit by which it does.
struct radix_digit {
    std::size_t n = 0;
    std::size_t chunk = 0; ///< the keys of one group
    std::size_t shift = 0; ///< the digit's lowest bit
};

/// Counts how often each digit occurs in each chunk.
struct radix_count_kernel {
    radix_settings settings;
    const array_layout *keys = nullptr, *counts = nullptr;
    radix_digit digit{};

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("keys", settings.key_bits(), keys), output_buffer("counts", settings.place, counts),
                index_argument("n", digit.n), index_argument("chunk", digit.chunk),
                index_argument("shift", digit.shift)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        define_digit(program, settings);
        const std::string body = fill_holes(settings.is_serial() ? serial_count_skeleton : group_count_skeleton,
                                            {{"K", type_name(settings.key_bits())}, {"few", settings.has_few_groups}});
        return std::move(program).finish("fusel_radix_count", settings.group(), body);
    }
};

/// Moves each chunk's keys, and any values, to their places.
struct radix_scatter_kernel {
    struct scatter_settings {
        radix_settings keys;
        type value;
        bool has_values;

        bool operator==(const scatter_settings&) const = default;
    } settings;
    sort_buffers from{}, to{};
    const array_layout* places = nullptr;
    radix_digit digit{};

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("keys", settings.keys.key_bits(), from.keys),
                input_buffer("values", settings.value, from.values),
                output_buffer("sorted_keys", settings.keys.key_bits(), to.keys),
                output_buffer("sorted_values", settings.value, to.values),
                input_buffer("places", settings.keys.place, places),
                index_argument("n", digit.n),
                index_argument("chunk", digit.chunk),
                index_argument("shift", digit.shift)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        define_digit(program, settings.keys);
        const std::string body = settings.keys.is_serial()
                                     ? fill_holes(serial_scatter_skeleton, {{"paired", settings.has_values}})
                                     : group_body(program);
        return std::move(program).finish("fusel_radix_scatter", settings.keys.group(), body);
    }

    FUSEL_DETAIL_COLD std::string group_body(program_text& program) const {
        const type bits = settings.keys.key_bits();
        const bool votes = sub_groups::votes(program.device);
        const std::string skeleton =
            fill_holes(group_scatter_skeleton, {{"move_values", settings.has_values ? scatter_values_skeleton : ""},
                                                {"peers", votes ? peers_by_vote : peers_in_memory}});
        return fill_holes(skeleton,
                          {{"K", type_name(bits)},
                           {"V", type_name(settings.value)},
                           {"run", settings.keys.keys_per_item},
                           {"first_place", settings.keys.has_few_groups ? place_from_counts : place_from_scan},
                           {"last", literal(bits, last_key(settings.keys))},
                           {"masks", votes ? "" : ", masks[8][256]"},
                           {"vote", votes ? sub_groups(program).vote() : ""},
                           {"unroll", program.device.has_ptx ? "#pragma unroll" : ""},
                           {"sub_group_barrier", sub_groups(program).barrier()}});
    }
};

} // namespace fusel::detail
