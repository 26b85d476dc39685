#pragma once

#include "core/text/secrets/Screen.h"
#include "core/tools/Tool.h"

namespace paddock {
class ThreadState;
}

// What the built-in tools do. resources/core/builtin-tools.json says what they take and give.

namespace paddock::builtin {

Task<ToolOutput> read(Invocation call);

Task<ToolOutput> writeOrEdit(Invocation call);
Task<Result<QJsonObject>> previewWriteOrEdit(Invocation call);
Task<ToolOutput> applyPatch(Invocation call);
Task<Result<QJsonObject>> previewPatch(Invocation call);
Task<ToolOutput> fetch(ThreadState *thread, Network network, Invocation call);
using PathTest = std::function<bool(const QString &path)>;
Task<ToolOutput> grep(Invocation call, PathTest isLeftOut);
Task<ToolOutput> list(Invocation call);

bool usesBlankAsValue(const QString &command);
Task<ToolOutput> bash(Invocation call);
Task<Result<QJsonObject>> previewBash(Invocation call);
Task<Result<QString>> describeBash(SandboxInfo sandbox, QJsonObject context);

Task<ToolOutput> process(Invocation call);
Effect processEffect(const QJsonObject &input);

// The most of one stream, file or listing that the model gets.
qsizetype maxCharacters(const Invocation &call);
// A path that the model gave, relative to the workspace when it lies there. Only for showing.
QString shownPath(const Invocation &call, const QString &path);
// Names a file's content in the journal, for what the model has seen.
QString versionOf(const QString &sha256);
// What may be shown, once those of the files that are named like secret ones, or with `all` any, were read.
Task<Result<secrets::Screen>> screenFor(Invocation call, QStringList paths, bool all = false);
// "1 line", "2 lines".
QString counted(qint64 count, const QString &one, const QString &many = {});
// Adds a line in brackets, which sets Paddock's words apart from a file's or a command's.
void addNote(QString &text, const QString &note);

} // namespace paddock::builtin
