#include "runner.hpp"

#include <pthread.h>

#include <cstddef>

namespace {

/// PoCL keeps the private variables of a whole work-group on the stack of one thread. With the GPU schedule's large
/// groups, and no optimisation, a sequence of many kernels needs more than the usual 8 MiB.
void enlarge_stacks_of_new_threads() {
#ifdef __GLIBC__
    pthread_attr_t attributes{};
    pthread_getattr_default_np(&attributes);
    pthread_attr_setstacksize(&attributes, std::size_t{256} << 20U);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#endif
}

} // namespace

int main(int argc, char** argv) {
    enlarge_stacks_of_new_threads();
    return run_tests(argc, argv);
}
