#pragma once

#include "base/Json.h"

#include <QIODevice>

namespace paddock {

struct Record {
    int line = 0; // 0 within a document
    QJsonObject json;
};

// A file of JSON lines, or one JSON document, which is never in memory whole.
class RecordFile {
public:
    // Is told how far a pass has come, from 0 to 1, and stops it with false.
    using Progress = std::function<bool(double)>;

    explicit RecordFile(QIODevice &file);

    // The document with its top-level lists emptied; an error when the file is not one document.
    const Result<QJsonValue> &frame() const { return m_frame; }
    bool isBlank() const { return m_isBlank; }

    // These choose the records: the items of one of those lists, the whole document, or the lines.
    void chooseList(const QString &key) { m_chosen = m_lists.value(key); }
    void chooseWhole() { m_chosen = {{m_start, m_file.size() - m_start, 1}}; }
    void chooseLines();
    // It passes over what is not an object.
    void forEach(const std::function<void(const Record &)> &visit);
    // Those that the last pass has passed over.
    const QList<int> &damagedLines() const { return m_damaged; }

    Progress progress;

private:
    struct Span {
        qint64 start = 0;
        qint64 size = 0;
        int line = 0;
    };

    QIODevice &m_file;
    qint64 m_start = 0;
    bool m_isBlank = true;
    bool m_hasLines = false;
    Result<QJsonValue> m_frame;
    QHash<QString, QList<Span>> m_lists; // a document that is a list has it under the empty key
    QList<Span> m_chosen;
    QList<int> m_damaged;
};

} // namespace paddock
