#pragma once

#include <fusel/exec/driver_writes.hpp>
#include <fusel/exec/statement.hpp>
#include <fusel/plan/driver_writes.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace fusel::detail {

/// A node for all elements of a storage, whatever their type.
inline node_id untyped_elements(statement& s, const storage& data) {
    return s.elements(data, type::u8, data.element_bytes);
}

inline array_node driver_write(const statement& s, array_op kind, node_id place, node_id source) {
    return {.kind = kind, .of = type::u8, .shape_id = s.nodes[place].shape_id, .in = {place, source, no_node}};
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void fill_elements(const storage& data, const void* value) {
    statement s;
    for (std::size_t done = 0; done < data.element_bytes; done += sizeof(element_bits)) {
        element_bits& piece = s.scalars.push_back({{}, 0, no_node}).bits;
        std::memcpy(piece.data(), static_cast<const std::byte*>(value) + done,
                    std::min(sizeof piece, data.element_bytes - done));
    }
    s.rules.add(array_op::fill, fill_rule);
    s.add_output(s.add_with(driver_write(s, array_op::fill, untyped_elements(s, data), no_node), write_attributes{}));
    s.run();
}

FUSEL_DETAIL_NOINLINE inline void copy_ranges(const storage& from, const storage& to,
                                              std::span<const byte_move> moves) {
    small_vector<std::uint64_t> ranges;
    for (const byte_move& move : moves)
        if (move.bytes > 0)
            for (const std::size_t number : {move.from, move.to, move.bytes}) ranges.push_back(number);
    if (ranges.empty()) return;

    statement s;
    const node_id place = untyped_elements(s, to), source = untyped_elements(s, from);
    s.rules.add(array_op::copy_bytes, copy_bytes_rule);
    s.add_output(s.add_with_list(driver_write(s, array_op::copy_bytes, place, source), write_attributes{},
                                 {ranges.data(), ranges.size()}));
    s.run();
}

FUSEL_DETAIL_API void copy_bytes(const storage& from, const storage& to, const std::vector<byte_move>& moves) {
    constexpr std::size_t most_moves = 4096; // of one statement, so that no plan in the cache is large
    for (std::size_t first = 0; first < moves.size(); first += most_moves)
        copy_ranges(from, to, std::span(moves).subspan(first, std::min(most_moves, moves.size() - first)));
}

FUSEL_DETAIL_API void copy_bytes(const storage& from, const storage& to, std::size_t bytes) {
    const byte_move front{0, 0, bytes};
    copy_ranges(from, to, {&front, 1});
}

} // namespace fusel::detail
