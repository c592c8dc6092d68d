#pragma once

// Reverse mode for one statement. It makes the statements that take the adjoints of its targets back to those of its
// operands, and finds what those read. The result depends only on the statement's key and on which of its arrays are
// active, so the turns of a loop share it.
//
// Cheap formulas are computed again from the statement's operands. A costly value that the adjoint needs is *saved*:
// the statement gets one more output, which stores it.

#include <fusel/derivative/recipe.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace fusel::detail::derivative {

/// A new array that a recipe needs, for a value of this shape.
struct new_array {
    type of;
    shape size;

    [[nodiscard]] std::size_t bytes() const { return size.count() * size_of(of); }

    [[nodiscard]] storage make(context_state& ctx) const {
        if (size.rank == 0) return storage::on_lead(ctx, size_of(of), 1);
        const std::size_t slab = size.without(0).count();
        std::vector<std::size_t> cuts = split(ctx.weights, size.extents[0], slab);
        for (std::size_t& cut : cuts) cut *= slab;
        return {ctx, size_of(of), std::move(cuts)};
    }

    node_id add_to(statement& g, array_role role) const {
        const data_attributes layout{.source = {role.encoded()},
                                     .element_bytes = size_of(of),
                                     .offset = size.rank == 0 ? data_attributes::only_element : 0,
                                     .steps = {size.rank == 0 ? 0 : 1}};
        if (size.rank == 0) return g.add_with({.kind = array_op::data, .of = of}, layout);
        return g.reshape(g.add({.kind = array_op::data, .of = of}, shape::line(size.count()), layout), size);
    }
};

struct statement_adjoint {
    struct array_facts {
        bool is_read = false; ///< the statement needs its old elements, to read them or because it keeps some
        bool is_written = false;
        bool is_replaced = false; ///< all of it is written
        bool ends_active = false;
        bool adjoint_reads_before = false, adjoint_reads_after = false;
    };
    std::vector<array_facts> arrays;

    std::unique_ptr<recipe> forward; ///< the statement with its saved values; null if it cannot be run again
    std::vector<recipe> backward;
    std::vector<new_array> saved, seeds;

    planning_rules rules;
    std::array<library_function, 2> libraries{};
    std::size_t given_scalars = 0;         ///< the statement's own come first
    std::vector<element_bits> own_scalars; ///< such as the count in a mean
};

class adjoint_builder {
public:
    adjoint_builder(const statement& original, const active_forms& forms)
        : original_(original), forms_(forms), graph_(copy_of(original)), g_(*graph_),
          is_active_(activity_of(g_, forms)), cotangents_(g_, is_active_) {}

    statement_adjoint build() && {
        check_keeps_derivatives(g_, is_active_, forms_);
        hide_scalars();
        describe_arrays();
        for (const array_output& output : original_.outputs) seed(output.node);
        cotangents_.run();
        add_contributions();
        use_saved_values();
        cut_recipes();

        made_.rules = g_.rules;
        made_.libraries = g_.libraries;
        for (std::size_t k = made_.given_scalars; k < g_.scalars.size(); ++k)
            made_.own_scalars.push_back(g_.scalars[k].bits);
        return std::move(made_);
    }

private:
    using outputs = small_vector<node_id>;

    const statement& original_;
    const active_forms& forms_;
    std::unique_ptr<statement> graph_;
    statement& g_;
    activity is_active_;
    reverse_pass cotangents_;
    statement_adjoint made_;

    // The adjoint's statements, in their order.
    outputs seed_copies_, zeroings_, whole_additions_;
    outputs lone_additions_; // each is a statement of its own
    outputs saving_;         // further outputs of the statement itself

    static std::unique_ptr<statement> copy_of(const statement& original) {
        auto copy = std::make_unique<statement>();
        copy_statement(original, *copy);
        return copy;
    }

    /// The adjoint must serve for any values of the scalars, so no two may look equal.
    void hide_scalars() {
        made_.given_scalars = g_.scalars.size();
        for (std::size_t k = 0; k < g_.scalars.size(); ++k) {
            g_.scalars[k].bits = {k, ~std::uint64_t{0}};
            g_.scalars[k].serial = ~std::uint64_t{0};
        }
    }

    void describe_arrays() {
        made_.arrays.resize(original_.arrays.size());
        node_walk walk(g_);
        for (const array_output& output : original_.outputs) {
            walk.reach_inputs(output.node);
            const std::size_t array = array_written_by(g_, output.node);
            if (array == no_array) continue;
            statement_adjoint::array_facts& facts = made_.arrays[array];
            facts.is_written = true;
            facts.is_replaced = replaces_array(original_, array);
            facts.is_read = !facts.is_replaced;
            const bool keeps_active_elements = !facts.is_replaced && forms_[array] != nullptr;
            facts.ends_active =
                facts.ends_active || keeps_active_elements || is_active_[value_of_output(g_, output.node)];
        }
        for (node_id id = walk.next_needed(); id != no_node; id = walk.next_needed())
            if (names_array(g_.nodes[id].kind)) made_.arrays[g_.array_of(id).array].is_read = true;
    }

