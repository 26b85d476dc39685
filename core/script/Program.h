#pragma once

#include "base/Async.h"
#include "base/Result.h"

#include <QStringList>

namespace paddock {

// TypeScript with its types stripped, and the way back to the lines as they were written.
class Program {
public:
    // An expression whose value is the promise of the script's end.
    static Task<Result<Program>> fromScript(QString source, Cancel cancel);
    // A CommonJS module.
    static Task<Result<Program>> fromModule(QString source, QString file, Cancel cancel);

    const QString &code() const { return m_code; }
    // One "at line" for each frame of a QuickJS stack that lies in this code, evaluated as <number>.
    QString trace(const QString &stack, qsizetype number = 0) const;

private:
    static Task<Result<Program>> compile(QString source, QString file, Cancel cancel);
    QString place(int compiledLine) const;
    QString explainSyntaxError(const QString &report) const;
    bool isScript() const { return m_file.isEmpty(); }

    QString m_file;
    QStringList m_lines;
    QString m_code;
    QByteArray m_mappings;
};

} // namespace paddock
