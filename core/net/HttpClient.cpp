#include "core/net/HttpClient.h"

#include "core/net/Authorities.h"

#include <QAbstractEventDispatcher>
#include <QPointer>
#include <QSocketNotifier>
#include <QTimer>
#include <curl/curl.h>

namespace paddock {

namespace {

// A response whose reader has had enough gets this long to end, so that its connection can be used again.
constexpr std::chrono::seconds drainTime{1};
constexpr long connectSeconds = 20;
constexpr long idleSeconds = 4; // below the 5 s after which common servers hang up

// Its client deletes it once the response has ended, which can be after its delivery.
class Transfer : public QObject {
public:
    Transfer(QObject *client, CURLM *multi, HttpRequest request)
        : QObject(client), m_multi(multi), m_request(std::move(request))
    {
        describeRequest();
        chooseRoute();
        set(CURLOPT_PRIVATE, this);
        set(CURLOPT_ERRORBUFFER, m_cause.data());
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_QUICK_EXIT, 1L); // or a cancel would wait for the name's look-up
        on(
            CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA, +[](Transfer *self, char *, char *, int, int) {
                // By itself libcurl sends any request again when a kept-alive connection closes in silence.
                return self->beginSending() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
            });
        on(
            CURLOPT_HEADERFUNCTION, CURLOPT_HEADERDATA, +[](char *line, size_t, size_t size, Transfer *self) {
                return self->readHeader(QByteArray(line, qsizetype(size))), size;
            });
        on(
            CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, +[](char *bytes, size_t, size_t size, Transfer *self) {
                return self->readBody({bytes, qsizetype(size)}) ? size : 0;
            });
        m_clock.setSingleShot(true);
        m_clock.callOnTimeout([this] {
            end(fail(QString("%1 sent nothing for %2 s.").arg(origin()).arg(m_clock.interval() / 1000.0),
                     Error::Kind::Busy));
        });
        curl_multi_add_handle(m_multi, m_easy);
    }

    ~Transfer() override
    {
        curl_multi_remove_handle(m_multi, m_easy);
        curl_easy_cleanup(m_easy);
        curl_slist_free_all(m_headers);
        curl_slist_free_all(m_route);
    }

    // Called outside libcurl, since a reader may start or cancel requests.
    void passOn()
    {
        restartClockIfMoved();
        const QByteArray bytes = std::exchange(m_unread, {});
        if (bytes.isEmpty() || result.isResolved())
            return;
        if (!m_request.onData || m_response.isRedirect()) {
            m_response.body += bytes;
        } else if (!m_request.onData(m_response, bytes) && !result.isResolved()) {
            result.resolve(m_response);
            m_clock.start(drainTime);
        }
        restartClockIfMoved();
    }

    void end(Result<HttpResponse> outcome)
    {
        // Under HTTP/2 a connection that has gone silent would otherwise get the next try too.
        set(CURLOPT_FORBID_REUSE, long(!outcome && !result.isResolved()));
        result.resolve(std::move(outcome));
        curl_multi_remove_handle(m_multi, m_easy);
        deleteLater();
    }

    Result<HttpResponse> outcomeOf(CURLcode code) const
    {
        long systemError = 0;
        curl_easy_getinfo(m_easy, CURLINFO_OS_ERRNO, &systemError);
        const QString cause =
            code == CURLE_COULDNT_CONNECT && systemError ? qt_error_string(int(systemError)) : m_cause.data();
        if (code == CURLE_OK)
            return m_response;
        if (code == CURLE_WRITE_ERROR)
            return fail(QString("The response from %1 is larger than the limit of %2 bytes.")
                            .arg(origin())
                            .arg(m_request.maxBytes));
        // Only OpenSSL's own complaints say "error:". The others are of a peer that hung up, and may pass.
        const bool hungUp =
            code == CURLE_SSL_CONNECT_ERROR && (!cause.contains("error:") || cause.contains("eof"));
        if (!hungUp && (code == CURLE_SSL_CONNECT_ERROR || code == CURLE_PEER_FAILED_VERIFICATION ||
                        code == CURLE_SSL_CACERT_BADFILE))
            return fail(QString("No secure connection to %1 could be made: %2.").arg(origin(), cause));
        const QString proxy = QUrl::fromUserInput(m_proxy).host();
        const QString way =
            !proxy.isEmpty() && QString(m_cause.data()).contains(proxy) ? " through the proxy " + proxy : "";
        if (m_sendings == 0 && !hungUp)
            return fail(QString("Could not reach %1%2: %3.").arg(origin(), way, cause),
                        Error::Kind::NotFound);
        if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY ||
            code == CURLE_BAD_CONTENT_ENCODING)
            return fail(
                QString("The answer from %1 is not valid HTTP (%2). Check the address and its scheme.")
                    .arg(origin(), cause));
        return fail(QString("The connection to %1 was dropped.").arg(origin()), Error::Kind::Busy);
    }

