#include "engine/measure/npy.h"

#include "engine/support/error.h"
#include "engine/support/stable_hash.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace hone {
namespace {

constexpr const char* saveHint = "write it with numpy.save";

/// Up to `count` bytes. It allocates only for those that are there.
std::string takeBytes(std::istream& file, std::size_t count) {
    std::string bytes;
    while (file && bytes.size() < count) {
        const std::size_t had = bytes.size();
        bytes.resize(had + std::min<std::size_t>(count - had, 1 << 20));
        file.read(&bytes[had], static_cast<std::streamsize>(bytes.size() - had));
        bytes.resize(had + file.gcount());
    }
    return bytes;
}

std::uint64_t wordOf(std::string_view bytes, bool bigEndian) {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at)
        word =
            word << 8U | static_cast<unsigned char>(bytes[bigEndian ? at : bytes.size() - 1 - at]);
    return word;
}

/// The header's Python dictionary, without spaces and with one kind of quote.
std::string readNpyHeader(std::istream& file) {
    constexpr std::uint64_t mostBytes = 1 << 20;
    const std::string start = takeBytes(file, 8);
    if (start.starts_with("PK"))
        throw Error("this is an archive of arrays (.npz), not one array", saveHint);
    if (start.size() < 8 || !start.starts_with("\x93NUMPY"))
        throw Error("this is no .npy file", saveHint);
    if (start[6] < 1 || start[6] > 3)
        throw Error(fmt::format("its format has version {}, and Hone reads 1 to 3",
                                wordOf(start.substr(6, 1), false)));
    const std::uint64_t length = wordOf(takeBytes(file, start[6] == 1 ? 2 : 4), false);
    std::string header = takeBytes(file, std::min(length, mostBytes));
    if (header.size() != length || !header.ends_with('\n'))
        throw Error("its header is cut off or damaged", saveHint);
    std::erase_if(header, [](char next) { return next == ' ' || next == '\t' || next == '\n'; });
    std::ranges::replace(header, '"', '\'');
    return header;
}

/// What lies between `'key':` with `opening`, and the next of `closings`.
std::string_view headerField(std::string_view header, const char* key, const char* opening,
                             const char* closings) {
    const std::string start = fmt::format("'{}':{}", key, opening);
    const std::size_t found = header.find(start);
    const std::size_t end =
        found == header.npos ? found : header.find_first_of(closings, found + start.size());
    if (end == header.npos)
        throw Error(fmt::format("its header has no '{}' of a plain array", key), saveHint);
    return header.substr(found + start.size(), end - found - start.size());
}

std::vector<Int> shapeInHeader(std::string_view header) {
    std::vector<Int> shape;
    for (std::string_view rest = headerField(header, "shape", "(", ")"); !rest.empty();) {
        const auto [end, fault] = std::from_chars(rest.begin(), rest.end(), shape.emplace_back());
        rest.remove_prefix(end - rest.begin());
        rest.remove_prefix(rest.starts_with('L') ? 1 : 0); // As Python 2 wrote it.
        if (fault != std::errc{} || shape.size() > 64 || !(rest.empty() || rest.starts_with(',')))
            throw Error("the shape in its header is malformed", saveHint);
        rest.remove_prefix(rest.empty() ? 0 : 1);
    }
    return shape;
}

struct NpyType {
    explicit NpyType(std::string_view name) : bigEndian(name.starts_with('>')) {
        constexpr std::array known{"f2", "f4", "f8", "i1", "i2", "i4",
                                   "i8", "u1", "u2", "u4", "u8", "b1"};
        if (name.find_first_of("<>|=") != 0 || std::ranges::count(known, name.substr(1)) == 0)
            throw Error("its elements are not real numbers of up to 64 bits",
                        "convert them first, as with array.astype(numpy.float32)");
        kind = name[1];
        bytes = name[2] - '0';
    }

    [[nodiscard]] Exact valueOf(std::string_view element) const {
        const std::uint64_t word = wordOf(element, bigEndian);
        const std::size_t spareBits = 64 - 8 * bytes;
        if (kind == 'i')
            return static_cast<std::int64_t>(word << spareBits) >> spareBits;
        if (kind != 'f')
            return word;
        return decoded(bytes == 8   ? ScalarType::F64
                       : bytes == 4 ? ScalarType::F32
                                    : ScalarType::F16,
                       word);
    }

    bool bigEndian;
    char kind = 0;
    std::size_t bytes = 0;
};

