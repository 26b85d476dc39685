#pragma once

#include "base/Async.h"
#include "base/Json.h"

#include <QTemporaryDir>
#include <QTest>
#include <source_location>

namespace paddock::test {

// Generous, for loaded machines: a passing test never waits this long.
constexpr int patienceMs = 60'000;

// Each of these ends the test program with a message when it fails.
void waitUntil(const std::function<bool()> &condition,
               std::source_location where = std::source_location::current());
[[noreturn]] void abortTest(const QString &message, std::source_location where);

template <typename T>
T await(Task<T> task, std::source_location where = std::source_location::current())
{
    waitUntil([&] { return task.isReady(); }, where);
    return task.operator co_await().await_resume();
}

template <typename T>
T must(Result<T> result, std::source_location where = std::source_location::current())
{
    if (!result)
        abortTest(result.error().message, where);
    if constexpr (!std::is_void_v<T>)
        return std::move(*result);
}

template <typename T>
T must(Task<Result<T>> task, std::source_location where = std::source_location::current())
{
    return must(await(std::move(task), where), where);
}

template <typename T>
QString errorOf(const Result<T> &result)
{
    return result ? QString("(no error)") : result.error().message;
}

// The start of the text, for a failure's message.
std::optional<QByteArray> unlessItContains(const QString &text, const auto &part)
{
    return text.contains(part) ? std::nullopt : std::optional(text.left(2000).toUtf8());
}

QJsonObject json(const QByteArray &text, std::source_location where = std::source_location::current());

// A throw-away folder. It is not under /tmp, which a sandbox replaces with its own.
class Folder {
public:
    Folder();
    QString path(const QString &name = {}) const;
    void write(const QString &name, const QByteArray &bytes) const;
    QByteArray read(const QString &name) const; // "(missing)" when there is no such file
    bool has(const QString &name) const;

private:
    QTemporaryDir m_folder;
};

} // namespace paddock::test

#define QVERIFY_CONTAINS(text, part)                                                                         \
    do {                                                                                                     \
        const auto lacking = paddock::test::unlessItContains(text, part);                                    \
        QVERIFY2(!lacking, lacking.value_or(QByteArray()).constData());                                      \
    } while (false)
