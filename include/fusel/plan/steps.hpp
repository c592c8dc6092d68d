#pragma once

// A plan is a list of steps, which the host enqueues in order. It holds no data and no address: a step names its
// buffers by number, and its host values by their numbers among the statement's scalars. The first numbers are the
// blocks of the statement's arrays, as `buffer_id` says. The rest are temporaries, which steps take from the pool and
// give back.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/program_text.hpp>
#include <fusel/plan/array_layout.hpp>
#include <fusel/plan/library_problem.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace fusel::detail {

/// A place in a buffer of one part.
struct buffer_address {
    std::size_t part = 0;
    buffer_id buffer = no_buffer;
    std::size_t offset = 0;
};

/// Where one argument of a launch comes from.
struct bound_argument {
    enum class source : std::uint8_t {
        value,     ///< `bits`
        scalar,    ///< the statement's host value numbered `bits`
        buffer,    ///< the `buffer_id` in `bits`
        fault,     ///< the part's report of bad indices
        workspace, ///< the step's
        epoch,     ///< of that workspace
        table,     ///< a buffer with the values of the arguments that the kernel has no room for
        sequence,  ///< the table of the plan's sequence numbered `bits`
    };
    source from;
    std::uint64_t bits = 0;
};

enum class workspace_kind : std::uint8_t { none, reduction, tile_statuses };

/// One action of a plan. Each part's queue runs its steps in order.
struct step {
    enum class action : std::uint8_t {
        acquire,  ///< the temporary `at`, of `bytes`
        release,  ///< the temporary `at`, after its last use
        launch,   ///< `kernel` on `at.part`; `bytes` is what it reads and writes
        call,     ///< a library on `at.part`; the arguments are its `library_buffers`
        fill,     ///< the `bytes` of `at`, with an element whose words are the arguments
        send,     ///< `bytes` from `at` to `to`; those of another part arrive with the next `complete`
        complete, ///< the sends so far; `at.part` is where all of them go, or `no_part`
        flush,    ///< has `at.part` start
        adopt,    ///< the array's block `to` and the temporary `at` change places
        download, ///< `bytes` from `at` to the statement's results at `to.offset`; waits
    };
    action kind;
    buffer_address at{}, to{};
    std::size_t bytes = 0;
    std::size_t lines = 1, pitch = 0; ///< of a send, as in `byte_block`
    std::size_t element_bytes = 0;    ///< of a fill
    const generated_kernel* kernel = nullptr;
    std::size_t groups = 0;
    std::size_t first_argument = 0, argument_count = 0;
    workspace_kind workspace = workspace_kind::none;
    std::size_t workspace_bytes = 0;
    std::size_t joined = 0;  ///< of a sequence's launch: how many launches, copies and fills it stands for
    std::size_t problem = 0; ///< of a call: its number among the plan's

    /// The outputs of the graph that it works for: from the first up to, but not including, the end.
    std::uint32_t first_output = 0, end_output = 0;
};

class sequence_store;

/// How to run one statement, for any values of its scalars and any arrays of the same layouts.
struct plan {
    small_vector<step, 4> steps;
    small_vector<bound_argument> arguments;
    small_vector<library_problem, 1> problems;
    std::shared_ptr<sequence_store> sequences; ///< their tables, if any launches were joined
    std::size_t buffers = 0;
    small_vector<std::uint32_t, 4> written_arrays;
    bool buffers_may_overlap = false;       ///< two numbers may stand for the same memory
    small_vector<std::uint64_t, 4> results; ///< what the host gets, before the downloads overwrite it

    /// In a window: the numbers of the statements that each output computes. Those of output k begin at
    /// `first_source[k]`, and end where the next one's begin.
    small_vector<std::uint32_t, 1> sources, first_source;

    [[nodiscard]] std::span<const bound_argument> arguments_of(const step& s) const {
        return {arguments.data() + s.first_argument, s.argument_count};
    }
};

using generator = generated_kernel (*)(const graph&, variant, const device_traits&);

/// The parts that a plan is for: a context's, or described ones.
class planned_devices {
public:
    std::size_t size = 1;
    std::size_t lead = 0; ///< the part that holds scalars and finishes reductions

    bool reproducible = false;

    planned_devices() = default;
    planned_devices(const planned_devices&) = delete;
    planned_devices& operator=(const planned_devices&) = delete;

    [[nodiscard]] virtual const device_traits& traits(std::size_t d) const = 0;
    /// Of the process that has the part.
    [[nodiscard]] virtual int rank(std::size_t d) const = 0;
    /// Where `n` new lines of `length` elements are cut.
    [[nodiscard]] virtual std::vector<std::size_t> split(std::size_t n, std::size_t length) const = 0;
    /// A kernel that outlives the plan. It is only generated, not built. Throws what `generate` does.
    virtual const generated_kernel& kernel(std::size_t d, const graph& code, variant form, generator generate) = 0;

protected:
    ~planned_devices() = default;
};

} // namespace fusel::detail
