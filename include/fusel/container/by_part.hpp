#pragma once

#include <fusel/codegen/device_traits.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/graph/sparse_structure.hpp>

#include <cstddef>
#include <vector>

// Work that each part does by itself. A part is then a context of one device, with vectors that are all its own and
// share their memory with the whole.
namespace fusel::detail {

/// The context of part `d` alone, which is of this process.
context part_context(const context& ctx, std::size_t d);

const device_traits& traits_of(const context& one_part);

/// Runs an action that talks to no other process. If it throws in any, all throw.
void run_on_parts(const context& ctx, action_ref action);

/// Replaces each number by its sum over the processes.
void add_up(const context& ctx, index_list& numbers);

/// The same elements in the same memory. Neither storage may then be written.
storage shared(const storage& data);

/// Likewise, part `d` as a vector of its own context.
storage part_of(const storage& whole, std::size_t d);

/// Likewise, the whole of which these are the parts; those of no context are empty.
storage whole_of(const context& ctx, std::size_t element, const std::vector<storage>& parts);

/// Likewise, or else a copy, that is cut at `cuts`.
storage recut(const storage& data, const std::vector<std::size_t>& cuts);

/// A copy of each after the other.
storage end_to_end(const std::vector<const storage*>& pieces);

template <class T> const storage& storage_of(const vector<T>& x) { return leaf_of(x).source->current(); }

template <class T> vector<T> shared(const vector<T>& x) { return vector_over<T>(shared(storage_of(x))); }

template <class T> vector<T> part_of(const vector<T>& x, std::size_t d) {
    return vector_over<T>(part_of(storage_of(x), d));
}

template <class T> vector<T> end_to_end(const vector<T>& a, const vector<T>& b) {
    return vector_over<T>(end_to_end({&storage_of(a), &storage_of(b)}));
}

/// Calls `visit(d)` for each part of this process.
template <class Visit> void for_own_parts(const context& ctx, const Visit& visit) {
    run_on_parts(ctx, [&] {
        for (std::size_t d = 0; d < ctx.size(); ++d)
            if (ctx.is_local(d)) visit(d);
    });
}

/// The number that each part finds, in every process.
template <class Find> index_list numbers_by_part(const context& ctx, const Find& find) {
    index_list numbers(ctx.size());
    for_own_parts(ctx, [&](std::size_t d) { numbers[d] = static_cast<std::int64_t>(find(d)); });
    add_up(ctx, numbers);
    return numbers;
}

/// The storage of which each part is `make(d)`.
template <class Make> storage storage_by_part(const context& ctx, std::size_t element, const Make& make) {
    std::vector<storage> parts(ctx.size());
    for_own_parts(ctx, [&](std::size_t d) { parts[d] = make(d); });
    return whole_of(ctx, element, parts);
}

/// The same with vectors.
template <class T, class Make> vector<T> vector_by_part(const context& ctx, const Make& make) {
    return vector_over<T>(storage_by_part(ctx, sizeof(T), [&](std::size_t d) {
        const vector<T>& own = make(d);
        return shared(storage_of(own));
    }));
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/container/by_part.ipp>
#endif
