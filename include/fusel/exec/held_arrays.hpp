#pragma once

// The arrays that a window's statements use.
//
// A container may be swapped, moved, resized or destroyed before the window runs. So the window knows an array by its
// blocks, and holds those itself. If it is then their only holder, the container has died.

#include <fusel/base/stable_list.hpp>
#include <fusel/runtime/block.hpp>
#include <fusel/runtime/storage.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

struct held_array {
    storage data;                   ///< it shares its blocks with the container's
    std::size_t last_statement = 0; ///< that uses it
    bool is_written = false;
    bool has_values = false; ///< it had memory before the window, or a statement that has run has written it

    [[nodiscard]] bool is_dead() const {
        for (const counted_ptr<block>& held : data.blocks)
            if (held && (held->holders > 1 + held->watchers || held->is_exposed())) return false;
        return true;
    }

    /// Whether any of its blocks in this process has a buffer.
    [[nodiscard]] bool has_memory() const {
        for (std::size_t d = 0; d < data.blocks.size(); ++d)
            if (data.blocks[d] && data.ctx->is_here(d) && !data.blocks[d]->lacks_memory()) return true;
        return false;
    }

    void mark_as_lost() const {
        for (const counted_ptr<block>& held : data.blocks)
            if (held) held->is_lost = true;
    }

    /// Lets go of the blocks. Its lists keep their memory, for the next window.
    void let_go() noexcept {
        for (const counted_ptr<block>& held : data.blocks)
            if (held) --held->waiting_windows;
        data.blocks.clear();
        data.pattern = {};
        data.ctx.reset();
    }
};

class held_arrays {
public:
    static constexpr std::size_t absent = ~std::size_t{0};

    [[nodiscard]] std::size_t size() const { return count_; }
    held_array& operator[](std::size_t k) const { return arrays_[k]; }

    /// The number of the array that has this block.
    [[nodiscard]] std::size_t find(const block* wanted) const {
        if (table_.empty()) return absent;
        const entry& found = table_[slot_of(wanted)];
        return found.key == wanted ? found.array : absent;
    }

    /// The number of the array that shares a block with this storage.
    [[nodiscard]] std::size_t find(const storage& data) const {
        for (const counted_ptr<block>& held : data.blocks)
            if (const std::size_t k = held ? find(held.get()) : absent; k != absent) return k;
        return absent;
    }

    /// Whether a storage shares blocks with one of the arrays, but is another array over them.
    [[nodiscard]] bool has_in_other_form(const storage& data) const {
        const std::size_t k = find(data);
        if (k == absent) return false;
        const storage& known = arrays_[k].data;
        for (std::size_t d = 0; d < data.blocks.size(); ++d)
            if (known.blocks[d].get() != data.blocks[d].get()) return true;
        return known.grid != data.grid || known.element_bytes != data.element_bytes || known.offsets != data.offsets ||
               known.pattern.get() != data.pattern.get();
    }

    /// The number of an array, which is added if it is new.
    std::size_t number_of(const storage& data) {
        if (const std::size_t known = find(data); known != absent) return known;
        if (count_ == arrays_.size()) arrays_.emplace_back();
        make_room(data.blocks.size());

        held_array& added = arrays_[count_];
        added.data.offsets = data.offsets;
        added.data.blocks = data.blocks;
        added.data.ctx = data.ctx;
        added.data.element_bytes = data.element_bytes;
        added.data.grid = data.grid;
        added.data.pattern = data.pattern;
        added.data.home = data.home;
        added.is_written = false;
        added.has_values = added.has_memory();
        for (const counted_ptr<block>& held : data.blocks) {
            if (!held) continue;
            ++held->waiting_windows;
            insert({held.get(), count_});
        }
        return count_++;
    }

    void clear() noexcept {
        for (std::size_t k = 0; k < count_; ++k) arrays_[k].let_go();
        std::fill(table_.begin(), table_.end(), entry{});
        count_ = blocks_ = 0;
    }

private:
    struct entry {
        const block* key = nullptr;
        std::size_t array = 0;
    };

    stable_list<held_array> arrays_; // those after `count_` are spare
    std::size_t count_ = 0;
    small_vector<entry> table_; // a hash table by block, which is never more than half full
    std::size_t blocks_ = 0;

    /// Where the block is in the table, or else the free slot in which it belongs.
    [[nodiscard]] std::size_t slot_of(const block* wanted) const {
        constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
        const std::size_t mask = table_.size() - 1;
        std::size_t slot = static_cast<std::size_t>(reinterpret_cast<std::uintptr_t>(wanted) * odd >> 32U) & mask;
        while (table_[slot].key != nullptr && table_[slot].key != wanted) slot = (slot + 1) & mask;
        return slot;
    }

    void insert(entry added) {
        table_[slot_of(added.key)] = added;
        ++blocks_;
    }

    void make_room(std::size_t more_blocks) {
        if (2 * (blocks_ + more_blocks) < table_.size()) return;
        const small_vector<entry> old = table_;
        table_.resize(std::bit_ceil(4 * (blocks_ + more_blocks + 4)));
        std::fill(table_.begin(), table_.end(), entry{});
        blocks_ = 0;
        for (const entry& each : old)
            if (each.key != nullptr) insert(each);
    }
};

} // namespace fusel::detail
