#include "engine/support/version.h"

namespace hone {

const char* honeVersion() {
    return HONE_VERSION;
}

} // namespace hone
