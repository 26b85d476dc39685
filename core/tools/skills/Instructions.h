#pragma once

#include "core/tools/skills/WorkspaceReader.h"

#include <QSet>

namespace paddock {

struct InstructionFile {
    QString name; // from the workspace, or from ~
    QString text;

    QString quoted() const;
};

// Finds AGENTS.md, CLAUDE.md and what that imports. It gives each text once.
class Instructions {
public:
    // `project` is the folder on this machine that the workspace is, or is a copy of.
    Instructions(WorkspaceReader reader, QString project, std::function<bool(const QString &path)> isDenied);

    Task<QList<InstructionFile>> personal();
    // From the top of the repository down to the workspace.
    Task<QList<InstructionFile>> ofWorkspace();
    // Of the folders below the workspace that lead to this file.
    Task<QList<InstructionFile>> toward(QString file);

    QStringList warnings;

private:
    Task<QList<InstructionFile>> inFolder(QString folder);
    // `reach` is the folder outside the workspace in which its imports may lie, and `scope` the one below
    // the workspace for which it holds.
    Task<QList<InstructionFile>> withImports(QString path, QString reach, int depth, QString scope = {});
    Task<Result<FileBytes>> read(QString path, QString reach);
    QString nameOf(const QString &path) const;

    WorkspaceReader m_reader;
    QString m_project;
    QString m_tree; // around it
    std::function<bool(const QString &)> m_isDenied;
    QSet<QString> m_visited;
    QMultiHash<QString, QString> m_texts; // with their scopes
};

} // namespace paddock
