#pragma once

#include "core/journal/Journal.h"
#include "core/text/Secrets.h"

namespace paddock {

enum class ExportFormat { Json, Markdown, Html, Atif };
constexpr auto enumNames(ExportFormat)
{
    return std::array{"json", "markdown", "html", "atif"};
}

// JSON imports back whole. HTML is one file that runs no script and loads nothing.
// The journal may hold what was not known as a secret when it was stored, or what the model made up.
Result<QByteArray> exportThread(Journal &journal, const QString &threadId, ExportFormat format,
                                const Secrets &secrets = {});

} // namespace paddock
