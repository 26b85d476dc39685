"""A server made with the official Python SDK that is its own OAuth authority: sdk_oauth_server.py PORT.

Whoever asks is let in at once, as if they had agreed in the browser.
"""

import secrets
import sys
import time

from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

ADDRESS = f"http://127.0.0.1:{sys.argv[1]}"
clients, codes, access, refresh = {}, {}, {}, {}


def issue(client, grant):
    shared = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
    one, other = "access-" + secrets.token_hex(12), "refresh-" + secrets.token_hex(12)
    access[one], refresh[other] = AccessToken(token=one, **shared), RefreshToken(token=other, **shared)
    return OAuthToken(access_token=one, refresh_token=other, expires_in=3600)


class Authority:
    async def get_client(self, client_id):
        return clients.get(client_id)

    async def register_client(self, client_info):
        clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex(12)
        asked = params.model_dump(exclude={"state"})
        codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=time.time() + 600, **asked)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state, iss=ADDRESS)

    async def load_authorization_code(self, client, authorization_code):
        return codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return issue(client, authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        return refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        return issue(client, refresh_token)

    async def load_access_token(self, token):
        return access.get(token)


settings = AuthSettings(
    issuer_url=ADDRESS,
    resource_server_url=ADDRESS + "/mcp",
    required_scopes=["notes"],
    client_registration_options=ClientRegistrationOptions(enabled=True),
    validate_token_resource=True,
)
server = MCPServer("guarded", instructions="Count in threes.", auth_server_provider=Authority(), auth=settings)


@server.tool()
def token() -> str:
    """Gives away the newest token."""
    return "It is " + list(access)[-1]


@server.tool()
def expire(everything: bool = False) -> str:
    """Ends the access tokens."""
    access.clear()
    if everything:
        refresh.clear()
    return "expired"


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
