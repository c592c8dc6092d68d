#pragma once

#include <fusel/container/copy.hpp>
#include <fusel/container/ownership.hpp>
#include <fusel/graph/places.hpp>

#include <cstddef>

namespace fusel::detail {

inline void move_range(direction way, const byte_range& range, void* host, std::size_t bytes) {
    if (range.by_lines)
        transfer_lines(way, *range.data, host);
    else
        transfer(way, *range.data, range.first, host, bytes);
}

/// Has a statement use a copy of its array `k`, which has no flags that restrict a kernel.
FUSEL_DETAIL_COLD inline const storage& substitute_copy(statement& s, std::size_t k) {
    const storage& original = *s.arrays[k];
    storage& copy = s.temporaries.emplace_back(duplicate(original));
    copy.grid = original.grid;
    copy.extents = original.extents;
    copy.split_axis = original.split_axis;
    s.arrays[k] = &copy;
    return copy;
}

inline void substitute_write_only_arrays(statement& s, std::size_t target = no_part) {
    for (std::size_t k = 0; k < s.arrays.size(); ++k)
        if (k != target && (s.arrays[k]->flags & CL_MEM_WRITE_ONLY) != 0) substitute_copy(s, k);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void run_as_copy(statement& s) {
    const std::size_t k = array_written_by(s, s.outputs[0].node);
    const storage& target = *s.arrays[k];
    const bool is_restricted = (target.flags & kernel_access_flags) != 0;
    substitute_write_only_arrays(s, k);
    const storage& written = is_restricted ? substitute_copy(s, k) : target;
    s.run();
    if (is_restricted) copy_bytes(written, target, target.bytes());
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void read_node(statement& s, node_id from, void* to, std::size_t bytes) {
    const std::size_t n = s.sized(from).count();
    if (n == 0) return;
    const byte_range direct = s.bytes_of(from);
    if (direct.data == nullptr) {
        substitute_write_only_arrays(s);
        download(materialize(s, from), 0, to, n * bytes);
        return;
    }
    move_range(direction::down, direct, to, n * bytes);
    if (s.nodes[from].of == type::boolean) make_bools(to, n);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void write_node(statement& s, const void* from, node_id to, std::size_t bytes) {
    const std::size_t n = s.sized(to).count();
    if (n == 0) return;
    if (const byte_range direct = s.bytes_of(to); direct.data != nullptr) {
        move_range(direction::up, direct, const_cast<void*>(from), n * bytes); // only read
        return;
    }
    const storage staged(*s.ctx, bytes, n);
    upload(staged, 0, from, n * bytes);
    s.store(to, s.elements(staged, s.nodes[to].of));
    run_as_copy(s);
}

} // namespace fusel::detail
