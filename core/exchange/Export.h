#pragma once

#include "core/journal/Journal.h"

namespace paddock {

enum class ExportFormat { Json, Markdown, Html };
constexpr auto enumNames(ExportFormat)
{
    return std::array{"json", "markdown", "html"};
}

// JSON imports back whole. HTML is one file that runs no script and loads nothing.
Result<QByteArray> exportThread(Journal &journal, const QString &threadId, ExportFormat format);

} // namespace paddock
