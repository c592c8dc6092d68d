#pragma once

// What a derivative must know of an array in order to make others like it: saved copies, tangents and adjoints.

#include <fusel/derivative/term.hpp>
#include <fusel/exec/driver_writes.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/runtime/block.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusel::detail::derivative {

/// A storage with the layout of another, over these blocks.
inline storage over_blocks_like(const storage& model, std::vector<counted_ptr<block>> blocks) {
    storage made;
    made.ctx = model.ctx;
    made.element_bytes = model.element_bytes;
    made.offsets = model.offsets;
    made.blocks = std::move(blocks);
    made.grid = model.grid;
    made.extents = model.extents;
    made.split_axis = model.split_axis;
    made.pattern = model.pattern;
    made.home = model.home;
    return made;
}

/// The same memory as another storage.
inline storage sharing(const storage& data) {
    storage same = over_blocks_like(data, data.blocks);
    same.wrapped = data.wrapped;
    same.roams = data.roams;
    same.flags = data.flags;
    return same;
}

/// A `data` node for all elements of an array, apart from any graph. A copy or a fill that has the same node as the
/// program's own statements can be fused with those.
struct whole_node {
    type of = type::own; ///< `own` while none is known
    shape size;
    data_attributes layout;

    /// The node that has the array's bytes as numbers of one type, padding and all.
    static whole_node flat(const storage& data, type number) {
        return {number,
                shape::line(data.bytes() / size_of(number)),
                {.source = {}, .element_bytes = size_of(number), .steps = {1}}};
    }

    node_id add_to(statement& s, const storage& data) const {
        data_attributes own = layout;
        own.source = {s.number_of(data)};
        return s.add({.kind = array_op::data, .of = of}, size, own);
    }
};

class array_form {
public:
    explicit array_form(const storage& data) : model_(over_blocks_like(data, {})) {}

    [[nodiscard]] std::size_t bytes() const { return model_.bytes(); }

    /// The type of its floating numbers, or of their parts; `own` if none has been seen.
    [[nodiscard]] type number() const { return number_; }

    /// Whether it holds floating numbers of different precisions, as a struct may.
    [[nodiscard]] bool mixes_precisions() const { return mixes_precisions_; }

    /// Takes note of a node that stands for the array.
    void learn_from(const array_graph& g, node_id id) {
        const type of = g.nodes[id].of;
        if (is_differentiable(of)) learn_number(real_part(of));
        const bool is_whole = g.nodes[id].kind == array_op::data && is_whole_array(g, id, model_.bytes(), model_.grid);
        const bool is_better = whole_.of == type::own || (is_differentiable(of) && !is_differentiable(whole_.of));
        if (is_whole && is_better) whole_ = {of, g.shape_of(id), g.attributes<data_attributes>(id)};
    }

    /// The values of a sparse matrix get their pattern only after they have been computed.
    void learn_pattern(const storage& data) { model_.pattern = data.pattern; }

    void learn_number(type number) {
        mixes_precisions_ = mixes_precisions_ || (number_ != type::own && number_ != number);
        number_ = number;
    }

    /// A new array of this form, which has no values yet.
    [[nodiscard]] storage make() const {
        if (!model_.ctx) return {};
        return over_blocks_like(model_, storage(*model_.ctx, model_.element_bytes, model_.offsets).blocks);
    }

    [[nodiscard]] storage zeros() const {
        storage made = make();
        statement s;
        const node_id place = whole().add_to(s, made);
        s.store(place, s.convert(s.constant(computed_type(s.nodes[place].of), {type::i32}), s.nodes[place].of));
        s.run();
        return made;
    }

    [[nodiscard]] storage copy_of(const storage& data) const {
        storage made = make();
        statement s;
        const node_id source = whole().add_to(s, data);
        s.store(whole().add_to(s, made), source);
        s.run();
        return made;
    }

private:
    storage model_; // it has no blocks
    whole_node whole_;
    type number_ = type::own;
    bool mixes_precisions_ = false;

    [[nodiscard]] whole_node whole() const {
        if (whole_.of != type::own) return whole_;
        return whole_node::flat(model_, number_ != type::own ? number_ : type::u8);
    }
};

} // namespace fusel::detail::derivative
