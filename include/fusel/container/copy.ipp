#pragma once

#include <fusel/container/copy.hpp>

#include <cstddef>

namespace fusel::detail {

inline void move_range(direction way, const byte_range& range, void* host, std::size_t bytes) {
    if (range.by_lines)
        transfer_lines(way, *range.data, host);
    else
        transfer(way, *range.data, range.first, host, bytes);
}

FUSEL_DETAIL_APART FUSEL_DETAIL_API void read_node(statement& s, node_id from, void* to, std::size_t bytes) {
    const std::size_t n = s.sized(from).count();
    if (n == 0) return;
    const byte_range direct = s.bytes_of(from);
    if (direct.data == nullptr) {
        download(materialize(s, from), 0, to, n * bytes);
        return;
    }
    move_range(direction::down, direct, to, n * bytes);
    if (s.nodes[from].of == type::boolean) make_bools(to, n);
}

FUSEL_DETAIL_APART FUSEL_DETAIL_API void write_node(statement& s, const void* from, node_id to, std::size_t bytes) {
    const std::size_t n = s.sized(to).count();
    if (n == 0) return;
    if (const byte_range direct = s.bytes_of(to); direct.data != nullptr) {
        move_range(direction::up, direct, const_cast<void*>(from), n * bytes); // only read
        return;
    }
    const storage staged(*s.ctx, bytes, n);
    upload(staged, 0, from, n * bytes);
    s.store(to, s.elements(staged, s.nodes[to].of));
    s.run();
}

} // namespace fusel::detail
