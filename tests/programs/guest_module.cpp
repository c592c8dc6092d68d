// A shared library or a plug-in that hides its symbols. FUNCTION is what it applies.
#include <fusel/fusel.hpp>

#ifndef FUNCTION
#define FUNCTION sin
#endif

// NOLINTBEGIN(*-internal-linkage)
[[gnu::visibility("default")]] decltype(0.5 * std::declval<const fusel::vector<double>&>())
half_of(const fusel::vector<double>& v) {
    return 0.5 * v;
}

extern "C" [[gnu::visibility("default")]] bool apply_in_module(fusel::vector<double>& x) {
    x = FUNCTION(slice(x, 1, x.size())); // a new size, so that the module allocates
    return x.context() == fusel::context();
}
// NOLINTEND(*-internal-linkage)
