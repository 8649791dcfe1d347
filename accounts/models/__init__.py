from accounts.models.account import Account
from accounts.models.key import ApiKey
from accounts.models.provider import Provider
from accounts.models.token import Token
from accounts.models.user import Role, User

__all__ = ["Account", "ApiKey", "Provider", "Role", "Token", "User"]
