#pragma once

// The arrays that a derivative keeps track of, each with a `State` of its own.
//
// Containers are swapped, moved and destroyed, so an array is known by its blocks, as in a window. Watching a block
// keeps nothing alive that matters: `fuse` still sees its container die, and so does `forget_dead`.

#include <fusel/derivative/array_form.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusel::detail::derivative {

template <class State> class watched_arrays {
public:
    struct entry {
        std::vector<counted_ptr<block>> blocks;
        std::shared_ptr<array_form> form;
        State state{};

        explicit entry(const storage& data) : form(std::make_shared<array_form>(data)) {
            for (const counted_ptr<block>& held : data.blocks)
                if (held) blocks.push_back(held);
            for (const counted_ptr<block>& held : blocks) ++held->watchers;
        }
        entry(const entry&) = delete;
        entry& operator=(const entry&) = delete;
        ~entry() {
            for (const counted_ptr<block>& held : blocks) --held->watchers;
        }

        /// Whether its container has died. `own_holders` are the watcher's other storages over the same blocks.
        [[nodiscard]] bool is_dead(std::size_t own_holders) const {
            const block& first = *blocks[0];
            return first.holders <= first.watchers + first.waiting_windows + own_holders;
        }
    };

    /// Null if the block is not watched. Programs mostly use their newest arrays.
    [[nodiscard]] entry* find(const block& wanted) const {
        if (wanted.watchers == 0) return nullptr;
        for (std::size_t k = entries_.size(); k-- > 0;)
            for (const counted_ptr<block>& held : entries_[k]->blocks)
                if (held.get() == &wanted) return entries_[k].get();
        return nullptr;
    }

    [[nodiscard]] entry* find(const storage& data) const {
        for (const counted_ptr<block>& held : data.blocks)
            if (entry* known = held ? find(*held) : nullptr) return known;
        return nullptr;
    }

    /// The storage must have elements, and must not be watched yet.
    entry& add(const storage& data) { return *entries_.emplace_back(std::make_unique<entry>(data)); }

    void remove(const entry& gone) {
        std::erase_if(entries_, [&](const std::unique_ptr<entry>& each) { return each.get() == &gone; });
    }

    /// Removes entries for which `has_died(entry)` is true. Of a long list, each call looks only at the newest and at a
    /// few others in turn.
    template <class HasDied> void forget_dead(HasDied has_died) {
        constexpr std::size_t newest = 32, others = 8;
        const auto look_at = [&](std::size_t k) {
            if (has_died(*entries_[k])) entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(k));
        };
        const std::size_t older = entries_.size() - std::min(entries_.size(), newest);
        for (std::size_t k = entries_.size(); k-- > older;) look_at(k);
        for (std::size_t turn = 0; turn < others && entries_.size() > newest; ++turn)
            look_at(next_++ % (entries_.size() - newest));
    }

private:
    std::vector<std::unique_ptr<entry>> entries_;
    std::size_t next_ = 0;
};

} // namespace fusel::detail::derivative