/// Throws Error unless `type` holds `value`, or is a float and rounds it to a finite number.
Exact checked(ScalarType type, Exact value) {
    const Exact stored = exactlyConverted(type, value);
    if (isWhole(type) ? stored != value : std::isinf(stored) && !std::isinf(value))
        throw Error(fmt::format("it holds {}, which is {} {}", static_cast<double>(value),
                                isWhole(type) ? "not a value of" : "too large for", nameOf(type)));
    return stored;
}

Int rowMajorOffset(Int columnMajor, const std::vector<Int>& shape) {
    Int offset = 0;
    for (const Int extent : shape) {
        offset = offset * extent + columnMajor % extent;
        columnMajor /= extent;
    }
    return offset;
}

} // namespace

std::string readNpy(std::istream& file, const Stage& tensor) {
    const std::string header = readNpyHeader(file);
    const NpyType type(headerField(header, "descr", "'", "'"));
    const std::string_view fortran = headerField(header, "fortran_order", "", ",}");
    if (fortran != "True" && fortran != "False")
        throw Error("the 'fortran_order' in its header is neither True nor False", saveHint);
    const std::vector<Int> shape = shapeInHeader(header);
    const bool holdsPairs = isNibble(tensor.type) && shape != tensor.shape() && type.kind == 'u' &&
                            type.bytes == 1 && shape == shapeInNumPy(tensor);
    if (shape != tensor.shape() && !holdsPairs) {
        throw Error(fmt::format("its shape is [{}], and '{}' is [{}]", fmt::join(shape, ", "),
                                tensor.name, fmt::join(tensor.shape(), ", ")),
                    "give the workload the array's sizes, as NAME=VALUE");
    }
    const ScalarType element = holdsPairs ? ScalarType::U8 : tensor.type;
    const Int count = holdsPairs ? tensorBytes(tensor) : tensor.elementCount();
    const std::size_t wanted = count * type.bytes;
    const std::string data = takeBytes(file, wanted + 1);
    if (data.size() < wanted)
        throw Error(fmt::format("it ends after {} of its {} bytes of data", data.size(), wanted));
    if (data.size() > wanted)
        throw Error("it holds more data than its shape has room for", saveHint);

    std::string result(tensorBytes(tensor), '\0');
    const bool holdsBits = tensor.type == ScalarType::BF16 && type.kind == 'u' && type.bytes == 2;
    for (Int at = 0; at < count; ++at) {
        const Exact value = type.valueOf({&data[at * type.bytes], type.bytes});
        setElement(element, result.data(), fortran == "True" ? rowMajorOffset(at, shape) : at,
                   holdsBits ? decoded(element, static_cast<std::uint64_t>(value))
                             : checked(element, value));
    }
    return result;
}

GivenTensor loadTensor(const std::string& path, const Stage& tensor) {
    try {
        std::ifstream file(path, std::ios::binary);
        if (std::error_code unknown; !file || std::filesystem::is_directory(path, unknown))
            throw Error(
                fmt::format("cannot read this file: {}", std::strerror(file ? EISDIR : errno)));
        auto bytes = std::make_shared<const std::string>(readNpy(file, tensor));
        return {hexDigest(*bytes), std::move(bytes)};
    } catch (const Error& error) {
        throw error.at({.file = path});
    }
}

std::pair<std::string, std::string> splitInput(const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == assignment.npos || equals == 0 || equals + 1 == assignment.size())
        throw Error(fmt::format("an input is given as NAME=FILE.npy, not as '{}'", assignment));
    return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

GivenInputs loadInputs(const Program& workload, const std::vector<std::string>& assignments) {
    const std::vector<int> stages = externalTensors(workload);
    std::map<std::string, int> slots;
    std::vector<std::string> names;
    for (int slot = 0; slot < countOf(stages); ++slot) {
        if (const Stage& stage = workload[stages[slot]]; stage.role != Role::Output)
            slots[names.emplace_back(stage.name)] = slot;
    }
    GivenInputs inputs;
    for (const std::string& text : assignments) {
        const auto [name, file] = splitInput(text);
        const auto slot = slots.find(name);
        if (slot == slots.end())
            throw Error(fmt::format("the workload has no input '{}'", name),
                        names.empty() ? "" : fmt::format("it has {}", fmt::join(names, ", ")));
        if (inputs.contains(slot->second))
            throw Error(fmt::format("the input '{}' is given twice", slot->first));
        inputs[slot->second] = loadTensor(file, workload[stages[slot->second]]);
    }
    return inputs;
}

} // namespace hone
