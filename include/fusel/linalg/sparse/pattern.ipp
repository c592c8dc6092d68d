#pragma once

#include <fusel/linalg/sparse/pattern.hpp>

#include <fusel/plan/sparse_product.hpp>
#include <fusel/runtime/block.hpp>
#include <fusel/runtime/exchange.hpp>

#include <algorithm>
#include <bit>

namespace fusel::detail {

struct attached_pattern : attachment {
    sparse_pattern content;

    explicit attached_pattern(sparse_pattern made) : content(std::move(made)) {}

    [[nodiscard]] const sparse_structure* structure() const override { return &content; }
};

FUSEL_DETAIL_COLD FUSEL_DETAIL_API sparse_pattern::sparse_pattern(const context& ctx, std::size_t rows,
                                                                  std::size_t cols) {
    serial = ++state_of(ctx).sparse_patterns;
    row_cuts = ctx.partition(rows);
    column_cuts = ctx.partition(cols);
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        first_rows.push_back(as_index(row_cuts[d]));
        held_columns.push_back(as_index(column_cuts[d + 1] - column_cuts[d]));
    }
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void check_sparse_size(const context& ctx, std::size_t rows, std::size_t cols) {
    const context_state& state = state_of(ctx);
    state.together(rows, [&] {
        if (!is_countable(shape::line(std::max(rows, cols))))
            fail<invalid_argument>({"a sparse matrix cannot be ", as_index(rows), " x ", as_index(cols)});
        if (rows > std::min<std::size_t>(capacity_of(state) / sizeof(float), far_index / 8))
            fail<out_of_memory>({"cannot allocate a sparse matrix of ", rows, " rows; the devices' limit is ",
                                 capacity_of(state), " bytes"});
        if (std::bit_width(rows) + std::bit_width(cols - (cols > 0 ? 1 : 0)) > 63)
            fail<unsupported>({"a row and a column of a sparse matrix may take 63 bits together, and those of ", rows,
                               " x ", cols, " take more"});
    });
    state.together(cols, [] {});
}

FUSEL_DETAIL_API const sparse_pattern* pattern_of(const storage& values) {
    return values.pattern ? &static_cast<const attached_pattern&>(*values.pattern).content : nullptr;
}

FUSEL_DETAIL_API storage with_pattern(storage values, sparse_pattern pattern) {
    values.pattern = counted_ptr<const attachment>(new attached_pattern(std::move(pattern)));
    return values;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void find_routes(sparse_pattern& a) {
    const context ctx(a.ghosts.ctx);
    const std::size_t parts = ctx.size(), bytes = size_of(a.index);
    index_list counts(parts * parts), sent(parts), received(parts);
    const storage asked = storage_by_part(ctx, bytes, [&](std::size_t to) {
        index_list places(a.ghosts.part_size(to));
        download(part_of(a.ghosts, to), 0, places.data(), places.size() * sizeof places[0]);
        std::size_t from = 0;
        for (std::int64_t& column : places) {
            while (a.column_cuts[from + 1] <= place_at(column)) ++from;
            column -= as_index(a.column_cuts[from]);
            ++counts[to * parts + from];
        }
        const std::vector<std::int32_t> narrow(places.begin(), places.end());
        storage list(state_of(part_context(ctx, to)), bytes, places.size());
        upload(list, 0, a.index == type::i32 ? static_cast<const void*>(narrow.data()) : places.data(), list.bytes());
        return list;
    });
    add_up(ctx, counts);
    for (std::size_t k = 0; k < counts.size(); ++k) {
        const std::size_t to = k / parts, from = k % parts;
        if (counts[k] > 0)
            a.routes.push_back({from, to, place_at(sent[from]), place_at(received[to]), place_at(counts[k])});
        sent[from] += counts[k];
        received[to] += counts[k];
    }
    a.ghost_cuts = a.ghosts.offsets;

    // Each request travels once, against the way that the elements will take.
    a.wanted = make_cut(state_of(ctx), bytes, cuts_after(sent));
    std::vector<byte_move> moves;
    moves.reserve(a.routes.size());
    for (const halo_route& r : a.routes)
        moves.push_back({(asked.offsets[r.to] + r.first_received) * bytes,
                         (a.wanted.offsets[r.from] + r.first_sent) * bytes, r.count * bytes});
    copy_bytes(asked, a.wanted, moves);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API storage send_along(const sparse_pattern& a, const storage& outgoing,
                                                      const index_list* counts) {
    const std::size_t bytes = outgoing.element_bytes;
    std::vector<std::size_t> next = outgoing.offsets;
    index_list received(outgoing.blocks.size());
    std::vector<byte_move> moves;
    for (std::size_t k = 0, done = 0; k < a.routes.size(); ++k) {
        const halo_route& r = a.routes[k];
        const std::size_t count = counts != nullptr ? place_at((*counts)[k]) : r.count;
        moves.push_back({next[r.from] * bytes, done * bytes, count * bytes});
        next[r.from] += count;
        done += count;
        received[r.to] += as_index(count);
    }
    storage arrived = make_cut(*outgoing.ctx, bytes, cuts_after(received));
    copy_bytes(outgoing, arrived, moves);
    return arrived;
}

FUSEL_DETAIL_API sell_choices sell_choices_for(const context& one_part) {
    return {traits_of(one_part).gpu_schedule ? logarithm(tuning::sell_height) : 0, tuning::sparse_run,
            tuning::sparse_window};
}

FUSEL_DETAIL_API bool needs_splitting(const context& one_part, const sell_sizes& rows) {
    constexpr std::size_t short_row = 8, few_entries = std::size_t{1} << 17U;
    const device_traits& device = traits_of(one_part);
    const std::size_t items = device.compute_units * (device.gpu_schedule ? tuning::gpu_items_per_unit : 2);
    const std::size_t harmless = device.gpu_schedule ? 2 * tuning::sparse_run : few_entries;
    const bool has_too_long_row = rows.longest > std::max(harmless, rows.slots / items);
    if (has_too_long_row) return true;

    // Without interleaving, a GPU's neighbouring work-items read far apart, unless the rows are short.
    const bool is_interleaved = rows.shift != 0;
    const bool has_many_long_rows = rows.slots > std::max(few_entries, short_row * rows.runs);
    return device.gpu_schedule && !is_interleaved && has_many_long_rows;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void describe_stage(const context& ctx, sparse_pattern& a,
                                                       const std::vector<sell_sizes>& sizes) {
    const auto each = [&](std::size_t sell_sizes::* size) {
        return numbers_by_part(ctx, [&](std::size_t d) { return sizes[d].*size; });
    };
    const index_list lengths = each(&sell_sizes::longest);
    const std::size_t longest = std::max<std::size_t>(place_at(*std::max_element(lengths.begin(), lengths.end())), 1);
    // Short runs are cut into equal batches. Each batch size needs its own kernel, so long runs all share one size.
    const std::size_t batches = divide_up(longest, tuning::sparse_batch);
    const std::size_t batch = batches > 2 ? tuning::sparse_batch : divide_up(longest, batches);
    a.stages.push_back({each(&sell_sizes::runs), each(&sell_sizes::shift), batch});
}

FUSEL_DETAIL_API node_id add_sparse_product(statement& s, const storage& values, type entry, node_id x) {
    const sparse_pattern* a = pattern_of(values);
    const shape size = a != nullptr ? shape{2, {a->rows(), a->cols()}} : shape{2}, given = s.shape_of(x);
    if (given.rank != 0 && given.extents[0] != size.extents[1])
        fail<size_mismatch>({"cannot multiply ", to_string(size), " by ", to_string(given)});
    s.join(values.ctx.get());
    const shape result = given.rank == 2 ? shape{2, {size.extents[0], given.extents[1]}} : size.without(1);
    if (a == nullptr || a->nonzeros == 0) return s.view(s.constant(s.nodes[x].of, {type::i32}), {result});

    sparse_arrays arrays;
    arrays.values = s.pointer(values, entry);
    arrays.totals = s.pointer(a->totals, a->index);
    arrays.wanted = s.pointer(a->wanted, a->index);
    for (const sparse_pattern::lists& stage : a->on_devices)
        arrays.stages.push_back({s.pointer(stage.starts, a->index), s.pointer(stage.indices, a->index)});

    const node_id flat = given.rank == 2 ? s.flatten(x) : s.broadcast(x, shape::line(a->cols()));
    s.rules.add(array_op::sparse_product, sparse_product_rule);
    return s.add({.kind = array_op::sparse_product, .of = s.nodes[x].of, .in = {flat, arrays.as_arguments(s), no_node}},
                 result, sparse_product_attributes{a->serial});
}

} // namespace fusel::detail
