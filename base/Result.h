#pragma once

#include <QString>

// Ahead of its definition, so that the compiler refuses a dropped error.
namespace tl {
template <class T, class E>
class [[nodiscard]] expected;
}

#include <tl/expected.hpp>

namespace paddock {

struct Error {
    enum class Kind { Failed, Cancelled, NotFound, Usage, Busy };

    QString message; // names the cause and, where there is one, what to do next
    Kind kind = Kind::Failed;
};

template <typename T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error)
{
    return tl::make_unexpected(std::move(error));
}

inline tl::unexpected<Error> fail(QString message, Error::Kind kind = Error::Kind::Failed)
{
    return fail(Error{std::move(message), kind});
}

inline tl::unexpected<Error> cancelled()
{
    return fail("Cancelled.", Error::Kind::Cancelled);
}

// The value of a Result<> that succeeded.
inline Result<> success()
{
    return {};
}

template <typename T>
Result<> succeeded(const Result<T> &result)
{
    return result ? success() : fail(result.error());
}

} // namespace paddock
