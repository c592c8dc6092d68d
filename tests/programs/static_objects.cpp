// Uses fusel before main, after main, and from two source files, and leaves with work in flight.
#include <fusel/fusel.hpp>

#include <cstdio>

// NOLINTBEGIN(*-exception-escape, *-internal-linkage): an exception is to end the test

std::int64_t total_in_second_file(const fusel::vector<int>& x);

namespace {

// Made before any driver is loaded, so it dies after the driver's own static objects.
struct early {
    fusel::vector<int> data;

    ~early() {
        data = data * 3;
        std::printf("early %d\n", static_cast<int>(total_in_second_file(data)));
    }
} first;

const fusel::vector<int> global(100, 1);

struct late {
    ~late() { std::printf("late %d\n", static_cast<int>(fusel::max(global - 8))); }
} const last;

} // namespace

int main() {
    first.data = fusel::vector<int>(fusel::context(fusel::filter::count(1)), 100, 2);
    std::printf("main %d\n", static_cast<int>(total_in_second_file(global)));
    static fusel::vector<float> busy(1000000);
    for (int k = 0; k < 5; ++k) busy = sin(busy + 1);
}

// NOLINTEND(*-exception-escape, *-internal-linkage)
