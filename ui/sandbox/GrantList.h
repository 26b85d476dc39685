#pragma once

#include <QFrame>
#include <functional>

class QHBoxLayout;
class QLabel;
class QVBoxLayout;

namespace paddock {

struct GrantRow {
    QString name;
    QString detail;
    bool granted = true;
    std::function<void()> toggle; // absent for what cannot be revoked
    QString revoking = "Revoke";
};

// A titled card of things that a sandbox has or may be given, each with a Grant or Revoke button.
class GrantList : public QFrame {
public:
    GrantList(const QString &objectName, const QString &title, const QString &hint);

    void setRows(const QList<GrantRow> &rows, const QString &whenEmpty = {});
    QHBoxLayout *footer() const { return m_footer; }

private:
    QWidget *makeRow(qsizetype index);

    QList<GrantRow> m_rows;
    QVBoxLayout *m_rowLayout;
    QLabel *m_empty;
    QHBoxLayout *m_footer;
};

} // namespace paddock
