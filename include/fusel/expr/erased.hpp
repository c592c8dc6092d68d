#pragma once

// An expression whose type is hidden behind a virtual function. `any_expression` and `array_ref` hold one.
//
// An `erased_tree` is on the heap, never changes, and is shared by all that hold it. Its tree may have others among its
// leaves, so together they form a graph that a program can grow at run time. That graph may be very deep, and may reach
// one tree by very many paths. So neither lowering it nor freeing it simply recurses.

#include <fusel/base/counted.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/expr/tree.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

class erased_tree : public counted {
public:
    erased_tree() = default;
    erased_tree(const erased_tree&) = delete;
    erased_tree& operator=(const erased_tree&) = delete;
    virtual ~erased_tree() = default;

    virtual node_id lower(statement& s) const = 0;

    friend void retain(const erased_tree* held) { add_holder(*held); }

    /// A tree that is being freed releases those within it. They wait in a list, which the outermost call works off.
    friend void release(const erased_tree* held) {
        static thread_local const erased_tree* unused = nullptr;
        static thread_local bool is_freeing = false;
        if (held->holders.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
        held->next_unused_ = std::exchange(unused, held);
        if (std::exchange(is_freeing, true)) return;
        while (unused != nullptr) delete std::exchange(unused, unused->next_unused_);
        is_freeing = false;
    }

private:
    mutable const erased_tree* next_unused_ = nullptr;
};

/// Lowers an erased tree, and each of those within it once. It lives while the outermost tree is being lowered, and the
/// inner ones find it through `statement::erased`.
///
/// It recurses only `most_depth` trees deep. A tree below that is postponed: it is lowered first, from an empty stack,
/// and the tree that needed it is then begun again, and finds it in the table.
class erased_lowering {
public:
    /// A tree, with the scalar that is wanted of its elements if those are aggregates.
    struct request {
        const erased_tree* tree = nullptr;
        std::size_t member = no_member;

        bool operator==(const request&) const = default;
    };

    static node_id lower(statement& s, request wanted) {
        if (wanted.tree == nullptr) fail<invalid_argument>({"this any_expression or array_ref holds nothing"});
        return s.erased != nullptr ? s.erased->lower_inner(wanted) : erased_lowering(s).lower_outermost(wanted);
    }

    erased_lowering(const erased_lowering&) = delete;
    erased_lowering& operator=(const erased_lowering&) = delete;
    ~erased_lowering() {
        s_.erased = nullptr;
        s_.member = outer_member_;
    }

private:
    static constexpr std::size_t most_depth = 100, first_slots = 64;

    /// Unwinds the stack to the outermost call, which lowers this first and then tries again.
    struct too_deep {
        request inner;
    };

    struct slot {
        request key{};
        node_id node = no_node;
    };

    statement& s_;
    std::size_t outer_member_;
    std::size_t depth_ = 0, used_slots_ = 0;
    small_vector<slot, first_slots> slots_{}; // a hash table of what has been lowered, at most half full

    explicit erased_lowering(statement& s) : s_(s), outer_member_(s.member) {
        slots_.resize(first_slots);
        s.erased = this;
    }

    node_id lower_outermost(request outermost) {
        small_vector<request> waiting{outermost};
        node_id node = no_node;
        while (!waiting.empty()) {
            try {
                depth_ = 0;
                s_.member = waiting.back().member;
                node = lower_inner(waiting.back());
                waiting.pop_back();
            } catch (const too_deep& postponed) {
                waiting.push_back(postponed.inner);
            }
        }
        return node;
    }

    node_id lower_inner(request wanted) {
        if (const node_id known = slot_for(wanted).node; known != no_node) return known;
        if (depth_ == most_depth) throw too_deep{wanted}; // NOLINT(*-exception-baseclass): no user ever sees it
        ++depth_;
        const node_id node = wanted.tree->lower(s_);
        --depth_;
        if (2 * ++used_slots_ > slots_.size()) grow();
        slot_for(wanted) = {wanted, node};
        return node;
    }

    /// The slot that has this key, or else the free one for it.
    slot& slot_for(request key) {
        constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
        const std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(key.tree) + key.member) * odd >> 32U;
        std::size_t k = hash % slots_.size();
        while (slots_[k].node != no_node && slots_[k].key != key) k = (k + 1) % slots_.size();
        return slots_[k];
    }

    void grow() {
        const small_vector<slot, first_slots> old = slots_;
        slots_.clear();
        slots_.resize(4 * old.size());
        for (const slot& each : old)
            if (each.node != no_node) slot_for(each.key) = each;
    }
};

template <class T, std::size_t Rank, bool Writable> struct erased_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = Rank};
    static constexpr bool writable = Writable;

    counted_ptr<const erased_tree> held;

    node_id lower(statement& s) const {
        return erased_lowering::lower(s, {held.get(), aggregate_element<T> ? s.member : no_member});
    }
};

/// Holds a tree, whose elements it converts to `T`.
template <class T, class Tree> class erased_tree_of final : public erased_tree {
public:
    explicit erased_tree_of(Tree source) : source_(std::move(source)) {}

    node_id lower(statement& s) const override { return detail::lower(source_, s, type_of<T>); }

private:
    Tree source_;
};

template <class T, class Tree> counted_ptr<const erased_tree> erase_type(Tree source) {
    return counted_ptr<const erased_tree>(new erased_tree_of<T, Tree>(std::move(source)));
}

} // namespace fusel::detail
