#include "core/text/secrets/Findings.h"

#include "base/Json.h"
#include "core/text/Text.h"
#include "core/text/TextFile.h"
#include "core/text/secrets/Likeness.h"
#include "core/text/secrets/Shapes.h"

#include <QRegularExpression>
#include <QUuid>

namespace paddock::secrets {

using layout::SecretFile;

namespace {

constexpr qsizetype valuePiece = 12;
// Longer than what a private key shares with every certificate.
constexpr qsizetype keyPiece = 24;
constexpr qsizetype shortestLine = 8;

QRegularExpression expression(const char *pattern)
{
    return QRegularExpression(pattern, QRegularExpression::MultilineOption);
}

// Latin-1 keeps each byte as one character, whatever the encoding.
auto matchesIn(const QByteArray &text, const QRegularExpression &pattern)
{
    return pattern.globalMatch(QString::fromLatin1(text));
}

QByteArray part(const QRegularExpressionMatch &match, int group)
{
    return match.captured(group).toLatin1();
}

QByteArray inJson(const QByteArray &text)
{
    return jsonText(QString::fromUtf8(text)).sliced(1).chopped(1);
}

// The letters that do not depend on what stands around it, for each of the three places where it can start.
QByteArrayList inBase64(const QByteArray &value)
{
    QByteArrayList forms;
    for (qsizetype skipped = 0; skipped < 3 && value.size() >= shortestLine; ++skipped)
        forms.append(QByteArray(QByteArray(skipped, 0) + value)
                         .toBase64()
                         .first((skipped + value.size()) * 4 / 3)
                         .sliced((skipped * 4 + 2) / 3));
    return forms;
}

QByteArray unescaped(QByteArray quoted)
{
    for (qsizetype at = 0; (at = quoted.indexOf('\\', at)) >= 0 && at + 1 < quoted.size(); ++at) {
        if (const qsizetype known = QByteArrayView("nr\"\\$/").indexOf(quoted[at + 1]); known >= 0)
            quoted.replace(at, 2, QByteArrayView("\n\r\"\\$/").sliced(known, 1));
    }
    return quoted;
}

// Paths, URLs and host names hold no secret as a whole.
bool isLocation(const QByteArray &value)
{
    static const auto location = expression(
        R"(\A(?:[\w+.:-]+://|[.~]{0,2}/[a-z._-]+(?:/|\z)|[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,6}(?::\d+)?\z)"
        R"(|(?:[\w.-]+/)*[\w-]+\.[a-z]{2,4}\d{0,2}\z|(?:[a-z_]+\.){2,}[A-Za-z_]+\z))");
    return location.match(QString::fromLatin1(value)).hasMatch();
}

bool hasVendorPrefix(const QByteArray &value)
{
    static const auto prefixed = expression(
        R"(\A(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|whsec_|A[KS]IA|AIza)\S{12,}\z)");
    return prefixed.match(QString::fromLatin1(value)).hasMatch();
}

// Where a program prints a password under a name of its own.
const QByteArrayList &passwordLeads()
{
    static const QByteArrayList leads{"assword=",    "assword: ", "assword\": \"",
                                      "assword': '", "ASSWORD=",  "ASSWORD: "};
    return leads;
}

class Reader {
public:
    QList<Finding> findings() const
    {
        QList<Finding> all = m_keyLines;
        for (const auto &[leads, value, mayStandAlone] : m_values) {
            Finding &finding = all.emplace_back(Finding{value});
            // A password that is also the database's name, say, is a word of the project.
            if (mayStandAlone && isDistinctive(value) &&
                (looksRandom(value) || !m_openValues.contains(value))) {
                finding.needles = {
                    {.text = value, .pieceSize = valuePiece}, {inJson(value)}, {value.toPercentEncoding()}};
                for (const QByteArray &encoded : inBase64(value))
                    finding.needles.push_back({.text = encoded, .pieceSize = valuePiece});
                continue;
            }
            for (const QByteArray &lead : leads + passwordLeads())
                finding.needles.push_back({lead + value, lead.size(), true});
        }
        return all;
    }

    void read(SecretFile kind, const QByteArray &text)
    {
        readShapes(text);
        if (kind == SecretFile::Settings || kind == SecretFile::Example) {
            readAssignments(text);
        } else if (kind == SecretFile::Netrc) {
            static const auto password = expression(R"re((\bpassword\s+"?)((?<=")[^"\r\n]+|[^\s"]+))re");
            readPasswords(text, password);
        } else if (kind == SecretFile::Pgpass) {
            static const auto password = expression(R"(^((?:[^:#\r\n]*:){4})([^\r\n]+))");
            readPasswords(text, password);
        } else if (kind == SecretFile::GitConfig && text.toLower().contains("authorization:")) {
            static const auto header = expression(R"re((?i)(authorization: *\w+ +)([^\s"]+))re");
            readPasswords(text, header);
        } else if (const QByteArray token = text.trimmed(); kind == SecretFile::Key && !token.contains(' ') &&
                                                            !token.contains('\n') && looksRandom(token)) {
            add({}, token);
        }
    }

private:
    struct Value {
        QByteArrayList leads; // one that could be any word is blanked only after these
        QByteArray text;
        bool mayStandAlone = true;
    };

