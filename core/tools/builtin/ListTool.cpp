#include "core/tools/builtin/Executors.h"
#include "sandbox/client/Sandbox.h"

namespace paddock::builtin {

namespace {

constexpr int defaultDepth = 3;
constexpr int maxEntries = 1000;

QString typeName(FileType type)
{
    return std::array{"file", "directory", "symlink", "other"}.at(size_t(type));
}

QString listedLine(const QString &path, const FileEntry &entry)
{
    if (entry.type == FileType::Folder)
        return path + "/\n";
    return QString("%1 (%2)\n")
        .arg(path, entry.type == FileType::File ? QString("%1 B").arg(entry.size) : typeName(entry.type));
}

} // namespace

Task<ToolOutput> list(Invocation call)
{
    const QJsonObject &input = call.input;
    const QString folder = input["path"].toString(".");
    const ListOptions options{.depth = input["depth"].toInt(defaultDepth),
                              .includeHidden = input["includeHidden"].toBool(),
                              .maxEntries = maxEntries,
                              .unopened = {".git", "node_modules", ".venv", "__pycache__"}};
    const auto listing = co_await call.sandbox->list(folder, options);
    if (!listing)
        co_return ToolOutput::failure(listing.error());

    const QString shown = shownPath(call, folder);
    const QString prefix = shown == "." ? QString() : shown + '/';
    QJsonArray entries;
    QString text;
    for (const FileEntry &entry : listing->entries) {
        const QString path = prefix + entry.path;
        entries.append(QJsonObject{{"path", path}, {"type", typeName(entry.type)}, {"size", entry.size}});
        text += listedLine(path, entry);
    }
    constexpr qsizetype noteRoom = 200;
    const qsizetype room = std::max(noteRoom, maxCharacters(call) - noteRoom);
    const bool tooLong = text.size() > room;
    if (tooLong)
        text.truncate(text.lastIndexOf('\n', room) + 1);
    if (tooLong || listing->truncated)
        addNote(text, "Truncated: there are more entries. List a subfolder, or lower the depth.");
    else if (entries.isEmpty())
        addNote(text,
                options.includeHidden ? "The folder is empty." : "The folder is empty, hidden files aside.");
    co_return {.text = text,
               .value = QJsonObject{{"entries", entries}, {"truncated", listing->truncated}},
               .details = {{"entries", entries.size()}, {"truncated", listing->truncated}}};
}

} // namespace paddock::builtin
