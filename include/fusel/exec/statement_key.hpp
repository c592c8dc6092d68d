#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/exec/statement_class.hpp>
#include <fusel/runtime/block.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace fusel::detail {

/// All that a statement's plan depends on: its graph, and how its arrays are laid out.
class statement_key {
public:
    explicit statement_key(const statement& s) : s_(s) {
        words_.push_back(s.guests.size() << 1U | (s.ctx->reproducible ? 1U : 0U));
        s.write_key(words_);
        bool any_wrapped = false;
        for (const storage* data : s.arrays) {
            any_wrapped = any_wrapped || data->wrapped;
            words_.push_back(element_size_and_flags(*data));
            if (!s.guests.empty()) words_.push_back(data->ctx ? data->ctx->guest_number : 0);
            words_.push_back(data->grid.pitch);
            if (data->grid.pitch != 0)
                for (const std::size_t extent : {data->grid.lines, data->grid.length}) words_.push_back(extent);
            for (std::size_t d = 1; d < data->offsets.size(); ++d) words_.push_back(data->offsets[d]);
        }
        if (any_wrapped) add_places();
    }

    /// For more words to be added.
    key_words& list() { return words_; }

    [[nodiscard]] std::span<const std::uint64_t> words() const { return {words_.begin(), words_.size()}; }

    /// They refer to this object, and to the statement's storages.
    [[nodiscard]] small_vector<array_layout, 8> layouts() {
        const std::size_t parts = s_.ctx->size();
        std::fill_n(no_offsets_.extend(parts + 1), parts + 1, 0);
        small_vector<array_layout, 8> all(s_.arrays.size());
        for (std::size_t k = 0; k < all.size(); ++k) {
            const storage& data = *s_.arrays[k];
            all[k] = {data.element_bytes,
                      {data.ctx ? data.offsets.data() : no_offsets_.begin(), parts + 1},
                      static_cast<buffer_id>(k * parts),
                      data.grid,
                      data.home,
                      is_replaceable(data),
                      data.wrapped};
            if (data.pattern) all[k].pattern = data.pattern->structure();
            if (!places_.empty()) all[k].places = {&places_[k * parts], parts};
        }
        return all;
    }

private:
    const statement& s_;
    key_words words_;
    small_vector<block_place, 64> places_;
    small_vector<std::size_t, 8> no_offsets_;

    /// A guest's buffers stay in their own pool.
    [[nodiscard]] bool is_replaceable(const storage& data) const { return s_.guests.empty() && data.is_private(); }

    /// One word, in which three flags lie below the size of an element.
    [[nodiscard]] std::uint64_t element_size_and_flags(const storage& data) const {
        std::uint64_t packed = data.element_bytes << 3U;
        if (data.ctx) packed |= 4U;
        if (data.wrapped) packed |= 2U;
        if (is_replaceable(data)) packed |= 1U;
        return packed;
    }

    /// Adds where each block lies within its *root*, the buffer whose memory it uses. A key must hold no address, so
    /// a root goes by the number of the first block that has it.
    FUSEL_DETAIL_NOINLINE void add_places() {
        small_vector<cl_mem, 64> roots;
        for (const storage* data : s_.arrays) {
            for (std::size_t d = 0; d < s_.ctx->size(); ++d) {
                const block* held = data->ctx ? data->blocks[d].get() : nullptr;
                roots.push_back(held != nullptr ? held->root.load() : nullptr);
                std::size_t first = 0;
                while (roots[first] != roots[roots.size() - 1]) ++first;
                places_.push_back({first, held != nullptr ? held->origin : 0});
            }
        }
        write_list(words_, places_);
    }
};

} // namespace fusel::detail
