from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts.models import Token


class TokenAuth(HttpBearer):
    def __init__(self, scope: Token.Scope) -> None:
        super().__init__()
        self.scope = scope

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        return Token.find(token, self.scope)


read_token = TokenAuth(Token.Scope.READ)
ingest_token = TokenAuth(Token.Scope.INGEST)
