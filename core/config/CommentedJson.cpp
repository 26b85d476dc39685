#include "core/config/CommentedJson.h"

namespace paddock {

namespace {

constexpr int indentStep = 4;

struct Token {
    qsizetype begin = 0;
    qsizetype end = 0;
    char kind = 0; // its first byte; '/' for a comment
};

QList<Token> tokensOf(const QByteArray &text)
{
    QList<Token> tokens;
    const auto past = [&](const char *mark, qsizetype from) {
        const qsizetype found = text.indexOf(mark, from);
        return found < 0 ? text.size() : found + qsizetype(qstrlen(mark));
    };
    const auto isWord = [](char byte) {
        return uchar(byte) > ' ' && !QByteArrayView("{}[],:\"/").contains(byte);
    };
    for (qsizetype at = 0; at < text.size();) {
        Token token{at, at + 1, text[at]};
        if (token.kind == '"') {
            while (token.end < text.size() && text[token.end] != '"')
                token.end += text[token.end] == '\\' ? 2 : 1;
            token.end = std::min(token.end + 1, text.size());
        } else if (text.mid(at, 2) == "//") {
            token.end = past("\n", at);
        } else if (text.mid(at, 2) == "/*" && text.indexOf("*/", at + 2) > 0) {
            token.end = past("*/", at + 2);
        } else if (token.kind == '/') {
            return tokens; // the parser names it
        }
        while (isWord(token.kind) && token.end < text.size() && isWord(text[token.end]))
            ++token.end;
        if (uchar(token.kind) > ' ')
            tokens.append(token);
        at = token.end;
    }
    return tokens;
}

// A value, with its key if it has one.
struct Node {
    qsizetype start = 0; // of its key, or else of the value
    qsizetype begin = 0;
    qsizetype end = 0;
    qsizetype comma = -1;
    QString key;
    std::vector<Node> children;
};

// Makes one change at a time, since each moves all that follows it.
class Editor {
public:
    explicit Editor(QByteArray &text) : m_text(text), m_plain(plainJson(text)), m_tokens(tokensOf(text))
    {
        m_tokens.removeIf([](const Token &token) { return token.kind == '/'; });
    }

    bool changeToward(const Json &wanted) { return change(readNode(), wanted); }

private:
    Json valueAt(qsizetype begin, qsizetype end) const
    {
        return Json::parse(m_plain.sliced(begin, end - begin)).value_or(Json());
    }

    Node readNode()
    {
        Node node{m_tokens[m_next].begin};
        if (m_tokens.value(m_next + 1).kind == ':') {
            node.key = valueAt(node.start, m_tokens[m_next].end).toString();
            m_next += 2;
        }
        node.begin = m_tokens[m_next].begin;
        if (const char kind = m_tokens[m_next++].kind; kind == '{' || kind == '[') {
            while (m_tokens[m_next].kind != '}' && m_tokens[m_next].kind != ']')
                node.children.push_back(readNode());
            ++m_next;
        }
        node.end = m_tokens[m_next - 1].end;
        if (m_tokens.value(m_next).kind == ',')
            node.comma = m_tokens[m_next++].begin;
        return node;
    }

    bool change(const Node &node, const Json &wanted)
    {
        const Json present = valueAt(node.begin, node.end);
        if (present.toQt() == wanted.toQt())
            return false;
        if (present.isObject() && wanted.isObject())
            return changeObject(node, present, wanted);
        if (present.isArray() && wanted.isArray())
            return changeList(node, present.items(), wanted.items());
        m_text.replace(node.begin, node.end - node.begin,
                       commentsIn(node.begin, node.end) + written(wanted, indentAt(node.start)));
        return true;
    }

    bool changeObject(const Node &node, const Json &present, const Json &wanted)
    {
        // Of a key that is repeated, the last counts.
        QSet<QString> seen;
        for (auto member = node.children.rbegin(); member != node.children.rend(); ++member) {
            if (!wanted.contains(member->key))
                return remove(node, *member);
            if (!seen.contains(member->key) && change(*member, wanted[member->key]))
                return true;
            seen.insert(member->key);
        }
        for (const auto &[key, value] : wanted.members()) {
            if (!present.contains(key))
                return append(node, Json(key).text() + ": ", value);
        }
        return false;
    }

