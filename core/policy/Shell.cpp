#include "core/policy/Shell.h"

#include <QScopeGuard>

namespace paddock {

namespace {

constexpr qsizetype maxShellLength = 1 << 20;
constexpr int maxShellDepth = 32;

bool isOneOf(QChar character, const char *set)
{
    return QLatin1String(set).contains(character);
}

bool isNameCharacter(QChar character)
{
    return character == '_' || (character.unicode() < 128 && character.isLetterOrNumber());
}

// Reads the part of bash's grammar that decides what runs. It does not check that keywords pair up.
class ShellSplitter {
public:
    ShellSplitter(QString text, ShellParts &parts, int depth)
        : m_text(std::move(text)), m_parts(parts), m_depth(depth)
    {
    }

    // Reads commands to the end of the text, or past the bracket that closes them.
    void readList(bool bracketed)
    {
        const auto nested = nest();
        int openCases = 0;
        for (skipBlanks(); !atEnd(); skipBlanks()) {
            if (take(")")) {
                if (!bracketed || openCases > 0)
                    giveUp();
                return;
            }
            if (take(";;&") || take(";;") || take(";&")) {
                if (openCases == 0)
                    return giveUp();
                openCases -= readCasePatterns() ? 0 : 1;
            } else if (take("\n")) {
                readHereDocuments();
            } else if (take("((")) {
                readArithmetic('(', ')', 2);
            } else if (take("(")) {
                readList(true);
            } else if (isOneOf(peek(), ";|&") && !at("&>")) {
                ++m_position;
            } else {
                readCommand(openCases);
            }
        }
        if (bracketed || openCases > 0 || !m_hereDocuments.isEmpty())
            giveUp();
    }

private:
    struct HereDocument {
        ShellWord delimiter;
        bool stripsTabs = false;
    };

    bool atEnd() const { return m_position >= m_text.size() || !m_parts.complete; }
    QChar peek(int ahead = 0) const
    {
        return m_position + ahead < m_text.size() ? m_text[m_position + ahead] : QChar();
    }
    bool at(const char *token) const
    {
        return QStringView(m_text).mid(m_position).startsWith(QLatin1String(token));
    }
    bool atWordEnd() const { return atEnd() || (isOneOf(peek(), " \t\n;&|()<>") && !at("<(") && !at(">(")); }
    void giveUp() { m_parts.complete = false; }

    bool take(const char *token)
    {
        const bool found = at(token);
        m_position += found ? qsizetype(qstrlen(token)) : 0;
        return found;
    }

    QScopeGuard<std::function<void()>> nest()
    {
        if (++m_depth > maxShellDepth)
            giveUp();
        return QScopeGuard<std::function<void()>>([this] { --m_depth; });
    }

    void skipBlanks()
    {
        while (take(" ") || take("\t") || take("\\\n")) {
        }
        if (peek() == '#') {
            while (!atEnd() && peek() != '\n')
                ++m_position;
        }
    }

    void skipLines()
    {
        for (skipBlanks(); take("\n"); skipBlanks())
            readHereDocuments();
    }

    void readCommand(int &openCases)
    {
        ShellCommand words;
        bool first = true;
        for (skipBlanks(); !atEnd(); skipBlanks(), first = false) {
            if (readRedirect())
                continue;
            if (atWordEnd())
                break;
            const ShellWord word = readWord();
            if (first && !word.quoted && readAfterKeyword(word.text, openCases))
                return;
            words << word;
        }
        if (take("(")) { // only a function's definition goes on like this, and its body follows
            skipBlanks();
            if (words.size() != 1 || !take(")"))
                giveUp();
        } else if (!words.isEmpty()) {
            m_parts.commands << words;
        }
    }

    bool readAfterKeyword(const QString &word, int &openCases)
    {
        static const QStringList leadingToCommands{"if",    "then", "elif", "else", "fi", "while",
                                                   "until", "do",   "done", "{",    "}",  "!"};
        if (word == "for" || word == "select") {
            readLoopHead();
        } else if (word == "case") {
            nextWord();
            skipLines();
            if (nextWord().text != "in")
                giveUp();
            openCases += readCasePatterns() ? 1 : 0;
        } else if (word == "esac") {
            if (--openCases < 0)
                giveUp();
        } else if (word == "function") {
            nextWord();
        } else if (word == "[[") {
            readCondition();
        } else if (word == "coproc") {
            giveUp();
        } else {
            return leadingToCommands.contains(word);
        }
        return true;
    }