    const Deferred<Result<HttpResponse>> result;

private:
    QString origin() const { return originOf(m_request.url); }
    void set(CURLoption option, auto value) { curl_easy_setopt(m_easy, option, value); }
    void on(CURLoption event, CURLoption context, auto function)
    {
        set(event, function);
        set(context, this);
    }

    void describeRequest()
    {
        set(CURLOPT_URL, m_request.url.toEncoded().constData());
        set(CURLOPT_CUSTOMREQUEST, m_request.method.constData());
        set(CURLOPT_NOBODY, long(m_request.method == "HEAD"));
        set(CURLOPT_USERAGENT, "Paddock/" PADDOCK_VERSION);
        set(CURLOPT_ACCEPT_ENCODING, "");
        if (!m_request.body.isEmpty() || m_request.method.startsWith('P')) {
            set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(m_request.body.size()));
            set(CURLOPT_POSTFIELDS, m_request.body.constData());
            set(CURLOPT_UPLOAD_BUFFERSIZE, long(std::min<qsizetype>(m_request.body.size(), 1 << 20)));
        }
        // "Name:" leaves out one that libcurl would add, and "Name;" sends an empty one.
        for (const auto &[name, value] : m_request.headers)
            m_headers =
                curl_slist_append(m_headers, QByteArray(name + (value.isEmpty() ? ";" : ": " + value)));
        for (const char *unwanted : {"Expect:", "Content-Type:"})
            m_headers = curl_slist_append(m_headers, unwanted);
        set(CURLOPT_HTTPHEADER, m_headers);
    }

    void chooseRoute()
    {
        set(CURLOPT_CONNECTTIMEOUT, connectSeconds);
        // A program that is started meanwhile must not inherit the connection.
        set(
            CURLOPT_OPENSOCKETFUNCTION, +[](void *, curlsocktype, curl_sockaddr *address) {
                return ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
            });
        set(CURLOPT_MAXAGE_CONN, idleSeconds);
        set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
        set(CURLOPT_PROXY, m_proxy.constData());
        if (!m_request.address.isEmpty() && m_proxy.isEmpty()) {
            const QString &address = m_request.address;
            m_route = curl_slist_append(
                nullptr, qPrintable("::" + (address.contains(':') ? '[' + address + ']' : address) + ':'));
            set(CURLOPT_CONNECT_TO, m_route);
        }
        if (static const QByteArray authorities = authoritiesFile(); !authorities.isEmpty()) {
            set(CURLOPT_CAINFO, authorities.constData());
            set(CURLOPT_PROXY_CAINFO, authorities.constData());
        }
        for (const auto &[name, option] : {std::pair{"SSL_CERT_FILE", CURLOPT_CAINFO},
                                           {"CURL_CA_BUNDLE", CURLOPT_CAINFO},
                                           {"SSL_CERT_DIR", CURLOPT_CAPATH}}) {
            if (!qEnvironmentVariableIsEmpty(name))
                set(option, qgetenv(name).constData());
        }
    }

    bool beginSending()
    {
        m_moved = -1;
        return ++m_sendings == 1 || m_request.isRepeatable;
    }

    void restartClockIfMoved()
    {
        if (result.isResolved())
            return;
        curl_off_t sent = 0;
        curl_easy_getinfo(m_easy, CURLINFO_SIZE_UPLOAD_T, &sent);
        const qint64 moved =
            sent + (m_request.progress ? m_request.progress() : m_received) + m_response.status;
        if (m_sendings > 0 && std::exchange(m_moved, moved) != moved && m_request.stallTimeout.count() > 0)
            m_clock.start(m_request.stallTimeout);
    }

    void readHeader(const QByteArray &line)
    {
        if (line.startsWith("HTTP/"))
            m_response = {line.split(' ').value(1).trimmed().toInt()};
        else if (const qsizetype colon = line.indexOf(':'); colon > 0)
            m_response.headers.append({line.first(colon), line.sliced(colon + 1).trimmed()});
    }

    bool readBody(QByteArrayView bytes)
    {
        m_received += bytes.size();
        const bool fits = m_request.maxBytes == 0 || m_received <= m_request.maxBytes;
        m_unread += fits ? bytes : QByteArrayView();
        return fits;
    }

    CURLM *const m_multi;
    CURL *const m_easy = curl_easy_init();
    const HttpRequest m_request;
    const QByteArray m_proxy = upstreamProxyFor(m_request.url).toEncoded();
    curl_slist *m_headers = nullptr;
    curl_slist *m_route = nullptr;
    std::array<char, CURL_ERROR_SIZE> m_cause{};
    HttpResponse m_response;
    QByteArray m_unread;
    qint64 m_received = 0;
    qint64 m_moved = -1;
    int m_sendings = 0;
    QTimer m_clock;
};

