#include "sandbox/snapshots/scan/LocalSite.h"

#include "sandbox/snapshots/scan/FolderCopy.h"
#include "sandbox/snapshots/scan/FolderWriter.h"
#include "sandbox/snapshots/scan/Scanner.h"

#include <unistd.h>

namespace paddock::scan {

namespace {

class LocalSite : public Site {
public:
    explicit LocalSite(const std::string &path) : m_path(path), m_writer(path) {}

    void reset(const Rules &rules, std::string_view cache) override
    {
        m_scanner.emplace(m_path, rules, cache);
    }
    Scanned scan(const ScanRequest &request, ScanSink &sink) override
    {
        return scanner().scan(request, sink);
    }
    std::string cache() override { return scanner().cache(); }
    void perform(const Step &step) override { m_writer.perform(step); }
    std::vector<std::string> copyFrom(const std::string &source, const Rules &rules) override
    {
        if (!layout::isFolder(source))
            return {};
        std::vector<std::string> missing = copyFolder(source, m_path, rules);
        if (syncfs(*openFolder(m_path)) != 0)
            throwSystemError("write", m_path);
        return missing;
    }

private:
    Scanner &scanner()
    {
        expectWellFormed(m_scanner.has_value());
        return *m_scanner;
    }

    std::string m_path;
    std::optional<Scanner> m_scanner;
    FolderWriter m_writer;
};

} // namespace

std::unique_ptr<Site> localSite(const std::string &path)
{
    return std::make_unique<LocalSite>(path);
}

} // namespace paddock::scan
