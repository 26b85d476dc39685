#include "core/tools/skills/Instructions.h"

#include "core/text/SavedText.h"
#include "core/workspace/HostAccount.h"
#include "sandbox/layout/Repository.h"
#include <QDir>

namespace paddock {

namespace {

constexpr qint64 maxFileBytes = 64 << 10;
constexpr int maxImportDepth = 5;
constexpr int maxImports = 50; // of one file

QStringList importsOf(QString text)
{
    static const QRegularExpression code(R"((?s)```.*?(```|\z)|`[^`\n]*`)");
    static const QRegularExpression import(R"((?<![^\s*_(])@([^\s@#]*[^\W_]))",
                                           QRegularExpression::UseUnicodePropertiesOption);
    QStringList paths;
    for (const auto &match : import.globalMatch(text.remove(code)))
        paths.append(match.captured(1));
    return paths.mid(0, maxImports);
}

} // namespace

QString InstructionFile::quoted() const
{
    return "<repository-file path=\"" + name.toHtmlEscaped() + "\">\n" +
           QString(text).replace("</repository-file", "<\\/repository-file", Qt::CaseInsensitive) +
           "\n</repository-file>";
}

Instructions::Instructions(WorkspaceReader reader, QString project,
                           std::function<bool(const QString &)> isDenied)
    : m_reader(std::move(reader)), m_project(std::move(project)), m_isDenied(std::move(isDenied))
{
    if (!m_reader.remote)
        m_tree = QString::fromStdString(layout::treeAround(m_project.toStdString()));
}

QString Instructions::nameOf(const QString &path) const
{
    const bool isPersonal =
        !isWithin(path, m_tree.isEmpty() ? m_project : m_tree) && isWithin(path, QDir::homePath());
    return isPersonal ? "~/" + QDir::home().relativeFilePath(path) : QDir(m_project).relativeFilePath(path);
}

Task<Result<FileBytes>> Instructions::read(QString path, QString reach)
{
    const bool isInside = isWithin(path, m_project);
    if (m_isDenied(isInside ? nameOf(path) : path))
        co_return fail({}, Error::Kind::NotFound);
    if (isInside)
        co_return co_await m_reader.read(nameOf(path), maxFileBytes);
    // The sandbox hides the untracked files around a workspace, and their secrets are not known.
    const bool mayRead = !reach.isEmpty() && isWithin(path, reach) &&
                         QFileInfo(path).canonicalFilePath().endsWith(".md", Qt::CaseInsensitive);
    if (mayRead)
        co_return readBeneath(reach, path, maxFileBytes);
    co_return fail(nameOf(path) + " lies outside the workspace, so it is not read.",
                   QFileInfo::exists(path) ? Error::Kind::Failed : Error::Kind::NotFound);
}

Task<QList<InstructionFile>> Instructions::withImports(QString path, QString reach, int depth, QString scope)
{
    if (m_visited.contains(path) || depth > maxImportDepth)
        co_return {};
    m_visited.insert(path);
    const QString name = nameOf(path);
    const auto file = co_await read(path, reach);
    if (!file && file.error().kind != Error::Kind::NotFound)
        warnings << file.error().message;
    if (!file)
        co_return {};
    const SavedText saved(name, file->bytes);
    if (saved.text.contains(QChar(0))) {
        warnings << name + " is not text, so the model does not get it.";
        co_return {};
    }
    if (file->size > maxFileBytes)
        warnings
            << QString("The model gets only the first 64 KiB of %1. Move the rest into skills.").arg(name);
    else if (!saved.complaint.isEmpty())
        warnings << saved.complaint;

    const QString text = saved.text.trimmed();
    QList<InstructionFile> files;
    const auto covers = [&](const QString &folder) { return scope.startsWith(folder); };
    if (!text.isEmpty() && std::ranges::none_of(m_texts.values(text), covers))
        files.append({name, text});
    m_texts.insert(text, scope);
    // An agent may have written what is in the workspace.
    const QString further = isWithin(path, m_project) ? QString() : reach;
    for (const QString &import :
         depth == 0 && path.endsWith("/AGENTS.md") ? QStringList() : importsOf(text)) {
        const QString target = import.startsWith("~/") ? QDir::home().filePath(import.mid(2))
                                                       : QFileInfo(path).dir().filePath(import);
        files += co_await withImports(QDir::cleanPath(target), further, depth + 1, scope);
    }
    co_return files;
}

Task<QList<InstructionFile>> Instructions::inFolder(QString folder)
{
    QList<InstructionFile> files;
    for (const char *name : {"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"})
        files += co_await withImports(QDir(folder).filePath(name), m_tree, 0,
                                      folder.size() > m_project.size() ? folder + '/' : QString());
    co_return files;
}

Task<QList<InstructionFile>> Instructions::personal()
{
    return withImports(QDir::home().filePath(".claude/CLAUDE.md"), "/", 0);
}

Task<QList<InstructionFile>> Instructions::ofWorkspace()
{
    QList<InstructionFile> files;
    for (qsizetype end = m_tree.isEmpty() ? -1 : m_tree.size(); end >= 0;
         end = m_project.indexOf('/', end + 1))
        files += co_await inFolder(m_project.first(end));
    files += co_await inFolder(m_project);
    // Deeper down, a file of that name may be a page about agents.
    for (const char *name : {"agents.md", "Agents.md", "AGENTS.MD", "claude.md", "Claude.md", "CLAUDE.MD"})
        files += co_await withImports(QDir(m_project).filePath(name), {}, 0);
    co_return files;
}

Task<QList<InstructionFile>> Instructions::toward(QString file)
{
    const QString relative = QDir(m_reader.shown).relativeFilePath(QDir(m_reader.shown).filePath(file));
    QList<InstructionFile> files;
    for (qsizetype end = relative.startsWith("../") ? -1 : relative.indexOf('/'); end > 0;
         end = relative.indexOf('/', end + 1)) {
        // What a package says of itself is no instruction of this project.
        if (relative.first(end).endsWith("node_modules") || relative.first(end).endsWith("site-packages"))
            break;
        files += co_await inFolder(m_project + '/' + relative.first(end));
    }
    co_return files;
}

} // namespace paddock
