#include "engine/export/install.h"

#include "db/error.h"
#include "engine/export/scratch_folder.h"
#include "engine/support/text_file.h"

#include <ranges>
#include <vector>

namespace hone {
namespace {

namespace fs = std::filesystem;

/// Renames, which are taken back unless they are all kept.
class Moves {
public:
    Moves() = default;
    Moves(const Moves&) = delete;
    Moves& operator=(const Moves&) = delete;
    ~Moves() {
        std::error_code ignored;
        for (const auto& [from, to] : std::views::reverse(m_done))
            fs::rename(to, from, ignored);
    }

    void move(const fs::path& from, const fs::path& to) {
        fs::rename(from, to);
        m_done.emplace_back(from, to);
    }
    void keep() { m_done.clear(); }

private:
    std::vector<std::pair<fs::path, fs::path>> m_done;
};

void writeAll(const Files& files, const fs::path& folder) {
    fs::create_directories(folder);
    for (const auto& [name, bytes] : files)
        writeFile(folder / name, bytes);
}

/// The outermost missing folder appears, with everything in it, by one rename.
void installInNewFolder(const Files& files, const fs::path& folder) {
    fs::path outermost = folder;
    while (!fs::exists(outermost.parent_path()))
        outermost = outermost.parent_path();
    const ScratchFolder scratch(outermost.parent_path());
    writeAll(files, scratch.path() / folder.lexically_relative(outermost.parent_path()));
    fs::rename(scratch.path() / outermost.filename(), outermost);
}

void installInOldFolder(const Files& files, const fs::path& folder) {
    const ScratchFolder fresh(folder);
    const ScratchFolder replaced(folder);
    writeAll(files, fresh.path());
    Moves moves;
    for (const std::string& name : std::views::keys(files)) {
        if (fs::exists(folder / name))
            moves.move(folder / name, replaced.path() / name);
        moves.move(fresh.path() / name, folder / name);
    }
    moves.keep();
}

} // namespace

void installFiles(const Files& files, const fs::path& folder) {
    try {
        if (fs::exists(folder))
            installInOldFolder(files, folder);
        else // Appending "" and dropping it again removes a final slash.
            installInNewFolder(files,
                               (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path());
    } catch (const fs::filesystem_error& failure) {
        throw Error(Place{.file = folder.string()},
                    "cannot write this folder: " + failure.code().message());
    }
}

} // namespace hone
