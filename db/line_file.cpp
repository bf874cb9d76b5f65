#include "db/line_file.h"

#include "db/input_limits.h"
#include "db/record_json.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

namespace hone {
namespace {

Error systemError(const std::filesystem::path& path, const std::string& verb, int code = errno) {
    return {Place{.file = path.string()},
            "cannot " + verb + " this file: " + std::generic_category().message(code)};
}

std::string_view contentOf(std::string_view line) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    constexpr std::string_view blanks = " \t";
    if (line.starts_with(byteOrderMark))
        line.remove_prefix(byteOrderMark.size());
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(blanks)));
    return line.substr(0, line.find_last_not_of(blanks) + 1);
}

} // namespace

std::vector<std::string_view> jsonValuesIn(std::string_view line) {
    const std::string_view whole = line;
    std::vector<std::string_view> values;
    do {
        if (values.size() == limits::maxRecordsInLine)
            return {whole};
        const std::size_t end = record_json::extentOf(line, record_json::Until::Closed).bytes;
        std::string_view rest = contentOf(line.substr(end));
        const bool continues = rest.starts_with('{') || rest.starts_with('[');
        values.push_back(continues || rest.starts_with('#') ? line.substr(0, end) : line);
        line = continues ? rest : std::string_view();
    } while (!line.empty());
    return values;
}

FileStamp stampOf(const std::filesystem::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return {};
    return {status.st_ino, status.st_size,
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

LineReader::LineReader(std::filesystem::path path, Position from)
    : m_path(std::move(path)), m_file(m_path, std::ios::binary), m_block(std::size_t{1} << 16),
      m_start(from), m_end(from) {
    if (!m_file || (from.offset > 0 && !m_file.seekg(from.offset)))
        throw systemError(m_path, "read");
}

/// In blocks, so that a file without line ends cannot take all the memory.
bool LineReader::hasMoreBytes() {
    if (m_unread.empty()) {
        m_file.read(m_block.data(), std::ssize(m_block));
        if (m_file.bad())
            throw systemError(m_path, "read");
        m_unread = std::string_view(m_block.data(), m_file.gcount());
    }
    return !m_unread.empty();
}

bool LineReader::readLine() {
    m_start = m_end;
    m_line.clear();
    const auto pass = [this](std::size_t count) {
        m_unread.remove_prefix(count);
        m_end.offset += static_cast<std::int64_t>(count);
    };
    while (!hasLineEnd() && hasMoreBytes()) {
        std::string_view piece = m_unread.substr(0, m_unread.find('\n'));
        piece = piece.substr(0, piece.find('\r'));
        m_line += piece;
        pass(piece.size());
        if (m_line.size() > limits::maxLineBytes)
            throw Error(place(), "this line is longer than 64 MiB, so it is no record");
        if (m_unread.empty())
            continue;
        const bool isReturn = m_unread.front() == '\r';
        pass(1);
        if (isReturn && hasMoreBytes() && m_unread.front() == '\n')
            pass(1);
        ++m_end.lineEnds;
    }
    return m_end.offset > m_start.offset;
}

bool LineReader::next() {
    while (readLine()) {
        m_text = contentOf(m_line);
        if (!m_text.empty() && !m_text.starts_with('#'))
            return true;
    }
    return false;
}

OpenFile::OpenFile(std::filesystem::path path, Mode mode)
    : m_path(std::move(path)),
      m_descriptor(open(m_path.c_str(),
                        O_CLOEXEC | (mode == Mode::Read ? O_RDONLY : O_RDWR | O_APPEND | O_CREAT),
                        0666)) {
    if (m_descriptor < 0)
        throw systemError(m_path, mode == Mode::Read ? "read" : "write");
}

OpenFile::~OpenFile() {
    // Closing alone would leave the lock to a child that was forked meanwhile.
    flock(m_descriptor, LOCK_UN);
    close(m_descriptor);
}

void OpenFile::lock(Lock kind, std::chrono::seconds patience) const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (flock(m_descriptor, (kind == Lock::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            throw systemError(m_path, "lock");
        if (std::chrono::steady_clock::now() > deadline)
            throw Error(Place{.file = m_path.string()}, "another program keeps it locked");
        std::this_thread::sleep_for(1ms);
    }
}

std::string OpenFile::bytesBefore(std::int64_t offset, std::int64_t count) const {
    std::string bytes(std::min(offset, count), '\0');
    const ssize_t got = pread(m_descriptor, bytes.data(), bytes.size(), offset - std::ssize(bytes));
    if (got < 0)
        throw systemError(m_path, "read");
    bytes.resize(got);
    return bytes;
}

void OpenFile::appendLines(std::string_view lines) const {
    const std::int64_t size = lseek(m_descriptor, 0, SEEK_END); // Negative for a pipe.
    const bool lacksEnd = size > 0 && bytesBefore(size, 1) != "\n";
    for (std::string_view rest : {std::string_view(lacksEnd ? "\n" : ""), lines}) {
        while (!rest.empty()) {
            const ssize_t written = write(m_descriptor, rest.data(), rest.size());
            if (const int code = errno; written < 0 && code != EINTR) {
                (void)truncate(size);
                throw systemError(m_path, "write", code);
            }
            rest.remove_prefix(std::max<ssize_t>(written, 0));
        }
    }
}

bool OpenFile::truncate(std::int64_t size) const {
    return ftruncate(m_descriptor, size) == 0;
}

} // namespace hone
