#include "ui/files/Ripgrep.h"

#include "sandbox/client/RipgrepComplaint.h"
#include "ui/files/InSandbox.h"

namespace paddock {
namespace {

constexpr qsizetype maxComplaintBytes = 2000;

struct RipgrepRun {
    RipgrepOutput output;
    QByteArray complaint;
};

Task<Result<RipgrepOutput>> collectRipgrep(Sandbox *sandbox, QStringList options, qsizetype maxBytes,
                                           Cancel unwanted)
{
    const auto run = std::make_shared<RipgrepRun>();
    std::stop_source enough;
    const auto sink = [=](OutputStream stream, const QByteArray &bytes) mutable {
        if (stream == OutputStream::Err)
            run->complaint = (run->complaint + bytes).left(maxComplaintBytes);
        else if (!run->output.truncated)
            run->output.bytes += bytes;
        run->output.truncated = run->output.bytes.size() > maxBytes;
        if (run->output.truncated)
            enough.request_stop();
    };
    const auto process = co_await sandbox->ripgrep(options, ".", sink, enough.get_token());
    if (!process)
        co_return fail(process.error());
    // The GUI thread cancels, and a process may be stopped only from core's.
    std::optional<ProcessEnd> end;
    while (!(end = co_await (*process)->finishedWithin(std::chrono::milliseconds(100)))) {
        if (unwanted.stop_requested())
            co_return cancelled();
    }
    if (end->exitCode > 1 && run->output.bytes.isEmpty() && !hadNothingToSearch(run->complaint) &&
        !(run->complaint + end->explanation.toUtf8()).isEmpty())
        co_return fail((QString::fromUtf8(run->complaint) + end->explanation).trimmed());
    co_return run->output;
}

} // namespace

Task<Result<RipgrepOutput>> ripgrepWorkspace(Workbench &workbench, QStringList options, qsizetype maxBytes,
                                             Cancel cancel)
{
    options << "--hidden" << "--no-require-git" << "--no-messages" << "--glob" << "!.git" << "--glob"
            << "!node_modules";
    return inSandbox(workbench,
                     [=](Sandbox &sandbox) { return collectRipgrep(&sandbox, options, maxBytes, cancel); });
}

} // namespace paddock
