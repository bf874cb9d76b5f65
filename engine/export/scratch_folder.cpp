#include "engine/export/scratch_folder.h"

#include "db/error.h"

#include <cerrno>
#include <cstdlib>

namespace hone {

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
    std::string pattern = std::filesystem::absolute(parent / ".hone-XXXXXX");
    if (!mkdtemp(pattern.data())) {
        const std::string cause = std::generic_category().message(errno);
        throw Error(Place{.file = parent.string()}, "cannot write in this folder: " + cause);
    }
    m_path = pattern;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace hone
