#pragma once

// Each family of kernels has a struct of settings, and a function that writes a kernel from a graph and those settings:
//
//     generated_kernel generate_rows(program_text& program, const graph& code, const row_settings& settings);
//
// The cache of kernels knows no family. `recipe_of<generate_rows>(settings)` gives it the two in a form that all share.

#include <fusel/plan/steps.hpp>

#include <mutex>

namespace fusel::detail {

struct kernel_recipe {
    const void* settings; ///< for `variant::settings`
    generator generate;
};

template <auto Generate, class Settings>
FUSEL_DETAIL_COLD generated_kernel generate_from_variant(const graph& code, variant form, const device_traits& device) {
    program_text program(device, form);
    return Generate(program, code, *static_cast<const Settings*>(form.settings));
}

/// The process keeps one copy of each family's equal settings. It never frees them, since they are keys of kernels.
template <auto Generate, class Settings> FUSEL_DETAIL_NOINLINE kernel_recipe recipe_of(const Settings& settings) {
    struct entry {
        Settings settings;
        const entry* next;
    };
    static auto& mutex = *new std::mutex;
    static const entry* newest = nullptr;

    const std::lock_guard lock(mutex);
    const entry* known = newest;
    while (known != nullptr && known->settings != settings) known = known->next;
    if (known == nullptr) known = newest = new entry{settings, newest};
    return {&known->settings, generate_from_variant<Generate, Settings>};
}

} // namespace fusel::detail
