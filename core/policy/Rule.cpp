#include "core/policy/Rule.h"

#include "core/policy/CallFacts.h"

namespace paddock {

namespace {

constexpr QChar wordBreak; // NUL, which no word can hold
constexpr int maxRuleLength = 4096;

} // namespace

Wildcard::Wildcard(const ShellCommand &words) : m_literals{QString()}
{
    for (const ShellWord &word : words) {
        if (&word != &words.first())
            m_literals.last() += wordBreak;
        qsizetype start = 0;
        for (const qsizetype star : word.stars) {
            m_literals.last() += word.text.mid(start, star - start);
            m_literals << QString();
            start = star + 1;
        }
        m_literals.last() += word.text.mid(start);
    }
}

bool Wildcard::matches(const QString &text) const
{
    if (m_literals.size() == 1)
        return text == m_literals.first();
    if (!text.startsWith(m_literals.first()))
        return false;
    qsizetype position = m_literals.first().size();
    for (qsizetype index = 1; index < m_literals.size() - 1; ++index) {
        position = text.indexOf(m_literals[index], position);
        if (position < 0)
            return false;
        position += m_literals[index].size();
    }
    return QStringView(text).mid(position).endsWith(m_literals.last());
}

bool Wildcard::mayMatchAfter(const QString &start) const
{
    return m_literals.first().startsWith(start) ||
           (m_literals.size() > 1 && start.startsWith(m_literals.first()));
}

QString joinedWords(const ShellCommand &words)
{
    QStringList texts;
    for (const ShellWord &word : words)
        texts << word.text;
    return texts.join(wordBreak);
}

bool namesTool(const QString &pattern, const QString &tool)
{
    const Wildcard wildcard(pattern.toLower());
    return wildcard.matches(tool.toLower()) || wildcard.matches(wireName(tool).toLower());
}

Result<Rule> Rule::parse(const QString &text)
{
    const auto refuse = [&](const QString &why) {
        return fail(QString("The rule \"%1\" %2").arg(text.left(200), why), Error::Kind::Usage);
    };
    if (text.size() > maxRuleLength)
        return refuse("is longer than 4096 characters. Shorten it with a *.");

    Rule rule{text.trimmed()};
    const qsizetype bracket = rule.text.indexOf('(');
    rule.tool = rule.text.left(bracket).trimmed();
    const bool isName = !rule.tool.isEmpty() && std::ranges::all_of(rule.tool, [](QChar character) {
        return character.isLetterOrNumber() || QLatin1String("_-.*").contains(character);
    });
    if (!isName || (bracket >= 0 && !rule.text.endsWith(')')))
        return refuse("must be a tool's name, then perhaps a pattern in brackets: Write, Edit(src/**), "
                      "Bash(git status *).");
    if (bracket < 0)
        return rule;

    rule.pattern = rule.text.sliced(bracket + 1).chopped(1).trimmed();
    if (rule.pattern->isEmpty())
        return refuse("has an empty pattern. Leave out the brackets to mean every call.");
    const bool isBash = rule.tool.compare("Bash", Qt::CaseInsensitive) == 0;
    if (isBash && rule.pattern == "*")
        rule.pattern.reset();
    else if (isBash && !CommandPattern(*rule.pattern).isOneCommand())
        return refuse("must hold one simple command. Write a rule for each part, and a Write rule for a "
                      "redirection.");
    return rule;
}

std::optional<QString> Rule::domain() const
{
    const QLatin1String label("domain:");
    if (!pattern || !pattern->startsWith(label))
        return std::nullopt;
    return pattern->mid(label.size()).trimmed();
}

bool Rule::namesHost(const QString &host) const
{
    const auto plain = [](const QString &name) { return name.chopped(name.endsWith('.') ? 1 : 0).toLower(); };
    const std::optional<QString> wanted = domain();
    return wanted && !host.isEmpty() && Wildcard(plain(*wanted)).matches(plain(host));
}

CommandPattern::CommandPattern(const QString &pattern)
{
    // A rule copied from a web page may have no-break spaces, and would otherwise never match.
    const ShellParts parts = splitShell(QString(pattern).replace(QChar::Nbsp, ' '));
    m_isOneCommand = parts.complete && parts.commands.size() == 1 && parts.redirects.isEmpty();
    if (!m_isOneCommand)
        return;
    const ShellCommand &words = parts.commands.first();
    m_forms << Wildcard(words);
    if (words.size() > 1 && words.last().text == "*" && !words.last().quoted)
        m_forms << Wildcard(words.first(words.size() - 1));
    // `rm:*` is `rm *`. After a sign, as in `curl https://host/:*`, the same word may go on.
    if (const QString start = pattern.chopped(std::min<qsizetype>(2, pattern.size()));
        pattern.endsWith(":*") && !start.isEmpty()) {
        const bool isMidWord = start.endsWith('/') || start.endsWith('=');
        m_forms += CommandPattern(start + (isMidWord ? "*" : " *")).m_forms;
    }
}

bool CommandPattern::matches(const ShellCommand &command) const
{
    const QString text = joinedWords(command);
    return std::ranges::any_of(m_forms, [&](const Wildcard &form) { return form.matches(text); });
}

bool CommandPattern::mayMatch(const ShellCommand &command) const
{
    const auto unknown = std::ranges::find_if(command, &ShellWord::expands);
    if (unknown == command.end())
        return false;
    // Up to its first expansion the word is known.
    ShellCommand known(command.begin(), unknown + 1);
    const auto expansion = std::ranges::find_if(
        unknown->text, [](QChar character) { return QLatin1String("$`{<>\\").contains(character); });
    known.last().text.truncate(expansion - unknown->text.begin());
    const QString start = joinedWords(known);
    return std::ranges::any_of(m_forms, [&](const Wildcard &form) { return form.mayMatchAfter(start); });
}

} // namespace paddock
