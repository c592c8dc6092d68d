#pragma once

// The calls on files that the standard library lacks, for POSIX and for Windows. Each leaves its failure in `errno`.

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace fusel::detail {

#ifdef _WIN32

inline bool may_write(const std::filesystem::path& file) {
    const int descriptor = _wopen(file.c_str(), _O_WRONLY | _O_NOINHERIT);
    return descriptor >= 0 && _close(descriptor) == 0;
}

inline std::FILE* create_draft(const std::filesystem::path& draft, const std::filesystem::path& /*target*/) {
    const int flags = _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT;
    const int descriptor = _wopen(draft.c_str(), flags, _S_IREAD | _S_IWRITE);
    return descriptor >= 0 ? _fdopen(descriptor, "wb") : nullptr;
}

inline bool sync_to_disk(std::FILE* file) { return std::fflush(file) == 0 && _commit(_fileno(file)) == 0; }

#else

/// Whether this user could open an existing file for writing.
inline bool may_write(const std::filesystem::path& file) {
    const int descriptor = ::open(file.c_str(), O_WRONLY | O_CLOEXEC);
    return descriptor >= 0 && ::close(descriptor) == 0;
}

/// Gives a new file the owner, the group and the mode of a model, as far as this user and the file system allow.
inline void copy_access_rights(int descriptor, const struct stat& model) {
    const bool has_owner = ::fchown(descriptor, model.st_uid, model.st_gid) == 0;
    const bool has_group = has_owner || ::fchown(descriptor, static_cast<uid_t>(-1), model.st_gid) == 0;
    mode_t mode = model.st_mode & 0777U;
    if (!has_group) { // the members of another group get no more than all others
        const mode_t others = mode & 0007U;
        mode &= 0707U | others << 3U;
    }
    ::fchmod(descriptor, mode);
}

/// Makes a new file that at no time is open to more users than `target`, if that exists. Null if it cannot.
inline std::FILE* create_draft(const std::filesystem::path& draft, const std::filesystem::path& target) {
    struct stat model{};
    const bool has_model = ::stat(target.c_str(), &model) == 0;
    const int descriptor = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, has_model ? 0600 : 0666);
    if (descriptor < 0) return nullptr;
    if (has_model) copy_access_rights(descriptor, model);
    return ::fdopen(descriptor, "wb");
}

/// Returns when the data has reached the disk, or at once on a file system that cannot tell.
inline bool sync_to_disk(std::FILE* file) {
    return std::fflush(file) == 0 && (::fsync(fileno(file)) == 0 || errno == EINVAL);
}

#endif

} // namespace fusel::detail
