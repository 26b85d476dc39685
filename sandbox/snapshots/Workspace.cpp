#include "sandbox/snapshots/Workspace.h"

#include "sandbox/snapshots/Attempt.h"
#include "sandbox/snapshots/FileTimes.h"

#include <QFile>
#include <fcntl.h>
#include <unistd.h>

namespace paddock::snapshots {

using scan::Step;
using enum Step::Action;

namespace {

constexpr uint64_t cacheVersion = 3;

std::string cacheHead(uint64_t epoch, std::string_view cache)
{
    return scan::Encoder().number(cacheVersion).number(epoch).hash(scan::hashOf(cache)).bytes;
}

class StoreSink : public scan::ScanSink {
public:
    StoreSink(Store &store, const Workspace::Progress &progress, std::string timesFile)
        : m_store(store), m_progress(progress), m_timesFile(std::move(timesFile))
    {
        fetch = std::bind_front(&Store::get, &store);
    }

    void takeTimes(std::string &records) override { noteFileTimes(m_timesFile, std::exchange(records, {})); }

    Hash put(std::string_view bytes) override { return m_store.put(bytes); }

    void progress(uint64_t visited) override
    {
        if (m_progress)
            m_progress(visited);
    }

private:
    Store &m_store;
    const Workspace::Progress &m_progress;
    const std::string m_timesFile;
};

class Stager {
public:
    // With no site, it only removes files.
    Stager(Store &store, scan::Site *site, const Hash &present, const Hash &result)
        : m_store(store), m_site(site), m_present(present), m_result(result)
    {
    }

    std::vector<Step> run()
    {
        stageFolder({}, m_present, m_result, true);
        return std::move(m_steps);
    }

private:
    void stageFolder(const std::string &path, const Hash &present, const Hash &result, bool hasTimes)
    {
        for (const auto &[name, before, after] : differences(m_store, present, result)) {
            if (isKind(before, Kind::LeftOut) && !after && name == scan::pythonCacheName)
                m_steps.push_back({RemoveCache, name});
            if (isKind(before, Kind::LeftOut) || isKind(after, Kind::LeftOut))
                continue;
            const std::string inner = scan::joined(path, name);
            m_limit.step(inner);
            const bool wasFolder = isKind(before, Kind::Folder);
            const bool isFolder = isKind(after, Kind::Folder);
            if (before && !wasFolder) {
                // What is about to be lost must be readable, or the restore could not be undone.
                readContent(m_store, *before, [](std::string_view) { return true; });
                if (!after || isFolder || !m_site)
                    m_steps.push_back({Remove, name});
            }
            if (wasFolder || (isFolder && m_site)) {
                const Entry &folder = isFolder ? *after : *before;
                const bool setsTraits = folder.traits() != before.value_or(Entry()).traits();
                m_steps.push_back({Enter, name});
                stageFolder(inner, folderOf(before), folderOf(after),
                            hasTimes && !scan::isGitName(name) && !scan::isDependencyName(name));
                m_steps.push_back({.action = Leave,
                                   .text = setsTraits ? folder.traits().encoded() : "",
                                   .mode = folder.mode});
                if (!isFolder)
                    m_steps.push_back({Remove, name});
            }
            if (after && !isFolder && m_site)
                m_steps.push_back({.action = Place,
                                   .text = name,
                                   .number = stageContent(*after),
                                   .time = hasTimes && after->kind == Kind::File
                                               ? scan::FileTime::keyOf(inner, after->hash)
                                               : 0});
        }
    }

    // Another name of the same file that is staged already, or stays. Empty when there is none.
    std::string otherNameOf(const Entry &entry)
    {
        const std::string &first = entry.traits().linkedTo;
        if (first.empty())
            return {};
        if (areSame(entryAt(m_store, m_present, first), entry) &&
            areSame(entryAt(m_store, m_result, first), entry))
            return first;
        const auto [staged, isNew] = m_linked.try_emplace({first, entry.hash, entry.mode}, m_staged);
        return isNew ? "" : scan::joined(scan::stagingName, std::to_string(staged->second));
    }

    uint64_t stageContent(const Entry &entry)
    {
        ++m_staged;
        if (entry.kind == Kind::Link) {
            m_site->perform({StageLink, contentOf(m_store, entry), m_staged});
        } else if (const std::string other = otherNameOf(entry); !other.empty()) {
            m_site->perform({StageHardLink, other, m_staged});
        } else {
            m_site->perform({StageFile, entry.traits().encoded(), m_staged});
            readContent(m_store, entry, [this](std::string_view piece) {
                m_site->perform({StageData, std::string(piece)});
                return true;
            });
            m_site->perform({.action = StageEnd, .mode = entry.mode});
        }
        return m_staged;
    }

