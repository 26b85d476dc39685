#include "base/System.h"
#include "core/journal/Exchanges.h"
#include "sandbox/lifecycle/Leases.h"
#include "tests/support/sandbox/Check.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

class JournalTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Folder> m_folder;
    std::unique_ptr<Journal> m_journal;

    void reopen() { m_journal = must(Journal::open(m_folder->path("data/paddock.db"))); }
    Database &database() { return m_journal->database(); }

    qint64 say(const QString &thread, const QString &text)
    {
        return must(m_journal->append(thread, Event::of(event::Prompt{text}))).id;
    }

    QStringList texts(const QString &thread)
    {
        QStringList found;
        for (const Event &event : must(m_journal->events(thread)))
            found.append(event.data["text"].toString());
        return found;
    }

    void fork(const QString &id, qint64 head)
    {
        must(m_journal->addThread({.id = id, .conversation = "main", .head = head}));
    }

private slots:
    void init()
    {
        m_journal.reset();
        m_folder = std::make_unique<Folder>();
        reopen();
        must(m_journal->addThread({.id = "main"}));
    }

    void eventsSurviveReopening()
    {
        QVERIFY(must(m_journal->threads()).isEmpty());
        say("main", "  First 😀 line\nsecond");
        say("main", "two");
        reopen();
        QCOMPARE(texts("main"), QStringList({"  First 😀 line\nsecond", "two"}));
        QCOMPARE(must(m_journal->threads()).value(0).title, "First 😀 line");
        QCOMPARE(QFileInfo(m_folder->path("data")).permissions() & (QFile::ReadGroup | QFile::ReadOther),
                 QFile::Permissions());
    }

    void branchesShareHistoryAndOutliveEachOther()
    {
        const qint64 shared = say("main", "shared");
        const qint64 own = say("main", "main only");
        fork("fork", shared);
        const qint64 forked = say("fork", "fork only");
        QCOMPARE(must(m_journal->walk(forked, own, Journal::Detail::Whole, {})), false);

        must(m_journal->deleteThread("main"));
        QCOMPARE(texts("fork"), QStringList({"shared", "fork only"}));
        QCOMPARE(m_journal->event(own).error().kind, Error::Kind::NotFound);
        QVERIFY_CONTAINS(errorOf(m_journal->append("main", Event::of(event::Prompt{"late"}))), "deleted");
    }

    void threadsAreFoundByPrefix()
    {
        fork("mast", 0);
        QCOMPARE(must(m_journal->thread("MAI")).id, "main");
        QVERIFY_CONTAINS(errorOf(m_journal->thread("ma")), "Several");
        for (const char *id : {"", "%", "x' OR 1 --"})
            QCOMPARE(m_journal->thread(id).error().kind, Error::Kind::NotFound);
    }

    void outlinesCutLongTextsBetweenCharacters()
    {
        const QString text = "a" + QString("😀").repeated(5000);
        const qint64 id = say("main", text);
        const Event outline = must(m_journal->events("main", Journal::Detail::Outline)).first();
        QVERIFY(outline.abridged);
        QCOMPARE(outline.data["text"].toString(), text.left(399));
        QCOMPARE(must(m_journal->event(id)).data["text"].toString(), text);
    }

    void pendingInterruptsFollowTheHead()
    {
        const qint64 asked = must(m_journal->append("main", Event::of(event::Interrupt{.id = "i"}))).id;
        QCOMPARE(must(m_journal->thread("main")).status, ThreadStatus::Paused);
        must(m_journal->append("main", Event::of(event::Answer{"i"})));
        QVERIFY(must(m_journal->pendingInterrupts()).isEmpty());
        must(m_journal->moveHead("main", asked));
        QCOMPARE(must(m_journal->pendingInterrupts()).value(0).interrupt.id, "i");
    }

    void requestsComeBackExactAndCostWhatChanged()
    {
        QRandomGenerator random(7);
        const auto noise = [&](int size) {
            QByteArray bytes(size, 0);
            std::ranges::generate(bytes, [&] { return char(random.generate()); });
            return bytes;
        };
        QMap<qint64, Exchange> sent;
        QByteArray messages = noise(100'000);
        for (int step = 0; step < 60; ++step) {
            messages += noise(500);
            // Now and then the start changes too, as when a hook rewrites the tools.
            const Exchange exchange{QByteArray::number(step / 5) + messages + "]}", noise(50)};
            sent.insert(must(m_journal->append("main", Event::of(event::Assistant{}), &exchange)).id,
                        exchange);
            say("main", "between");
            if (step % 20 == 0)
                reopen();
        }
        for (const auto &[id, exchange] : sent.asKeyValueRange()) {
            QCOMPARE(must(m_journal->exchange(id)).request, exchange.request);
            QCOMPARE(must(m_journal->exchange(id)).response, exchange.response);
        }
        ExchangeReader reader(database());
        for (const qint64 id : sent.keys() + QList{sent.firstKey(), sent.lastKey()}) {
            must(reader.read(id));
            QCOMPARE(reader.exchange().request, sent[id].request);
        }
        QCOMPARE_LT(must(database().integer("SELECT sum(length(middle)) FROM exchanges")),
                    messages.size() * 5 / 4);
        QCOMPARE(m_journal->exchange(sent.firstKey() + 1).error().kind, Error::Kind::NotFound);

        must(database().run("UPDATE exchanges SET middle = x'00' WHERE event = ?", {sent.firstKey()}));
        QVERIFY_CONTAINS(errorOf(m_journal->exchange(sent.lastKey())), "damaged");
    }

    void readingTheNextRequestNeedsNoEarlierRow()
    {
        const auto send = [&](const Exchange &exchange) {
            return must(m_journal->append("main", Event::of(event::Assistant{}), &exchange)).id;
        };
        const qint64 first = send({"[one]"});
        const qint64 second = send({"[one,two]"});
        ExchangeReader reader(database());
        must(reader.read(first));
        must(database().run("DELETE FROM exchanges WHERE event = ?", {first}));
        must(reader.read(second));
        QCOMPARE(reader.exchange().request, "[one,two]");
    }

    void oneConversationCannotCrowdOutTheOthersHits()
    {
        const qint64 old = say("main", "parser");
        must(m_journal->addThread({.id = "busy"}));
        say("busy", "parser one");
        say("busy", "parser two");
        const qint64 newest = say("busy", "parser three");
        const QList<SearchHit> hits = must(m_journal->search("parser", 2));
        QCOMPARE(hits.size(), 2);
        QCOMPARE(hits.first().event, newest);
        QCOMPARE(hits.last().event, old);
    }

    void searchFindsWordsAndTakesNoSyntax()
    {
        const qint64 shared = say("main", "The parser drops tokens");
        fork("fork", shared);
        const qint64 own = say("fork", "Rename the café module");
        QCOMPARE(must(m_journal->search("PARS tok")).value(0).event, shared);
        const SearchHit hit = must(m_journal->search("cafe")).value(0);
        QCOMPARE(hit.thread, "fork");
        QCOMPARE(hit.event, own);
        for (const char *words : {"parser OR nothing", "\"", "a:b (", "*", ""})
            QVERIFY(must(m_journal->search(words)).isEmpty());

        must(m_journal->deleteThread("fork"));
        QCOMPARE(must(database().integer("SELECT count(*) FROM search")), 1);
    }

    void aNewerFormatIsRefusedUntouched()
    {
        say("main", "kept");
        must(database().runScript("PRAGMA user_version = 99"));
        m_journal.reset();
        const QByteArray before = m_folder->read("data/paddock.db");
        QVERIFY_CONTAINS(errorOf(Journal::open(m_folder->path("data/paddock.db"))), "newer Paddock");
        QCOMPARE(m_folder->read("data/paddock.db"), before);
    }

    void damageIsNamedAndLeftAlone()
    {
        const qint64 id = say("main", "one");
        must(database().run("UPDATE events SET data = '{' WHERE id = ?", {id}));
        QVERIFY_CONTAINS(errorOf(m_journal->events("main")), "damaged");

        const QByteArray rubbish(8192, 'x');
        m_folder->write("other.db", rubbish);
        QVERIFY_CONTAINS(errorOf(Journal::open(m_folder->path("other.db"))), "damaged");
        QCOMPARE(m_folder->read("other.db"), rubbish);
    }

    void aLeaseHasOneHolder()
    {
        const Lease first = must(acquireLease(database(), "main"));
        QCOMPARE(acquireLease(database(), "main").error().kind, Error::Kind::Busy);
        must(releaseLease(database(), first));
        QCOMPARE(must(acquireLease(database(), "main")).generation, first.generation + 1);
    }

    void anExpiredHolderIsStale()
    {
        const Lease old = must(acquireLease(database(), "main"));
        QCOMPARE_GT(old.expiresAt, now() + 4 * 60'000);
        must(database().run("UPDATE leases SET expires_at = 1"));
        must(renewLease(database(), old));
        QVERIFY(!acquireLease(database(), "main"));

        must(database().run("UPDATE leases SET expires_at = 1"));
        const Lease taken = must(acquireLease(database(), "main"));
        QVERIFY_CONTAINS(errorOf(renewLease(database(), old)), "taken over");
        must(releaseLease(database(), old));
        must(checkLease(database(), taken));
    }

    void aDeadHolderIsTakenOverAtOnce()
    {
        must(acquireLease(database(), "main"));
        must(m_journal->markRunning("main"));
        QCOMPARE(must(m_journal->thread("main")).status, ThreadStatus::Running);
        // This process's id with another start time: the holder died, and its id was reused.
        must(database().run("UPDATE leases SET holder = ?",
                            {thisProcessIdentity().section(' ', 0, 0) + " 1 " + QSysInfo::bootUniqueId()}));
        QCOMPARE(must(m_journal->thread("main")).status, ThreadStatus::Stopped);
        must(acquireLease(database(), "main"));
    }
};

QTEST_GUILESS_MAIN(JournalTest)
#include "JournalTest.moc"
