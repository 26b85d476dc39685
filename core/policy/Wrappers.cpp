#include "core/policy/Wrappers.h"

#include <QRegularExpression>
#include <set>

namespace paddock {

namespace {

constexpr int maxUnwrapDepth = 8;

class Unwrapper {
public:
    ShellParts result;

    void addText(const QString &text, int depth)
    {
        if (depth > maxUnwrapDepth || !spend(text.size()))
            return giveUp();
        const ShellParts parts = splitShell(text);
        result.redirects << parts.redirects;
        for (const ShellCommand &command : parts.commands)
            addCommand(command, depth);
        if (!parts.complete) {
            giveUp();
            if (depth < maxUnwrapDepth)
                addGuesses(text);
        }
    }

private:
    void giveUp() { result.complete = false; }

    // Wrappers inside wrappers multiply the forms; this bounds the work.
    bool spend(qsizetype cost)
    {
        m_budget -= cost;
        return m_budget > 0;
    }

    // What cannot be parsed is cut at every operator, quoted or not.
    void addGuesses(QString text)
    {
        static const QRegularExpression operators("[;&|()`{}\\n]|\\b(?:then|do|else)\\b");
        static const QRegularExpression quotes(R"(['"\\])");
        for (const QString &piece : text.remove(quotes).split(operators, Qt::SkipEmptyParts)) {
            ShellCommand words;
            for (const QString &word : piece.simplified().split(' ', Qt::SkipEmptyParts))
                words << ShellWord{.text = word, .assigns = word.contains('=')};
            addCommand(words, maxUnwrapDepth);
        }
    }

    // Where the first operand after `start` may be, not knowing which options take a value.
    static QList<qsizetype> operandsAfter(const ShellCommand &words, qsizetype start)
    {
        QList<qsizetype> places;
        bool afterOption = false;
        for (qsizetype index = start + 1; index < words.size(); ++index) {
            const QString &text = words[index].text;
            const bool isOption = text.startsWith('-') || text.startsWith('+');
            if (!isOption)
                places << index;
            if (!isOption && !afterOption && !words[index].assigns)
                break;
            afterOption = isOption;
        }
        return places;
    }

    void addCommand(const ShellCommand &words, int depth)
    {
        result.commands << words;
        std::set<qsizetype> starts{std::ranges::find(words, false, &ShellWord::assigns) - words.begin()};
        for (const qsizetype start : starts) { // grows, only ever by later places
            if (start >= words.size())
                return;
            ShellCommand command = words.mid(start);
            if (command.first().assigns)
                continue;
            if (command.first().expands || command.first().globs || !spend(joinedSize(command)))
                return giveUp();
            result.commands << command;
            command.first().text = command.first().text.section('/', -1);
            result.commands << command;
            for (const qsizetype operand : operandsAfter(command, 0)) {
                if (operand == 1)
                    continue;
                if (!spend(joinedSize(command)))
                    return giveUp();
                result.commands << command.first(1) + command.mid(operand);
            }
            for (const qsizetype inner : innerCommands(command))
                starts.insert(start + inner);
            addScripts(command, depth + 1);
        }
    }

    static qsizetype joinedSize(const ShellCommand &words)
    {
        qsizetype size = 0;
        for (const ShellWord &word : words)
            size += word.text.size() + 16;
        return size;
    }

    static QList<qsizetype> innerCommands(const ShellCommand &command)
    {
        static const QStringList wrappers{"builtin", "busybox", "command", "doas",   "env",     "exec",
                                          "ionice",  "nice",    "nohup",   "setsid", "stdbuf",  "strace",
                                          "sudo",    "time",    "unshare", "xargs",  "parallel"};
        static const QStringList wrappersWithOperand{"chroot", "chrt", "flock", "taskset", "timeout"};
        const QString &program = command.first().text;
        if (program == "command" && command.value(1).text.toLower() == "-v") // only looks the name up
            return {};
        if (wrappers.contains(program))
            return operandsAfter(command, 0);
        QList<qsizetype> places;
        if (wrappersWithOperand.contains(program)) {
            for (const qsizetype operand : operandsAfter(command, 0))
                places << operandsAfter(command, operand);
        }
        for (qsizetype index = 1; program == "find" && index < command.size(); ++index) {
            if (command[index].text.startsWith("-exec") || command[index].text.startsWith("-ok"))
                places << index + 1;
        }
        return places;
    }

    // Arguments that are themselves shell text.
    void addScripts(const ShellCommand &command, int depth)
    {
        static const QStringList shells{"ash", "bash", "dash", "fish", "ksh", "sh", "zsh"};
        static const QStringList takingScripts{"env", "flock", "script", "su"};
        const QString &program = command.first().text;
        const QList<qsizetype> operands = operandsAfter(command, 0);
        const bool isShell = shells.contains(program);

        if (program == "eval" || program == "watch") {
            for (const qsizetype operand : operands)
                addScript(command.mid(operand), depth);
        } else if (program == "trap" && !operands.isEmpty()) {
            addScript({command[operands.first()]}, depth);
        } else if (program == "alias") {
            for (ShellWord word : command.mid(1)) {
                word.text = word.text.section('=', 1);
                addScript({word}, depth);
            }
        } else if (isShell || takingScripts.contains(program) || program == "source" || program == ".") {
            static const QRegularExpression scriptOption("^-[a-zA-Z]*[cS][a-z]*$|^--(command|split-string)$");
            const auto option = std::ranges::find_if(
                command, [](const ShellWord &word) { return scriptOption.match(word.text).hasMatch(); });
            for (const qsizetype operand : operandsAfter(command, option - command.begin()).mid(0, 2))
                addScript({command[operand]}, depth);
            if (option == command.end() && !takingScripts.contains(program) &&
                readsItsScript(command, operands))
                giveUp();
        }
    }

    // `... | sh`, `sh -s`, `source <(...)`
    static bool readsItsScript(const ShellCommand &command, const QList<qsizetype> &operands)
    {
        if (operands.isEmpty())
            return command.size() != 2 || !command[1].text.startsWith("--");
        const QString &script = command[operands.first()].text;
        return command[1].text == "-s" || script.startsWith("<(") || script.startsWith("/dev/") ||
               script.startsWith("/proc/");
    }

    void addScript(const ShellCommand &words, int depth)
    {
        QStringList texts;
        for (const ShellWord &word : words) {
            texts << word.text;
            if (word.expands)
                giveUp();
        }
        addText(texts.join(' '), depth);
    }

    qsizetype m_budget = 8 << 20;
};

} // namespace

ShellParts unwrapShell(const QString &text)
{
    Unwrapper unwrapper;
    unwrapper.addText(text, 0);
    return unwrapper.result;
}

} // namespace paddock