    void readLoopHead()
    {
        skipBlanks();
        if (at("(("))
            return;
        // A loop over PATH and its like changes what the commands inside it mean.
        const QString variable = nextWord().text;
        m_parts.evaluates |= variable != variable.toLower();
        skipLines();
        if (!take("in"))
            return;
        for (skipBlanks(); !atWordEnd(); skipBlanks())
            readWord();
    }

    // False when the case ends here instead.
    bool readCasePatterns()
    {
        skipLines();
        const bool bracketed = take("(");
        if (const ShellWord word = nextWord(); word.text == "esac" && !word.quoted && !bracketed)
            return false;
        for (skipBlanks(); take("|"); skipBlanks())
            nextWord();
        if (!take(")"))
            giveUp();
        return true;
    }

    void readCondition()
    {
        m_parts.evaluates = true;
        for (skipBlanks(); !atEnd() && peek() != ';'; skipBlanks()) {
            if (atWordEnd())
                ++m_position;
            else if (const ShellWord word = readWord(); word.text == "]]" && !word.quoted)
                return;
        }
        giveUp();
    }

    bool readRedirect()
    {
        int digits = 0;
        while (digits < 9 && isOneOf(peek(digits), "0123456789"))
            ++digits;
        if (!at("&>") && (!isOneOf(peek(digits), "<>") || peek(digits + 1) == '('))
            return false;
        m_position += digits;
        if (take("<<<")) {
            nextWord();
        } else if (take("<<")) {
            const bool stripsTabs = take("-");
            m_hereDocuments << HereDocument{nextWord(), stripsTabs};
        } else {
            const bool writes = peek() != '<' || at("<>");
            const bool duplicates = take(">&") || take("<&");
            if (!duplicates && !take("&>>") && !take("&>") && !take(">>") && !take(">|") && !take("<>"))
                ++m_position;
            const ShellWord file = nextWord();
            const bool isDescriptor =
                file.text == "-" || (file.text.size() == 1 && isOneOf(file.text[0], "0123456789"));
            if (!duplicates || !isDescriptor)
                m_parts.redirects << ShellRedirect{file, writes};
        }
        return true;
    }

    void readHereDocuments()
    {
        for (const HereDocument &document : std::exchange(m_hereDocuments, {})) {
            const bool expands = !document.delimiter.quoted;
            QString body;
            for (QString line;;) {
                if (atEnd() || document.delimiter.expands)
                    return giveUp();
                line.clear();
                while (!atEnd() && !take("\n")) {
                    if (expands && take("\\\\"))
                        line += "\\\\";
                    else if (!expands || !take("\\\n"))
                        line += m_text[m_position++];
                }
                while (document.stripsTabs && line.startsWith('\t'))
                    line.remove(0, 1);
                if (line == document.delimiter.text)
                    break;
                body += line + '\n';
            }
            if (ShellWord ignored; expands)
                ShellSplitter(body, m_parts, m_depth).readQuoted(ignored, false);
        }
    }

    ShellWord nextWord()
    {
        skipBlanks();
        if (atWordEnd())
            giveUp();
        return readWord();
    }

    ShellWord readWord()
    {
        ShellWord word;
        bool inBraces = false;
        bool inBrackets = false;
        bool isName = true;
        while (!atWordEnd()) {
            const QChar character = peek();
            if (take("\\\n"))
                continue;
            if (readQuoting(word) || readExpansion(word, false)) {
                isName = false;
                continue;
            }
            if (character == '*')
                word.stars << word.text.size();
            word.globs |= isOneOf(character, "*?") || (inBrackets && character == ']');
            word.expands |= inBraces && (character == ',' || at(".."));
            inBraces |= character == '{';
            inBrackets |= character == '[';
            const bool assigns = isName && !word.text.isEmpty() && character == '=';
            isName &= isNameCharacter(character) || at("+=");
            word.assigns |= assigns;
            word.text += m_text[m_position++];
            if (assigns && take("("))
                readArray(word);
        }
        return word;
    }

    void readArray(ShellWord &word)
    {
        const auto nested = nest();
        word.expands = m_parts.evaluates = true;
        for (skipLines(); !atEnd() && peek() != ')'; skipLines())
            nextWord();
        if (!take(")"))
            giveUp();
    }

    bool readQuoting(ShellWord &word)
    {
        if (take("\\")) {
            word.text += atEnd() ? QChar('\\') : m_text[m_position++];
        } else if (take("\"") || take("$\"")) {
            readQuoted(word, true);
        } else if (const bool escapes = take("$'"); escapes || take("'")) {
            while (!atEnd() && peek() != '\'') {
                // sh ends the quote at \' and bash does not.
                if (escapes && at("\\'"))
                    giveUp();
                if (escapes && take("\\")) {
                    word.expands = true;
                    word.text += '\\';
                }
                if (!atEnd())
                    word.text += m_text[m_position++];
            }
            if (!take("'"))
                giveUp();
        } else {
            return false;
        }
        word.quoted = true;
        return true;
    }

