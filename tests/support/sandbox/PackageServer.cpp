#include "tests/support/sandbox/PackageServer.h"

#include "tests/support/sandbox/FolderDump.h"

namespace paddock::test {

namespace {

const char *const makePackages = R"sh(
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
    -subj /CN=packages -addext subjectAltName=IP:127.0.0.2
mkdir -p package/demo-1.dist-info simple/demo npm-http npm-https
cd package
echo delivered > word
echo '{"name": "demo", "version": "1.0.0"}' > package.json
printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1\n' > demo-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > demo-1.dist-info/WHEEL
touch demo-1.dist-info/RECORD
python3 -m zipfile -c ../simple/demo/demo-1-py3-none-any.whl word demo-1.dist-info
tar -czf ../demo.tgz -C .. package
git init -q && git add word && git commit -qm word
git clone -q --bare . ../demo.git && git -C ../demo.git update-server-info
)sh";

const char *const servePackages = R"py(
import http.server, json, pathlib, socketserver, ssl, sys, threading
http.server.SimpleHTTPRequestHandler.protocol_version = "HTTP/1.1"
socketserver.ThreadingTCPServer.daemon_threads = True
for scheme in "http", "https":
    server = socketserver.ThreadingTCPServer(("127.0.0.2", 0), http.server.SimpleHTTPRequestHandler)
    if scheme == "https":
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("cert.pem", "key.pem")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    address = f"127.0.0.2:{server.server_address[1]}"
    version = {"name": "demo", "version": "1.0.0", "dist": {"tarball": f"{scheme}://{address}/demo.tgz"}}
    listing = {"name": "demo", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    pathlib.Path(f"npm-{scheme}/demo").write_text(json.dumps(listing))
    pathlib.Path(scheme).write_text(address)
    threading.Thread(target=server.serve_forever, daemon=True).start()
pathlib.Path("ready").touch()
sys.stdin.read()
)py";

} // namespace

PackageServer::PackageServer()
{
    runShell(m_folder.path(), makePackages);
    m_server.setWorkingDirectory(m_folder.path());
    m_server.start("python3", {"-c", servePackages});
    waitUntil([&] { return m_folder.has("ready"); });
}

PackageServer::~PackageServer()
{
    m_server.closeWriteChannel();
    m_server.waitForFinished();
}

} // namespace paddock::test
