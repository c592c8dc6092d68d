#pragma once

// Statements that fill or copy elements of any type, even one that no kernel knows. They build nothing and never wait.

#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Sets every element to the one at `value`.
void fill_elements(const storage& data, const void* value);

struct byte_move {
    std::size_t from, to, bytes;
};

/// Copies ranges that do not overlap, whatever their partitions.
void copy_bytes(const storage& from, const storage& to, const std::vector<byte_move>& moves);

/// Copies the first `bytes`.
void copy_bytes(const storage& from, const storage& to, std::size_t bytes);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/driver_writes.ipp>
#endif
