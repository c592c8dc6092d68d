#pragma once

// The stages of Cuppen's divide and conquer, for a real symmetric tridiagonal matrix with elements of about size 1.
//
// A *merge* joins two neighbouring blocks on the diagonal, whose eigenpairs are known. If `e` is the element that
// couples them, then in the basis of their eigenvectors the joined block is
//
//     diagonal(their eigenvalues) + rho * z * transpose(z),    rho = |e|
//
// where `z` is the last row of the first block's eigenvectors, followed by the first row of the second's times the sign
// of `e`. The stages find the eigenvalues of that matrix, and its eigenvectors, which are called the `mixture`.
//
// One launch does one stage of all merges of a level. Each list has an element for each row of the matrix, and a merge
// uses those of its own rows. No work-item needs another of the same launch.

#include <fusel/codegen/dense/dense_kernel.hpp>
#include <fusel/codegen/dense/secular_equation.hpp>
#include <fusel/codegen/tiling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusel::detail {

/// How a stage with a work-item for each row begins. The merge has the rows from `first` to `end`, and its second block
/// begins at `middle`. The last merge of a level may lack that block. Its `rho` is then 0, so all of it is deflated.
inline constexpr std::string_view find_merge_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), which = id / n, i = id % n;
    const index first = i - i % (2 * width), middle = min(first + width, n), end = min(middle + width, n);)";

/// Cuts the matrix into blocks of one row. Each loses what the merges on its two sides will add to its diagonal.
inline constexpr std::string_view divide_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), which = id / n, i = id % n;
    const real above = i > 0 ? diagonals(1, i - 1) : 0;
    values(0, i) = diagonals(0, i) - fabs(above) - fabs(diagonals(1, i));
    vectors(i, i) = 1;)";

/// Sorts the eigenvalues of both blocks, with their elements of `z`. A value's rank is the number that go before it.
inline constexpr std::string_view sort_poles_skeleton = R"(
    ${find_merge}
    const real value = values(0, i), coupling = diagonals(1, middle - 1);
    index place = first;
    #pragma unroll 4
    for (index j = first; j < end; ++j) {
        const real other = values(0, j);
        place += other == value ? j < i : other < value;
    }
    sources(0, place) = i;
    sorted_values(0, place) = value;
    sorted_z(0, place) = i < middle ? vectors(middle - 1, i) : copysign((real)1, coupling) * vectors(middle, i);)";

/// *Deflation* takes out each basis vector that already is an eigenvector, within rounding. That is so if its element
/// of `z` is tiny. And if two values are close, a rotation of their vectors makes one's element of `z` zero.
///
/// One work-item goes through a merge's sorted vectors, and always holds one. At each `place` it rotates the held
/// vector with the next, gives the first of the two a *slot*, and holds the second. Most rotations are trivial: they
/// leave the two as they are, or exchange them. Vectors that are kept get slots from the front, so their poles rise.
/// Deflated ones get slots from the back.
inline constexpr std::string_view deflate_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), which = id / merges;
    const index first = id % merges * 2 * width, middle = min(first + width, n), end = min(middle + width, n);
    const real rho = fabs(diagonals(1, middle - 1));
    const real largest = fmax(fabs(sorted_values(0, first)), fabs(sorted_values(0, end - 1)));
    const real tolerance = 2 * ${epsilon} * fmax(fmax(largest, rho), (real)1);

    index front = first, back = end;
    real held_value = sorted_values(0, first), held_z = sorted_z(0, first);
    for (index place = first; place < end; ++place) {
        const index next = min(place + 1, end - 1);
        real next_value = sorted_values(0, next), next_z = sorted_z(0, next);
        const real gap = next_value - held_value, squares = squared(held_z) + squared(next_z);
        real cosine = 1, sine = 0;
        bool is_deflated = rho * fabs(held_z) <= tolerance;
        const bool may_rotate = !is_deflated && next > place;
        if (may_rotate && rho * fabs(next_z) <= tolerance) {
            const real passed_value = next_value;
            is_deflated = true;
            cosine = 0;
            sine = 1;
            next_value = held_value;
            next_z = -held_z;
            held_value = passed_value;
        } else if (may_rotate && fabs(gap * held_z * next_z) <= tolerance * squares) {
            const real joined_z = sqrt(squares);
            is_deflated = true;
            cosine = next_z / joined_z;
            sine = -held_z / joined_z;
            next_value -= sine * sine * gap;
            next_z = joined_z;
            held_value += sine * sine * gap;
        }
        const index slot = is_deflated ? --back : front++;
        slots(0, place) = slot;
        cosines(0, place) = cosine;
        sines(0, place) = sine;
        poles(0, slot) = held_value;
        z(0, slot) = held_z;
        held_value = next_value;
        held_z = next_z;
    }
    kept_ends(0, first) = front;)";

/// The eigenvalue of a deflated slot is its pole, and that of a kept one is the root after its pole.
inline constexpr std::string_view find_roots_skeleton = R"(
    ${find_merge}
    const index kept_end = kept_ends(0, first);
    const secular_equation f = {&poles(0, first), &z(0, first), kept_end - first, fabs(diagonals(1, middle - 1))};
    point root = {poles(0, i), 0};
    if (i < kept_end) root = root_after(f, i - first);
    origins(0, i) = root.origin;
    offsets(0, i) = root.offset;
    values(0, i) = root.origin + root.offset;)";

