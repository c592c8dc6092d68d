#pragma once

// The one place that states the version. CMake reads it here, and cmake/ports/refresh.cmake copies it to the port.

// NOLINTBEGIN(modernize-macro-to-enum): programs test these with #if

/// The three parts of the version.
#define FUSEL_VERSION_MAJOR 0
#define FUSEL_VERSION_MINOR 2
#define FUSEL_VERSION_PATCH 0

/// The version as one number that grows with each release: 1.2.3 is 10203.
#define FUSEL_VERSION (FUSEL_VERSION_MAJOR * 10000 + FUSEL_VERSION_MINOR * 100 + FUSEL_VERSION_PATCH)

// NOLINTEND(modernize-macro-to-enum)
