#pragma once

#include <fusel/runtime/process_wide.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>

#if defined(__ELF__) && defined(__GLIBC__)
#define FUSEL_DETAIL_ELF_NOTES
#include <dlfcn.h>
#include <link.h>

// No symbol is sure to be shared among modules, but each can read the others' notes. This one, of type 1, has the
// distance to the module's pointer. A change to what the pointer leads to needs a new type.
extern "C" {
[[gnu::visibility("hidden"), gnu::used]] inline std::atomic<void*> fusel_singletons_1{nullptr};
}
asm(".pushsection .note.fusel, \"a\", %note\n.balign 4\n.long 6, 4, 1\n.asciz \"fusel\"\n.balign 4\n"
    ".long fusel_singletons_1 - .\n.popsection");
#endif

namespace fusel::detail {

using singleton_table = std::array<std::atomic<void*>, static_cast<std::size_t>(singleton::count)>;

#ifdef FUSEL_DETAIL_ELF_NOTES
/// Leaves the pointer of the first module that has a table, or else of the first that has a note, in `found`.
FUSEL_DETAIL_COLD inline int find_singletons(dl_phdr_info* module, std::size_t /*size*/, void* found) {
    auto& chosen = *static_cast<std::atomic<void*>**>(found);
    for (std::size_t k = 0; k < module->dlpi_phnum; ++k) {
        const auto& segment = module->dlpi_phdr[k];
        if (segment.p_type != PT_NOTE || segment.p_align > 4) continue;
        char* at = reinterpret_cast<char*>(module->dlpi_addr + segment.p_vaddr); // NOLINT(*-int-to-ptr)
        for (const char* end = at + segment.p_memsz; at < end;) {
            const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(at);
            char* content = at + sizeof note + (note.n_namesz + 3) / 4 * 4;
            if (note.n_type == 1 && note.n_namesz == 6 && std::strcmp(at + sizeof note, "fusel") == 0) {
                auto* pointer =
                    reinterpret_cast<std::atomic<void*>*>(content + *reinterpret_cast<const std::int32_t*>(content));
                if (chosen == nullptr || *pointer != nullptr) chosen = pointer;
                if (*pointer != nullptr) return 1;
            }
            at = content + (note.n_descsz + 3) / 4 * 4;
        }
    }
    return 0;
}
#endif

/// What `slot` holds, after it has been given an object if it had none. One that loses a race is left unused.
inline void* filled(std::atomic<void*>& slot, void* (*make)()) {
    if (void* none = nullptr; slot == nullptr) slot.compare_exchange_strong(none, make());
    return slot;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void* process_wide(singleton which, void* (*make)()) {
    static void* const table = [] {
        const auto make_table = []() -> void* { return new singleton_table(); };
#ifdef FUSEL_DETAIL_ELF_NOTES
        std::atomic<void*>* first = nullptr;
        dl_iterate_phdr(find_singletons, static_cast<void*>(&first));
        return fusel_singletons_1 = filled(first != nullptr ? *first : fusel_singletons_1, make_table);
#else
        return make_table();
#endif
    }();
    return filled((*static_cast<singleton_table*>(table))[static_cast<std::size_t>(which)], make);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void pin_module() {
// Before glibc 2.34, these functions would need a library of their own.
#if defined(FUSEL_DETAIL_ELF_NOTES) && defined(__PIC__) && !defined(__PIE__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
    Dl_info module{};
    if (dladdr(&fusel_singletons_1, &module) != 0) dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

} // namespace fusel::detail
