#include "core/text/secrets/Likeness.h"

#include <QRegularExpression>

namespace paddock::secrets {

namespace {

enum class Class { Digit, Small, Capital, Other };

constexpr qsizetype shortestGenerated = 12;
constexpr qsizetype shortestDistinctiveWords = 14;
constexpr qsizetype shortestSpelledOut = 9;
constexpr qsizetype shortestDistinctiveMix = 7;

Class classOf(char byte)
{
    if (byte >= '0' && byte <= '9')
        return Class::Digit;
    if (byte >= 'a' && byte <= 'z')
        return Class::Small;
    return byte >= 'A' && byte <= 'Z' ? Class::Capital : Class::Other;
}

bool has(QByteArrayView text, Class wanted)
{
    return std::ranges::any_of(text, [=](char byte) { return classOf(byte) == wanted; });
}

bool isWords(QByteArrayView text)
{
    return std::ranges::all_of(text, [](char byte) {
        return classOf(byte) == Class::Small || classOf(byte) == Class::Capital ||
               QByteArrayView("_-. ").contains(byte);
    });
}

QByteArrayList wordsOf(QByteArrayView text)
{
    QByteArrayList words;
    Class last = Class::Other;
    for (const char byte : text) {
        const Class now = classOf(byte);
        const bool isLetter = now == Class::Small || now == Class::Capital;
        const bool continues = last == Class::Capital || (last == Class::Small && now == Class::Small);
        if (isLetter)
            (continues ? words.last() : words.emplace_back()) += QChar::fromLatin1(byte).toLower().toLatin1();
        last = now;
    }
    return words;
}

bool isAmong(const QByteArray &word, QByteArrayView spacedWords)
{
    return spacedWords.contains(QByteArray(' ' + word + ' '));
}

bool namesSecret(const QByteArray &word)
{
    const auto endings = {"password", "passwd", "passphrase", "secret", "token", "apikey", "secretkey"};
    return isAmong(word, " pwd pw credential credentials secrets passwords authorization ") ||
           (word.endsWith("pass") && !isAmong(word, " bypass compass lowpass highpass multipass ")) ||
           std::ranges::any_of(endings, [&](const char *ending) { return word.endsWith(ending); });
}

} // namespace

bool isWordByte(char byte)
{
    return classOf(byte) != Class::Other || byte == '_';
}

bool looksRandom(QByteArrayView text)
{
    qsizetype changes = 0;
    for (qsizetype at = 1; at < text.size(); ++at) {
        const Class before = classOf(text[at - 1]);
        const Class now = classOf(text[at]);
        changes += before != now && before != Class::Other && now != Class::Other &&
                   !(before == Class::Capital && now == Class::Small);
    }
    // Without digits it takes more, or names in camel case would count.
    return has(text, Class::Digit) ? changes >= 3 : changes >= std::max<qsizetype>(4, text.size() / 5);
}

QByteArrayList generatedParts(const QByteArray &text)
{
    QByteArrayList parts;
    for (qsizetype begin = 0, end = 0; begin < text.size(); begin = ++end) {
        while (end < text.size() && classOf(text[end]) != Class::Other)
            ++end;
        if (const QByteArray run = text.sliced(begin, end - begin);
            run.size() >= shortestGenerated && looksRandom(run))
            parts.append(run);
    }
    return parts;
}

bool isPlaceholder(const QByteArray &value)
{
    static const QRegularExpression standIn(
        R"(^(?:.?|<.*>|\[.*\]|\{.*\}|%\w+%|%s|%\(\w+\)s|\$[A-Z_][A-Z_\d]*|\$[a-z_]+|\$\d|.*\$\{.*\}.*|\$\(.*\))"
        R"(|.*\$\((?:[A-Z_]+|[\w./-]+ .*)\).*)"
        R"(|[A-Za-z_.]+(?:\(.*\)|\[.*\])[;,]?|#\{.*\}|(?:[A-Za-z]+[-_])*[xX*.#_0-]+)$)");
    if (standIn.match(QString::fromLatin1(value)).hasMatch())
        return true;
    if (!isWords(value))
        return false;
    const QByteArrayList words = wordsOf(value);
    return isAmong(words.join(),
                   " true false yes no on off none null nil undefined required optional enabled "
                   "disabled password passwd pass pwd pw secret token key apikey secretkey "
                   "mypassword mysecret test testing dev development production local default "
                   "basic bearer plain login user username admin root guest postgres mysql redis foo bar "
                   "xoauthbasic ") ||
           words.value(0).startsWith("your") || std::ranges::any_of(words, [](const QByteArray &word) {
               return isAmong(word,
                              " your here change changeme changeit changethis replace replaceme example "
                              "placeholder todo tbd dummy sample redacted insert ");
           });
}

bool isDistinctive(QByteArrayView value)
{
    if (looksRandom(value) && value.size() >= shortestDistinctiveMix)
        return true;
    // "supersecret" is no word, while "secret_key" is a name in code.
    const QByteArray text = value.toByteArray().toLower();
    if (value.size() >= shortestSpelledOut && text.contains("secret") && !text.contains('_'))
        return true;
    const bool hasLetters = has(value, Class::Small) || has(value, Class::Capital);
    return value.size() >=
           (isWords(value) || !hasLetters ? shortestDistinctiveWords : shortestDistinctiveMix);
}

bool mayHoldSecret(const QString &text)
{
    if (text.contains("secret", Qt::CaseInsensitive))
        return true;
    qsizetype length = 0;
    bool isPlain = true;
    for (const QChar character : text) {
        length = character.isSpace() ? 0 : length + 1;
        isPlain = length == 0 || (isPlain && (character.isLetter() || u".,'?"_qs.contains(character)));
        if (character == '=' || length >= (isPlain ? shortestDistinctiveWords : shortestDistinctiveMix))
            return true;
    }
    return false;
}

NameHint hintOf(const QByteArray &name)
{
    QByteArrayList words = wordsOf(name);
    while (words.size() > 1 &&
           isAmong(words.last(),
                   " prod production dev development staging stage test qa live local old new ro rw "))
        words.removeLast();
    const QByteArray last = words.value(words.size() - 1);
    if (isAmong(last, " hasher label title message sha commit revision version digest checksum integrity "
                      "host hostname domain region bucket "
                      "model image file path dir "))
        return NameHint::Public;
    const bool isSecretKey = last == "key" && isAmong(words.value(words.size() - 2),
                                                      " api secret private access master encryption "
                                                      "signing license auth app ");
    if (namesSecret(last) || isSecretKey || last == "auth")
        return NameHint::Secret;
    const bool describes = isAmong(last, " url uri endpoint port name user username type id ttl length size "
                                         "expiry expires timeout header algorithm prefix provider method "
                                         "encoding mode backend backends class driver strategy service store "
                                         "scope scopes audience issuer realm ");
    const auto hints = [](const QByteArray &word) {
        return namesSecret(word) || isAmong(word, " key keys tokens auth salt pepper pat signature private ");
    };
    return !describes && std::ranges::any_of(words, hints) ? NameHint::Perhaps : NameHint::None;
}

} // namespace paddock::secrets
