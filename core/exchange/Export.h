#pragma once

#include "core/journal/Journal.h"
#include "core/text/Secrets.h"

namespace paddock {

enum class ExportFormat { Json, Markdown, Html, Atif };
constexpr auto enumNames(ExportFormat)
{
    return std::array{"json", "markdown", "html", "atif"};
}

using ByteSink = std::function<void(const QByteArray &)>;

// JSON imports back whole. HTML is one file that runs no script and loads nothing.
// The journal may hold what was not known as a secret when it was stored, or what the model made up.
Result<> exportThread(Journal &journal, const QString &threadId, ExportFormat format, const Secrets &secrets,
                      const ByteSink &write);
// The file is replaced only once all is written.
Result<> exportToFile(Journal &journal, const QString &threadId, ExportFormat format, const Secrets &secrets,
                      const QString &path);

} // namespace paddock
