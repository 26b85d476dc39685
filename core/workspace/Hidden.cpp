#include "core/workspace/Hidden.h"

#include "core/policy/Shell.h"
#include "core/workspace/HostAccount.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/Layout.h"

#include <QStandardPaths>

namespace paddock {

namespace {

constexpr qsizetype maxNames = 50;
constexpr qsizetype maxThings = 3;

QStringList missedNames(const QString &output)
{
    static const QRegularExpression complaint(
        R"re((?<![\w./@+-])([\w./@+-]++)['’"]?: (?:(?:command )?not found|No such file|bad interpreter|cannot execute))re"
        R"re(|(?:No such file or directory|command not found): ['‘"]?([\w./@+-]+))re");
    QStringList names;
    for (auto matches = complaint.globalMatch(output); matches.hasNext() && names.size() < maxNames;) {
        const QRegularExpressionMatch match = matches.next();
        if (const QString name = match.captured(match.lastCapturedIndex()); !names.contains(name))
            names.append(name);
    }
    return names;
}

class Looker {
public:
    explicit Looker(const SandboxInfo &sandbox) : m_sandbox(sandbox) {}

    std::optional<HiddenThing> explain(const QString &name) const
    {
        if (!name.contains('/'))
            return explainProgram(name);
        const QString path = QDir::cleanPath(QDir(m_sandbox.shownWorkspace()).filePath(name));
        const QString target = wayOut(path);
        if (!isHidden(target) || (target == path && !isWithin(path, m_account.home)))
            return std::nullopt;
        return HiddenThing{
            (target == path ? name + " lies in the home folder" : name + " leads to " + target) +
            ", which the sandbox hides."};
    }

private:
    bool isHidden(const QString &path) const
    {
        QStringList shown{m_sandbox.shownWorkspace(), layout::homeInside, "/dev", "/proc"};
        if (!isWithin(path, m_account.home))
            shown += {layout::systemFolders.begin(), layout::systemFolders.end()};
        for (const Mount &mount : m_sandbox.mounts)
            shown.append(mount.path);
        if (m_sandbox.toolchains)
            shown += m_toolchains.values();
        return std::ranges::none_of(shown, [&](const QString &folder) { return isWithin(path, folder); });
    }

    // Follows links, and a script's first line, for as long as they stay in the workspace.
    QString wayOut(QString path) const
    {
        const QString workspace = m_sandbox.shownWorkspace();
        for (int steps = 0; steps < layout::maxLinks && isWithin(path, workspace); ++steps) {
            QString reached = workspace;
            QStringList rest = path.mid(workspace.size()).split('/', Qt::SkipEmptyParts);
            const auto onDisk = [&] {
                return QFileInfo(m_sandbox.workspace + reached.mid(workspace.size()));
            };
            while (!rest.isEmpty() && !onDisk().isSymLink())
                reached += '/' + rest.takeFirst();
            std::error_code notLink;
            QString next =
                QString::fromStdString(std::filesystem::read_symlink(onDisk().filesystemFilePath(), notLink));
            if (notLink) {
                const QString line = QString::fromStdString(
                    layout::smallFile(onDisk().filePath().toStdString()).substr(0, 256));
                next = line.startsWith("#!") ? line.mid(2).simplified().section(' ', 0, 0) : QString();
            }
            if (next.isEmpty())
                break;
            path = QDir::cleanPath(QFileInfo(reached).dir().filePath(next) + '/' + rest.join('/'));
        }
        return path;
    }

    QStringList foldersFor(const QString &program) const
    {
        for (const auto &[name, path] : m_toolchains.asKeyValueRange()) {
            if (isWithin(program, path))
                return m_toolchains.values(name);
        }
        // An installation's programs need the rest of it, but ~/.local also holds personal data.
        const QString folder = QFileInfo(program).path();
        const QString prefix = QFileInfo(folder).path();
        const bool isInstallation = folder.endsWith("/bin") && QFileInfo::exists(prefix + "/lib") &&
                                    !isWithin(m_account.home + "/.local", prefix);
        return {isInstallation ? prefix : isWithin(m_account.home, folder) ? program : folder};
    }

    std::optional<HiddenThing> explainProgram(const QString &name) const
    {
        const QString program = QStandardPaths::findExecutable(name, m_account.path);
        if (program.isEmpty() || isWithin(program, m_sandbox.shownWorkspace()))
            return std::nullopt;
        const QString real = QFileInfo(program).canonicalFilePath();
        HiddenThing thing{QString("%1 is installed at %2, which the sandbox hides.").arg(name, program)};
        for (const QString &path : {program, real})
            thing.folders += isHidden(path) ? foldersFor(path) : QStringList();
        thing.folders.removeDuplicates();
        return thing.folders.isEmpty() ? std::nullopt : std::optional(thing);
    }

    const SandboxInfo &m_sandbox;
    const HostAccount m_account = HostAccount::current();
    const QMultiMap<QString, QString> m_toolchains = toolchainPaths();
};

} // namespace

QString HiddenThing::withAdvice() const
{
    QStringList words = folders;
    std::ranges::transform(words, words.begin(), quoteShellWord);
    return QString("%1 The user can grant it with --mount %2, or in the Sandbox tab.")
        .arg(finding, words.isEmpty() ? "FOLDER" : words.join(" --mount "));
}

QList<HiddenThing> hiddenThingsIn(const QString &output, const SandboxInfo &sandbox)
{
    const bool mayComplain = output.contains("not found") || output.contains("No such file");
    const QStringList names =
        mayComplain && sandbox.isolating && !sandbox.remote ? missedNames(output) : QStringList();
    if (names.isEmpty())
        return {};
    const Looker looker(sandbox);
    QList<HiddenThing> things;
    for (const QString &name : names) {
        if (const auto thing = looker.explain(name); thing && things.size() < maxThings)
            things.append(*thing);
    }
    return things;
}

} // namespace paddock
