// fusel in a process that has other modules and forks, and is compiled with -ffast-math. The arguments are plug-ins.
#include <fusel/fusel.hpp>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

// NOLINTNEXTLINE(misc-use-internal-linkage): a shared library has it
decltype(0.5 * std::declval<const fusel::vector<double>&>()) half_of(const fusel::vector<double>& v);

namespace {

void run_plug_in(const char* path) {
    fusel::vector<double> x(5, 1.0);
    bool has_same_default = false;
    std::thread([&] {
        void* module = dlopen(path, RTLD_NOW);
        if (module == nullptr) return;
        has_same_default = reinterpret_cast<bool (*)(fusel::vector<double>&)>(dlsym(module, "apply_in_module"))(x);
        dlclose(module);
    }).join();
    std::printf("plug-in %.3f %d\n", static_cast<double>(x[0]), static_cast<int>(has_same_default));
}

void fork_with_work_queued() {
    static fusel::vector<float> busy(1000000);
    for (int k = 0; k < 20; ++k) busy = sin(busy + 1);
    std::fflush(stdout);
    if (fork() == 0) {
        try {
            busy += 1;
        } catch (const fusel::unsupported&) {
            std::exit(7); // NOLINT(concurrency-mt-unsafe)
        }
        std::abort();
    }
    int status = 0;
    wait(&status);
    std::printf("child %d\n", WEXITSTATUS(status));
}

} // namespace

int main(int argc, char** argv) try {
    const fusel::vector<double> ones(4, 1.0);
    std::printf("library %.1f\n", (half_of(ones) + 100.0)[0]);
    for (int k = 1; k < argc; ++k) run_plug_in(argv[k]);
    fork_with_work_queued();
    fusel::vector<double> x;
    const auto twice = [](const auto& v) { return 2 * v; };
    std::printf("converged %d\n", static_cast<int>(fusel::cg(twice, sqrt(-ones), x).converged));
} catch (const std::exception& e) {
    std::puts(e.what());
    return 1;
}
