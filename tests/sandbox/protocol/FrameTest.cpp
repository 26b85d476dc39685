#include "sandbox/protocol/Messages.h"

#include <QRandomGenerator>
#include <QTest>

using namespace paddock::wire;

class FrameTest : public QObject {
    Q_OBJECT

private slots:
    void framesSurviveAnySplitting()
    {
        QRandomGenerator random(1);
        for (int round = 0; round < 100; ++round) {
            std::vector<std::string> sent;
            std::string stream = "Last login: today\n" + std::string(greeting);
            for (uint32_t id = 0; id < 10; ++id)
                stream += encodeFrame(Type::Data, id,
                                      sent.emplace_back(random.bounded(300), char(random.generate())));

            FrameDecoder decoder(FrameDecoder::Start::AtGreeting);
            std::vector<std::string> received;
            for (size_t offset = 0, count = 0; offset < stream.size(); offset += count) {
                count = random.bounded(1, 40);
                decoder.feed(std::string_view(stream).substr(offset, count));
                while (const auto frame = decoder.next()) {
                    QCOMPARE(frame->id, received.size());
                    received.push_back(frame->payload);
                }
            }
            QVERIFY(received == sent);
        }
    }

    void aBadHeaderIsAFaultForGood()
    {
        using namespace std::string_literals;
        for (const std::string &header :
             {"\xff\xff\xff\x7f\x01\0\0\0\0"s, "\0\0\0\0\xee\0\0\0\0"s, std::string(9, '\0')}) {
            FrameDecoder decoder;
            decoder.feed(header + encodeFrame(Type::Eof, 1, ""));
            QVERIFY(!decoder.next() && !decoder.next());
            QVERIFY(!decoder.fault().empty());
        }
    }

    void endlessChatterIsAFault()
    {
        FrameDecoder decoder(FrameDecoder::Start::AtGreeting);
        decoder.feed(std::string(maxBytesBeforeGreeting - 1, '\n'));
        QVERIFY(decoder.fault().empty());
        decoder.feed("\n");
        QVERIFY(!decoder.fault().empty());
    }

    void aMessageDecodesOnlyWhole()
    {
        const std::string bytes = encode(List::Reply{{{"a", 1, -2, 3}, {"b"}}, true});
        const auto listing = decode<List::Reply>(bytes);
        QVERIFY(listing && listing->truncated && listing->entries.at(0).size == -2 &&
                listing->entries.at(1).path == "b");
        for (size_t length = 0; length < bytes.size(); ++length)
            QVERIFY(!decode<List::Reply>(bytes.substr(0, length)));
        QVERIFY(!decode<List::Reply>(bytes + 'x'));
        QVERIFY(!decode<Strings>(encode(int64_t{-1})));
        QVERIFY(!decode<std::string>(encode(int64_t{-1})));
    }
};

QTEST_APPLESS_MAIN(FrameTest)
#include "FrameTest.moc"