    term place_as(node_id place, array_role::kind role) {
        return {&g_, place_in_array(g_, place, array_role{role, g_.array_of(root_of(g_, place)).array}.encoded())};
    }

    /// Gives an output's value its cotangent, which is the adjoint of the place that it went to.
    void seed(node_id output) {
        const array_node write = g_.nodes[output];
        const std::size_t array = array_written_by(g_, output);
        if (array == no_array || !is_differentiable(write.of) || shape_of_output(g_, output).count() == 0) return;
        const term value{&g_, write.in[1]}, adjoint = place_as(write.in[0], array_role::adjoint_after);

        // The adjoint of a partly written array lives on as that of its old elements, and is about to change.
        const bool lives_on = !made_.arrays[array].is_replaced && forms_[array] != nullptr;
        if (lives_on && write.kind == array_op::update) {
            const term zero = value.with(g_.constant(computed_type(write.of), {type::i32})).as(write.of);
            zeroings_.push_back(g_.write(array_op::update, adjoint.id, zero.id));
        }
        if (!is_active_[value.id]) return;

        term cotangent = adjoint.as(computed_type(write.of)).broadcast(adjoint.size());
        if (write.kind == array_op::update && is_scatter(g_, write.in[0]))
            cotangent = share_of_winners(write, cotangent);
        if (lives_on) cotangent = stored_seed(cotangent);
        cotangents_.add(value, cotangent);
    }

    /// Of the elements that a scatter sends to one place, those whose value is found there share its cotangent.
    term share_of_winners(const array_node& write, term cotangent) {
        // It is saved, since the adjoint's kernel might round its formula differently.
        const term sent = cotangent.with(write.in[1]).broadcast(cotangent.size());
        const term value = cotangent.with(saved_copy(sent.id)).as(cotangent.of());
        const term found = place_as(write.in[0], array_role::after).as(cotangent.of());
        const term has_won = equals(found, value).as(type::i32).broadcast(cotangent.size());

        // The place is seen as one in an array of counts.
        const term zeros = has_won.number(0).broadcast(cotangent.with(root_of(g_, write.in[0])).size());
        prepare_scatter_add(g_, type::i32);
        const node_id counts =
            g_.write(array_op::scatter_add, counting_place(write.in[0], g_.copy(zeros.id)), has_won.id);
        const term winners = cotangent.with(counting_place(write.in[0], counts)).as(cotangent.of());
        return select(is_zero(has_won), cotangent.number(0), partials::ratio_or_zero(cotangent, winners));
    }

    node_id counting_place(node_id place, node_id counts) {
        array_node n = g_.nodes[place];
        if (!is_view(n.kind)) return counts;
        n.of = type::i32;
        n.in[0] = counting_place(n.in[0], counts);
        if (n.in[2] != no_node) n.in[2] = g_.constant(type::i32, {type::i32});
        return g_.add_changed(n);
    }

    term stored_seed(term cotangent) {
        const array_role role{array_role::seed, static_cast<std::uint32_t>(made_.seeds.size())};
        const term copy =
            cotangent.with(made_.seeds.emplace_back(new_array{cotangent.of(), cotangent.size()}).add_to(g_, role));
        seed_copies_.push_back(g_.write(array_op::update, copy.id, cotangent.id));
        return copy;
    }

    /// Adds each contribution to the adjoint of its array. The first additions to whole arrays share one statement, so
    /// that their common values are computed once. Any other addition is a statement of its own.
    void add_contributions() {
        small_vector<char> has_whole_addition(made_.arrays.size());
        for (const reverse_pass::contribution& each : cotangents_.contributions) {
            const term adjoint = place_as(each.place, array_role::adjoint_before), cotangent{&g_, each.cotangent};
            if (is_scatter(g_, each.place)) {
                prepare_scatter_add(g_, cotangent.of());
                lone_additions_.push_back(g_.write(array_op::scatter_add, adjoint.id, cotangent.id));
                continue;
            }
            const term sum = (adjoint.as(cotangent.of()) + cotangent).as(adjoint.of());
            const node_id addition = g_.write(array_op::update, adjoint.id, sum.id);
            const std::size_t array = g_.array_of(root_of(g_, each.place)).array;
            const bool is_whole = g_.nodes[each.place].kind == array_op::data;
            if (is_whole && has_whole_addition[array] == 0) {
                whole_additions_.push_back(addition);
                has_whole_addition[array] = 1;
            } else {
                lone_additions_.push_back(addition);
            }
        }
    }

