#pragma once

#include <fusel/linalg/sparse/pattern.hpp>
#include <fusel/linalg/sparse_matrix.hpp>
#include <fusel/plan/sparse_product.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <tuple>
#include <utility>
#include <vector>

namespace fusel::detail {

inline const sparse_pattern& pattern_of(const storage& values) {
    return static_cast<const sparse_pattern&>(*values.pattern);
}

FUSEL_DETAIL_API const sparse_structure* structure_of(const storage& values) {
    return values.pattern ? &pattern_of(values) : nullptr;
}

inline void with_host_memory(std::size_t rows, action_ref action) {
    try {
        action();
    } catch (const std::bad_alloc&) {
        fail<out_of_memory>({"the host cannot lay out a sparse matrix of ", rows, " rows"});
    }
}

FUSEL_DETAIL_API void make_on_host(const context_state& ctx, std::size_t rows, std::size_t cols, action_ref make) {
    ctx.together(rows, [&] {
        if (!is_countable(shape::line(std::max(rows, cols))))
            fail<invalid_argument>({"a sparse matrix cannot be ", static_cast<std::int64_t>(rows), " x ",
                                    static_cast<std::int64_t>(cols)});
        if (rows > std::min<std::size_t>(capacity_of(ctx) / sizeof(float), far_index / 8))
            fail<out_of_memory>({"cannot allocate a sparse matrix of ", rows, " rows; the devices' limit is ",
                                 capacity_of(ctx), " bytes"});
        with_host_memory(rows, make);
    });
    ctx.together(cols, [] {});
}

FUSEL_DETAIL_API storage make_sparse(context_state& ctx, std::size_t rows, std::size_t cols, csr_pattern csr,
                                     std::size_t element) {
    counted_ptr<const attachment> made;
    with_host_memory(
        rows, [&] { made = counted_ptr<const attachment>(new sparse_pattern(ctx, rows, cols, std::move(csr))); });
    storage values = make_cut(ctx, element, static_cast<const sparse_pattern&>(*made).on_devices[0].indices.offsets);
    values.pattern = std::move(made);
    return values;
}

FUSEL_DETAIL_API void upload_entries(const storage& values, const void* entries) {
    const std::size_t bytes = values.element_bytes;
    for (std::size_t d = 0; d < values.blocks.size(); ++d) {
        if (!values.ctx->is_here(d)) continue;
        std::vector<std::byte> slots(values.part_size(d) * bytes);
        pattern_of(values).on_host[d].entries.for_each_item([&](std::size_t entry, std::size_t slot) {
            std::memcpy(&slots[slot * bytes], static_cast<const std::byte*>(entries) + entry * bytes, bytes);
        });
        upload_list(values, d, slots.data());
    }
}

FUSEL_DETAIL_API storage diagonal_of(const storage& values, type of) {
    const storage slots = pattern_of(values).diagonal_slots(*values.ctx);
    storage picked(*values.ctx, size_of(of), slots.offsets);
    statement s;
    s.rules[array_op::pick].record = record_pick;
    const node_id entries =
        s.add_elementwise({.kind = array_op::pick,
                           .of = of,
                           .in = {s.pointer(values, of), s.elements(slots, index_type_of(slots)), no_node}});
    s.store(s.elements(picked, of), entries);
    s.run();
    return picked;
}

FUSEL_DETAIL_API storage transpose_of(const storage& values) {
    values.ctx->refuse_ranks("transposing a sparse matrix");
    const sparse_pattern& a = pattern_of(values);
    const std::size_t bytes = values.element_bytes;
    index_list i, j;
    std::tie(i, j) = a.coordinates();
    std::vector<std::byte> stored(values.bytes()), entries(a.nonzeros * bytes);
    download(values, 0, stored.data(), stored.size());
    index_list slots;
    for (std::size_t slot = 0; slot < i.size(); ++slot)
        if (i[slot] >= 0) slots.push_back(static_cast<std::int64_t>(slot));
    std::erase(i, -1);
    std::erase(j, -1);
    csr_pattern csr;
    make_on_host(*values.ctx, a.cols(), a.rows(),
                 [&] { csr = csr_from_triplets(a.cols(), a.rows(), j, i, slots.size()); });
    storage result = make_sparse(*values.ctx, a.cols(), a.rows(), std::move(csr), bytes);
    const index_list& destinations = pattern_of(result).destinations;
    for (std::size_t k = 0; k < slots.size(); ++k)
        std::memcpy(&entries[(destinations.empty() ? k : place_at(destinations[k])) * bytes],
                    &stored[place_at(slots[k]) * bytes], bytes);
    upload_entries(result, entries.data());
    return result;
}

FUSEL_DETAIL_API node_id add_sparse_product(statement& s, const storage& values, type entry, node_id x) {
    const sparse_structure* structure = structure_of(values);
    const shape size = structure != nullptr ? shape{2, {structure->rows(), structure->cols()}} : shape{2};
    if (s.shape_of(x).rank != 0 && s.shape_of(x).count() != size.extents[1])
        fail<size_mismatch>({"cannot multiply ", to_string(size), " by ", to_string(s.shape_of(x))});
    s.join(values.ctx.get());
    if (structure == nullptr || structure->nonzeros == 0)
        return s.view(s.constant(s.nodes[x].of, {type::i32}), {size.without(1)});

    const sparse_pattern& a = pattern_of(values);
    std::size_t place = 0;
    while (place < s.patterns.size() && s.patterns[place] != structure) ++place;
    if (place == s.patterns.size()) s.patterns.push_back(structure);
    small_vector<std::int64_t, 32> numbers;
    numbers.push_back(static_cast<std::int64_t>(place));
    const auto name = [&](const storage& data) {
        numbers.push_back(data.ctx ? static_cast<std::int64_t>(s.number_of(data)) : -1);
    };
    for (const storage* data : {&values, &a.totals, &a.wanted}) name(*data);
    for (const device_stage& stage : a.on_devices) {
        name(stage.starts);
        name(stage.indices);
    }
    s.rules[array_op::sparse_product] = {sparse_product::record, sparse_product::compute};
    return s.add({.kind = array_op::sparse_product,
                  .of = s.nodes[x].of,
                  .in = {x, s.pointer(values, entry), no_node},
                  .word = a.serial},
                 size.without(1), numbers.begin(), numbers.size());
}

} // namespace fusel::detail
