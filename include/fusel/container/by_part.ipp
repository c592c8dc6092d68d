#pragma once

#include <fusel/container/by_part.hpp>

#include <fusel/runtime/block.hpp>

#include <mutex>
#include <utility>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API context part_context(const context& ctx, std::size_t d) {
    context_state& whole = state_of(ctx);
    if (whole.size() == 1 && !whole.network) return ctx;
    const std::lock_guard lock(whole.alone_mutex);
    whole.parts_alone.resize(whole.size());
    std::shared_ptr<context_state> alone = whole.parts_alone[d].lock();
    if (!alone) {
        whole.parts_alone[d] = alone = new_state(share(whole));
        alone->parts = {whole.parts[d]};
        alone->queues = {whole.parts[d]->queue};
        alone->weights = {{1.0}, false};
    }
    alone->reproducible = whole.reproducible.load();
    return context(alone);
}

FUSEL_DETAIL_API const device_traits& traits_of(const context& one_part) {
    return state_of(one_part).parts[0]->kernels->traits;
}

FUSEL_DETAIL_API void run_on_parts(const context& ctx, action_ref action) {
    // The processes must agree on whether there may be faults to look for.
    if (state_of(ctx).network)
        for (const auto& p : state_of(ctx).parts) state_of(ctx).faults.expect_faults(*p);
    state_of(ctx).together(0, action);
}

FUSEL_DETAIL_API void add_up(const context& ctx, index_list& numbers) { state_of(ctx).add_up(numbers); }

inline storage over_blocks(context_state& ctx, std::size_t element, std::vector<std::size_t> cuts,
                           std::vector<counted_ptr<block>> blocks) {
    storage made(ctx, element, std::size_t{0});
    made.offsets = std::move(cuts);
    made.blocks = std::move(blocks);
    made.find_home();
    return made;
}

FUSEL_DETAIL_API storage shared(const storage& data) {
    if (!data.ctx) return {};
    storage same = over_blocks(*data.ctx, data.element_bytes, data.offsets, data.blocks);
    same.pattern = data.pattern;
    return same;
}

FUSEL_DETAIL_API storage part_of(const storage& whole, std::size_t d) {
    const context alone = part_context(context(whole.ctx), d);
    return over_blocks(state_of(alone), whole.element_bytes, {0, whole.part_size(d)}, {whole.blocks[d]});
}

FUSEL_DETAIL_API storage whole_of(const context& ctx, std::size_t element, const std::vector<storage>& parts) {
    index_list sizes(parts.size());
    for (std::size_t d = 0; d < parts.size(); ++d) sizes[d] = static_cast<std::int64_t>(parts[d].size());
    add_up(ctx, sizes);
    std::vector<counted_ptr<block>> blocks(parts.size());
    for (std::size_t d = 0; d < parts.size(); ++d)
        if (sizes[d] > 0)
            blocks[d] = ctx.is_local(d) ? parts[d].blocks[0]
                                        : counted_ptr(new block(state_of(ctx), d, place_at(sizes[d]) * element));
    return over_blocks(state_of(ctx), element, cuts_after(sizes), std::move(blocks));
}

FUSEL_DETAIL_API storage recut(const storage& data, const std::vector<std::size_t>& cuts) {
    if (data.offsets == cuts) return shared(data);
    storage copy = make_cut(*data.ctx, data.element_bytes, cuts);
    copy_bytes(data, copy, data.bytes());
    return copy;
}

FUSEL_DETAIL_API storage end_to_end(const std::vector<const storage*>& pieces) {
    std::size_t total = 0, done = 0;
    for (const storage* piece : pieces) total += piece->size();
    storage all = make_line(*pieces[0]->ctx, pieces[0]->element_bytes, total);
    for (const storage* piece : pieces)
        copy_bytes(*piece, all, {{0, std::exchange(done, done + piece->bytes()), piece->bytes()}});
    return all;
}

} // namespace fusel::detail