    Store &m_store;
    scan::Site *m_site;
    const Hash m_present;
    const Hash m_result;
    std::vector<Step> m_steps;
    std::map<std::tuple<std::string, Hash, uint16_t>, uint64_t> m_linked;
    uint64_t m_staged = 0;
    WalkLimit m_limit;
};

// The staging folder goes whatever happens, and the first failure is the one that is reported.
void cleaningUp(scan::Site &site, const std::function<void()> &work)
{
    try {
        work();
    } catch (const Failure &) {
        std::ignore = attempt([&] { site.perform({End}); });
        throw;
    }
}

} // namespace

Workspace::Workspace(std::unique_ptr<scan::Site> site, scan::Rules rules, std::string cacheFile)
    : m_site(std::move(site)), m_rules(std::move(rules)), m_cacheFile(std::move(cacheFile))
{
}

scan::Scanned Workspace::scan(Store &store, const scan::ScanRequest &request, const Progress &progress)
{
    // The epoch stays unset if this throws, since the site may then remember objects that were not stored.
    const uint64_t epoch = store.epoch();
    if (std::exchange(m_epoch, {}) != epoch)
        m_site->reset(m_rules, loadCache(epoch));
    StoreSink sink(store, progress, timesFile());
    scan::Scanned scanned = m_site->scan(request, sink);
    store.commit();
    sink.takeTimes(scanned.times);
    scan::expectWellFormed(store.has(scanned.root));
    m_epoch = epoch;
    m_unsaved += scanned.hashed;
    return scanned;
}

std::string Workspace::loadCache(uint64_t epoch) const
{
    const scan::Descriptor file(open(m_cacheFile.c_str(), O_RDONLY | O_CLOEXEC));
    const off_t size = lseek(*file, 0, SEEK_END);
    const size_t headSize = cacheHead(epoch, {}).size();
    if (std::cmp_less_equal(size, headSize))
        return {};
    std::string cache = scan::readAt(*file, headSize, size - headSize, m_cacheFile);
    if (scan::readAt(*file, 0, headSize, m_cacheFile) != cacheHead(epoch, cache))
        return {};
    return cache;
}

// Written in place and without a sync: a torn cache fails its checksum, and only costs time.
void Workspace::saveCache(uint64_t worthSaving)
{
    if (!m_epoch || m_cacheFile.empty() || m_unsaved <= worthSaving)
        return;
    const std::string cache = m_site->cache();
    QFile file(QString::fromStdString(m_cacheFile));
    if (file.open(QIODevice::WriteOnly, QFile::ReadOwner | QFile::WriteOwner)) {
        file.write(QByteArray::fromStdString(cacheHead(*m_epoch, cache)));
        file.write(cache.data(), static_cast<qint64>(cache.size()));
    }
    m_unsaved = 0;
}

std::vector<Step> Workspace::stage(Store &store, const Hash &present, const Hash &result)
{
    if (present == result)
        return {};
    std::vector<Step> steps;
    cleaningUp(*m_site, [&] {
        m_site->perform({Begin});
        steps = Stager(store, m_site.get(), present, result).run();
        m_site->perform({Sync});
        addFileTimes(timesFile(), store, result, steps);
    });
    return steps;
}

void Workspace::makeRoom(Store &store, const Hash &present, const Hash &result)
{
    std::vector<Step> steps = Stager(store, nullptr, present, result).run();
    steps.insert(steps.begin(), {BeginRemoving});
    commit(steps);
}

void Workspace::learnTimesOf(const Workspace &other)
{
    if (QFile file(QString::fromStdString(other.timesFile())); file.open(QIODevice::ReadOnly))
        noteFileTimes(timesFile(), file.readAll().toStdString());
}

std::string Workspace::timesFile() const
{
    return m_cacheFile.empty() ? "" : m_cacheFile.substr(0, m_cacheFile.rfind('.')) + ".times";
}

void Workspace::commit(const std::vector<Step> &steps)
{
    cleaningUp(*m_site, [&] {
        for (const Step &step : steps)
            m_site->perform(step);
    });
    m_site->perform({End});
}

void Workspace::unlock(Store &store, const Hash &present, const std::string &path, uint16_t mode)
{
    std::vector<Step> steps{{Begin}};
    std::vector<Step> leaving;
    size_t start = 0;
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', start)) {
        steps.push_back({Enter, path.substr(start, slash - start)});
        leaving.push_back({.action = Leave, .mode = entryAt(store, present, path.substr(0, slash))->mode});
        start = slash + 1;
    }
    steps.push_back({.action = SetMode, .text = path.substr(start), .mode = mode});
    steps.insert(steps.end(), leaving.rbegin(), leaving.rend());
    commit(steps);
}

} // namespace paddock::snapshots
