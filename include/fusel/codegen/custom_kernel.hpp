#pragma once

// A custom kernel has a skeleton of its own and fuses with nothing, as a pass of a sort does. It is one struct, which
// its generator and its launcher share:
//
//     struct scale_kernel {
//         struct scale_settings {                  // all that the source depends on
//             type element;
//             std::size_t group;
//             bool operator==(const scale_settings&) const = default;
//         } settings;
//         const array_layout* data = nullptr;      // what may differ from launch to launch
//         std::size_t n = 0;
//
//         custom_arguments arguments() const {
//             return {output_buffer("data", settings.element, data), index_argument("n", n)};
//         }
//         generated_kernel generate(program_text& program) const {
//             return std::move(program).finish("fusel_scale", settings.group,
//                                              "if (get_global_id(0) < n) data[get_global_id(0)] *= 2;");
//         }
//     };
//
//     launch_custom(builder, part, groups, scale_kernel{.settings = {type::f32, 64}, .data = &x, .n = n});
//
// `generate` runs once for each device and each value of `settings`. It is called on a struct that has only those, and
// with a program that has the arguments declared. `launch_custom` is in plan/custom_launch.hpp.
//
// That is how the rule of a node launches one. A kernel may also be a statement by itself; see exec/run_custom.hpp.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/program_text.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusel::detail {

struct array_layout; // the planner's; a generator never looks into one
struct storage;      // a container's

/// One argument of a custom kernel, under the name that its skeleton uses.
struct custom_argument {
    enum class role : std::uint8_t { input, output, number, scalar, turn };

    std::string_view name;
    role kind;
    type of;
    const array_layout* data = nullptr; ///< the kernel gets its part's block of this; null stands for a null pointer
    std::size_t number = 0;             ///< of a `scalar`, the planner replaces it by its place among the statement's
    const storage* container = nullptr; ///< in a statement of its own; the planner finds the `data` for it

    [[nodiscard]] bool is_buffer() const { return kind == role::input || kind == role::output; }
};

using custom_arguments = small_vector<custom_argument, 12>;

/// An array that the kernel only reads.
inline custom_argument input_buffer(std::string_view name, type element, const array_layout* data) {
    return {.name = name, .kind = custom_argument::role::input, .of = element, .data = data};
}

/// An array that the kernel writes, and may read too.
inline custom_argument output_buffer(std::string_view name, type element, const array_layout* data) {
    return {.name = name, .kind = custom_argument::role::output, .of = element, .data = data};
}

/// A number of the kernel's type `index`, which has 32 bits unless a buffer or a number needs 64.
inline custom_argument index_argument(std::string_view name, std::size_t number) {
    return {.name = name, .kind = custom_argument::role::number, .of = type::index, .number = number};
}

/// The `input_buffer` of a kernel that is a statement by itself.
inline custom_argument input_container(std::string_view name, type element, const storage* container) {
    return {.name = name, .kind = custom_argument::role::input, .of = element, .container = container};
}

/// The `output_buffer` of a kernel that is a statement by itself.
inline custom_argument output_container(std::string_view name, type element, const storage* container) {
    return {.name = name, .kind = custom_argument::role::output, .of = element, .container = container};
}

/// A `long` of a kernel that is a statement by itself. It is a host scalar, so one plan serves for all its values.
inline custom_argument scalar_argument(std::string_view name, std::size_t number) {
    return {.name = name, .kind = custom_argument::role::scalar, .of = type::i64, .number = number};
}

/// Of a statement that launches its kernel several times: how many launches have gone before. It is an `index`.
inline custom_argument turn_argument(std::string_view name) {
    return {.name = name, .kind = custom_argument::role::turn, .of = type::index};
}

template <class Kernel>
concept custom_kernel = requires(const Kernel& kernel, program_text& program) {
    { kernel.settings == kernel.settings } -> std::same_as<bool>;
    { kernel.arguments() } -> std::same_as<custom_arguments>;
    { kernel.generate(program) } -> std::same_as<generated_kernel>;
};

/// Buffers and numbers are each counted from 0, as a pass's accesses and parameters are.
FUSEL_DETAIL_COLD inline void declare_arguments(program_text& program, const custom_arguments& arguments) {
    std::size_t buffers = 0, numbers = 0;
    for (const custom_argument& argument : arguments) {
        if (!argument.is_buffer()) {
            program.parameter({.kind = op::parameter, .of = argument.of, .slot = numbers++}, argument.name);
            continue;
        }
        const op kind = argument.kind == custom_argument::role::output ? op::store : op::own;
        program.data({.kind = kind, .of = argument.of, .slot = buffers++}, argument.name);
    }
}

/// The generator of a custom kernel, which needs no graph.
template <custom_kernel Kernel>
FUSEL_DETAIL_COLD generated_kernel generate_custom(program_text& program, const graph& /*code*/,
                                                   const decltype(Kernel::settings)& settings) {
    const Kernel kernel{.settings = settings};
    declare_arguments(program, kernel.arguments());
    return kernel.generate(program);
}

} // namespace fusel::detail
