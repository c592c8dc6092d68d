#include <fusel/fusel.hpp>

// NOLINTNEXTLINE(*-internal-linkage): clblast_test.cpp calls it
fusel::matrix<float> square_without_clblast(const fusel::matrix<float>& a) { return prod(a, a); }
