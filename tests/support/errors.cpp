#include "tests/support/errors.h"

namespace hone::test {

Error errorFrom(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error;
    }
    return Error("nothing was thrown");
}

QString messageFrom(const std::function<void()>& action) {
    return errorFrom(action).what();
}

} // namespace hone::test
