#include "engine/support/text_file.h"

#include "db/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>

namespace hone {
namespace {

Error fileError(const std::filesystem::path& path, std::string_view verb, std::error_code code) {
    return {Place{.file = path.string()},
            fmt::format("cannot {} this file: {}", verb, code.message())};
}

std::error_code lastError() {
    return {errno, std::generic_category()};
}

std::string_view withoutByteOrderMark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

} // namespace

std::string readTextFile(const std::filesystem::path& path, std::size_t maxBytes) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::array<char, 1 << 14> block{};
    while (file.read(block.data(), block.size()) || file.gcount() > 0) {
        text.append(block.data(), file.gcount());
        if (text.size() > maxBytes)
            throw Error(Place{.file = path.string()},
                        fmt::format("this file is larger than the limit of {} bytes", maxBytes));
    }
    if (!file.eof())
        throw fileError(path, "read", lastError());
    return std::string(withoutByteOrderMark(text));
}

void writeFile(const std::filesystem::path& path, std::string_view bytes) {
    const std::filesystem::path draft = fmt::format("{}.{}.part", path.string(), gettid());
    std::ofstream file(draft, std::ios::binary);
    file << bytes;
    file.close();
    std::error_code failure;
    if (file)
        std::filesystem::rename(draft, path, failure);
    else
        failure = lastError();
    if (!file || failure) {
        std::error_code ignored;
        std::filesystem::remove(draft, ignored);
        throw fileError(path, "write", failure);
    }
}

std::string normalisedText(std::string_view text) {
    using nlohmann::json;
    std::string lines;
    char previous = 0;
    for (const char byte : withoutByteOrderMark(text)) {
        if (byte != '\n' || previous != '\r')
            lines += byte == '\r' ? '\n' : byte;
        previous = byte;
    }
    return json::parse(json(lines).dump(-1, ' ', false, json::error_handler_t::replace));
}

} // namespace hone