    bool changeList(const Node &node, const QList<Json> &present, const QList<Json> &wanted)
    {
        const auto [old, fresh] = std::ranges::mismatch(present, wanted, {}, &Json::toQt, &Json::toQt);
        if (old == present.end())
            return append(node, {}, *fresh);
        const Node &item = node.children[old - present.begin()];
        return present.size() > wanted.size() ? remove(node, item) : change(item, *fresh);
    }

    bool append(const Node &node, const QByteArray &label, const Json &value)
    {
        const Node *last = node.children.empty() ? nullptr : &node.children.back();
        const bool isOneLine = last && !m_text.sliced(node.begin, node.end - node.begin).contains('\n');
        const QByteArray outer = indentAt(node.start);
        const QByteArray indent =
            last && !isOneLine ? indentAt(last->start) : outer + QByteArray(indentStep, ' ');
        const qsizetype closer = node.end - 1;
        qsizetype at = closer;
        while (uchar(m_text[at - 1]) <= ' ')
            --at;
        const QByteArray entry = label + written(value, indent) + (last && last->comma >= 0 ? "," : "");
        m_text.replace(at, closer - at,
                       isOneLine ? ' ' + label + value.text() : '\n' + indent + entry + '\n' + outer);
        if (last && last->comma < 0)
            m_text.insert(last->end, ',');
        return true;
    }

    bool remove(const Node &parent, const Node &node)
    {
        const qsizetype end = std::max(node.end, node.comma + 1);
        const QByteArray comments = commentsIn(node.start, end);
        const qsizetype lineStart = m_text.lastIndexOf('\n', node.start);
        const bool fillsLines = comments.isEmpty() && m_text.mid(end, 1) == "\n" &&
                                lineStart + 1 + indentAt(node.start).size() == node.start;
        const qsizetype start = fillsLines ? lineStart : node.start;
        m_text.replace(start, end - start, comments);
        if (node.comma < 0 && parent.children.size() > 1)
            m_text.remove((&node - 1)->comma, 1);
        return true;
    }

    QByteArray indentAt(qsizetype position) const
    {
        const qsizetype start = m_text.lastIndexOf('\n', position) + 1;
        qsizetype end = start;
        while (m_text[end] == ' ' || m_text[end] == '\t')
            ++end;
        return m_text.sliced(start, end - start);
    }

    QByteArray commentsIn(qsizetype begin, qsizetype end) const
    {
        const QByteArray part = m_text.sliced(begin, end - begin);
        QByteArray comments;
        for (const Token &token : tokensOf(part)) {
            if (token.kind == '/')
                comments +=
                    part.sliced(token.begin, token.end - token.begin).trimmed() + '\n' + indentAt(begin);
        }
        return comments;
    }

    static QByteArray written(const Json &value, const QByteArray &indent)
    {
        return value.text(indentStep).replace('\n', QByteArray('\n' + indent));
    }

    QByteArray &m_text;
    const QByteArray m_plain;
    QList<Token> m_tokens;
    qsizetype m_next = 0;
};

} // namespace

QByteArray plainJson(const QByteArray &text)
{
    QByteArray plain = text;
    Token last;
    char beforeLast = 0;
    for (const Token &token : tokensOf(text)) {
        if (token.kind == '/') {
            std::replace_if(
                plain.begin() + token.begin, plain.begin() + token.end,
                [](char byte) { return byte != '\n'; }, ' ');
            continue;
        }
        if (last.kind == ',' && (token.kind == '}' || token.kind == ']') &&
            !QByteArrayView("{[,").contains(beforeLast))
            plain[last.begin] = ' ';
        beforeLast = std::exchange(last, token).kind;
    }
    return plain;
}

QByteArray rewrittenJson(QByteArray text, const Json &wanted)
{
    if (plainJson(text).trimmed().isEmpty())
        text = (text.trimmed() + "\n{}").trimmed() + '\n';
    while (Editor(text).changeToward(wanted)) {
    }
    return text;
}

} // namespace paddock
