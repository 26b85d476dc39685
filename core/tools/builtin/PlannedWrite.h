#pragma once

#include "core/text/secrets/KeptValues.h"
#include "core/tools/builtin/Executors.h"

// What Write, Edit and apply_patch share.
namespace paddock::builtin {

// A person who approves needs the whole change; afterwards the snapshots have it.
constexpr qsizetype maxPreviewDiff = 500'000;
constexpr qsizetype maxResultDiff = 20'000;

// What a call is about to do to one file.
struct PlannedWrite {
    QString path;
    std::optional<QByteArray> before;
    QByteArray after;
    std::optional<int> replacements;
    secrets::Screen screen;
    std::string screenedAs; // the path, or where it leads if that is unreadable
};

Task<Result<PlannedWrite>> planWrite(Invocation call, QString path, QString content);
// With the file as it is, in `before` and in `after`.
Task<Result<PlannedWrite>> planChange(Invocation call, QString path);
// In `after`, as the model sees it. It blocks.
Result<> replaceText(PlannedWrite &plan, const secrets::Replacement &replacement, bool all);

QString versionOfBytes(const std::optional<QByteArray> &bytes);
QByteArray asUtf8(const QByteArray &bytes);
QByteArray shownDiff(const QString &path, const PlannedWrite &plan);
// The details of a result or an approval.
QJsonObject describeDiff(const QByteArray &whole, qsizetype maxLength, qsizetype leftOut = 0);
Result<> checkNothingUnseenIsLost(const Invocation &call, const PlannedWrite &plan, bool isKnown);

// A script's calls overlap, and of two that read a file before either wrote it, one would be lost.
Task<ToolOutput> inTurn(Invocation call, Task<ToolOutput> (*change)(Invocation));

} // namespace paddock::builtin
