#pragma once

namespace hone {

/// "0.1.0".
[[nodiscard]] const char* honeVersion();

} // namespace hone