    /// A reduction along the rows of its own statement costs the adjoint next to nothing, and storing it would split
    /// the statement's kernel.
    [[nodiscard]] bool is_worth_saving(node_id id) const {
        const array_node& n = g_.nodes[id];
        const bool is_original = id < original_.nodes.size();
        if (!is_original || !is_costly(n.kind) || n.kind == array_op::copy || g_.shape_of(id).count() == 0)
            return false;
        for (const array_output& output : original_.outputs) {
            const array_op kind = g_.nodes[output.node].kind;
            if (kind != array_op::update) return false; // the statement's kernel takes no other outputs
            if (n.kind == array_op::axis_reduce && shape_of_output(g_, output.node) == g_.shape_of(n.in[0]))
                return false;
        }
        return row_of(n.kind).results == 1;
    }

    /// The array that the statement leaves with just this value, if that is costly; else `no_node`.
    node_id target_holding(node_id id) {
        for (const array_output& output : original_.outputs) {
            const array_node& write = g_.nodes[output.node];
            const bool stores_it = write.kind == array_op::update && write.in[1] == id && !is_scatter(g_, write.in[0]);
            if (stores_it && g_.nodes[id].shape_id == g_.nodes[write.in[0]].shape_id && has_costly_node(id))
                return place_as(write.in[0], array_role::after).id;
        }
        return no_node;
    }

    [[nodiscard]] bool has_costly_node(node_id id) const {
        node_walk walk(g_);
        walk.reach(id);
        for (node_id next = walk.next_needed(); next != no_node; next = walk.next_needed())
            if (is_costly(g_.nodes[next].kind)) return true;
        return false;
    }

    node_id saved_copy(node_id id) {
        const term value{&g_, id};
        const array_role role{array_role::saved, static_cast<std::uint32_t>(made_.saved.size())};
        const node_id copy = made_.saved.emplace_back(new_array{value.of(), value.size()}).add_to(g_, role);
        saving_.push_back(g_.write(array_op::update, copy, id));
        if (g_.nodes[copy].shape_id == g_.nodes[id].shape_id) return copy;

        axis_plan stretching = axis_plan::same_as(value.size());
        stretching.size.stretch = g_.shape_of(id).stretch;
        return g_.view(copy, stretching);
    }

    /// Has the adjoint load the costly values that it needs, and not compute them again.
    void use_saved_values() {
        small_vector<char> is_needed(g_.nodes.size());
        const std::array all{&seed_copies_, &zeroings_, &whole_additions_, &lone_additions_};
        for (const outputs* list : all)
            for (const node_id output : *list) is_needed[output] = 1;

        small_vector<node_id> new_ids = choose_loaded_values(is_needed);
        for (node_id id = 0; id < new_ids.size(); ++id)
            if (is_needed[id] != 0 && new_ids[id] == no_node) new_ids[id] = with_new_inputs(g_, id, new_ids);
        for (outputs* list : all)
            for (node_id& output : *list) output = new_ids[output];
    }

    /// For each node, the load that takes its place, or `no_node`. It marks the inputs of the other needed nodes.
    small_vector<node_id> choose_loaded_values(small_vector<char>& is_needed) {
        const auto count = static_cast<node_id>(is_needed.size());
        small_vector<node_id> new_ids(count, no_node);
        small_vector<char> gives_later_result(count);
        for (node_id id = count; id-- > 0;) {
            if (is_needed[id] == 0) continue;
            if (id < original_.nodes.size() && gives_later_result[id] == 0) new_ids[id] = target_holding(id);
            if (new_ids[id] == no_node && is_worth_saving(id)) new_ids[id] = saved_copy(id);
            if (new_ids[id] != no_node) continue;
            if (g_.nodes[id].kind == array_op::result) gives_later_result[g_.nodes[id].in[0]] = 1;
            for (const node_id input : g_.nodes[id].in)
                if (input != no_node) is_needed[input] = 1;
        }
        return new_ids;
    }

    void cut_recipes() {
        for (const outputs* list : {&seed_copies_, &zeroings_, &whole_additions_})
            if (!list->empty()) made_.backward.emplace_back(g_, *list);
        for (const node_id output : lone_additions_) made_.backward.emplace_back(g_, outputs{output});
        for (const recipe& step : made_.backward) {
            for (const array_role& role : step.arrays) {
                if (role.is == array_role::before) // the places of a sparse matrix's entries are read only here
                    made_.arrays[role.number].is_read = made_.arrays[role.number].adjoint_reads_before = true;
                if (role.is == array_role::after) made_.arrays[role.number].adjoint_reads_after = true;
            }
        }

        outputs own = saving_;
        for (const array_output& output : original_.outputs) {
            const array_op kind = g_.nodes[output.node].kind;
            if (kind == array_op::compact) return;
            if (kind != array_op::to_host) own.push_back(output.node);
        }
        made_.forward = std::make_unique<recipe>(g_, own);
    }
};

} // namespace fusel::detail::derivative
