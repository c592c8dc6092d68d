#pragma once

/// Catch2's `main`, which takes long to compile, and so is compiled once.
int run_tests(int argc, char** argv);

namespace support {
bool default_devices_have_double();
}