    void add(const QByteArrayList &leads, const QByteArray &value, bool mayStandAlone = true)
    {
        if (!isPlaceholder(value))
            m_values.push_back({leads, value, mayStandAlone});
    }

    void readShapes(const QByteArray &text)
    {
        const auto textOf = [&](qsizetype begin, qsizetype end) { return text.sliced(begin, end - begin); };
        Sightings urls;
        findUrlPasswords(text, urls);
        for (const auto &[from, span] : std::as_const(urls.list)) {
            m_openValues.insert(textOf(from, span.begin).mid(3).split(':').first()); // the user's name
            add({textOf(from, span.begin)}, textOf(span.begin, span.end));
            add({}, QByteArray::fromPercentEncoding(textOf(span.begin, span.end)));
        }
        Sightings keys;
        findKeyLines(text, keys);
        for (const auto &[from, span] : std::as_const(keys.list)) {
            const QByteArray line = textOf(span.begin, span.end);
            m_keyLines.append({line});
            if (line.size() >= shortestLine)
                m_keyLines.last().needles = {{.text = line, .pieceSize = keyPiece}};
        }
    }

    void readPasswords(const QByteArray &text, const QRegularExpression &leadAndValue)
    {
        for (const QRegularExpressionMatch &match : matchesIn(text, leadAndValue))
            add({part(match, 1)}, part(match, 2));
    }

