#pragma once
/// The table of kernels that resources/runtime/hone-system-lib.h reads. All functions but the first
/// give nothing unless the runtime's option is on.
#include "engine/export/library.h"

namespace hone {

[[nodiscard]] RuntimeOption systemLibOption();

/// The header that all such exports share.
[[nodiscard]] Files systemLibFiles(const Library& library);

/// For the library's own header, so that including it puts its kernels into the table.
[[nodiscard]] std::string systemLibDeclarations(const Library& library);

/// A flag for the compiler's link step with the same effect.
[[nodiscard]] std::string systemLibLinkFlag(const Library& library);

/// C source to follow the kernel's functions.
[[nodiscard]] std::string systemLibEntry(const ExportRequest& kernel);

} // namespace hone
