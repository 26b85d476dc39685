#include "core/policy/BashRules.h"

#include "core/policy/PathRule.h"
#include "core/policy/Wrappers.h"
#include "sandbox/layout/SecretNames.h"

#include <QRegularExpression>
#include <QSet>
#include <climits>

namespace paddock {

namespace {

bool isHarmless(const ShellRedirect &redirect)
{
    static const QStringList devices{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"};
    return devices.contains(redirect.file.text) || (redirect.file.expands && !redirect.file.quoted &&
                                                    redirect.file.text.startsWith("<(") && !redirect.writes);
}

bool isKnownPath(const ShellWord &word)
{
    return !word.expands && !word.globs && !word.text.startsWith('~');
}

QString pathFrom(const QString &folder, const QString &path)
{
    return path.startsWith('/') || folder.isEmpty() ? path : folder + '/' + path;
}

// Each folder that the command may be in at some point; nothing when that cannot be told.
std::optional<QStringList> foldersOf(const ShellParts &parts, const QJsonObject &input)
{
    constexpr int maxFolders = 64;
    QStringList folders{input["workingDirectory"].toString()};
    QString previous;
    for (const ShellCommand &command : parts.commands) {
        if (command.isEmpty() || (command[0].text != "cd" && command[0].text != "pushd"))
            continue;
        const ShellWord &target = command.last();
        if (command.size() == 1 || !isKnownPath(target) || folders.size() > maxFolders)
            return std::nullopt;
        if (std::exchange(previous, target.text) == target.text && !target.text.contains(".."))
            continue;
        for (const QString &folder : QStringList(folders))
            folders << pathFrom(folder, target.text);
        folders.removeDuplicates();
    }
    return folders;
}

QString suggestedCommandRule(const ShellCommand &command)
{
    static const QStringList withSubcommands{"apt", "bun",    "cargo",   "docker", "dotnet", "gh",  "git",
                                             "go",  "gradle", "kubectl", "make",   "mvn",    "npm", "npx",
                                             "pip", "pnpm",   "podman",  "poetry", "uv",     "yarn"};
    // Whatever their arguments, these do no more than their names say. Any other is allowed as it stands.
    static const QStringList predictable{"cat",   "cd",  "ctest",  "diff", "echo",  "grep", "head", "ls",
                                         "mkdir", "pwd", "pytest", "tail", "touch", "true", "wc",   "which"};
    static const QStringList running{"run", "exec", "x", "dlx"};
    static const QRegularExpression plainWord(R"(^[A-Za-z][\w:.-]*\z)");

    const qsizetype program = std::ranges::find(command, false, &ShellWord::assigns) - command.begin();
    const auto textAt = [&](qsizetype index) { return command.value(index).text; };
    qsizetype kept = 0;
    if (predictable.contains(textAt(program))) {
        kept = program + 1;
    } else if (withSubcommands.contains(textAt(program))) {
        kept = program + (running.contains(textAt(program + 1)) ? 3 : 2);
        if (!plainWord.match(textAt(kept - 1)).hasMatch())
            kept = 0;
    }
    QStringList words;
    for (const ShellWord &word : kept > 0 ? command.first(kept) : command) {
        if (word.expands)
            return {};
        words << quoteShellWord(word.text);
    }
    const QString rule = "Bash(" + words.join(' ') + (kept > 0 ? " *)" : ")");
    return Rule::parse(rule) ? rule : QString();
}

// Collects what allows each part, and what is missing for the others.
struct Coverage {
    QStringList used;
    QStringList uncovered;
    QStringList suggestions;

    void addCommand(const QList<std::pair<Rule, CommandPattern>> &patterns, const ShellCommand &command)
    {
        for (const auto &[rule, pattern] : patterns) {
            if (pattern.matches(command)) {
                used << rule.text;
                return;
            }
        }
        uncovered << joinedWords(command).left(80).replace(QChar(), ' ');
        suggestions << suggestedCommandRule(command);
    }

    void addFile(const QList<Rule> &allow, const SandboxInfo &sandbox, const QString &file,
                 const ShellRedirect &redirect)
    {
        const RulePath path(sandbox, file);
        const QString tool = redirect.writes ? "Write" : "Read";
        for (const Rule &rule : rulesNaming(allow, tool)) {
            if (rule.pattern ? PathRule(sandbox, *rule.pattern, PathRule::Kind::Allow).matches(path)
                             : path.isInWorkspace()) {
                used << rule.text;
                return;
            }
        }
        // A Read rule for just that file would reveal its secrets.
        const QString pattern = path.suggestedPattern(
            redirect.writes || layout::secretFileAt(file.toStdString()) == layout::SecretFile::None);
        addUncoveredFile(redirect, pattern.isEmpty() ? QString() : tool + '(' + pattern + ')');
    }

    void addUncoveredFile(const ShellRedirect &redirect, const QString &suggestion)
    {
        uncovered << (redirect.writes ? "> " : "< ") + redirect.file.text.left(80);
        suggestions << suggestion;
    }
};

Verdict mayBeDeniedBy(const Rule &rule)
{
    return {
        Verdict::Action::Ask, "rule " + rule.text,
        QString("The command cannot be checked against the deny rule %1, because part of it is only known "
                "when it runs.")
            .arg(rule.text)};
}

// The call's `env` counts like assignments before each command, since it changes what they do.
ShellCommand assignmentsOf(const QJsonObject &input)
{
    ShellCommand words;
    const QJsonObject variables = input["env"].toObject();
    for (auto variable = variables.begin(); variable != variables.end(); ++variable)
        words << ShellWord{.text = variable.key() + '=' + variable->toString(), .assigns = true};
    return words;
}

QList<Rule> pathRulesIn(const QList<Rule> &deny, bool writes)
{
    QList<Rule> rules =
        writes ? rulesNaming(deny, "Write") + rulesNaming(deny, "Edit") : rulesNaming(deny, "Read");
    rules.removeIf([](const Rule &rule) { return !rule.pattern; });
    return rules;
}

std::optional<Verdict> denialOfRedirects(const QList<Rule> &deny, const SandboxInfo &sandbox,
                                         const ShellParts &parts, const QJsonObject &input)
{
    std::optional<Verdict> doubt;
    const auto folders = foldersOf(parts, input);
    for (const ShellRedirect &redirect : parts.redirects) {
        const QList<Rule> rules = pathRulesIn(deny, redirect.writes);
        if (rules.isEmpty() || isHarmless(redirect))
            continue;
        for (const QString &folder : folders.value_or(QStringList{input["workingDirectory"].toString()})) {
            if (auto denial =
                    denialOfPath(rules, sandbox, pathFrom(folder, redirect.file.text), redirect.writes))
                return denial;
        }
        if (!isKnownPath(redirect.file) || (!folders && !redirect.file.text.startsWith('/')))
            doubt = mayBeDeniedBy(rules.first());
    }
    return doubt;
}

// The operands that a command may read or, where its program is known for that, change.
QStringList operandsOf(const ShellCommand &command, bool changed)
{
    static const QStringList changingAll{"chmod", "mv",    "rm",       "rmdir", "shred",
                                         "tee",   "touch", "truncate", "unlink"};
    static const QStringList changingLast{"cp", "install", "ln"};
    const QString program = command.value(0).text;
    QStringList operands;
    bool inPlace = false;
    for (const ShellWord &word : command.mid(1)) {
        inPlace |= word.text.startsWith("-i") || word.text.startsWith("--in-place");
        if (!word.text.isEmpty() && !word.text.startsWith('-') && word.text.size() < PATH_MAX)
            operands << word.text;
    }
    if (!changed)
        return program == "echo" || program == "printf" ? QStringList() : operands;
    if (changingLast.contains(program))
        return operands.mid(operands.size() - 1);
    return changingAll.contains(program) || (program == "sed" && inPlace) ? operands : QStringList();
}

// What a program does with an argument cannot be known, so naming a denied path is only a doubt.
std::optional<Verdict> doubtAboutOperands(const QList<Rule> &deny, const SandboxInfo &sandbox,
                                          const ShellParts &parts, const QJsonObject &input, bool writes)
{
    constexpr qsizetype maxPaths = 5000;
    const QList<Rule> rules = pathRulesIn(deny, writes);
    if (rules.isEmpty())
        return std::nullopt;
    QSet<QString> operands;
    for (const ShellCommand &command : parts.commands) {
        for (const QString &operand : operandsOf(command, writes))
            operands << operand;
    }
    const QStringList folders =
        foldersOf(parts, input).value_or(QStringList{input["workingDirectory"].toString()});
    if (operands.size() * folders.size() > maxPaths)
        return mayBeDeniedBy(rules.first());
    QList<std::pair<Rule, PathRule>> patterns;
    for (const Rule &rule : rules)
        patterns.emplace_back(rule, PathRule(sandbox, *rule.pattern, PathRule::Kind::Deny));
    for (const QString &folder : folders) {
        for (const QString &operand : std::as_const(operands)) {
            const RulePath path(sandbox, pathFrom(folder, operand));
            for (const auto &[rule, pattern] : std::as_const(patterns)) {
                if (pattern.matches(path) && (writes || path.mayExist()))
                    return Verdict{Verdict::Action::Ask, "rule " + rule.text,
                                   QString("The command names %1, which the deny rule %2 protects.")
                                       .arg(operand, rule.text)};
            }
        }
    }
    return std::nullopt;
}

} // namespace

QList<Rule> rulesNaming(const QList<Rule> &rules, const QString &toolName)
{
    QList<Rule> named = rules;
    named.removeIf([&](const Rule &rule) { return !namesTool(rule.tool, toolName); });
    return named;
}

Verdict deniedBy(const Rule &rule)
{
    return {Verdict::Action::Deny, "rule " + rule.text,
            QString("The user's deny rule %1 forbids this. Do not try it another way.").arg(rule.text)};
}

std::optional<Verdict> denialOfPath(const QList<Rule> &deny, const SandboxInfo &sandbox, const QString &path,
                                    bool writes)
{
    const QList<Rule> rules = pathRulesIn(deny, writes);
    if (rules.isEmpty())
        return std::nullopt;
    const RulePath target(sandbox, path);
    for (const Rule &rule : rules) {
        if (PathRule(sandbox, *rule.pattern, PathRule::Kind::Deny).matches(target))
            return deniedBy(rule);
    }
    return std::nullopt;
}

std::optional<Verdict> denialOfCommand(const QList<Rule> &deny, const SandboxInfo &sandbox,
                                       const QJsonObject &input)
{
    const ShellParts parts = unwrapShell(input["command"].toString());
    std::optional<Verdict> verdict = denialOfRedirects(deny, sandbox, parts, input);
    for (const Rule &rule : rulesNaming(deny, "Bash")) {
        if (!rule.pattern)
            return deniedBy(rule);
        const CommandPattern pattern(*rule.pattern);
        bool mayMatch = !parts.complete;
        for (const ShellCommand &command : parts.commands) {
            if (pattern.matches(command))
                return deniedBy(rule);
            mayMatch |= pattern.mayMatch(command);
        }
        if (mayMatch && !verdict)
            verdict = mayBeDeniedBy(rule);
    }
    for (const bool writes : {false, true}) {
        if (!verdict)
            verdict = doubtAboutOperands(deny, sandbox, parts, input, writes);
    }
    return verdict;
}

Verdict allowanceOfCommand(const QList<Rule> &allow, const SandboxInfo &sandbox, const QJsonObject &input)
{
    QList<std::pair<Rule, CommandPattern>> patterns;
    for (const Rule &rule : rulesNaming(allow, "Bash")) {
        if (!rule.pattern)
            return {Verdict::Action::Allow, "rule " + rule.text};
        patterns.emplace_back(rule, CommandPattern(*rule.pattern));
    }
    const ShellParts parts = splitShell(input["command"].toString());
    if (!parts.complete || parts.evaluates || (parts.commands.isEmpty() && parts.redirects.isEmpty()))
        return {.reason = patterns.isEmpty() ? "" : "Rules cannot tell what this command would run."};

    Coverage coverage;
    const ShellCommand assignments = assignmentsOf(input);
    for (const ShellCommand &command : parts.commands)
        coverage.addCommand(patterns, assignments + command);
    const auto folders =
        foldersOf(unwrapShell(parts.redirects.isEmpty() ? "" : input["command"].toString()), input);
    for (const ShellRedirect &redirect : parts.redirects) {
        if (isHarmless(redirect))
            continue;
        if (!folders || !isKnownPath(redirect.file)) {
            coverage.addUncoveredFile(redirect, {});
            continue;
        }
        for (const QString &folder : *folders)
            coverage.addFile(allow, sandbox, pathFrom(folder, redirect.file.text), redirect);
    }

    for (QStringList *list : {&coverage.used, &coverage.uncovered, &coverage.suggestions})
        list->removeDuplicates();
    if (coverage.uncovered.isEmpty() && !coverage.used.isEmpty())
        return {Verdict::Action::Allow, "rule " + coverage.used.join(", ")};
    // "Always allow" is offered only when it would keep its word.
    return {.reason =
                coverage.used.isEmpty() ? "" : "No rule allows: " + coverage.uncovered.mid(0, 5).join("; "),
            .rules = coverage.suggestions.contains(QString()) ? QStringList() : coverage.suggestions};
}

} // namespace paddock
