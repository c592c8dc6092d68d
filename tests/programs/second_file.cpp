#include <fusel/fusel.hpp>

std::int64_t total_in_second_file(const fusel::vector<int>& x); // NOLINT(*-internal-linkage)
std::int64_t total_in_second_file(const fusel::vector<int>& x) { return fusel::sum(x); }