    // The inside of double quotes, or a whole here-document.
    void readQuoted(ShellWord &word, bool untilQuote)
    {
        while (!atEnd()) {
            if (untilQuote && take("\""))
                return;
            if (take("\\\n") || readExpansion(word, true))
                continue;
            if (peek() == '\\' && isOneOf(peek(1), "$`\"\\"))
                ++m_position;
            word.text += m_text[m_position++];
        }
        if (untilQuote)
            giveUp();
    }

    bool readExpansion(ShellWord &word, bool inQuotes)
    {
        const qsizetype start = m_position;
        if (at("$\\\n") || at("$(\\\n")) {
            giveUp(); // the shell joins the lines first, into what may be any expansion
        } else if (take("$((")) {
            readArithmetic('(', ')', 2);
        } else if (take("$[")) {
            readArithmetic('[', ']', 1);
        } else if (take("$(") || (!inQuotes && (take("<(") || take(">(")))) {
            const auto outer = std::exchange(m_hereDocuments, {});
            const qsizetype before = m_parts.commands.size();
            readList(true);
            if (!std::exchange(m_hereDocuments, outer).isEmpty())
                giveUp();
            // $(cat <<'END' … END) is only a way to write a long text.
            if (m_parts.commands.size() == before + 1 && m_parts.commands.last().size() == 1 &&
                m_parts.commands.last().first().text == "cat")
                m_parts.commands.removeLast();
        } else if (take("${")) {
            readParameter(inQuotes);
        } else if (take("`")) {
            readBackticks(inQuotes);
        } else if (peek() == '$' && (isNameCharacter(peek(1)) || isOneOf(peek(1), "@*#?$!-"))) {
            m_position += 2;
        } else {
            return false;
        }
        word.text += QStringView(m_text).mid(start, m_position - start);
        word.expands = true;
        return true;
    }

    void readParameter(bool inQuotes)
    {
        const auto nested = nest();
        if (isOneOf(peek(), " \t\n|")) // bash 5.3 runs these as commands
            return giveUp();
        take("#");
        while (isNameCharacter(peek()))
            ++m_position;
        m_parts.evaluates |= !isOneOf(peek(), "}-+?#%/^,") && !at(":-") && !at(":+") && !at(":?");
        ShellWord ignored;
        while (!atEnd()) {
            if (take("}"))
                return;
            if (inQuotes && peek() == '\'') // whether it quotes here depends on the operator and the shell
                return giveUp();
            if (!readQuoting(ignored) && !readExpansion(ignored, inQuotes))
                ++m_position;
        }
        giveUp();
    }

    void readBackticks(bool inQuotes)
    {
        QString inner;
        while (!atEnd() && peek() != '`') {
            if (peek() == '\\' && isOneOf(peek(1), inQuotes ? "$`\\\"" : "$`\\"))
                ++m_position;
            inner += m_text[m_position++];
        }
        if (!take("`"))
            return giveUp();
        ShellSplitter(inner, m_parts, m_depth).readList(false);
    }

    void readArithmetic(QChar opener, QChar closer, int brackets)
    {
        const auto nested = nest();
        m_parts.evaluates = true;
        ShellWord ignored;
        for (int open = brackets; !atEnd() && !isOneOf(peek(), "'\"\\");) {
            if (readExpansion(ignored, true))
                continue;
            const QChar character = m_text[m_position++];
            open += character == opener ? 1 : character == closer ? -1 : 0;
            if (open >= brackets)
                continue;
            if (brackets == 1 || take(")"))
                return;
            break; // `((a) b)` is two subshells
        }
        giveUp();
    }

    QString m_text;
    ShellParts &m_parts;
    int m_depth;
    qsizetype m_position = 0;
    QList<HereDocument> m_hereDocuments;
};

} // namespace

ShellParts splitShell(const QString &text)
{
    ShellParts parts;
    parts.complete = text.size() <= maxShellLength && !text.contains(QChar());
    ShellSplitter(text, parts, 0).readList(false);
    return parts;
}

QString quoteShellWord(const QString &text)
{
    const auto isPlain = [](QChar character) {
        return character.isLetterOrNumber() || isOneOf(character, "_-+=.,:/@%~^");
    };
    if (!text.isEmpty() && std::ranges::all_of(text, isPlain))
        return text;
    return '\'' + QString(text).replace('\'', R"('\'')") + '\'';
}

} // namespace paddock
