#pragma once

// Statements that fill or copy elements of any type, even one that no kernel knows. They never wait.
//
// The driver does the work, so nothing is built. Within `fuse`, though, numbers are filled and copied by ordinary
// assignments, which the planner can fuse with others or drop.

#include <fusel/exec/statement.hpp>
#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// How a container's formulas see its storage.
struct container_form {
    type of = type::own; ///< `own` unless its elements are plain numbers
    node_id (*lower)(statement&, const storage&, type) = nullptr;
};

inline node_id lower_vector(statement& s, const storage& data, type of) { return s.elements(data, of); }
inline node_id lower_scalar(statement& s, const storage& data, type of) { return s.single(data, of); }

/// Sets every element to the one at `value`.
void fill_elements(const storage& data, const void* value, container_form form = {});

/// Sets element `i` to the one at `value`.
void fill_element(const storage& data, std::size_t i, const void* value, type of);

/// Copies all elements to storage that is laid out alike.
void copy_elements(const storage& from, const storage& to, container_form form);

/// Copies element `i` of one storage to element `j` of another, which is `only_element` for a scalar.
void copy_element(const storage& from, std::size_t i, const storage& to, std::int64_t j, type of);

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
