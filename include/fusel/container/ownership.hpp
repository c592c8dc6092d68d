#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/runtime/exchange.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace fusel::detail {

/// New storage, with the same flags, that is to replace `old`. Wrapped buffers are never replaced.
inline storage successor_of(const storage& old, context_state& ctx, std::size_t element, std::size_t n) {
    if (old.wrapped) fail<size_mismatch>({"a wrapped buffer of ", old.size(), " elements cannot take ", n});
    return make_line(ctx, element, n, old.flags);
}

template <class T, std::size_t N, class Source>
void assign_variables(const std::array<variable*, N>& targets, const Source& source);

/// An expression that is computed as a whole, into storage without padding that a container may take over.
template <class Source, class T>
concept computes_rows =
    std::same_as<typename Source::value_type, T> && requires(const Source& source, context_state& ctx) {
        { leaf_in(source).compute(ctx) } -> std::same_as<storage>;
    };

/// `target = values`, with no copy if nobody could tell the difference.
template <class T> void take_computed(variable& target, storage values) {
    if (target.data().offsets == values.offsets && target.data().is_private())
        target.reset(std::move(values));
    else
        assign_variables<T>(std::array{&target}, tree_over<T>(std::move(values)));
}

/// `targets = source`, for variables that take the shape of the source, and its context if they have none.
template <class T, std::size_t N, class Source>
void assign_variables(const std::array<variable*, N>& targets, const Source& source) {
    extent known;
    for (const variable* target : targets) known.join(target->data().ctx.get());
    measure(source, known);
    if (known.size.rank == 0)
        for (const variable* target : targets) agree(known.size, shape::line(target->data().size()));
    if (known.ctx == nullptr) return;

    // The old data stays in place until the statement, which may read it or fail, has run.
    const std::size_t n = known.size.count();
    std::array<storage, N> fresh;
    if constexpr (N == 1 && computes_rows<Source, T>) {
        if (n > 0) return take_computed<T>(*targets[0], leaf_in(source).compute(*known.ctx));
    }
    statement s(known.ctx, known.size);
    for (std::size_t k = 0; k < N; ++k) {
        const storage& old = targets[k]->data();
        if (!old.ctx || old.size() != n) fresh[k] = successor_of(old, *known.ctx, sizeof(T), n);
        if (n > 0)
            s.write(op::store, {fresh[k].ctx ? &fresh[k] : &old, type_of<T>, position_map},
                    record<T>(source, s, {position_map, k}));
    }
    if (n > 0) run(s);
    for (std::size_t k = 0; k < N; ++k)
        if (fresh[k].ctx) targets[k]->reset(std::move(fresh[k]));
}

/// The default context, for data that has none.
inline context context_of(const storage& data) { return data.ctx ? context(data.ctx) : context(); }

/// A copy with the same partition and flags.
inline storage duplicate(const storage& data) {
    if (!data.ctx) return {};
    storage copy = make_together(*data.ctx, data.size(),
                                 [&] { return storage(*data.ctx, data.element_bytes, data.offsets, data.flags); });
    copy.pattern = data.pattern;
    copy_bytes(data, copy, data.bytes());
    return copy;
}

/// `target = source`, for elements that are only stored.
inline void assign_bytes(variable& target, const storage& source, std::size_t element) {
    const storage& old = target.data();
    extent known{.size = {}, .ctx = old.ctx.get()};
    known.join(source.ctx.get());
    if (&old == &source || known.ctx == nullptr) return;
    if (old.ctx && old.size() == source.size()) {
        if (old.wrapped || source.wrapped)
            copy_bytes(duplicate(source), old, old.bytes()); // they may overlap
        else
            copy_bytes(source, old, old.bytes());
        return;
    }
    storage fresh = successor_of(old, *known.ctx, element, source.size());
    copy_bytes(source, fresh, fresh.bytes());
    target.reset(std::move(fresh));
}

/// Storage of `n` elements with the front of `old`, and then the element at `value`.
inline storage resized(const storage& old, std::size_t element, std::size_t n, const void* value) {
    storage fresh = old.ctx ? successor_of(old, *old.ctx, element, n) : storage(state_of(context()), element, n);
    if (n > old.size()) fill_elements(fresh, value);
    copy_bytes(old, fresh, std::min(old.bytes(), fresh.bytes()));
    return fresh;
}

} // namespace fusel::detail
