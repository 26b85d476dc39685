// libFuzzer's entry for each parser that takes untrusted bytes. PADDOCK_FUZZ names the one to run.
#include "core/agents/inside/AcpCall.h"
#include "core/agents/inside/RequestCheck.h"
#include "core/exchange/Import.h"
#include "core/journal/Timeline.h"
#include "core/policy/Wrappers.h"
#include "core/providers/Wire.h"
#include "core/text/Patch.h"
#include "sandbox/protocol/Messages.h"
#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Tree.h"

using namespace paddock;

namespace {

void require(bool holds, const char *property)
{
    if (!holds)
        qFatal("Broken: %s", property);
}

// The input's own bytes choose where it is split.
QByteArrayList piecesOf(const QByteArray &bytes)
{
    QByteArrayList pieces;
    for (qsizetype start = 0; start < bytes.size(); start += pieces.last().size())
        pieces.append(bytes.mid(start, 1 + uchar(bytes[start]) % 13));
    return pieces;
}

template <typename... Messages>
void decodeAs(std::string_view payload)
{
    (wire::decode<Messages>(payload), ...);
}

QByteArray framesOf(const QByteArrayList &pieces, wire::FrameDecoder::Start start)
{
    wire::FrameDecoder decoder(start);
    std::string frames;
    for (const QByteArray &piece : pieces) {
        decoder.feed({piece.data(), size_t(piece.size())});
        while (const auto frame = decoder.next())
            frames += wire::encodeFrame(frame->type, frame->id, frame->payload);
    }
    return QByteArray::fromStdString(frames);
}

void fuzzFrames(const QByteArray &bytes)
{
    using Start = wire::FrameDecoder::Start;
    const QByteArray frames = framesOf({bytes}, Start::AtFrame);
    require(bytes.startsWith(frames), "frames encode back to their bytes");
    require(framesOf(piecesOf(bytes), Start::AtFrame) == frames, "frames do not depend on the split");
    require(framesOf(piecesOf(bytes), Start::AtGreeting) == framesOf({bytes}, Start::AtGreeting),
            "nor does the greeting");
    decodeAs<wire::Failure, wire::Welcome, wire::Hello, wire::Spawn, wire::Ended, wire::Entry, wire::Strings,
             wire::Read::Reply, wire::ReadLines::Reply, wire::Write::Reply, wire::List::Reply>(
        {bytes.data(), size_t(bytes.size())});
}

QJsonObject responseOf(Protocol protocol, const QByteArrayList &pieces)
{
    const auto reader = wireOf(protocol).reader();
    for (const QByteArray &piece : pieces) {
        if (!reader->feed(piece))
            break;
        reader->takeNewText();
    }
    event::Assistant response = reader->finish().response;
    require(response.finish != Finish::Error || response.toolCalls.isEmpty(),
            "a failed response has no calls");
    for (ToolCall &call : response.toolCalls)
        call.id.clear(); // may be made up
    response.native = {};
    return toJson(response);
}

void fuzzStreams(const QByteArray &bytes)
{
    for (const Protocol protocol :
         {Protocol::ChatCompletions, Protocol::AnthropicMessages, Protocol::OpenAiResponses})
        require(responseOf(protocol, {bytes}) == responseOf(protocol, piecesOf(bytes)),
                "a response does not depend on the split");
}

void fuzzShell(const QByteArray &bytes)
{
    const QString text = QString::fromUtf8(bytes).remove(QChar::Null);
    unwrapShell(text);
    const ShellParts quoted = splitShell("echo " + quoteShellWord(text));
    require(quoted.commands.size() == 1 && quoted.redirects.isEmpty() && quoted.commands[0].size() == 2 &&
                quoted.commands[0][1].text == text,
            "quoted text stays one word");
}

void fuzzTrees(const QByteArray &bytes)
{
    try {
        for (const scan::Entry &entry : scan::parsePage({bytes.data(), size_t(bytes.size())}).entries) {
            require(!entry.name.empty() && entry.name != "." && entry.name != ".." &&
                        entry.name.find_first_of(std::string("/\0", 2)) == std::string::npos,
                    "a name stays inside its folder");
        }
    } catch (const scan::Failure &) {
        return; // refusing is right
    }
}

void fuzzImports(const QByteArray &bytes)
{
    Timeline timeline;
    for (const Event &event : readConversation(bytes).value_or(ImportedConversation()).events)
        timeline.add(event.outline());
    require(timeline.pendingInterrupts().isEmpty(), "an import asks nothing");
    for (const Call &call : timeline.calls())
        require(call.result.has_value(), "an import leaves no call to run");
}

void fuzzPatches(const QByteArray &bytes)
{
    const QString text = QString::fromUtf8(bytes);
    for (const patch::Section &section : patch::parse(text).value_or(QList<patch::Section>())) {
        require(!section.path.isEmpty(), "a section names a file");
        qsizetype line = 0;
        for (const patch::Hunk &hunk : section.hunks)
            std::ignore = patch::applied(text, hunk, line);
    }
}

// What an agent in the sandbox sends: a request to the gateway, or a report of a call.
void fuzzAgents(const QByteArray &bytes)
{
    const Json message = Json::parse(bytes).value_or(Json());
    webUseOf(message);
    Secrets secrets;
    secrets.add("a secret value");
    const Json clean = withoutSecrets(message, secrets).value_or(message);
    require(!withoutSecrets(clean, secrets), "one pass blanks every secret");
    AcpCall call("id");
    call.update(message);
    call.output({}, {.workspace = "/work"});
}

} // namespace

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const auto target =
        QMap<QString, void (*)(const QByteArray &)>{
            {"frames", fuzzFrames},   {"streams", fuzzStreams}, {"shell", fuzzShell},    {"trees", fuzzTrees},
            {"patches", fuzzPatches}, {"agents", fuzzAgents},   {"imports", fuzzImports}}
            .value(qEnvironmentVariable("PADDOCK_FUZZ"));
    require(target != nullptr, "PADDOCK_FUZZ is frames, streams, shell, trees, patches, agents or imports");
    target(QByteArray(reinterpret_cast<const char *>(data), qsizetype(size)));
    return 0;
}