/// Replaces `z` by a multiple of the vector for which the computed roots are exact, by Loewner's formula. As Gu and
/// Eisenstat showed, the eigenvectors are then orthogonal however close the roots are. The pole's own root may give a
/// tiny factor, which comes last so that the product does not underflow on its way.
inline constexpr std::string_view fit_z_skeleton = R"(
    ${find_merge}
    const index kept_end = kept_ends(0, first);
    if (i >= kept_end) return;
    const real pole = poles(0, i);
    real product = 1;
    #pragma unroll 4
    for (index j = first; j < kept_end; ++j) {
        const point root = {origins(0, j), offsets(0, j)};
        product *= j == i ? 1 : pole_minus_point(pole, root) / (pole - poles(0, j));
    }
    const point own_root = {origins(0, i), offsets(0, i)};
    z(0, i) = copysign(sqrt(product * -pole_minus_point(pole, own_root)), z(0, i));)";

/// A work-item writes one column of the mixture. By slots, a root's eigenvector is `z / (poles - root)` over the kept
/// ones, and a deflated eigenvector is a unit vector. Undoing the deflation's rotations from the last to the first, and
/// then the sorting, gives its elements in the basis of the two blocks.
inline constexpr std::string_view write_mixture_skeleton = R"(
    ${find_merge}
    const index kept_end = kept_ends(0, first);
    const bool is_kept = i < kept_end;
    const point root = {origins(0, i), offsets(0, i)};
    real squares = 0;
    #pragma unroll 4
    for (index j = first; j < (is_kept ? kept_end : first); ++j)
        squares += squared(z(0, j) / pole_minus_point(poles(0, j), root));
    const real to_unit_length = is_kept ? 1 / sqrt(squares) : 1;

    real held = 0;
    for (index place = end - 1; place >= first; --place) {
        const index slot = slots(0, place);
        const real cosine = cosines(0, place), sine = sines(0, place);
        real element = slot == i ? 1 : 0;
        if (is_kept && slot < kept_end) element = z(0, slot) / pole_minus_point(poles(0, slot), root) * to_unit_length;
        if (place + 1 < end) mixture(sources(0, place + 1), i) = sine * element + cosine * held;
        held = cosine * element - sine * held;
    }
    mixture(sources(0, first), i) = held;)";

/// In the order in which they run. The first runs only once, and the others on each level.
enum class merge_stage : std::uint8_t { divide, sort_poles, deflate, find_roots, fit_z, write_mixture };

/// One stage, on the level whose merges join blocks of `width` rows.
struct divide_and_conquer_kernel {
    struct stage_settings {
        dense_settings dense;
        merge_stage stage;

        bool operator==(const stage_settings&) const = default;
    } settings;
    std::size_t width = 1;

    matrix_block diagonals{}; ///< two rows: the matrix's diagonal, and the elements below that, ending with a 0
    matrix_block values{};    ///< the blocks' eigenvalues, in no order
    matrix_block vectors{};   ///< the blocks' eigenvectors, as the columns of squares on its diagonal
    matrix_block mixture{};   ///< a square on its diagonal for each merge

    // These lists are in the order of the sorted eigenvalues.
    matrix_block sorted_values{}, sorted_z{};
    matrix_block sources{};          ///< integers: which column of `vectors` each belongs to
    matrix_block cosines{}, sines{}; ///< the rotation with the next
    matrix_block slots{};            ///< integers: where the vector went after that rotation

    // These lists are in the order of the slots.
    matrix_block poles{}, z{};
    matrix_block origins{}, offsets{}; ///< of the roots
    matrix_block kept_ends{};          ///< integers: at each merge's first slot, its first deflated one

    [[nodiscard]] std::size_t merges() const { return divide_up(values.columns, 2 * width); }

    [[nodiscard]] std::size_t items() const {
        return values.count * (settings.stage == merge_stage::deflate ? merges() : values.columns);
    }

    [[nodiscard]] custom_arguments arguments() const {
        const type of = settings.dense.of;
        return dense_arguments({FUSEL_DETAIL_BLOCK(input, of, diagonals), FUSEL_DETAIL_BLOCK(output, of, values),
                                FUSEL_DETAIL_BLOCK(output, of, vectors), FUSEL_DETAIL_BLOCK(output, of, mixture),
                                FUSEL_DETAIL_BLOCK(output, of, sorted_values), FUSEL_DETAIL_BLOCK(output, of, sorted_z),
                                FUSEL_DETAIL_BLOCK(output, type::i32, sources), FUSEL_DETAIL_BLOCK(output, of, cosines),
                                FUSEL_DETAIL_BLOCK(output, of, sines), FUSEL_DETAIL_BLOCK(output, type::i32, slots),
                                FUSEL_DETAIL_BLOCK(output, of, poles), FUSEL_DETAIL_BLOCK(output, of, z),
                                FUSEL_DETAIL_BLOCK(output, of, origins), FUSEL_DETAIL_BLOCK(output, of, offsets),
                                FUSEL_DETAIL_BLOCK(output, type::i32, kept_ends)},
                               {index_argument("items", items()), index_argument("n", values.columns),
                                index_argument("width", width), index_argument("merges", merges())});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        struct source {
            std::string_view name, skeleton;
        };
        constexpr std::array by_stage{
            source{"fusel_divide", divide_skeleton},   source{"fusel_sort_poles", sort_poles_skeleton},
            source{"fusel_deflate", deflate_skeleton}, source{"fusel_find_roots", find_roots_skeleton},
            source{"fusel_fit_z", fit_z_skeleton},     source{"fusel_write_mixture", write_mixture_skeleton}};
        const source& own = by_stage[static_cast<std::size_t>(settings.stage)];
        const bool solves = settings.stage == merge_stage::find_roots;
        return finish_dense(program, settings.dense, arguments(), own.name,
                            fill_holes(own.skeleton, {{"find_merge", find_merge_skeleton}}),
                            concat({point_functions, solves ? secular_equation_functions() : ""}));
    }
};

} // namespace fusel::detail