    // The syntax of .env, which also covers INI, TOML and most of YAML, and then that of JSON.
    void readAssignments(const QByteArray &text)
    {
        static const auto line = expression(
            R"re(^[ \t]*(#+[ \t]*)?(?:export[ \t]+|-[ \t]+)?(?://\S*:)?(([\w.-]+)[ \t]*(?:=|:(?=[ \t]))[ \t]*))re"
            R"re((?:("(?:\\[\s\S]|[^"\\])*+"|'[^']*+'|`[^`]*+`)(?=[ \t;,]*(?:#|\r?$))|([^\r\n]*)))re");
        static const auto comment = expression(R"([ \t]+#.*|^#.*)");
        static const auto member = expression(R"re(("([\w.-]+)"\s*:\s*)("(?:\\.|[^"\\\n])*+"))re");
        for (const QRegularExpressionMatch &match : matchesIn(text, line)) {
            const QByteArray bare = match.captured(5).remove(comment).toLatin1().trimmed();
            const bool isProse =
                match.hasCaptured(1) && (bare.contains(' ') || !part(match, 2).contains('='));
            if (match.hasCaptured(4))
                readQuoted(part(match, 3), part(match, 2), part(match, 4));
            else if (!isProse)
                readValue(part(match, 3), part(match, 2), bare);
        }
        // In YAML, a block or a list beneath its name.
        static const auto beneath = expression(
            R"(^([ \t]*)([\w.-]+):[ \t]*(?:[|>][+-]?)?((?:\n+\1(?:[ \t]+|(?=- ))(?![\w.-]+:\s|#)\S.*)++))");
        static const auto decoration = expression(R"(^[ \t]*(?:- )?["']?|["']?[ \t]*$)");
        for (const QRegularExpressionMatch &match : matchesIn(text, beneath)) {
            for (const QString &value : match.captured(3).remove(decoration).split('\n'))
                readValue(part(match, 2), "- ", value.toLatin1());
        }
        for (const QRegularExpressionMatch &match : matchesIn(text, member))
            readQuoted(part(match, 2), part(match, 1), part(match, 3));
    }

    void readQuoted(const QByteArray &name, const QByteArray &lead, const QByteArray &quoted)
    {
        const QByteArray written = quoted.sliced(1).chopped(1);
        const QByteArray meant = quoted.startsWith('"') ? unescaped(written) : written;
        if (meant.contains("-----BEGIN "))
            return; // a private key is known by its shape, and a certificate is public
        QByteArrayList lines = written.split('\n');
        if (meant != written)
            lines += meant.split('\n');
        for (const QByteArray &line : std::as_const(lines)) {
            const bool isJson = line.contains("\":");
            if (!isJson)
                readValue(name, lead + quoted.front(), line.trimmed());
        }
    }

    void readValue(const QByteArray &name, const QByteArray &lead, const QByteArray &value)
    {
        const NameHint hint = hintOf(name);
        if (hint == NameHint::Public || value.isEmpty())
            return;
        // As programs print their environment, too.
        const QByteArrayList leads{lead,         name + '=',     name + "=\"",   name + "='",
                                   name + " = ", name + " = \"", name + ": ",    name + ": \"",
                                   name + ": '", name + "': '",  name + "\": \""};
        const bool isGenerated = !generatedParts(value).isEmpty() || hasVendorPrefix(value);
        const bool isSmallNumber = value.size() <= 5 && value.toInt() > 0;
        const bool isUrl = value.contains("://");
        if (readLogin(value) || isUrl || (hint == NameHint::None && value.contains(';'))) {
            readParameters(value);
        } else if (hint == NameHint::Secret) {
            add(leads, value, isGenerated || !isLocation(value));
        } else if (isLocation(value) || isSmallNumber) {
            return;
        } else if (hint == NameHint::Perhaps) {
            constexpr qsizetype longerThanNames = 20;
            const bool hasDigit =
                std::ranges::any_of(value, [](char byte) { return QChar::isDigit(uchar(byte)); });
            if (hasDigit || isGenerated || value.size() >= longerThanNames)
                add(leads, value);
        } else if (isGenerated && !value.contains(' ') && QUuid::fromString(QLatin1String(value)).isNull()) {
            add(leads, value);
        } else {
            m_openValues.insert(value);
            if (value.contains(' '))
                readParameters(value);
        }
    }

    // Of a URL or a DSN. People leave a password unescaped, which only a whole value makes plain.
    bool readLogin(const QByteArray &value)
    {
        static const auto login = expression(
            R"(\A(?|(?:[\w+:.-]+(://[\w.%-]*:))(?!\d+[/?#]|//)(\S+)@(?!sha\d+:)|([\w.-]+:)(\S+)@(?:tcp|unix)?[(/]|(\w+/)(\S+)@[\w.-]+:\d+[/:]))");
        const auto match = login.match(QString::fromLatin1(value));
        if (match.hasMatch())
            add({part(match, 1)}, part(match, 2));
        return match.hasMatch();
    }

    // Of a URL, a connection string or a command line.
    void readParameters(const QByteArray &value)
    {
        static const auto parameter = expression(R"((?:^|[;&? ])(([\w-]+)=)([^;&\s]+))");
        for (const QRegularExpressionMatch &match : matchesIn(value, parameter)) {
            if (hintOf(part(match, 2)) == NameHint::Secret || !generatedParts(part(match, 3)).isEmpty())
                add({part(match, 1)}, part(match, 3));
        }
        // A web hook's token is in its path.
        const qsizetype scheme = value.indexOf("://");
        const qsizetype path = scheme < 0 ? 0 : value.indexOf('/', scheme + 3);
        for (const QByteArray &token : path < 0 ? QByteArrayList() : generatedParts(value.sliced(path)))
            add({}, token);
    }

    std::vector<Value> m_values;
    QSet<QByteArray> m_openValues;
    QList<Finding> m_keyLines;
};

// As Read shows it, and as a program prints it.
QByteArrayList textsOf(const QByteArray &file)
{
    if (isBinary(file))
        return {};
    auto [text, isValid] = decodeText(file);
    QByteArrayList texts{text.replace('\r', '\n').toUtf8()};
    if (!isValid)
        texts.append(file);
    return texts;
}

bool couldBeAnywhere(const QByteArray &line)
{
    constexpr qsizetype shortestCode = 40;
    static const auto code = expression(
        R"([;{}()\[\]:>]$|[})\]],$|^(?:import|from|use|package|return|export|#include|#!|#pragma|-----|//|/?\*))");
    const qsizetype wordBytes =
        std::ranges::count_if(line, [](char byte) { return isWordByte(byte) || uchar(byte) > 127; });
    if (wordBytes < shortestLine || (!line.contains(' ') && !isDistinctive(line)) || line.startsWith("-----"))
        return true;
    static const auto setting = expression(R"re(^[\w.-]+ ?[=:] ?["']?([\w.]*)["']?$)re");
    if (const auto match = setting.match(QString::fromLatin1(line)); match.hasMatch()) {
        const QByteArray value = part(match, 1);
        return isPlaceholder(value) || value == "localhost" || (value.size() <= 5 && value.toInt() > 0);
    }
    return line.size() < shortestCode && code.match(QString::fromLatin1(line)).hasMatch();
}

} // namespace

QList<Finding> secretsIn(SecretFile kind, const QByteArray &file)
{
    Reader reader;
    for (const QByteArray &text : textsOf(file))
        reader.read(kind, text);
    return reader.findings();
}

QList<Finding> linesOf(const QByteArray &file)
{
    QList<Finding> findings;
    for (const QByteArray &text : textsOf(file)) {
        const QByteArrayList lines = text.trimmed().split('\n');
        for (const QByteArray &padded : lines) {
            const QByteArray line = padded.trimmed();
            const bool isWholeWord = lines.size() == 1 && line.size() >= shortestLine &&
                                     std::ranges::all_of(line, isWordByte) && !isPlaceholder(line);
            if (isWholeWord || !couldBeAnywhere(line))
                findings.append(
                    {line, {{.text = line, .endsWord = true}, {.text = inJson(line), .endsWord = true}}});
        }
    }
    return findings;
}

} // namespace paddock::secrets
