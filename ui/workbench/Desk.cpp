#include "ui/workbench/Desk.h"

#include "base/Log.h"
#include "base/System.h"
#include "ui/workbench/Workbench.h"
#include <QCryptographicHash>

#include <QFile>

namespace paddock {

namespace {

constexpr auto imagesSuffix = ".images";

} // namespace

Desk::Desk(Workbench &workbench) : m_workbench(workbench)
{
    m_writer.setMaxThreadCount(1); // so that the newest version is written last
    m_saveSoon.setSingleShot(true);
    m_saveSoon.setInterval(std::chrono::milliseconds(500));
    m_saveSoon.callOnTimeout(this, &Desk::save);

    const auto markSeen = [this] {
        if (const qint64 head = m_workbench.currentThread().head; head != current().seen)
            changeCurrent([head](DeskNotes &notes) { notes.seen = head; });
    };
    connect(&workbench, &Workbench::threadOpened, this, markSeen);
    connect(&workbench, &Workbench::eventAdded, this, [this, markSeen](const Event &event) {
        if (event.parent == 0)
            takeFromFolder();
        markSeen();
    });
    connect(&workbench, &Workbench::threadOpened, this, &Desk::reviewChanged);
    connect(workbench.core().notifier(), &Notifier::queueChanged, this,
            [this](const QString &id, const QStringList &prompts) {
                const QList<Thread> threads = QList{m_workbench.currentThread()} + m_workbench.threads();
                if (const auto thread = std::ranges::find(threads, id, &Thread::id); thread != threads.end())
                    change(*thread, [&](DeskNotes &notes) { notes.queued = prompts; });
            });
}

Desk::~Desk()
{
    save();
    m_writer.waitForDone();
}

QString Desk::fileOf(const Thread &thread) const
{
    const Paths &paths = m_workbench.paths();
    if (thread.head != 0)
        return paths.logs(thread.conversation) + '/' + thread.id + ".json";
    const QString folder =
        thread.settings.origin.isEmpty() ? thread.settings.workspace : thread.settings.origin;
    return paths.data + "/drafts/" +
           QCryptographicHash::hash(folder.toUtf8(), QCryptographicHash::Sha256).toHex().left(32) + ".json";
}

void Desk::takeFromFolder()
{
    Thread unlisted = m_workbench.currentThread();
    unlisted.head = 0;
    DeskNotes taken;
    change(unlisted, [&](DeskNotes &notes) { std::swap(notes, taken); });
    changeCurrent([&](DeskNotes &notes) { notes = taken; });
}

DeskNotes &Desk::load(const Thread &thread)
{
    const QString file = fileOf(thread);
    if (!m_notes.contains(file)) {
        auto notes = fromJson<DeskNotes>(loadFile(file).and_then(parseJson).value_or(QJsonValue()));
        QStringList unsent = std::exchange(notes.queued, {}) + QStringList(notes.draft);
        unsent.removeAll(QString());
        notes.draft = unsent.join("\n\n");
        notes.images =
            fromJson<QList<Image>>(loadFile(file + imagesSuffix).and_then(parseJson).value_or(QJsonValue()));
        m_notes.insert(file, notes);
    }
    return m_notes[file];
}

DeskNotes Desk::current()
{
    return load(m_workbench.currentThread());
}

void Desk::change(const Thread &thread, const Change &change)
{
    DeskNotes &notes = load(thread);
    const DeskNotes before = notes;
    change(notes);
    m_unsaved.insert(fileOf(thread));
    if (!std::ranges::equal(notes.images, before.images, &QByteArray::isSharedWith, &Image::bytes,
                            &Image::bytes))
        m_unsavedImages.insert(fileOf(thread));
    if (!m_saveSoon.isActive())
        m_saveSoon.start();
    if (notes.comments != before.comments || notes.reviewed != before.reviewed)
        emit reviewChanged();
}

void Desk::changeCurrent(const Change &change)
{
    this->change(m_workbench.currentThread(), change);
}

void Desk::save()
{
    for (const QString &file : std::exchange(m_unsaved, {}))
        m_writer.start([file, notes = m_notes.value(file)] {
            logFailure(logEngine(), saveFile(file, jsonText(toJson(notes))));
        });
    for (const QString &file : std::exchange(m_unsavedImages, {}))
        m_writer.start([path = file + imagesSuffix, images = m_notes.value(file).images] {
            if (images.isEmpty())
                QFile::remove(path);
            else
                logFailure(logEngine(), saveFile(path, jsonText(toJsonValue(images))));
        });
}

} // namespace paddock
