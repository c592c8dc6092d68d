#pragma once

#include <fusel/exec/driver_writes.hpp>
#include <fusel/exec/statement.hpp>
#include <fusel/plan/driver_writes.hpp>
#include <fusel/runtime/context_state.hpp>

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

/// Whether a write to this storage would wait in a window if it were an assignment.
inline bool is_better_assigned(const storage& data, type of) {
    const bool is_ordinary = data.ctx && !data.wrapped && data.flags == 0;
    return of != type::own && is_ordinary && data.ctx->is_collecting();
}

/// `place` is all of the storage, or one element.
inline void run_fill(statement& s, const storage& data, node_id place, const void* value) {
    for (std::size_t done = 0; done < data.element_bytes; done += sizeof(element_bits)) {
        element_bits& bits = s.scalars.push_back({{}, 0, no_node}).bits;
        std::memcpy(bits.data(), static_cast<const std::byte*>(value) + done,
                    std::min(sizeof bits, data.element_bytes - done));
    }
    s.rules.add(array_op::fill, fill_rule);
    s.add_output(s.add_with(driver_write(s, array_op::fill, place, no_node), write_attributes{}));
    s.run();
}

inline void assign_number(statement& s, node_id place, const void* value) {
    const type of = s.nodes[place].of;
    s.store(place, s.scalar(of, number_at(of, value), 0));
    s.run();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void fill_elements(const storage& data, const void* value, container_form form) {
    statement s;
    if (is_better_assigned(data, form.of))
        assign_number(s, form.lower(s, data, form.of), value);
    else
        run_fill(s, data, untyped_elements(s, data), value);
}

FUSEL_DETAIL_API void fill_element(const storage& data, std::size_t i, const void* value, type of) {
    statement s;
    const auto index = static_cast<std::int64_t>(i);
    if (is_better_assigned(data, of))
        assign_number(s, s.single(data, of, index), value);
    else
        run_fill(s, data, s.single(data, type::u8, index), value);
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

FUSEL_DETAIL_API void copy_elements(const storage& from, const storage& to, container_form form) {
    if (!is_better_assigned(from, form.of) || !is_better_assigned(to, form.of)) {
        copy_bytes(from, to, from.bytes());
        return;
    }
    statement s;
    const node_id source = form.lower(s, from, form.of);
    s.store(form.lower(s, to, form.of), source);
    s.run();
}

FUSEL_DETAIL_API void copy_element(const storage& from, std::size_t i, const storage& to, std::int64_t j, type of) {
    if (!is_better_assigned(from, of) || !is_better_assigned(to, of)) {
        const std::size_t bytes = from.element_bytes, place = static_cast<std::size_t>(std::max<std::int64_t>(j, 0));
        const byte_move one{i * bytes, place * bytes, bytes};
        copy_ranges(from, to, {&one, 1});
        return;
    }
    statement s;
    const node_id source = s.single(from, of, static_cast<std::int64_t>(i));
    s.store(s.single(to, of, j), source);
    s.run();
}

} // namespace fusel::detail
