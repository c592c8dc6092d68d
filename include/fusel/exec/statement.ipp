#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/exec/access_flags.hpp>
#include <fusel/exec/array_uses.hpp>
#include <fusel/exec/build_kernels.hpp>
#include <fusel/exec/context_devices.hpp>
#include <fusel/exec/plan_runner.hpp>
#include <fusel/exec/statement.hpp>
#include <fusel/exec/statement_check.hpp>
#include <fusel/exec/statement_key.hpp>
#include <fusel/plan/describe.hpp>
#include <fusel/plan/make_plan.hpp>
#include <fusel/plan/reduction.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <utility>

namespace fusel::detail {

// NOLINTNEXTLINE(*-use-equals-default): that would zero its lists
FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API statement::statement() {}
FUSEL_DETAIL_API statement::~statement() = default;

FUSEL_DETAIL_API void statement::join(context_state* other) {
    if (ctx == nullptr) ctx = other;
    if (other == nullptr || other == ctx) return;
    if (!ctx->can_host(*other))
        fail<context_mismatch>({"one statement has operands of two contexts; move data between them with fusel::copy"});
    if (std::find(guests.begin(), guests.end(), other) == guests.end()) guests.push_back(other);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API std::uint32_t statement::number_of(const storage& data) {
    for (std::uint32_t k = 0; k < arrays.size(); ++k)
        if (arrays[k] == &data) return k;
    join(data.ctx.get());
    arrays.push_back(&data);
    return static_cast<std::uint32_t>(arrays.size() - 1);
}

FUSEL_DETAIL_COLD inline void check_reinterpretation(const storage& data, std::size_t element) {
    for (const std::size_t offset : data.offsets)
        if (offset * data.element_bytes % element != 0)
            fail<invalid_argument>({"cannot reinterpret: a part ends after ", offset * data.element_bytes,
                                    " bytes, which is no multiple of ", element});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id statement::elements(const storage& data, type of, std::size_t bytes) {
    if (data.element_bytes != bytes) check_reinterpretation(data, bytes);
    const std::size_t count = data.element_bytes == bytes ? data.size() : data.bytes() / bytes;
    return add({.kind = array_op::data, .of = of}, shape::line(count),
               data_attributes{.source = {number_of(data)}, .element_bytes = bytes, .steps = {1}});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id statement::lines(const storage& data, type of, bool by_columns) {
    data_attributes layout{.source = {number_of(data)}, .element_bytes = data.element_bytes, .steps = {1, 1}};
    layout.steps[by_columns ? 1 : 0] = static_cast<std::int64_t>(data.grid.pitch);
    return add({.kind = array_op::data, .of = of}, matrix_shape(data.grid, by_columns), layout);
}

FUSEL_DETAIL_API node_id statement::single(const storage& data, type of, std::int64_t i) {
    return add_with({.kind = array_op::data, .of = of},
                    data_attributes{.source = {number_of(data)}, .element_bytes = data.element_bytes, .offset = i});
}

/// Replaces each array of another context, which can only be a borrowed scalar, by a copy in the statement's.
FUSEL_DETAIL_COLD inline void localise_borrowed(statement& s) {
    for (const storage*& data : s.arrays) {
        const bool is_guest = std::find(s.guests.begin(), s.guests.end(), data->ctx.get()) != s.guests.end();
        if (!data->ctx || data->ctx.get() == s.ctx || is_guest) continue;
        element_bits value{};
        download(*data, 0, value.data(), data->element_bytes);
        data = &s.temporaries.emplace_back(storage::on_lead(*s.ctx, data->element_bytes, 1));
        upload(*data, 0, value.data(), data->element_bytes);
    }
}

FUSEL_DETAIL_API node_id statement::borrowed_single(const storage& data, type of) {
    localise_borrowed_ = localise_borrowed;
    if (std::find(arrays.begin(), arrays.end(), &data) == arrays.end()) arrays.push_back(&data);
    return single(data, of);
}

FUSEL_DETAIL_API node_id statement::pointer(const storage& data, type of) {
    return add_with({.kind = array_op::pointer, .of = of}, pointer_attributes{{number_of(data)}});
}

FUSEL_DETAIL_API byte_range statement::bytes_of(node_id id) const {
    const std::optional<contiguous_bytes> range = id == no_node ? std::nullopt : contiguous(*this, id);
    return range ? byte_range{arrays[range->array], range->first, range->by_lines} : byte_range{};
}

FUSEL_DETAIL_API const storage* statement::whole_storage(node_id id) const {
    const byte_range range = bytes_of(id);
    const bool whole = range.data != nullptr && !range.by_lines && range.data->element_bytes == size_of(nodes[id].of) &&
                       range.data->size() == shape_of(id).count();
    return whole ? range.data : nullptr;
}

FUSEL_DETAIL_NOINLINE inline plan_cache::handle plan_afresh(statement& s, statement_key& key) {
    context_devices devices(*s.ctx);
    const small_vector<array_layout, 8> layouts = key.layouts();
    const std::span<const std::uint64_t> words = key.words();
    std::string graph_text;
    std::string* const printed_graph = s.ctx->shows_plans ? &graph_text : nullptr;

    const plan steps = plan_and_build(devices, agreement::among_processes,
                                      [&] { return make_plan(s, s.rules, layouts, devices, printed_graph); });
    if (s.ctx->shows_plans) {
        const std::string heading = concat({"// statement: ", describe(lines_at_work()), "\n"});
        std::fputs((heading + graph_text + describe(steps, s.arrays.size(), devices.size)).c_str(), stderr);
    }
    return plan_cache::handle(new cached_plan{{}, steps, {words.data(), words.data() + words.size()}});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void statement::run() {
    if (lacks_members_) fail<unsupported>({"this operation takes numbers; give it each component or member"});
    if (ctx == nullptr || !has_elements(*this, {0, outputs.size()})) return;
    process::refuse_after_fork();
    if (localise_borrowed_ != nullptr) localise_borrowed_(*this);
    check_flags(*this);
    if (activity_log& log = process::get().activity; log.is_on) log.count_call();
    if (open_windows* windows = ctx->windows(); windows != nullptr && windows->take(*this)) return;
    if (ctx->checks_statements)
        statement_check(*this).run();
    else
        run_now();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void statement::run_now() {
    make_arrays_current(*this);

    statement_key key(*this);
    const std::uint64_t hash = plan_cache::hash_of(key.words());
    plan_cache::handle steps = ctx->plans.find(key.words(), hash);
    if (!steps) {
        steps = plan_afresh(*this, key);
        ctx->plans.add(steps, hash);
    }
    for (const context_state* guest : guests) ctx->run_after(*guest);
    plan_runner(*this, steps->content).run();
    for (const context_state* guest : guests) guest->run_after(*ctx);
}

FUSEL_DETAIL_API void statement::store(node_id target, const element_layout& layout, const node_id* values) {
    for (const scalar_place& place : layout.scalars) {
        const bool is_whole_element = size_of(place.of) == layout.bytes && place.of == nodes[target].of;
        const node_id destination = is_whole_element ? target : scalar_within(target, place);
        store(destination, *values++);
    }
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API storage materialize(statement& s, const element_layout& layout,
                                                           const node_id* values) {
    const std::size_t n = s.sized(values[0]).count();
    if (s.ctx == nullptr) return {};
    storage result = make_line(*s.ctx, layout.bytes, n);
    s.store(s.elements(result, layout.scalars[0].of, layout.bytes), layout, values);
    s.run();
    return result;
}

FUSEL_DETAIL_API bool is_reproducible(const statement& s) { return s.ctx != nullptr && s.ctx->reproducible; }

FUSEL_DETAIL_API void prepare_reduction(statement& s, type result, const reduction_details& details) {
    if (details.kind->depends_on_order && !is_integer(result) && is_reproducible(s))
        fail<unsupported>({"a reduction such as product or reduce combines floating numbers in any order, and so "
                           "is not reproducible"});
    s.rules.add(array_op::reduce, reduction_rule);
}

FUSEL_DETAIL_API node_id reduce_all(statement& s, node_id source, type result, const reduction_details& details,
                                    node_id start) {
    prepare_reduction(s, result, details);
    return s.reduce(source, result, details, start, ~std::size_t{0}, false);
}

} // namespace fusel::detail
