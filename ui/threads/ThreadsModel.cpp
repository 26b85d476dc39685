#include "ui/threads/ThreadsModel.h"

#include "core/thread/Folders.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/TwoLineDelegate.h"
#include "ui/theme/Widgets.h"

namespace paddock {

namespace {

StatusLook threadLook(const Thread &thread, const TaskFacts &facts)
{
    switch (facts.waits ? ThreadStatus::Paused : thread.status) {
    case ThreadStatus::Running:
        return statusLook(CallStatus::Running);
    case ThreadStatus::Paused:
        return statusLook(CallStatus::Waiting);
    case ThreadStatus::Failed:
        return statusLook(CallStatus::Failed);
    case ThreadStatus::Stopped:
        return {"Stopped", "cancelled"};
    case ThreadStatus::Idle:
        break;
    }
    if (thread.settings.workspace.isEmpty())
        return {"Imported", "import"};
    if (!thread.settings.helps.isEmpty())
        return {"Helper", "search"};
    if (facts.isUnread)
        return {"New", "dot", Color::Accent};
    if (facts.size.isUnapplied)
        return {{}, "merge", Color::Model};
    return {{},
            !thread.settings.origin.isEmpty() && thread.parent.isEmpty() ? "copy"
            : thread.parent.isEmpty()                                    ? "chat"
                                                                         : "fork"};
}

QString projectOf(const Thread &thread)
{
    const Settings &settings = thread.settings;
    if (!settings.scope.isEmpty() && settings.origin.isEmpty())
        return "Managed workspaces";
    return settings.workspace.isEmpty() ? "Imported" : projectFolder(settings);
}

void describeThread(QStandardItem *item, const Thread &thread, const TaskFacts &facts)
{
    const StatusLook look = threadLook(thread, facts);
    const TaskSize &size = facts.size;
    QStringList parts{look.word,
                      size.added + size.removed > 0 ? lineCounts(size.added, size.removed)
                      : size.files > 0              ? countOf(size.files, "file")
                                                    : QString(),
                      size.isUnapplied                   ? "not applied"
                      : thread.settings.origin.isEmpty() ? ""
                                                         : "copy"};
    parts.removeAll(QString());
    const QString subtitle = parts.join(" · ");
    item->setData(formatAge(thread.updatedAt), TwoLineDelegate::TrailingRole);
    item->setData(facts.isUnread, TwoLineDelegate::StrongRole);
    if (item->text() == threadTitle(thread) && item->data(TwoLineDelegate::SubtitleRole) == subtitle)
        return;
    item->setText(threadTitle(thread));
    item->setData(subtitle, TwoLineDelegate::SubtitleRole);
    item->setIcon(Theme::icon(look.icon, look.color));
    item->setToolTip(plainToolTip(threadTitle(thread) + '\n' + projectOf(thread) + '\n' + subtitle));
    item->setAccessibleDescription(subtitle);
}

QStandardItem *rowFor(const QString &id)
{
    auto *item = new QStandardItem;
    item->setEditable(false);
    item->setData(id, ThreadsModel::ThreadRole);
    return item;
}

// Makes the rows those of these ids, in their order.
void arrange(QStandardItem *parent, const QStringList &ids)
{
    const auto idAt = [parent](int row) {
        return parent->child(row)->data(ThreadsModel::ThreadRole).toString();
    };
    // First, or each row below a deleted one would be moved past it.
    const QSet<QString> listed(ids.begin(), ids.end());
    for (int row = parent->rowCount() - 1; row >= 0; --row) {
        if (!listed.contains(idAt(row)))
            parent->removeRow(row);
    }
    for (int row = 0; row < ids.size(); ++row) {
        int found = row;
        while (found < parent->rowCount() && idAt(found) != ids[row])
            ++found;
        if (found == parent->rowCount())
            parent->insertRow(row, rowFor(ids[row]));
        else if (found != row)
            parent->insertRow(row, parent->takeRow(found));
    }
}

// From a little before the first of the words, so that a narrow row shows it.
QString aroundMatch(const QString &excerpt, const QString &words)
{
    constexpr qsizetype lead = 8;
    qsizetype first = excerpt.size();
    for (const QString &word : words.split(' ', Qt::SkipEmptyParts))
        first = std::min<size_t>(first, excerpt.indexOf(word, 0, Qt::CaseInsensitive));
    if (first == excerpt.size() || first <= lead)
        return excerpt;
    const qsizetype space = excerpt.indexOf(' ', first - lead);
    return "…" + excerpt.mid(space >= 0 && space < first ? space + 1 : first);
}

} // namespace

QString threadTitle(const Thread &thread)
{
    return thread.title.isEmpty() ? "Untitled" : thread.title.simplified();
}

void ThreadsModel::showThreads(const QList<Thread> &threads)
{
    if (std::exchange(m_showsMatches, false))
        setRowCount(0);
    QStringList projects;
    QHash<QString, QString> projectOfConversation;
    QHash<QString, QList<const Thread *>> members;
    for (const Thread &thread : threads) {
        if (thread.id == thread.conversation || !projectOfConversation.contains(thread.conversation))
            projectOfConversation[thread.conversation] = projectOf(thread);
    }
    for (const Thread &thread : threads) {
        projects.append(projectOfConversation[thread.conversation]);
        members[projects.last()].append(&thread);
    }
    projects.removeDuplicates();
    arrange(invisibleRootItem(), projects);
    for (int row = 0; row < projects.size(); ++row) {
        QStandardItem *project = item(row);
        if (project->text().isEmpty()) {
            project->setText(revealHidden(projects[row].section('/', -1)));
            project->setToolTip(plainToolTip(projects[row]));
            project->setIcon(Theme::icon("folder"));
            project->setSelectable(false);
        }
        showProject(project, members[projects[row]]);
    }
}

void ThreadsModel::showProject(QStandardItem *project, const QList<const Thread *> &threads)
{
    QStringList conversations;
    QHash<QString, QList<const Thread *>> members; // the first thread, then its forks
    for (const Thread *thread : threads) {
        QList<const Thread *> &list = members[thread->conversation];
        if (list.isEmpty())
            conversations.append(thread->conversation);
        list.insert(thread->id == thread->conversation ? 0 : list.size(), thread);
    }
    QStringList firsts;
    for (const QString &conversation : std::as_const(conversations))
        firsts.append(members[conversation].first()->id);
    arrange(project, firsts);
    for (int row = 0; row < conversations.size(); ++row) {
        const QList<const Thread *> &list = members[conversations[row]];
        QStandardItem *first = project->child(row);
        QStringList forks;
        for (const Thread *fork : list.mid(1))
            forks.append(fork->id);
        arrange(first, forks);
        for (int index = 0; index < list.size(); ++index)
            describeThread(index == 0 ? first : first->child(index - 1), *list[index], factsOf(*list[index]));
    }
}

void ThreadsModel::showMatches(const QList<Thread> &threads, const QString &words,
                               const QList<SearchHit> &hits)
{
    m_showsMatches = true;
    setRowCount(0);
    QHash<QString, const Thread *> byId;
    const auto add = [this](const Thread &thread) {
        QStandardItem *row = rowFor(thread.id);
        describeThread(row, thread, factsOf(thread));
        appendRow(row);
        return row;
    };
    for (const Thread &thread : threads) {
        byId.insert(thread.id, &thread);
        if (thread.title.contains(words, Qt::CaseInsensitive))
            add(thread);
    }
    for (const SearchHit &hit : hits) {
        if (!byId.contains(hit.thread))
            continue;
        QStandardItem *row = add(*byId.value(hit.thread));
        row->setIcon(Theme::icon("search"));
        row->setData(hit.event, EventRole);
        row->setData(row->text(), TwoLineDelegate::SubtitleRole);
        row->setText(aroundMatch(hit.excerpt.simplified(), words));
        row->setToolTip(plainToolTip(hit.excerpt));
    }
}

QModelIndex ThreadsModel::indexOf(const QString &thread) const
{
    return match(index(0, 0), ThreadRole, thread, 1, Qt::MatchExactly | Qt::MatchRecursive).value(0);
}

} // namespace paddock
