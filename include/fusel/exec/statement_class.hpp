#pragma once

// For the headers that `statement.ipp` is made of. All others include `statement.hpp`.

#include <fusel/base/stable_list.hpp>
#include <fusel/exec/library_call.hpp>
#include <fusel/graph/array_graph.hpp>
#include <fusel/plan/rules.hpp>
#include <fusel/runtime/storage.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

/// Neighbouring bytes of a storage, which the host can reach without a kernel.
struct byte_range {
    const storage* data = nullptr;
    std::size_t first = 0;
    bool by_lines = false; ///< they are all of a padded matrix, and neighbours only within a line
};

/// For `statement::member`: none was chosen, and the first stands in; the elements as bytes, which no kernel can
/// read; and all scalars of vectors as one longer vector.
inline constexpr std::size_t no_member = ~std::size_t{0}, whole_element = no_member - 1, every_member = no_member - 2;

/// An element's bytes, and its scalars.
struct element_layout {
    std::size_t bytes;
    std::span<const scalar_place> scalars;
};

class erased_lowering;

/// An array graph, and the data of one run. That must outlive it.
class statement : public array_graph {
public:
    context_state* ctx = nullptr;
    std::size_t component = 0;         ///< of the multivectors, for the nodes that are added next
    std::size_t member = no_member;    ///< the scalar of the aggregate elements, likewise
    erased_lowering* erased = nullptr; ///< while an `any_expression` or an `array_ref` is being added
    planning_rules rules;
    std::array<library_function, 2> libraries{}; ///< by `library`
    small_vector<const storage*, 128> arrays;
    stable_list<storage> temporaries;        ///< those of the `arrays` that nothing else holds
    small_vector<context_state*, 4> guests;  ///< the other contexts among them
    small_vector<std::uint64_t, 64> results; ///< what the outputs gave the host; single values take two each

    struct lowered_formula {
        const void* tree;
        node_id node;
    };
    small_vector<lowered_formula, 4> shared_formulas; ///< see `linalg/solvers/shared_formula.hpp`

    statement();
    statement(const statement&) = delete;
    statement& operator=(const statement&) = delete;
    ~statement();

    /// The statement runs on the first context that joins it. Throws `context_mismatch`.
    void join(context_state* other);
    std::uint32_t number_of(const storage& data);

    /// A vector's memory, as elements of `bytes`. Throws `invalid_argument` unless each part holds a whole number.
    node_id elements(const storage& data, type of, std::size_t bytes);
    node_id elements(const storage& data, type of) { return elements(data, of, size_of(of)); }
    node_id lines(const storage& data, type of, bool by_columns);
    /// Element `i`, or a device scalar's value.
    node_id single(const storage& data, type of, std::int64_t i = data_attributes::only_element);

    /// A device scalar's value, which may be of another context than the statement. It is then fetched through the
    /// host.
    node_id borrowed_single(const storage& data, type of);

    node_id pointer(const storage& data, type of);

    /// No data unless a node's elements lie side by side, row by row.
    [[nodiscard]] byte_range bytes_of(node_id id) const;
    /// The storage whose elements are just those of a node; null if there is none.
    [[nodiscard]] const storage* whole_storage(node_id id) const;

    using array_graph::store;

    /// Stores in a node of whole elements, of data or a view of it, a value for each of their scalars.
    void store(node_id target, const element_layout& layout, const node_id* values);

    /// The `member` to add. A statement that never chose one cannot run.
    std::size_t chosen_member() {
        lacks_members_ = lacks_members_ || member == no_member;
        return member == no_member ? 0 : member;
    }

    /// Runs the outputs so that every load sees the data as it was before. It waits only for results. Within
    /// `fuse`, they may run later.
    void run();

    /// The last stage of `run`: it finds or makes the plan, and enqueues that. No window or check sees the statement.
    void run_now();

private:
    bool lacks_members_ = false;

    /// Set if there are borrowed scalars. It is a pointer so that only the programs that have some compile it.
    void (*localise_borrowed_)(statement&) = nullptr;
};

} // namespace fusel::detail