// The connections of one thread. It ends with that thread's event loop.
class Client : public QObject {
public:
    Client() : QObject(QAbstractEventDispatcher::instance())
    {
        m_timer.setSingleShot(true);
        m_timer.callOnTimeout([this] { act(CURL_SOCKET_TIMEOUT, 0); });
        curl_multi_setopt(m_multi, CURLMOPT_TIMERDATA, &m_timer);
        (curl_multi_setopt)(
            m_multi, CURLMOPT_TIMERFUNCTION, +[](CURLM *, long wait, QTimer *timer) {
                return wait < 0 ? timer->stop() : timer->start(int(wait)), 0;
            });
        curl_multi_setopt(m_multi, CURLMOPT_SOCKETDATA, this);
        (curl_multi_setopt)(
            m_multi, CURLMOPT_SOCKETFUNCTION, +[](CURL *, int socket, int wanted, Client *self, void *) {
                self->watch(socket, QSocketNotifier::Read,
                            wanted != CURL_POLL_REMOVE && (wanted & CURL_POLL_IN));
                self->watch(socket, QSocketNotifier::Write,
                            wanted != CURL_POLL_REMOVE && (wanted & CURL_POLL_OUT));
                return 0;
            });
    }

    ~Client() override
    {
        curl_multi_setopt(m_multi, CURLMOPT_TIMERFUNCTION, nullptr);
        curl_multi_setopt(m_multi, CURLMOPT_SOCKETFUNCTION, nullptr);
        qDeleteAll(QObjectList(m_transfers.children()));
        curl_multi_cleanup(m_multi);
    }

    // It is sent at once, but nothing is passed on before the caller has returned.
    Transfer *start(HttpRequest request)
    {
        auto *const transfer = new Transfer(&m_transfers, m_multi, std::move(request));
        int count = 0;
        curl_multi_socket_action(m_multi, CURL_SOCKET_TIMEOUT, 0, &count);
        QTimer::singleShot(0, this, [this] { act(CURL_SOCKET_TIMEOUT, 0); });
        return transfer;
    }

private:
    void watch(int socket, QSocketNotifier::Type type, bool wanted)
    {
        QSocketNotifier *&notifier = m_notifiers[{socket, type}];
        if (!notifier) {
            notifier = new QSocketNotifier(socket, type, this);
            connect(notifier, &QSocketNotifier::activated, [=, this] {
                act(socket, type == QSocketNotifier::Read ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
            });
        }
        notifier->setEnabled(wanted);
    }

    void act(int socket, int events)
    {
        int count = 0;
        curl_multi_socket_action(m_multi, socket, events, &count);
        for (QObject *transfer : QObjectList(m_transfers.children()))
            static_cast<Transfer *>(transfer)->passOn();
        while (const CURLMsg *done = curl_multi_info_read(m_multi, &count)) {
            Transfer *transfer = nullptr;
            curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &transfer);
            transfer->end(transfer->outcomeOf(done->data.result));
        }
    }

    CURLM *const m_multi = curl_multi_init();
    QTimer m_timer;
    QObject m_transfers;
    std::map<std::pair<int, QSocketNotifier::Type>, QSocketNotifier *>
        m_notifiers; // a number's serves its next socket
};

} // namespace

Task<Result<HttpResponse>> transfer(HttpRequest request, Cancel cancel)
{
    thread_local QPointer<Client> client;
    if (!client)
        client = new Client;
    const QPointer running = client->start(std::move(request));
    const std::stop_callback onCancel(cancel, [running] {
        if (running)
            running->end(cancelled());
    });
    co_return co_await Deferred(running->result);
}

} // namespace paddock
