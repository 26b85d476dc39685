#pragma once

#include "core/config/Config.h"
#include "core/tools/Tool.h"
#include "core/tools/skills/WorkspaceReader.h"

#include <QMap>

namespace paddock {

struct Skill {
    QString name;
    QString description;
    QString instructions;
    QString folder;       // absolute
    bool forModel = true; // false with `disable-model-invocation`, and for a command

    // What the model is told when the user starts it with this input.
    QString startedWith(const QString &input) const;
};

// A SKILL.md. Of its front matter only the name and description count, so it can grant nothing.
Result<Skill> parseSkill(QString text, const QString &folder);

// The keys of a Markdown file's front matter, in lower case, and under "" the text that follows it.
QHash<QString, QString> partsOfMarkdown(const QString &text);

struct SkillSet {
    static constexpr int maxSkills = 200;
    static constexpr qint64 maxFileBytes = 256 << 10;

    QMap<QString, Skill> byName;
    QStringList problems;

    QMap<QString, Skill> forModel() const; // the others are started only by /name
    void add(const QString &folder, const Result<FileBytes> &file);
    // A file below .claude/commands, where "git/tag.md" is /git:tag.
    void addCommand(const QString &path, const Result<FileBytes> &file);
};

// From the home folder, then from the configured folders that lie outside the workspace.
SkillSet findPersonalSkills(const Config &config, const Settings &settings);
// Adds the workspace's own, which replace others of the same name.
Task<SkillSet> withProjectSkills(SkillSet skills, Config config, Settings settings, WorkspaceReader reader);

// The part of the system prompt that lists them.
QString skillsPrompt(const SkillSet &skills);
Tool skillTool(const SkillSet &skills);

} // namespace paddock
