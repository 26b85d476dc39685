#pragma once

#include <QString>

namespace paddock::test {

// Sets an environment variable for as long as it lives.
class TemporaryVariable {
public:
    TemporaryVariable(const char *name, const QString &value) : m_name(name), m_before(qgetenv(name))
    {
        qputenv(name, value.toUtf8());
    }
    ~TemporaryVariable() { m_before.isNull() ? qunsetenv(m_name) : qputenv(m_name, m_before); }
    Q_DISABLE_COPY_MOVE(TemporaryVariable)

private:
    const char *m_name;
    QByteArray m_before;
};

} // namespace paddock::test
