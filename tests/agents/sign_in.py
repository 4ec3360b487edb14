"""sign_in.py ADDRESS CERTIFICATE - an OAuth provider, with PKCE, that signs everybody in."""

import base64
import hashlib
import http.server
import json
import secrets
import ssl
import sys
import urllib.parse

challenges: dict[str, str] = {}


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def token() -> str:
    claims = {
        "email": "person@example.test",
        "exp": 4102444800,
        "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "1"},
    }
    return ".".join(encode(json.dumps(part).encode()) for part in ({"alg": "none"}, claims, "-"))


class Provider(http.server.BaseHTTPRequestHandler):
    def reply(self, status: int, body: object, location: str = "") -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self) -> None:
        if self.path.endswith("/accounts/check"):
            routing = dict.fromkeys(
                ("workspace_backend_origin", "account_routing_override"), "NO_CONSTRAINT")
            return self.reply(200, {"accounts": [{"id": "1", **routing}]})
        query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        if "redirect_uri" not in query:
            return self.reply(404, {})
        code = secrets.token_hex(8)
        challenges[code] = query.get("code_challenge", "")
        back = urllib.parse.urlencode({"code": code, "state": query["state"]})
        self.reply(302, {}, f"{query['redirect_uri']}?{back}")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        form = json.loads(body) if body.startswith("{") else dict(urllib.parse.parse_qsl(body))
        proof = encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        if challenges.pop(form.get("code", ""), None) != proof:
            return self.reply(400, {"error": "invalid_grant"})
        self.reply(200, {"id_token": token(), "access_token": token(), "refresh_token": "refresh"})


server = http.server.ThreadingHTTPServer((sys.argv[1], 443), Provider)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[2])
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
