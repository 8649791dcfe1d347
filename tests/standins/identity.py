"""An OpenID Connect provider on loopback that signs in whoever `claims` describes."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class IdentityProvider(ThreadingHTTPServer):
    client_id, client_secret = "quotaboard", "client-secret"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = self.signing_key = RSAKey.generate_key(2048, {"kid": "one"})
        self.claims, self.authorized = {}, {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def id_token(self):
        now = int(time.time())
        claims = {"iss": self.url, "aud": self.client_id, "iat": now, "exp": now + 60}
        claims |= {"nonce": self.authorized["nonce"], **self.claims}
        return jwt.encode({"alg": "RS256", "kid": "one"}, claims, self.signing_key)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            asked = provider.authorized = dict(parse_qsl(url.query))
            back = urlencode({"code": "code", "state": asked["state"]})
            self.answer(302, {}, Location=f"{asked['redirect_uri']}?{back}")
        elif url.path == "/keys":
            self.answer(200, {"keys": [provider.key.as_dict(private=False)]})
        else:
            endpoints = {"authorization_endpoint": "/authorize", "token_endpoint": "/token"}
            endpoints |= {"jwks_uri": "/keys", "issuer": ""}
            self.answer(200, {name: provider.url + path for name, path in endpoints.items()})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        client = base64.b64encode(f"{provider.client_id}:{provider.client_secret}".encode())
        genuine = self.headers["Authorization"] == f"Basic {client.decode()}"
        if genuine and proof.decode().rstrip("=") == provider.authorized["code_challenge"]:
            token = {"access_token": "a", "token_type": "Bearer", "id_token": provider.id_token()}
            self.answer(200, token)
        else:
            self.answer(400, {"error": "invalid_grant"})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
